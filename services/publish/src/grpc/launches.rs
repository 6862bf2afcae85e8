//! The RPCs of launches.

use diptych_article::{
    Failure, IdempotencyKey, LaunchId, LaunchScope, Site, Slug, State, Violation,
    launch::{self, Item, Launch, Member, Status},
    limits,
    paging::PageSize,
    schedule::parse_time,
    transition::Command,
};
use diptych_draft::Issued;
use diptych_proto as pb;
use diptych_runtime::auth::{Caller, Permission};
use diptych_store::LaunchFilter;
use diptych_wire::{Problem, ToWire, optional, reason, required};
use jiff::Timestamp;
use tonic::Request;

use crate::{
    Publisher,
    launch::{Checked, Launched, Proposal, Scrutiny, check_time},
    preview::{expiry, link_path},
};

/// Of one member. A dry run of the article alone has the rest.
const MAX_FINDINGS: usize = 20;

fn proposals(items: &[pb::LaunchItem]) -> Result<Vec<Proposal>, Failure> {
    limits::LAUNCH_ITEMS.check("items", items.len())?;
    let proposal = |(place, item): (usize, &pb::LaunchItem)| {
        Ok(Proposal {
            slug: Slug::parse(&format!("items[{place}].slug"), &item.slug)?,
            withdraw: item.withdraw,
            draft_revision: item.expected_draft_revision,
            published_revision: item.expected_published_revision,
            state_revision: item.expected_state_revision,
        })
    };
    items.iter().enumerate().map(proposal).collect()
}

fn item((place, proposal): (usize, Proposal)) -> Result<Item, Violation> {
    let expected =
        |name: &str, value| required(&format!("items[{place}].expected{name}Revision"), value);
    let state_revision = expected("State", proposal.state_revision)?;
    let command = if proposal.withdraw {
        Command::Unpublish {
            published_revision: expected("Published", proposal.published_revision)?,
            state_revision,
        }
    } else {
        Command::Publish {
            draft_revision: expected("Draft", proposal.draft_revision)?,
            state_revision,
        }
    };
    Ok(Item {
        slug: proposal.slug,
        command,
    })
}

fn name(text: &str) -> Result<String, Failure> {
    limits::TITLE.check("name", text.chars().count())?;
    Ok(text.trim().into())
}

fn first_findings(mut findings: Vec<Violation>) -> Vec<pb::Violation> {
    findings.truncate(MAX_FINDINGS);
    findings.to_wire()
}

fn member(site: &Site, member: &Member) -> pb::LaunchMember {
    let planned = pb::LaunchMember {
        slug: member.slug.to_string(),
        withdraw: member.is_a_withdrawal(),
        revision: member.revision,
        previous_state_revision: member.command.state_revision(),
        blocked_by: member.blocked_by.clone().unwrap_or_default(),
        ..Default::default()
    };
    let Some(committed_state_revision) = member.committed else {
        return planned;
    };
    let state = if planned.withdraw {
        State::Unpublished
    } else {
        State::Published
    };
    pb::LaunchMember {
        article_state: state.as_str().into(),
        committed_revision: member.revision,
        committed_state_revision,
        urls: site.urls(&member.slug, &member.locales, &member.paths),
        ..planned
    }
}

pub fn previewed(member: &Member) -> pb::PreviewedMember {
    let path = |locale: &String| (locale.clone(), member.paths.of(locale, &member.slug));
    pb::PreviewedMember {
        slug: member.slug.to_string(),
        withdraw: member.is_a_withdrawal(),
        paths: member.locales.iter().map(path).collect(),
    }
}

fn text(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

/// With the members that are `wanted`.
fn record(site: &Site, launch: &Launch, wanted: fn(&&Member) -> bool) -> pb::Launch {
    let members = launch.members.iter().filter(wanted);
    pb::Launch {
        id: launch.id.to_string(),
        name: launch.name.clone(),
        status: launch.status.as_str().into(),
        items: members.map(|one| member(site, one)).collect(),
        item_count: launch.members.len() as u32,
        created: launch.created.to_string(),
        at: text(&launch.at),
        released: text(&launch.released),
        actor: launch.actor.name.clone(),
        rollback_of: text(&launch.rollback_of),
        rolled_back_by: text(&launch.rolled_back_by),
    }
}

fn outcome(
    site: &Site,
    result: Result<Launched, Failure>,
    refusal_in_response: bool,
) -> Result<pb::LaunchResponse, Failure> {
    let Launched {
        launch,
        replayed,
        mut warnings,
    } = match result {
        Err(refused @ Failure::LaunchRefused(_)) if refusal_in_response => {
            return Ok(pb::LaunchResponse {
                refusal: Some(Problem::from(refused).into()),
                ..Default::default()
            });
        }
        other => other?,
    };
    let with_warnings = |one: &Member| pb::LaunchMember {
        warnings: first_findings(warnings.remove(&one.slug).unwrap_or_default()),
        ..member(site, one)
    };
    let is_released = launch.status == Status::Released;
    Ok(pb::LaunchResponse {
        id: launch.id.to_string(),
        state_committed: is_released,
        replayed,
        items: launch.members.iter().map(with_warnings).collect(),
        status: launch.status.as_str().into(),
        cache_invalidated: is_released,
        refusal: None,
    })
}

pub async fn launch(
    publisher: &Publisher,
    request: Request<pb::LaunchRequest>,
) -> Result<pb::LaunchResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Publish)?;
    let items = proposals(&request.items)?.into_iter().enumerate().map(item);
    let asked = launch::Request {
        items: items.collect::<Result<_, _>>()?,
        name: name(&request.name)?,
        at: optional("at", &request.at, parse_time)?,
    };
    let key = optional(
        "idempotencyKey",
        &request.idempotency_key,
        IdempotencyKey::parse,
    )?;
    let result = publisher.ask_for_launch(asked, key, caller.actor).await;
    outcome(&publisher.site, result, request.refusal_in_response)
}

pub async fn rollback_launch(
    publisher: &Publisher,
    request: Request<pb::RollbackLaunchRequest>,
) -> Result<pb::RollbackLaunchResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Publish)?;
    let id = LaunchId::parse("id", &request.id)?;
    let result = publisher.roll_back_launch(&id, caller.actor).await;
    let outcome = outcome(&publisher.site, result, request.refusal_in_response)?;
    Ok(pb::RollbackLaunchResponse {
        id: outcome.id,
        state_committed: outcome.state_committed,
        replayed: outcome.replayed,
        items: outcome.items,
        status: outcome.status,
        cache_invalidated: outcome.cache_invalidated,
        refusal: outcome.refusal,
    })
}

fn checked_item((proposal, checked): (&Proposal, Checked)) -> pb::CheckedItem {
    let failure = checked.failure.as_ref();
    pb::CheckedItem {
        slug: proposal.slug.to_string(),
        withdraw: proposal.withdraw,
        draft_revision: checked.head.draft_revision,
        published_revision: checked.head.published_revision,
        state_revision: checked.head.state_revision,
        reason: failure.map(reason).unwrap_or_default().into(),
        violations: first_findings(failure.map(Failure::violations).unwrap_or_default()),
        warnings: first_findings(checked.warnings),
    }
}

pub async fn check_launch(
    publisher: &Publisher,
    request: Request<pb::CheckLaunchRequest>,
) -> Result<pb::CheckLaunchResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let proposals = proposals(&request.items)?;
    name(&request.name)?;
    check_time(optional("at", &request.at, parse_time)?, Timestamp::now())?;
    let checked = publisher.dry_run_launch(&proposals).await?;
    Ok(pb::CheckLaunchResponse {
        ready: checked.iter().all(|one| one.failure.is_none()),
        items: proposals.iter().zip(checked).map(checked_item).collect(),
    })
}

pub async fn list_launches(
    publisher: &Publisher,
    request: Request<pb::ListLaunchesRequest>,
) -> Result<pb::ListLaunchesResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let size = PageSize::new(request.page_size);
    let filter = LaunchFilter {
        status: optional("status", &request.status, Status::parse)?,
        member: None,
        below: Some(request.page_token).filter(|token| !token.is_empty()),
        limit: size.to_fetch(),
    };
    let found = publisher.launches.launches(filter).await?;
    let (page, next_page_token) = size.cut(found, Launch::sort_key);
    let summary = |launch| record(&publisher.site, launch, |one| one.blocked_by.is_some());
    Ok(pb::ListLaunchesResponse {
        launches: page.iter().map(summary).collect(),
        next_page_token,
    })
}

pub async fn get_launch(
    publisher: &Publisher,
    request: Request<pb::GetLaunchRequest>,
) -> Result<pb::GetLaunchResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Read)?;
    let stored = publisher
        .find_launch(&LaunchId::parse("id", &request.id)?)
        .await?;
    let launch = publisher
        .review_launch(stored, Scrutiny::EveryMember)
        .await?;
    Ok(pb::GetLaunchResponse {
        launch: Some(record(&publisher.site, &launch, |_| true)),
    })
}

pub async fn cancel_launch(
    publisher: &Publisher,
    request: Request<pb::CancelLaunchRequest>,
) -> Result<pb::CancelLaunchResponse, Failure> {
    let (_, request) = Caller::open(request, Permission::Publish)?;
    let id = LaunchId::parse("id", &request.id)?;
    let (cancelled, launch) = publisher.cancel_scheduled_launch(&id).await?;
    Ok(pb::CancelLaunchResponse {
        cancelled,
        launch: Some(record(&publisher.site, &launch, |_| true)),
    })
}

pub async fn create_launch_preview_link(
    publisher: &Publisher,
    request: Request<pb::CreateLaunchPreviewLinkRequest>,
) -> Result<pb::CreateLaunchPreviewLinkResponse, Failure> {
    let (caller, request) = Caller::open(request, Permission::Write)?;
    let expires = expiry(request.lifetime_seconds)?;
    let proposals = proposals(&request.items)?;
    let launch = match optional("id", &request.id, LaunchId::parse)? {
        None => {
            publisher
                .pin_for_preview(&proposals, expires, caller.actor.clone())
                .await?
        }
        Some(id) if proposals.is_empty() => publisher.scheduled_launch(&id).await?,
        Some(_) => {
            return Err(Violation::new("items", "mismatch", "cannot be given with an ID").into());
        }
    };
    let shown = Vec::from_iter(launch.members.iter().filter(|one| !one.is_a_withdrawal()));
    if shown.is_empty() {
        return Err(Violation::new(
            "items",
            "withdrawal",
            "are all withdrawals, which have no text",
        )
        .into());
    }
    let scope = LaunchScope(launch.id.clone()).to_string();
    let Issued { token, id, .. } = publisher.office.link(&caller, &scope, expires).await?;
    let first_path = |code: &String| {
        let first = shown.iter().find(|one| one.locales.contains(code))?;
        Some((code.clone(), link_path(code, &first.slug, &token)))
    };
    let codes = publisher.site.locales.iter().map(|locale| &locale.code);
    Ok(pb::CreateLaunchPreviewLinkResponse {
        paths: codes.filter_map(first_path).collect(),
        id: id.map(|id| id.to_string()).unwrap_or_default(),
        origin: publisher.site.preview_url.clone(),
        expires: format!("{expires:.0}"),
    })
}
