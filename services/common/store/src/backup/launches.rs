//! Whole launch, in a backup. Articles are read one by one, so a launch may go live among them.

use std::collections::BTreeMap;

use diptych_article::{
    Slug,
    launch::{Launch, Status},
};

/// The backup would have only some members of a launch.
#[derive(Debug, thiserror::Error)]
#[error("a launch went live while its articles were being read; run it again")]
pub struct TornLaunch;

/// The launch as it was when its members were read, which gave these state revisions. `None` if it did not exist.
pub fn as_backed_up(
    launch: Launch,
    revisions: &BTreeMap<Slug, u32>,
) -> Result<Option<Launch>, TornLaunch> {
    if launch.status != Status::Released {
        return Ok(Some(launch));
    }
    let has_its_commit: Vec<bool> = (launch.members.iter())
        .filter(|member| member.committed != Some(member.command.state_revision()))
        .map(|member| revisions.get(&member.slug).copied() >= member.committed)
        .collect();
    match (
        has_its_commit.contains(&true),
        has_its_commit.contains(&false),
    ) {
        (true, true) => Err(TornLaunch),
        (false, true) => Ok(launch.before_release()),
        (_, false) => Ok(Some(launch)),
    }
}

#[cfg(test)]
mod tests {
    use diptych_article::{
        Article, LaunchId, PublicId,
        launch::{Member, Request},
        transition::Command,
    };
    use jiff::Timestamp;

    use super::*;

    fn released(at: Option<Timestamp>) -> Launch {
        let request = Request {
            items: Vec::new(),
            name: String::new(),
            at,
        };
        let member = |name| {
            let article = Article::blank(Slug::new(name).unwrap(), PublicId::from_number(0));
            let command = Command::Publish {
                draft_revision: 1,
                state_revision: 0,
            };
            Member {
                committed: Some(1),
                ..Member::new(&article, command, None)
            }
        };
        let launch = Launch::new(
            LaunchId::of(""),
            &request,
            Default::default(),
            Timestamp::MIN,
        );
        Launch {
            members: vec![member("a"), member("b")],
            ..launch.with_status(Status::Released)
        }
    }

    #[test]
    fn a_backup_has_all_of_a_launch_or_none() {
        let status = |at, a, b| {
            let read = [("a", a), ("b", b)].map(|(name, n)| (Slug::new(name).unwrap(), n));
            as_backed_up(released(at), &read.into()).map(|kept| kept.map(|launch| launch.status))
        };
        assert_eq!(status(None, 1, 2).unwrap(), Some(Status::Released));
        assert_eq!(status(None, 0, 0).unwrap(), None);
        let scheduled = status(Some(Timestamp::MAX), 0, 0);
        assert_eq!(scheduled.unwrap(), Some(Status::Scheduled));
        assert!(status(None, 0, 1).is_err());
    }
}
