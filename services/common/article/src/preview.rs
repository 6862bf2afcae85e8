//! What a preview link opens: one snapshot of one article.

use std::fmt;

use crate::{Article, Digest, Failure, Slug};

/// The article and snapshot of a preview link. As text, this is the scope of the link's token.
pub struct PreviewScope {
    pub slug: Slug,
    /// Tells the article from a later one of the same slug.
    deleted_in: u32,
    pub snapshot: Digest,
}

impl PreviewScope {
    pub fn new(article: &Article, snapshot: Digest) -> Self {
        Self {
            slug: article.slug.clone(),
            deleted_in: article.editing.deleted_in,
            snapshot,
        }
    }

    pub fn parse(scope: &str) -> Result<Self, Failure> {
        let mut parts = scope.split('_');
        let mut read = || {
            Some(Self {
                slug: Slug::new(parts.next()?)?,
                deleted_in: parts.next()?.parse().ok()?,
                snapshot: Digest::new(parts.next()?)?,
            })
        };
        read().ok_or(Failure::NotFound("preview"))
    }

    /// Deleting the article ends its links.
    pub fn check(&self, article: &Article) -> Result<(), Failure> {
        let is_the_same = article.editing.deleted_in == self.deleted_in;
        is_the_same
            .then_some(())
            .ok_or(Failure::NotFound("preview"))
    }
}

impl fmt::Display for PreviewScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_{}", self.slug, self.deleted_in, self.snapshot)
    }
}
