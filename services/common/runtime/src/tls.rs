//! TLS between processes. A process has one certificate, which it serves with and shows as a client.

use std::{fs, path::PathBuf};

use anyhow::{Context, ensure};
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

use crate::settings::{CommonSettings, ServerSettings};

/// `flag` is the setting that names the file.
pub fn read_pem(flag: &str, path: &Option<PathBuf>) -> anyhow::Result<Option<String>> {
    let Some(path) = path else { return Ok(None) };
    let pem = fs::read_to_string(path).with_context(|| format!("{flag} {}", path.display()))?;
    ensure!(
        pem.contains("-----BEGIN "),
        "{flag} {} is not PEM",
        path.display()
    );
    Ok(Some(pem.trim_start_matches('\u{feff}').into()))
}

fn identity(settings: &CommonSettings) -> anyhow::Result<Option<Identity>> {
    let certificate = read_pem("--grpc-tls-cert", &settings.grpc_tls_cert)?;
    let key = read_pem("--grpc-tls-key", &settings.grpc_tls_key)?;
    ensure!(
        certificate.is_some() == key.is_some(),
        "--grpc-tls-cert and --grpc-tls-key need each other"
    );
    Ok(certificate
        .zip(key)
        .map(|(certificate, key)| Identity::from_pem(certificate, key)))
}

/// The TLS settings for calling peers whose URL is `https`.
pub fn client(settings: &CommonSettings) -> anyhow::Result<ClientTlsConfig> {
    let config = match read_pem("--grpc-tls-ca", &settings.grpc_tls_ca)? {
        Some(authority) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(authority)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    Ok(identity(settings)?
        .into_iter()
        .fold(config, ClientTlsConfig::identity))
}

pub fn server(
    common: &CommonSettings,
    settings: &ServerSettings,
) -> anyhow::Result<Option<ServerTlsConfig>> {
    let identity = identity(common)?;
    let clients = read_pem("--grpc-tls-client-ca", &settings.grpc_tls_client_ca)?;
    ensure!(
        identity.is_some() || clients.is_none(),
        "--grpc-tls-client-ca needs --grpc-tls-cert"
    );
    let Some(identity) = identity else {
        return Ok(None);
    };
    let config = ServerTlsConfig::new()
        .identity(identity)
        .timeout(std::time::Duration::from_secs(10));
    let config = clients
        .into_iter()
        .map(Certificate::from_pem)
        .fold(config, ServerTlsConfig::client_ca_root);
    tonic::transport::Server::builder()
        .tls_config(config.clone())
        .context("--grpc-tls-cert and --grpc-tls-key")?;
    Ok(Some(config))
}
