//! One edition, with what its page shows of other articles.

use diptych_article::{Failure, Slug, Term, tree::Navigation};
use diptych_store::{Holders, PublicEdition};

use crate::{
    Reader,
    names::{SiteNames, terms_of},
};

pub(crate) struct EditionQuery<'a> {
    pub slug: Slug,
    pub locale: &'a str,
    pub with_navigation: bool,
    pub children_after: Option<Slug>,
    pub or_original: bool,
}

pub(crate) struct FoundEdition {
    /// Another than was asked for, if it is the original of an untranslated article.
    pub locale: String,
    pub edition: PublicEdition,
    pub navigation: Option<Navigation>,
}

impl Reader {
    pub(crate) async fn edition(&self, query: EditionQuery<'_>) -> Result<FoundEdition, Failure> {
        let found = match self.in_locale(&query.slug, query.locale).await? {
            None if query.or_original => self.original(&query.slug, query.locale).await?,
            found => found,
        };
        let mut found = found.ok_or(Failure::NotFound("article"))?;
        let Some(live) = &mut found.edition.live else {
            return Ok(found);
        };

        let terms = terms_of(&live.topic, &live.details.article);
        let names = self.names_of_one_article(query.locale, terms);
        let has_parent = live.details.article.parent().is_some();
        let navigation = async {
            if !query.with_navigation {
                return Ok(None);
            }
            let own = vec![query.slug.clone()];
            if !has_parent && !self.shared.may_have_children(&self.published, own).await? {
                return Ok(None);
            }
            Ok(self
                .published
                .navigation(&query.slug, query.locale, query.children_after)
                .await?)
        };
        let (names, navigation) = tokio::try_join!(names, navigation)?;
        names.apply(&mut live.topic, &mut live.details.article);
        Ok(FoundEdition {
            navigation,
            ..found
        })
    }

    async fn names_of_one_article(
        &self,
        locale: &str,
        terms: Vec<Term>,
    ) -> Result<SiteNames, Failure> {
        let asked = Vec::from_iter(terms.into_iter().map(|term| (term, locale.to_owned())));
        let found = self
            .shared
            .namings(&self.published, asked.clone(), 1)
            .await?;
        let named = asked.into_iter().filter_map(|term_in_locale| {
            let newest = found.get(&term_in_locale)?.first()?;
            Some((term_in_locale.0, newest.names.clone()))
        });
        Ok(SiteNames(named.collect()))
    }

    async fn in_locale(&self, slug: &Slug, locale: &str) -> Result<Option<FoundEdition>, Failure> {
        let edition = self
            .published
            .editions(vec![slug.clone()], locale)
            .await?
            .pop();
        Ok(edition.map(|edition| FoundEdition {
            locale: locale.into(),
            edition,
            navigation: None,
        }))
    }

    /// The lead, or else the first edition, of an article that is declared to have none in `wanted`.
    async fn original(&self, slug: &Slug, wanted: &str) -> Result<Option<FoundEdition>, Failure> {
        let Some(holder) = self
            .published
            .holders(Holders::Named(vec![slug.clone()]))
            .await?
            .pop()
        else {
            return Ok(None);
        };
        // It may have been translated since the first read.
        let mut codes = [wanted]
            .into_iter()
            .chain(self.site.locales.iter().map(|locale| locale.code.as_str()));
        let Some(first) = codes.find(|code| holder.placement.locales.iter().any(|has| has == code))
        else {
            return Ok(None);
        };
        let found = self.in_locale(slug, first).await?;
        let Some(live) = found
            .as_ref()
            .and_then(|found| found.edition.live.as_ref())
            .filter(|_| first != wanted)
        else {
            return Ok(found);
        };
        let details = &live.details.article;
        match self.site.locale(&details.lead) {
            _ if details.locales.is_empty() => Ok(None),
            Some(lead) if lead.code != first => self.in_locale(slug, &lead.code).await,
            _ => Ok(found),
        }
    }
}
