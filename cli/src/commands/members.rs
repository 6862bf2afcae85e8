//! The arguments that name a launch's members, each with the revisions that its user saw.

use anyhow::ensure;
use clap::Args;
use diptych_proto as pb;

#[derive(Args)]
pub struct Members {
    /// An article to publish, with its draft revision and its state revision, like tea:3:1
    #[arg(value_name = "SLUG:DRAFT:STATE", value_parser = to_publish)]
    publishes: Vec<pb::LaunchItem>,
    /// An article to withdraw, with its published revision and its state revision; may be repeated
    #[arg(long = "withdraw", value_name = "SLUG:PUBLISHED:STATE", value_parser = to_withdraw)]
    withdrawals: Vec<pb::LaunchItem>,
}

impl Members {
    /// For a dry run, which does without revisions.
    pub fn items(self) -> anyhow::Result<Vec<pb::LaunchItem>> {
        let items = [self.publishes, self.withdrawals].concat();
        ensure!(
            !items.is_empty(),
            "name an article to publish, or one to --withdraw"
        );
        Ok(items)
    }

    /// Newer revisions are never looked up: they would be of text that nobody has reviewed.
    pub fn reviewed_items(self) -> anyhow::Result<Vec<pb::LaunchItem>> {
        let items = self.items()?;
        for item in &items {
            ensure!(
                item.expected_state_revision.is_some(),
                "\"{0}\" needs the revisions that you saw, like {0}:3:1; `diptych launch --dry-run` prints them",
                item.slug
            );
        }
        Ok(items)
    }
}

/// The argument that names this member as a dry run found it.
pub fn argument(item: &pb::CheckedItem) -> String {
    let slug = &item.slug;
    let state = item.state_revision;
    if item.withdraw {
        format!("--withdraw {slug}:{}:{state}", item.published_revision)
    } else {
        format!("{slug}:{}:{state}", item.draft_revision)
    }
}

fn to_publish(text: &str) -> Result<pb::LaunchItem, &'static str> {
    const FORM: &str = "must be a slug and two revisions, like tea:3:1";
    let mut item = pb::LaunchItem::default();
    match text.split(':').collect::<Vec<_>>()[..] {
        [slug] => item.slug = slug.into(),
        [slug, revision, state_revision] => {
            item.slug = slug.into();
            item.expected_draft_revision = Some(revision.parse().map_err(|_| FORM)?);
            item.expected_state_revision = Some(state_revision.parse().map_err(|_| FORM)?);
        }
        _ => return Err(FORM),
    }
    Ok(item)
}

fn to_withdraw(text: &str) -> Result<pb::LaunchItem, &'static str> {
    let mut item = to_publish(text)?;
    item.withdraw = true;
    item.expected_published_revision = item.expected_draft_revision.take();
    Ok(item)
}
