//! What the public listener measures. Each series is looked up once, since a cached page has no time for more.

use std::time::Duration;

use diptych_runtime::metrics::{self, Counter, Family, Gauge, Histogram};
use http::StatusCode;

pub struct Metrics {
    answers: [Counter; 4],
    time: Histogram,
    pub cache_up: Gauge,
}

impl Metrics {
    pub fn register() -> Self {
        let answers = metrics::register(
            "public_requests",
            "Requests to the public listener",
            Family::<Counter>::default(),
        );
        let time = Histogram::new([
            0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0,
        ]);
        Self {
            answers: ["2xx", "3xx", "4xx", "5xx"].map(|status| {
                answers
                    .get_or_create(&vec![("status", status.into())])
                    .clone()
            }),
            time: metrics::register(
                "public_request_duration_seconds",
                "Time to answer one of them",
                time,
            ),
            cache_up: metrics::register(
                "cache_up",
                "Whether this gateway reaches Redis",
                Gauge::default(),
            ),
        }
    }

    pub fn record(&self, status: StatusCode, elapsed: Duration) {
        self.answers[usize::from(status.as_u16() / 100).clamp(2, 5) - 2].inc();
        self.time.observe(elapsed.as_secs_f64());
    }
}
