//! The commands for launches: publishes and withdrawals that go live together or not at all.

use clap::Subcommand;
use diptych_client::{Client, Exit, send, send_long};
use diptych_proto as pb;
use diptych_wire::Problem;

use super::{
    launch,
    members::Members,
    text::{by_whom, launch_member, preview_links},
};

#[derive(Subcommand)]
pub enum Command {
    /// Publish and withdraw up to 200 articles together or not at all, now or later
    Launch(launch::Options),
    /// List the launches, newest first, or show the members of one
    Launches {
        id: Option<String>,
        /// scheduled, released, cancelled or blocked
        #[arg(long, conflicts_with = "id")]
        status: Option<String>,
    },
    /// Cancel a launch that is scheduled or blocked
    CancelLaunch { id: String },
    /// Put every member of a launch back as it was, together
    RollbackLaunch { id: String },
    /// Make links that show every member of a launch to anyone until they expire
    PreviewLaunch {
        #[command(flatten)]
        members: Members,
        /// A scheduled launch, in the place of members
        #[arg(long, conflicts_with_all = ["publishes", "withdrawals"])]
        id: Option<String>,
        /// How long the links work
        #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u16).range(1..=720))]
        hours: u16,
    },
}

impl Command {
    pub async fn run(self, client: &Client) -> anyhow::Result<Exit> {
        match self {
            Self::Launch(options) => launch::run(client, options).await,
            Self::Launches { id: Some(id), .. } => show(client, id).await,
            Self::Launches { id: None, status } => list(client, status.unwrap_or_default()).await,
            Self::CancelLaunch { id } => cancel(client, id).await,
            Self::RollbackLaunch { id } => roll_back(client, id).await,
            Self::PreviewLaunch { members, id, hours } => preview(client, members, id, hours).await,
        }
    }
}

async fn list(client: &Client, status: String) -> anyhow::Result<Exit> {
    let mut all = pb::ListLaunchesResponse::default();
    loop {
        let request = pb::ListLaunchesRequest {
            page_size: u32::MAX,
            page_token: all.next_page_token,
            status: status.to_lowercase(),
        };
        let page = send!(client, publish.list_launches(request))?;
        all.launches.extend(page.launches);
        all.next_page_token = page.next_page_token;
        if all.next_page_token.is_empty() {
            return client.answer(&all, all.launches.iter().flat_map(with_members));
        }
    }
}

async fn show(client: &Client, id: String) -> anyhow::Result<Exit> {
    let found = send!(client, publish.get_launch(pb::GetLaunchRequest { id }))?;
    client.answer(&found, found.launch.iter().flat_map(with_members))
}

async fn cancel(client: &Client, id: String) -> anyhow::Result<Exit> {
    let request = pb::CancelLaunchRequest { id };
    let done = send!(client, publish.cancel_launch(request))?;
    let is_live = done.launch.iter().any(|one| one.status == "released");
    if is_live {
        let line = "It has gone live already; `diptych rollback-launch` undoes it.";
        client.answer(&done, [line.into()])?;
        return Ok(Exit::Conflict);
    }
    let line = format!("Cancelled{}.", by_whom(!done.cancelled));
    client.answer(&done, [line])
}

async fn roll_back(client: &Client, id: String) -> anyhow::Result<Exit> {
    let request = pb::RollbackLaunchRequest {
        id: id.clone(),
        refusal_in_response: true,
        ..Default::default()
    };
    let done = send_long!(client, publish.rollback_launch(request))?;
    if let Some(refusal) = done.refusal {
        return Err(Problem::from(refusal).into());
    }
    let mut lines = vec![format!(
        "Launch {id} is rolled back{}, as launch {}.",
        by_whom(done.replayed),
        done.id
    )];
    lines.extend(done.items.iter().flat_map(launch_member));
    client.answer(&done, lines)
}

async fn preview(
    client: &Client,
    members: Members,
    id: Option<String>,
    hours: u16,
) -> anyhow::Result<Exit> {
    let request = pb::CreateLaunchPreviewLinkRequest {
        items: match id {
            Some(_) => Vec::new(),
            None => members.reviewed_items()?,
        },
        id: id.unwrap_or_default(),
        lifetime_seconds: u32::from(hours) * 3600,
    };
    let link = send_long!(client, publish.create_launch_preview_link(request))?;
    let lines = preview_links(&link.expires, &link.origin, &link.paths);
    client.answer(&link, lines)
}

/// In a list, a launch has only the members that have blocked it.
fn with_members(launch: &pb::Launch) -> Vec<String> {
    let mut lines = vec![summary(launch)];
    lines.extend(launch.items.iter().flat_map(launch_member));
    lines
}

fn summary(launch: &pb::Launch) -> String {
    let pb::Launch {
        id,
        status,
        item_count,
        actor,
        ..
    } = launch;
    let time = [&launch.released, &launch.at]
        .into_iter()
        .find(|time| !time.is_empty())
        .unwrap_or(&launch.created);
    let mut line = format!("{id}  {status:9}  {time:.19}Z  {item_count:3} articles  by {actor}");
    if !launch.name.is_empty() {
        line += &format!("  \"{}\"", launch.name);
    }
    if !launch.rollback_of.is_empty() {
        line += &format!("  rollback of {}", launch.rollback_of);
    }
    if !launch.rolled_back_by.is_empty() {
        line += &format!("  rolled back by {}", launch.rolled_back_by);
    }
    line
}
