//! A topic or a tag has one name in each language, whatever the article at hand calls it.

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{Details, Failure, Tag, Term, Topic};
use diptych_store::{Published, PublishedSummary};
use futures_util::future::try_join_all;

/// Terms that one call to the store looks up. A long list has several at work at once.
const BATCH: usize = 50;

/// By locale.
pub type Names = BTreeMap<String, String>;

/// What the site calls some terms now.
#[derive(Default)]
pub struct SiteNames(pub BTreeMap<Term, Names>);

pub fn terms_of(topic: &Topic, details: &Details) -> Vec<Term> {
    Term::topic(topic)
        .into_iter()
        .chain(details.tags.iter().filter_map(Term::tag))
        .collect()
}

impl SiteNames {
    pub async fn read(
        store: &dyn Published,
        locale: &str,
        terms: impl IntoIterator<Item = Term>,
    ) -> Result<Self, Failure> {
        let terms = Vec::from_iter(BTreeSet::from_iter(terms));
        let ask = |batch: &[Term]| {
            store.namings(
                batch
                    .iter()
                    .map(|term| (term.clone(), locale.into()))
                    .collect(),
                1,
            )
        };
        let namings = try_join_all(terms.chunks(BATCH).map(ask)).await?.concat();
        let named = terms
            .into_iter()
            .zip(namings)
            .filter_map(|(term, mut newest)| Some((term, newest.pop()?.names)));
        Ok(Self(named.collect()))
    }

    /// `None` if no live article has the term.
    pub fn of(&self, term: &Term) -> Option<Tag> {
        Some(Tag {
            slug: term.slug.to_string(),
            names: self.0.get(term)?.clone(),
        })
    }

    /// Gives an article's topic and tags the site's names.
    pub fn apply(&self, topic: &mut Topic, details: &mut Details) {
        let rename = |term: Option<Term>, named: &mut Topic| {
            named.names.extend(
                term.and_then(|term| self.0.get(&term))
                    .cloned()
                    .unwrap_or_default(),
            );
        };
        rename(Term::topic(topic), topic);
        for tag in &mut details.tags {
            rename(Term::tag(tag), tag);
        }
    }
}

/// Gives each article's topic and tags the site's names. The answer also has the name of `more`.
pub async fn name_terms(
    store: &dyn Published,
    locale: &str,
    articles: Vec<&mut PublishedSummary>,
    more: Option<&Term>,
) -> Result<SiteNames, Failure> {
    let terms: Vec<_> = articles
        .iter()
        .flat_map(|article| terms_of(&article.topic, &article.details.article))
        .chain(more.cloned())
        .collect();
    let names = SiteNames::read(store, locale, terms).await?;
    for article in articles {
        names.apply(&mut article.topic, &mut article.details.article);
    }
    Ok(names)
}
