//! Where Redis is: one server, or whichever a set of Sentinels names as the primary.

use std::time::Duration;

use futures_util::{FutureExt, future::select_ok};
use redis::{
    AsyncConnectionConfig, Client, ConnectionInfo, ErrorKind, IntoConnectionInfo, RedisResult,
    aio::MultiplexedConnection,
};

use crate::{CacheError, Result};

#[derive(Clone)]
pub enum Address {
    Server(ConnectionInfo),
    Sentinel {
        sentinels: Vec<ConnectionInfo>,
        primary: String,
        /// The primary's URL, before and after its host and port.
        around: (String, String),
    },
}

impl Address {
    /// The error never quotes the URL, which may hold a password.
    pub fn parse(url: &str) -> Result<Self> {
        let parsed = match url.split_once("+sentinel://") {
            Some((scheme, rest)) => Self::sentinel(scheme, rest),
            None => url.into_connection_info().ok().map(Self::Server),
        };
        parsed.ok_or_else(|| {
            let forms = "redis[s]://[user:password@]host:port[/db] or \
                redis[s]+sentinel://[user:password@]host:port,host:port/primary[/db][?sentinel_password=…]";
            CacheError(format!("must be {forms}"))
        })
    }

    fn sentinel(scheme: &str, rest: &str) -> Option<Self> {
        let (rest, sentinel_login) = match rest.split_once('?') {
            Some((rest, query)) => (
                rest,
                format!(":{}@", query.strip_prefix("sentinel_password=")?),
            ),
            None => (rest, String::new()),
        };
        let (login, rest) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
        let (hosts, path) = rest.split_once('/')?;
        let (primary, db) = path.split_once('/').unwrap_or((path, "0"));
        let around = (format!("{scheme}://{login}"), format!("/{db}"));
        format!("{}localhost{}", around.0, around.1)
            .into_connection_info()
            .ok()?;
        let sentinel = |host| {
            format!("{scheme}://{sentinel_login}{host}")
                .into_connection_info()
                .ok()
        };
        let sentinels = hosts.split(',').map(sentinel).collect::<Option<_>>()?;
        (!primary.is_empty()).then(|| Self::Sentinel {
            sentinels,
            primary: primary.into(),
            around,
        })
    }

    /// Ends when the Sentinels name another primary. The old one may go on answering for seconds.
    pub async fn moved_from(&self, server: &ConnectionInfo) {
        const LOOK_EVERY: Duration = Duration::from_secs(1);
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            if let Ok(Ok(named)) = tokio::time::timeout(LOOK_EVERY, self.locate()).await
                && named.addr() != server.addr()
            {
                return;
            }
        }
    }

    pub async fn locate(&self) -> RedisResult<ConnectionInfo> {
        match self {
            Self::Server(server) => Ok(server.clone()),
            Self::Sentinel {
                sentinels,
                primary,
                around: (before, after),
            } => {
                // All are asked at once, so that a frozen Sentinel delays nothing.
                let answers = sentinels
                    .iter()
                    .map(|sentinel| ask(sentinel.clone(), primary).boxed());
                let ((host, port), _) = select_ok(answers).await?;
                let host = if host.contains(':') {
                    format!("[{host}]")
                } else {
                    host
                };
                format!("{before}{host}:{port}{after}").into_connection_info()
            }
        }
    }
}

async fn ask(sentinel: ConnectionInfo, primary: &str) -> RedisResult<(String, u16)> {
    let mut command = redis::cmd("SENTINEL");
    command.arg("GET-MASTER-ADDR-BY-NAME").arg(primary);
    let answer: Option<_> = command.query_async(&mut connect(sentinel).await?).await?;
    answer.ok_or_else(|| {
        (
            ErrorKind::MasterNameNotFoundBySentinel,
            "no primary of that name",
        )
            .into()
    })
}

pub async fn connect(server: ConnectionInfo) -> RedisResult<MultiplexedConnection> {
    let no_delay = server.tcp_settings().clone().set_nodelay(true);
    // The link times each command itself.
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(Duration::from_secs(1)))
        .set_response_timeout(None);
    Client::open(server.set_tcp_settings(no_delay))?
        .get_multiplexed_async_connection_with_config(&config)
        .await
}
