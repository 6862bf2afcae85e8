//! Claims in MongoDB. The key is the `_id`, so a claim is atomic on a sharded cluster too.

use std::collections::BTreeMap;

use async_trait::async_trait;
use diptych_article::{Digest, Slug};
use futures_util::{StreamExt, stream};
use mongodb::bson::doc;
use serde::Deserialize;

use super::{Db, Mongo, encode, fetch, inserted, updated};
use crate::{Claim, Claims, Result, Written};

/// Enough to share each sync of the journal, without taking other editors' connections.
const AT_ONCE: usize = 8;

#[derive(Deserialize)]
struct Stored {
    #[serde(rename = "_id")]
    key: Digest,
    slug: Slug,
    version: u32,
}

async fn claim(db: Db, key: Digest, slug: Slug, seen: u32) -> Result<Written> {
    let claims = db.claims();
    let filter =
        doc! { "_id": key.as_str(), "$or": [{ "slug": slug.as_str() }, { "version": seen }] };
    let update = doc! { "$set": { "slug": slug.as_str() }, "$inc": { "version": 1 } };
    // The insert also fails when a twin's got there first, and then the update finds that one.
    match inserted(
        claims
            .update_one(filter.clone(), update.clone())
            .upsert(true)
            .await,
    )? {
        Written::Applied => Ok(Written::Applied),
        Written::Conflict => Ok(updated(claims.update_one(filter, update).await?)),
    }
}

impl Mongo {
    /// Makes claims that nobody had, in one write. After a conflict, some may have been made.
    async fn claim_first(&self, keys: Vec<&Digest>, slug: &Slug) -> Result<Written> {
        let first =
            |key: &Digest| doc! { "_id": key.as_str(), "slug": slug.as_str(), "version": 1 };
        let claims = keys.into_iter().map(first).collect();
        self.shared().claims.insert(self, claims).await
    }
}

#[async_trait]
impl Claims for Mongo {
    async fn claims(&self, keys: Vec<Digest>) -> Result<BTreeMap<Digest, Claim>> {
        let filter = doc! { "_id": { "$in": encode(&keys)? } };
        let found = self.read("claims", |db| async move {
            fetch(db.claims().find(filter), keys.len()).await
        });
        Ok(found
            .await?
            .into_iter()
            .map(|Stored { key, slug, version }| (key, Claim { slug, version }))
            .collect())
    }

    async fn void_claims(&self, slug: &Slug) -> Result<()> {
        let filter = doc! { "_id": slug.as_str() };
        let update = doc! { "$inc": { "voidedClaims": 1 } };
        self.write("void claims", |db| async move {
            Ok(db.articles().update_one(filter, update).await.map(drop)?)
        })
        .await
    }

    async fn claim(&self, slug: &Slug, seen: BTreeMap<Digest, u32>) -> Result<Written> {
        let are_all_new = !seen.is_empty() && seen.values().all(|version| *version == 0);
        if are_all_new
            && self
                .claim_first(seen.keys().collect(), slug)
                .await?
                .is_applied()
        {
            return Ok(Written::Applied);
        }
        let slug = slug.clone();
        self.write("claim", |db| async move {
            let each = stream::iter(seen)
                .map(|(key, version)| claim(db.clone(), key, slug.clone(), version));
            // Every call runs to its end, because the driver must not be dropped mid-call.
            let answers: Vec<_> = each.buffer_unordered(AT_ONCE).collect().await;
            let answers = answers.into_iter().collect::<Result<Vec<_>>>()?;
            Ok(Written::applied_if(
                answers.into_iter().all(Written::is_applied),
            ))
        })
        .await
    }
}
