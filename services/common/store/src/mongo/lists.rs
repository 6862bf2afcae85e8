//! The public lists, topics and tags in MongoDB.
//!
//! An article is found by the keys in `live.locales` and `live.tags`. One that is in no list has other keys, so lists
//! pass it by at no cost, and a page can still name its terms. A tag's key holds the locale, because MongoDB cannot index
//! two arrays together.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use diptych_article::{Details, Naming, Slug, Snapshot, Term, TermKind, Topic};
use mongodb::bson::{Document, doc};
use serde::Deserialize;

use super::{
    encode,
    fresh::{FreshRead, Query},
    indexes,
    published::field,
    summaries::{self, LiveSummary},
};
use crate::{Dates, ListQuery, Migration, PublishedSummary, Result, SchemaStatus};

const PAGE: &str = " page";
const UNLISTED: &str = " unlisted";

fn locale_key(locale: &str, details: &Details) -> String {
    match details {
        _ if details.unlisted => format!("{locale}{UNLISTED}"),
        _ if details.is_page() => format!("{locale}{PAGE}"),
        _ => locale.into(),
    }
}

fn tag_key(locale_key: &str, tag: &str) -> String {
    format!("{locale_key}:{tag}")
}

/// The fields of `live` by which lists find this snapshot.
pub fn keys(snapshot: &Snapshot) -> Result<Document> {
    let details = &snapshot.details;
    let locales: Vec<_> = snapshot
        .editions
        .keys()
        .map(|locale| locale_key(locale, details))
        .collect();
    let mut keys = doc! { "topic": &snapshot.topic.slug, "locales": &locales };
    if !details.tags.is_empty() {
        let tags = locales
            .iter()
            .flat_map(|locale| details.tags.iter().map(|tag| tag_key(locale, &tag.slug)));
        keys.insert("tags", tags.collect::<Vec<_>>());
        keys.insert("tagNames", serde_json::to_string(&details.tags)?);
    }
    Ok(keys)
}

/// The fields of a published article that indexes hold. Each query asks for some of them.
#[derive(Clone, Deserialize)]
pub struct Row {
    #[serde(rename = "_id")]
    slug: Slug,
    #[serde(rename = "position")]
    sort_key: Option<String>,
    #[serde(default)]
    live: LiveFields,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LiveFields {
    locales: Vec<String>,
    topic: String,
    tags: Vec<String>,
    at: String,
    summary: Option<String>,
    names: Option<String>,
    tag_names: Option<String>,
}

/// The index, once it has been built.
fn summary_index(schema: &SchemaStatus, keys: Document) -> Option<Document> {
    schema.has(Migration::ListSummaries).then_some(keys)
}

/// Asks for an array by which the query's index is ordered. Until the first array is stored, MongoDB plans to answer
/// from the index alone, and a query that meets that first one gets a single element in its place. Asking also for a
/// field that the index lacks makes it read the document.
fn whole_array(name: &str) -> Document {
    doc! { name: 1, "live.localeList": 1 }
}

/// Until its indexes are built, no article has a tag.
fn has_none(schema: &SchemaStatus, kind: TermKind) -> bool {
    kind == TermKind::Tag && !schema.has(Migration::Structure)
}

/// Works out the summaries that these articles lack, in one locale. It leaves out any that has just
/// been withdrawn.
async fn summarise(
    read: &mut FreshRead,
    slugs: &[&Slug],
    locale: &str,
) -> Result<BTreeMap<Slug, LiveSummary>> {
    if slugs.is_empty() {
        return Ok(BTreeMap::new());
    }
    let edition = doc! { "title": field(locale, "title"), "description": field(locale, "description"), "minutes": field(locale, "body.readingMinutes") };
    let query = Query {
        filter: doc! { "_id": { "$in": encode(&slugs)? }, "live.locales": locale },
        fields: doc! { "summary": { "topicNames": "$published.topic.names", "editions": { locale: edition } } },
        order: None,
        index: Some(doc! { "_id": 1 }),
        limit: slugs.len(),
    };
    Ok(summaries::by_slug(read.articles(query).await?))
}

/// The rows of a list on one side of `after`. `None` if that names an article that was never published.
async fn rows(
    read: &mut FreshRead,
    schema: &SchemaStatus,
    query: &ListQuery,
    side: Side,
) -> Result<Option<Vec<Row>>> {
    let mut filter = doc! { "state": "published", "live.locales": &query.locale };
    let index = match &query.term {
        None => indexes::newest(),
        Some(term) if has_none(schema, term.kind) => return Ok(Some(Vec::new())),
        Some(Term {
            kind: TermKind::Topic,
            slug,
        }) => {
            filter.insert("live.topic", slug.as_str());
            indexes::newest_in_topic()
        }
        Some(Term {
            kind: TermKind::Tag,
            slug,
        }) => {
            filter = doc! { "live.tags": tag_key(&query.locale, slug.as_str()) };
            indexes::newest_with_tag()
        }
    };
    let (comparison, order, fields) = match side {
        Side::Older => (
            "$lt",
            -1,
            doc! { "position": 1, "live.topic": 1, "live.at": 1, "live.summary": 1 },
        ),
        Side::PassedOver => ("$gte", 1, doc! { "_id": 1 }),
    };
    if let Some(after) = &query.after {
        let previous = Query {
            filter: doc! { "_id": after.as_str() },
            fields: doc! { "position": 1 },
            ..Query::default()
        };
        let previous: Option<Row> = read.articles(previous).await?.pop();
        let Some(sort_key) = previous.and_then(|row| row.sort_key) else {
            return Ok(None);
        };
        filter.insert("position", doc! { comparison: sort_key });
    }
    let page = Query {
        filter,
        fields,
        order: Some(doc! { "position": order }),
        index: summary_index(schema, index),
        limit: query.limit,
    };
    Ok(Some(read.articles(page).await?))
}

#[derive(Clone, Copy)]
enum Side {
    Older,
    PassedOver,
}

pub async fn list(
    mut read: FreshRead,
    schema: &SchemaStatus,
    query: ListQuery,
) -> Result<Option<Vec<PublishedSummary>>> {
    let Some(rows) = rows(&mut read, schema, &query, Side::Older).await? else {
        return Ok(None);
    };
    let lacking: Vec<_> = rows
        .iter()
        .filter(|row| row.live.summary.is_none())
        .map(|row| &row.slug)
        .collect();
    let mut computed = summarise(&mut read, &lacking, &query.locale).await?;

    let mut found = Vec::new();
    for Row {
        slug,
        sort_key,
        live,
    } in rows
    {
        let summary = summaries::parse(live.summary)?.or_else(|| computed.remove(&slug));
        let Some(mut summary) = summary else { continue };
        let Some(edition) = summary.editions.remove(&query.locale) else {
            continue;
        };
        found.push(PublishedSummary {
            slug,
            topic: Topic {
                slug: live.topic,
                names: summary.topic_names,
            },
            title: edition.title,
            description: edition.description,
            reading_minutes: edition.minutes,
            dates: Dates::new(&sort_key.unwrap_or_default(), live.at),
            details: summary.details,
        });
    }
    Ok(Some(found))
}

pub async fn passed_over(
    mut read: FreshRead,
    schema: &SchemaStatus,
    query: ListQuery,
) -> Result<Vec<Slug>> {
    if query.after.is_none() {
        return Ok(Vec::new());
    }
    let rows = rows(&mut read, schema, &query, Side::PassedOver).await?;
    Ok(rows.into_iter().flatten().map(|row| row.slug).collect())
}

pub async fn pages(
    mut read: FreshRead,
    schema: &SchemaStatus,
    locale: &str,
    limit: usize,
) -> Result<Vec<Slug>> {
    let query = Query {
        filter: doc! { "state": "published", "live.locales": format!("{locale}{PAGE}") },
        fields: doc! { "_id": 1 },
        order: None,
        index: summary_index(schema, indexes::newest()),
        limit,
    };
    let rows: Vec<Row> = read.articles(query).await?;
    Ok(rows.into_iter().map(|row| row.slug).collect())
}

/// One index seek for each term, where grouping would visit every article.
pub async fn terms(
    mut read: FreshRead,
    schema: &SchemaStatus,
    kind: TermKind,
    locale: String,
    mut from: String,
    limit: usize,
) -> Result<Vec<Slug>> {
    let mut terms = Vec::new();
    while terms.len() < limit && !has_none(schema, kind) {
        let next = match kind {
            TermKind::Topic => first_topic(&mut read, schema, &locale, &from).await?,
            TermKind::Tag => first_tag(&mut read, &locale, &from).await?,
        };
        let Some(slug) = next else { break };
        terms.extend(Slug::new(&slug));
        // A space sorts before every character of a slug.
        from = format!("{slug} ");
    }
    Ok(terms)
}

async fn first_topic(
    read: &mut FreshRead,
    schema: &SchemaStatus,
    locale: &str,
    from: &str,
) -> Result<Option<String>> {
    let query = Query {
        filter: doc! { "state": "published", "live.locales": locale, "live.topic": { "$gte": from } },
        fields: doc! { "live.topic": 1 },
        order: Some(doc! { "live.topic": 1 }),
        index: summary_index(schema, indexes::topic_names()),
        limit: 1,
    };
    Ok(read
        .articles::<Row>(query)
        .await?
        .pop()
        .map(|row| row.live.topic))
}

async fn first_tag(read: &mut FreshRead, locale: &str, from: &str) -> Result<Option<String>> {
    let mut range = tag_key(locale, from)..tag_key(locale, "~");
    let mut first = None;
    // Any shard may answer, with its own first key. So this asks until none has an earlier one.
    while let Some(key) = a_shards_first_tag(read, &range).await? {
        first = key.split_once(':').map(|(_, tag)| tag.into());
        range.end = key;
        if !read.is_sharded {
            break;
        }
    }
    Ok(first)
}

/// A sort would go by each article's lowest key, in range or not. So this takes the first match in the index's order.
async fn a_shards_first_tag(read: &mut FreshRead, range: &Range<String>) -> Result<Option<String>> {
    let query = Query {
        filter: doc! { "live.tags": { "$exists": true, "$elemMatch": { "$gte": &range.start, "$lt": &range.end } } },
        fields: whole_array("live.tags"),
        index: Some(indexes::tag_names()),
        ..Query::default()
    };
    let keys = read
        .articles::<Row>(query)
        .await?
        .into_iter()
        .flat_map(|row| row.live.tags);
    Ok(keys.filter(|key| range.contains(key)).min())
}

/// The keys of the articles that have a say in a term's name in this locale.
fn naming_keys(locale: &str) -> [String; 2] {
    [locale.to_owned(), format!("{locale}{PAGE}")]
}

/// The articles with this term, in any of these locales, that were released last. With several locales, each row says
/// which it has; with one, the query reads no document.
async fn last_released(
    read: &mut FreshRead,
    schema: &SchemaStatus,
    term: &Term,
    locales: &[&str],
    limit: usize,
) -> Result<Vec<Row>> {
    if has_none(schema, term.kind) {
        return Ok(Vec::new());
    }
    let slug = term.slug.as_str();
    let keys = locales.iter().copied().flat_map(naming_keys);
    let (filter, mut fields, index) = match term.kind {
        TermKind::Topic => (
            doc! { "state": "published", "live.locales": { "$in": Vec::from_iter(keys) }, "live.topic": slug },
            doc! { "live.names": 1, "live.at": 1 },
            indexes::topic_names(),
        ),
        TermKind::Tag => (
            doc! { "live.tags": { "$in": Vec::from_iter(keys.map(|key| tag_key(&key, slug))) } },
            doc! { "live.tagNames": 1, "live.at": 1 },
            indexes::tag_names(),
        ),
    };
    if locales.len() > 1 {
        fields.extend(whole_array("live.locales"));
    }
    let query = Query {
        filter,
        fields,
        order: Some(doc! { "live.at": -1 }),
        index: summary_index(schema, index),
        limit,
    };
    read.articles(query).await
}

/// A term's namings in each of these locales. One query serves all, unless it finds an untranslated article.
pub async fn namings(
    read: &mut FreshRead,
    schema: &SchemaStatus,
    term: &Term,
    locales: &[&str],
    limit: usize,
) -> Result<Vec<Vec<Naming>>> {
    let in_any = last_released(read, schema, term, locales, limit).await?;
    let mut namings = Vec::new();
    for &locale in locales {
        let keys = naming_keys(locale);
        let has_locale = |row: &Row| keys.iter().any(|key| row.live.locales.contains(key));
        let rows = if locales.len() == 1 || in_any.iter().all(has_locale) {
            in_any.clone()
        } else {
            last_released(read, schema, term, &[locale], limit).await?
        };
        namings.push(namings_in(read, rows, term, locale).await?);
    }
    Ok(namings)
}

async fn namings_in(
    read: &mut FreshRead,
    rows: Vec<Row>,
    term: &Term,
    locale: &str,
) -> Result<Vec<Naming>> {
    let mut namings = Vec::new();
    for Row {
        slug: article,
        live,
        ..
    } in rows
    {
        let names = match (
            summaries::parse::<Vec<Topic>>(live.tag_names)?,
            summaries::parse(live.names)?,
        ) {
            (Some(tags), _) => tags
                .into_iter()
                .find(|tag| tag.slug == term.slug.as_str())
                .map(|tag| tag.names),
            (_, Some(names)) => Some(names),
            _ => summarise(read, &[&article], locale)
                .await?
                .remove(&article)
                .map(|summary| summary.topic_names),
        };
        namings.extend(names.map(|names| Naming { article, names }));
    }
    Ok(namings)
}

pub async fn has_editions(
    mut read: FreshRead,
    schema: &SchemaStatus,
    locale: &str,
) -> Result<bool> {
    let keys = ["", PAGE, UNLISTED].map(|suffix| format!("{locale}{suffix}"));
    let any = Query {
        filter: doc! { "state": "published", "live.locales": { "$in": keys.to_vec() } },
        fields: doc! { "_id": 1 },
        index: summary_index(schema, indexes::newest()),
        ..Query::default()
    };
    let found: Vec<Row> = read.articles(any).await?;
    Ok(!found.is_empty())
}

pub async fn locales(mut read: FreshRead, schema: &SchemaStatus) -> Result<BTreeSet<String>> {
    let mut keys = BTreeSet::new();
    loop {
        let other = Query {
            filter: doc! { "state": "published", "live.locales": { "$elemMatch": { "$gt": "", "$nin": Vec::from_iter(&keys) } } },
            fields: whole_array("live.locales"),
            index: summary_index(schema, indexes::newest()),
            ..Query::default()
        };
        let Some(Row { live, .. }) = read.articles(other).await?.pop() else {
            return Ok(keys
                .iter()
                .map(|key: &String| key.trim_end_matches(PAGE).trim_end_matches(UNLISTED).into())
                .collect());
        };
        keys.extend(live.locales);
    }
}
