//! What an article's drafts leave outside its document: their earlier revisions, and the bases of its drift.
//!
//! The current revision is in the article. A save copies it here before it replaces it, so the history has every
//! revision that was acknowledged and no other, without a transaction.

use std::sync::Arc;

use async_trait::async_trait;
use diptych_article::{Article, Digest, Draft, Saved, Slug, limits};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Result, StoreError};

/// An article keeps at least this many revisions before its current one.
const KEPT_REVISIONS: u32 = 200;
/// Older records are removed with every revision that this divides.
const PRUNED_EVERY: u32 = 20;
pub(crate) const MAX_LABELS: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub number: u32,
    /// `None` if a release of format 1 saved it, and for a basis.
    pub saved: Option<Saved>,
}

/// What is known of a record without its content. A basis has the revision in which it was last written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Label {
    pub key: String,
    pub revision: Revision,
}

#[async_trait]
pub(crate) trait Records: Send + Sync {
    /// Replaces any of the same key. `content` is JSON, compressed with zstd.
    async fn put(&self, slug: &Slug, label: Label, content: Vec<u8>) -> Result<()>;

    async fn get(&self, slug: &Slug, key: String) -> Result<Option<Vec<u8>>>;

    /// In falling order of their keys, so revisions come before bases. At most [`MAX_LABELS`].
    async fn labels(&self, slug: &Slug) -> Result<Vec<Label>>;

    /// Leaves a record whose label has changed since.
    async fn remove(&self, slug: &Slug, labels: Vec<Label>) -> Result<()>;
}

#[derive(Clone)]
pub struct History(pub(crate) Arc<dyn Records>);

fn revision_key(number: u32) -> String {
    format!("revision {number:010}")
}

fn basis_key(digest: &Digest) -> String {
    format!("basis {digest}")
}

/// Those before it have been deleted or erased.
fn first_revision(article: &Article) -> u32 {
    let editing = &article.editing;
    (editing.deleted_in.saturating_add(1)).max(editing.erased.drafts_below)
}

fn bases_in_use(article: &Article) -> Vec<String> {
    let drifts = article.editing.drift.values();
    drifts.map(|drift| basis_key(&drift.basis)).collect()
}

impl Label {
    fn is_a_revision(&self) -> bool {
        self.key == revision_key(self.revision.number)
    }
}

impl Revision {
    pub fn current(article: &Article) -> Self {
        Self {
            number: article.head.draft_revision,
            saved: article.editing.saved.clone(),
        }
    }
}

impl History {
    /// Nothing has been changed if it fails, whatever became of the write.
    async fn put(&self, slug: &Slug, label: Label, value: &impl Serialize) -> Result<()> {
        let content =
            zstd::bulk::compress(&serde_json::to_vec(value)?, 1).map_err(StoreError::corrupt)?;
        self.0
            .put(slug, label, content)
            .await
            .map_err(StoreError::into_unavailable)
    }

    async fn get<T: DeserializeOwned>(&self, slug: &Slug, key: String) -> Result<Option<T>> {
        use std::io::Read;
        let Some(content) = self.0.get(slug, key).await? else {
            return Ok(None);
        };
        let mut json = Vec::new();
        let decoder = zstd::Decoder::new(&*content).map_err(StoreError::corrupt)?;
        let most = limits::REQUEST.maximum as u64;
        decoder
            .take(most)
            .read_to_end(&mut json)
            .map_err(StoreError::corrupt)?;
        Ok(Some(serde_json::from_slice(&json)?))
    }

    /// Keeps the article's current revision, which is about to be replaced.
    pub async fn keep(&self, article: &Article) -> Result<()> {
        let revision = Revision::current(article);
        let key = revision_key(revision.number);
        self.put(&article.slug, Label { key, revision }, &article.draft)
            .await
    }

    /// `None` if it is past the retention, has been erased, or is of an article that had the slug before.
    pub async fn draft(&self, article: &Article, number: u32) -> Result<Option<Draft>> {
        match number {
            _ if number < first_revision(article) => Ok(None),
            _ if number == article.head.draft_revision => Ok(Some(article.draft.clone())),
            _ => self.get(&article.slug, revision_key(number)).await,
        }
    }

    /// Newest first, with the current one.
    pub async fn revisions(&self, article: &Article) -> Result<Vec<Revision>> {
        let numbers = first_revision(article)..article.head.draft_revision;
        let labels = self.0.labels(&article.slug).await?.into_iter();
        let earlier = labels
            .filter(|label| label.is_a_revision() && numbers.contains(&label.revision.number));
        Ok([Revision::current(article)]
            .into_iter()
            .chain(earlier.map(|label| label.revision))
            .collect())
    }

    /// It must be kept before the article names it.
    pub async fn keep_basis(
        &self,
        article: &Article,
        digest: &Digest,
        basis: &impl Serialize,
    ) -> Result<()> {
        let revision = Revision {
            number: article.head.draft_revision,
            saved: None,
        };
        self.put(
            &article.slug,
            Label {
                key: basis_key(digest),
                revision,
            },
            basis,
        )
        .await
    }

    pub async fn basis<T: DeserializeOwned>(
        &self,
        slug: &Slug,
        digest: &Digest,
    ) -> Result<Option<T>> {
        self.get(slug, basis_key(digest)).await
    }

    /// After a save or a deletion, now and then, removes what is past the retention.
    pub async fn prune(&self, article: &Article) -> Result<()> {
        let current = article.head.draft_revision;
        if article.exists() && !current.is_multiple_of(PRUNED_EVERY) {
            return Ok(());
        }
        let in_use = bases_in_use(article);
        let mut labels = self.0.labels(&article.slug).await?;
        labels.retain(|label| match label.revision.number {
            number if number < article.editing.deleted_in => true,
            number if label.is_a_revision() => number < current.saturating_sub(KEPT_REVISIONS),
            // One that was written since may be about to be named.
            number => number < current && !in_use.contains(&label.key),
        });
        self.remove(&article.slug, labels).await
    }

    /// Removes the revisions that have been erased, and every basis that may have their text.
    pub async fn erase(&self, article: &Article) -> Result<()> {
        let in_use = bases_in_use(article);
        let mut labels = self.0.labels(&article.slug).await?;
        labels.retain(|label| {
            if label.is_a_revision() {
                label.revision.number < first_revision(article)
            } else {
                !in_use.contains(&label.key)
            }
        });
        self.remove(&article.slug, labels).await
    }

    async fn remove(&self, slug: &Slug, labels: Vec<Label>) -> Result<()> {
        if labels.is_empty() {
            return Ok(());
        }
        self.0.remove(slug, labels).await
    }
}
