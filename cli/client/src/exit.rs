//! How a command ends: its exit code, and what it says if it failed.

use std::process::ExitCode;

use diptych_wire::Problem;

use crate::output::{describe, describe_member, say};

/// When several apply, the highest is the one to deal with first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    #[default]
    Done,
    Invalid,
    Usage,
    Conflict,
    Denied,
    Unavailable,
}

impl Exit {
    pub const HELP: &str = "Exit codes: 0 done, 1 invalid content, 2 usage, 3 conflict, 4 authentication, 5 unavailable (run it again).";

    pub fn of(problem: &Problem) -> Self {
        match problem.http_status().as_u16() {
            401 | 403 => Self::Denied,
            409 => Self::Conflict,
            500.. => Self::Unavailable,
            _ => Self::Invalid,
        }
    }

    /// For the reason that one member of a launch is refused with, which is empty if it is not.
    pub fn of_member(reason: &str) -> Self {
        match reason {
            "" => Self::Done,
            "APPROVAL_REQUIRED" => Self::Conflict,
            _ if reason.ends_with("_STALE") || reason.ends_with("_PUBLISHED") => Self::Conflict,
            _ => Self::Invalid,
        }
    }

    pub fn report(error: &anyhow::Error, json: bool) -> Self {
        let Some(problem) = error.downcast_ref::<Problem>() else {
            eprintln!("error: {error:#}");
            return Self::Usage;
        };
        let members = &problem.detail.members;
        match (json, &problem.detail.violations[..]) {
            (true, _) => say(format!("{:#}", problem.to_json())),
            (false, _) if !members.is_empty() => {
                eprintln!("error: {}: nothing went live", problem.reason);
                members
                    .iter()
                    .flat_map(describe_member)
                    .for_each(|line| eprintln!("  {line}"));
            }
            (false, []) => eprintln!("error: {error:#}"),
            (false, violations) => {
                eprintln!("error: {}", problem.reason);
                violations
                    .iter()
                    .for_each(|violation| eprintln!("  {}", describe(violation)));
            }
        }
        Self::of(problem)
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
