//! Something that an import has to say about one file.

use std::fmt;

use diptych_client::Exit;
use serde::Serialize;

use crate::syntax::Loss;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    Failed,
    Conflict,
    Unapproved,
    Undecided,
    StillLive,
    Replaced,
    NotPublished,
    Hidden,
    Address,
    ShownSyntax,
    MissingText,
    UnknownSyntax,
    MissingImage,
    DeadLink,
    Skipped,
    Detail,
    Drift,
    Rendering,
    RemovedAttribute,
}

impl Cause {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Failed => "Failed",
            Self::Conflict => "Changed on both sides",
            Self::Unapproved => "Saved, but not yet approved",
            Self::Undecided => "Left for the launch to decide",
            Self::StillLive => "Hidden in the files, but still live",
            Self::Replaced => "Articles of another folder that are replaced",
            Self::NotPublished => "Not published",
            Self::Hidden => "Kept from the public, as on the old site",
            Self::Address => "Old addresses that cannot be kept",
            Self::ShownSyntax => "Syntax that readers will see",
            Self::MissingText => "Text that is missing",
            Self::UnknownSyntax => {
                "Unknown shortcodes and components, which a mappings file can explain"
            }
            Self::MissingImage => "Images that are missing",
            Self::DeadLink => "Links that lead nowhere",
            Self::Skipped => "Files that are skipped",
            Self::Detail => "Details that are left out",
            Self::Drift => "Translations that are behind",
            Self::Rendering => "Parts that are shown differently",
            Self::RemovedAttribute => "HTML attributes that are removed",
        }
    }
}

impl From<Loss> for Cause {
    fn from(loss: Loss) -> Self {
        match loss {
            Loss::Shown => Self::ShownSyntax,
            Loss::Unknown => Self::UnknownSyntax,
            Loss::Missing => Self::MissingText,
            Loss::Link => Self::DeadLink,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Note {
    pub file: String,
    pub line: Option<usize>,
    severity: &'static str,
    pub cause: Cause,
    pub message: String,
    #[serde(skip)]
    pub exit: Exit,
}

impl Note {
    pub fn new(cause: Cause, file: &str, line: Option<usize>, message: impl Into<String>) -> Self {
        let (severity, exit) = match cause {
            Cause::Failed => ("error", Exit::Invalid),
            Cause::Unapproved => ("error", Exit::Conflict),
            Cause::Conflict => ("conflict", Exit::Conflict),
            _ => ("warning", Exit::Done),
        };
        Self {
            file: file.into(),
            line,
            severity,
            cause,
            message: message.into(),
            exit,
        }
    }

    pub fn error(file: &str, line: Option<usize>, message: impl Into<String>) -> Self {
        Self::new(Cause::Failed, file, line, message)
    }

    /// Whether it makes the command fail.
    pub fn fails(&self, is_strict: bool) -> bool {
        is_strict || self.exit != Exit::Done
    }

    /// A failure that makes the command end with this code.
    pub fn failure(
        exit: Exit,
        file: &str,
        line: Option<usize>,
        message: impl Into<String>,
    ) -> Self {
        let cause = if exit == Exit::Conflict {
            Cause::Conflict
        } else {
            Cause::Failed
        };
        Self {
            exit,
            ..Self::new(cause, file, line, message)
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let text = format!("{}{line}: {}: {}", self.file, self.severity, self.message);
        // It quotes files, which must not steer a terminal or a CI job's log.
        f.write_str(&text.replace(char::is_control, " "))
    }
}
