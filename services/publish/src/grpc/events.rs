//! The RPCs of the event log and its consumers.

use diptych_article::{Failure, Violation, date};
use diptych_proto as pb;
use diptych_runtime::auth::{Caller, Permission, loss_of_access};
use diptych_wire::{Problem, optional, required};
use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use tonic::Request;

use crate::{
    Publisher,
    messages::{consumer, watched},
    outbox::{Cursor, Start, ending_with},
};

pub type EventStream = BoxStream<'static, Result<pb::WatchEventsResponse, tonic::Status>>;

pub async fn watch_events(
    publisher: &Publisher,
    request: Request<pb::WatchEventsRequest>,
) -> Result<EventStream, Failure> {
    let loss_of_access = loss_of_access(&request, Permission::Read)?;
    let without_cursor = if request.get_ref().from_now {
        Start::Now
    } else {
        Start::Oldest
    };
    let start = optional("cursor", &request.get_ref().cursor, Cursor::parse)?
        .map_or(without_cursor, Start::After);
    let entries = ending_with(loss_of_access, publisher.outbox.watch(start).await?);
    let site = publisher.site.clone();
    Ok(entries
        .map_ok(move |entry| watched(&site, entry))
        .map_err(|failure| Problem::from(failure).into())
        .boxed())
}

pub async fn list_deliveries(
    publisher: &Publisher,
    request: Request<pb::ListDeliveriesRequest>,
) -> Result<pb::ListDeliveriesResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let event = publisher
        .release(
            &publisher.with_history(&request.slug).await?,
            required("stateRevision", request.state_revision)?,
        )
        .await?;
    let found = publisher.outbox.deliveries(&event).await?.into_iter();
    Ok(pb::ListDeliveriesResponse {
        deliveries: found
            .map(|(consumer, status, disabled)| pb::Delivery {
                consumer,
                status: status.into(),
                disabled,
            })
            .collect(),
    })
}

pub async fn list_consumers(
    publisher: &Publisher,
    request: Request<pb::ListConsumersRequest>,
) -> Result<pb::ListConsumersResponse, Failure> {
    Caller::allowed(&request, Permission::Admin)?;
    Ok(pb::ListConsumersResponse {
        consumers: publisher
            .outbox
            .statuses()
            .await?
            .into_iter()
            .map(consumer)
            .collect(),
    })
}

pub async fn redeliver(
    publisher: &Publisher,
    request: Request<pb::RedeliverRequest>,
) -> Result<pb::RedeliverResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Admin)?;
    let time = |field: &str, text: &str| {
        date::parse(text).map_err(|why| Violation::new(field, "malformed", why))
    };
    let start = match (
        optional("cursor", &request.cursor, Cursor::parse)?,
        optional("since", &request.since, time)?,
    ) {
        (Some(_), Some(_)) => {
            return Err(
                Violation::new("since", "mismatch", "cannot be given with a cursor").into(),
            );
        }
        (cursor, since) => cursor.map(Start::After).or(since.map(Start::Since)),
    };
    Ok(pb::RedeliverResponse {
        consumer: Some(consumer(
            publisher.outbox.redeliver(&request.consumer, start).await?,
        )),
    })
}

pub async fn purge_all(
    publisher: &Publisher,
    request: Request<pb::PurgeAllRequest>,
) -> Result<pb::PurgeAllResponse, Failure> {
    Caller::allowed(&request, Permission::Admin)?;
    let cache_invalidated = publisher.cache.renew().await.is_ok();
    Ok(pb::PurgeAllResponse {
        cache_invalidated,
        consumers: publisher.outbox.wipe(!cache_invalidated).await?,
    })
}
