//! Brings one article to the server, without ever overwriting an edit that was made there.

use diptych_article::{Draft, Failure, Locale, limits};
use diptych_client::{Client, Exit, new_key, send};
use diptych_proto as pb;
use diptych_wire::{FromWire, Problem};

use super::{
    article::Article,
    folder,
    options::Options,
    plan::{self, LocalCopy, Publication, ServerCopy, digest},
    report::{Action, ArticleReport, Note},
    topic::name_topic,
};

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

impl<'a> Sync<'a> {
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

    async fn bring(&mut self, draft: Draft, result: &mut ArticleReport) -> Result<(), Problem> {
        let Self {
            client,
            options,
            article,
            ..
        } = *self;
        let found = client.article(&article.slug).await?;
        let mut server = found.map(ServerCopy::from).unwrap_or_default();
        let local = self.complete(draft, &server).await?;
        let needed: Vec<_> = self
            .locales
            .iter()
            .filter(|locale| local.draft.details.needs(&locale.code))
            .cloned()
            .collect();

        result.action = match plan::action(&local, &server) {
            Action::Conflict | Action::Kept if options.overwrite.contains(&result.slug) => {
                Action::Updated
            }
            action => action,
        };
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
            _ => {
                server.head.draft_revision = self.save(local, &server).await?;
                server.is_rolled_back = false;
                result.saved = !options.dry_run;
            }
        }

        let publication = plan::publication(article, &server, &needed, options.publish);
        if let Publication::HeldBack(why) = &publication {
            self.notes.push(Note::warning(article.path(), None, why));
        }
        if !options.dry_run || result.action == Action::Unchanged {
            self.check(&result.slug).await?;
        }
        if let Publication::Due = publication {
            self.publish(&server).await?;
            result.published = true;
        }
        Ok(())
    }

    /// Adds what the files leave open: the topic's names, and editions that only the server has.
    async fn complete(
        &self,
        mut draft: Draft,
        server: &ServerCopy,
    ) -> Result<LocalCopy<'a>, Problem> {
        let read_digest = digest(&draft);
        let exported_digest = self.article.stated("exported").map(|(_, digest)| digest);
        if exported_digest.is_none() {
            name_topic(self.client, &mut draft, server.draft.as_ref(), self.locales).await?;
        }
        if let Some(theirs) = server
            .draft
            .as_ref()
            .filter(|_| !self.article.states_details())
        {
            draft.details = theirs.details.clone();
            for (locale, edition) in &mut draft.editions {
                edition.details = theirs
                    .editions
                    .get(locale)
                    .map(|theirs| theirs.details.clone())
                    .unwrap_or_default();
            }
        }
        // A file that is missing, or outside the folder that was given, takes no edition away.
        for (locale, edition) in server.draft.iter().flat_map(|theirs| &theirs.editions) {
            draft
                .editions
                .entry(locale.clone())
                .or_insert_with(|| edition.clone());
        }
        Ok(LocalCopy {
            draft,
            read_digest,
            exported_digest,
        })
    }

    /// The new draft revision. A dry run only says which that would be.
    async fn save(&self, local: LocalCopy<'_>, server: &ServerCopy) -> Result<u32, Problem> {
        if self.options.dry_run {
            return Ok(server.head.draft_revision + 1);
        }
        upload(self.client, self.article).await?;
        let request = pb::SaveDraftRequest {
            slug: self.article.slug.to_string(),
            expected_draft_revision: Some(server.head.draft_revision),
            annotations: local.annotations(server),
            draft: Some(self.article.to_save(local.draft)),
            ..Default::default()
        };
        Ok(send!(self.client, draft.save_draft(request))?.draft_revision)
    }

    /// A dry run does nothing.
    async fn publish(&self, server: &ServerCopy) -> Result<(), Problem> {
        if self.options.dry_run {
            return Ok(());
        }
        let request = pb::PublishRequest {
            slug: self.article.slug.to_string(),
            expected_draft_revision: Some(server.head.draft_revision),
            expected_state_revision: Some(server.head.state_revision),
            idempotency_key: new_key(),
        };
        send!(self.client, publish.publish(request)).map(drop)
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
