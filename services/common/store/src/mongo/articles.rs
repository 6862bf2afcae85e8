//! Drafts and commits in MongoDB.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use diptych_article::{
    Annotations, Article, Digest, Draft, Editing, Head, Live, Media, Placement, Precondition,
    PublicId, Slug, Snapshot, date,
    schedule::Schedules,
    transition::{Commit, Event, LiveSnapshot},
};
use jiff::Timestamp;
use mongodb::bson::{Bson, Document, RawDocumentBuf, doc};
use serde::Deserialize;

use super::{
    Db, Mongo, audit, decode_raw, encode, fetch, fields, inserted,
    list::{Named, list},
    lists,
    placements::{self, LiveKeys},
    summaries::{DraftSummary, LiveSummary},
    swaps::{Swap, swap_one},
};
use crate::{
    ArticleFilter, ArticleSummary, Articles, Result, StoreError, Written, articles::keys_of,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    #[serde(rename = "_id")]
    slug: Slug,
    public_id: PublicId,
    #[serde(flatten)]
    head: Head,
    draft: Draft,
    annotations: Vec<(String, String)>,
    editing: Editing,
    schedules: Schedules,
    first_published_at: Option<Timestamp>,
    live: Option<StoredLive>,
    last: Option<Event>,
    #[serde(default)]
    outbox: Vec<Event>,
    placement: Option<Placement>,
    #[serde(default)]
    voided_claims: u32,
}

#[derive(Deserialize)]
struct StoredLive {
    #[serde(flatten)]
    live: Live,
    #[serde(flatten)]
    keys: LiveKeys,
}

/// The annotations as pairs, because a user's key may hold anything, and a field name may not.
fn pairs(annotations: &Annotations) -> Result<Bson> {
    encode(&annotations.iter().collect::<Vec<_>>())
}

/// What a save writes. `list` holds what the indexes of the editors' list need.
pub(super) fn draft_fields(article: &Article) -> Result<Document> {
    Ok(doc! {
        "draft": encode(&article.draft)?,
        "annotations": pairs(&article.annotations)?,
        "editing": encode(&article.editing)?,
        "list": {
            "exists": article.exists(),
            "drifted": !article.editing.stale.is_empty(),
            "terms": encode(&keys_of(article))?,
            "summary": DraftSummary::of(&article.draft, &article.editing).to_json()?,
        },
    })
}

/// Matches the articles that have a pending schedule.
pub(super) fn scheduled() -> Document {
    doc! { "due": { "$gt": 0 } }
}

/// Matches the article while the precondition holds.
pub(super) fn unchanged(slug: &Slug, expected: &Precondition) -> Document {
    // The field is missing until a claim is voided.
    let voided_claims = Some(expected.voided_claims).filter(|count| *count > 0);
    // A release of format 1 leaves this one out.
    let marks = [
        Some(expected.marks),
        Some(expected.marks).filter(|count| *count > 0),
    ];
    doc! {
        "editing.marks": { "$in": Vec::from(marks) },
        "_id": slug.as_str(),
        "draftRevision": expected.head.draft_revision,
        "publishedRevision": expected.head.published_revision,
        "stateRevision": expected.head.state_revision,
        "schedules.version": expected.schedule_version,
        "editing.stale": Vec::from_iter(&expected.stale),
        "voidedClaims": voided_claims,
    }
}

/// What every write of an article sets.
fn status_fields(article: &Article) -> Result<Document> {
    let pending = article.schedules.pending.as_ref();
    let mut status = fields(&article.head)?;
    status.extend(doc! {
        "changed": article.head.has_unpublished_changes(),
        "schedules": encode(&article.schedules)?,
        "due": pending.map(|pending| pending.request.at.as_microsecond()),
    });
    Ok(status)
}

/// What a commit writes, beside the fields that are in `set` already.
pub(super) fn commit_update(commit: &Commit, mut set: Document) -> Result<Document> {
    let Commit { next, event, .. } = commit;
    set.extend(status_fields(next)?);
    set.insert("last", encode(&next.last)?);
    set.insert(
        "placement",
        placements::document(&next.slug, &next.placement)?,
    );
    set.extend(match &commit.live_snapshot {
        Some(live_snapshot) => live_fields(live_snapshot, event)?,
        None => doc! { "published": null, "live": null },
    });
    Ok(doc! { "$set": set, "$push": { "outbox": encode(event)? } })
}

impl Mongo {
    /// By slug.
    async fn load_each(&self, slugs: Vec<Slug>) -> Result<BTreeMap<String, RawDocumentBuf>> {
        let found = self.find_launched("load", Db::articles, &slugs, doc! { "published": 0 });
        let with_slug = |document: RawDocumentBuf| {
            let slug = document.get_str("_id").map_err(StoreError::corrupt)?;
            Ok((slug.to_owned(), document))
        };
        found.await?.into_iter().map(with_slug).collect()
    }

    /// Those of these public IDs that an article has.
    async fn taken_of(&self, ids: Vec<String>) -> Result<BTreeSet<String>> {
        let filter = doc! { "publicId": { "$in": ids } };
        let found = self.read("check id", |db| async move {
            Ok(db.articles().distinct("publicId", filter).await?)
        });
        let found = found.await?;
        let ids = found.iter().filter_map(Bson::as_str);
        Ok(ids.map(String::from).collect())
    }

    /// Media is public while a live snapshot has it, and by this mark from then on. The mark is true whether or not
    /// the commit goes through.
    pub(super) async fn retire_media(&self, digests: &[Digest]) -> Result<()> {
        if digests.is_empty() {
            return Ok(());
        }
        let retired = doc! { "_id": { "$in": encode(&digests)? } };
        let mark = doc! { "$set": { "released": true } };
        let marked = self.write("retire media", |db| async move {
            Ok(db.media().update_many(retired, mark).await.map(drop)?)
        });
        marked.await.map_err(StoreError::into_unavailable)
    }

    pub(super) async fn swap(
        &self,
        name: &'static str,
        filter: Document,
        update: Document,
    ) -> Result<Written> {
        self.write(name, |db| swap_one(db, Swap { filter, update }))
            .await
    }
}

/// The snapshot as readers need it. Its Markdown is left empty: the archive has that, and every later write of the article
/// would put it on the disk again.
fn without_markdown(snapshot: &Snapshot) -> Snapshot {
    let mut shown = snapshot.clone();
    for edition in shown.editions.values_mut() {
        edition.source.markdown = String::new();
    }
    shown
}

/// `live` holds what the reader's indexes need, and what the next transition does.
pub(super) fn live_fields(live_snapshot: &LiveSnapshot, event: &Event) -> Result<Document> {
    let aliases = live_snapshot
        .snapshot
        .aliases()
        .map(|(key, locale)| doc! { "key": key, "locale": locale });
    let mut live = doc! {
        "snapshot": live_snapshot.live.snapshot.as_str(),
        "media": encode(&live_snapshot.live.media)?,
        "at": date::sortable(event.revised_at()),
        "localeList": event.locales.join(" "),
        "aliases": aliases.collect::<Vec<_>>(),
    };
    live.extend(LiveSummary::of(&live_snapshot.snapshot).fields()?);
    live.extend(lists::keys(&live_snapshot.snapshot)?);
    let details = &live_snapshot.snapshot.details;
    if !event.paths.is_empty() {
        live.insert("paths", serde_json::to_string(&event.paths)?);
    }
    if details.unlisted {
        live.insert("unlisted", true);
    } else if let Some(parent) = details.parent() {
        live.insert("parent", parent.as_str());
    }
    Ok(doc! {
        "published": encode(&without_markdown(&live_snapshot.snapshot))?,
        "position": &live_snapshot.sort_key,
        "firstPublishedAt": encode(&live_snapshot.first_published_at)?,
        "live": live,
    })
}

#[async_trait]
impl Articles for Mongo {
    async fn load(&self, slug: &Slug) -> Result<Option<Article>> {
        let store = self.clone();
        let query = async move |slugs| store.load_each(slugs).await;
        let found = self.shared().loads.ask(vec![slug.clone()], query).await?;
        let Some(own) = found.get(slug.as_str()) else {
            return Ok(None);
        };
        let stored: Stored = decode_raw(own)?;
        let (live, keys) = stored.live.map(|stored| (stored.live, stored.keys)).unzip();
        Ok(Some(Article {
            slug: stored.slug,
            public_id: stored.public_id,
            head: stored.head,
            draft: stored.draft,
            annotations: stored.annotations.into_iter().collect(),
            editing: stored.editing,
            schedules: stored.schedules,
            first_published_at: stored.first_published_at,
            live,
            last: stored.last,
            outbox: stored.outbox,
            placement: placements::current(
                stored.placement,
                stored.head.state_revision,
                keys.unwrap_or_default(),
            ),
            voided_claims: stored.voided_claims,
            unaudited: None,
        }))
    }

    async fn create(&self, article: &Article) -> Result<Written> {
        // A unique index would rule out sharding on the slug. Two creations would have to draw the
        // same 48 bits at the same moment to get past this look.
        let id = article.public_id.as_str();
        let store = self.clone();
        let query = async move |ids| store.taken_of(ids).await;
        let taken = self.shared().public_ids.ask(vec![id.into()], query).await?;
        if taken.contains(id) {
            return Ok(Written::Conflict);
        }
        let mut document = doc! { "_id": article.slug.as_str(), "publicId": id };
        document.extend(status_fields(article)?);
        document.extend(draft_fields(article)?);
        document.insert("unaudited", audit::to_wait(article)?);
        self.shared().articles.insert(self, vec![document]).await
    }

    async fn save(&self, expected: &Precondition, next: &Article) -> Result<Written> {
        let swap = || {
            let mut set = status_fields(next)?;
            set.extend(draft_fields(next)?);
            Ok(Swap {
                filter: unchanged(&next.slug, expected),
                update: audit::audited_update(set, next)?,
            })
        };
        self.shared()
            .saves
            .swap(self, swap, next.draft.size())
            .await
    }

    async fn commit(&self, commit: &Commit) -> Result<Written> {
        self.retire_media(&commit.retired_media).await?;
        let swap = || {
            Ok(Swap {
                filter: unchanged(&commit.next.slug, &commit.expected),
                update: commit_update(commit, Document::new())?,
            })
        };
        let live = commit.live_snapshot.as_ref();
        let bytes = live.map_or(0, |live| live.snapshot.size());
        self.shared().commits.swap(self, swap, bytes).await
    }

    async fn set_schedules(&self, expected: &Precondition, next: &Article) -> Result<Written> {
        let update = audit::audited_update(status_fields(next)?, next)?;
        self.swap("set schedules", unchanged(&next.slug, expected), update)
            .await
    }

    async fn due(&self, time: Timestamp, limit: usize) -> Result<Vec<Slug>> {
        let filter = doc! { "due": { "$gt": 0, "$lte": time.as_microsecond() } };
        let found = self.read("due", |db| async move {
            fetch(
                db.articles()
                    .find(filter)
                    .sort(doc! { "due": 1 })
                    .projection(doc! { "_id": 1 }),
                limit,
            )
            .await
        });
        Ok(found
            .await?
            .into_iter()
            .map(|Named { slug }| slug)
            .collect())
    }

    async fn list(&self, filter: ArticleFilter) -> Result<Vec<ArticleSummary>> {
        let schema = self.schema.clone();
        self.read("list articles", |db| async move {
            list(&db, &*schema.recent(&db).await?, &filter).await
        })
        .await
    }

    async fn add_media(&self, media: &Media) -> Result<()> {
        let mut record = fields(media)?;
        record.insert("sortKey", media.sort_key());
        let mut document = doc! { "_id": media.digest.as_str(), "released": false };
        document.extend(record.clone());
        let unnamed = doc! { "_id": media.digest.as_str(), "name": null };
        self.write("add media", |db| async move {
            let is_new = inserted(db.media().insert_one(document).await)?.is_applied();
            if !is_new && record.contains_key("name") {
                db.media()
                    .update_one(unnamed, doc! { "$set": record })
                    .await?;
            }
            Ok(())
        })
        .await
    }

    async fn newest_media(&self, below: Option<String>, limit: usize) -> Result<Vec<Media>> {
        let filter = doc! { "sortKey": { "$lt": below.unwrap_or("~".into()) } };
        self.read("newest media", |db| async move {
            fetch(db.media().find(filter).sort(doc! { "sortKey": -1 }), limit).await
        })
        .await
    }

    async fn media(&self, digests: Vec<Digest>) -> Result<Vec<Media>> {
        let filter = doc! { "_id": { "$in": encode(&digests)? } };
        self.read("media", |db| async move {
            fetch(db.media().find(filter), digests.len()).await
        })
        .await
    }
}
