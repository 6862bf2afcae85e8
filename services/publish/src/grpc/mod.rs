//! Translates between the API's messages and the publish service's verbs.

mod erasures;
mod launches;

use diptych_article::{
    Article, Failure, IdempotencyKey, LaunchScope, PreviewScope, Slug, Violation, date,
    paging::PageSize,
    review,
    schedule::{self, ScheduleRequest},
    transition::{Command, TransitionResult},
};
use diptych_diff::compare::compare;
use diptych_draft::{Issued, Manner};
use diptych_proto::{self as pb, publish_service_server::PublishService};
use diptych_runtime::{
    Lane,
    auth::{Caller, Permission, loss_of_access},
    compute,
};
use diptych_store::{ArticleFilter, ListFilter};
use diptych_wire::{
    FromWire, Problem, Reply, ToWire, numeric_page_token, optional, reply, required,
};
use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use tonic::Request;

use crate::{
    Publisher,
    messages::{consumer, difference, release, transition_response, watched},
    outbox::{Cursor, Start, ending_with},
    preview::link_path,
    render::RenderedDraft,
    schedule::Scheduled,
    transition::Attempt,
};

fn attempt(caller: Caller, slug: &str, key: &str, command: Command) -> Result<Attempt, Failure> {
    Ok(Attempt {
        slug: Slug::parse("slug", slug)?,
        command,
        key: optional("idempotencyKey", key, IdempotencyKey::parse)?,
        actor: caller.actor,
    })
}

impl Publisher {
    async fn named(&self, slug: &str) -> Result<Article, Failure> {
        self.articles.find(&Slug::parse("slug", slug)?).await
    }

    /// An erased article still has its releases, without their text.
    async fn with_history(&self, slug: &str) -> Result<Article, Failure> {
        let article = self.remains_of(&Slug::parse("slug", slug)?).await?;
        let has_history = article.exists() || article.head.state_revision > 0;
        has_history
            .then_some(article)
            .ok_or(Failure::NotFound("article"))
    }

    async fn attempt(
        &self,
        caller: Caller,
        slug: &str,
        key: &str,
        command: Command,
    ) -> Result<TransitionResult, Failure> {
        self.transition(attempt(caller, slug, key, command)?).await
    }
}

#[tonic::async_trait]
impl PublishService for Publisher {
    type WatchEventsStream = BoxStream<'static, Result<pb::WatchEventsResponse, tonic::Status>>;

    async fn publish(&self, request: Request<pb::PublishRequest>) -> Reply<pb::PublishResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Publish)?;
            let command = Command::Publish {
                draft_revision: required("expectedDraftRevision", request.expected_draft_revision)?,
                state_revision: required("expectedStateRevision", request.expected_state_revision)?,
            };
            let attempt = attempt(caller, &request.slug, &request.idempotency_key, command)?;
            let mut warnings = Vec::new();
            let result = self
                .transition_with_warnings(attempt, &mut warnings)
                .await?;
            Ok(transition_response!(PublishResponse, result, warnings: warnings.to_wire()))
        })
        .await
    }

    async fn unpublish(
        &self,
        request: Request<pb::UnpublishRequest>,
    ) -> Reply<pb::UnpublishResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Publish)?;
            let command = Command::Unpublish {
                published_revision: required(
                    "expectedPublishedRevision",
                    request.expected_published_revision,
                )?,
                state_revision: required("expectedStateRevision", request.expected_state_revision)?,
            };
            Ok(transition_response!(
                UnpublishResponse,
                self.attempt(caller, &request.slug, &request.idempotency_key, command)
                    .await?
            ))
        })
        .await
    }

    async fn rollback(&self, request: Request<pb::RollbackRequest>) -> Reply<pb::RollbackResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Publish)?;
            let command = Command::Rollback {
                to_state_revision: required("toStateRevision", request.to_state_revision)?,
                state_revision: required("expectedStateRevision", request.expected_state_revision)?,
            };
            Ok(transition_response!(
                RollbackResponse,
                self.attempt(caller, &request.slug, &request.idempotency_key, command)
                    .await?
            ))
        })
        .await
    }

    async fn rerender(&self, request: Request<pb::RerenderRequest>) -> Reply<pb::RerenderResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Publish)?;
            let command = Command::Rerender {
                state_revision: required("expectedStateRevision", request.expected_state_revision)?,
            };
            let result = self
                .attempt(caller, &request.slug, &request.idempotency_key, command)
                .await?;
            Ok(transition_response!(RerenderResponse, result))
        })
        .await
    }

    async fn schedule(&self, request: Request<pb::ScheduleRequest>) -> Reply<pb::ScheduleResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Publish)?;
            let asked = ScheduleRequest {
                draft_revision: required("expectedDraftRevision", request.expected_draft_revision)?,
                state_revision: required("expectedStateRevision", request.expected_state_revision)?,
                at: required("at", optional("at", &request.at, schedule::parse_time)?)?,
                key: optional(
                    "idempotencyKey",
                    &request.idempotency_key,
                    IdempotencyKey::parse,
                )?,
            };
            let Scheduled {
                schedule,
                replayed,
                pending,
            } = self
                .set_schedule(
                    &Slug::parse("slug", &request.slug)?,
                    asked,
                    request.expected_schedule_version,
                    if request.keep_text {
                        schedule::ScheduledText::Pending
                    } else {
                        schedule::ScheduledText::Draft
                    },
                    caller.actor,
                )
                .await?;
            Ok(pb::ScheduleResponse {
                schedule: Some(schedule.to_wire()),
                replayed,
                pending,
            })
        })
        .await
    }

    async fn cancel_schedule(
        &self,
        request: Request<pb::CancelScheduleRequest>,
    ) -> Reply<pb::CancelScheduleResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Publish)?;
            let done = self
                .cancel(
                    &Slug::parse("slug", &request.slug)?,
                    request.id,
                    request.expected_schedule_version,
                    &caller.actor,
                )
                .await?;
            Ok(pb::CancelScheduleResponse {
                cancelled: done.was_pending,
                state_revision: done.state_revision,
            })
        })
        .await
    }

    async fn list_schedules(
        &self,
        request: Request<pb::ListSchedulesRequest>,
    ) -> Reply<pb::ListSchedulesResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let size = PageSize::new(request.page_size);
            let after = optional("pageToken", &request.page_token, Slug::parse)?;
            let filter = ArticleFilter {
                only: Some(ListFilter::Scheduled),
                after,
                limit: size.to_fetch(),
                ..Default::default()
            };
            let (page, next_page_token) = size.cut(self.articles.list(filter).await?, |last| {
                last.slug.to_string()
            });
            let schedules = page.into_iter().map(|article| pb::ScheduledArticle {
                slug: article.slug.to_string(),
                schedule: article.schedule.map(ToWire::to_wire),
            });
            Ok(pb::ListSchedulesResponse {
                schedules: schedules.collect(),
                next_page_token,
            })
        })
        .await
    }

    async fn restore_draft(
        &self,
        request: Request<pb::RestoreDraftRequest>,
    ) -> Reply<pb::RestoreDraftResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Write)?;
            let slug = Slug::parse("slug", &request.slug)?;
            let from = required("stateRevision", request.state_revision)?;
            let article = self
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
        })
        .await
    }

    async fn compare(&self, request: Request<pb::CompareRequest>) -> Reply<pb::CompareResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let article = self.named(&request.slug).await?;
            let draft_revision = article.head.draft_revision;
            let state_revision = article.head.state_revision;
            let live = request.from_draft.is_none().then_some(state_revision);
            let old = self.side(&article, request.from_draft, request.from.or(live));
            let old = old.await?.unwrap_or_default();
            let new = self.side(&article, request.to_draft, request.to).await?;
            let new = new.unwrap_or(article.draft);
            let found = compute(Lane::Editors, move || compare(&old, &new))
                .await
                .map_err(Failure::internal)?;
            Ok(pb::CompareResponse {
                differences: found.into_iter().map(difference).collect(),
                draft_revision,
                state_revision,
            })
        })
        .await
    }

    async fn preview(&self, request: Request<pb::PreviewRequest>) -> Reply<pb::PreviewResponse> {
        reply(async {
            let mut response = pb::PreviewResponse::default();
            let caller = Caller::of(&request)?;
            let (slug, snapshot) = match &caller.scope {
                Some(scope) => {
                    let scope = match LaunchScope::parse(scope) {
                        Some(LaunchScope(id)) => {
                            let slug = Slug::parse("slug", &request.get_ref().slug)?;
                            let (members, scope) = self.open_launch_link(&id, &slug).await?;
                            response.launch = members.iter().map(launches::previewed).collect();
                            response.media_token = caller.link_to_part(&scope.to_string());
                            scope
                        }
                        None => PreviewScope::parse(scope)?,
                    };
                    self.open_link(scope).await?
                }
                None => {
                    let (_, request) = Caller::open(request, Permission::Read)?;
                    let slug = Slug::parse("slug", &request.slug)?;
                    let rendered = self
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
        })
        .await
    }

    async fn create_preview_link(
        &self,
        request: Request<pb::CreatePreviewLinkRequest>,
    ) -> Reply<pb::CreatePreviewLinkResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Write)?;
            let slug = Slug::parse("slug", &request.slug)?;
            let revision = required("expectedDraftRevision", request.expected_draft_revision)?;
            let Issued { token, id, expires } = self
                .make_link(&caller, &slug, revision, request.lifetime_seconds)
                .await?;
            let codes = self.site.locales.iter().map(|locale| &locale.code);
            let paths = codes.map(|code| (code.clone(), link_path(code, &slug, &token)));
            Ok(pb::CreatePreviewLinkResponse {
                paths: paths.collect(),
                id: id.map(|id| id.to_string()).unwrap_or_default(),
                origin: self.site.preview_url.clone(),
                expires: format!("{expires:.0}"),
            })
        })
        .await
    }

    async fn list_deliveries(
        &self,
        request: Request<pb::ListDeliveriesRequest>,
    ) -> Reply<pb::ListDeliveriesResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let event = self
                .release(
                    &self.with_history(&request.slug).await?,
                    required("stateRevision", request.state_revision)?,
                )
                .await?;
            let found = self.outbox.deliveries(&event).await?.into_iter();
            Ok(pb::ListDeliveriesResponse {
                deliveries: found
                    .map(|(consumer, status, disabled)| pb::Delivery {
                        consumer,
                        status: status.into(),
                        disabled,
                    })
                    .collect(),
            })
        })
        .await
    }

    async fn check_draft(
        &self,
        request: Request<pb::CheckDraftRequest>,
    ) -> Reply<pb::CheckDraftResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let article = self.named(&request.slug).await?;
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
            } = self.dry_run(&article, &article.draft, Vec::new()).await?;
            warnings.extend(self.warnings_of_pair(&article).await?);
            warnings.extend(review::warning(&self.site, &article));
            Ok(pb::CheckDraftResponse {
                draft_revision,
                state_revision,
                violations: violations.to_wire(),
                warnings: warnings.to_wire(),
            })
        })
        .await
    }

    async fn check_unsaved(
        &self,
        request: Request<pb::CheckUnsavedRequest>,
    ) -> Reply<pb::CheckUnsavedResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let slug = Slug::parse("slug", &request.slug)?;
            let draft = required("draft", request.draft)?.to_model();
            let found = self.dry_run_unsaved(slug, draft, request.media).await?;
            Ok(pb::CheckUnsavedResponse {
                violations: found.violations.to_wire(),
                warnings: found.warnings.to_wire(),
            })
        })
        .await
    }

    async fn list_releases(
        &self,
        request: Request<pb::ListReleasesRequest>,
    ) -> Reply<pb::ListReleasesResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let below = numeric_page_token(&request.page_token)?;
            let size = PageSize::new(request.page_size);
            let found = self
                .history(
                    &self.with_history(&request.slug).await?,
                    below.unwrap_or(u32::MAX),
                    size.to_fetch(),
                )
                .await?;
            let (page, next_page_token) = size.cut(found, |last| last.state_revision.to_string());
            Ok(pb::ListReleasesResponse {
                releases: page.into_iter().map(release).collect(),
                next_page_token,
            })
        })
        .await
    }

    async fn get_release(
        &self,
        request: Request<pb::GetReleaseRequest>,
    ) -> Reply<pb::GetReleaseResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let event = self
                .release(
                    &self.with_history(&request.slug).await?,
                    required("stateRevision", request.state_revision)?,
                )
                .await?;
            let (draft, bodies) = self
                .snapshot(&event)
                .await?
                .map(|snapshot| snapshot.into_parts())
                .unzip();
            Ok(pb::GetReleaseResponse {
                release: Some(release(event)),
                draft: draft.map(ToWire::to_wire),
                bodies: bodies.unwrap_or_default().to_wire(),
            })
        })
        .await
    }

    async fn watch_events(
        &self,
        request: Request<pb::WatchEventsRequest>,
    ) -> Reply<Self::WatchEventsStream> {
        reply(async {
            let loss_of_access = loss_of_access(&request, Permission::Read)?;
            let without_cursor = if request.get_ref().from_now {
                Start::Now
            } else {
                Start::Oldest
            };
            let start = optional("cursor", &request.get_ref().cursor, Cursor::parse)?
                .map_or(without_cursor, Start::After);
            let entries = ending_with(loss_of_access, self.outbox.watch(start).await?);
            let site = self.site.clone();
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
                consumers: self
                    .outbox
                    .statuses()
                    .await?
                    .into_iter()
                    .map(consumer)
                    .collect(),
            })
        })
        .await
    }

    async fn redeliver(
        &self,
        request: Request<pb::RedeliverRequest>,
    ) -> Reply<pb::RedeliverResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Admin)?;
            let time = |field: &str, text: &str| {
                date::parse(text).map_err(|why| Violation::new(field, "malformed", why))
            };
            let start = match (
                optional("cursor", &request.cursor, Cursor::parse)?,
                optional("since", &request.since, time)?,
            ) {
                (Some(_), Some(_)) => {
                    return Err(Violation::new(
                        "since",
                        "mismatch",
                        "cannot be given with a cursor",
                    )
                    .into());
                }
                (cursor, since) => cursor.map(Start::After).or(since.map(Start::Since)),
            };
            Ok(pb::RedeliverResponse {
                consumer: Some(consumer(
                    self.outbox.redeliver(&request.consumer, start).await?,
                )),
            })
        })
        .await
    }

    async fn check_token(
        &self,
        request: Request<pb::CheckTokenRequest>,
    ) -> Reply<pb::CheckTokenResponse> {
        reply(async {
            match Caller::of(&request)?.scope {
                None => Ok(pb::CheckTokenResponse {}),
                Some(_) => Err(Failure::Forbidden(Permission::Read.as_str())),
            }
        })
        .await
    }

    async fn purge_all(
        &self,
        request: Request<pb::PurgeAllRequest>,
    ) -> Reply<pb::PurgeAllResponse> {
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

    async fn launch(&self, request: Request<pb::LaunchRequest>) -> Reply<pb::LaunchResponse> {
        reply(launches::launch(self, request)).await
    }

    async fn check_launch(
        &self,
        request: Request<pb::CheckLaunchRequest>,
    ) -> Reply<pb::CheckLaunchResponse> {
        reply(launches::check_launch(self, request)).await
    }

    async fn list_launches(
        &self,
        request: Request<pb::ListLaunchesRequest>,
    ) -> Reply<pb::ListLaunchesResponse> {
        reply(launches::list_launches(self, request)).await
    }

    async fn get_launch(
        &self,
        request: Request<pb::GetLaunchRequest>,
    ) -> Reply<pb::GetLaunchResponse> {
        reply(launches::get_launch(self, request)).await
    }

    async fn cancel_launch(
        &self,
        request: Request<pb::CancelLaunchRequest>,
    ) -> Reply<pb::CancelLaunchResponse> {
        reply(launches::cancel_launch(self, request)).await
    }

    async fn rollback_launch(
        &self,
        request: Request<pb::RollbackLaunchRequest>,
    ) -> Reply<pb::RollbackLaunchResponse> {
        reply(launches::rollback_launch(self, request)).await
    }

    async fn create_launch_preview_link(
        &self,
        request: Request<pb::CreateLaunchPreviewLinkRequest>,
    ) -> Reply<pb::CreateLaunchPreviewLinkResponse> {
        reply(launches::create_launch_preview_link(self, request)).await
    }

    async fn erase_article(
        &self,
        request: Request<pb::EraseArticleRequest>,
    ) -> Reply<pb::EraseArticleResponse> {
        reply(erasures::erase_article(self, request)).await
    }

    async fn check_article_erasure(
        &self,
        request: Request<pb::CheckArticleErasureRequest>,
    ) -> Reply<pb::CheckArticleErasureResponse> {
        reply(erasures::check_article_erasure(self, request)).await
    }

    async fn erase_media(
        &self,
        request: Request<pb::EraseMediaRequest>,
    ) -> Reply<pb::EraseMediaResponse> {
        reply(erasures::erase_media(self, request)).await
    }

    async fn check_media_erasure(
        &self,
        request: Request<pb::CheckMediaErasureRequest>,
    ) -> Reply<pb::CheckMediaErasureResponse> {
        reply(erasures::check_media_erasure(self, request)).await
    }

    async fn list_erasures(
        &self,
        request: Request<pb::ListErasuresRequest>,
    ) -> Reply<pb::ListErasuresResponse> {
        reply(erasures::list_erasures(self, request)).await
    }
}
