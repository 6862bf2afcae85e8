//! Makes and ends sessions and preview links.

use std::sync::Arc;

use diptych_article::{
    Actor, Digest, Failure, LaunchScope, PreviewScope,
    audit::{AuditEntry, action},
    pass::{Pass, PassKind},
};
use diptych_runtime::auth::Caller;
use diptych_store::{Audit, Passes, Schema, StoreError};
use jiff::Timestamp;

#[derive(Clone)]
pub struct PassOffice {
    pub passes: Arc<dyn Passes>,
    pub audit: Arc<dyn Audit>,
    pub schema: Arc<dyn Schema>,
}

pub struct Issued {
    pub token: String,
    /// `None` if nothing was stored for it.
    pub id: Option<Digest>,
    pub expires: Timestamp,
}

/// Of something done to a pass.
fn entry(action: &str, actor: &Actor, pass: &Pass) -> AuditEntry {
    let launch = LaunchScope::parse(&pass.scope).map(|LaunchScope(id)| id.to_string());
    let holder = Some(pass.actor.id()).filter(|id| *id != actor.id());
    AuditEntry {
        slug: PreviewScope::parse(&pass.scope)
            .ok()
            .map(|scope| scope.slug),
        subject: holder.or(launch).unwrap_or_default(),
        ..AuditEntry::new(action, actor, Timestamp::now())
    }
}

impl PassOffice {
    /// A session gives only itself, so that no copy of it outlives signing out.
    pub(crate) async fn session(&self, caller: &Caller) -> Result<Issued, Failure> {
        match caller.session_token() {
            Some(token) => Ok(Issued {
                token: token.into(),
                id: Some(Digest::of(token.as_bytes())),
                expires: caller.expires,
            }),
            None => {
                self.issue(caller, PassKind::Session, "", caller.end_of_session())
                    .await
            }
        }
    }

    /// A token that may do nothing but see the preview `scope`.
    pub async fn link(
        &self,
        caller: &Caller,
        scope: &str,
        expires: Timestamp,
    ) -> Result<Issued, Failure> {
        self.issue(caller, PassKind::Link, scope, expires).await
    }

    async fn issue(
        &self,
        caller: &Caller,
        kind: PassKind,
        scope: &str,
        expires: Timestamp,
    ) -> Result<Issued, Failure> {
        // A service of format 1 may still be running, and knows no passes.
        match (
            self.schema.require_format_2().await,
            caller.grant(scope, expires),
        ) {
            (Err(Failure::MigrationPending), Some(token)) => {
                return Ok(Issued {
                    token,
                    id: None,
                    expires,
                });
            }
            (is_ready, _) => is_ready?,
        }
        let (token, pass) = caller.new_pass(kind, scope, expires);
        self.add(&pass).await?;
        let action = match kind {
            PassKind::Link => action::LINK_MADE,
            _ => action::SIGNED_IN,
        };
        self.record(vec![entry(action, &caller.actor, &pass)])
            .await?;
        Ok(Issued {
            token,
            id: Some(pass.id),
            expires,
        })
    }

    /// Refuses one that is there already. Whatever became of a write that failed, nobody has its token.
    pub(crate) async fn add(&self, pass: &Pass) -> Result<(), Failure> {
        let written = self
            .passes
            .add_pass(pass)
            .await
            .map_err(StoreError::into_unavailable)?;
        written
            .is_applied()
            .then_some(())
            .ok_or(Failure::Unauthenticated)
    }

    /// The trail comes first: once the passes are gone, a repeat could not tell what to record.
    pub(crate) async fn end(&self, passes: Vec<Pass>, actor: &Actor) -> Result<(), Failure> {
        if passes.is_empty() {
            return Ok(());
        }
        let ended = |pass: &Pass| match pass.kind {
            PassKind::Link => entry(action::LINK_REVOKED, actor, pass),
            _ => entry(action::SIGNED_OUT, actor, pass),
        };
        self.record(passes.iter().map(ended).collect()).await?;
        Ok(self
            .passes
            .drop_passes(passes.into_iter().map(|pass| pass.id).collect())
            .await?)
    }

    async fn record(&self, entries: Vec<AuditEntry>) -> Result<(), Failure> {
        Ok(self
            .audit
            .append(entries)
            .await
            .map_err(StoreError::into_unavailable)?)
    }
}
