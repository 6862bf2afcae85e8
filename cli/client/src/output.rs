//! What a command prints.

use std::{fmt::Display, io::Write};

use diptych_proto as pb;

/// Users' text must not steer the terminal, and a closed pipe, as after `| head`, is no failure.
pub fn say(text: impl Display) {
    let is_steering = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    let text = text.to_string().replace(is_steering, "\u{fffd}");
    writeln!(std::io::stdout(), "{text}").ok();
}

pub fn describe(violation: &pb::Violation) -> String {
    let line = violation
        .line
        .map(|line| format!(", line {line},"))
        .unwrap_or_default();
    format!("{}{line} {}", violation.field, violation.description)
}
