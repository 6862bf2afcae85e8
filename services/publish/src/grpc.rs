//! Translates between the API's messages and the publish service's verbs.

use diptych_article::{
    Draft, IdempotencyKey, Site, Slug, Snapshot, Violation, date,
    paging::PageSize,
    transition::{Command, Event, Outcome},
};
use diptych_proto::{self as pb, publish_service_server::PublishService};
use diptych_runtime::auth::{Caller, Permission};
use diptych_wire::{Problem, Reply, ToWire, optional, reply, required};
use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use tonic::Request;

use crate::{
    Publisher,
    outbox::{Cursor, Start, Status},
    transition::Attempt,
};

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

fn release(event: Event) -> pb::Release {
    pb::Release {
        r#type: event.kind.name().into(),
        state: event.state().as_str().into(),
        state_revision: event.state_revision,
        published_revision: event.published_revision,
        snapshot_hash: event.snapshot.map(|digest| digest.to_string()).unwrap_or_default(),
        time: event.at.to_string(),
        token_name: event.actor,
        event_id: event.id,
    }
}

fn watched(site: &Site, entry: diptych_store::Entry) -> pb::WatchEventsResponse {
    let (cursor, event) = (Cursor::of(&entry).to_string(), entry.event);
    pb::WatchEventsResponse {
        cursor,
        r#type: event.kind.name().into(),
        timestamp: event.at.to_string(),
        slug: event.slug.to_string(),
        public_id: event.public_id.to_string(),
        state_revision: event.state_revision,
        published_revision: event.published_revision,
        urls: site.urls(&event.slug, &event.locales),
        id: event.id,
    }
}

fn consumer(Status { name, progress, backlog, next }: Status) -> pb::Consumer {
    let small = |count: u64| count.try_into().unwrap_or(u32::MAX);
    let (last_error_time, last_error) =
        progress.last_error.map(|(at, error)| (at.to_string(), error)).unwrap_or_default();
    pb::Consumer {
        name,
        backlog: small(backlog),
        backlog_seconds: small(next.as_ref().map_or(0, |next| crate::outbox::age(next).as_secs())),
        next_cursor: next.map(|next| Cursor::of(&next).to_string()).unwrap_or_default(),
        failures: progress.failures,
        last_error,
        last_error_time,
        missed: small(progress.missed),
        disabled: progress.disabled,
        purge_pending: progress.wipe,
    }
}

#[tonic::async_trait]
impl PublishService for Publisher {
    type WatchEventsStream = BoxStream<'static, Result<pb::WatchEventsResponse, tonic::Status>>;

    async fn publish(&self, request: Request<pb::PublishRequest>) -> Reply<pb::PublishResponse> {
        reply(async {
            let caller = Caller::allowed(&request, Permission::Publish)?;
            let request = request.into_inner();
            let slug = Slug::parse("slug", &request.slug)?;
            let command = Command::Publish {
                draft_revision: required("expectedDraftRevision", request.expected_draft_revision)?,
                state_revision: required("expectedStateRevision", request.expected_state_revision)?,
            };
            let key = optional("idempotencyKey", &request.idempotency_key, IdempotencyKey::parse)?;
            Ok(transition_response!(
                PublishResponse,
                self.transition(Attempt { slug, command, key, actor: caller.name }).await?
            ))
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
            let key = optional("idempotencyKey", &request.idempotency_key, IdempotencyKey::parse)?;
            Ok(transition_response!(
                UnpublishResponse,
                self.transition(Attempt { slug, command, key, actor: caller.name }).await?
            ))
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

    async fn list_releases(
        &self,
        request: Request<pb::ListReleasesRequest>,
    ) -> Reply<pb::ListReleasesResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            let request = request.into_inner();
            let token = |field: &str, text: &str| {
                text.parse().map_err(|_| Violation::new(field, "malformed", "is not one of ours"))
            };
            let (below, size) =
                (optional("pageToken", &request.page_token, token)?, PageSize::new(request.page_size));
            let found = self
                .history(&Slug::parse("slug", &request.slug)?, below.unwrap_or(u32::MAX), size.to_fetch())
                .await?;
            let (page, next_page_token) = size.cut(found, |last| last.state_revision.to_string());
            Ok(pb::ListReleasesResponse {
                releases: page.into_iter().map(release).collect(),
                next_page_token,
            })
        })
        .await
    }

    async fn get_release(&self, request: Request<pb::GetReleaseRequest>) -> Reply<pb::GetReleaseResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            let (slug, revision) =
                (Slug::parse("slug", &request.get_ref().slug)?, request.get_ref().state_revision);
            let (event, snapshot) = self.release(&slug, required("stateRevision", revision)?).await?;
            let mut response = pb::GetReleaseResponse { release: Some(release(event)), ..Default::default() };
            if let Some(Snapshot { topic, editions, date, .. }) = snapshot {
                let parts = editions.into_iter().map(|(locale, edition)| {
                    ((locale.clone(), edition.reviewed), (locale, edition.body.to_wire()))
                });
                let editions;
                (editions, response.bodies) = parts.unzip();
                response.draft = Some(Draft { topic, editions, date }.to_wire());
            }
            Ok(response)
        })
        .await
    }

    async fn watch_events(&self, request: Request<pb::WatchEventsRequest>) -> Reply<Self::WatchEventsStream> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            let without_cursor = if request.get_ref().from_now { Start::Now } else { Start::Oldest };
            let start = optional("cursor", &request.get_ref().cursor, Cursor::parse)?
                .map_or(without_cursor, Start::After);
            let (entries, site) = (self.outbox.watch(start).await?, self.site.clone());
            Ok(entries
                .map_ok(move |entry| watched(&site, entry))
                .map_err(|failure| Problem::from(failure).into())
                .boxed())
        })
        .await
    }

    async fn list_consumers(
        &self,
        request: Request<pb::ListConsumersRequest>,
    ) -> Reply<pb::ListConsumersResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Admin)?;
            Ok(pb::ListConsumersResponse {
                consumers: self.outbox.statuses().await?.into_iter().map(consumer).collect(),
            })
        })
        .await
    }

    async fn redeliver(&self, request: Request<pb::RedeliverRequest>) -> Reply<pb::RedeliverResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Admin)?;
            let request = request.into_inner();
            let time = |field: &str, text: &str| {
                date::parse(text).map_err(|why| Violation::new(field, "malformed", why))
            };
            let start = match (
                optional("cursor", &request.cursor, Cursor::parse)?,
                optional("since", &request.since, time)?,
            ) {
                (Some(_), Some(_)) => {
                    return Err(Violation::new("since", "mismatch", "cannot be given with a cursor").into());
                }
                (cursor, since) => cursor.map(Start::After).or(since.map(Start::Since)),
            };
            Ok(pb::RedeliverResponse {
                consumer: Some(consumer(self.outbox.redeliver(&request.consumer, start).await?)),
            })
        })
        .await
    }

    async fn purge_all(&self, request: Request<pb::PurgeAllRequest>) -> Reply<pb::PurgeAllResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Admin)?;
            let cache_invalidated = self.cache.renew().await.is_ok();
            Ok(pb::PurgeAllResponse {
                cache_invalidated,
                consumers: self.outbox.wipe(!cache_invalidated).await?,
            })
        })
        .await
    }
}
