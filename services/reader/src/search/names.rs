//! The names of topics and tags, kept between searches. Ten results have a dozen, and each costs the store a query.
//!
//! They are forgotten whenever the log has news, so they lag no more than the index does.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use diptych_article::{Failure, Term};
use diptych_store::{Published, PublishedSummary};

use crate::names::{Names, SiteNames, terms_of};

const MAX_TERMS: usize = 10_000;

/// By term and locale. `None` if no listed article has the term.
type Known = BTreeMap<(Term, String), Option<Names>>;

#[derive(Default)]
pub struct KeptNames(Mutex<Known>);

impl KeptNames {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives each article's topic and tags the site's names.
    pub async fn apply(
        &self,
        store: &dyn Published,
        locale: &str,
        articles: Vec<&mut PublishedSummary>,
    ) -> Result<(), Failure> {
        let terms = articles
            .iter()
            .flat_map(|article| terms_of(&article.topic, &article.details.article));
        let mut names = SiteNames::default();
        let mut unknown = Vec::new();
        for term in terms {
            match self.known().get(&(term.clone(), locale.into())) {
                Some(known) => names.0.extend(known.clone().map(|known| (term, known))),
                None => unknown.push(term),
            }
        }
        if !unknown.is_empty() {
            let read = SiteNames::read(store, locale, unknown.clone()).await?;
            self.keep(locale, unknown, &read);
            names.0.extend(read.0);
        }
        for article in articles {
            names.apply(&mut article.topic, &mut article.details.article);
        }
        Ok(())
    }

    fn keep(&self, locale: &str, terms: Vec<Term>, read: &SiteNames) {
        let mut known = self.known();
        if known.len() + terms.len() > MAX_TERMS {
            known.clear();
        }
        for term in terms {
            let names = read.0.get(&term).cloned();
            known.insert((term, locale.into()), names);
        }
    }
}
