//! The RPCs that read, compare and restore what an article has been.

use diptych_article::{Failure, Slug, paging::PageSize};
use diptych_draft::Manner;
use diptych_proto as pb;
use diptych_runtime::{
    Lane,
    auth::{Caller, Permission},
    compute,
};
use diptych_wire::{ToWire, numeric_page_token, required};
use tonic::Request;

use crate::{
    Publisher,
    messages::{difference, release},
};

pub async fn list_releases(
    publisher: &Publisher,
    request: Request<pb::ListReleasesRequest>,
) -> Result<pb::ListReleasesResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let below = numeric_page_token(&request.page_token)?;
    let size = PageSize::new(request.page_size);
    let found = publisher
        .history(
            &publisher.with_history(&request.slug).await?,
            below.unwrap_or(u32::MAX),
            size.to_fetch(),
        )
        .await?;
    let (page, next_page_token) = size.cut(found, |last| last.state_revision.to_string());
    Ok(pb::ListReleasesResponse {
        releases: page.into_iter().map(release).collect(),
        next_page_token,
    })
}

pub async fn get_release(
    publisher: &Publisher,
    request: Request<pb::GetReleaseRequest>,
) -> Result<pb::GetReleaseResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let event = publisher
        .release(
            &publisher.with_history(&request.slug).await?,
            required("stateRevision", request.state_revision)?,
        )
        .await?;
    let (draft, bodies) = publisher
        .snapshot(&event)
        .await?
        .map(|snapshot| snapshot.into_parts())
        .unzip();
    Ok(pb::GetReleaseResponse {
        release: Some(release(event)),
        draft: draft.map(ToWire::to_wire),
        bodies: bodies.unwrap_or_default().to_wire(),
    })
}

pub async fn compare(
    publisher: &Publisher,
    request: Request<pb::CompareRequest>,
) -> Result<pb::CompareResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let article = publisher.named(&request.slug).await?;
    let draft_revision = article.head.draft_revision;
    let state_revision = article.head.state_revision;
    let live = request.from_draft.is_none().then_some(state_revision);
    let old = publisher.side(&article, request.from_draft, request.from.or(live));
    let old = old.await?.unwrap_or_default();
    let new = publisher
        .side(&article, request.to_draft, request.to)
        .await?;
    let new = new.unwrap_or(article.draft);
    let found = compute(Lane::Editors, move || {
        diptych_diff::compare::compare(&old, &new)
    })
    .await
    .map_err(Failure::internal)?;
    Ok(pb::CompareResponse {
        differences: found.into_iter().map(difference).collect(),
        draft_revision,
        state_revision,
    })
}

pub async fn restore_draft(
    publisher: &Publisher,
    request: Request<pb::RestoreDraftRequest>,
) -> Result<pb::RestoreDraftResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Write)?;
    let slug = Slug::parse("slug", &request.slug)?;
    let from = required("stateRevision", request.state_revision)?;
    let article = publisher
        .restore(
            &slug,
            from,
            required("expectedDraftRevision", request.expected_draft_revision)?,
            Manner::by(caller),
        )
        .await?;
    Ok(pb::RestoreDraftResponse {
        draft_revision: article.head.draft_revision,
        draft: Some(article.draft.to_wire()),
    })
}
