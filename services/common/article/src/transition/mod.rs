//! Transitions: whether a command may change state, and what the change is.

mod command;
mod event;
mod plan;

pub use command::Command;
pub use event::{Event, InLaunch, Kind, Receipt, TransitionResult};
pub use plan::{
    Candidate, Commit, LiveSnapshot, Stamp, Surroundings, already_live, own_tags, plan,
};

use crate::{Article, Failure};

#[derive(Debug, PartialEq)]
pub enum Decision<'a> {
    /// An earlier attempt made this transition.
    Replay(&'a Event),
    Proceed,
}

/// With this many events waiting for the relay, a publish is refused. A withdrawal never is, and
/// only one can follow, so the document always has room for it.
pub const MAX_OUTBOX: usize = 128;
/// The same for the bytes of those events' cache tags and paths.
const MAX_OUTBOX_BYTES: usize = 128 << 10;

/// `receipt` is that of the command's idempotency key, if the key has been used.
pub fn decide<'a>(
    article: &'a Article,
    command: Command,
    receipt: Option<&'a Receipt>,
) -> Result<Decision<'a>, Failure> {
    // A retry is recognised before anything else: the draft may have moved since it committed.
    match (receipt, &article.last) {
        (Some(receipt), _) if receipt.command == command => {
            return Ok(Decision::Replay(&receipt.event));
        }
        (Some(_), _) => return Err(Failure::IdempotencyKeyReused),
        (None, Some(last)) if last.command == command => return Ok(Decision::Replay(last)),
        _ => command.check(article.head)?,
    }
    check_room(article, command).map(|()| Decision::Proceed)
}

/// Refuses a command whose event might leave the article no room for that of a withdrawal.
pub fn check_room(article: &Article, command: Command) -> Result<(), Failure> {
    let is_full = article.outbox.len() >= MAX_OUTBOX
        || article.outbox.iter().map(Event::size).sum::<usize>() > MAX_OUTBOX_BYTES;
    if is_full && !matches!(command, Command::Unpublish { .. }) {
        return Err(Failure::Overloaded);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use jiff::Timestamp;

    use super::*;
    use crate::{Digest, PublicId, Slug, Snapshot};

    /// Published once, from draft revision 1, and saved again since.
    fn article() -> Article {
        let mut article = Article::blank(Slug::new("a").unwrap(), PublicId::from_number(1));
        let stamp = Stamp {
            id: "e".into(),
            at: Timestamp::UNIX_EPOCH,
            actor: Default::default(),
            key: None,
            trace: None,
        };
        let snapshot = Snapshot::new(&article.draft, BTreeMap::new(), Vec::new());
        let candidate = Candidate {
            snapshot,
            digest: Digest::of(b""),
            renderer: 1,
            revision: 1,
        };
        article = plan(
            &article,
            publish(1, 0),
            Some(candidate),
            stamp,
            &Default::default(),
        )
        .next;
        article.head.draft_revision = 2;
        article
    }

    fn publish(draft_revision: u32, state_revision: u32) -> Command {
        Command::Publish {
            draft_revision,
            state_revision,
        }
    }

    fn unpublish(published_revision: u32, state_revision: u32) -> Command {
        Command::Unpublish {
            published_revision,
            state_revision,
        }
    }

    #[test]
    fn decisions() {
        let article = article();
        let head = article.head;
        let last = article.last.as_ref().unwrap();
        let receipt = Receipt {
            command: publish(7, 7),
            event: last.clone(),
        };
        for (command, receipt, expected) in [
            (publish(2, 1), None, Ok(Decision::Proceed)),
            (unpublish(1, 1), None, Ok(Decision::Proceed)),
            (publish(1, 0), None, Ok(Decision::Replay(last))),
            (publish(1, 9), None, Err(Failure::DraftRevisionStale(head))),
            (
                unpublish(2, 9),
                None,
                Err(Failure::PublishedRevisionStale(head)),
            ),
            (
                unpublish(1, 0),
                None,
                Err(Failure::StateRevisionStale(head)),
            ),
            (publish(7, 7), Some(&receipt), Ok(Decision::Replay(last))),
            (
                publish(2, 1),
                Some(&receipt),
                Err(Failure::IdempotencyKeyReused),
            ),
        ] {
            assert_eq!(decide(&article, command, receipt), expected, "{command:?}");
        }
    }

    #[test]
    fn a_full_outbox_stops_a_publish_but_never_a_withdrawal() {
        let mut article = article();
        article.outbox = vec![article.last.clone().unwrap(); MAX_OUTBOX];
        assert_eq!(
            decide(&article, publish(2, 1), None),
            Err(Failure::Overloaded)
        );
        assert_eq!(
            decide(&article, unpublish(1, 1), None),
            Ok(Decision::Proceed)
        );
    }
}
