//! What nearly every publish and every uncached page asks about other articles. Those that run together ask together.

use std::{collections::BTreeMap, sync::Arc};

use diptych_article::{Naming, Slug, Term};

use crate::{Batcher, Published, Result};

/// By term and locale.
pub type Namings = BTreeMap<(Term, String), Vec<Naming>>;

/// All who share one must pass the same store, and the same limit.
#[derive(Default)]
pub struct SharedQueries {
    namings: Batcher<(Term, String), Namings>,
    any_child: Batcher<Slug, Vec<Slug>>,
}

impl SharedQueries {
    /// [`Published::namings`] of these terms and locales, among others.
    pub async fn namings(
        &self,
        store: &Arc<dyn Published>,
        terms: Vec<(Term, String)>,
        limit: usize,
    ) -> Result<Arc<Namings>> {
        let store = store.clone();
        let query = async move |terms: Vec<(Term, String)>| {
            let found = store.namings(terms.clone(), limit).await?;
            Ok(terms.into_iter().zip(found).collect())
        };
        self.namings.ask(terms, query).await
    }

    /// False only if none of these pages has a child, as most have not.
    pub async fn may_have_children(
        &self,
        store: &Arc<dyn Published>,
        pages: Vec<Slug>,
    ) -> Result<bool> {
        let store = store.clone();
        let query = async move |pages| store.children_of(pages, 1).await;
        Ok(!self.any_child.ask(pages, query).await?.is_empty())
    }
}
