use std::{collections::BTreeSet, convert::Infallible};

use futures_util::FutureExt;

use super::{
    navigation::{CHILDREN, SIBLINGS},
    *,
};

#[derive(Default)]
struct Forest {
    nodes: Vec<Node>,
    lookups: usize,
}

fn slug(text: &str) -> Slug {
    Slug::new(text).unwrap()
}

impl Forest {
    /// Words such as `child<parent`, in order. One that begins with `!` is not shown.
    fn of(text: &str) -> Self {
        let node = |(order, word): (i32, &str)| {
            let (name, parent) = word.split_once('<').unwrap_or((word, ""));
            let own = slug(name.trim_start_matches('!'));
            let link = Link {
                slug: own.clone(),
                title: String::new(),
                nav_title: String::new(),
                description: String::new(),
                path: String::new(),
            };
            Node {
                slug: own,
                parent: Slug::new(parent),
                order,

                link: (!name.starts_with('!')).then_some(link),
            }
        };
        Self {
            nodes: (0..).zip(text.split_whitespace()).map(node).collect(),
            lookups: 0,
        }
    }

    fn from(&mut self, page: &str, after: &str) -> Option<Navigation> {
        navigation(self, slug(page), Slug::new(after))
            .now_or_never()
            .unwrap()
            .unwrap()
    }
}

impl NodesBySlug for Forest {
    type Error = Infallible;

    async fn node(&mut self, slug: Slug) -> Result<Option<Node>, Infallible> {
        self.lookups += 1;
        Ok(self.nodes.iter().find(|node| node.slug == slug).cloned())
    }
}

impl Nodes for Forest {
    async fn children(&mut self, range: Children) -> Result<Vec<Node>, Infallible> {
        self.lookups += 1;
        let mut found: Vec<_> = self
            .nodes
            .iter()
            .filter(|node| node.parent.as_ref() == Some(&range.parent))
            .cloned()
            .collect();
        if range.direction == Direction::Backward {
            found.reverse();
        }
        let start = range.past.map_or(0, |(_, past)| {
            found.iter().position(|node| node.slug == past).unwrap() + 1
        });
        Ok(found.into_iter().skip(start).take(range.limit).collect())
    }

    async fn parents(
        &mut self,
        slugs: Vec<Slug>,
        child: Child,
    ) -> Result<BTreeSet<Slug>, Infallible> {
        self.lookups += 1;
        let parents = self
            .nodes
            .iter()
            .filter(|node| child == Child::Any || node.link.is_some())
            .filter_map(|node| node.parent.clone());
        Ok(parents.filter(|parent| slugs.contains(parent)).collect())
    }
}

fn drawn(items: &[Item]) -> String {
    let draw = |item: &Item| {
        let current = if item.is_current { "*" } else { "" };
        match (item.is_section, drawn(&item.children)) {
            (false, _) => format!("{current}{}", item.link.slug),
            (true, children) => format!("{current}{}({children})", item.link.slug),
        }
    };
    items.iter().map(draw).collect::<Vec<_>>().join(" ")
}

fn slugs(links: &[Link]) -> Vec<&str> {
    links.iter().map(|link| link.slug.as_str()).collect()
}

const DOCS: &str = "docs a<docs a1<a a2<a !gone<docs g1<gone !g2<gone g3<g2 b<docs b1<b";

#[test]
fn a_sidebar_opens_only_the_way_and_skips_what_is_not_shown() {
    let mut forest = Forest::of(DOCS);
    for (page, sidebar, ancestors) in [
        ("docs", "*docs(a() g1 g3 b())", vec![]),
        ("a2", "docs(a(a1 *a2) g1 g3 b())", vec!["docs", "a"]),
        ("g3", "docs(a() g1 *g3 b())", vec!["docs"]),
        ("gone", "docs(a() g1 g3 b())", vec!["docs"]),
    ] {
        let found = forest.from(page, "").unwrap();
        assert_eq!(drawn(&found.sidebar), sidebar);
        assert_eq!(slugs(&found.ancestors), ancestors);
    }
    assert_eq!(Forest::of("alone").from("alone", ""), None);
    let orphans = Forest::of("x<draft y<draft").from("y", "").unwrap();
    assert_eq!(drawn(&orphans.sidebar), "x *y");
    assert_eq!(orphans.cache_tag, CacheTag::tree(&slug("draft")));
}

#[test]
fn previous_and_next_follow_the_reading_order() {
    let order = ["docs", "a", "a1", "a2", "g1", "g3", "b", "b1"];
    for (place, page) in order.iter().enumerate() {
        let found = Forest::of(DOCS).from(page, "").unwrap();
        assert_eq!(
            slugs(found.previous.as_slice()),
            order[place.saturating_sub(1)..place]
        );
        assert_eq!(
            slugs(found.next.as_slice()),
            order[place + 1..order.len().min(place + 2)]
        );
    }
}

#[test]
fn a_cycle_is_cut_and_depends_on_the_whole_site() {
    for text in ["a<b b<a c<a", "a<b !b<a c<a", "a<a c<a"] {
        let found = Forest::of(text).from("c", "").unwrap();
        assert_eq!(drawn(&found.sidebar).matches('a').count(), 1, "{text}");
        assert_eq!(found.cache_tag, CacheTag::site());
    }
}

#[test]
fn a_wide_section_is_windowed_and_paged() {
    let children: String = (0..1000).map(|number| format!(" p{number}<docs")).collect();
    let mut forest = Forest::of(&format!("docs{children}"));
    let root = forest.from("p500", "").unwrap().sidebar.remove(0);
    assert_eq!(
        (root.children.len(), root.has_earlier, root.has_later),
        (2 * SIBLINGS + 1, true, true)
    );
    assert!(forest.lookups < 10);

    let second = forest.from("docs", "p49").unwrap();
    assert_eq!(
        (
            second.children.len(),
            slugs(&second.children)[0],
            second.has_more_children
        ),
        (CHILDREN, "p50", true)
    );
    assert!(!forest.from("docs", "p949").unwrap().has_more_children);
    assert_eq!(forest.from("docs", "stranger"), forest.from("docs", ""));
}

#[test]
fn thousands_of_withdrawn_siblings_hide_no_live_one() {
    let withdrawn: String = (0..3000)
        .map(|number| format!(" !p{number}<docs"))
        .collect();
    let mut forest = Forest::of(&format!("docs first<docs{withdrawn} last<docs"));
    assert_eq!(
        drawn(&forest.from("last", "").unwrap().sidebar),
        "docs(first *last)"
    );
    assert!(forest.lookups < 50);
}
