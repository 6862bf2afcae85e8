//! Saves a change to a draft: load, decide, keep what it replaces, write.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use diptych_article::{
    Actor, Article, Digest, Draft, Failure, PublicId, Saved, Site, Slug,
    audit::{AuditEntry, action},
    own_locales, review,
    save::{Change, Decision, Save, decide, marked, revision_seen},
};
use diptych_diff::{
    changes::Text,
    drift::{self, Bases, Edit, Intent},
    merge::merge,
};
use diptych_runtime::{Lane, auth::Caller, compute};
use diptych_store::{Articles, History};
use futures_util::future::{try_join, try_join_all};
use jiff::Timestamp;

/// An attempt is lost only to another write that went through, such as a save of another edition.
pub(crate) const MAX_ATTEMPTS: usize = 16;

/// How a save is made.
#[derive(Clone, Debug, Default)]
pub struct Manner {
    pub author: Actor,
    /// The only editions that the author may write. `None` is all.
    pub locales: Option<BTreeSet<String>>,
    /// Whether it may be merged with what has been saved since.
    pub may_merge: bool,
    pub intent: Intent,
}

impl Manner {
    pub fn by(caller: Caller) -> Self {
        Self {
            author: caller.actor,
            locales: caller.rights.locales,
            ..Self::default()
        }
    }
}

#[derive(Clone)]
pub struct Saver {
    pub site: Arc<Site>,
    pub articles: Arc<dyn Articles>,
    pub history: History,
}

/// The article after a write, and the bases that it is the first to name.
type Planned = (Article, Vec<Text>);

/// Comparing large texts would hold up other requests on the same thread.
pub(crate) async fn work<T: Send + 'static>(
    job: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    compute(Lane::Editors, job).await.map_err(Failure::internal)
}

/// Records who made a revision or a deletion.
fn sign(current: &Article, next: &mut Article, author: &Actor, request: Option<Digest>) {
    let time = Timestamp::now();
    let action = if next.exists() {
        action::SAVED
    } else {
        action::DELETED
    };
    let entry = AuditEntry::new(action, author, time);
    next.unaudited = Some(entry.about(&next.slug, next.head.draft_revision));
    if !next.exists() {
        return;
    }
    next.editing.saved = Some(Saved {
        author: author.name.clone(),
        time,
        request,
    });
    if next.draft != current.draft {
        review::note_change(current, next, author);
    }
}

impl Saver {
    /// The article after the save.
    pub async fn save(&self, slug: &Slug, save: Save, manner: Manner) -> Result<Article, Failure> {
        save.change.validate(&self.site)?;
        for _ in 0..MAX_ATTEMPTS {
            let blank = || Article::blank(slug.clone(), PublicId::from_number(rand::random()));
            let current = self.articles.load(slug).await?.unwrap_or_else(blank);
            let Some(planned) = self.plan(&current, &save, &manner).await? else {
                return Ok(current);
            };
            if let Some(next) = self.write(&current, planned).await? {
                return Ok(next);
            }
        }
        Err(Failure::Overloaded)
    }

    /// Closes the edition's open changes that have these IDs. Any other ID is of a change that is gone.
    pub(crate) async fn dismiss(
        &self,
        slug: &Slug,
        locale: &str,
        ids: &[String],
    ) -> Result<Article, Failure> {
        for _ in 0..MAX_ATTEMPTS {
            let current = self.articles.find(slug).await?;
            let bases = self.bases(&current).await?;
            let mut next = current.clone();
            let locale = locale.to_owned();
            let ids = ids.to_vec();
            let (basis, next) =
                work(move || (drift::dismiss(&mut next, &bases, &locale, &ids), next)).await?;
            let Decision::Write(next) = marked(&current, next) else {
                return Ok(current);
            };
            if let Some(next) = self.write(&current, (*next, Vec::from_iter(basis))).await? {
                return Ok(next);
            }
        }
        Err(Failure::Overloaded)
    }

    pub(crate) async fn bases(&self, article: &Article) -> Result<Bases, Failure> {
        let mut bases = Bases::new();
        for (locale, drift) in &article.editing.drift {
            let basis = self.history.basis(&article.slug, &drift.basis).await?;
            bases.extend(basis.map(|basis| (locale.clone(), basis)));
        }
        Ok(bases)
    }

    /// `None` if an earlier attempt went through.
    async fn plan(
        &self,
        current: &Article,
        save: &Save,
        manner: &Manner,
    ) -> Result<Option<Planned>, Failure> {
        let request = manner
            .may_merge
            .then(|| Digest::of(format!("{save:?}").as_bytes()));
        let decision = match decide(current, save) {
            Err(conflict @ Failure::DraftRevisionStale(_))
                if manner.may_merge && current.exists() =>
            {
                if self.was_made_by(current, save, request.as_ref()).await? {
                    return Ok(None);
                }
                decide(current, &self.merged(current, save).await?.ok_or(conflict)?)?
            }
            decided => decided?,
        };
        let Decision::Write(mut next) = decision else {
            return Ok(None);
        };
        own_locales::check_change(
            manner.locales.as_ref(),
            &save.change,
            [current, &next],
            &self.site,
        )?;
        if next.head.draft_revision == current.head.draft_revision {
            return Ok(Some((*next, Vec::new())));
        }
        sign(current, &mut next, &manner.author, request);
        if !next.exists() {
            return Ok(Some((*next, Vec::new())));
        }
        if matches!(save.change, Change::Released(_)) {
            return Ok(Some((*next, Vec::new())));
        }

        let (base, bases) = try_join(self.base(current, save), self.bases(current)).await?;
        let seen = base.map(|base| save.applied_to(&base));
        let current = current.clone();
        let intent = manner.intent.clone();
        let site = self.site.clone();
        work(move || {
            let edit = Edit {
                current: &current,
                next: &next.draft,
                seen: seen.as_ref(),
                bases: &bases,
                intent: &intent,
            };
            let new_bases = drift::after_edit(&edit, &mut next.editing, &site);
            Some((*next, new_bases))
        })
        .await
    }

    /// The draft that the save began from, unless it is no longer kept.
    async fn base(&self, current: &Article, save: &Save) -> Result<Option<Draft>, Failure> {
        match revision_seen(current, save)? {
            seen if seen == current.editing.deleted_in => Ok(Some(Draft::default())),
            seen => Ok(self.history.draft(current, seen).await?),
        }
    }

    async fn was_made_by(
        &self,
        current: &Article,
        save: &Save,
        request: Option<&Digest>,
    ) -> Result<bool, Failure> {
        let revisions = self.history.revisions(current).await?;
        let later = revisions
            .iter()
            .filter(|one| one.number > save.expected_draft_revision);
        Ok(later
            .flat_map(|one| &one.saved)
            .any(|saved| saved.request.as_ref() == request))
    }

    /// A save of the current revision that has the same edits. `None` if they conflict with what was saved since.
    async fn merged(&self, current: &Article, save: &Save) -> Result<Option<Save>, Failure> {
        let Some(base) = self.base(current, save).await? else {
            return Ok(None);
        };
        let mine = save.applied_to(&base);
        let theirs = current.draft.clone();
        let merged = work(move || merge([&base, &mine, &theirs], &BTreeMap::new())).await?;
        if !merged.conflicts.is_empty() {
            return Ok(None);
        }
        let annotations = match &save.change {
            Change::Draft(_, annotations) => annotations.clone(),
            _ => None,
        };
        let change = Change::Draft(merged.draft, annotations);
        change.validate(&self.site)?;
        Ok(Some(Save {
            expected_draft_revision: current.head.draft_revision,
            change,
            omitted: Default::default(),
        }))
    }

    /// The write is conditional. `None` if it lost a race, and must be decided again on what won.
    async fn write(
        &self,
        current: &Article,
        (next, bases): Planned,
    ) -> Result<Option<Article>, Failure> {
        let is_a_revision = next.head.draft_revision != current.head.draft_revision;
        let replaced = (is_a_revision && current.exists() && next.exists()).then_some(current);
        let digests = Vec::from_iter(bases.iter().map(Text::digest));
        let of_bases = digests.iter().zip(&bases);
        let of_bases =
            of_bases.map(|(digest, basis)| self.history.keep_basis(&next, digest, basis));
        let of_draft = replaced.map(|current| self.history.keep(current));
        try_join(
            try_join_all(Vec::from_iter(of_bases)),
            try_join_all(of_draft),
        )
        .await?;

        let written = match current.head.draft_revision {
            0 => self.articles.create(&next).await?,
            _ => self.articles.save(&current.precondition(), &next).await?,
        };
        if !written.is_applied() {
            return Ok(None);
        }
        if is_a_revision && let Err(error) = self.history.prune(&next).await {
            tracing::warn!(%error, "could not remove old drafts; a later save will");
        }
        Ok(Some(next))
    }
}
