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

/// Why one member of a launch is refused.
pub fn describe_member(member: &pb::RefusedMember) -> Vec<String> {
    let mut summary = format!("{}: {}", member.slug, member.reason);
    if let Some(state_revision) = member.state_revision {
        summary += &format!(
            ": it has draft revision {}, published revision {}, state revision {state_revision}",
            member.draft_revision(),
            member.published_revision()
        );
    }
    let violations = member.violations.iter();
    let details = violations.map(|violation| format!("  {}", describe(violation)));
    [summary].into_iter().chain(details).collect()
}
