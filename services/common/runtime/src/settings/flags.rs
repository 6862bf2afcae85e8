//! The settings themselves.

use std::{fmt, net::SocketAddr, path::PathBuf, time::Duration};

use clap::{ArgAction, Args, ValueEnum, builder::BoolishValueParser};
use jiff::tz::TimeZone;
use serde::Deserialize;
use url::Url;

/// Text that is never printed. It is checked after parsing, because a parse error quotes its input.
#[derive(Clone, Deserialize)]
pub struct Secret(String);

impl Secret {
    /// A secret that was read from a file usually ends in a newline.
    pub fn reveal(&self) -> &str {
        self.0.trim()
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

// What both servers and client commands use.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Connection")]
pub struct CommonSettings {
    /// A TOML file of settings and site details
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A bearer token; a server gives it every permission [default: the one in the data folder]
    #[arg(long, global = true)]
    pub token: Option<Secret>,
    /// Where embedded mode keeps its database and token
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        default_value = "./diptych-data"
    )]
    pub data_dir: PathBuf,
    /// The draft service [default: this process, or http://127.0.0.1:50051 for a client]
    #[arg(long, global = true, value_name = "URL", value_parser = origin)]
    pub draft_url: Option<Url>,
    /// The publish service
    #[arg(long, global = true, value_name = "URL", value_parser = origin)]
    pub publish_url: Option<Url>,
    /// The renderer service
    #[arg(long, global = true, value_name = "URL", value_parser = origin)]
    pub renderer_url: Option<Url>,
    /// The reader service
    #[arg(long, global = true, value_name = "URL", value_parser = origin)]
    pub reader_url: Option<Url>,
    /// A PEM certificate, for the gRPC listener to serve TLS with and to show to https peers
    #[arg(long, global = true, value_name = "FILE")]
    pub grpc_tls_cert: Option<PathBuf>,
    /// Its key
    #[arg(long, global = true, value_name = "FILE")]
    pub grpc_tls_key: Option<PathBuf>,
    /// The authority that https peers are checked against [default: the system's]
    #[arg(long, global = true, value_name = "FILE")]
    pub grpc_tls_ca: Option<PathBuf>,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Server")]
pub struct ServerSettings {
    /// Public pages
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,
    /// Health, metrics and the JSON API
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8081", value_parser = address)]
    pub admin_listen: SocketAddr,
    /// This process's gRPC services
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:50051", value_parser = address)]
    pub grpc_listen: SocketAddr,
    /// Moves health and metrics to a port of their own
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub ops_listen: Option<SocketAddr>,
    /// Serves preview links, and nothing else, on a port of their own
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub preview_listen: Option<SocketAddr>,
    /// The origin at which outsiders reach that port [default: from --preview-listen]
    #[arg(long, value_name = "URL", value_parser = origin)]
    pub preview_url: Option<Url>,
    /// The origin at which people reach the console [default: http and the request's host]
    #[arg(long, value_name = "URL", value_parser = origin)]
    pub admin_url: Option<Url>,
    /// The OpenID Connect provider that people sign in with, exactly as its tokens name it
    #[arg(long, value_name = "URL")]
    pub oidc_issuer: Option<String>,
    /// The console's client ID there
    #[arg(long, value_name = "ID")]
    pub oidc_client_id: Option<String>,
    /// Its secret, which only a gateway needs [default: a public client]
    #[arg(long, value_name = "SECRET")]
    pub oidc_client_secret: Option<Secret>,
    /// Scopes to ask for beside openid, separated by commas
    #[arg(
        long,
        value_name = "SCOPE",
        value_delimiter = ',',
        default_value = "profile,email"
    )]
    pub oidc_scopes: Vec<String>,
    /// Whether a draft goes live only once a second person has approved it
    #[arg(long, value_name = "BOOL", default_value = "false", num_args = 0..=1, default_missing_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub require_approval: bool,
    /// Refuse gRPC callers that have no certificate from this authority
    #[arg(long, value_name = "FILE")]
    pub grpc_tls_client_ca: Option<PathBuf>,
    /// A TOML file of more [[tokens]] and [[access]] rules, read again when it changes
    #[arg(long, value_name = "FILE")]
    pub tokens_file: Option<PathBuf>,
    /// A TOML file of more [[purge]] and [[webhooks]]
    #[arg(long, value_name = "FILE")]
    pub targets_file: Option<PathBuf>,
    /// How long to go on serving after SIGTERM, while unready [default: not at all]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub shutdown_delay: Option<Duration>,
    /// How long an HTTP connection may go without a request; set it above a load balancer's own
    #[arg(long, value_name = "TIME", default_value = "20s", value_parser = duration)]
    pub idle_timeout: Duration,
    /// The origin of canonical URLs [default: from --listen]
    #[arg(long, value_name = "URL", value_parser = origin)]
    pub base_url: Option<Url>,
    /// MongoDB [default: SQLite in the data folder]
    #[arg(long, value_name = "URL")]
    pub mongo_url: Option<Secret>,
    /// Redis [default: a cache in this process]
    #[arg(long, value_name = "URL")]
    pub redis_url: Option<Secret>,
    /// A file:// or s3:// home for archived snapshots and media [default: the database]
    #[arg(long, value_name = "URL")]
    pub blob_url: Option<Secret>,
    /// Where a reader keeps its search index [default: the data folder, or memory with MongoDB]
    #[arg(long, value_name = "DIR")]
    pub search_dir: Option<PathBuf>,
    /// Varnish servers to purge, separated by commas
    #[arg(long, value_name = "URL", value_delimiter = ',', value_parser = origin)]
    pub varnish_url: Vec<Url>,
    /// A receiver of Standard Webhooks
    #[arg(long, value_name = "URL")]
    pub webhook_url: Option<Secret>,
    /// Its signing secret: whsec_ and base64
    #[arg(long, value_name = "SECRET")]
    pub webhook_secret: Option<Secret>,
    /// The secret that this one replaces; deliveries are signed with both
    #[arg(long, value_name = "SECRET")]
    pub webhook_previous_secret: Option<Secret>,
    /// Whether it gets review events too
    #[arg(long, value_name = "BOOL", default_value = "false", num_args = 0..=1, default_missing_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub webhook_reviews: bool,
    #[command(flatten)]
    pub kafka: super::KafkaSettings,
    /// How long an event can still be delivered
    #[arg(long, value_name = "TIME", default_value = "7d", value_parser = duration)]
    pub event_retention: Duration,
    /// How long a snapshot that was never released is kept
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = duration)]
    pub archive_grace: Duration,
    /// Whether an edition needs a source to be published
    #[arg(long, value_name = "BOOL", default_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub require_sources: bool,
    /// Whether the public is told when an article was published and revised
    #[arg(long, value_name = "BOOL", default_value = "false", num_args = 0..=1, default_missing_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub dates: bool,
    /// Whether feeds carry the text of articles, beside their descriptions
    #[arg(long, value_name = "BOOL", default_value = "false", num_args = 0..=1, default_missing_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub full_feeds: bool,
    /// The zone that dates are shown in, such as Asia/Shanghai
    #[arg(long, value_name = "ZONE", default_value = "UTC", value_parser = time_zone)]
    pub time_zone: TimeZone,

    /// Whether an article may declare that it has only some of the editions
    #[arg(long, value_name = "BOOL", default_value = "false", num_args = 0..=1, default_missing_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub allow_untranslated: bool,

    /// Locales that have live editions and are left out on purpose, separated by commas
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub retired_locales: Vec<String>,

    /// Hosts whose pages a body may hold in an iframe, separated by commas
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = host)]
    pub embed_hosts: Vec<String>,

    /// Directives to add to the Content-Security-Policy of pages, like "script-src https://example.org"
    #[arg(long, value_name = "DIRECTIVES", value_parser = directives)]
    pub extend_csp: Option<String>,

    /// A folder of templates, static files and strings that replace the built-in ones
    #[arg(long, value_name = "DIR", visible_alias = "theme")]
    pub theme_dir: Option<PathBuf>,
    /// The memory that a gateway may spend on pages, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 256)]
    pub cache_mib: u32,
    /// The longest that a page stays cached, in memory or in Redis
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = duration)]
    pub cache_max_age: Duration,
    /// How long a CDN may keep a page [default: 24h with a purge target, else not at all]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub edge_ttl: Option<Duration>,
    /// Requests of one kind in progress on one listener, past which more are refused
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = clap::value_parser!(u16).range(1..))]
    pub max_in_flight: u16,
    /// An OTLP collector for traces [default: OTEL_EXPORTER_OTLP_ENDPOINT, or none]
    #[arg(long, value_name = "URL", value_parser = origin)]
    pub otlp_url: Option<Url>,
    /// The form of the log on standard error
    #[arg(
        long,
        value_name = "FORMAT",
        default_value = "text",
        ignore_case = true
    )]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replace("localhost:", "127.0.0.1:")
        .parse()
        .map_err(|_| "must be an IP address and a port, like 127.0.0.1:8080")
}

fn origin(text: &str) -> Result<Url, &'static str> {
    let is_origin = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.as_str() == format!("{}/", url.origin().ascii_serialization())
    };
    Url::parse(text.trim())
        .ok()
        .filter(is_origin)
        .ok_or("must be http(s)://host[:port], with no path")
}

fn time_zone(text: &str) -> Result<TimeZone, &'static str> {
    TimeZone::get(text.trim()).map_err(|_| "must be a name like Asia/Shanghai or UTC")
}

/// A host, or an https origin.
fn host(text: &str) -> Result<String, &'static str> {
    let bare = text
        .trim()
        .trim_start_matches("https://")
        .trim_end_matches('/');
    let is_plain = |host: &String| {
        host.bytes()
            .all(|b| b.is_ascii_alphanumeric() || matches!(b, b'.' | b'-'))
    };
    let host = url::Host::parse(bare).ok().map(|host| host.to_string());
    host.filter(is_plain)
        .ok_or("must be a host like www.youtube-nocookie.com, with no port, path or wildcard")
}

/// A settings file may spread them over several lines.
fn directives(text: &str) -> Result<String, &'static str> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_name = |name: &str| name.bytes().all(|b| b.is_ascii_alphabetic() || b == b'-');
    let mut names = text
        .split(';')
        .filter_map(|directive| directive.split_whitespace().next());
    let is_valid =
        names.all(is_name) && text.bytes().all(|b| matches!(b, b' '..=b'~') && b != b',');
    is_valid.then_some(text).ok_or("must be directives separated by semicolons, like \"script-src https://example.org; connect-src https://example.org\"")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    const YEAR: Duration = Duration::from_secs(366 * 24 * 3600);
    let in_hours = |span: jiff::Span| {
        span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())
            .ok()
    };
    let duration = text
        .to_lowercase()
        .parse()
        .ok()
        .and_then(in_hours)
        .and_then(|signed| signed.try_into().ok());
    duration
        .filter(|d: &Duration| !d.is_zero() && *d <= YEAR)
        .ok_or("must be a time like 30s, 10m, 1h or 7d, up to a year")
}
