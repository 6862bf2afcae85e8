//! Renders a draft's editions side by side, and gathers everything that is wrong with any of them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use diptych_article::{Draft, Failure, Locale, Media, RENDERER_VERSION, validate};
use diptych_proto::{self as pb, renderer_service_server::RendererService};
use diptych_runtime::{Lane, compute};
use diptych_wire::{FromWire, Reply, ToWire, reply, required};
use futures_util::future::try_join_all;
use tokio_util::sync::CancellationToken;
use tonic::Request;

use crate::{
    Renderer,
    markdown::{self, Context, Rendered},
};

#[tonic::async_trait]
impl RendererService for Renderer {
    async fn render(&self, request: Request<pb::RenderRequest>) -> Reply<pb::RenderResponse> {
        reply(async {
            let request = request.into_inner();
            let mut draft: Draft = required("draft", request.draft)?.to_model();
            draft.keep_locales_of(&self.site);
            validate::savable(&draft, &self.site)?;
            let mut response = pb::RenderResponse {
                violations: validate::publishable(&draft, &self.site).to_wire(),
                renderer_version: RENDERER_VERSION,
                ..Default::default()
            };
            let media = request
                .media
                .into_iter()
                .filter_map(FromWire::<Option<Media>>::to_model);
            let media = Arc::new(
                media
                    .map(|media| (media.digest.clone(), media))
                    .collect::<BTreeMap<_, _>>(),
            );
            // tonic drops this handler when its caller goes, and the guard then stops the jobs.
            let cancellation = CancellationToken::new();
            let _guard = cancellation.drop_guard_ref();
            let jobs = self.site.locales.iter().filter_map(|locale: &Locale| {
                let source = draft.editions.remove(&locale.code)?.markdown;
                let site = self.site.clone();
                let locale = locale.clone();
                let media = media.clone();
                let cancellation = cancellation.clone();
                Some(compute(Lane::Renders, move || {
                    let context = Context {
                        site: &site,
                        locale: &locale,
                        media: &media,
                    };
                    let rendered =
                        markdown::render_unless_cancelled(&source, &context, &cancellation)?;
                    Some((locale.code, rendered))
                }))
            });
            let mut used = BTreeSet::new();
            let editions = try_join_all(jobs).await.map_err(Failure::internal)?;
            for (locale, Rendered { body, report }) in editions.into_iter().flatten() {
                response.bodies.insert(locale, body.to_wire());
                response.violations.extend(report.violations.to_wire());
                response.warnings.extend(report.warnings.to_wire());
                used.extend(report.media);
                response
                    .links
                    .extend(report.links.into_iter().map(|link| pb::ArticleLink {
                        field: report.field.clone(),
                        line: link.line,
                        slug: link.slug.to_string(),
                        locale: link.locale,
                    }));
            }
            response.media = used.iter().map(ToString::to_string).collect();
            Ok(response)
        })
        .await
    }
}
