//! Brings one article to the server, without ever overwriting an edit that was made there.

use std::collections::BTreeMap;

use diptych_article::{Draft, Failure, Locale, State, limits};
use diptych_proto as pb;
use diptych_wire::{FromWire, Problem, ToWire};

use super::{
    Options,
    article::Article,
    folder,
    report::{Action, ArticleReport, Note},
};
use crate::client::{Client, Exit, new_key, send};

/// The annotations in which an import leaves the digests of what it read, and of what it saved. They
/// differ when the topic's names came from the server.
const READ: &str = "import.files";
const SAVED: &str = "import.draft";

pub fn digest(draft: &Draft) -> String {
    draft.digest().to_string()
}

/// Whether each side is still as the last import left it, and as an export found it.
#[derive(Clone, Copy, Default)]
struct Since {
    import: bool,
    export: bool,
}

fn decide(are_equal: bool, files: Since, server: Since) -> Action {
    match () {
        () if are_equal => Action::Unchanged,
        () if files.import => Action::Kept,
        () if server.import || server.export => Action::Updated,
        () if files.export => Action::Kept,
        () => Action::Conflict,
    }
}

/// Gives the topic the names that its files do not: the article's own, another's, or else its slug.
pub async fn name_topic(
    client: &Client,
    draft: &mut Draft,
    own: Option<&pb::Draft>,
    locales: &[Locale],
) -> Result<(), Problem> {
    let topic = &mut draft.topic;
    let mut known = own
        .and_then(|own| own.topic.clone())
        .filter(|own| own.slug == topic.slug)
        .unwrap_or_default()
        .names;
    for state in [State::Published.as_str(), ""] {
        if locales.iter().all(|locale| {
            topic.names.contains_key(&locale.code) || known.contains_key(&locale.code)
        }) {
            break;
        }
        let request = pb::ListArticlesRequest {
            topic: topic.slug.clone(),
            state: state.into(),
            ..Default::default()
        };
        let names = send!(client, draft.list_articles(request))?
            .articles
            .into_iter()
            .flat_map(|other| other.topic.unwrap_or_default().names);
        known = names
            .filter(|(_, name)| *name != topic.slug && !name.is_empty())
            .chain(known)
            .collect();
    }
    for Locale { code, .. } in locales {
        topic
            .names
            .entry(code.clone())
            .or_insert_with(|| known.remove(code).unwrap_or_else(|| topic.slug.clone()));
    }
    Ok(())
}

pub async fn upload(client: &Client, article: &Article) -> Result<(), Problem> {
    for (digest, file) in &article.media {
        let unreadable = |error| {
            Failure::from(diptych_article::Violation::new(
                file.display().to_string(),
                "unreadable",
                format!("cannot be read: {error}"),
            ))
        };
        let content = folder::read(file, limits::MEDIA.maximum).map_err(unreadable)?;
        send!(
            client,
            draft.upload_media(pb::UploadMediaRequest {
                content,
                sha256: digest.to_string()
            })
        )?;
    }
    Ok(())
}

pub struct Sync<'a> {
    pub client: &'a Client,
    pub options: &'a Options,
    pub locales: &'a [Locale],
    pub article: &'a Article,
    pub notes: Vec<Note>,
}

impl Sync<'_> {
    pub async fn run(mut self, draft: Draft) -> (ArticleReport, Vec<Note>) {
        let mut result = ArticleReport {
            slug: self.article.slug.to_string(),
            action: Action::Failed,
            saved: false,
            published: false,
        };
        if let Err(problem) = self.bring(draft, &mut result).await {
            let exit = Exit::of(&problem);
            result.action = if exit == Exit::Conflict {
                Action::Conflict
            } else {
                Action::Failed
            };
            match &problem.detail.violations[..] {
                [] => self.notes.push(Note::new(
                    exit,
                    self.article.path(),
                    None,
                    problem.to_string(),
                )),
                violations => self.note(exit, violations),
            }
        }
        (result, self.notes)
    }

    async fn bring(&mut self, mut draft: Draft, result: &mut ArticleReport) -> Result<(), Problem> {
        let Self {
            client,
            options,
            article,
            ..
        } = *self;
        let read = digest(&draft);
        let exported = article.stated("exported").map(|(_, digest)| digest);
        let found = client.article(&article.slug).await?;
        if exported.is_none() {
            name_topic(
                client,
                &mut draft,
                found.as_ref().and_then(|found| found.draft.as_ref()),
                self.locales,
            )
            .await?;
        }
        // A file that is missing, or outside the folder that was given, takes no edition away.
        let theirs = found
            .as_ref()
            .map(|found| found.draft.clone().unwrap_or_default().to_model());
        for (locale, edition) in theirs.iter().flat_map(|theirs| &theirs.editions) {
            draft
                .editions
                .entry(locale.clone())
                .or_insert_with(|| edition.clone());
        }
        let action = found
            .as_ref()
            .zip(theirs)
            .map_or(Action::Created, |(found, theirs)| {
                let theirs = digest(&theirs);
                let left = |name| found.annotations.get(name);
                let files = Since {
                    import: left(READ) == Some(&read),
                    export: exported == Some(&read),
                };
                decide(
                    theirs == digest(&draft),
                    files,
                    Since {
                        import: left(SAVED) == Some(&theirs),
                        export: exported == Some(&theirs),
                    },
                )
            });
        let is_overwritten = options.overwrite.contains(&result.slug)
            && matches!(action, Action::Conflict | Action::Kept);
        result.action = if is_overwritten {
            Action::Updated
        } else {
            action
        };
        let mut found = found.unwrap_or_default();
        match result.action {
            Action::Conflict => {
                let why = format!(
                    "has changed, and so has the draft on the server; --overwrite {} replaces that draft",
                    article.slug
                );
                self.notes
                    .push(Note::new(Exit::Conflict, article.path(), None, why));
                return Ok(());
            }
            Action::Kept => return Ok(()),
            Action::Unchanged => {}
            _ if options.dry_run => {
                found.draft_revision += 1;
                found.rolled_back = false;
            }
            _ => {
                upload(client, article).await?;
                let mut annotations: BTreeMap<_, _> = found.annotations.clone();
                annotations.extend([(READ.into(), read), (SAVED.into(), digest(&draft))]);
                let slug = result.slug.clone();
                let expected_draft_revision = Some(found.draft_revision);
                let request = pb::SaveDraftRequest {
                    slug,
                    expected_draft_revision,
                    draft: Some(draft.to_wire()),
                    annotations,
                    ..Default::default()
                };
                found.draft_revision = send!(client, draft.save_draft(request))?.draft_revision;
                found.rolled_back = false;
                result.saved = true;
            }
        }
        let is_due = self.is_due(&found);
        if !options.dry_run || result.action == Action::Unchanged {
            self.check(&result.slug).await?;
        }
        if is_due && !options.dry_run {
            let expected_draft_revision = Some(found.draft_revision);
            let expected_state_revision = Some(found.state_revision);
            send!(
                client,
                publish.publish(pb::PublishRequest {
                    slug: result.slug.clone(),
                    expected_draft_revision,
                    expected_state_revision,
                    idempotency_key: new_key()
                })
            )?;
        }
        result.published = is_due;
        Ok(())
    }

    /// Whether to publish a draft that equals the files.
    fn is_due(&mut self, found: &pb::GetArticleResponse) -> bool {
        let missing = self
            .locales
            .iter()
            .find(|locale| !self.article.pages.contains_key(&locale.code));
        let why_not = match missing {
            Some(locale) => format!(
                "has no counterpart in \"{}\", so it is only a draft",
                locale.code
            ),
            None if !self.options.publish => return false,
            None if found.state == State::Unpublished.as_str() => {
                "was withdrawn on the server, so it is not published again".into()
            }
            None if found.rolled_back => {
                "was rolled back on the server, so it is not published again until it changes"
                    .into()
            }
            None if self
                .article
                .pages
                .values()
                .any(|page| page.matter.is_set("draft")) =>
            {
                "is marked as a draft, so it is not published".into()
            }
            None if found
                .schedule
                .as_ref()
                .is_some_and(|pending| pending.draft_revision == found.draft_revision) =>
            {
                "is scheduled on the server, so it is not published now".into()
            }
            None => return found.published_revision != found.draft_revision,
        };
        self.notes
            .push(Note::warning(self.article.path(), None, why_not));
        false
    }

    /// Passes on what the renderer says about lines of the text. Links and images have been looked at here already.
    async fn check(&mut self, slug: &str) -> Result<(), Problem> {
        let mut found = send!(
            self.client,
            publish.check_draft(pb::CheckDraftRequest {
                slug: slug.into(),
                ..Default::default()
            })
        )?;
        found.warnings.retain(|warning| {
            !matches!(
                &*warning.code,
                "unpublished_link" | "missing_image" | "translation_drift"
            )
        });
        found
            .violations
            .retain(|violation| violation.line.is_some());
        self.note(Exit::Done, &found.warnings);
        if found.violations.is_empty() {
            Ok(())
        } else {
            Err(Failure::DraftInvalid(found.violations.to_model()).into())
        }
    }

    fn note(&mut self, exit: Exit, violations: &[pb::Violation]) {
        for pb::Violation {
            field,
            description,
            line,
            ..
        } in violations
        {
            let edition = field
                .trim_start_matches("draft.")
                .strip_prefix("editions.")
                .and_then(|rest| rest.split_once('.'));
            let (page, name) = edition.map_or((None, &**field), |(locale, name)| {
                (self.article.pages.get(locale), name)
            });
            let (line, message) = match line {
                Some(line) => (
                    page.and_then(|page| page.line(*line as usize)),
                    description.clone(),
                ),
                None if name == "sources" => (
                    None,
                    format!("{description}; add `sources` to the front matter, or use --source"),
                ),
                None => (
                    page.and_then(|page| page.matter.line(name)),
                    format!("{name} {description}"),
                ),
            };
            self.notes.push(Note::new(
                exit,
                page.map_or(self.article.path(), |page| &page.path),
                line,
                message,
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unedited_draft_is_replaced() {
        let changed = Since::default();
        let imported = Since {
            import: true,
            export: false,
        };
        let exported = Since {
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
