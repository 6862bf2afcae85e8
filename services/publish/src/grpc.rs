//! Translates between the API's messages and the publish service's verbs.

use diptych_article::{
    Slug,
    transition::{Command, Outcome},
};
use diptych_proto::{self as pb, publish_service_server::PublishService};
use diptych_runtime::auth::{Caller, Permission};
use diptych_wire::{Reply, ToWire, reply, required};
use tonic::Request;

use crate::Publisher;

/// Each RPC has its own response type, and these have the same fields.
macro_rules! transition_response {
    ($response:ident, $outcome:expr) => {{
        let Outcome { state, published_revision, state_revision, replayed, urls } = $outcome;
        pb::$response {
            state_committed: true,
            article_state: state.as_str().into(),
            committed_revision: published_revision,
            committed_state_revision: state_revision,
            cache_invalidated: true,
            replayed,
            urls,
        }
    }};
}

#[tonic::async_trait]
impl PublishService for Publisher {
    async fn publish(&self, request: Request<pb::PublishRequest>) -> Reply<pb::PublishResponse> {
        reply(async {
            let caller = Caller::allowed(&request, Permission::Publish)?;
            let request = request.into_inner();
            let slug = Slug::parse("slug", &request.slug)?;
            let command = Command::Publish {
                draft_revision: required("expectedDraftRevision", request.expected_draft_revision)?,
                state_revision: required("expectedStateRevision", request.expected_state_revision)?,
            };
            Ok(transition_response!(PublishResponse, self.transition(&slug, command, &caller.name).await?))
        })
        .await
    }

    async fn unpublish(&self, request: Request<pb::UnpublishRequest>) -> Reply<pb::UnpublishResponse> {
        reply(async {
            let caller = Caller::allowed(&request, Permission::Publish)?;
            let request = request.into_inner();
            let slug = Slug::parse("slug", &request.slug)?;
            let command = Command::Unpublish {
                published_revision: required(
                    "expectedPublishedRevision",
                    request.expected_published_revision,
                )?,
                state_revision: required("expectedStateRevision", request.expected_state_revision)?,
            };
            Ok(transition_response!(UnpublishResponse, self.transition(&slug, command, &caller.name).await?))
        })
        .await
    }

    async fn check_draft(&self, request: Request<pb::CheckDraftRequest>) -> Reply<pb::CheckDraftResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            let request = request.into_inner();
            let article = self.load(&Slug::parse("slug", &request.slug)?).await?;
            let draft_revision = request.expected_draft_revision.unwrap_or(article.head.draft_revision);
            let state_revision = request.expected_state_revision.unwrap_or(article.head.state_revision);
            Command::Publish { draft_revision, state_revision }.check(article.head)?;
            let review = self.review(&article.draft).await?;
            let violations = review.snapshot.err().unwrap_or_default().to_wire();
            let warnings =
                [review.warnings, self.dead_links(&article.slug, review.links).await?].concat().to_wire();
            Ok(pb::CheckDraftResponse { draft_revision, state_revision, violations, warnings })
        })
        .await
    }
}
