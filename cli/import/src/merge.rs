//! No lost edit: the files' draft and the server's become one, part by part. A part comes from the side that has changed it.

use std::collections::BTreeSet;

use diptych_article::{Details, Draft, Edition};
use serde::Serialize;

use crate::record::{Digests, short_digest};

/// What both sides were when they last agreed.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    Recorded(&'a Digests),
    /// The server's draft has not changed since.
    Server,
    /// The files have not.
    Files,
}

/// Which of the server's edits give way to the files.
#[derive(Clone, Copy, PartialEq)]
pub enum Overwrite {
    Nothing,
    /// All but other editions' text, and details of which the files say nothing.
    Conflicts,
    /// The text of every edition too.
    AllText,
}

#[derive(Default)]
pub struct Merged {
    pub draft: Draft,
    /// The digests of the files' parts.
    pub parts: Digests,
    /// The parts that both sides have changed.
    pub conflicts: Vec<String>,
    /// The parts that only the server has changed.
    pub kept: Vec<String>,
    /// The locales whose text comes anew from the files.
    pub changed: BTreeSet<String>,
}

struct Merger<'a> {
    base: Base<'a>,
    overwrite: Overwrite,
    merged: Merged,
}

fn digest<T: Serialize + Default + PartialEq>(part: &T) -> Option<String> {
    (*part != T::default()).then(|| short_digest(part))
}

/// An edition without its addresses and details.
fn text(edition: &Edition) -> Edition {
    Edition {
        aliases: Vec::new(),
        details: Default::default(),
        ..edition.clone()
    }
}

fn words(edition: &Edition) -> [&str; 3] {
    [&edition.title, &edition.description, &edition.markdown]
}

impl Merger<'_> {
    fn part<T: Serialize + Default + PartialEq + Clone>(
        &mut self,
        name: &str,
        files: &T,
        server: &T,
    ) -> T {
        let of_files = digest(files);
        self.merged
            .parts
            .extend(of_files.clone().map(|digest| (name.into(), digest)));
        if files == server {
            return files.clone();
        }
        let (files_are_unchanged, server_is_unchanged) = match self.base {
            Base::Recorded(parts) => (
                parts.get(name) == of_files.as_ref(),
                parts.get(name) == digest(server).as_ref(),
            ),
            Base::Server => (false, true),
            Base::Files => (true, false),
        };
        let is_text = !name.contains(' ') && !["topic", "date"].contains(&name);
        let gives_way = match self.overwrite {
            Overwrite::Nothing => false,
            Overwrite::Conflicts if is_text => !files_are_unchanged,
            _ => !files_are_unchanged || of_files.is_some() || !name.starts_with("the detail"),
        };
        if server_is_unchanged || gives_way {
            return files.clone();
        }
        let list = if files_are_unchanged {
            &mut self.merged.kept
        } else {
            &mut self.merged.conflicts
        };
        list.push(name.into());
        server.clone()
    }

    fn details(&mut self, files: &Details, server: &Details) -> Details {
        macro_rules! merged {
            ($($field:ident),*) => {
                Details { $($field: self.part(concat!("the detail ", stringify!($field)), &files.$field, &server.$field)),* }
            };
        }
        merged!(
            kind, parent, order, unlisted, tags, authors, cover, fields, locales, lead, replaces
        )
    }

    fn edition(&mut self, locale: &str, files: &Edition, server: &Edition) -> Edition {
        let mut edition = self.part(locale, &text(files), &text(server));
        self.merged
            .changed
            .extend((words(&edition) != words(server)).then(|| locale.into()));
        edition.aliases = self.part(
            &format!("aliases in {locale}"),
            &files.aliases,
            &server.aliases,
        );
        let detail = |name: &str| format!("the detail {name} in {locale}");
        edition.details.path =
            self.part(&detail("path"), &files.details.path, &server.details.path);
        edition.details.nav_title = self.part(
            &detail("navTitle"),
            &files.details.nav_title,
            &server.details.nav_title,
        );
        edition.details.fields = self.part(
            &detail("fields"),
            &files.details.fields,
            &server.details.fields,
        );
        edition
    }
}

pub fn merge(files: &Draft, server: &Draft, base: Base<'_>, overwrite: Overwrite) -> Merged {
    let mut merger = Merger {
        base,
        overwrite,
        merged: Merged::default(),
    };
    let mut draft = Draft {
        topic: merger.part("topic", &files.topic, &server.topic),
        date: merger.part("date", &files.date, &server.date),
        details: merger.details(&files.details, &server.details),
        editions: server.editions.clone(),
    };
    let absent = Edition::default();
    for (locale, edition) in &files.editions {
        let merged = merger.edition(
            locale,
            edition,
            server.editions.get(locale).unwrap_or(&absent),
        );
        draft.editions.insert(locale.clone(), merged);
    }
    let mut merged = Merged {
        draft,
        ..merger.merged
    };
    // A file that is missing takes no edition away, and its record waits for it to come back.
    for (locale, edition) in server
        .editions
        .iter()
        .filter(|(locale, _)| !files.editions.contains_key(*locale))
    {
        let recorded = match base {
            Base::Recorded(parts) => parts.clone(),
            _ => Digests::new(),
        };
        if recorded.get(locale) != digest(&text(edition)).as_ref() {
            merged.kept.push(locale.clone());
        }
        merged.parts.extend(
            recorded
                .into_iter()
                .filter(|(name, _)| name == locale || name.ends_with(&format!(" in {locale}"))),
        );
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One letter for each edition's text, or `-` for none.
    fn draft(texts: &str) -> Draft {
        let editions = ["en", "zh"]
            .into_iter()
            .zip(texts.chars())
            .filter(|(_, text)| *text != '-');
        let edition = |(locale, text): (&str, char)| {
            (
                locale.into(),
                Edition {
                    markdown: text.into(),
                    ..Edition::default()
                },
            )
        };
        Draft {
            editions: editions.map(edition).collect(),
            ..Draft::default()
        }
    }

    #[test]
    fn each_edition_comes_from_the_side_that_changed_it() {
        let base = merge(
            &draft("aa"),
            &Draft::default(),
            Base::Server,
            Overwrite::Nothing,
        )
        .parts;
        for (files, server, overwrite, expected, conflicts, kept) in [
            ("fa", "as", Overwrite::Nothing, "fs", "", "zh"),
            ("fa", "as", Overwrite::Conflicts, "fs", "", "zh"),
            ("fa", "ss", Overwrite::Nothing, "ss", "en", "zh"),
            ("fa", "ss", Overwrite::Conflicts, "fs", "", "zh"),
            ("aa", "ss", Overwrite::AllText, "aa", "", ""),
            ("xx", "xx", Overwrite::Nothing, "xx", "", ""),
            ("f-", "aa", Overwrite::Nothing, "fa", "", ""),
            ("f-", "as", Overwrite::AllText, "fs", "", "zh"),
        ] {
            let merged = merge(
                &draft(files),
                &draft(server),
                Base::Recorded(&base),
                overwrite,
            );
            assert_eq!(
                (
                    merged.draft,
                    &*merged.conflicts.join(","),
                    &*merged.kept.join(",")
                ),
                (draft(expected), conflicts, kept),
                "{files} {server}"
            );
        }
    }
}
