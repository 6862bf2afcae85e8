//! What an editor is shown before she saves: an edition's drift, and a merge.

use std::{collections::BTreeMap, time::Instant};

use diptych_article::{Article, Draft, Failure, Slug, Violation, validate};
use diptych_diff::{
    compare::{BUDGET, Spans, spans},
    merge::{Choice, Conflict, merge},
    parity,
    report::{OpenChange, open_changes},
};

use crate::{Drafts, save::work};

pub struct EditionDrift {
    pub article: Article,
    /// Empty if there are no changes.
    pub source: String,
    pub changes: Vec<OpenChange>,
    pub is_untracked: bool,
    pub warnings: Vec<Violation>,
}

pub struct MergedDraft {
    pub article: Article,
    pub draft: Draft,
    pub conflicts: Vec<(Conflict, Spans)>,
}

impl Drafts {
    pub(crate) async fn drift(&self, slug: &Slug, locale: String) -> Result<EditionDrift, Failure> {
        self.site
            .locale(&locale)
            .ok_or(Failure::NotFound("locale"))?;
        let article = self.articles.find(slug).await?;
        let basis = self.saver().bases(&article).await?.remove(&locale);
        let site = self.site.clone();
        work(move || {
            let tracked = article.editing.drift.get(&locale).zip(basis.as_ref());
            let changes = tracked
                .map(|(drift, basis)| open_changes(&article.draft, &locale, &drift.source, basis));
            let warnings = parity::warnings(&article.draft, &site, Some(&locale));
            EditionDrift {
                source: tracked
                    .map(|(drift, _)| drift.source.clone())
                    .unwrap_or_default(),
                changes: changes.unwrap_or_default(),
                is_untracked: article.editing.stale.contains(&locale)
                    && tracked.is_none_or(|(drift, _)| drift.untracked),
                warnings,
                article,
            }
        })
        .await
    }

    pub(crate) async fn merge(
        &self,
        slug: &Slug,
        [base, mine]: [Draft; 2],
        choices: BTreeMap<String, Choice>,
    ) -> Result<MergedDraft, Failure> {
        validate::savable(&base, &self.site)?;
        validate::savable(&mine, &self.site)?;
        let article = self.articles.find(slug).await?;
        work(move || {
            let merged = merge([&base, &mine, &article.draft], &choices);
            let deadline = Instant::now() + BUDGET;
            let with_spans = |conflict: Conflict| {
                let spans = spans(&conflict.theirs, &conflict.mine, deadline);
                (conflict, spans)
            };
            MergedDraft {
                article,
                draft: merged.draft,
                conflicts: merged.conflicts.into_iter().map(with_spans).collect(),
            }
        })
        .await
    }
}
