//! A locale's trees, whole. Every read is bounded, and an answer that a bound has cut says so.

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{
    Failure, Slug,
    tree::{Branch, MAX_ANCESTORS, Node, forest},
};
use diptych_store::NodeSet;

use crate::Reader;

const MAX_PAGES: usize = 10_000;
/// A page without a parent is in no index of children, so it costs more to read.
const MAX_ROOTS: usize = 500;

pub(crate) struct Forest {
    pub branches: Vec<Branch>,
    pub is_truncated: bool,
}

/// The nodes that have been read.
struct Gathered<'a> {
    reader: &'a Reader,
    locale: &'a str,
    nodes: BTreeMap<Slug, Node>,
    is_truncated: bool,
}

impl Gathered<'_> {
    /// Answers those that are new.
    async fn read(&mut self, which: NodeSet, limit: usize) -> Result<Vec<Slug>, Failure> {
        let store = &self.reader.published;
        let mut found = store.nodes(which, self.locale, limit + 1).await?;
        self.is_truncated |= found.len() > limit;
        found.truncate(limit);
        found.retain(|node| !self.nodes.contains_key(&node.slug));
        let new = found.iter().map(|node| node.slug.clone()).collect();
        let by_slug = found.into_iter().map(|node| (node.slug.clone(), node));
        self.nodes.extend(by_slug);
        Ok(new)
    }

    async fn everything(&mut self) -> Result<(), Failure> {
        self.read(NodeSet::WithAParent, MAX_PAGES).await?;
        let parents = self.nodes.values().filter_map(|node| node.parent.clone());
        let mut roots: BTreeSet<Slug> = parents.collect();
        // Otherwise a page that has not been read may well have a parent.
        if !self.is_truncated {
            let limit = MAX_PAGES + MAX_ROOTS + 1;
            roots.extend(self.reader.published.pages(self.locale, limit).await?);
        }
        roots.retain(|slug| !self.nodes.contains_key(slug));
        let roots = roots.into_iter().take(MAX_ROOTS + 1).collect();
        self.read(NodeSet::Named(roots), MAX_ROOTS).await.map(drop)
    }

    /// Level by level, so that a bound cuts off the deepest pages.
    async fn below(&mut self, root: &Slug) -> Result<(), Failure> {
        let mut level = self.read(NodeSet::Named(vec![root.clone()]), 1).await?;
        for _ in 0..MAX_ANCESTORS {
            if level.is_empty() {
                break;
            }
            let room = MAX_PAGES - self.nodes.len();
            level = self.read(NodeSet::ChildrenOf(level), room).await?;
        }
        Ok(())
    }
}

impl Reader {
    /// Every tree and every page that is in none, or else the tree from `root` down.
    pub(crate) async fn forest(&self, locale: &str, root: Option<Slug>) -> Result<Forest, Failure> {
        let mut gathered = Gathered {
            reader: self,
            locale,
            nodes: BTreeMap::new(),
            is_truncated: false,
        };
        match &root {
            Some(root) => gathered.below(root).await?,
            None => gathered.everything().await?,
        }
        let branches = forest(gathered.nodes, root.as_ref());
        if root.is_some() && branches.is_empty() {
            return Err(Failure::NotFound("page"));
        }
        Ok(Forest {
            branches,
            is_truncated: gathered.is_truncated,
        })
    }
}
