//! Structured logs, and traces that cross processes in W3C `traceparent` headers.

use std::collections::HashMap;

use http::HeaderMap;
use opentelemetry::{
    propagation::TextMapPropagator,
    trace::{TraceContextExt, TracerProvider},
};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Level, Span};
use tracing_appender::non_blocking::WorkerGuard;
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{FilterExt, Targets},
    fmt,
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

use crate::{
    log,
    otlp::{self, variable},
    settings::{LogFormat, ServerSettings},
};

pub struct Telemetry {
    traces: SdkTracerProvider,
    log: WorkerGuard,
}

impl Telemetry {
    /// Spans get IDs even with nowhere to send them, because logs and errors quote the trace ID.
    pub fn start(service: &str, settings: &ServerSettings) -> anyhow::Result<Self> {
        let mut resource = Resource::builder();
        if variable("OTEL_SERVICE_NAME").is_none()
            && !variable("OTEL_RESOURCE_ATTRIBUTES")
                .is_some_and(|all| all.contains("service.name="))
        {
            resource = resource.with_service_name(service.to_owned());
        }
        let mut provider = SdkTracerProvider::builder().with_resource(resource.build());
        if let Some(exporter) = otlp::exporter(settings.otlp_url.as_ref())? {
            provider = provider.with_batch_exporter(exporter);
        }
        let provider = provider.build();

        let (stderr, log) = log::Stderr::start();
        let logs = fmt::layer().with_writer(stderr).with_ansi(false);
        let logs = match settings.log_format {
            LogFormat::Text => logs.with_target(false).boxed(),
            LogFormat::Json => logs.json().flatten_event(true).boxed(),
        };
        let level = EnvFilter::try_from_default_env()
            .unwrap_or_else(|_| EnvFilter::new("warn,diptych=info"));
        let traces = tracing_opentelemetry::layer().with_tracer(provider.tracer("diptych"));
        tracing_subscriber::registry()
            .with(logs.with_filter(level.and(log::Throttle::default())))
            .with(traces.with_filter(Targets::new().with_target("diptych", Level::INFO)))
            .try_init()?;
        Ok(Self {
            traces: provider,
            log,
        })
    }

    /// Sends the spans and log lines that are still buffered.
    pub async fn flush(self) {
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || self.traces.shutdown()).await {
            tracing::warn!(%error, "could not send the last spans");
        }
        // Nobody may be reading standard error.
        let written = tokio::task::spawn_blocking(move || drop(self.log));
        drop(tokio::time::timeout(std::time::Duration::from_secs(2), written).await);
    }
}

const TRACE_HEADERS: [&str; 2] = ["traceparent", "tracestate"];

pub fn inject(headers: &mut HeaderMap) {
    let mut fields = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut fields);
    for name in TRACE_HEADERS {
        if let Some(Ok(value)) = fields
            .get(name)
            .filter(|value| !value.is_empty())
            .map(|value| value.parse())
        {
            headers.insert(name, value);
        }
    }
}

/// The current span, for work that follows from it later.
pub fn traceparent() -> Option<String> {
    let mut fields = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut fields);
    fields.remove(TRACE_HEADERS[0])
}

/// Links a new trace to those that it follows from, and fills in its `trace_id` field for the logs.
pub fn follow<'a>(span: &Span, traceparents: impl Iterator<Item = &'a str>) {
    for parent in traceparents {
        let context = TraceContextPropagator::new().extract(&HashMap::from([(
            TRACE_HEADERS[0].to_owned(),
            parent.to_owned(),
        )]));
        span.add_link(context.span().span_context().clone());
    }
    record_id(span);
}

fn record_id(span: &Span) {
    span.record(
        "trace_id",
        tracing::field::display(span.context().span().span_context().trace_id()),
    );
}

/// Makes `span` a child of the caller's, and fills in its `trace_id` field for the logs.
pub fn continue_trace(span: &Span, headers: &HeaderMap) {
    let field = |name: &str| {
        Some((
            name.to_owned(),
            headers.get(name)?.to_str().ok()?.to_owned(),
        ))
    };
    let fields: HashMap<_, _> = TRACE_HEADERS.into_iter().filter_map(field).collect();
    if span
        .set_parent(TraceContextPropagator::new().extract(&fields))
        .is_ok()
    {
        record_id(span);
    }
}
