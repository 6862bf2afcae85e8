//! The commands for drift, previews, differences, rollbacks and schedules.

use clap::Subcommand;
use diptych_client::{Client, Exit, send};
use diptych_proto as pb;

use super::{
    flags::{Attempt, Seen},
    text::{preview_links, scheduled, transition},
};

#[derive(Subcommand)]
pub enum Command {
    /// Show the changes that translations have not followed
    Drift(super::drift::Options),
    /// List the revisions of a draft, show one, or bring one back
    Drafts(super::drafts::Options),
    /// Say that an edition still matches its changed counterpart
    MarkCurrent {
        slug: String,
        locale: String,
        /// Dismiss only this change; `drift` prints the IDs
        #[arg(long = "change", value_name = "ID")]
        changes: Vec<String>,
        #[command(flatten)]
        seen: Seen,
    },
    /// Delete a draft that was never published
    Delete {
        slug: String,
        #[command(flatten)]
        seen: Seen,
    },
    /// Make links that show this revision to anyone until they expire
    Preview {
        slug: String,
        #[command(flatten)]
        seen: Seen,
        /// How long the links work
        #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u16).range(1..=720))]
        hours: u16,
    },
    /// Show what differs, as [-removed-] and {+added+}
    Diff {
        slug: String,
        /// A release's state revision [default: what is live]
        #[arg(long, value_name = "N")]
        from: Option<u32>,
        /// A release's state revision [default: the draft]
        #[arg(long, value_name = "N")]
        to: Option<u32>,
        /// A draft revision, in the place of --from
        #[arg(long, value_name = "N", conflicts_with = "from")]
        from_draft: Option<u32>,
        /// A draft revision, in the place of --to
        #[arg(long, value_name = "N", conflicts_with = "to")]
        to_draft: Option<u32>,
    },
    /// Make an earlier release live again, and leave the draft as it is
    Rollback {
        slug: String,
        /// That release's state revision; `history` lists them
        #[arg(long, value_name = "N", alias = "to-state-revision")]
        to: u32,
        #[command(flatten)]
        attempt: Attempt,
    },
    /// Save an earlier release's text as the draft, and publish nothing
    RestoreDraft {
        slug: String,
        /// That release's state revision
        #[arg(long, value_name = "N")]
        from: u32,
        #[command(flatten)]
        seen: Seen,
    },
    /// Publish this revision of the draft later
    Schedule {
        slug: String,
        /// RFC 3339 with an offset, like 2030-03-09T08:00:00+08:00
        #[arg(long, value_name = "TIME")]
        at: String,
        /// The schedule version that you saw; `show --json` prints it [default: the one when the command starts]
        #[arg(long, value_name = "N", alias = "expected-schedule-version")]
        schedule_version: Option<u32>,
        #[command(flatten)]
        seen: Seen,
        #[command(flatten)]
        attempt: Attempt,
    },
    /// List the pending schedules
    Schedules,
    /// Cancel an article's pending schedule
    CancelSchedule { slug: String },
    /// Show the name and the permissions of the token
    Whoami,
}

impl Command {
    pub async fn run(self, client: &Client) -> anyhow::Result<Exit> {
        match self {
            Self::Drift(options) => super::drift::run(client, options).await,
            Self::Drafts(options) => super::drafts::run(client, options).await,
            Self::MarkCurrent {
                slug,
                locale,
                changes,
                seen,
            } => {
                let request = pb::MarkCurrentRequest {
                    slug,
                    locale,
                    changes,
                    expected_draft_revision: Some(seen.draft_revision),
                };
                client.answer(
                    &send!(client, draft.mark_current(request))?,
                    ["Marked as current.".into()],
                )
            }
            Self::Delete { slug, seen } => {
                let request = pb::DeleteDraftRequest {
                    slug,
                    expected_draft_revision: Some(seen.draft_revision),
                };
                client.answer(
                    &send!(client, draft.delete_draft(request))?,
                    ["Deleted.".into()],
                )
            }
            Self::Preview { slug, seen, hours } => {
                let request = pb::CreatePreviewLinkRequest {
                    slug,
                    expected_draft_revision: Some(seen.draft_revision),
                    lifetime_seconds: u32::from(hours) * 3600,
                };
                let link = send!(client, publish.create_preview_link(request))?;
                let lines = preview_links(&link.expires, &link.origin, &link.paths);
                client.answer(&link, lines)
            }
            Self::Diff {
                slug,
                from,
                to,
                from_draft,
                to_draft,
            } => {
                let found = send!(
                    client,
                    publish.compare(pb::CompareRequest {
                        slug,
                        from,
                        to,
                        from_draft,
                        to_draft
                    })
                )?;
                client.answer(&found, found.differences.iter().map(difference))
            }
            Self::Rollback {
                slug,
                to,
                attempt:
                    Attempt {
                        state_revision,
                        idempotency_key,
                    },
            } => {
                let request = pb::RollbackRequest {
                    slug: slug.clone(),
                    to_state_revision: Some(to),
                    expected_state_revision: Some(state_revision),
                    idempotency_key,
                };
                transition!(client, slug, send!(client, publish.rollback(request))?)
            }
            Self::RestoreDraft { slug, from, seen } => {
                let request = pb::RestoreDraftRequest {
                    slug,
                    state_revision: Some(from),
                    expected_draft_revision: Some(seen.draft_revision),
                };
                let saved = send!(client, publish.restore_draft(request))?;
                client.answer(
                    &saved,
                    [format!("Saved as draft revision {}.", saved.draft_revision)],
                )
            }
            Self::Schedule {
                slug,
                at,
                schedule_version,
                seen,
                attempt:
                    Attempt {
                        state_revision,
                        idempotency_key,
                    },
            } => {
                let expected_draft_revision = Some(seen.draft_revision);
                let expected_state_revision = Some(state_revision);
                // Named, so that a repeat cannot bring back a schedule that is cancelled meanwhile.
                let expected_schedule_version = match schedule_version {
                    Some(seen) => Some(seen),
                    None => client
                        .article(&slug)
                        .await?
                        .and_then(|article| article.schedule_version),
                };
                let made = send!(
                    client,
                    publish.schedule(pb::ScheduleRequest {
                        keep_text: false,
                        slug,
                        at,
                        expected_draft_revision,
                        expected_state_revision,
                        expected_schedule_version,
                        idempotency_key
                    })
                )?;
                let lead = if made.pending {
                    "Scheduled"
                } else {
                    "No longer pending"
                };
                client.answer(
                    &made,
                    made.schedule
                        .iter()
                        .map(|schedule| format!("{lead}: {}", scheduled(schedule))),
                )
            }
            Self::Schedules => {
                let found = client
                    .articles(pb::ListArticlesRequest {
                        only: "scheduled".into(),
                        ..Default::default()
                    })
                    .await?;
                let schedules = found
                    .into_iter()
                    .map(|article| pb::ScheduledArticle {
                        slug: article.slug,
                        schedule: article.schedule,
                    })
                    .collect();
                let all = pb::ListSchedulesResponse {
                    schedules,
                    ..Default::default()
                };
                client.answer(
                    &all,
                    all.schedules.iter().filter_map(|one| {
                        Some(format!(
                            "{}: {}",
                            one.slug,
                            scheduled(one.schedule.as_ref()?)
                        ))
                    }),
                )
            }
            Self::CancelSchedule { slug } => {
                // Named, so that a repeat cannot cancel one that is made meanwhile.
                let article = send!(
                    client,
                    draft.get_article(pb::GetArticleRequest {
                        slug: slug.clone(),
                        ..Default::default()
                    })
                )?;
                let request = pb::CancelScheduleRequest {
                    slug,
                    id: Some(article.schedule.unwrap_or_default().id),
                    expected_schedule_version: article.schedule_version,
                };
                let done = send!(client, publish.cancel_schedule(request))?;
                client.answer(
                    &done,
                    [if done.cancelled {
                        "Cancelled."
                    } else {
                        "No schedule is pending."
                    }
                    .into()],
                )
            }
            Self::Whoami => {
                let caller = send!(client, draft.get_caller(pb::GetCallerRequest {}))?;
                client.answer(
                    &caller,
                    [format!(
                        "{}: {}",
                        caller.name,
                        caller.permissions.join(", ")
                    )],
                )
            }
        }
    }
}

/// Only the lines that have a change.
fn difference(
    pb::Difference {
        field,
        spans,
        coarse,
    }: &pb::Difference,
) -> String {
    let marked = |(place, span): (usize, &pb::Span)| match (
        &*span.kind,
        span.text.split_once('\n').zip(span.text.rsplit_once('\n')),
    ) {
        ("removed", _) => format!("[-{}-]", span.text),
        ("added", _) => format!("{{+{}+}}", span.text),
        (_, Some(((first, _), (_, last)))) => format!(
            "{}\n{}",
            if place > 0 { first } else { "" },
            if place + 1 < spans.len() { last } else { "" }
        ),
        _ => span.text.clone(),
    };
    let note = if *coarse {
        " (too many changes to compare in detail; unchanged text may be marked too)"
    } else {
        ""
    };
    format!(
        "@ {field}{note}\n{}\n",
        spans
            .iter()
            .enumerate()
            .map(marked)
            .collect::<String>()
            .trim_matches('\n')
    )
}
