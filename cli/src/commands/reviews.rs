//! The commands for review. A decision names its revision, so that nobody approves text that they have not seen.

use clap::{Args, Subcommand};
use diptych_client::{Client, Exit, send};
use diptych_proto as pb;

#[derive(Subcommand)]
pub enum Command {
    /// Ask for a draft to be reviewed
    Submit {
        slug: String,
        /// Refuse if the draft is at another revision [default: the current one]
        #[arg(long, value_name = "N")]
        revision: Option<u32>,
        /// A word to the reviewer
        #[arg(
            long,
            value_name = "TEXT",
            default_value = "",
            hide_default_value = true
        )]
        comment: String,
    },
    /// Let a submitted draft revision go live
    Approve(Decision),
    /// Send a submitted draft revision back
    Reject(Decision),
    /// List the drafts that wait for review, or show one article's review and its comments
    Reviews { slug: Option<String> },
}

#[derive(Args)]
pub struct Decision {
    slug: String,
    /// The draft revision that you have read
    #[arg(long, value_name = "N")]
    revision: u32,
    /// A word to the author
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    comment: String,
}

impl Command {
    pub async fn run(self, client: &Client) -> anyhow::Result<Exit> {
        let review = match self {
            Self::Submit {
                slug,
                revision,
                comment,
            } => {
                let request = pb::SubmitReviewRequest {
                    expected_draft_revision: Some(match revision {
                        Some(revision) => revision,
                        None => current_revision(client, &slug).await?,
                    }),
                    slug,
                    comment,
                };
                send!(client, review.submit_review(request))?.review
            }
            Self::Approve(decision) => {
                let request = pb::ApproveReviewRequest {
                    slug: decision.slug,
                    expected_draft_revision: Some(decision.revision),
                    comment: decision.comment,
                };
                send!(client, review.approve_review(request))?.review
            }
            Self::Reject(decision) => {
                let request = pb::RejectReviewRequest {
                    slug: decision.slug,
                    expected_draft_revision: Some(decision.revision),
                    comment: decision.comment,
                };
                send!(client, review.reject_review(request))?.review
            }
            Self::Reviews { slug: Some(slug) } => {
                send!(client, review.get_review(pb::GetReviewRequest { slug }))?.review
            }
            Self::Reviews { slug: None } => return list(client).await,
        };
        let review = review.unwrap_or_default();
        let comments = review.comments.iter().map(comment_line);
        client.answer(&review, [summary(&review)].into_iter().chain(comments))
    }
}

async fn current_revision(client: &Client, slug: &str) -> anyhow::Result<u32> {
    let request = pb::GetArticleRequest {
        slug: slug.into(),
        ..Default::default()
    };
    Ok(send!(client, draft.get_article(request))?.draft_revision)
}

async fn list(client: &Client) -> anyhow::Result<Exit> {
    let mut all = pb::ListReviewsResponse::default();
    loop {
        let request = pb::ListReviewsRequest {
            page_token: all.next_page_token,
            ..Default::default()
        };
        let page = send!(client, review.list_reviews(request))?;
        all.reviews.extend(page.reviews);
        all.next_page_token = page.next_page_token;
        if all.next_page_token.is_empty() {
            return client.answer(&all, all.reviews.iter().map(summary));
        }
    }
}

fn summary(review: &pb::Review) -> String {
    let standing = match review.status.as_str() {
        "waiting" => format!("was submitted by {}, and waits", review.submitted_by),
        "approved" => format!("was approved by {}", review.decided_by),
        "rejected" => format!("was sent back by {}", review.decided_by),
        "outdated" => "was submitted, and the draft has changed since".into(),
        _ => return format!("The draft of {} has not been submitted.", review.slug),
    };
    format!(
        "Revision {} of {} {standing}.",
        review.draft_revision, review.slug
    )
}

/// The text is quoted, so that it cannot steer the terminal.
fn comment_line(comment: &pb::Comment) -> String {
    let place = match comment.line {
        0 => String::new(),
        line => format!(", {} line {line}", comment.locale),
    };
    format!(
        "  {} (revision {}{place}): {:?}",
        comment.author, comment.draft_revision, comment.text
    )
}
