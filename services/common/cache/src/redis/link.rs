//! One connection to Redis, replaced in the background when it fails.
//!
//! The library's own manager makes every command wait out a reconnection. Here, once one command has
//! failed, the rest fail at once until a new connection has answered.

use std::time::Duration;

use redis::{ErrorKind, RedisError, RedisResult, ScriptInvocation, ServerErrorKind};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Address,
    connection::{Connection, connect, connect_to_cluster},
};
use crate::{CacheError, Result};

/// A reader's page can come from elsewhere, so it waits little.
const READ_DEADLINE: Duration = Duration::from_millis(500);
const WRITE_DEADLINE: Duration = Duration::from_millis(1500);
const CONNECT_DEADLINE: Duration = Duration::from_secs(3);
const RECONNECT_PAUSE: Duration = Duration::from_millis(100);

/// Numbered, so that a late failure on an old connection does not discard a new one.
type Slot = Option<(u64, Connection)>;

/// Builds the script that runs first on each connection, from the ID of the server that the last one reached.
pub type Greeting = fn(&str) -> ScriptInvocation<'static>;

pub struct Link {
    slot: watch::Sender<Slot>,
    _keeper: AbortOnDropHandle<()>,
}

impl Link {
    /// With a `greeting` it leads to the primary that holds the version, and runs that first on each new connection.
    pub async fn open(address: Address, greeting: Option<Greeting>) -> Self {
        let slot = watch::Sender::new(None);
        let keeper = AbortOnDropHandle::new(tokio::spawn(keep(address, greeting, slot.clone())));
        // A moment's wait spares a new gateway from taking its first requests without a cache.
        drop(timeout(READ_DEADLINE, slot.subscribe().wait_for(Option::is_some)).await);
        Self {
            slot,
            _keeper: keeper,
        }
    }

    pub async fn without_retry<T, F>(&self, command: impl FnOnce(Connection) -> F) -> Result<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        self.run(READ_DEADLINE, command).await
    }

    /// Waits for a connection, and tries a second one: the first may have died while it was idle.
    pub async fn with_retry<T, F>(&self, command: impl Fn(Connection) -> F) -> Result<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let attempt = || async {
            drop(self.slot.subscribe().wait_for(Option::is_some).await);
            self.run(WRITE_DEADLINE - RECONNECT_PAUSE, &command).await
        };
        let attempts = async {
            if let Ok(answer) = attempt().await {
                return Ok(answer);
            }
            attempt().await
        };
        timeout(WRITE_DEADLINE, attempts)
            .await
            .unwrap_or_else(|_| Err(not_connected()))
    }

    async fn run<T, F>(
        &self,
        deadline: Duration,
        command: impl FnOnce(Connection) -> F,
    ) -> Result<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let (number, connection) = self.slot.borrow().clone().ok_or_else(not_connected)?;
        let cause = match timeout(deadline, command(connection)).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) if !needs_new_connection(&error) => {
                return Err(CacheError(error.to_string()));
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("Redis gave no answer in {deadline:?}"),
        };
        if self
            .slot
            .send_if_modified(|slot| slot.take_if(|(current, _)| *current == number).is_some())
        {
            tracing::warn!(cause, "lost the connection to Redis");
        }
        Err(CacheError(cause))
    }
}

/// For a command on a connection of its own.
pub async fn in_time<T>(command: impl Future<Output = RedisResult<T>>) -> Result<T> {
    match timeout(WRITE_DEADLINE, command).await {
        Ok(answer) => answer.map_err(|error| CacheError(error.to_string())),
        Err(_) => Err(not_connected()),
    }
}

fn not_connected() -> CacheError {
    CacheError("Redis is not reachable".into())
}

/// A full Redis refuses pages and still serves the version. One that was demoted, or has lost the slot, must be left.
fn needs_new_connection(error: &RedisError) -> bool {
    let is_elsewhere = matches!(
        error.kind(),
        ErrorKind::Server(ServerErrorKind::ReadOnly | ServerErrorKind::Moved)
    );
    error.code().is_none() || is_elsewhere
}

async fn keep(address: Address, greeting: Option<Greeting>, slot: watch::Sender<Slot>) {
    let mut reported = None;
    let mut greeted = String::new();
    for number in 0.. {
        let connect = async {
            let server = address.locate().await?;
            let mut connection = match (&address, greeting) {
                (Address::Cluster { seeds, .. }, None) => connect_to_cluster(seeds).await?,
                _ => connect(server.clone()).await?,
            };
            match greeting {
                Some(greeting) => {
                    greeted = greeting(&greeted).invoke_async(&mut connection).await?
                }
                None => redis::cmd("PING").exec_async(&mut connection).await?,
            }
            RedisResult::Ok((server, connection))
        };
        let cause = match timeout(CONNECT_DEADLINE, connect).await {
            Ok(Ok((server, connection))) => {
                tracing::info!("connected to Redis");
                slot.send_replace(Some((number, connection)));
                let mut current = slot.subscribe();
                tokio::select! {
                    () = async { drop(current.wait_for(Option::is_none).await) } => {}
                    () = address.moved_from(&server) => drop(slot.send_replace(None)),
                }
                reported = None;
                continue;
            }
            Ok(Err(error)) => error.to_string(),
            Err(elapsed) => elapsed.to_string(),
        };
        if reported.as_ref() != Some(&cause) {
            tracing::warn!(cause, "cannot connect to Redis");
            reported = Some(cause);
        }
        sleep(RECONNECT_PAUSE).await;
    }
}
