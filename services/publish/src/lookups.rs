//! What nearly every publish asks about other articles. In a burst of schedules or an import, they ask together.

use std::{collections::BTreeMap, sync::Arc};

use diptych_article::{Digest, Names, Slug, Term, address::Holder};
use diptych_store::{Batcher, Claim, Holders, MAX_HOLDERS, Namings, Result, SharedQueries};

use crate::Publisher;

#[derive(Default)]
pub struct Lookups {
    shared: SharedQueries,
    claims: Batcher<Digest, BTreeMap<Digest, Claim>>,
    holders: Batcher<String, Vec<Holder>>,
}

impl Publisher {
    /// Those of these terms and locales, among others.
    pub(crate) async fn namings(&self, terms: Vec<(Term, String)>) -> Result<Arc<Namings>> {
        let shared = &self.lookups.shared;
        shared.namings(&self.others, terms, Names::NAMINGS).await
    }

    /// The children of any of these pages.
    pub(crate) async fn children_of(&self, pages: Vec<Slug>, limit: usize) -> Result<Vec<Slug>> {
        let shared = &self.lookups.shared;
        if !shared
            .may_have_children(&self.others, pages.clone())
            .await?
        {
            return Ok(Vec::new());
        }
        self.others.children_of(pages, limit).await
    }

    /// The claims to these addresses, and no others.
    pub(crate) async fn claims_to(&self, keys: Vec<Digest>) -> Result<BTreeMap<Digest, Claim>> {
        let claims = self.claims.clone();
        let query = async move |keys| claims.claims(keys).await;
        let found = self.lookups.claims.ask(keys.clone(), query).await?;
        let claim_to = |key: Digest| found.get(&key).map(|claim| (key, claim.clone()));
        Ok(keys.into_iter().filter_map(claim_to).collect())
    }

    /// The articles that record any of these paths, among others.
    pub(crate) async fn holders_of(&self, paths: Vec<String>) -> Result<Vec<Holder>> {
        let others = self.others.clone();
        let query = async move |paths| others.holders(Holders::OfPaths(paths)).await;
        let found = self.lookups.holders.ask(paths.clone(), query).await?;
        if found.len() < MAX_HOLDERS {
            return Ok(found.to_vec());
        }
        // Those of another publish's paths may have crowded these out.
        self.others.holders(Holders::OfPaths(paths)).await
    }
}
