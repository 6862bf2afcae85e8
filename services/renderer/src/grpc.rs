//! Renders a draft's editions side by side, and gathers everything that is wrong with any of them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use diptych_article::{
    Digest, Draft, Failure, Locale, Media, RENDERER_VERSION, Site, Violation, media, path, validate,
};
use diptych_proto::{self as pb, renderer_service_server::RendererService};
use diptych_runtime::{Lane, compute};
use diptych_wire::{FromWire, Reply, ToWire, reply, required};
use futures_util::future::try_join_all;
use tokio_util::sync::CancellationToken;
use tonic::Request;

use crate::{
    Renderer,
    markdown::{self, Context, Rendered, Report},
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
                warnings: validate::unreachable_aliases(&draft, &self.site).to_wire(),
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
                let edition = draft
                    .editions
                    .remove(&locale.code)
                    .filter(|_| draft.details.needs(&locale.code))?;
                let source = edition.markdown;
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
                    Some((locale.code, edition.details.path, rendered))
                }))
            });
            let mut used = BTreeSet::new();
            let editions = try_join_all(jobs).await.map_err(Failure::internal)?;
            match cover(&draft.details.cover, &media) {
                Ok(digest) => used.extend(digest),
                Err(violation) => response.violations.push(violation.to_wire()),
            }
            for (locale, own_path, Rendered { body, report }) in editions.into_iter().flatten() {
                response
                    .path_links
                    .extend(path_links(&self.site, &locale, &own_path, &report));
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

/// The upload that the cover is, if it is one.
fn cover(cover: &str, uploads: &BTreeMap<Digest, Media>) -> Result<Option<Digest>, Violation> {
    let Some(digest) = media::digest_in(cover) else {
        return Ok(None);
    };
    let why = match uploads.get(&digest).filter(|upload| upload.path() == cover) {
        Some(upload) if upload.media_type().starts_with("image/") => return Ok(Some(digest)),
        Some(_) => "is not an image",
        None => "has not been uploaded",
    };
    Err(Violation::new("details.cover", "unknown_media", why))
}

/// The links that only the store can judge, as a browser resolves them on the edition's page.
fn path_links(site: &Site, locale: &str, own_path: &str, report: &Report) -> Vec<pb::PathLink> {
    let page = if own_path.is_empty() {
        path::list(locale)
    } else {
        own_path.into()
    };
    let page = url::Url::parse(&site.url(&page)).ok();
    let resolve = |link: &markdown::PathLink| {
        let path = path::decode_lossily(page.as_ref()?.join(&link.reference).ok()?.path());
        let is_for_the_store =
            !path::is_reserved(site, &path::normalise(&path)) && site.article_at(&path).is_none();
        is_for_the_store.then(|| pb::PathLink {
            field: report.field.clone(),
            line: link.line,
            path,
        })
    };
    report.path_links.iter().filter_map(resolve).collect()
}
