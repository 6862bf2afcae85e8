//! `diptych launch`, and its dry run.

use clap::Args;
use diptych_client::{Client, Exit, describe, send_long};
use diptych_proto as pb;
use diptych_wire::Problem;

use super::{
    members::{self, Members},
    text::{by_whom, launch_member},
};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    members: Members,
    /// What `launches` and the console call it
    #[arg(long)]
    name: Option<String>,
    /// Go live later. RFC 3339 with an offset, like 2030-03-09T08:00:00+08:00
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Say what would stop it, and print the command with the revisions; a slug alone will do
    #[arg(long)]
    dry_run: bool,
    /// Tells this launch from an earlier one with the same members, name and time [default: that is a repeat]
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
}

pub async fn run(client: &Client, options: Options) -> anyhow::Result<Exit> {
    if options.dry_run {
        return check(client, options).await;
    }
    let request = pb::LaunchRequest {
        items: options.members.reviewed_items()?,
        name: options.name.unwrap_or_default(),
        at: options.at.unwrap_or_default(),
        idempotency_key: options.idempotency_key.unwrap_or_default(),
        refusal_in_response: true,
    };
    let done = send_long!(client, publish.launch(request))?;
    if let Some(refusal) = done.refusal {
        return Err(Problem::from(refusal).into());
    }
    let mut lines = vec![format!(
        "Launch {} is {}{}.",
        done.id,
        done.status,
        by_whom(done.replayed)
    )];
    lines.extend(done.items.iter().flat_map(launch_member));
    // A repeat gets the first launch as it is now, which may be one that will never go live.
    let is_called_off = matches!(done.status.as_str(), "cancelled" | "blocked");
    if is_called_off {
        lines.push("To ask for it anew, give it a new --idempotency-key.".into());
    }
    client.answer(&done, lines)?;
    Ok(if is_called_off {
        Exit::Conflict
    } else {
        Exit::Done
    })
}

async fn check(client: &Client, options: Options) -> anyhow::Result<Exit> {
    let flags = flags(&options);
    let request = pb::CheckLaunchRequest {
        items: options.members.items()?,
        name: options.name.unwrap_or_default(),
        at: options.at.unwrap_or_default(),
        ..Default::default()
    };
    let found = send_long!(client, publish.check_launch(request))?;
    let mut lines: Vec<_> = found.items.iter().flat_map(findings).collect();
    if found.ready {
        let words: Vec<_> = found
            .items
            .iter()
            .map(members::argument)
            .chain(flags)
            .collect();
        lines.push(format!("To launch it: diptych launch {}", words.join(" ")));
    }
    client.answer(&found, lines)?;
    let exits = found.items.iter().map(|item| Exit::of_member(&item.reason));
    Ok(exits.max().unwrap_or_default())
}

/// Those that the real launch is to have too, quoted for a shell.
fn flags(options: &Options) -> Vec<String> {
    let flag = |(name, value): (&str, &Option<String>)| {
        let quoted = value.as_ref()?.replace('\'', r"'\''");
        Some(format!("--{name}='{quoted}'"))
    };
    let all = [
        ("name", &options.name),
        ("at", &options.at),
        ("idempotency-key", &options.idempotency_key),
    ];
    all.into_iter().filter_map(flag).collect()
}

fn findings(item: &pb::CheckedItem) -> Vec<String> {
    let slug = &item.slug;
    let mut lines = Vec::new();
    if !item.reason.is_empty() && item.violations.is_empty() {
        lines.push(format!("error: {slug}: {}", item.reason));
    }
    for violation in &item.violations {
        lines.push(format!("error: {slug}: {}", describe(violation)));
    }
    for warning in &item.warnings {
        lines.push(format!("warning: {slug}: {}", describe(warning)));
    }
    lines
}
