//! Asks whether a token is good before its request's body is waited for. The gateway holds no tokens, so each
//! check goes to the service that the request itself is for, and needs no other to be up.

use diptych_article::Failure;
use diptych_proto as pb;
use diptych_runtime::client::{CALL_DEADLINE, Peer, call};
use diptych_wire::Problem;

/// The draft role serves these too.
pub use self::{draft as access, draft as review};

pub async fn draft(caller: &Peer) -> Result<(), Problem> {
    let found = call(caller.draft().get_caller(pb::GetCallerRequest {}))
        .await
        .map_err(never_sent)?;
    // A preview link's token has none.
    if found.permissions.is_empty() {
        return Err(Failure::Forbidden("write").into());
    }
    Ok(())
}

pub async fn publish(caller: &Peer) -> Result<(), Problem> {
    let mut client = caller.publish();
    let answer =
        tokio::time::timeout(CALL_DEADLINE, client.check_token(pb::CheckTokenRequest {})).await;
    match answer.map_err(|_| never_sent(Failure::OutcomeUnknown.into()))? {
        // A service of format 1 lacks the method, and says so only once it has accepted the token.
        Err(status) if status.code() != tonic::Code::Unimplemented => {
            Err(never_sent(status.into()))
        }
        _ => Ok(()),
    }
}

/// Whatever became of the check, the request itself has not gone out.
fn never_sent(problem: Problem) -> Problem {
    if problem.detail.state_committed.is_some() {
        return problem;
    }
    let message = "the service gave no answer; nothing changed".into();
    Problem {
        message,
        ..Failure::StoreUnavailable.into()
    }
}
