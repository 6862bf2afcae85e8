//! The review service. A review is part of its article, so one conditional write orders it among saves and publishes.

use std::sync::Arc;

use diptych_article::{
    Article, Failure, Slug, Violation,
    paging::PageSize,
    review::{self, Comment, Place, Signature, Step, Verb},
};
use diptych_proto::{self as pb, review_service_server::ReviewService};
use diptych_runtime::auth::{Caller, Permission};
use diptych_store::{ArticleFilter, Articles, ListFilter, Schema};
use diptych_wire::{Reply, optional, reply, required};
use jiff::Timestamp;
use tonic::Request;

use crate::save::MAX_ATTEMPTS;

pub struct Reviews {
    pub articles: Arc<dyn Articles>,
    pub schema: Arc<dyn Schema>,
}

fn step(
    caller: &Caller,
    verb: Verb,
    expected: Option<u32>,
    comment: String,
) -> Result<Step, Failure> {
    Ok(Step {
        verb,
        revision: required("expectedDraftRevision", expected)?,
        comment,
        by: Signature {
            actor: caller.actor.clone(),
            time: Timestamp::now(),
        },
    })
}

fn name_and_time(Signature { actor, time }: Signature) -> (String, String) {
    (actor.name, format!("{time:.0}"))
}

fn comment_message(comment: Comment) -> pb::Comment {
    let (author, time) = name_and_time(comment.by);
    let (locale, line) = comment
        .place
        .map(|place| (place.locale, place.line))
        .unwrap_or_default();
    pb::Comment {
        author,
        time,
        draft_revision: comment.revision,
        text: comment.text,
        locale,
        line,
        quote: comment.quote,
    }
}

fn message(article: Article, caller: &Caller) -> pb::Review {
    let editions = article.draft.editions.iter();
    let of_article = pb::Review {
        slug: article.slug.to_string(),
        status: review::status_name(&article).into(),
        may_approve: caller.may(Permission::Review)
            && !review::wrote_a_change(&article, &caller.actor),
        titles: editions
            .map(|(code, edition)| (code.clone(), edition.title.clone()))
            .collect(),
        ..Default::default()
    };
    let Some(review) = article.editing.review else {
        return of_article;
    };
    let (submitted_by, submitted_at) = name_and_time(review.submitted);
    let (decided_by, decided_at) = review.decided.map(name_and_time).unwrap_or_default();
    pb::Review {
        draft_revision: review.revision,
        submitted_by,
        submitted_at,
        decided_by,
        decided_at,
        comments: review.comments.into_iter().map(comment_message).collect(),
        ..of_article
    }
}

impl Reviews {
    async fn take(&self, slug: &str, step: Step, caller: &Caller) -> Result<pb::Review, Failure> {
        let slug = Slug::parse("slug", slug)?;
        self.schema.require_format_2().await?;
        for _ in 0..MAX_ATTEMPTS {
            let current = self.articles.find(&slug).await?;
            let Some(next) = review::decide(&current, &step)? else {
                return Ok(message(current, caller));
            };
            if self
                .articles
                .save(&current.precondition(), &next)
                .await?
                .is_applied()
            {
                return Ok(message(next, caller));
            }
        }
        Err(Failure::Overloaded)
    }
}

#[tonic::async_trait]
impl ReviewService for Reviews {
    async fn submit_review(
        &self,
        request: Request<pb::SubmitReviewRequest>,
    ) -> Reply<pb::SubmitReviewResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Write)?;
            let step = step(
                &caller,
                Verb::Submit,
                request.expected_draft_revision,
                request.comment,
            )?;
            let review = Some(self.take(&request.slug, step, &caller).await?);
            Ok(pb::SubmitReviewResponse { review })
        })
        .await
    }

    async fn approve_review(
        &self,
        request: Request<pb::ApproveReviewRequest>,
    ) -> Reply<pb::ApproveReviewResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Review)?;
            let step = step(
                &caller,
                Verb::Approve,
                request.expected_draft_revision,
                request.comment,
            )?;
            let review = Some(self.take(&request.slug, step, &caller).await?);
            Ok(pb::ApproveReviewResponse { review })
        })
        .await
    }

    async fn reject_review(
        &self,
        request: Request<pb::RejectReviewRequest>,
    ) -> Reply<pb::RejectReviewResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Review)?;
            let step = step(
                &caller,
                Verb::Reject,
                request.expected_draft_revision,
                request.comment,
            )?;
            let review = Some(self.take(&request.slug, step, &caller).await?);
            Ok(pb::RejectReviewResponse { review })
        })
        .await
    }

    async fn add_comment(
        &self,
        request: Request<pb::AddCommentRequest>,
    ) -> Reply<pb::AddCommentResponse> {
        reply(async {
            let caller = Caller::allowed(&request, Permission::Write)
                .or_else(|_| Caller::allowed(&request, Permission::Review))?;
            let request = request.into_inner();
            let is_on_a_line = !request.locale.is_empty() || request.line > 0;
            let place = is_on_a_line.then_some(Place {
                locale: request.locale,
                line: request.line,
            });
            let step = step(
                &caller,
                Verb::Comment(place),
                request.expected_draft_revision,
                request.comment,
            )?;
            let review = Some(self.take(&request.slug, step, &caller).await?);
            Ok(pb::AddCommentResponse { review })
        })
        .await
    }

    async fn get_review(
        &self,
        request: Request<pb::GetReviewRequest>,
    ) -> Reply<pb::GetReviewResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Read)?;
            let article = self
                .articles
                .find(&Slug::parse("slug", &request.slug)?)
                .await?;
            Ok(pb::GetReviewResponse {
                review: Some(message(article, &caller)),
            })
        })
        .await
    }

    async fn list_reviews(
        &self,
        request: Request<pb::ListReviewsRequest>,
    ) -> Reply<pb::ListReviewsResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Read)?;
            if !["", "mine"].contains(&request.only.as_str()) {
                return Err(Violation::new("only", "malformed", "must be mine").into());
            }
            let size = PageSize::new(request.page_size);
            let filter = ArticleFilter {
                only: Some(ListFilter::Submitted),
                after: optional("pageToken", &request.page_token, Slug::parse)?,
                limit: size.to_fetch(),
                ..Default::default()
            };
            let (page, next_page_token) = size.cut(self.articles.list(filter).await?, |last| {
                last.slug.to_string()
            });
            let mut reviews = Vec::new();
            // Where approval is not required, a draft may have gone live while it waited.
            for summary in page.iter().filter(|one| one.head.has_unpublished_changes()) {
                let article = self.articles.load(&summary.slug).await?;
                let waiting =
                    article.filter(|one| review::status(one) == Some(review::Status::Waiting));
                reviews.extend(waiting.map(|article| pb::Review {
                    comments: Vec::new(),
                    ..message(article, &caller)
                }));
            }
            reviews.retain(|review| review.may_approve || request.only.is_empty());
            Ok(pb::ListReviewsResponse {
                reviews,
                next_page_token,
            })
        })
        .await
    }
}
