//! What a worker does next for one consumer, and how a failure is waited out.

use std::time::Duration;

use diptych_store::Progress;
use jiff::Timestamp;

use super::source::Waiting;
use crate::consumers::DeliveryError;

const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// The most that a consumer may ask to be left alone for.
const LONGEST_REQUESTED: Duration = Duration::from_secs(600);

pub enum Step {
    Wait,
    /// The entry at this position, and perhaps later ones, have passed the retention.
    SkipExpired {
        from: u64,
    },
    /// The backlog, or else the wipe that is pending.
    Deliver,
}

pub fn can_deliver(progress: &Progress, now: Timestamp) -> bool {
    now >= progress.busy_until && !progress.disabled
}

/// `oldest` is the first entry of the backlog. What was logged before `horizon` can no longer be delivered.
pub fn decide(
    progress: &Progress,
    oldest: Option<&Waiting>,
    now: Timestamp,
    horizon: Timestamp,
) -> Step {
    match oldest {
        _ if now < progress.busy_until => Step::Wait,
        Some(oldest) if oldest.logged_at < horizon => Step::SkipExpired {
            from: oldest.position,
        },
        _ if progress.disabled => Step::Wait,
        None if !progress.wipe => Step::Wait,
        _ => Step::Deliver,
    }
}

/// Has a CDN purged when gateways with new templates appear, and again when the old ones have gone.
/// True if the progress must be stored: for that reason, or because it never has been.
pub fn note_bundle(progress: &mut Progress, bundle: String) -> bool {
    let has_changed = !bundle.is_empty() && bundle != progress.bundle;
    if has_changed {
        progress.wipe = true;
        progress.bundle = bundle;
    }
    has_changed || progress.version == 0
}

pub fn back_off(progress: &mut Progress, error: DeliveryError) {
    let DeliveryError {
        cause,
        retry_after,
        is_final,
    } = error;
    if progress.failures == 0 || is_final {
        tracing::warn!(cause, "a delivery failed");
    }
    let doubled = FIRST_RETRY.saturating_mul(2u32.saturating_pow(progress.failures));
    // Senders that failed together do not come back together.
    let wait = doubled
        .min(LONGEST_RETRY)
        .mul_f64(rand::random_range(0.75..=1.0))
        .max(retry_after.min(LONGEST_REQUESTED));
    let now = Timestamp::now();
    progress.busy_until = now + wait;
    progress.failures = progress.failures.saturating_add(1);
    progress.disabled = is_final;
    progress.last_error = Some((now, format!("{cause:.500}")));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_vary_and_are_never_shorter_than_asked_for() {
        let wait = |retry_after| {
            let mut progress = Progress {
                failures: 20,
                ..Progress::default()
            };
            let error = DeliveryError {
                retry_after,
                ..anyhow::anyhow!("down").into()
            };
            back_off(&mut progress, error);
            let (failed_at, _) = progress.last_error.unwrap();
            progress.busy_until.duration_since(failed_at).as_millis()
        };
        let waits = std::collections::BTreeSet::from([(); 20].map(|()| wait(Duration::ZERO)));
        assert!(waits.len() > 1 && waits.iter().all(|wait| (7500..=10_000).contains(wait)));
        assert_eq!(wait(Duration::from_secs(30)), 30_000);
    }
}
