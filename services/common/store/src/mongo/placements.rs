//! Placements in MongoDB, and the articles that hold an address.

use diptych_article::{
    Placement, Slug, State,
    address::{self, Holder},
};
use mongodb::bson::{Document, doc};
use serde::Deserialize;

use super::{
    encode, fields,
    fresh::{FreshRead, Query},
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

pub async fn holders(
    mut read: FreshRead,
    schema: &SchemaStatus,
    which: Holders,
) -> Result<Vec<Holder>> {
    let filter = match which {
        Holders::OfPaths(paths) => {
            let keys: Vec<_> = paths.iter().map(|path| address::key(path)).collect();
            let of_format_1 = doc! { "state": "published", "live.aliases.key": { "$in": encode(&format_1_keys(&paths))? } };
            if schema.has(Migration::Structure) {
                doc! { "$or": [{ "placement.addresses.key": { "$in": encode(&keys)? } }, of_format_1] }
            } else {
                of_format_1
            }
        }
        Holders::Named(slugs) => {
            doc! { "_id": { "$in": encode(&slugs)? }, "stateRevision": { "$gt": 0 } }
        }
        Holders::WithPublicId(id) => {
            doc! { "publicId": id.as_str(), "stateRevision": { "$gt": 0 } }
        }
    };
    let query = Query {
        filter,
        fields: doc! { "state": 1, "stateRevision": 1, "placement": 1, "live.topic": 1, "live.localeList": 1, "live.aliases": 1 },
        limit: MAX_HOLDERS,
        ..Query::default()
    };
    let holder = |stored: StoredHolder| Holder {
        slug: stored.slug,
        is_live: stored.state == State::Published,
        state_revision: stored.state_revision,
        placement: current(
            stored.placement,
            stored.state_revision,
            stored.live.unwrap_or_default(),
        ),
    };
    Ok(read
        .articles(query)
        .await?
        .into_iter()
        .map(holder)
        .collect())
}
