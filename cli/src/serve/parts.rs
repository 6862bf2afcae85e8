//! What a process's roles are built from. Nothing here waits for a dependency to be up.

use std::{
    net::SocketAddr,
    sync::{Arc, atomic::AtomicBool},
};

use anyhow::Context;
use diptych_article::Site;
use diptych_cache::{Cache, LocalCache, RedisCache};
use diptych_runtime::{
    auth::Tokens,
    client::Peer,
    settings::{CommonSettings, Details, Role, Roles, Secret, ServerSettings},
};
use diptych_store::Store;
use tokio::net::TcpListener;
use url::Url;

use crate::token;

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
        let socket =
            listen().with_context(|| format!("cannot listen on {address}; choose another {flag}"))?;
        let mut bound = socket.local_addr()?;
        if bound.ip().is_unspecified() {
            bound.set_ip(if bound.is_ipv4() {
                std::net::Ipv4Addr::LOCALHOST.into()
            } else {
                std::net::Ipv6Addr::LOCALHOST.into()
            });
        }
        Ok(Self { socket, url: format!("http://{bound}") })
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
    pub tokens: Tokens,
    /// This process's own gRPC listener.
    pub own: Option<Peer>,
    /// Set while a role is still getting ready.
    pub starting: Arc<AtomicBool>,
}

impl Parts {
    pub async fn new(
        roles: Roles,
        common: CommonSettings,
        settings: ServerSettings,
        details: Details,
        public: Option<&Listener>,
        grpc: Option<&Listener>,
    ) -> anyhow::Result<Self> {
        let listening =
            public.map_or_else(|| format!("http://{}", settings.listen), |public| public.url.clone());
        let base_url = settings.base_url.as_ref().map_or(listening, |url| url.origin().ascii_serialization());
        let site = Arc::new(details.site(base_url, &settings)?);

        let mut token = common.token.clone();
        let store = match &settings.mongo_url {
            _ if !roles.use_store() => None,
            Some(url) => Some(Store::mongo(url.reveal()).await.context("--mongo-url")?),
            None => {
                let folder = &common.data_dir;
                let store = Store::sqlite(folder)
                    .with_context(|| format!("cannot use the data folder {}", folder.display()))?;
                token = Some(token.map_or_else(|| token::read_or_make(folder), Ok)?);
                Some(store)
            }
        };
        let store = match (store, &settings.blob_url) {
            (Some(store), Some(url)) => {
                let environment = std::env::vars_os()
                    .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
                Some(store.with_blobs_at(url.reveal(), environment).context("--blob-url")?)
            }
            (store, _) => store,
        };
        let mut tokens = Tokens::default();
        if roles.has(Role::Draft) || roles.has(Role::Publish) {
            tokens = details.tokens(token.as_ref())?;
        }
        let cache: Arc<dyn Cache> = match &settings.redis_url {
            Some(url) if roles.has(Role::Publish) || roles.has(Role::Gateway) => {
                Arc::new(RedisCache::connect(url.reveal()).await.context("--redis-url")?)
            }
            _ => Arc::new(LocalCache::default()),
        };
        let own = grpc.map(|grpc| Peer::new(&grpc.url.parse()?)).transpose()?;
        Ok(Self {
            common,
            settings,
            details,
            roles,
            site,
            store,
            cache,
            token,
            tokens,
            own,
            starting: Arc::default(),
        })
    }

    /// The service at `url`, or else this process if it has the role.
    pub fn peer(&self, role: Role, url: Option<&Url>) -> anyhow::Result<Option<Peer>> {
        Ok(url.map(Peer::new).transpose()?.or_else(|| self.own.clone().filter(|_| self.roles.has(role))))
    }

    pub fn store_for(&self, role: Role) -> Option<Store> {
        self.store.clone().filter(|_| self.roles.has(role))
    }
}
