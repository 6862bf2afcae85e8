//! From the settings to librdkafka's configuration.

use anyhow::{bail, ensure};
use diptych_runtime::{
    settings::{KafkaSettings, SaslMechanism},
    tls::read_pem,
};
use rdkafka::ClientConfig;

const NO_TLS: &str = "this build cannot use TLS or SCRAM with Kafka; use a release archive or the image, or build with --features kafka-tls";

pub fn of(settings: &KafkaSettings) -> anyhow::Result<ClientConfig> {
    let is_address = |broker: &String| {
        broker.rsplit_once(':').is_some_and(|(host, port)| {
            url::Host::parse(host.trim()).is_ok() && port.parse::<u16>().is_ok()
        })
    };
    ensure!(
        settings.brokers.iter().all(is_address),
        "--kafka-brokers must be host:port, separated by commas"
    );
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", settings.brokers.join(","))
        .set("client.id", "diptych")
        .set("partitioner", "murmur2_random")
        .set("enable.idempotence", "true")
        .set("acks", "all")
        .set("delivery.timeout.ms", "8000");
    let has_tls = add_tls(&mut config, settings)?;
    let has_sasl = add_sasl(&mut config, settings)?;
    let has_scram = has_sasl && settings.sasl != Some(SaslMechanism::Plain);
    if (has_tls || has_scram) && !cfg!(feature = "kafka-tls") {
        bail!(NO_TLS);
    }
    let protocol = match (has_sasl, has_tls) {
        (false, false) => "plaintext",
        (false, true) => "ssl",
        (true, false) => "sasl_plaintext",
        (true, true) => "sasl_ssl",
    };
    config.set("security.protocol", protocol);
    Ok(config)
}

/// Whether TLS is asked for.
fn add_tls(config: &mut ClientConfig, settings: &KafkaSettings) -> anyhow::Result<bool> {
    ensure!(
        settings.certificate.is_some() == settings.key.is_some(),
        "--kafka-tls-cert and --kafka-tls-key need each other"
    );
    let mut has_tls = settings.tls;
    for (property, flag, path) in [
        ("ssl.ca.pem", "--kafka-tls-ca", &settings.authority),
        (
            "ssl.certificate.pem",
            "--kafka-tls-cert",
            &settings.certificate,
        ),
        ("ssl.key.pem", "--kafka-tls-key", &settings.key),
    ] {
        if let Some(pem) = read_pem(flag, path)? {
            config.set(property, pem);
            has_tls = true;
        }
    }
    if has_tls && settings.authority.is_none() {
        // A static OpenSSL looks for the system's roots where its builder kept them.
        config.set("ssl.ca.location", "probe");
    }
    Ok(has_tls)
}

/// Whether SASL is asked for.
fn add_sasl(config: &mut ClientConfig, settings: &KafkaSettings) -> anyhow::Result<bool> {
    let (mechanism, username, password) =
        match (settings.sasl, &settings.username, &settings.password) {
            (None, None, None) => return Ok(false),
            (Some(mechanism), Some(username), Some(password)) => (mechanism, username, password),
            _ => bail!("--kafka-sasl, --kafka-username and --kafka-password need each other"),
        };
    let mechanism = match mechanism {
        SaslMechanism::Plain => "PLAIN",
        SaslMechanism::ScramSha256 => "SCRAM-SHA-256",
        SaslMechanism::ScramSha512 => "SCRAM-SHA-512",
    };
    config
        .set("sasl.mechanism", mechanism)
        .set("sasl.username", username.trim())
        .set("sasl.password", password.reveal());
    Ok(true)
}
