//! Previews. A link's revision is archived until the link expires, so later saves do not change what it shows.

use std::time::Duration;

use diptych_article::{
    Article, Draft, Failure, PreviewScope, PublicId, Slug, Snapshot, Violation, validate,
};
use diptych_draft::Issued;
use diptych_runtime::auth::Caller;
use diptych_store::Owner;
use jiff::Timestamp;

use crate::{
    Publisher,
    render::{RenderedDraft, pack},
};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// When a link that is made now expires.
pub fn expiry(seconds: u32) -> Result<Timestamp, Violation> {
    let lifetime = match seconds {
        0 => DAY,
        _ => Duration::from_secs(seconds.into()),
    };
    if lifetime > 30 * DAY {
        return Err(Violation::new(
            "lifetimeSeconds",
            "too_large",
            "must be 30 days or less",
        ));
    }
    Ok(Timestamp::now() + lifetime)
}

/// On a gateway's admin listener, and on its preview listener.
pub fn link_path(locale: &str, slug: &Slug, token: &str) -> String {
    format!("/preview/{locale}/{slug}?token={token}")
}

impl Publisher {
    /// Renders this draft, or else the saved one, and checks its links.
    pub(crate) async fn preview_draft(
        &self,
        slug: &Slug,
        draft: Option<Draft>,
    ) -> Result<RenderedDraft, Failure> {
        let Some(draft) = draft else {
            let article = self.articles.find(slug).await?;
            return self.dry_run(&article, &article.draft, Vec::new()).await;
        };
        validate::savable(&draft, &self.site)?;
        let unsaved = || Article::blank(slug.clone(), PublicId::from_number(0));
        let article = self.articles.load(slug).await?.unwrap_or_else(unsaved);
        self.dry_run(&article, &draft, Vec::new()).await
    }

    pub(crate) async fn make_link(
        &self,
        caller: &Caller,
        slug: &Slug,
        revision: u32,
        seconds: u32,
    ) -> Result<Issued, Failure> {
        let expires = expiry(seconds)?;
        let article = self.articles.find(slug).await?;
        if article.head.draft_revision != revision {
            return Err(Failure::DraftRevisionStale(article.head));
        }
        let (_, packed) = pack(self.render(&article.draft, Vec::new()).await?.snapshot).await?;
        let scope = PreviewScope::new(&article, packed.digest.clone()).to_string();
        self.archive
            .keep_until(packed, expires, Some(Owner::of(&article)))
            .await?;
        self.office.link(caller, &scope, expires).await
    }

    pub(crate) async fn open_link(&self, scope: PreviewScope) -> Result<(Slug, Snapshot), Failure> {
        scope.check(&self.articles.find(&scope.slug).await?)?;
        let snapshot = self.archive.load(&scope.snapshot).await?;
        Ok((scope.slug, snapshot.rendered_only()))
    }
}
