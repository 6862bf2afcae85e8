//! A TCP link that can be slowed or cut. With several targets it deals connections out, as a Kubernetes Service does.

use std::{sync::Arc, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;

use crate::free_port;

/// Says from a connection's first bytes whether it is meant.
type Rule = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Some clients, and what their requests are delayed by. With `None` they are cut off.
type Exception = Option<(Rule, Option<Duration>)>;

pub struct Proxy {
    exception: watch::Sender<Exception>,
    pub port: u16,
    /// What a request is delayed by. `None` while the link is cut.
    delay: watch::Sender<Option<Duration>>,
    /// Ends the open connections, even if the link is mended before they have seen it cut.
    cuts: watch::Sender<()>,
    targets: watch::Sender<Vec<u16>>,
    _task: AbortOnDropHandle<()>,
}

impl Proxy {
    pub async fn to(target: u16) -> Self {
        let port = free_port();
        let (delay, state) = watch::channel(Some(Duration::ZERO));
        let listener = TcpListener::bind(("127.0.0.1", port)).await.unwrap();
        let (targets, known) = watch::channel(vec![target]);
        let (exception, excepted) = watch::channel(None);
        let cuts = watch::Sender::new(());
        let later_cuts = cuts.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            let mut turn = 0;
            while let Ok((client, _)) = listener.accept().await {
                turn += 1;
                let mut next_cut = later_cuts.subscribe();
                let target = known
                    .borrow()
                    .iter()
                    .copied()
                    .cycle()
                    .nth(turn % 12)
                    .unwrap();
                while connections.try_join_next().is_some() {}
                let mut cut = state.clone();
                let state = state.clone();
                let excepted = excepted.clone();
                connections.spawn(async move {
                    tokio::select! {
                        biased;
                        _ = cut.wait_for(Option::is_none) => {}
                        _ = next_cut.changed() => {}
                        _ = carry_unless_refused(client, target, state, excepted) => {}
                    }
                });
            }
        });
        Self {
            port,
            delay,
            cuts,
            exception,
            targets,
            _task: AbortOnDropHandle::new(task),
        }
    }

    /// Connections that are open stay where they are.
    pub fn route_to(&self, targets: Vec<u16>) {
        self.targets.send_replace(targets);
    }

    pub fn slow(&self, milliseconds: u64) {
        self.delay
            .send_replace(Some(Duration::from_millis(milliseconds)));
    }

    /// What was being delayed is lost.
    pub fn cut(&self) {
        self.delay.send_replace(None);
        self.cuts.send_replace(());
    }

    /// Cuts only some clients off. Each says who it is in its first message.
    pub fn cut_those(&self, rule: impl Fn(&str) -> bool + Send + Sync + 'static) {
        self.exception.send_replace(Some((Arc::new(rule), None)));
    }

    pub fn slow_those(
        &self,
        milliseconds: u64,
        rule: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) {
        let delay = Duration::from_millis(milliseconds);
        self.exception
            .send_replace(Some((Arc::new(rule), Some(delay))));
    }

    pub fn mend(&self) {
        self.exception.send_replace(None);
        self.slow(0);
    }
}

async fn carry_unless_refused(
    client: TcpStream,
    target: u16,
    state: watch::Receiver<Option<Duration>>,
    excepted: watch::Receiver<Exception>,
) -> std::io::Result<()> {
    let mut first = [0; 2048];
    let length = client.peek(&mut first).await?;
    let first = String::from_utf8_lossy(&first[..length]);
    let own = |exception: &Exception| {
        let (rule, delay) = exception.as_ref()?;
        rule(&first).then_some(*delay)
    };
    let delay = || {
        own(&excepted.borrow())
            .unwrap_or(*state.borrow())
            .unwrap_or_default()
    };
    let mut refused = excepted.clone();
    tokio::select! {
        biased;
        _ = refused.wait_for(|exception| own(exception) == Some(None)) => Ok(()),
        ended = carry(client, target, delay) => ended,
    }
}

async fn carry(
    mut client: TcpStream,
    target: u16,
    delay: impl Fn() -> Duration,
) -> std::io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", target)).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut requests, mut to_client) = client.split();
    let (mut answers, mut to_server) = server.split();
    let forward = async {
        let mut buffer = vec![0; 1 << 16];
        while let read @ 1.. = requests.read(&mut buffer).await? {
            let delay = delay();
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            to_server.write_all(&buffer[..read]).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = forward => ended,
        ended = tokio::io::copy(&mut answers, &mut to_client) => ended.map(drop),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_cut_that_is_mended_at_once_still_ends_a_connection() {
        let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let link = Proxy::to(server.local_addr().unwrap().port()).await;
        let mut client = TcpStream::connect(("127.0.0.1", link.port)).await.unwrap();
        client.write_all(b"hello").await.unwrap();
        let (mut carried, _) = server.accept().await.unwrap();
        carried.read_exact(&mut [0; 5]).await.unwrap();
        link.cut();
        link.mend();
        let ended = tokio::time::timeout(Duration::from_secs(10), client.read_u8()).await;
        assert!(ended.expect("the connection is still open").is_err());
    }
}
