//! Placements in MongoDB, and the articles that hold an address.

use std::collections::BTreeMap;

use diptych_article::{
    Placement, Slug, State,
    address::{self, Holder},
};
use mongodb::bson::{Document, doc};
use serde::Deserialize;

use super::{
    encode, fields,
    fresh::{FreshRead, Query},
    indexes,
};
use crate::{
    Holders, Migration, Result, SchemaStatus,
    published::{MAX_HOLDERS, format_1_keys},
};

/// Text that sorts as siblings do.
pub fn rank(order: i32, slug: &Slug) -> String {
    format!("{:010} {slug}", i64::from(order) - i64::from(i32::MIN))
}

pub fn document(slug: &Slug, placement: &Placement) -> Result<Document> {
    let mut document = fields(placement)?;
    document.insert("rank", rank(placement.order, slug));
    Ok(document)
}

/// What every release writes into `live`, and a placement can be worked out from.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LiveKeys {
    topic: String,
    locale_list: String,
    aliases: Vec<Alias>,
}

#[derive(Deserialize)]
struct Alias {
    key: String,
    locale: String,
}

pub fn current(stored: Option<Placement>, state_revision: u32, live: LiveKeys) -> Placement {
    stored
        .filter(|stored| stored.state_revision == state_revision)
        .unwrap_or_else(|| {
            let locales = live
                .locale_list
                .split_whitespace()
                .map(Into::into)
                .collect();
            let aliases = live
                .aliases
                .into_iter()
                .map(|alias| (alias.key, alias.locale))
                .collect();
            Placement::of_format_1(state_revision, &live.topic, locales, aliases)
        })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredHolder {
    #[serde(rename = "_id")]
    slug: Slug,
    state: State,
    state_revision: u32,
    placement: Option<Placement>,
    live: Option<LiveKeys>,
}

/// Each names its index. MongoDB keeps no plan for an `$or` that finds nothing, and planning costs more than two queries.
fn queries(schema: &SchemaStatus, which: Holders) -> Result<Vec<Query>> {
    let query = |filter: Document, index: Document| Query {
        filter,
        fields: doc! { "state": 1, "stateRevision": 1, "placement": 1, "live.topic": 1, "live.localeList": 1, "live.aliases": 1 },
        order: None,
        // A database that is being set up has no indexes yet.
        index: (schema.format > 0).then_some(index),
        limit: MAX_HOLDERS,
    };
    Ok(match which {
        Holders::OfPaths(paths) => {
            let keys: Vec<_> = paths.iter().map(|path| address::key(path)).collect();
            let by_placement = query(
                doc! { "placement.addresses.key": { "$in": encode(&keys)? } },
                indexes::addresses(),
            );
            let of_format_1 = query(
                doc! { "state": "published", "live.aliases.key": { "$in": encode(&format_1_keys(&paths))? } },
                indexes::aliases(),
            );
            // In this order, an article that gets its first placement meanwhile is not missed.
            if schema.has(Migration::Structure) {
                vec![of_format_1, by_placement]
            } else {
                vec![of_format_1]
            }
        }
        Holders::Named(slugs) => vec![query(
            doc! { "_id": { "$in": encode(&slugs)? }, "stateRevision": { "$gt": 0 } },
            doc! { "_id": 1 },
        )],
        Holders::WithPublicId(id) => vec![query(
            doc! { "publicId": id.as_str(), "stateRevision": { "$gt": 0 } },
            doc! { "publicId": 1 },
        )],
    })
}

pub async fn holders(
    mut read: FreshRead,
    schema: &SchemaStatus,
    which: Holders,
) -> Result<Vec<Holder>> {
    let mut holders = BTreeMap::new();
    for query in queries(schema, which)? {
        for stored in read.articles::<StoredHolder>(query).await? {
            let holder = Holder {
                slug: stored.slug,
                is_live: stored.state == State::Published,
                state_revision: stored.state_revision,
                placement: current(
                    stored.placement,
                    stored.state_revision,
                    stored.live.unwrap_or_default(),
                ),
            };
            // Of an article that both queries find, the later copy counts.
            holders.insert(holder.slug.clone(), holder);
        }
    }
    Ok(holders.into_values().collect())
}
