//! The RPCs of one article's schedule.

use diptych_article::{
    Failure, IdempotencyKey, Slug,
    paging::PageSize,
    schedule::{self, ScheduleRequest},
};
use diptych_proto as pb;
use diptych_runtime::auth::{Caller, Permission};
use diptych_store::{ArticleFilter, ListFilter};
use diptych_wire::{ToWire, optional, required};
use tonic::Request;

use crate::{Publisher, schedule::Scheduled};

pub async fn schedule(
    publisher: &Publisher,
    request: Request<pb::ScheduleRequest>,
) -> Result<pb::ScheduleResponse, Failure> {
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
    } = publisher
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
}

pub async fn cancel_schedule(
    publisher: &Publisher,
    request: Request<pb::CancelScheduleRequest>,
) -> Result<pb::CancelScheduleResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Publish)?;
    let done = publisher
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
}

pub async fn list_schedules(
    publisher: &Publisher,
    request: Request<pb::ListSchedulesRequest>,
) -> Result<pb::ListSchedulesResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let size = PageSize::new(request.page_size);
    let after = optional("pageToken", &request.page_token, Slug::parse)?;
    let filter = ArticleFilter {
        only: Some(ListFilter::Scheduled),
        after,
        limit: size.to_fetch(),
        ..Default::default()
    };
    let (page, next_page_token) = size.cut(publisher.articles.list(filter).await?, |last| {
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
}
