//! Fail closed: a snapshot can go live only if the renderer passed every edition.

use std::time::Duration;

use diptych_article::{
    Article, Digest, Draft, Failure, RENDERER_VERSION, Snapshot, Violation, limits,
    transition::Candidate,
};
use diptych_proto as pb;
use diptych_runtime::{Lane, client::call, compute};
use diptych_store::Packed;
use diptych_wire::{FromWire, ToWire};

use crate::Publisher;

/// Leaves time for the commit within the request's own deadline.
const RENDER_DEADLINE: Duration = Duration::from_secs(3);

const FIRST_TO_CHECK_DETAILS: u32 = 2;

pub struct RenderedDraft {
    /// Sanitized, but fit only for a preview if there are violations.
    pub snapshot: Snapshot,
    pub violations: Vec<Violation>,
    pub warnings: Vec<Violation>,
    pub renderer: u32,
    pub links: Vec<pb::ArticleLink>,
    pub path_links: Vec<pb::PathLink>,
}

pub async fn pack(snapshot: Snapshot) -> Result<(Snapshot, Packed), Failure> {
    Ok(compute(Lane::Editors, move || {
        Packed::new(&snapshot).map(|packed| (snapshot, packed))
    })
    .await
    .map_err(Failure::internal)??)
}

/// The renderer may be of a later release than this process, and may have made what is live.
fn least_version(article: &Article) -> u32 {
    RENDERER_VERSION.max(article.last.as_ref().map_or(0, |last| last.renderer))
}

impl Publisher {
    /// The only way from a draft to a release. Also gives the renderer's warnings.
    pub(crate) async fn candidate(
        &self,
        article: &Article,
    ) -> Result<(Candidate, Packed, Vec<Violation>), Failure> {
        let RenderedDraft {
            snapshot,
            violations,
            warnings,
            renderer,
            ..
        } = self.render(&article.draft, Vec::new()).await?;
        if !violations.is_empty() {
            return Err(Failure::DraftInvalid(violations));
        }
        self.check_has_editions(
            &snapshot,
            self.site.locales.iter().map(|locale| &locale.code),
        )?;
        let (snapshot, packed) = pack(snapshot).await?;
        Ok((
            Candidate {
                snapshot,
                digest: packed.digest.clone(),
                renderer,
                revision: article.head.draft_revision,
            },
            packed,
            warnings,
        ))
    }

    /// An archived snapshot as it may go live now: rendered again, if an earlier renderer made it. So a rollback or a
    /// schedule never undoes a fix to the sanitizer. It is packed if it is new.
    pub(crate) async fn up_to_date(
        &self,
        article: &Article,
        archived: Candidate,
    ) -> Result<(Candidate, Option<Packed>), Failure> {
        if archived.renderer >= least_version(article) {
            return Ok((archived, None));
        }
        let (candidate, packed) = self.render_again(article, archived).await?;
        Ok((candidate, Some(packed)))
    }

    /// The snapshot's own text, by today's renderer.
    pub(crate) async fn render_again(
        &self,
        article: &Article,
        archived: Candidate,
    ) -> Result<(Candidate, Packed), Failure> {
        let (text, _) = archived.snapshot.into_parts();
        let RenderedDraft {
            snapshot,
            mut violations,
            renderer,
            ..
        } = self.render(&text, Vec::new()).await?;
        if renderer < least_version(article) {
            tracing::warn!(
                renderer,
                "the renderer is of an earlier release; upgrade it"
            );
            return Err(Failure::RendererUnavailable);
        }
        self.check_has_editions(&snapshot, text.editions.keys())?;
        // It was complete by the settings of its day. Only what is wrong inside its Markdown counts.
        violations.retain(|violation| violation.line.is_some());
        if !violations.is_empty() {
            return Err(Failure::DraftInvalid(violations));
        }
        let (snapshot, packed) = pack(snapshot).await?;
        let digest = packed.digest.clone();
        Ok((
            Candidate {
                snapshot,
                digest,
                renderer,
                revision: archived.revision,
            },
            packed,
        ))
    }

    /// Whole pair: the renderer leaves out an edition whose locale its own settings lack.
    fn check_has_editions<'a>(
        &self,
        snapshot: &Snapshot,
        mut locales: impl Iterator<Item = &'a String>,
    ) -> Result<(), Failure> {
        let is_lost = |code: &&String| {
            self.site.locale(code).is_some()
                && snapshot.details.needs(code)
                && !snapshot.editions.contains_key(*code)
        };
        let Some(locale) = locales.find(is_lost) else {
            return Ok(());
        };
        tracing::error!(
            locale,
            "the renderer lacks a locale; give every role the same ones"
        );
        Err(Failure::RendererUnavailable)
    }

    /// `media` count as uploaded, beside the files that are.
    pub(crate) async fn render(
        &self,
        draft: &Draft,
        mut media: Vec<pb::Media>,
    ) -> Result<RenderedDraft, Failure> {
        let mentioned = Vec::from_iter(draft.mentioned_media());
        if !mentioned.is_empty() {
            media.extend(self.articles.media(mentioned).await?.to_wire());
        }
        let rendered = self
            .call_renderer(pb::RenderRequest {
                draft: Some(draft.clone().to_wire()),
                media,
            })
            .await?;
        if draft.has_details() && rendered.renderer_version < FIRST_TO_CHECK_DETAILS {
            tracing::warn!(
                "the renderer is of an earlier release, and cannot check details; upgrade it"
            );
            return Err(Failure::RendererUnavailable);
        }
        let used = rendered
            .media
            .iter()
            .filter_map(|digest| Digest::new(digest))
            .collect();
        let snapshot = Snapshot::new(draft, rendered.bodies.to_model(), used);
        limits::SNAPSHOT.check("draft", snapshot.size())?;
        Ok(RenderedDraft {
            snapshot,
            violations: rendered.violations.to_model(),
            warnings: rendered.warnings.to_model(),
            links: rendered.links,
            path_links: rendered.path_links,
            renderer: rendered.renderer_version,
        })
    }

    async fn call_renderer(
        &self,
        request: pb::RenderRequest,
    ) -> Result<pb::RenderResponse, Failure> {
        let cause = match tokio::time::timeout(
            RENDER_DEADLINE,
            call(self.renderer.clone().render(request)),
        )
        .await
        {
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
