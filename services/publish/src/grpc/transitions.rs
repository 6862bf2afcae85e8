//! The RPCs that change what is live of one article.

use diptych_article::{Failure, IdempotencyKey, Slug, transition::Command};
use diptych_proto as pb;
use diptych_runtime::auth::{Caller, Permission};
use diptych_wire::{ToWire, optional, required};
use tonic::Request;

use crate::{Publisher, messages::transition_response, transition::Attempt};

fn attempt(caller: Caller, slug: &str, key: &str, command: Command) -> Result<Attempt, Failure> {
    Ok(Attempt {
        slug: Slug::parse("slug", slug)?,
        command,
        key: optional("idempotencyKey", key, IdempotencyKey::parse)?,
        actor: caller.actor,
    })
}

pub async fn publish(
    publisher: &Publisher,
    request: Request<pb::PublishRequest>,
) -> Result<pb::PublishResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Publish)?;
    let command = Command::Publish {
        draft_revision: required("expectedDraftRevision", request.expected_draft_revision)?,
        state_revision: required("expectedStateRevision", request.expected_state_revision)?,
    };
    let attempt = attempt(caller, &request.slug, &request.idempotency_key, command)?;
    let mut warnings = Vec::new();
    let result = publisher
        .transition_with_warnings(attempt, &mut warnings)
        .await?;
    Ok(transition_response!(PublishResponse, result, warnings: warnings.to_wire()))
}

pub async fn unpublish(
    publisher: &Publisher,
    request: Request<pb::UnpublishRequest>,
) -> Result<pb::UnpublishResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Publish)?;
    let command = Command::Unpublish {
        published_revision: required(
            "expectedPublishedRevision",
            request.expected_published_revision,
        )?,
        state_revision: required("expectedStateRevision", request.expected_state_revision)?,
    };
    let attempt = attempt(caller, &request.slug, &request.idempotency_key, command)?;
    let result = publisher.transition(attempt).await?;
    Ok(transition_response!(UnpublishResponse, result))
}

pub async fn rollback(
    publisher: &Publisher,
    request: Request<pb::RollbackRequest>,
) -> Result<pb::RollbackResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Publish)?;
    let command = Command::Rollback {
        to_state_revision: required("toStateRevision", request.to_state_revision)?,
        state_revision: required("expectedStateRevision", request.expected_state_revision)?,
    };
    let attempt = attempt(caller, &request.slug, &request.idempotency_key, command)?;
    let result = publisher.transition(attempt).await?;
    Ok(transition_response!(RollbackResponse, result))
}

pub async fn rerender(
    publisher: &Publisher,
    request: Request<pb::RerenderRequest>,
) -> Result<pb::RerenderResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Publish)?;
    let command = Command::Rerender {
        state_revision: required("expectedStateRevision", request.expected_state_revision)?,
    };
    let attempt = attempt(caller, &request.slug, &request.idempotency_key, command)?;
    let result = publisher.transition(attempt).await?;
    Ok(transition_response!(RerenderResponse, result))
}
