//! Whole trees, for a front end that draws its own navigation.

use std::collections::{BTreeMap, BTreeSet};

use super::{Link, MAX_ANCESTORS, Node};
use crate::Slug;

#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    pub link: Link,
    pub children: Vec<Branch>,
}

type ByParent = BTreeMap<Option<Slug>, Vec<Node>>;

/// The trees that these nodes make, in reading order. One whose parent is not among them is a root, and so is `root`.
/// Nodes in a cycle hang from no root, and are left out.
pub fn forest(nodes: BTreeMap<Slug, Node>, root: Option<&Slug>) -> Vec<Branch> {
    let known: BTreeSet<Slug> = nodes.keys().cloned().collect();
    let mut by_parent = ByParent::new();
    for mut node in nodes.into_values() {
        let is_a_root = Some(&node.slug) == root;
        let parent = node.parent.take();
        let parent = parent.filter(|parent| !is_a_root && known.contains(parent));
        by_parent.entry(parent).or_default().push(node);
    }
    branches(&mut by_parent, None, 0)
}

fn branches(by_parent: &mut ByParent, parent: Option<Slug>, depth: usize) -> Vec<Branch> {
    let nodes = by_parent.remove(&parent).filter(|_| depth <= MAX_ANCESTORS);
    let mut nodes = nodes.unwrap_or_default();
    // They are in the order of their slugs already, and the sort is stable.
    nodes.sort_by_key(|node| node.order);
    let mut found = Vec::new();
    for node in nodes {
        let children = branches(by_parent, Some(node.slug), depth + 1);
        match node.link {
            Some(link) => found.push(Branch { link, children }),
            None => found.extend(children),
        }
    }
    found
}
