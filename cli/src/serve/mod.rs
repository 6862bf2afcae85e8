//! Starts a process's roles, and stops them in an order that loses nothing.

mod parts;
mod roles;

use std::time::Duration;

use anyhow::Context;
use diptych_client::{Client, Exit, say};
use diptych_runtime::{
    client::Peer,
    descriptors::ConnectionLimits,
    grpc::Listeners,
    listener::{self, TowerToHyperService},
    ops,
    settings::{CommonSettings, Details, Role, Roles, ServerSettings},
    telemetry::Telemetry,
    tls,
};
use futures_util::FutureExt;
use tokio::task::JoinSet;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::parts::open_store;
use self::parts::{Listener, Parts};

/// How long each stage of stopping may take.
const DRAIN: Duration = Duration::from_secs(8);

/// Tasks that are told to stop together.
#[derive(Default)]
struct Stage {
    stop: CancellationToken,
    tasks: JoinSet<anyhow::Result<()>>,
}

impl Stage {
    fn stopped(&self) -> impl Future<Output = ()> + use<> {
        self.stop.clone().cancelled_owned()
    }

    fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(async {
            task.await;
            Ok(())
        });
    }

    /// Runs a task that may be dropped at any point. If it ends first, the process goes on.
    fn keep_running(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        let task = task.then(|()| std::future::pending::<()>());
        self.spawn(self.stop.clone().run_until_cancelled_owned(task).map(drop));
    }

    async fn drain(self) {
        self.stop.cancel();
        if tokio::time::timeout(DRAIN, self.tasks.join_all())
            .await
            .is_err()
        {
            tracing::warn!("some connections were still open after {DRAIN:?}");
        }
    }
}

pub struct Server {
    parts: Parts,
    http: Stage,
    grpc: Stage,
    commits: TaskTracker,
    telemetry: Telemetry,
    signal: CancellationToken,
    admin_url: String,
}

pub async fn start(
    roles: Roles,
    common: CommonSettings,
    settings: ServerSettings,
    details: Details,
) -> anyhow::Result<Server> {
    roles.check(&common, &settings)?;
    let signal = on_signal()?;
    let telemetry = Telemetry::start(&roles.service_name(), &settings)?;
    let limits = ConnectionLimits::claim().context("cannot raise the limit on open files")?;
    let public = roles
        .has(Role::Gateway)
        .then(|| Listener::bind("--listen", settings.listen))
        .transpose()?;
    let has_admin = public.is_some() || settings.ops_listen.is_none();
    let admin = has_admin
        .then(|| Listener::bind("--admin-listen", settings.admin_listen))
        .transpose()?;
    let ops = settings
        .ops_listen
        .map(|address| Listener::bind("--ops-listen", address))
        .transpose()?;
    let previews = (settings.preview_listen)
        .filter(|_| public.is_some())
        .map(|address| Listener::bind("--preview-listen", address))
        .transpose()?;
    let mut rpc = roles
        .use_grpc()
        .then(|| Listener::bind("--grpc-listen", settings.grpc_listen))
        .transpose()?;
    let (own, connections) = Peer::own();
    let tls = tls::server(&common, &settings)?;
    if let Some(rpc) = rpc.as_mut().filter(|_| tls.is_some()) {
        rpc.url = rpc.url.replace("http:", "https:");
    }
    let parts = Parts::new(
        roles,
        common,
        settings,
        details,
        public.as_ref(),
        rpc.as_ref().and(Some(own)),
    )
    .await?;
    let addresses = [
        ("Pages", &public),
        ("Admin", &admin),
        ("Links", &previews),
        ("Ops", &ops),
        ("gRPC", &rpc),
    ];
    let store = parts
        .store
        .as_ref()
        .map(|_| match parts.settings.mongo_url {
            Some(_) => "Store  MongoDB".into(),
            None => format!("Store  SQLite in {}", parts.common.data_dir.display()),
        });
    let addresses: Vec<_> = addresses
        .iter()
        .filter_map(|(name, bound)| Some(format!("{name:<6} {}", bound.as_ref()?.url)))
        .chain(store)
        .collect();
    let admin_url = admin
        .as_ref()
        .map(|admin| admin.url.clone())
        .unwrap_or_default();

    let mut http = Stage::default();
    let mut grpc = Stage::default();
    let commits = TaskTracker::new();
    if let Some(rpc) = rpc {
        let services = roles::services(&parts, &mut grpc, &commits)?;
        let entrances = Listeners {
            listener: rpc.socket,
            max_connections: limits.grpc,
            tls,
            own: connections,
        };
        grpc.tasks.spawn(services.serve(
            entrances,
            parts.settings.max_in_flight.into(),
            signal.clone(),
            grpc.stop.clone(),
        ));
    }
    let at_most = |connections| listener::Limits {
        connections,
        idle: parts.settings.idle_timeout,
    };
    let mut routes = ops::routes(signal.clone());
    if let Some(ops) = ops {
        grpc.spawn(listener::serve(
            ops.socket,
            at_most(limits.ops),
            TowerToHyperService::new(std::mem::take(&mut routes)),
            grpc.stopped(),
        ));
    }
    // The preview listener takes its connections from the admin listener's share.
    let for_previews = previews.as_ref().map_or(0, |_| limits.admin / 3);
    if let Some(public) = public {
        let gateway = roles::gateway(&parts)?;
        http.spawn(
            gateway
                .pages
                .serve(public.socket, at_most(limits.public), http.stopped()),
        );
        routes = routes.merge(gateway.admin);
        if let Some(previews) = previews {
            let links = TowerToHyperService::new(gateway.links);
            http.spawn(listener::serve(
                previews.socket,
                at_most(for_previews.max(1)),
                links,
                http.stopped(),
            ));
        }
    }
    if let Some(admin) = admin {
        http.spawn(listener::serve(
            admin.socket,
            at_most(limits.admin - for_previews),
            TowerToHyperService::new(routes),
            http.stopped(),
        ));
    }
    say(addresses.join("\n"));
    Ok(Server {
        parts,
        http,
        grpc,
        commits,
        telemetry,
        signal,
        admin_url,
    })
}

impl Server {
    pub fn client(&self) -> anyhow::Result<Client> {
        let (own, token) = self
            .parts
            .own
            .as_ref()
            .zip(self.parts.token.as_ref())
            .context("the demo needs --token")?;
        Ok(Client::of(own.with_token(token.reveal())?))
    }

    /// The hint for signing in. It names the token's place and not the token, because output is
    /// often logged.
    pub fn how_to_sign_in(&self) -> String {
        let token = match self.parts.common.token {
            Some(_) => "the token that you gave".into(),
            None => format!(
                "the token that this prints: cat {}",
                self.parts.common.data_dir.join("token").display()
            ),
        };
        format!(
            "To edit, open {}/console/ and sign in with {token}",
            self.admin_url
        )
    }

    pub async fn run(mut self) -> anyhow::Result<Exit> {
        tokio::select! {
            () = self.signal.cancelled() => tracing::info!("stopping"),
            Some(ended) = self.grpc.tasks.join_next() => ended?.context("a service failed")?,
        }
        // Balancers take a while to notice that the process is unready.
        listener::send_clients_away();
        tokio::time::sleep(self.parts.settings.shutdown_delay.unwrap_or_default()).await;
        // The gateway first: what it is still answering may need this process's own services.
        self.http.drain().await;
        self.grpc.drain().await;
        self.commits.close();
        self.commits.wait().await;
        self.telemetry.flush().await;
        Ok(Exit::Done)
    }
}

/// Cancelled by an interrupt or by SIGTERM.
fn on_signal() -> std::io::Result<CancellationToken> {
    let signal = CancellationToken::new();
    let guard = signal.clone().drop_guard();
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    tokio::spawn(async move {
        let _guard = guard;
        tokio::select! {
            _ = tokio::signal::ctrl_c() => {}
            _ = terminate.recv() => {}
        }
    });
    Ok(signal)
}
