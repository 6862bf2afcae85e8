//! Structured logs, and traces that cross processes in W3C `traceparent` headers.

use std::collections::HashMap;

use http::HeaderMap;
use opentelemetry::{
    propagation::TextMapPropagator,
    trace::{TraceContextExt, TracerProvider},
};
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Level, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{
    EnvFilter, Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt,
};

use crate::settings::{LogFormat, ServerSettings};

pub struct Telemetry(SdkTracerProvider);

impl Telemetry {
    /// Spans get IDs even with nowhere to send them, because logs and errors quote the trace ID.
    pub fn start(service: &str, settings: &ServerSettings) -> anyhow::Result<Self> {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let mut resource = Resource::builder();
        if !is_set("OTEL_SERVICE_NAME") {
            resource = resource.with_service_name(service.to_owned());
        }
        let mut provider = SdkTracerProvider::builder().with_resource(resource.build());
        let exporter = SpanExporter::builder().with_tonic();
        if let Some(url) = &settings.otlp_url {
            provider = provider.with_batch_exporter(exporter.with_endpoint(url.as_str()).build()?);
        } else if is_set("OTEL_EXPORTER_OTLP_ENDPOINT") || is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
            provider = provider.with_batch_exporter(exporter.build()?);
        }
        let provider = provider.build();

        let logs = fmt::layer().with_writer(std::io::stderr).with_ansi(false);
        let logs = match settings.log_format {
            LogFormat::Text => logs.with_target(false).boxed(),
            LogFormat::Json => logs.json().flatten_event(true).boxed(),
        };
        let level = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("warn,diptych=info"));
        let traces = tracing_opentelemetry::layer().with_tracer(provider.tracer("diptych"));
        tracing_subscriber::registry()
            .with(logs.with_filter(level))
            .with(traces.with_filter(Targets::new().with_target("diptych", Level::INFO)))
            .try_init()?;
        Ok(Self(provider))
    }

    /// Sends the spans that are still buffered.
    pub async fn flush(self) {
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || self.0.shutdown()).await {
            tracing::warn!(%error, "could not send the last spans");
        }
    }
}

const TRACE_HEADERS: [&str; 2] = ["traceparent", "tracestate"];

pub fn inject(headers: &mut HeaderMap) {
    let mut fields = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut fields);
    for name in TRACE_HEADERS {
        if let Some(Ok(value)) = fields.get(name).filter(|value| !value.is_empty()).map(|value| value.parse())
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

/// Makes `span` a child of the caller's, and fills in its `trace_id` field for the logs.
pub fn continue_trace(span: &Span, headers: &HeaderMap) {
    let field = |name: &str| Some((name.to_owned(), headers.get(name)?.to_str().ok()?.to_owned()));
    let fields: HashMap<_, _> = TRACE_HEADERS.into_iter().filter_map(field).collect();
    if span.set_parent(TraceContextPropagator::new().extract(&fields)).is_ok() {
        span.record("trace_id", tracing::field::display(span.context().span().span_context().trace_id()));
    }
}
