//! Translates between the API's messages and the draft service's verbs.

use diptych_article::{Article, Digest, Failure, Slug, State, paging::PageSize, save::Save};
use diptych_proto::{self as pb, draft_service_server::DraftService};
use diptych_runtime::auth::{Caller, Permission};
use diptych_store::{ArticleFilter, ArticleSummary};
use diptych_wire::{FromWire, Reply, ToWire, optional, reply, required};
use tonic::Request;

use crate::Drafts;

/// Each RPC has its own response type, and these have the same fields.
macro_rules! article_response {
    ($response:ident, $article:expr) => {{
        let Article { slug, public_id, head, draft, annotations, .. } = $article;
        pb::$response {
            slug: slug.to_string(),
            state: head.state.as_str().into(),
            draft_revision: head.draft_revision,
            published_revision: head.published_revision,
            state_revision: head.state_revision,
            draft: Some(draft.to_wire()),
            annotations,
            public_id: public_id.to_string(),
        }
    }};
}

fn summary(ArticleSummary { slug, head, topic, titles }: ArticleSummary) -> pb::ArticleSummary {
    pb::ArticleSummary {
        slug: slug.to_string(),
        state: head.state.as_str().into(),
        draft_revision: head.draft_revision,
        published_revision: head.published_revision,
        state_revision: head.state_revision,
        topic: Some(topic.to_wire()),
        titles,
    }
}

#[tonic::async_trait]
impl DraftService for Drafts {
    async fn save_draft(&self, request: Request<pb::SaveDraftRequest>) -> Reply<pb::SaveDraftResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Write)?;
            let request = request.into_inner();
            let slug = Slug::parse("slug", &request.slug)?;
            let replaces_annotations = request.clear_annotations || !request.annotations.is_empty();
            let save = Save {
                expected_draft_revision: required("expectedDraftRevision", request.expected_draft_revision)?,
                draft: required("draft", request.draft)?.to_model(),
                annotations: replaces_annotations.then_some(request.annotations),
            };
            Ok(article_response!(SaveDraftResponse, self.save(slug, save).await?))
        })
        .await
    }

    async fn get_article(&self, request: Request<pb::GetArticleRequest>) -> Reply<pb::GetArticleResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            let article = self.articles.load(&Slug::parse("slug", &request.get_ref().slug)?).await?;
            Ok(article_response!(GetArticleResponse, article.ok_or(Failure::NotFound("article"))?))
        })
        .await
    }

    async fn list_articles(
        &self,
        request: Request<pb::ListArticlesRequest>,
    ) -> Reply<pb::ListArticlesResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            let request = request.into_inner();
            let size = PageSize::new(request.page_size);
            let filter = ArticleFilter {
                state: optional("state", &request.state, State::parse)?,
                topic: optional("topic", &request.topic, Slug::parse)?,
                after: optional("pageToken", &request.page_token, Slug::parse)?,
                limit: size.to_fetch(),
            };
            let (page, next_page_token) =
                size.cut(self.articles.list(filter).await?, |last| last.slug.to_string());
            Ok(pb::ListArticlesResponse {
                articles: page.into_iter().map(summary).collect(),
                next_page_token,
            })
        })
        .await
    }

    async fn upload_media(&self, request: Request<pb::UploadMediaRequest>) -> Reply<pb::UploadMediaResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Write)?;
            let request = request.into_inner();
            let expected = optional("sha256", &request.sha256, Digest::parse)?;
            let pb::Media { sha256, path, media_type, size, width, height } =
                self.upload(request.content, expected).await?.to_wire();
            Ok(pb::UploadMediaResponse { sha256, path, media_type, size, width, height })
        })
        .await
    }

    async fn download_media(
        &self,
        request: Request<pb::DownloadMediaRequest>,
    ) -> Reply<pb::DownloadMediaResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            let (media, content) = self.download(Digest::parse("sha256", &request.get_ref().sha256)?).await?;
            Ok(pb::DownloadMediaResponse { media: Some(media.to_wire()), content })
        })
        .await
    }

    async fn list_locales(&self, request: Request<pb::ListLocalesRequest>) -> Reply<pb::ListLocalesResponse> {
        reply(async {
            Caller::allowed(&request, Permission::Read)?;
            Ok(pb::ListLocalesResponse { locales: self.site.locales.clone().to_wire() })
        })
        .await
    }
}
