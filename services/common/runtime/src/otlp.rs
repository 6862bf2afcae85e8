//! The exporter of traces, as the standard `OTEL_*` variables describe it.

use std::{path::PathBuf, time::Duration};

use anyhow::{bail, ensure};
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithHttpConfig, WithTonicConfig};
use tokio::runtime::Handle;
use tonic::transport::{Certificate, ClientTlsConfig, Identity};
use url::Url;

use crate::{tls::read_pem, web};

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn for_traces(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
}

fn for_all_signals(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_{name}"))
}

fn setting(name: &str) -> Option<String> {
    for_traces(name).or_else(|| for_all_signals(name))
}

fn is(name: &str, value: &str) -> bool {
    variable(name).is_some_and(|found| found.eq_ignore_ascii_case(value))
}

/// In PEM.
struct Certificates {
    authority: Option<String>,
    /// A certificate and its key.
    own: Option<(String, String)>,
}

impl Certificates {
    fn read() -> anyhow::Result<Self> {
        let read = |name: &str| {
            let path = setting(name).map(PathBuf::from);
            read_pem(&format!("OTEL_EXPORTER_OTLP_{name}"), &path)
        };
        let certificate = read("CLIENT_CERTIFICATE")?;
        let key = read("CLIENT_KEY")?;
        ensure!(
            certificate.is_some() == key.is_some(),
            "OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY need each other"
        );
        Ok(Self {
            authority: read("CERTIFICATE")?,
            own: certificate.zip(key),
        })
    }
}

/// `None` if traces are to go nowhere.
pub fn exporter(flag: Option<&Url>) -> anyhow::Result<Option<SpanExporter>> {
    // Over HTTP, only an endpoint that is for traces alone has its path already.
    let with_path = for_traces("ENDPOINT").filter(|_| flag.is_none());
    let endpoint = flag.map(Url::to_string).or_else(|| setting("ENDPOINT"));
    let is_off = is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none");
    let Some(endpoint) = endpoint.filter(|_| !is_off) else {
        return Ok(None);
    };
    let protocol = setting("PROTOCOL").map(|protocol| protocol.to_lowercase());
    match protocol.as_deref() {
        None | Some("grpc") => over_grpc(&endpoint).map(Some),
        Some("http/protobuf") => {
            let usual = format!("{}/v1/traces", endpoint.trim_end_matches('/'));
            over_http(&with_path.unwrap_or(usual)).map(Some)
        }
        Some(_) => bail!("OTEL_EXPORTER_OTLP_PROTOCOL must be grpc or http/protobuf"),
    }
}

fn over_grpc(endpoint: &str) -> anyhow::Result<SpanExporter> {
    let exporter = SpanExporter::builder().with_tonic().with_endpoint(endpoint);
    if !endpoint.starts_with("https:") {
        return Ok(exporter.build()?);
    }
    let Certificates { authority, own } = Certificates::read()?;
    let mut tls = match authority {
        Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    if let Some((certificate, key)) = own {
        tls = tls.identity(Identity::from_pem(certificate, key));
    }
    Ok(exporter.with_tls_config(tls).build()?)
}

fn over_http(endpoint: &str) -> anyhow::Result<SpanExporter> {
    const TIMEOUT: Duration = Duration::from_secs(10);
    let Ok(url) = Url::parse(endpoint) else {
        bail!("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL");
    };
    let Certificates { authority, own } = Certificates::read()?;
    let mut client = web::client_builder(&url, TIMEOUT);
    if let Some(pem) = authority {
        client = client.tls_certs_only(reqwest::Certificate::from_pem_bundle(pem.as_bytes())?);
    }
    if let Some((certificate, key)) = own {
        let both = format!("{certificate}\n{key}");
        client = client.identity(reqwest::Identity::from_pem(both.as_bytes())?);
    }
    let client = OnRuntime {
        client: client.build()?,
        runtime: Handle::current(),
    };
    let exporter = SpanExporter::builder().with_http().with_http_client(client);
    Ok(exporter.with_endpoint(endpoint).build()?)
}

/// Spans are exported from a thread that is outside the runtime, where the client cannot work.
#[derive(Debug)]
struct OnRuntime {
    client: reqwest::Client,
    runtime: Handle,
}

#[tonic::async_trait]
impl HttpClient for OnRuntime {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let client = self.client.clone();
        let sending = async move { client.send_bytes(request).await };
        self.runtime.spawn(sending).await?
    }
}
