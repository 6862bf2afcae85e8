//! What to do with one imported article, decided from its files and the server's copy. Nothing here does it.

use diptych_article::{Annotations, Draft, Head, Locale, State};
use diptych_proto as pb;
use diptych_wire::FromWire;

use crate::{article::Article, report::Action};

/// The annotations in which an import leaves the digests of what it read, and of what it saved. They
/// differ when the topic's names came from the server.
const READ: &str = "import.files";
const SAVED: &str = "import.draft";

pub fn digest(draft: &Draft) -> String {
    draft.digest().to_string()
}

/// An article as the server has it. The default is one that does not exist.
#[derive(Default)]
pub struct ServerCopy {
    pub head: Head,
    pub draft: Option<Draft>,
    pub annotations: Annotations,
    pub is_rolled_back: bool,
    pub is_scheduled: bool,
}

impl From<pb::GetArticleResponse> for ServerCopy {
    fn from(found: pb::GetArticleResponse) -> Self {
        Self {
            head: Head {
                state: State::parse("state", &found.state).unwrap_or_default(),
                draft_revision: found.draft_revision,
                published_revision: found.published_revision,
                state_revision: found.state_revision,
            },
            draft: Some(found.draft.unwrap_or_default().to_model()),
            annotations: found.annotations,
            is_rolled_back: found.rolled_back,
            is_scheduled: found.schedule.is_some(),
        }
    }
}

/// What an article's files come to.
pub struct LocalCopy<'a> {
    /// The files' draft, with what only the server could add.
    pub draft: Draft,
    /// The digest of the draft as the files alone give it.
    pub read_digest: String,
    /// The digest of the draft that `export` wrote the files from, if it did.
    pub exported_digest: Option<&'a str>,
}

impl LocalCopy<'_> {
    /// The server's annotations, with the digests by which the next import tells what has changed.
    pub fn annotations(&self, server: &ServerCopy) -> Annotations {
        let mut annotations = server.annotations.clone();
        annotations.insert(READ.into(), self.read_digest.clone());
        annotations.insert(SAVED.into(), digest(&self.draft));
        annotations
    }
}

pub fn action(local: &LocalCopy<'_>, server: &ServerCopy) -> Action {
    let Some(server_digest) = server.draft.as_ref().map(digest) else {
        return Action::Created;
    };
    let unchanged = |annotation: &str, digest: &String| UnchangedSince {
        import: server.annotations.get(annotation) == Some(digest),
        export: local.exported_digest == Some(digest),
    };
    decide(
        server_digest == digest(&local.draft),
        unchanged(READ, &local.read_digest),
        unchanged(SAVED, &server_digest),
    )
}

/// Whether each side is still as the last import left it, and as an export found it.
#[derive(Clone, Copy, Default)]
struct UnchangedSince {
    import: bool,
    export: bool,
}

fn decide(are_equal: bool, files: UnchangedSince, server: UnchangedSince) -> Action {
    match () {
        () if are_equal => Action::Unchanged,
        () if files.import => Action::Kept,
        () if server.import || server.export => Action::Updated,
        () if files.export => Action::Kept,
        () => Action::Conflict,
    }
}

pub enum Publication {
    Due,
    /// The draft is live already, or `--publish` was not given.
    NotNeeded,
    /// The draft is not published, and this warning says why.
    HeldBack(String),
}

/// Whether to publish a draft that equals the files.
pub fn publication(
    article: &Article,
    server: &ServerCopy,
    locales: &[Locale],
    is_asked: bool,
) -> Publication {
    let missing = locales
        .iter()
        .find(|locale| !article.pages.contains_key(&locale.code));
    if let Some(Locale { code, .. }) = missing {
        return Publication::HeldBack(format!(
            "has no counterpart in \"{code}\", so it is only a draft"
        ));
    }
    let why_not = if !is_asked {
        return Publication::NotNeeded;
    } else if server.head.state == State::Unpublished {
        "was withdrawn on the server, so it is not published again"
    } else if server.is_rolled_back {
        "was rolled back on the server, so it is not published again until it changes"
    } else if article
        .pages
        .values()
        .any(|page| page.matter.is_set("draft"))
    {
        "is marked as a draft, so it is not published"
    } else if server.is_scheduled {
        "is scheduled on the server, so it is not published now"
    } else if server.head.has_unpublished_changes() {
        return Publication::Due;
    } else {
        return Publication::NotNeeded;
    };
    Publication::HeldBack(why_not.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unedited_draft_is_replaced() {
        let changed = UnchangedSince::default();
        let imported = UnchangedSince {
            import: true,
            export: false,
        };
        let exported = UnchangedSince {
            import: false,
            export: true,
        };
        for (files, server, expected) in [
            (changed, imported, Action::Updated),
            (changed, exported, Action::Updated),
            (imported, changed, Action::Kept),
            (exported, changed, Action::Kept),
            (imported, exported, Action::Kept),
            (changed, changed, Action::Conflict),
        ] {
            assert_eq!(decide(false, files, server), expected);
            assert_eq!(decide(true, files, server), Action::Unchanged);
        }
    }
}
