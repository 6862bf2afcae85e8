//! How Kafka is reached. The publish role checks the values.

use std::path::PathBuf;

use clap::{ArgAction, Args, ValueEnum, builder::BoolishValueParser};

use super::Secret;

#[derive(Args, Clone, Debug)]
pub struct KafkaSettings {
    /// Kafka brokers to write events to, separated by commas
    #[arg(
        id = "kafka_brokers",
        long = "kafka-brokers",
        value_name = "HOST:PORT",
        value_delimiter = ','
    )]
    pub brokers: Vec<String>,
    /// The Kafka topic
    #[arg(
        id = "kafka_topic",
        long = "kafka-topic",
        value_name = "TOPIC",
        default_value = "diptych.events"
    )]
    pub topic: String,
    /// Whether the brokers serve TLS; each --kafka-tls-* file implies it
    #[arg(
        id = "kafka_tls",
        long = "kafka-tls",
        value_name = "BOOL",
        default_value = "false"
    )]
    #[arg(num_args = 0..=1, default_missing_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub tls: bool,
    /// The authority that the brokers are checked against [default: the system's]
    #[arg(id = "kafka_tls_ca", long = "kafka-tls-ca", value_name = "FILE")]
    pub authority: Option<PathBuf>,
    /// A PEM certificate to show to the brokers
    #[arg(id = "kafka_tls_cert", long = "kafka-tls-cert", value_name = "FILE")]
    pub certificate: Option<PathBuf>,
    /// Its key
    #[arg(id = "kafka_tls_key", long = "kafka-tls-key", value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// The SASL mechanism to sign in to the brokers with
    #[arg(
        id = "kafka_sasl",
        long = "kafka-sasl",
        value_name = "MECHANISM",
        ignore_case = true
    )]
    pub sasl: Option<SaslMechanism>,
    /// Its user
    #[arg(id = "kafka_username", long = "kafka-username", value_name = "NAME")]
    pub username: Option<String>,
    /// Its password
    #[arg(id = "kafka_password", long = "kafka-password", value_name = "SECRET")]
    pub password: Option<Secret>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum SaslMechanism {
    Plain,
    #[value(name = "scram-sha-256")]
    ScramSha256,
    #[value(name = "scram-sha-512")]
    ScramSha512,
}
