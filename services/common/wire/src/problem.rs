//! The one mapping from a failure to its reason, gRPC status and HTTP problem document.

use std::error::Error as _;

use diptych_article::{Failure, Violation, launch::Refused};
use diptych_proto as pb;
use opentelemetry::trace::TraceContextExt;
use prost::Message;
use prost_types::Any;
use serde_json::{Value, json};
use tonic::{Code, Response, Status};
use tonic_types::pb as rpc;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::ToWire;

const DOMAIN: &str = "diptych";
const ERROR_INFO: &str = "type.googleapis.com/google.rpc.ErrorInfo";
const RETRY_INFO: &str = "type.googleapis.com/google.rpc.RetryInfo";
const DETAIL: &str = "type.googleapis.com/diptych.v1.ErrorDetail";

/// A failure as callers see it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}: {message}")]
pub struct Problem {
    pub reason: String,
    pub code: Code,
    pub message: String,
    pub detail: Box<pb::ErrorDetail>,
}

pub type Reply<T> = Result<Response<T>, Status>;

/// Runs a gRPC handler's body.
pub async fn reply<T>(work: impl Future<Output = Result<T, Failure>>) -> Reply<T> {
    work.await
        .map(Response::new)
        .map_err(|failure| Problem::from(failure).into())
}

fn classify(failure: &Failure) -> (&'static str, Code) {
    match failure {
        Failure::InvalidRequest(_) => ("INVALID_REQUEST", Code::InvalidArgument),
        Failure::Unauthenticated => ("UNAUTHENTICATED", Code::Unauthenticated),
        Failure::Forbidden(_) | Failure::NotAllowed(_) => ("FORBIDDEN", Code::PermissionDenied),
        Failure::ApprovalRequired(_) => ("APPROVAL_REQUIRED", Code::FailedPrecondition),
        Failure::NotSubmitted => ("NOT_SUBMITTED", Code::FailedPrecondition),
        Failure::IssuerUnavailable => ("ISSUER_UNAVAILABLE", Code::Unavailable),
        Failure::NotFound(_) => ("NOT_FOUND", Code::NotFound),
        Failure::DraftRevisionStale(_) => ("DRAFT_REVISION_STALE", Code::Aborted),
        Failure::PublishedRevisionStale(_) => ("PUBLISHED_REVISION_STALE", Code::Aborted),
        Failure::StateRevisionStale(_) => ("STATE_REVISION_STALE", Code::Aborted),
        Failure::ScheduleVersionStale(_) => ("SCHEDULE_VERSION_STALE", Code::Aborted),
        Failure::MigrationPending => ("MIGRATION_PENDING", Code::FailedPrecondition),
        Failure::NotPublished => ("NOT_PUBLISHED", Code::FailedPrecondition),
        Failure::AlreadyPublished => ("ALREADY_PUBLISHED", Code::FailedPrecondition),
        Failure::TooLarge { .. } => ("TOO_LARGE", Code::OutOfRange),
        Failure::DraftInvalid(_) => ("DRAFT_INVALID", Code::FailedPrecondition),
        // A stale member comes first: what is said of the others may be of text that the caller has not seen.
        Failure::LaunchRefused(refused) => {
            let mut failures = refused.iter().map(|member| &member.failure);
            let stale = failures.clone().find(|one| one.stale_head().is_some());
            let first = stale.or(failures.next());
            first.map_or(("INTERNAL", Code::Internal), classify)
        }
        Failure::NotReleased => ("NOT_RELEASED", Code::FailedPrecondition),
        Failure::ReplicaSetRequired => ("REPLICA_SET_REQUIRED", Code::FailedPrecondition),
        Failure::ErasurePending(_) => ("ERASURE_PENDING", Code::Unavailable),
        Failure::IdempotencyKeyReused => ("IDEMPOTENCY_KEY_REUSED", Code::FailedPrecondition),
        Failure::CursorExpired => ("CURSOR_EXPIRED", Code::FailedPrecondition),
        Failure::RendererUnavailable => ("RENDERER_UNAVAILABLE", Code::Unavailable),
        Failure::StoreUnavailable | Failure::StoreFull | Failure::SearchUnavailable => {
            ("STORE_UNAVAILABLE", Code::Unavailable)
        }
        Failure::Overloaded => ("OVERLOADED", Code::Unavailable),
        Failure::OutcomeUnknown => ("OUTCOME_UNKNOWN", Code::Unavailable),
        Failure::Internal(_) => ("INTERNAL", Code::Internal),
        Failure::CacheInvalidationPending(_) | Failure::LaunchInvalidationPending(_) => {
            ("CACHE_INVALIDATION_PENDING", Code::Unavailable)
        }
    }
}

pub fn reason(failure: &Failure) -> &'static str {
    classify(failure).0
}

fn refused_member(Refused { slug, failure, .. }: &Refused) -> pb::RefusedMember {
    const MAX_VIOLATIONS: usize = 20;
    let head = failure.stale_head();
    let mut violations = failure.violations();
    violations.truncate(MAX_VIOLATIONS);
    pb::RefusedMember {
        slug: slug.to_string(),
        reason: reason(failure).into(),
        draft_revision: head.map(|head| head.draft_revision),
        published_revision: head.map(|head| head.published_revision),
        state_revision: head.map(|head| head.state_revision),
        violations: violations.to_wire(),
    }
}

/// The member's first violation, as one of the whole request.
fn of_item(
    Refused {
        item,
        slug,
        failure,
    }: &Refused,
) -> Violation {
    match failure.violations().into_iter().next() {
        Some(first) => Violation {
            field: format!("items[{item}].{}", first.field),
            description: format!("of \"{slug}\" {}", first.description),
            ..first
        },
        None => {
            let why = format!("\"{slug}\": {failure}");
            Violation::new(
                format!("items[{item}]"),
                &reason(failure).to_lowercase(),
                why,
            )
        }
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        let (reason, code) = classify(&failure);
        let message = failure.to_string();
        let mut detail = pb::ErrorDetail {
            state_committed: failure.state_committed(),
            violations: failure.violations().to_wire(),
            ..Default::default()
        };
        match failure {
            Failure::LaunchRefused(refused) => {
                detail.members = refused.iter().map(refused_member).collect();
                detail.refused_items = refused.iter().map(|one| one.item as u32).collect();
                detail.violations = Vec::from_iter(refused.iter().map(of_item)).to_wire();
            }
            Failure::LaunchInvalidationPending(id) => {
                detail.launch_id = Some(id.to_string());
                detail.cache_invalidated = Some(false);
            }
            Failure::DraftRevisionStale(head)
            | Failure::PublishedRevisionStale(head)
            | Failure::StateRevisionStale(head) => {
                detail.draft_revision = Some(head.draft_revision);
                detail.published_revision = Some(head.published_revision);
                detail.state_revision = Some(head.state_revision);
            }
            Failure::ScheduleVersionStale(version) => detail.schedule_version = Some(version),
            Failure::TooLarge { limit, .. } => {
                detail.limit = Some(limit.name.into());
                detail.maximum = limit.maximum.try_into().ok();
            }
            Failure::Internal(cause) => {
                tracing::error!(cause, "internal error");
                let context = tracing::Span::current().context();
                detail.trace_id = Some(context.span().span_context().trace_id().to_string());
            }
            Failure::CacheInvalidationPending(result) => {
                detail.article_state = Some(result.state.as_str().into());
                detail.committed_revision = Some(result.published_revision);
                detail.committed_state_revision = Some(result.state_revision);
                detail.cache_invalidated = Some(false);
                detail.replayed = Some(result.replayed);
                detail.urls = result.urls;
            }
            _ => {}
        }
        Self {
            reason: reason.into(),
            code,
            message,
            detail: Box::new(detail),
        }
    }
}

impl From<Problem> for pb::Refusal {
    fn from(problem: Problem) -> Self {
        Self {
            reason: problem.reason,
            code: problem.code.into(),
            message: problem.message,
            detail: Some(*problem.detail),
        }
    }
}

impl From<pb::Refusal> for Problem {
    fn from(refusal: pb::Refusal) -> Self {
        Self {
            reason: refusal.reason,
            code: refusal.code.into(),
            message: refusal.message,
            detail: Box::new(refusal.detail.unwrap_or_default()),
        }
    }
}

impl From<Problem> for Status {
    fn from(mut problem: Problem) -> Self {
        problem.shorten();
        let any = |url: &str, value: Vec<u8>| Any {
            type_url: url.into(),
            value,
        };
        let message = problem.to_string();
        let reason = problem.reason.clone();
        let info = rpc::ErrorInfo {
            reason,
            domain: DOMAIN.into(),
            ..Default::default()
        };
        let mut details = vec![
            any(ERROR_INFO, info.encode_to_vec()),
            any(DETAIL, problem.detail.encode_to_vec()),
        ];
        if problem.should_repeat() {
            let delay = prost_types::Duration {
                seconds: Problem::RETRY_AFTER_SECONDS.into(),
                nanos: 0,
            };
            details.push(any(
                RETRY_INFO,
                rpc::RetryInfo {
                    retry_delay: Some(delay),
                }
                .encode_to_vec(),
            ));
        }
        let status = rpc::Status {
            code: problem.code.into(),
            message: message.clone(),
            details,
        };
        Status::with_details(problem.code, message, status.encode_to_vec().into())
    }
}

/// A status without our details came from the transport, so the call may or may not have run.
impl From<Status> for Problem {
    fn from(status: Status) -> Self {
        Self::decode(&status).unwrap_or_else(|| {
            let mut problem = Self::from(Failure::OutcomeUnknown);
            let cause = std::iter::successors(status.source(), |cause| (*cause).source()).last();
            let cause = cause.map_or_else(|| status.message().into(), ToString::to_string);
            problem.message = format!("{} ({cause})", problem.message);
            problem
        })
    }
}

impl Problem {
    pub const RETRY_AFTER_SECONDS: u16 = 1;

    /// The problem that one of our services put into `status`, if any did.
    pub fn decode(status: &Status) -> Option<Self> {
        let details = rpc::Status::decode(status.details()).ok()?.details;
        let find = |url: &str| {
            details
                .iter()
                .find(|any| any.type_url == url)
                .map(|any| &*any.value)
        };
        let reason = rpc::ErrorInfo::decode(find(ERROR_INFO)?).ok()?.reason;
        let detail = Box::new(pb::ErrorDetail::decode(find(DETAIL)?).ok()?);
        let message = status
            .message()
            .strip_prefix(&format!("{reason}: "))?
            .to_owned();
        Some(Self {
            reason,
            code: status.code(),
            message,
            detail,
        })
    }

    /// Details travel in gRPC trailers, which clients limit to 8 KiB.
    fn shorten(&mut self) {
        const DETAIL_BYTES: usize = 5000;
        let room = DETAIL_BYTES.saturating_sub(2 * self.message.len());
        let detail = &mut self.detail;
        while detail.encoded_len() > room && detail.violations.len() > 1 {
            detail.violations.pop();
        }
        for member in 0..detail.members.len() {
            if detail.encoded_len() > room {
                detail.members[member].violations.clear();
            }
        }
        while detail.encoded_len() > room && detail.members.pop().is_some() {}
    }

    /// Whether the caller should send the same request again.
    pub fn should_repeat(&self) -> bool {
        self.code == Code::Unavailable
    }

    pub fn http_status(&self) -> http::StatusCode {
        use http::StatusCode as Http;
        /// These are of the state of something, where the others are of the request.
        const CONFLICTS: [&str; 5] = [
            "APPROVAL_REQUIRED",
            "NOT_SUBMITTED",
            "NOT_PUBLISHED",
            "ALREADY_PUBLISHED",
            "NOT_RELEASED",
        ];
        match self.code {
            Code::InvalidArgument => Http::BAD_REQUEST,
            Code::Unauthenticated => Http::UNAUTHORIZED,
            Code::PermissionDenied => Http::FORBIDDEN,
            Code::NotFound => Http::NOT_FOUND,
            Code::Aborted => Http::CONFLICT,
            Code::FailedPrecondition if CONFLICTS.contains(&self.reason.as_str()) => Http::CONFLICT,
            Code::FailedPrecondition => Http::UNPROCESSABLE_ENTITY,
            Code::OutOfRange => Http::PAYLOAD_TOO_LARGE,
            Code::Unavailable => Http::SERVICE_UNAVAILABLE,
            _ => Http::INTERNAL_SERVER_ERROR,
        }
    }

    /// The RFC 9457 document.
    pub fn to_json(&self) -> Value {
        let status = self.http_status();
        let mut document = json!({
            "type": "about:blank",
            "title": status.canonical_reason(),
            "status": status.as_u16(),
            "detail": self.message,
            "reason": self.reason,
        });
        if let Value::Object(details) = json!(self.detail) {
            for (name, value) in details {
                if value != json!([]) && value != json!({}) {
                    document[name] = value;
                }
            }
        }
        document
    }
}
