//! Fail closed: a snapshot exists only if the renderer passed every edition.

use std::time::Duration;

use diptych_article::{Digest, Draft, Failure, Slug, Snapshot, Violation, limits, media};
use diptych_proto as pb;
use diptych_runtime::client::call;
use diptych_wire::{FromWire, ToWire};

use crate::Publisher;

/// Leaves time for the commit within the request's own deadline.
const RENDER_DEADLINE: Duration = Duration::from_secs(3);

pub struct Review {
    pub snapshot: Result<Snapshot, Vec<Violation>>,
    pub warnings: Vec<Violation>,
    pub links: Vec<pb::ArticleLink>,
}

impl Publisher {
    pub(crate) async fn review(&self, draft: &Draft) -> Result<Review, Failure> {
        let mentioned: Vec<_> =
            draft.editions.values().flat_map(|edition| media::mentioned(&edition.markdown)).collect();
        let media =
            if mentioned.is_empty() { Vec::new() } else { self.articles.media(mentioned).await?.to_wire() };
        let rendered = self.render(pb::RenderRequest { draft: Some(draft.clone().to_wire()), media }).await?;
        let (warnings, links) = (rendered.warnings.to_model(), rendered.links);
        if !rendered.violations.is_empty() {
            return Ok(Review { snapshot: Err(rendered.violations.to_model()), warnings, links });
        }
        let used = rendered.media.iter().filter_map(|digest| Digest::new(digest)).collect();
        let snapshot = Snapshot::new(draft, rendered.bodies.to_model(), used);
        if let Some(locale) = self.site.locales.iter().find(|l| !snapshot.editions.contains_key(&l.code)) {
            tracing::error!(
                locale = locale.code,
                "the renderer lacks a locale; give every role the same ones"
            );
            return Err(Failure::RendererUnavailable);
        }
        limits::SNAPSHOT.check("draft", snapshot.size())?;
        Ok(Review { snapshot: Ok(snapshot), warnings, links })
    }

    /// A warning for each link to an edition that is not live. `own` is about to be.
    pub(crate) async fn dead_links(
        &self,
        own: &Slug,
        links: Vec<pb::ArticleLink>,
    ) -> Result<Vec<Violation>, Failure> {
        let live = self
            .articles
            .live_locales(links.iter().filter_map(|link| Slug::new(&link.slug)).collect())
            .await?;
        let is_live = |link: &pb::ArticleLink| {
            Slug::new(&link.slug).is_some_and(|slug| {
                slug == *own || live.get(&slug).is_some_and(|locales| locales.contains(&link.locale))
            })
        };
        let warning = |pb::ArticleLink { field, line, slug, .. }| {
            let why = format!("links to the article \"{slug}\", which is not published");
            Violation { line: Some(line), ..Violation::new(field, "unpublished_link", why) }
        };
        Ok(links.into_iter().filter(|link| !is_live(link)).map(warning).collect())
    }

    async fn render(&self, request: pb::RenderRequest) -> Result<pb::RenderResponse, Failure> {
        let cause =
            match tokio::time::timeout(RENDER_DEADLINE, call(self.renderer.clone().render(request))).await {
                Ok(Ok(rendered)) => return Ok(rendered),
                Ok(Err(problem)) => match problem.code {
                    // The draft was within every limit when it was saved, so its HTML is not.
                    tonic::Code::OutOfRange => return Err(limits::SNAPSHOT.exceeded("draft")),
                    tonic::Code::Internal => return Err(Failure::internal(problem)),
                    _ => problem.to_string(),
                },
                Err(elapsed) => elapsed.to_string(),
            };
        tracing::warn!(cause, "the renderer failed");
        Err(Failure::RendererUnavailable)
    }
}
