//! The articles that are launched together. A group has a topic, and so a list, of its own. Its first member is the
//! root of a tree and is never withdrawn, the next ones are its children, and the last ones are in no tree.

use std::ops::Range;

use serde_json::{Value, json};

use crate::draft;

const MEMBERS: usize = 5;
const IN_TREE: usize = 3;

#[derive(Clone, Copy)]
pub struct Group(pub usize);

impl Group {
    pub fn of(member: usize) -> Self {
        Self(member / MEMBERS)
    }

    pub fn root(self) -> usize {
        self.0 * MEMBERS
    }

    pub fn members(self) -> Range<usize> {
        self.root()..self.root() + MEMBERS
    }

    pub fn tree(self) -> Range<usize> {
        self.root()..self.root() + IN_TREE
    }

    pub fn topic(self) -> String {
        format!("group-{}", self.0)
    }
}

pub fn slug(member: usize) -> String {
    format!("l{member}")
}

pub fn member_named(slug: &str) -> usize {
    slug[1..].parse().unwrap()
}

/// Its titles hold `#l<member>:<generation>#`.
pub fn member_draft(member: usize, generation: u64) -> Value {
    let group = Group::of(member);
    let topic = group.topic();
    let mut made = draft(&format!("#l{member}:{generation}#"));
    made["topic"] = json!({ "slug": topic, "names": { "zh": topic, "en": topic } });
    // Old enough to push no other article of the run off the first page of the site's list.
    made["date"] = json!("2001-01-01");
    if member != group.root() && group.tree().contains(&member) {
        made["details"] = json!({ "parent": slug(group.root()) });
    }
    made
}
