//! The publish service's own types, as the API's messages.

use diptych_article::{
    Site,
    transition::{Command, Event},
};
use diptych_diff::compare::Difference;
use diptych_proto as pb;
use diptych_wire::ToWire;

use crate::outbox::{ConsumerStatus, Cursor};

/// Each RPC has its own response type, and these have the same fields.
macro_rules! transition_response {
    ($response:ident, $result:expr $(, $field:ident: $value:expr)*) => {{
        let diptych_article::transition::TransitionResult {
            state,
            published_revision,
            state_revision,
            replayed,
            urls,
            stale,
        } = $result;
        pb::$response {
            $($field: $value,)*
            state_committed: true,
            article_state: state.as_str().into(),
            committed_revision: published_revision,
            committed_state_revision: state_revision,
            cache_invalidated: true,
            replayed,
            urls,
            warning: stale
                .first()
                .map(|locale| diptych_article::save::drift_warning(locale))
                .map(|found| format!("{} {}", found.field, found.description)),
        }
    }};
}
pub(crate) use transition_response;

fn launch_id(event: &Event) -> String {
    let launch = event.launch.as_ref();
    launch
        .map(|launch| launch.id.to_string())
        .unwrap_or_default()
}

pub fn release(event: Event) -> pb::Release {
    let is_of_a_scheduled_launch = event.launch.as_ref().is_some_and(|launch| launch.scheduled);
    pb::Release {
        launch_id: launch_id(&event),
        erased: event.erased,
        erasure: event.is_an_erasure(),
        r#type: event.kind.name().into(),
        state: event.state().as_str().into(),
        state_revision: event.state_revision,
        published_revision: event.published_revision,
        snapshot_hash: event
            .snapshot
            .map(|digest| digest.to_string())
            .unwrap_or_default(),
        time: event.at.to_string(),
        token_name: event.actor.name,
        event_id: event.id,
        rolled_back_to: if let Command::Rollback {
            to_state_revision, ..
        } = event.command
        {
            Some(to_state_revision)
        } else {
            None
        },
        rerendered: matches!(event.command, Command::Rerender { .. }),
        scheduled: event.command.schedule().is_some() || is_of_a_scheduled_launch,
    }
}

pub fn watched(site: &Site, entry: diptych_store::Entry) -> pb::WatchEventsResponse {
    let cursor = Cursor::of(&entry).to_string();
    let event = entry.event;
    let urls = event.urls(site);
    pb::WatchEventsResponse {
        cursor,
        launch_id: launch_id(&event),
        erasure: event.is_an_erasure(),
        r#type: event.kind.name().into(),
        timestamp: event.at.to_string(),
        slug: event.slug.to_string(),
        public_id: event.public_id.to_string(),
        state_revision: event.state_revision,
        published_revision: event.published_revision,
        urls,
        id: event.id,
    }
}

pub fn consumer(
    ConsumerStatus {
        name,
        progress,
        backlog,
        next,
    }: ConsumerStatus,
) -> pb::Consumer {
    let small = |count: u64| count.try_into().unwrap_or(u32::MAX);
    let (last_error_time, last_error) = progress
        .last_error
        .map(|(at, error)| (at.to_string(), error))
        .unwrap_or_default();
    pb::Consumer {
        name,
        backlog: small(backlog),
        backlog_seconds: small(next.as_ref().map_or(0, |next| next.age().as_secs())),
        next_cursor: next
            .and_then(|next| Some(next.cursor?.to_string()))
            .unwrap_or_default(),
        failures: progress.failures,
        last_error,
        last_error_time,
        missed: small(progress.missed),
        disabled: progress.disabled,
        purge_pending: progress.wipe,
    }
}

pub fn difference(
    Difference {
        field,
        spans,
        is_coarse,
    }: Difference,
) -> pb::Difference {
    pb::Difference {
        field,
        coarse: is_coarse,
        spans: spans.to_wire(),
    }
}
