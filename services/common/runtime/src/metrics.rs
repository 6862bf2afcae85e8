//! This process's Prometheus metrics. Every label takes one of a fixed set of values.

use std::{
    sync::{LazyLock, Mutex, PoisonError},
    time::Duration,
};

pub use prometheus_client::metrics::{counter::Counter, gauge::Gauge, histogram::Histogram};
use prometheus_client::{
    metrics::{family, histogram::exponential_buckets},
    registry::{Metric, Registry},
};

pub type Family<M> = family::Family<Vec<(&'static str, String)>, M>;

static REGISTRY: LazyLock<Mutex<Registry>> =
    LazyLock::new(|| Mutex::new(Registry::with_prefix("diptych")));

pub fn register<M: Metric + Clone>(name: &str, help: &str, metric: M) -> M {
    REGISTRY
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .register(name, help, metric.clone());
    metric
}

/// Histograms for times from a millisecond to a minute.
pub fn times() -> Family<Histogram> {
    Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 2.0, 17)))
}

/// Every metric, in the OpenMetrics text format.
pub fn encode() -> String {
    let mut text = String::new();
    let registry = REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
    // Writing to a string cannot fail.
    prometheus_client::encoding::text::encode(&mut text, &registry).unwrap_or_default();
    text
}

pub(crate) fn record_request(method: String, code: String, elapsed: Duration) {
    static COUNT: LazyLock<Family<Counter>> =
        LazyLock::new(|| register("requests", "API requests answered", Family::default()));
    static TIME: LazyLock<Family<Histogram>> = LazyLock::new(|| {
        register(
            "request_duration_seconds",
            "Time to answer an API request",
            times(),
        )
    });
    static CONFLICTS: LazyLock<Counter> = LazyLock::new(|| {
        register(
            "conflicts",
            "Writes refused for a stale revision",
            Counter::default(),
        )
    });
    CONFLICTS.inc_by((code == "Aborted").into());
    TIME.get_or_create(&vec![("method", method.clone())])
        .observe(elapsed.as_secs_f64());
    COUNT
        .get_or_create(&vec![("method", method), ("code", code)])
        .inc();
}
