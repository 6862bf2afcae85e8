//! What a process's roles are built from. Nothing here waits for a dependency to be up.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Context;
use diptych_article::Site;
use diptych_cache::{Cache, LocalCache, RedisCache, examine_redis};
use diptych_client::token;
use diptych_runtime::{
    client::Peer,
    settings::{CommonSettings, Details, Role, Roles, Secret, ServerSettings},
    tls,
};
use diptych_store::Store;
use tokio::net::TcpListener;
use url::Url;

pub struct Listener {
    pub socket: TcpListener,
    /// How this machine reaches it.
    pub url: String,
}

impl Listener {
    pub fn bind(flag: &str, address: SocketAddr) -> anyhow::Result<Self> {
        const BACKLOG: u32 = 4096;
        let listen = || {
            let socket = if address.is_ipv4() {
                tokio::net::TcpSocket::new_v4()
            } else {
                tokio::net::TcpSocket::new_v6()
            }?;
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        };
        let socket = listen()
            .with_context(|| format!("cannot listen on {address}; choose another {flag}"))?;
        let mut bound = socket.local_addr()?;
        if bound.ip().is_unspecified() {
            bound.set_ip(if bound.is_ipv4() {
                std::net::Ipv4Addr::LOCALHOST.into()
            } else {
                std::net::Ipv6Addr::LOCALHOST.into()
            });
        }
        Ok(Self {
            socket,
            url: format!("http://{bound}"),
        })
    }
}

pub struct Parts {
    pub common: CommonSettings,
    pub settings: ServerSettings,
    pub details: Details,
    pub roles: Roles,
    pub site: Arc<Site>,
    pub store: Option<Store>,
    pub cache: Arc<dyn Cache>,
    /// The one with every permission.
    pub token: Option<Secret>,
    /// This process's own services.
    pub own: Option<Peer>,
}

impl Parts {
    pub async fn new(
        roles: Roles,
        common: CommonSettings,
        settings: ServerSettings,
        details: Details,
        public: Option<&Listener>,
        own: Option<Peer>,
    ) -> anyhow::Result<Self> {
        let listening = public.map_or_else(
            || format!("http://{}", settings.listen),
            |public| public.url.clone(),
        );
        let base_url = settings
            .base_url
            .as_ref()
            .map_or(listening, |url| url.origin().ascii_serialization());
        let site = Arc::new(details.site(base_url, &settings)?);

        let store = if roles.use_store() {
            Some(open_store(&common, &settings, Store::sqlite).await?)
        } else {
            None
        };
        let mut token = common.token.clone();
        if let Some(store) = store.as_ref().filter(|_| settings.mongo_url.is_none()) {
            store
                .schema
                .migrate_compatibly()
                .await
                .context("cannot migrate the data folder")?;
            token = Some(token.map_or_else(|| token::read_or_make(&common.data_dir), Ok)?);
        }
        // A process also starts while the store is down, and then cannot tell.
        if let Some(store) = &store
            && let Ok(live) = store.others.locales().await
        {
            crate::checks::locales(live, &site, &settings.retired_locales)?;
        }
        let details = if roles.has(Role::Publish) {
            details.with_targets(&settings)?
        } else {
            details
        };
        let cache: Arc<dyn Cache> = match &settings.redis_url {
            Some(url) if roles.has(Role::Publish) || roles.has(Role::Gateway) => {
                let redis = RedisCache::connect(url.reveal()).await;
                let redis = redis.context("--redis-url")?;
                tokio::spawn(report_on_redis(url.clone()));
                Arc::new(redis)
            }
            _ => Arc::new(LocalCache::default()),
        };
        Ok(Self {
            common,
            settings,
            details,
            roles,
            site,
            store,
            cache,
            token,
            own,
        })
    }

    /// The service at `url`, or else this process if it has the role.
    pub fn peer(&self, role: Role, url: Option<&Url>) -> anyhow::Result<Option<Peer>> {
        Ok(url
            .map(|url| Peer::new(url, &tls::client(&self.common)?))
            .transpose()?
            .or_else(|| self.own.clone().filter(|_| self.roles.has(role))))
    }

    /// `None` if the search index is to be kept in memory.
    pub fn search_dir(&self) -> Option<PathBuf> {
        let is_embedded = self.settings.mongo_url.is_none();
        let data_dir = is_embedded.then(|| self.common.data_dir.clone());
        self.settings.search_dir.clone().or(data_dir)
    }

    pub fn store_for(&self, role: Role) -> Option<Store> {
        self.store.clone().filter(|_| self.roles.has(role))
    }
}

async fn report_on_redis(url: Secret) {
    match examine_redis(url.reveal()).await {
        Ok(limits) => limits
            .iter()
            .for_each(|limit| tracing::info!("Redis: {limit}")),
        Err(error) => tracing::warn!("Redis: {error}"),
    }
}

/// `embedded` opens the data folder, if there is no `--mongo-url`.
pub async fn open_store(
    common: &CommonSettings,
    settings: &ServerSettings,
    embedded: fn(&Path) -> diptych_store::Result<Store>,
) -> anyhow::Result<Store> {
    let store = match &settings.mongo_url {
        Some(url) => Store::mongo(url.reveal()).await.context("--mongo-url")?,
        None => embedded(&common.data_dir)
            .with_context(|| format!("cannot use the data folder {}", common.data_dir.display()))?,
    };
    let Some(url) = &settings.blob_url else {
        return Ok(store);
    };
    let environment = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    store
        .with_blobs_at(url.reveal(), environment)
        .context("--blob-url")
}
