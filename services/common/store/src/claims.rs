//! Claims make rivals for one address take turns. They never say who has it: only a commit does.
//!
//! A publish loads its article, claims each new address, and commits if its `voided_claims` is as it was. To take
//! a claim over, a rival reads it, voids the claimant's claims, looks who holds the address, and then swaps the
//! claim. So the claimant's commit has either landed, and is seen, or can no longer land. No clock is involved.

use std::collections::BTreeMap;

use async_trait::async_trait;
use diptych_article::{Digest, Slug};

use crate::{Result, Written};

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub slug: Slug,
    /// Rises whenever the address is claimed, also by the same article. The first is 1.
    pub version: u32,
}

#[async_trait]
pub trait Claims: Send + Sync {
    /// By the key of the address.
    async fn claims(&self, keys: Vec<Digest>) -> Result<BTreeMap<Digest, Claim>>;

    /// Makes every write fail that was decided on an earlier copy of this article.
    async fn void_claims(&self, slug: &Slug) -> Result<()>;

    /// Claims each key whose claim is this article's, or has the version that was seen; 0 is none.
    /// After a conflict, some may have been claimed.
    async fn claim(&self, slug: &Slug, seen: BTreeMap<Digest, u32>) -> Result<Written>;
}
