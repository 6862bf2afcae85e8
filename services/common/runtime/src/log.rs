//! The log can neither block the process nor grow with a flood. What it leaves out is counted.

use std::{
    collections::HashMap,
    io::{self, Write},
    sync::{LazyLock, Mutex, PoisonError, atomic::Ordering},
    time::{Duration, Instant},
};

use tracing::{Event, Level, Metadata, callsite::Identifier, level_filters::LevelFilter};
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{
    fmt::MakeWriter,
    layer::{Context, Filter},
};

use crate::metrics::{self, Counter, Family};

const MAX_QUEUED_LINES: usize = 1024;
/// The most warnings or errors that one place in the code may log in a second.
const MAX_LINES_A_SECOND: u32 = 10;

static DROPPED: LazyLock<Family<Counter>> = LazyLock::new(|| {
    metrics::register(
        "log_lines_dropped",
        "Log lines that were left out",
        Family::default(),
    )
});

fn dropped(cause: &str) -> Counter {
    DROPPED
        .get_or_create(&vec![("cause", cause.into())])
        .clone()
}

/// Standard error, written by a thread of its own. While nobody reads it, lines are dropped.
#[derive(Clone)]
pub struct Stderr {
    queue: NonBlocking,
    dropped: Counter,
}

impl Stderr {
    /// Dropping the guard writes what is queued.
    pub fn start() -> (Self, WorkerGuard) {
        let builder = NonBlockingBuilder::default()
            .buffered_lines_limit(MAX_QUEUED_LINES)
            .lossy(true);
        let (queue, guard) = builder.finish(io::stderr());
        (
            Self {
                queue,
                dropped: dropped("blocked"),
            },
            guard,
        )
    }
}

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let written = self.queue.write(line);
        let so_far = self.queue.error_counter().dropped_lines();
        self.dropped
            .inner()
            .fetch_max(so_far as u64, Ordering::Relaxed);
        written
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl MakeWriter<'_> for Stderr {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        self.clone()
    }
}

/// When each place's current second began, and its lines since.
#[derive(Default)]
pub struct Throttle(Mutex<HashMap<Identifier, (Instant, u32)>>);

impl<S> Filter<S> for Throttle {
    fn enabled(&self, _: &Metadata<'_>, _: &Context<'_, S>) -> bool {
        true
    }

    /// The subscriber does not expect a line to be dropped that was always wanted.
    fn callsite_enabled(&self, place: &'static Metadata<'static>) -> tracing::subscriber::Interest {
        if *place.level() > Level::WARN {
            tracing::subscriber::Interest::always()
        } else {
            tracing::subscriber::Interest::sometimes()
        }
    }

    /// Without a hint here, the libraries' debug lines would each be built and then filtered out.
    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::TRACE)
    }

    fn event_enabled(&self, event: &Event<'_>, _: &Context<'_, S>) -> bool {
        if *event.metadata().level() > Level::WARN {
            return true;
        }
        let mut places = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (began, lines) = places
            .entry(event.metadata().callsite())
            .or_insert((Instant::now(), 0));
        if began.elapsed() > Duration::from_secs(1) {
            *began = Instant::now();
            *lines = 0;
        }
        *lines = lines.saturating_add(1);
        if *lines > MAX_LINES_A_SECOND {
            dropped("repeated").inc();
        }
        *lines <= MAX_LINES_A_SECOND
    }
}
