//! Translates between the API's messages and the draft service's verbs.

use diptych_article::{
    Article, Digest, Failure, Slug, State, Violation, limits, own_locales,
    paging::PageSize,
    save::{Change, OmittedDetails, Save},
};
use diptych_diff::{drift::Intent, merge::Choice};
use diptych_proto::{self as pb, draft_service_server::DraftService};
use diptych_runtime::auth::{Caller, Permission};
use diptych_store::{ArticleFilter, ListFilter};
use diptych_wire::{
    FromWire, Reply, ToWire, numeric_page_token, omitted_details, optional, reply, required,
};
use diptych_words::titles::TitleQuery;
use tonic::Request;

use crate::{
    Drafts, Issued, Manner,
    messages::{self, article_response},
};

fn save_of(expected: Option<u32>, change: Change) -> Result<Save, Violation> {
    Ok(Save {
        expected_draft_revision: required("expectedDraftRevision", expected)?,
        change,
        omitted: OmittedDetails::default(),
    })
}

fn choice((id, text): (String, String)) -> Result<(String, Choice), Violation> {
    match text.as_str() {
        "mine" => Ok((id, Choice::Mine)),
        "theirs" => Ok((id, Choice::Theirs)),
        "both" => Ok((id, Choice::Both)),
        _ => Err(Violation::new(
            "choices",
            "malformed",
            "must be mine, theirs or both",
        )),
    }
}

impl Drafts {
    async fn change(&self, slug: &Slug, save: Save, manner: Manner) -> Result<Article, Failure> {
        if save.change.has_details() {
            self.schema.require_format_2().await?;
        }
        self.saver().save(slug, save, manner).await
    }

    /// For a change that makes no revision of anyone's text.
    async fn apply(
        &self,
        slug: &str,
        expected: Option<u32>,
        change: Change,
        caller: Caller,
    ) -> Result<Article, Failure> {
        let slug = Slug::parse("slug", slug)?;
        self.change(&slug, save_of(expected, change)?, Manner::by(caller))
            .await
    }
}

#[tonic::async_trait]
impl DraftService for Drafts {
    async fn save_draft(
        &self,
        request: Request<pb::SaveDraftRequest>,
    ) -> Reply<pb::SaveDraftResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Write)?;
            let replaces_annotations = request.clear_annotations || !request.annotations.is_empty();
            let draft = required("draft", request.draft)?;
            let slug = Slug::parse("slug", &request.slug)?;
            let omitted = omitted_details(&draft);
            let change = Change::Draft(
                draft.to_model(),
                replaces_annotations.then_some(request.annotations),
            );
            let save = Save {
                omitted,
                ..save_of(request.expected_draft_revision, change)?
            };
            let manner = Manner {
                may_merge: request.merge,
                intent: Intent {
                    follows: Vec::new(),
                    flags_others: request.flag_others,
                },
                ..Manner::by(caller)
            };
            Ok(article_response!(
                SaveDraftResponse,
                self.change(&slug, save, manner).await?
            ))
        })
        .await
    }

    async fn save_edition(
        &self,
        request: Request<pb::SaveEditionRequest>,
    ) -> Reply<pb::SaveEditionResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Write)?;
            let edition = required("edition", request.edition)?;
            let slug = Slug::parse("slug", &request.slug)?;
            limits::CHANGES.check("follows", request.follows.len())?;
            let without_details = edition.details.is_none().then(|| request.locale.clone());
            let change = Change::Edition(request.locale, edition.to_model());
            let mut save = save_of(request.expected_draft_revision, change)?;
            save.omitted.of_editions.extend(without_details);
            let manner = Manner {
                may_merge: request.merge,
                intent: Intent {
                    follows: request.follows,
                    flags_others: request.flag_others,
                },
                ..Manner::by(caller)
            };
            Ok(article_response!(
                SaveEditionResponse,
                self.change(&slug, save, manner).await?
            ))
        })
        .await
    }

    async fn merge_draft(
        &self,
        request: Request<pb::MergeDraftRequest>,
    ) -> Reply<pb::MergeDraftResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let slug = Slug::parse("slug", &request.slug)?;
            let drafts = [
                required("base", request.base)?,
                required("draft", request.draft)?,
            ];
            let choices = request
                .choices
                .into_iter()
                .map(choice)
                .collect::<Result<_, _>>()?;
            let merged = self
                .merge(&slug, drafts.map(FromWire::to_model), choices)
                .await?;
            Ok(pb::MergeDraftResponse {
                draft_revision: merged.article.head.draft_revision,
                theirs: Some(merged.article.draft.to_wire()),
                merged: Some(merged.draft.to_wire()),
                conflicts: merged
                    .conflicts
                    .into_iter()
                    .map(messages::conflict)
                    .collect(),
            })
        })
        .await
    }

    async fn list_drafts(
        &self,
        request: Request<pb::ListDraftsRequest>,
    ) -> Reply<pb::ListDraftsResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let slug = Slug::parse("slug", &request.slug)?;
            let below = numeric_page_token::<u32>(&request.page_token)?;
            let mut revisions = self
                .history
                .revisions(&self.articles.find(&slug).await?)
                .await?;
            revisions.retain(|revision| below.is_none_or(|below| revision.number < below));
            let size = PageSize::new(request.page_size);
            let (page, next_page_token) = size.cut(revisions, |last| last.number.to_string());
            Ok(pb::ListDraftsResponse {
                drafts: page.into_iter().map(messages::revision).collect(),
                next_page_token,
            })
        })
        .await
    }

    async fn get_draft(
        &self,
        request: Request<pb::GetDraftRequest>,
    ) -> Reply<pb::GetDraftResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let number = required("draftRevision", request.draft_revision)?;
            let article = self
                .articles
                .find(&Slug::parse("slug", &request.slug)?)
                .await?;
            let kept = self.history.draft(&article, number).await?;
            Ok(pb::GetDraftResponse {
                draft: Some(kept.ok_or(Failure::NotFound("draft revision"))?.to_wire()),
            })
        })
        .await
    }

    async fn get_drift(
        &self,
        request: Request<pb::GetDriftRequest>,
    ) -> Reply<pb::GetDriftResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let slug = Slug::parse("slug", &request.slug)?;
            let mut found = self.drift(&slug, request.locale.clone()).await?;
            let edition = found.article.draft.editions.remove(&request.locale);
            let changes = found.changes.into_iter();
            Ok(pb::GetDriftResponse {
                changes: changes
                    .map(|open| messages::open_change(open, &found.source))
                    .collect(),
                untracked: found.is_untracked,
                draft_revision: found.article.head.draft_revision,
                edition: Some(edition.unwrap_or_default().to_wire()),
                warnings: found.warnings.to_wire(),
            })
        })
        .await
    }

    async fn mark_current(
        &self,
        request: Request<pb::MarkCurrentRequest>,
    ) -> Reply<pb::MarkCurrentResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Write)?;
            own_locales::check_locale(caller.rights.locales.as_ref(), &request.locale)?;
            limits::CHANGES.check("changes", request.changes.len())?;
            let all = Change::MarkCurrent(request.locale.clone());
            let article = if request.changes.is_empty() {
                self.apply(&request.slug, request.expected_draft_revision, all, caller)
                    .await?
            } else {
                all.validate(&self.site)?;
                let slug = Slug::parse("slug", &request.slug)?;
                self.saver()
                    .dismiss(&slug, &request.locale, &request.changes)
                    .await?
            };
            Ok(pb::MarkCurrentResponse {
                stale_locales: article.editing.stale.into_iter().collect(),
            })
        })
        .await
    }

    async fn mark_stale(
        &self,
        request: Request<pb::MarkStaleRequest>,
    ) -> Reply<pb::MarkStaleResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Write)?;
            let change = Change::MarkStale(request.locale);
            let article = self
                .apply(
                    &request.slug,
                    request.expected_draft_revision,
                    change,
                    caller,
                )
                .await?;
            Ok(pb::MarkStaleResponse {
                stale_locales: article.editing.stale.into_iter().collect(),
            })
        })
        .await
    }

    async fn delete_draft(
        &self,
        request: Request<pb::DeleteDraftRequest>,
    ) -> Reply<pb::DeleteDraftResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Write)?;
            let may_unschedule = caller.may(Permission::Publish);
            let change = Change::Delete { may_unschedule };
            self.apply(
                &request.slug,
                request.expected_draft_revision,
                change,
                caller,
            )
            .await?;
            Ok(pb::DeleteDraftResponse {})
        })
        .await
    }

    async fn get_article(
        &self,
        request: Request<pb::GetArticleRequest>,
    ) -> Reply<pb::GetArticleResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            let article = self
                .articles
                .find(&Slug::parse("slug", &request.get_ref().slug)?)
                .await?;
            let mut response = article_response!(GetArticleResponse, article);
            if response.draft_revision == request.get_ref().known_draft_revision {
                response.draft = None;
            }
            Ok(response)
        })
        .await
    }

    async fn list_articles(
        &self,
        request: Request<pb::ListArticlesRequest>,
    ) -> Reply<pb::ListArticlesResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            let size = PageSize::new(request.page_size);
            limits::QUERY.check("query", request.query.chars().count())?;
            let filter = ArticleFilter {
                only: optional("only", &request.only, ListFilter::parse)?,
                title: TitleQuery::new(&request.query),
                state: optional("state", &request.state, State::parse)?,
                topic: optional("topic", &request.topic, Slug::parse)?,
                media: optional("media", &request.media, Digest::parse)?,
                after: optional("pageToken", &request.page_token, Slug::parse)?,
                limit: size.to_fetch(),
            };
            let (page, next_page_token) = size.cut(self.articles.list(filter).await?, |last| {
                last.slug.to_string()
            });
            Ok(pb::ListArticlesResponse {
                articles: page.into_iter().map(messages::summary).collect(),
                next_page_token,
            })
        })
        .await
    }

    async fn upload_media(
        &self,
        request: Request<pb::UploadMediaRequest>,
    ) -> Reply<pb::UploadMediaResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Write)?;
            let expected = optional("sha256", &request.sha256, Digest::parse)?;
            let pb::Media {
                sha256,
                path,
                media_type,
                size,
                width,
                height,
            } = self
                .upload(request.content, expected, &request.name)
                .await?
                .to_wire();
            Ok(pb::UploadMediaResponse {
                sha256,
                path,
                media_type,
                size,
                width,
                height,
            })
        })
        .await
    }

    async fn list_media(
        &self,
        request: Request<pb::ListMediaRequest>,
    ) -> Reply<pb::ListMediaResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Read)?;
            limits::QUERY.check("query", request.query.chars().count())?;
            limits::URL.check("pageToken", request.page_token.len())?;
            let below = Some(request.page_token).filter(|token| !token.is_empty());
            let size = PageSize::new(request.page_size);
            let (page, next_page_token) = self.library(&request.query, below, size).await?;
            Ok(pb::ListMediaResponse {
                uploads: page.into_iter().map(messages::upload).collect(),
                next_page_token,
            })
        })
        .await
    }

    async fn download_media(
        &self,
        request: Request<pb::DownloadMediaRequest>,
    ) -> Reply<pb::DownloadMediaResponse> {
        reply(async {
            let scope = Caller::of(&request)?.scope;
            if scope.is_none() {
                Caller::allowed(&request, Permission::Read)?;
            }
            let digest = Digest::parse("sha256", &request.get_ref().sha256)?;
            if let Some(scope) = scope {
                self.check_in_preview(&scope, &digest).await?;
            }
            let (media, content) = self.download(digest).await?;
            Ok(pb::DownloadMediaResponse {
                media: Some(media.to_wire()),
                content,
            })
        })
        .await
    }

    async fn list_locales(
        &self,
        request: Request<pb::ListLocalesRequest>,
    ) -> Reply<pb::ListLocalesResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            Ok(pb::ListLocalesResponse {
                locales: self.site.locales.clone().to_wire(),
                base_url: self.site.base_url.clone(),
                requires_sources: self.site.require_sources,
                requires_approval: self.site.require_approval,
                allows_untranslated: self.site.allow_untranslated,
                holds_details: !matches!(
                    self.schema.require_format_2().await,
                    Err(Failure::MigrationPending)
                ),
            })
        })
        .await
    }

    async fn get_caller(
        &self,
        request: Request<pb::GetCallerRequest>,
    ) -> Reply<pb::GetCallerResponse> {
        reply(async {
            let caller = Caller::of(&request)?;
            // A caller of format 1 may compare an admin's list with the four that it knows.
            let lists_review = self.site.require_approval || !caller.may(Permission::Admin);
            let held = Permission::ALL
                .into_iter()
                .filter(|permission| caller.may(*permission))
                .filter(|permission| lists_review || *permission != Permission::Review);
            Ok(pb::GetCallerResponse {
                permissions: held.map(|held| held.as_str().into()).collect(),
                id: caller.actor.id(),
                name: caller.actor.name,
                locales: caller.rights.locales.into_iter().flatten().collect(),
            })
        })
        .await
    }

    async fn create_session(
        &self,
        request: Request<pb::CreateSessionRequest>,
    ) -> Reply<pb::CreateSessionResponse> {
        reply(async {
            let caller = Caller::allowed(&request, Permission::Read)?;
            let Issued { token, expires, .. } = self.office.session(&caller).await?;
            Ok(pb::CreateSessionResponse {
                token,
                expires: format!("{expires:.0}"),
            })
        })
        .await
    }
}
