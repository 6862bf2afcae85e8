//! The site as it will be once a launch is live: its members as they will be, and every other article as it is.

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{
    Article, Slug, Snapshot,
    address::{self, Address, Holder, Role},
    tree::{self, Lineage, Node, NodesBySlug},
};
use diptych_store::{Holders, NodeSet, Published, Result, StoreError};

use crate::Publisher;

/// The default has no members, and is the site as it is.
#[derive(Default)]
pub struct Prospect {
    members: BTreeMap<Slug, Holder>,
    /// Members then give each other their addresses back, whatever their text says that it replaces.
    pub is_a_rollback: bool,
}

impl Prospect {
    pub fn new(is_a_rollback: bool) -> Self {
        Self {
            members: BTreeMap::new(),
            is_a_rollback,
        }
    }

    /// `snapshot` is what goes live. `None` for a withdrawal.
    pub fn add(&mut self, article: &Article, snapshot: Option<&Snapshot>) {
        let before = &article.placement;
        let mut placement = before.after(snapshot, &[]);
        // A new alias waits for its turn, so it is in no other member's way.
        let counts =
            |address: &Address| address.role != Role::Alias || before.addresses.contains(address);
        placement.addresses.retain(counts);
        let holder = Holder {
            slug: article.slug.clone(),
            is_live: snapshot.is_some(),
            state_revision: placement.state_revision,
            placement,
        };
        self.members.insert(article.slug.clone(), holder);
    }

    pub fn slugs(&self) -> impl Iterator<Item = &Slug> {
        self.members.keys()
    }

    /// Puts the members that are `wanted` in the place of all that are stored. `own` stays as it is stored.
    fn among(
        &self,
        mut stored: Vec<Holder>,
        own: &Slug,
        wanted: impl Fn(&Holder) -> bool,
    ) -> Vec<Holder> {
        stored.retain(|holder| holder.slug == *own || !self.members.contains_key(&holder.slug));
        let others = self.members.values().filter(|member| member.slug != *own);
        stored.extend(others.filter(|member| wanted(member)).cloned());
        stored
    }
}

struct Tree<'a> {
    prospect: &'a Prospect,
    stored: &'a dyn Published,
}

impl NodesBySlug for Tree<'_> {
    type Error = StoreError;

    async fn node(&mut self, slug: Slug) -> Result<Option<Node>> {
        let Some(Holder { placement, .. }) = self.prospect.members.get(&slug) else {
            let named = NodeSet::Named(vec![slug]);
            return Ok(self.stored.nodes(named, "", 1).await?.pop());
        };
        Ok(Some(Node {
            slug,
            parent: placement.parent.clone(),
            order: placement.order,
            link: None,
        }))
    }
}

impl Publisher {
    pub(crate) async fn lineage_in(&self, prospect: &Prospect, slug: &Slug) -> Result<Lineage> {
        if prospect.members.is_empty() {
            return self.others.lineage(slug).await;
        }
        let stored = self.others.as_ref();
        tree::lineage(&mut Tree { prospect, stored }, slug.clone()).await
    }

    /// The children of any of these pages: `limit` of them at least, if there are that many.
    pub(crate) async fn children_in(
        &self,
        prospect: &Prospect,
        pages: Vec<Slug>,
        limit: usize,
    ) -> Result<Vec<Slug>> {
        let members = &prospect.members;
        let is_a_child = |member: &&Holder| {
            let parent = member.placement.parent.as_ref();
            parent.is_some_and(|parent| pages.contains(parent))
        };
        let of_members = members.values().filter(is_a_child);
        let mut children = Vec::from_iter(of_members.map(|member| member.slug.clone()));
        let stored = self.children_of(pages, limit + members.len()).await?;
        children.extend(
            stored
                .into_iter()
                .filter(|slug| !members.contains_key(slug)),
        );
        Ok(children)
    }

    /// Those of these articles that will have been published, as `own` finds them.
    pub(crate) async fn named_in(
        &self,
        prospect: &Prospect,
        own: &Slug,
        slugs: Vec<Slug>,
    ) -> Result<Vec<Holder>> {
        let stored = self.others.holders(Holders::Named(slugs.clone())).await?;
        Ok(prospect.among(stored, own, |member| slugs.contains(&member.slug)))
    }

    /// The articles that will record any of these paths, among others, as `own` finds them.
    pub(crate) async fn holders_in(
        &self,
        prospect: &Prospect,
        own: &Slug,
        paths: Vec<String>,
    ) -> Result<Vec<Holder>> {
        let keys = BTreeSet::from_iter(paths.iter().map(|path| address::key(path)));
        let records_one = |member: &Holder| {
            let mut addresses = member.placement.addresses.iter();
            addresses.any(|address| keys.contains(&address.key))
        };
        Ok(prospect.among(self.holders_of(paths).await?, own, records_one))
    }
}
