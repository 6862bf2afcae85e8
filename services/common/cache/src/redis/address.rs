//! Where Redis is: one server, whichever a set of Sentinels names as the primary, or a cluster.

use std::time::Duration;

use futures_util::{FutureExt, future::select_ok};
use redis::{ConnectionInfo, ErrorKind, IntoConnectionInfo, RedisResult};

use super::{VERSION_KEY, connection::connect, slots};
use crate::{CacheError, Result};

const FORMS: &str = "redis[s]://[user:password@]host:port[/db], \
    redis[s]+sentinel://[user:password@]host:port,host:port/primary[/db][?sentinel_password=…] or \
    redis[s]+cluster://[user:password@]host:port,host:port";

/// A server's URL, but for its host and port.
#[derive(Clone)]
pub struct Login {
    before: String,
    after: String,
}

impl Login {
    fn at(&self, host_and_port: &str) -> RedisResult<ConnectionInfo> {
        format!("{}{host_and_port}{}", self.before, self.after).into_connection_info()
    }

    fn at_each(&self, separated_by_commas: &str) -> Option<Vec<ConnectionInfo>> {
        let each = separated_by_commas.split(',');
        each.map(|one| self.at(one.trim()).ok()).collect()
    }

    fn at_named(&self, host: &str, port: u16) -> RedisResult<ConnectionInfo> {
        if host.contains(':') {
            self.at(&format!("[{host}]:{port}"))
        } else {
            self.at(&format!("{host}:{port}"))
        }
    }
}

#[derive(Clone)]
pub enum Address {
    Server(ConnectionInfo),
    Sentinel {
        sentinels: Vec<ConnectionInfo>,
        primary: String,
        login: Login,
    },
    Cluster {
        seeds: Vec<ConnectionInfo>,
        login: Login,
    },
}

/// The user and password with their `@`, and the rest.
fn split_credentials(text: &str) -> (&str, &str) {
    text.split_at(text.rfind('@').map_or(0, |at| at + 1))
}

impl Address {
    /// The error never quotes the URL, which may hold a password.
    pub fn parse(url: &str) -> Result<Self> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let parsed = match scheme.split_once('+') {
            Some((scheme, "sentinel")) => Self::sentinel(scheme, rest),
            Some((scheme, "cluster")) => Self::cluster(scheme, rest),
            _ => url.into_connection_info().ok().map(Self::Server),
        };
        parsed.ok_or_else(|| CacheError(format!("must be {FORMS}")))
    }

    fn sentinel(scheme: &str, rest: &str) -> Option<Self> {
        let (rest, sentinel_credentials) = match rest.split_once('?') {
            Some((rest, query)) => (
                rest,
                format!(":{}@", query.strip_prefix("sentinel_password=")?),
            ),
            None => (rest, String::new()),
        };
        let (credentials, rest) = split_credentials(rest);
        let (hosts, path) = rest.split_once('/')?;
        let (primary, db) = path.split_once('/').unwrap_or((path, "0"));
        let login = Login {
            before: format!("{scheme}://{credentials}"),
            after: format!("/{db}"),
        };
        login.at("localhost").ok()?;
        let at_sentinels = Login {
            before: format!("{scheme}://{sentinel_credentials}"),
            after: String::new(),
        };
        let sentinels = at_sentinels.at_each(hosts)?;
        (!primary.is_empty()).then(|| Self::Sentinel {
            sentinels,
            primary: primary.into(),
            login,
        })
    }

    fn cluster(scheme: &str, rest: &str) -> Option<Self> {
        let (credentials, rest) = split_credentials(rest);
        let (hosts, db) = rest.split_once('/').unwrap_or((rest, ""));
        let login = Login {
            before: format!("{scheme}://{credentials}"),
            after: String::new(),
        };
        let seeds = login.at_each(hosts)?;
        matches!(db, "" | "0").then_some(Self::Cluster { seeds, login })
    }

    /// Ends when another server is named as the primary. The old one may go on answering for seconds.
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

    /// The primary that holds the version.
    pub async fn locate(&self) -> RedisResult<ConnectionInfo> {
        match self {
            Self::Server(server) => Ok(server.clone()),
            Self::Sentinel {
                sentinels,
                primary,
                login,
            } => {
                // All are asked at once, so that a frozen Sentinel delays nothing.
                let answers = sentinels
                    .iter()
                    .map(|sentinel| ask(sentinel.clone(), primary).boxed());
                let ((host, port), _) = select_ok(answers).await?;
                login.at_named(&host, port)
            }
            Self::Cluster { seeds, login } => {
                let ranges = slots::ranges(seeds).await?;
                let range = ranges.iter().find(|range| range.holds(VERSION_KEY));
                let range = range.ok_or((ErrorKind::Client, "the cluster lacks some slots"))?;
                login.at_named(&range.host, range.port)
            }
        }
    }

    /// Every primary that holds pages, once each.
    pub async fn primaries(&self) -> RedisResult<Vec<ConnectionInfo>> {
        let Self::Cluster { seeds, login } = self else {
            return Ok(vec![self.locate().await?]);
        };
        let ranges = slots::ranges(seeds).await?.into_iter();
        let nodes = std::collections::BTreeSet::from_iter(ranges.map(|one| (one.host, one.port)));
        nodes
            .iter()
            .map(|(host, port)| login.at_named(host, *port))
            .collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_has_seeds_and_no_database_but_the_first() {
        let Ok(Address::Cluster { seeds, .. }) =
            Address::parse("rediss+cluster://site:p%40ss@one:7000, [::1]:7001/")
        else {
            panic!("it is a cluster");
        };
        assert_eq!(seeds.len(), 2);
        assert_eq!(seeds[1].redis_settings().password(), Some("p@ss"));
        for wrong in [
            "redis+cluster://:hunter2@",
            "redis+cluster://:hunter2@one:7000/3",
            "redis+cluster://:hunter2@one:port",
            "http+cluster://:hunter2@one:7000",
        ] {
            let refusal = Address::parse(wrong).err().unwrap().to_string();
            assert!(!refusal.contains("hunter2"), "{refusal}");
        }
    }
}
