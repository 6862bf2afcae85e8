//! Kafka with TLS and SASL. librdkafka's mock cluster has neither, so a front of ours asks for them in its place.

use std::{
    io,
    path::Path,
    sync::{Arc, Mutex},
};

use diptych_tests::*;
use rustls::{
    RootCertStore, ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::WebPkiClientVerifier,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use crate::{outbox::consumer, streams::Kafka};

const SASL_HANDSHAKE: i16 = 17;
const API_VERSIONS: i16 = 18;
const SASL_AUTHENTICATE: i16 = 36;
const UNSUPPORTED_MECHANISM: i16 = 33;
const UNSUPPORTED_VERSION: i16 = 35;
const AUTHENTICATION_FAILED: i16 = 58;

async fn read_frame(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut frame = vec![0; stream.read_u32().await? as usize];
    stream.read_exact(&mut frame).await?;
    Ok(frame)
}

async fn write_frame(stream: &mut (impl AsyncWrite + Unpin), frame: &[u8]) -> io::Result<()> {
    stream.write_u32(frame.len() as u32).await?;
    stream.write_all(frame).await?;
    stream.flush().await
}

fn numbers(numbers: &[i16]) -> Vec<u8> {
    numbers.iter().flat_map(|one| one.to_be_bytes()).collect()
}

fn number_at(frame: &[u8], place: usize) -> i16 {
    i16::from_be_bytes([frame[place], frame[place + 1]])
}

fn text(text: &str) -> Vec<u8> {
    [numbers(&[text.len() as i16]), text.into()].concat()
}

#[derive(Clone)]
struct Front {
    port: u16,
    broker_port: u16,
    /// Those that clients have asked for. Only PLAIN is granted.
    mechanisms: Arc<Mutex<Vec<String>>>,
}

impl Front {
    /// It demands a client certificate too.
    async fn before(kafka: &Kafka, certificates: &Path) -> (Self, AbortOnDropHandle<()>) {
        let pem = |name| CertificateDer::from_pem_file(certificates.join(name)).unwrap();
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let mut roots = RootCertStore::empty();
        roots.add(pem("ca.crt")).unwrap();
        let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
        let key = PrivateKeyDer::from_pem_file(certificates.join("tls.key")).unwrap();
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(clients.build().unwrap())
            .with_single_cert(vec![pem("tls.crt")], key);
        let tls = TlsAcceptor::from(Arc::new(config.unwrap()));
        let front = Self {
            port: free_port(),
            broker_port: captures(r":(\d+)", &kafka.brokers)[0].parse().unwrap(),
            mechanisms: Arc::default(),
        };
        let listener = TcpListener::bind(("127.0.0.1", front.port)).await.unwrap();
        let serving = front.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let handshake = tls.accept(client);
                let front = serving.clone();
                connections.spawn(async move { front.serve(handshake.await?).await });
            }
        });
        (front, AbortOnDropHandle::new(task))
    }

    async fn serve(self, mut client: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let mut broker = TcpStream::connect(("127.0.0.1", self.broker_port)).await?;
        let mut is_signed_in = false;
        loop {
            let request = read_frame(&mut client).await?;
            let correlation = &request[4..8];
            let body = &request[10 + number_at(&request, 8) as usize..];
            let answer = match (number_at(&request, 0), number_at(&request, 2)) {
                (API_VERSIONS, 0) => {
                    write_frame(&mut broker, &request).await?;
                    let mut answer = read_frame(&mut broker).await?;
                    answer[9] += 2;
                    answer.extend(numbers(&[SASL_HANDSHAKE, 0, 1, SASL_AUTHENTICATE, 0, 0]));
                    answer
                }
                (API_VERSIONS, _) => [correlation, &numbers(&[UNSUPPORTED_VERSION, 0, 0])].concat(),
                (SASL_HANDSHAKE, _) => {
                    let mechanism = String::from_utf8_lossy(&body[2..]);
                    self.mechanisms.lock().unwrap().push(mechanism.to_string());
                    let code = if mechanism == "PLAIN" {
                        0
                    } else {
                        UNSUPPORTED_MECHANISM
                    };
                    [correlation, &numbers(&[code, 0, 1]), &text("PLAIN")].concat()
                }
                (SASL_AUTHENTICATE, _) => {
                    is_signed_in = body[4..] == *b"\0site\0hunter2";
                    let code = if is_signed_in {
                        0
                    } else {
                        AUTHENTICATION_FAILED
                    };
                    [
                        correlation,
                        &numbers(&[code]),
                        &text("wrong password"),
                        &[0; 4],
                    ]
                    .concat()
                }
                _ if is_signed_in => {
                    write_frame(&mut broker, &request).await?;
                    self.in_the_brokers_place(read_frame(&mut broker).await?)
                }
                _ => return Ok(()),
            };
            write_frame(&mut client, &answer).await?;
        }
    }

    fn in_the_brokers_place(&self, mut answer: Vec<u8>) -> Vec<u8> {
        let address = |port: u16| [&b"127.0.0.1"[..], &u32::from(port).to_be_bytes()].concat();
        let named = address(self.broker_port);
        if let Some(place) = answer.windows(named.len()).position(|bytes| bytes == named) {
            answer.splice(place..place + named.len(), address(self.port));
        }
        answer
    }
}

#[tokio::test]
async fn events_go_over_tls_after_sasl_and_a_refusal_names_its_cause() {
    let kafka = Kafka::start();
    let [ours, strangers] = [certificates(), certificates()];
    let (front, _serving) = Front::before(&kafka, ours.path()).await;
    let publish = async |slug: &str, authority: &Path, mechanism: &str, password: &str| {
        let flags = format!(
            "--kafka-brokers 127.0.0.1:{} --kafka-tls-ca {}/ca.crt --kafka-tls-cert {own}/tls.crt --kafka-tls-key {own}/tls.key \
            --kafka-sasl {mechanism} --kafka-username site --kafka-password {password}",
            front.port,
            authority.display(),
            own = ours.path().display()
        );
        let site = Site::embedded(&Vec::from_iter(flags.split(' '))).await;
        site.release_text(slug, "one").await;
        site
    };
    let refused = async |authority: &Path, mechanism: &str, password: &str, cause: &str| {
        let site = publish("refused", authority, mechanism, password).await;
        until(cause, 40, async || {
            consumer(&site, "kafka").await.to_string().contains(cause)
        })
        .await;
        assert!(!site.process.log().contains(password));
    };
    tokio::join!(
        refused(ours.path(), "plain", "hunter3", "wrong password"),
        refused(
            strangers.path(),
            "plain",
            "hunter2",
            "certificate verify failed"
        ),
        refused(
            ours.path(),
            "SCRAM-SHA-512",
            "hunter2",
            "Unsupported SASL mechanism"
        ),
    );
    assert!(
        front
            .mechanisms
            .lock()
            .unwrap()
            .contains(&"SCRAM-SHA-512".into())
    );

    let _site = publish("taken", ours.path(), "PLAIN", "hunter2").await;
    let keys = Vec::from_iter(kafka.read(1).await.into_iter().map(|(key, ..)| key));
    assert_eq!(keys, ["taken"]);
}
