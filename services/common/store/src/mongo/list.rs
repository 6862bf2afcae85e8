//! The editors' list. It reads indexes only: one for the slugs that may match, and another for their summaries.

use std::collections::BTreeMap;

use diptych_article::{Draft, Head, Slug, Topic, schedule::Schedule};
use mongodb::{
    bson::{Document, doc},
    options::Hint,
};
use serde::Deserialize;

use super::{
    Db,
    articles::scheduled,
    encode, fetch, indexes,
    summaries::{self, DraftSummary},
};
use crate::{
    ArticleFilter, ArticleSummary, ListFilter, Migration, Result, SchemaStatus, articles::list_keys,
};

/// The slugs that are looked at in one go, once the first page's worth has not been enough.
const BATCH: usize = 500;

#[derive(Deserialize)]
pub struct Named {
    #[serde(rename = "_id")]
    pub slug: Slug,
}

/// The fields of [`indexes::draft_summaries`].
#[derive(Deserialize)]
struct Row {
    #[serde(rename = "_id")]
    slug: Slug,
    #[serde(flatten)]
    head: Head,
    list: ListField,
    draft: DraftField,
    schedules: SchedulesField,
}

#[derive(Deserialize)]
struct ListField {
    exists: bool,
    summary: Option<String>,
}

#[derive(Deserialize)]
struct DraftField {
    topic: TopicField,
}

#[derive(Deserialize)]
struct TopicField {
    slug: String,
}

#[derive(Deserialize)]
struct SchedulesField {
    pending: Option<Schedule>,
}

pub async fn list(
    db: &Db,
    schema: &SchemaStatus,
    filter: &ArticleFilter,
) -> Result<Vec<ArticleSummary>> {
    let articles = db.articles();
    let mut found = Vec::new();
    let mut after = filter
        .after
        .as_ref()
        .map(Slug::to_string)
        .unwrap_or_default();
    let mut batch = filter.limit;
    while schema.format > 0 && found.len() < filter.limit {
        let (mut query, index) = narrowest(filter);
        query.insert("_id", doc! { "$gt": &after });
        let find = articles
            .find(query)
            .hint(Hint::Keys(index))
            .sort(doc! { "_id": 1 })
            .projection(doc! { "_id": 1 });
        let candidates: Vec<Named> = fetch(find, batch).await?;
        let slugs: Vec<_> = candidates.into_iter().map(|named| named.slug).collect();
        let Some(last) = slugs.last() else { break };
        after = last.to_string();
        found.extend(
            summaries_of(db, schema, &slugs)
                .await?
                .into_iter()
                .filter(|summary| filter.matches(summary)),
        );
        if slugs.len() < batch {
            break;
        }
        batch = BATCH;
    }
    found.truncate(filter.limit);
    Ok(found)
}

/// The one condition of the filter that is likely to leave the fewest articles, and its index.
fn narrowest(filter: &ArticleFilter) -> (Document, Document) {
    let by = |field: &str, value: mongodb::bson::Bson| {
        (doc! { field: value }, doc! { field: 1, "_id": 1 })
    };
    match (
        filter.only,
        filter.keys().first(),
        &filter.topic,
        filter.state,
    ) {
        (Some(ListFilter::Scheduled), ..) if filter.media.is_none() => {
            (scheduled(), doc! { "_id": 1, "due": 1 })
        }
        (_, Some(term), ..) => by("list.terms", term.into()),
        (Some(ListFilter::Drifted), ..) => by("list.drifted", true.into()),
        (Some(ListFilter::Changed), ..) => by("changed", true.into()),
        (_, _, Some(topic), _) => by("draft.topic.slug", topic.as_str().into()),
        (.., Some(state)) => by("state", state.as_str().into()),
        _ => (doc! {}, doc! { "_id": 1 }),
    }
}

/// The summaries of these articles in the order of their slugs, without deleted ones.
async fn summaries_of(
    db: &Db,
    schema: &SchemaStatus,
    slugs: &[Slug],
) -> Result<Vec<ArticleSummary>> {
    let articles = db.articles();
    let index = if schema.has(Migration::ListSummaries) {
        indexes::draft_summaries()
    } else {
        doc! { "_id": 1 }
    };
    let find = articles
        .find(doc! { "_id": { "$in": encode(&slugs)? } })
        .hint(Hint::Keys(index))
        .sort(doc! { "_id": 1 })
        .projection(indexes::draft_summaries());
    let rows: Vec<Row> = fetch(find, slugs.len()).await?;
    let lacking: Vec<_> = rows
        .iter()
        .filter(|row| row.list.summary.is_none())
        .map(|row| &row.slug)
        .collect();
    let mut computed = summarise(db, &lacking).await?;
    let mut found = Vec::new();
    for row in rows.into_iter().filter(|row| row.list.exists) {
        let summary = summaries::parse(row.list.summary)?.or_else(|| computed.remove(&row.slug));
        let Some(summary) = summary else { continue };
        found.push(ArticleSummary {
            slug: row.slug,
            head: row.head,
            topic: Topic {
                slug: row.draft.topic.slug,
                names: summary.topic_names,
            },
            titles: summary.titles,
            stale: summary.stale,
            open_changes: summary.open_changes,
            place: summary.place,
            schedule: row.schedules.pending,
        });
    }
    Ok(found)
}

/// Works out the summaries that these articles' documents lack.
async fn summarise(db: &Db, slugs: &[&Slug]) -> Result<BTreeMap<Slug, DraftSummary>> {
    if slugs.is_empty() {
        return Ok(BTreeMap::new());
    }
    let titles = doc! { "$arrayToObject": { "$map": {
        "input": { "$objectToArray": "$draft.editions" },
        "in": { "k": "$$this.k", "v": "$$this.v.title" },
    } } };
    let summary =
        doc! { "topicNames": "$draft.topic.names", "titles": titles, "stale": "$editing.stale" };
    let articles = db.articles();
    let find = articles
        .find(doc! { "_id": { "$in": encode(&slugs)? } })
        .projection(doc! { "summary": summary });
    Ok(summaries::by_slug(fetch(find, slugs.len()).await?))
}

/// Gives every article the keys of this release. A write that loses to a save leaves that save's keys.
pub async fn rewrite_keys(db: &Db) -> Result<()> {
    const AT_ONCE: usize = 16;
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Text {
        #[serde(rename = "_id")]
        slug: Slug,
        draft_revision: u32,
        draft: Draft,
    }
    let articles = db.articles();
    let mut after = String::new();
    loop {
        let find = articles
            .find(doc! { "_id": { "$gt": &after } })
            .sort(doc! { "_id": 1 });
        let found: Vec<Text> = fetch(
            find.projection(doc! { "draftRevision": 1, "draft": 1 }),
            AT_ONCE,
        )
        .await?;
        let Some(last) = found.last() else {
            return Ok(());
        };
        after = last.slug.to_string();
        let updates = found.iter().map(|text| async {
            let keys = encode(&list_keys(&text.slug, &text.draft))?;
            let unchanged =
                doc! { "_id": text.slug.as_str(), "draftRevision": text.draft_revision };
            let update = doc! { "$set": { "list.terms": keys } };
            articles.update_one(unchanged, update).await?;
            Result::Ok(())
        });
        futures_util::future::try_join_all(updates.collect::<Vec<_>>()).await?;
    }
}
