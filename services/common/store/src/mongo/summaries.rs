//! What lists show of an article, kept as JSON text in its document so that an index can hold it. A document
//! can be 16 MiB, and MongoDB reads all of one to get at any field.
//!
//! A process of format 1 replaces the `list` or `live` field that holds a summary, and so removes it with the text
//! that it described. A summary is therefore current or missing, and a list reads a missing one from the document.

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{Draft, DraftPlace, Editing, ReleasedDetails, Slug, Snapshot};
use mongodb::bson::{Document, doc};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Db, encode, fetch};
use crate::Result;

type ByLocale<T> = BTreeMap<String, T>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DraftSummary {
    pub topic_names: ByLocale<String>,
    pub titles: ByLocale<String>,
    pub stale: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub open_changes: ByLocale<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<DraftPlace>,
}

impl DraftSummary {
    pub fn of(draft: &Draft, editing: &Editing) -> Self {
        let titles = draft
            .editions
            .iter()
            .map(|(locale, edition)| (locale.clone(), edition.title.clone()));
        Self {
            topic_names: draft.topic.names.clone(),
            titles: titles.collect(),
            stale: editing.stale.clone(),
            open_changes: editing.open_changes(),
            place: editing.place.clone(),
        }
    }

    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string(self)?)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LiveSummary {
    pub topic_names: ByLocale<String>,
    pub editions: ByLocale<EditionSummary>,
    #[serde(default, skip_serializing_if = "ReleasedDetails::is_empty")]
    pub details: ReleasedDetails,
}

#[derive(Serialize, Deserialize)]
pub struct EditionSummary {
    pub title: String,
    pub description: String,
    pub minutes: u32,
}

impl LiveSummary {
    pub fn of(snapshot: &Snapshot) -> Self {
        let editions = snapshot.editions.iter().map(|(locale, edition)| {
            let summary = EditionSummary {
                title: edition.source.title.clone(),
                description: edition.source.description.clone(),
                minutes: edition.body.reading_minutes,
            };
            (locale.clone(), summary)
        });
        Self {
            topic_names: snapshot.topic.names.clone(),
            editions: editions.collect(),
            details: snapshot.released_details(),
        }
    }

    /// The summary as fields of `live`. The list of topics needs only the names.
    pub fn fields(&self) -> Result<Document> {
        Ok(
            doc! { "summary": serde_json::to_string(self)?, "names": serde_json::to_string(&self.topic_names)? },
        )
    }
}

pub fn parse<T: DeserializeOwned>(json: Option<String>) -> Result<Option<T>> {
    Ok(json.as_deref().map(serde_json::from_str).transpose()?)
}

/// A summary that a query has put together from the document.
#[derive(Deserialize)]
pub struct Computed<T> {
    #[serde(rename = "_id")]
    slug: Slug,
    summary: T,
}

pub fn by_slug<T>(computed: Vec<Computed<T>>) -> BTreeMap<Slug, T> {
    computed
        .into_iter()
        .map(|one| (one.slug, one.summary))
        .collect()
}

/// The parts of a document that its summaries are made from.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Texts {
    #[serde(rename = "_id")]
    slug: Slug,
    draft_revision: u32,
    state_revision: u32,
    draft: Draft,
    editing: Editing,
    published: Option<Snapshot>,
}

/// Each write is conditional on what it summarises. One that loses to an edit leaves that edit's summary, or none.
pub async fn add_missing(db: &Db) -> Result<()> {
    const BATCH: usize = 8;
    let articles = db.articles();
    let mut after = String::new();
    loop {
        let lacking = doc! {
            "_id": { "$gt": &after },
            "$or": [{ "list.summary": null }, { "live.at": { "$gt": "" }, "live.summary": null }],
        };
        let batch: Vec<Texts> =
            fetch(articles.find(lacking).sort(doc! { "_id": 1 }), BATCH).await?;
        let Some(last) = batch.last() else {
            return Ok(());
        };
        after = last.slug.to_string();
        let updates = batch.iter().map(|texts| async {
            let unchanged = doc! {
                "_id": texts.slug.as_str(),
                "draftRevision": texts.draft_revision,
                "stateRevision": texts.state_revision,
                "editing.stale": encode(&texts.editing.stale)?,
            };
            let mut set =
                doc! { "list.summary": DraftSummary::of(&texts.draft, &texts.editing).to_json()? };
            if let Some(snapshot) = &texts.published {
                let live = LiveSummary::of(snapshot).fields()?;
                set.extend(
                    live.into_iter()
                        .map(|(name, value)| (format!("live.{name}"), value)),
                );
            }
            articles.update_one(unchanged, doc! { "$set": set }).await?;
            Result::Ok(())
        });
        futures_util::future::try_join_all(updates.collect::<Vec<_>>()).await?;
    }
}
