//! Translates between the API's messages and the draft service's verbs.

use diptych_article::{
    Article, Digest, Failure, Slug, State, limits,
    paging::PageSize,
    save::{Change, OmittedDetails, Save},
};
use diptych_proto::{self as pb, draft_service_server::DraftService};
use diptych_runtime::auth::{Caller, Permission};
use diptych_store::{ArticleFilter, ArticleSummary, ListFilter};
use diptych_wire::{FromWire, Reply, ToWire, omitted_details, optional, reply, required};
use diptych_words::titles::TitleQuery;
use tonic::Request;

use crate::Drafts;

/// Each RPC has its own response type, and these have the same fields.
macro_rules! article_response {
    ($response:ident, $article:expr) => {{
        let article = $article;
        let (
            rolled_back,
            Article {
                slug,
                public_id,
                head,
                draft,
                annotations,
                editing,
                schedules,
                ..
            },
        ) = (article.is_rolled_back(), article);
        pb::$response {
            slug: slug.to_string(),
            state: head.state.as_str().into(),
            draft_revision: head.draft_revision,
            published_revision: head.published_revision,
            state_revision: head.state_revision,
            has_unpublished_changes: head.has_unpublished_changes(),
            draft: Some(draft.to_wire()),
            annotations,
            public_id: public_id.to_string(),
            stale_locales: editing.stale.into_iter().collect(),
            schedule_version: Some(schedules.version),
            schedule: schedules.pending.map(ToWire::to_wire),
            rolled_back,
        }
    }};
}

fn summary(
    ArticleSummary {
        slug,
        head,
        topic,
        titles,
        stale,
        schedule,
    }: ArticleSummary,
) -> pb::ArticleSummary {
    pb::ArticleSummary {
        slug: slug.to_string(),
        state: head.state.as_str().into(),
        draft_revision: head.draft_revision,
        published_revision: head.published_revision,
        state_revision: head.state_revision,
        has_unpublished_changes: head.has_unpublished_changes(),
        topic: Some(topic.to_wire()),
        titles,
        stale_locales: stale.into_iter().collect(),
        schedule: schedule.map(ToWire::to_wire),
    }
}

impl Drafts {
    async fn change(
        &self,
        slug: &str,
        expected: Option<u32>,
        change: Change,
    ) -> Result<Article, Failure> {
        self.change_keeping(slug, expected, change, OmittedDetails::default())
            .await
    }

    async fn change_keeping(
        &self,
        slug: &str,
        expected: Option<u32>,
        change: Change,
        omitted: OmittedDetails,
    ) -> Result<Article, Failure> {
        let slug = Slug::parse("slug", slug)?;
        let save = Save {
            expected_draft_revision: required("expectedDraftRevision", expected)?,
            change,
            omitted,
        };
        if save.change.has_details() {
            self.schema.require_format_2().await?;
        }
        crate::save(&*self.articles, &self.site, &slug, &save).await
    }
}

#[tonic::async_trait]
impl DraftService for Drafts {
    async fn save_draft(
        &self,
        request: Request<pb::SaveDraftRequest>,
    ) -> Reply<pb::SaveDraftResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Write)?;
            let replaces_annotations = request.clear_annotations || !request.annotations.is_empty();
            let draft = required("draft", request.draft)?;
            let omitted = omitted_details(&draft);
            let change = Change::Draft(
                draft.to_model(),
                replaces_annotations.then_some(request.annotations),
            );
            Ok(article_response!(
                SaveDraftResponse,
                self.change_keeping(
                    &request.slug,
                    request.expected_draft_revision,
                    change,
                    omitted
                )
                .await?
            ))
        })
        .await
    }

    async fn save_edition(
        &self,
        request: Request<pb::SaveEditionRequest>,
    ) -> Reply<pb::SaveEditionResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Write)?;
            let edition = required("edition", request.edition)?;
            let omitted = OmittedDetails {
                of_editions: edition
                    .details
                    .is_none()
                    .then(|| request.locale.clone())
                    .into_iter()
                    .collect(),
                ..OmittedDetails::default()
            };
            let change = Change::Edition(request.locale, edition.to_model());
            Ok(article_response!(
                SaveEditionResponse,
                self.change_keeping(
                    &request.slug,
                    request.expected_draft_revision,
                    change,
                    omitted
                )
                .await?
            ))
        })
        .await
    }

    async fn mark_current(
        &self,
        request: Request<pb::MarkCurrentRequest>,
    ) -> Reply<pb::MarkCurrentResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Write)?;
            let article = self
                .change(
                    &request.slug,
                    request.expected_draft_revision,
                    Change::MarkCurrent(request.locale),
                )
                .await?;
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
            let (_, request) = Caller::open(request, Permission::Write)?;
            let article = self
                .change(
                    &request.slug,
                    request.expected_draft_revision,
                    Change::MarkStale(request.locale),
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
            self.change(
                &request.slug,
                request.expected_draft_revision,
                Change::Delete { may_unschedule },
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
            Ok(article_response!(GetArticleResponse, article))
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
                after: optional("pageToken", &request.page_token, Slug::parse)?,
                limit: size.to_fetch(),
            };
            let (page, next_page_token) = size.cut(self.articles.list(filter).await?, |last| {
                last.slug.to_string()
            });
            Ok(pb::ListArticlesResponse {
                articles: page.into_iter().map(summary).collect(),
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
            } = self.upload(request.content, expected).await?.to_wire();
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
            let held = Permission::ALL
                .into_iter()
                .filter(|permission| caller.may(*permission));
            Ok(pb::GetCallerResponse {
                permissions: held.map(|held| held.as_str().into()).collect(),
                name: caller.name,
            })
        })
        .await
    }

    async fn create_session(
        &self,
        request: Request<pb::CreateSessionRequest>,
    ) -> Reply<pb::CreateSessionResponse> {
        reply(async {
            let (token, expires) = Caller::allowed(&request, Permission::Read)?.session();
            Ok(pb::CreateSessionResponse {
                token,
                expires: format!("{expires:.0}"),
            })
        })
        .await
    }
}
