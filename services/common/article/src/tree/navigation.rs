//! What one page shows of its tree: the way to it, with the siblings at each level. Neither its size nor the
//! number of lookups grows with the tree.

use super::{Child, Children, Direction, Link, MAX_ANCESTORS, Node, Nodes, lineage};
use crate::{CacheTag, Slug};

/// The siblings that a sidebar shows on each side of the way.
pub const SIBLINGS: usize = 25;
/// The children that a section page lists at a time.
pub const CHILDREN: usize = 50;
/// Nodes that are not shown take lookups of their own: one for each that has children, and one for each batch.
const MAX_LOOKUPS: usize = 400;
/// How many more children are fetched at once, if those that were fetched first were not enough.
const LATER_BATCH: usize = 200;

/// One line of a sidebar.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub link: Link,
    pub is_current: bool,
    pub is_section: bool,
    /// Empty unless it is on the way to the current page.
    pub children: Vec<Item>,
    /// Whether children have been left out before, or after, those that are there.
    pub has_earlier: bool,
    pub has_later: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Navigation {
    /// The root, or the pages that hang from it if it is not shown.
    pub sidebar: Vec<Item>,
    /// From the root down to the parent.
    pub ancestors: Vec<Link>,
    pub children: Vec<Link>,
    pub has_more_children: bool,
    pub previous: Option<Link>,
    pub next: Option<Link>,
    /// What outdates it, beside the page's own cache tag.
    pub cache_tag: CacheTag,
}

struct Walk<'a, N> {
    source: &'a mut N,
    /// It is nobody's child. Leaving it out cuts a cycle.
    top: Slug,
    lookups: usize,
    has_found_any: bool,
}

/// The shown nodes of one level, in reading order.
#[derive(Default)]
struct Level {
    items: Vec<Item>,
    has_earlier: bool,
    has_later: bool,
}

impl Item {
    fn closed(link: Link) -> Self {
        Self {
            link,
            is_current: false,
            is_section: false,
            children: Vec::new(),
            has_earlier: false,
            has_later: false,
        }
    }

    fn open(link: Link, level: Level) -> Self {
        Self {
            is_section: !level.items.is_empty(),
            children: level.items,
            has_earlier: level.has_earlier,
            has_later: level.has_later,
            ..Self::closed(link)
        }
    }
}

/// A parent whose children are being read, with those that have been fetched and not yet taken.
struct Cursor {
    parent: Slug,
    past: Option<(i32, Slug)>,
    fetched: std::vec::IntoIter<Node>,
    is_at_end: bool,
    has_fetched: bool,
}

impl Cursor {
    fn new(parent: &Slug, past: Option<&Node>) -> Self {
        Self {
            parent: parent.clone(),
            past: past.map(|node| (node.order, node.slug.clone())),
            fetched: Default::default(),
            is_at_end: false,
            has_fetched: false,
        }
    }
}

impl<N: Nodes> Walk<'_, N> {
    /// Up to `limit` shown nodes, depth first through those that are not shown. The innermost cursor is last.
    async fn read(
        &mut self,
        mut open: Vec<Cursor>,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<Link>, N::Error> {
        let mut links = Vec::new();
        while links.len() < limit
            && let Some(cursor) = open.last_mut()
        {
            if let Some(node) = cursor.fetched.next() {
                match node.link {
                    _ if node.slug == self.top => {}
                    Some(link) => links.push(link),
                    None if open.len() < MAX_ANCESTORS => open.push(Cursor::new(&node.slug, None)),
                    None => {}
                }
            } else if cursor.is_at_end || self.lookups == MAX_LOOKUPS {
                open.pop();
            } else {
                self.lookups += 1;
                let limit = if cursor.has_fetched {
                    LATER_BATCH
                } else {
                    limit
                };
                let range = Children {
                    parent: cursor.parent.clone(),
                    past: cursor.past.clone(),
                    direction,
                    limit,
                };
                let fetched = self.source.children(range).await?;
                self.has_found_any |= !fetched.is_empty();
                cursor.has_fetched = true;
                cursor.is_at_end = fetched.len() < limit;
                cursor.past = fetched.last().map(|node| (node.order, node.slug.clone()));
                cursor.fetched = self.without_hidden_leaves(fetched).await?.into_iter();
            }
        }
        Ok(links)
    }

    async fn without_hidden_leaves(&mut self, mut nodes: Vec<Node>) -> Result<Vec<Node>, N::Error> {
        let hidden: Vec<_> = nodes
            .iter()
            .filter(|node| node.link.is_none())
            .map(|node| node.slug.clone())
            .collect();
        if !hidden.is_empty() {
            let parents = self.source.parents(hidden, Child::Any).await?;
            nodes.retain(|node| node.link.is_some() || parents.contains(&node.slug));
        }
        Ok(nodes)
    }

    async fn below(
        &mut self,
        parent: &Slug,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<Link>, N::Error> {
        self.read(vec![Cursor::new(parent, None)], direction, limit)
            .await
    }

    /// The shown siblings of the first of `way`, nearest first. The last of `way` is the node that they hang from.
    async fn beside(
        &mut self,
        way: &[Node],
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<Link>, N::Error> {
        let open = way
            .windows(2)
            .rev()
            .map(|pair| Cursor::new(&pair[1].slug, Some(&pair[0])))
            .collect();
        self.read(open, direction, limit).await
    }

    /// The page that is read last of this one and all below it.
    async fn last_within(&mut self, mut link: Link) -> Result<Link, N::Error> {
        for _ in 0..MAX_ANCESTORS {
            match self.below(&link.slug, Direction::Backward, 1).await?.pop() {
                Some(last) => link = last,
                None => break,
            }
        }
        Ok(link)
    }

    /// Closed lines for these pages.
    async fn items(&mut self, links: Vec<Link>) -> Result<Vec<Item>, N::Error> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        let slugs = links.iter().map(|link| link.slug.clone()).collect();
        let sections = self.source.parents(slugs, Child::Shown).await?;
        let item = |link: Link| Item {
            is_section: sections.contains(&link.slug),
            ..Item::closed(link)
        };
        Ok(links.into_iter().map(item).collect())
    }

    /// The children of `section` that follow `after`. `None` if that is not one of them.
    async fn children_after(
        &mut self,
        section: &Slug,
        after: Slug,
    ) -> Result<Option<Vec<Link>>, N::Error> {
        let nodes = lineage(self.source, after).await?.nodes;
        let way = &nodes[..=anchor(&nodes, 0)];
        let is_child =
            nodes[0].link.is_some() && way.len() > 1 && way[way.len() - 1].slug == *section;
        if !is_child {
            return Ok(None);
        }
        Ok(Some(
            self.beside(way, Direction::Forward, CHILDREN + 1).await?,
        ))
    }
}

/// The place of the node that the one at `place` hangs from: the nearest shown one above it, or else the top.
fn anchor(nodes: &[Node], place: usize) -> usize {
    let top = nodes.len() - 1;
    (place + 1..top)
        .find(|above| nodes[*above].link.is_some())
        .unwrap_or(top)
}

/// Cuts the list to `limit`, and says whether that took anything away.
fn cut(links: &mut Vec<Link>, limit: usize) -> bool {
    let has_more = links.len() > limit;
    links.truncate(limit);
    has_more
}

/// `None` for a page that is in no tree. Its children are listed from the one after `children_after`.
pub async fn navigation<N: Nodes>(
    source: &mut N,
    slug: Slug,
    children_after: Option<Slug>,
) -> Result<Option<Navigation>, N::Error> {
    let lineage = lineage(source, slug.clone()).await?;
    let nodes = &lineage.nodes;
    let top = nodes.len() - 1;
    let mut walk = Walk {
        source,
        top: nodes[top].slug.clone(),
        lookups: 0,
        has_found_any: false,
    };

    let mut children = walk.below(&slug, Direction::Forward, CHILDREN + 1).await?;
    if top == 0 && !walk.has_found_any {
        return Ok(None);
    }
    let mut found = Navigation {
        has_more_children: cut(&mut children, CHILDREN),
        children: children.clone(),
        next: children.first().cloned(),
        previous: None,
        sidebar: Vec::new(),
        ancestors: Vec::new(),
        cache_tag: lineage.cache_tag(),
    };
    if let Some(after) = children_after
        && let Some(mut later) = walk.children_after(&slug, after).await?
    {
        found.has_more_children = cut(&mut later, CHILDREN);
        found.children = later;
    }

    let has_later = cut(&mut children, SIBLINGS);
    let mut level = Level {
        items: walk.items(children).await?,
        has_earlier: false,
        has_later,
    };
    let mut place = 0;
    loop {
        // A node that is not shown leaves its children in its place.
        if let Some(link) = nodes[place].link.clone() {
            let item = Item {
                is_current: place == 0,
                ..Item::open(link, level)
            };
            level = Level {
                items: vec![item],
                ..Level::default()
            };
        }
        if place == top {
            break;
        }
        let above = anchor(nodes, place);
        let way = &nodes[place..=above];
        let mut earlier = walk.beside(way, Direction::Backward, SIBLINGS + 1).await?;
        let mut later = walk.beside(way, Direction::Forward, SIBLINGS + 1).await?;
        if place == 0 {
            found.previous = match earlier.first() {
                Some(sibling) => Some(walk.last_within(sibling.clone()).await?),
                None => nodes[above].link.clone(),
            };
        }
        found.next = found.next.or_else(|| later.first().cloned());
        found.ancestors.extend(nodes[above].link.clone());

        let has_earlier = cut(&mut earlier, SIBLINGS);
        let has_later = cut(&mut later, SIBLINGS);
        let middle = earlier.len();
        let mut items = walk
            .items(earlier.into_iter().rev().chain(later).collect())
            .await?;
        items.splice(middle..middle, level.items);
        level = Level {
            items,
            has_earlier,
            has_later,
        };
        place = above;
    }
    found.sidebar = level.items;
    found.ancestors.reverse();
    if nodes[0].link.is_none() {
        // It has no place in the reading order.
        found.previous = None;
        found.next = None;
    }
    Ok(Some(found))
}
