//! Fail closed: a snapshot exists only if the renderer passed every edition.

use std::time::Duration;

use diptych_article::{Draft, Failure, Snapshot, Violation, limits};
use diptych_proto as pb;
use diptych_runtime::client::call;
use diptych_wire::{FromWire, ToWire};

use crate::Publisher;

/// Leaves time for the commit within the request's own deadline.
const RENDER_DEADLINE: Duration = Duration::from_secs(3);

pub struct Review {
    pub snapshot: Result<Snapshot, Vec<Violation>>,
    pub warnings: Vec<Violation>,
}

impl Publisher {
    pub(crate) async fn review(&self, draft: &Draft) -> Result<Review, Failure> {
        let rendered = self.render(pb::RenderRequest { draft: Some(draft.clone().to_wire()) }).await?;
        let warnings = rendered.warnings.to_model();
        if !rendered.violations.is_empty() {
            return Ok(Review { snapshot: Err(rendered.violations.to_model()), warnings });
        }
        let snapshot = Snapshot::new(draft, rendered.bodies.to_model(), Vec::new());
        if let Some(locale) = self.site.locales.iter().find(|l| !snapshot.editions.contains_key(&l.code)) {
            tracing::error!(locale = locale.code, "the renderer lacks a locale; give every role the same ones");
            return Err(Failure::RendererUnavailable);
        }
        limits::SNAPSHOT.check("draft", snapshot.size())?;
        Ok(Review { snapshot: Ok(snapshot), warnings })
    }

    async fn render(&self, request: pb::RenderRequest) -> Result<pb::RenderResponse, Failure> {
        let cause = match tokio::time::timeout(RENDER_DEADLINE, call(self.renderer.clone().render(request))).await {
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
