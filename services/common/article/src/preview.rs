//! What a preview link opens: one snapshot of one article, or the members of a launch.

use std::fmt;

use crate::{Article, Digest, Failure, LaunchId, Slug, launch::Member};

/// The article and snapshot of a preview link. As text, this is the scope of the link's token.
pub struct PreviewScope {
    pub slug: Slug,
    /// The article's [`Article::generation`].
    generation: u32,
    pub snapshot: Digest,
}

impl PreviewScope {
    pub fn new(article: &Article, snapshot: Digest) -> Self {
        Self {
            slug: article.slug.clone(),
            generation: article.generation(),
            snapshot,
        }
    }

    /// `None` for a withdrawal.
    pub fn of_member(member: &Member) -> Option<Self> {
        Some(Self {
            slug: member.slug.clone(),
            generation: member.generation,
            snapshot: member.snapshot.clone()?,
        })
    }

    pub fn parse(scope: &str) -> Result<Self, Failure> {
        let mut parts = scope.split('_');
        let mut read = || {
            Some(Self {
                slug: Slug::new(parts.next()?)?,
                generation: parts.next()?.parse().ok()?,
                snapshot: Digest::new(parts.next()?)?,
            })
        };
        read().ok_or(Failure::NotFound("preview"))
    }

    /// Deleting the article, or erasing any of it, ends its links.
    pub fn check(&self, article: &Article) -> Result<(), Failure> {
        let is_the_same = article.generation() == self.generation;
        is_the_same
            .then_some(())
            .ok_or(Failure::NotFound("preview"))
    }
}

impl fmt::Display for PreviewScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_{}", self.slug, self.generation, self.snapshot)
    }
}

/// The launch whose members a link shows. As text it has two parts, where that of one article has three.
pub struct LaunchScope(pub LaunchId);

impl LaunchScope {
    pub fn parse(scope: &str) -> Option<Self> {
        LaunchId::new(scope.strip_prefix("launch_")?).map(Self)
    }
}

impl fmt::Display for LaunchScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "launch_{}", self.0)
    }
}
