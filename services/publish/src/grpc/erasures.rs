//! The RPCs of erasure.

use diptych_article::{
    Digest, Failure, Slug,
    erasure::{Erasure, OfArticle, Stage, Target},
    paging::PageSize,
};
use diptych_proto as pb;
use diptych_runtime::auth::{Caller, Permission};
use diptych_wire::required;
use tonic::Request;

use crate::Publisher;

fn texts(names: &[impl ToString]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

fn record(erasure: Erasure) -> pb::Erasure {
    let record = pb::Erasure {
        actor: erasure.actor.name,
        time: erasure.time.to_string(),
        finished: erasure.stage != Stage::Begun,
        ..Default::default()
    };
    match erasure.target {
        Target::Article(article) => pb::Erasure {
            slug: article.slug.to_string(),
            state_revisions: article.releases.into_iter().collect(),
            ..record
        },
        Target::Media(digest) => pb::Erasure {
            sha256: digest.to_string(),
            ..record
        },
    }
}

pub async fn erase_article(
    publisher: &Publisher,
    request: Request<pb::EraseArticleRequest>,
) -> Result<pb::EraseArticleResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Admin)?;
    let asked = OfArticle {
        slug: Slug::parse("slug", &request.slug)?,
        draft_revision: required("expectedDraftRevision", request.expected_draft_revision)?,
        state_revision: required("expectedStateRevision", request.expected_state_revision)?,
        releases: request.state_revisions.into_iter().collect(),
    };
    let (committed_draft_revision, committed_state_revision) = asked.revisions_after();
    let finished = publisher
        .erase(Target::Article(asked), caller.actor)
        .await?;
    Ok(pb::EraseArticleResponse {
        state_committed: true,
        replayed: finished.replayed,
        erasure: Some(record(finished.erasure)),
        committed_draft_revision,
        committed_state_revision,
    })
}

pub async fn check_article_erasure(
    publisher: &Publisher,
    request: Request<pb::CheckArticleErasureRequest>,
) -> Result<pb::CheckArticleErasureResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Admin)?;
    let article = publisher
        .remains_of(&Slug::parse("slug", &request.slug)?)
        .await?;
    let head = article.head;
    let asked = OfArticle {
        slug: article.slug.clone(),
        draft_revision: request
            .expected_draft_revision
            .unwrap_or(head.draft_revision),
        state_revision: request
            .expected_state_revision
            .unwrap_or(head.state_revision),
        releases: request.state_revisions.into_iter().collect(),
    };
    let extent = publisher.extent_of_text(asked, &article).await?;
    let uploads = extent.uploads.into_iter().map(|media| pb::UsedUpload {
        sha256: media.digest.to_string(),
        name: media.name,
    });
    Ok(pb::CheckArticleErasureResponse {
        draft_revision: extent.target.draft_revision,
        state_revision: extent.target.state_revision,
        state_revisions: extent.releases,
        draft: extent.takes_draft,
        earlier_drafts: extent.earlier_drafts as u32,
        withdraws: extent.withdraws,
        schedule: extent.cancels_schedule,
        launches: texts(&extent.launches),
        uploads: uploads.collect(),
        shared_with: texts(&extent.shared_with),
        children: texts(&extent.children),
    })
}

pub async fn erase_media(
    publisher: &Publisher,
    request: Request<pb::EraseMediaRequest>,
) -> Result<pb::EraseMediaResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Admin)?;
    let target = Target::Media(Digest::parse("sha256", &request.sha256)?);
    let finished = publisher.erase(target, caller.actor).await?;
    Ok(pb::EraseMediaResponse {
        state_committed: true,
        replayed: finished.replayed,
        erasure: Some(record(finished.erasure)),
    })
}

pub async fn check_media_erasure(
    publisher: &Publisher,
    request: Request<pb::CheckMediaErasureRequest>,
) -> Result<pb::CheckMediaErasureResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Admin)?;
    let digest = Digest::parse("sha256", &request.sha256)?;
    let extent = publisher.extent_of_upload(&digest).await?;
    Ok(pb::CheckMediaErasureResponse {
        name: extent.media.name,
        size: extent.media.size,
        live: texts(&extent.live),
        drafts: texts(&extent.drafts),
    })
}

pub async fn list_erasures(
    publisher: &Publisher,
    request: Request<pb::ListErasuresRequest>,
) -> Result<pb::ListErasuresResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Admin)?;
    let size = PageSize::new(request.page_size);
    let below = Some(request.page_token).filter(|token| !token.is_empty());
    let found = publisher.erasures.erasures(below, size.to_fetch()).await?;
    let (page, next_page_token) = size.cut(found, Erasure::sort_key);
    Ok(pb::ListErasuresResponse {
        erasures: page.into_iter().map(record).collect(),
        next_page_token,
    })
}
