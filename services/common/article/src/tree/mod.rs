//! Trees of pages. Each article names only its parent, so a tree is whatever the live snapshots come to.
//!
//! A node that is not shown, because it is withdrawn, unlisted or not in this language, is replaced by its children.
//! Two publishes can race into a cycle, so every walk is bounded.

mod forest;
mod navigation;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use forest::{Branch, forest};
pub use navigation::{Item, Navigation, navigation};

use crate::{CacheTag, Slug};

/// How far up a walk goes. Only publishes that raced can leave a page that deep.
pub const MAX_ANCESTORS: usize = 32;

/// What a tree shows of a page, in one locale.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub slug: Slug,
    pub title: String,
    pub nav_title: String,
    pub description: String,
    /// Decoded.
    pub path: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub slug: Slug,
    pub parent: Option<Slug>,
    pub order: i32,

    /// `None` if it is not shown.
    pub link: Option<Link>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

/// Some of one parent's children, by order and then by slug.
#[derive(Clone, Debug)]
pub struct Children {
    pub parent: Slug,
    /// Only those past this order and slug.
    pub past: Option<(i32, Slug)>,
    pub direction: Direction,
    pub limit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Child {
    Any,
    /// Live, and not unlisted.
    Shown,
}

/// The articles that have ever been published, in one locale. A draft is not among them.
pub trait NodesBySlug {
    type Error;

    fn node(&mut self, slug: Slug) -> impl Future<Output = Result<Option<Node>, Self::Error>>;
}

/// The same, by parent too.
pub trait Nodes: NodesBySlug {
    fn children(&mut self, range: Children)
    -> impl Future<Output = Result<Vec<Node>, Self::Error>>;

    /// Those of these that have such a child.
    fn parents(
        &mut self,
        slugs: Vec<Slug>,
        child: Child,
    ) -> impl Future<Output = Result<BTreeSet<Slug>, Self::Error>>;
}

/// A node and those above it, nearest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Lineage {
    /// Never empty.
    pub nodes: Vec<Node>,
    pub top: Top,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Top {
    /// The last node has no parent.
    Root,
    /// The last node's parent is this one, which is in the lineage too.
    Cycle(Slug),
    TooDeep,
}

pub async fn lineage<N: NodesBySlug>(source: &mut N, slug: Slug) -> Result<Lineage, N::Error> {
    let mut nodes: Vec<Node> = Vec::new();
    let mut next = Some(slug);
    let top = loop {
        let Some(slug) = next else { break Top::Root };
        if nodes.iter().any(|node| node.slug == slug) {
            break Top::Cycle(slug);
        }
        if nodes.len() > MAX_ANCESTORS {
            break Top::TooDeep;
        }
        let found = source.node(slug.clone()).await?;
        let node = found.unwrap_or(Node {
            slug,
            parent: None,
            order: 0,

            link: None,
        });
        next = node.parent.clone();
        nodes.push(node);
    };
    Ok(Lineage { nodes, top })
}

impl Lineage {
    /// The cache tag that all of the tree's pages share. A tree without a root has that of the whole site.
    pub fn cache_tag(&self) -> CacheTag {
        match (&self.top, self.nodes.last()) {
            (Top::Root, Some(root)) => CacheTag::tree(&root.slug),
            _ => CacheTag::site(),
        }
    }

    pub fn has(&self, slug: &Slug) -> bool {
        self.nodes.iter().any(|node| node.slug == *slug)
    }
}
