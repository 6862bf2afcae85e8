//! Logs the start of an outage, and not each turn of a loop during it.

use std::fmt::Display;

#[derive(Default)]
pub struct OutageLog {
    is_failing: bool,
}

impl OutageLog {
    pub fn check<T>(&mut self, who: &str, result: Result<T, impl Display>) -> Option<T> {
        if let (false, Err(error)) = (self.is_failing, &result) {
            tracing::warn!(%error, "{who} cannot use the store");
        }
        self.is_failing = result.is_err();
        result.ok()
    }
}
