//! The RPCs that show or check a draft, and publish nothing.

use diptych_article::{Failure, LaunchScope, PreviewScope, Slug, review, transition::Command};
use diptych_draft::Issued;
use diptych_proto as pb;
use diptych_runtime::auth::{Caller, Permission};
use diptych_wire::{FromWire, ToWire, required};
use tonic::Request;

use super::launches;
use crate::{Publisher, preview::link_path, render::RenderedDraft};

pub async fn preview(
    publisher: &Publisher,
    request: Request<pb::PreviewRequest>,
) -> Result<pb::PreviewResponse, Failure> {
    let mut response = pb::PreviewResponse::default();
    let caller = Caller::of(&request)?;
    let (slug, snapshot) = match &caller.scope {
        Some(scope) => {
            let scope = match LaunchScope::parse(scope) {
                Some(LaunchScope(id)) => {
                    let slug = Slug::parse("slug", &request.get_ref().slug)?;
                    let (members, scope) = publisher.open_launch_link(&id, &slug).await?;
                    response.launch = members.iter().map(launches::previewed).collect();
                    response.media_token = caller.link_to_part(&scope.to_string());
                    scope
                }
                None => PreviewScope::parse(scope)?,
            };
            publisher.open_link(scope).await?
        }
        None => {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let slug = Slug::parse("slug", &request.slug)?;
            let rendered = publisher
                .preview_draft(&slug, request.draft.map(FromWire::to_model))
                .await?;
            response.violations = rendered.violations.to_wire();
            response.warnings = rendered.warnings.to_wire();
            (slug, rendered.snapshot)
        }
    };
    let (draft, bodies) = snapshot.into_parts();
    Ok(pb::PreviewResponse {
        slug: slug.to_string(),
        draft: Some(draft.to_wire()),
        bodies: bodies.to_wire(),
        ..response
    })
}

pub async fn create_preview_link(
    publisher: &Publisher,
    request: Request<pb::CreatePreviewLinkRequest>,
) -> Result<pb::CreatePreviewLinkResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Write)?;
    let slug = Slug::parse("slug", &request.slug)?;
    let revision = required("expectedDraftRevision", request.expected_draft_revision)?;
    let Issued { token, id, expires } = publisher
        .make_link(&caller, &slug, revision, request.lifetime_seconds)
        .await?;
    let codes = publisher.site.locales.iter().map(|locale| &locale.code);
    let paths = codes.map(|code| (code.clone(), link_path(code, &slug, &token)));
    Ok(pb::CreatePreviewLinkResponse {
        paths: paths.collect(),
        id: id.map(|id| id.to_string()).unwrap_or_default(),
        origin: publisher.site.preview_url.clone(),
        expires: format!("{expires:.0}"),
    })
}

pub async fn check_token(
    request: Request<pb::CheckTokenRequest>,
) -> Result<pb::CheckTokenResponse, Failure> {
    match Caller::of(&request)?.scope {
        None => Ok(pb::CheckTokenResponse {}),
        Some(_) => Err(Failure::Forbidden(Permission::Read.as_str())),
    }
}

pub async fn check_draft(
    publisher: &Publisher,
    request: Request<pb::CheckDraftRequest>,
) -> Result<pb::CheckDraftResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let article = publisher.named(&request.slug).await?;
    let draft_revision = request
        .expected_draft_revision
        .unwrap_or(article.head.draft_revision);
    let state_revision = request
        .expected_state_revision
        .unwrap_or(article.head.state_revision);
    Command::Publish {
        draft_revision,
        state_revision,
    }
    .check(article.head)?;
    let RenderedDraft {
        violations,
        mut warnings,
        ..
    } = publisher
        .dry_run(&article, &article.draft, Vec::new())
        .await?;
    warnings.extend(publisher.warnings_of_pair(&article).await?);
    warnings.extend(review::warning(&publisher.site, &article));
    Ok(pb::CheckDraftResponse {
        draft_revision,
        state_revision,
        violations: violations.to_wire(),
        warnings: warnings.to_wire(),
    })
}

pub async fn check_unsaved(
    publisher: &Publisher,
    request: Request<pb::CheckUnsavedRequest>,
) -> Result<pb::CheckUnsavedResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let slug = Slug::parse("slug", &request.slug)?;
    let draft = required("draft", request.draft)?.to_model();
    let found = publisher
        .dry_run_unsaved(slug, draft, request.media)
        .await?;
    Ok(pb::CheckUnsavedResponse {
        violations: found.violations.to_wire(),
        warnings: found.warnings.to_wire(),
    })
}
