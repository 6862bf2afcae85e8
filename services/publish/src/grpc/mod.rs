//! Translates between the API's messages and the publish service's verbs.

mod erasures;
mod events;
mod history;
mod launches;
mod previews;
mod schedules;
mod transitions;

use diptych_article::{Article, Failure, Slug};
use diptych_proto::{self as pb, publish_service_server::PublishService};
use diptych_wire::{Reply, reply};
use tonic::Request;

use crate::Publisher;

impl Publisher {
    async fn named(&self, slug: &str) -> Result<Article, Failure> {
        self.articles.find(&Slug::parse("slug", slug)?).await
    }

    /// An erased article still has its releases, without their text.
    async fn with_history(&self, slug: &str) -> Result<Article, Failure> {
        let article = self.remains_of(&Slug::parse("slug", slug)?).await?;
        let has_history = article.exists() || article.head.state_revision > 0;
        has_history
            .then_some(article)
            .ok_or(Failure::NotFound("article"))
    }
}

#[tonic::async_trait]
impl PublishService for Publisher {
    type WatchEventsStream = events::EventStream;

    async fn publish(&self, request: Request<pb::PublishRequest>) -> Reply<pb::PublishResponse> {
        reply(transitions::publish(self, request)).await
    }

    async fn unpublish(
        &self,
        request: Request<pb::UnpublishRequest>,
    ) -> Reply<pb::UnpublishResponse> {
        reply(transitions::unpublish(self, request)).await
    }

    async fn rollback(&self, request: Request<pb::RollbackRequest>) -> Reply<pb::RollbackResponse> {
        reply(transitions::rollback(self, request)).await
    }

    async fn rerender(&self, request: Request<pb::RerenderRequest>) -> Reply<pb::RerenderResponse> {
        reply(transitions::rerender(self, request)).await
    }

    async fn schedule(&self, request: Request<pb::ScheduleRequest>) -> Reply<pb::ScheduleResponse> {
        reply(schedules::schedule(self, request)).await
    }

    async fn cancel_schedule(
        &self,
        request: Request<pb::CancelScheduleRequest>,
    ) -> Reply<pb::CancelScheduleResponse> {
        reply(schedules::cancel_schedule(self, request)).await
    }

    async fn list_schedules(
        &self,
        request: Request<pb::ListSchedulesRequest>,
    ) -> Reply<pb::ListSchedulesResponse> {
        reply(schedules::list_schedules(self, request)).await
    }

    async fn restore_draft(
        &self,
        request: Request<pb::RestoreDraftRequest>,
    ) -> Reply<pb::RestoreDraftResponse> {
        reply(history::restore_draft(self, request)).await
    }

    async fn compare(&self, request: Request<pb::CompareRequest>) -> Reply<pb::CompareResponse> {
        reply(history::compare(self, request)).await
    }

    async fn preview(&self, request: Request<pb::PreviewRequest>) -> Reply<pb::PreviewResponse> {
        reply(previews::preview(self, request)).await
    }

    async fn create_preview_link(
        &self,
        request: Request<pb::CreatePreviewLinkRequest>,
    ) -> Reply<pb::CreatePreviewLinkResponse> {
        reply(previews::create_preview_link(self, request)).await
    }

    async fn list_deliveries(
        &self,
        request: Request<pb::ListDeliveriesRequest>,
    ) -> Reply<pb::ListDeliveriesResponse> {
        reply(events::list_deliveries(self, request)).await
    }

    async fn check_draft(
        &self,
        request: Request<pb::CheckDraftRequest>,
    ) -> Reply<pb::CheckDraftResponse> {
        reply(previews::check_draft(self, request)).await
    }

    async fn check_unsaved(
        &self,
        request: Request<pb::CheckUnsavedRequest>,
    ) -> Reply<pb::CheckUnsavedResponse> {
        reply(previews::check_unsaved(self, request)).await
    }

    async fn list_releases(
        &self,
        request: Request<pb::ListReleasesRequest>,
    ) -> Reply<pb::ListReleasesResponse> {
        reply(history::list_releases(self, request)).await
    }

    async fn get_release(
        &self,
        request: Request<pb::GetReleaseRequest>,
    ) -> Reply<pb::GetReleaseResponse> {
        reply(history::get_release(self, request)).await
    }

    async fn watch_events(
        &self,
        request: Request<pb::WatchEventsRequest>,
    ) -> Reply<Self::WatchEventsStream> {
        reply(events::watch_events(self, request)).await
    }

    async fn list_consumers(
        &self,
        request: Request<pb::ListConsumersRequest>,
    ) -> Reply<pb::ListConsumersResponse> {
        reply(events::list_consumers(self, request)).await
    }

    async fn redeliver(
        &self,
        request: Request<pb::RedeliverRequest>,
    ) -> Reply<pb::RedeliverResponse> {
        reply(events::redeliver(self, request)).await
    }

    async fn check_token(
        &self,
        request: Request<pb::CheckTokenRequest>,
    ) -> Reply<pb::CheckTokenResponse> {
        reply(previews::check_token(request)).await
    }

    async fn purge_all(
        &self,
        request: Request<pb::PurgeAllRequest>,
    ) -> Reply<pb::PurgeAllResponse> {
        reply(events::purge_all(self, request)).await
    }

    async fn launch(&self, request: Request<pb::LaunchRequest>) -> Reply<pb::LaunchResponse> {
        reply(launches::launch(self, request)).await
    }

    async fn check_launch(
        &self,
        request: Request<pb::CheckLaunchRequest>,
    ) -> Reply<pb::CheckLaunchResponse> {
        reply(launches::check_launch(self, request)).await
    }

    async fn list_launches(
        &self,
        request: Request<pb::ListLaunchesRequest>,
    ) -> Reply<pb::ListLaunchesResponse> {
        reply(launches::list_launches(self, request)).await
    }

    async fn get_launch(
        &self,
        request: Request<pb::GetLaunchRequest>,
    ) -> Reply<pb::GetLaunchResponse> {
        reply(launches::get_launch(self, request)).await
    }

    async fn cancel_launch(
        &self,
        request: Request<pb::CancelLaunchRequest>,
    ) -> Reply<pb::CancelLaunchResponse> {
        reply(launches::cancel_launch(self, request)).await
    }

    async fn rollback_launch(
        &self,
        request: Request<pb::RollbackLaunchRequest>,
    ) -> Reply<pb::RollbackLaunchResponse> {
        reply(launches::rollback_launch(self, request)).await
    }

    async fn create_launch_preview_link(
        &self,
        request: Request<pb::CreateLaunchPreviewLinkRequest>,
    ) -> Reply<pb::CreateLaunchPreviewLinkResponse> {
        reply(launches::create_launch_preview_link(self, request)).await
    }

    async fn erase_article(
        &self,
        request: Request<pb::EraseArticleRequest>,
    ) -> Reply<pb::EraseArticleResponse> {
        reply(erasures::erase_article(self, request)).await
    }

    async fn check_article_erasure(
        &self,
        request: Request<pb::CheckArticleErasureRequest>,
    ) -> Reply<pb::CheckArticleErasureResponse> {
        reply(erasures::check_article_erasure(self, request)).await
    }

    async fn erase_media(
        &self,
        request: Request<pb::EraseMediaRequest>,
    ) -> Reply<pb::EraseMediaResponse> {
        reply(erasures::erase_media(self, request)).await
    }

    async fn check_media_erasure(
        &self,
        request: Request<pb::CheckMediaErasureRequest>,
    ) -> Reply<pb::CheckMediaErasureResponse> {
        reply(erasures::check_media_erasure(self, request)).await
    }

    async fn list_erasures(
        &self,
        request: Request<pb::ListErasuresRequest>,
    ) -> Reply<pb::ListErasuresResponse> {
        reply(erasures::list_erasures(self, request)).await
    }
}
