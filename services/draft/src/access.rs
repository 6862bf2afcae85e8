//! The access service: sessions, preview links and the audit trail.

use diptych_article::{
    Digest, Failure, LaunchScope, PreviewScope, Slug, Violation, limits,
    paging::PageSize,
    pass::{Pass, PassKind},
};
use diptych_proto::{self as pb, access_service_server::AccessService};
use diptych_runtime::auth::{Authenticator, Caller, Permission};
use diptych_store::{AuditFilter, Audited, PassFilter};
use diptych_wire::{Reply, numeric_page_token, optional, reply};
use jiff::Timestamp;
use tonic::Request;

use crate::{PassOffice, Trail};

pub struct Access {
    pub authenticator: Authenticator,
    pub office: PassOffice,
    pub trail: Trail,
}

/// Text that is only looked for. `None` if it is empty.
fn sought(field: &str, text: String) -> Result<Option<String>, Failure> {
    limits::URL.check(field, text.len())?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

fn pass_message(pass: Pass) -> pb::Pass {
    let slug = PreviewScope::parse(&pass.scope).map(|scope| scope.slug.to_string());
    let launch = LaunchScope::parse(&pass.scope).map(|LaunchScope(id)| id.to_string());
    pb::Pass {
        id: pass.id.to_string(),
        actor_id: pass.actor.id(),
        actor: pass.actor.name,
        created: format!("{:.0}", pass.created),
        expires: format!("{:.0}", pass.expires),
        slug: slug.unwrap_or_default(),
        launch_id: launch.unwrap_or_default(),
    }
}

fn entry_message(Audited { entry, .. }: Audited) -> pb::AuditEntry {
    pb::AuditEntry {
        id: entry.id(),
        time: format!("{:.3}", entry.time),
        actor_id: entry.actor.id(),
        actor: entry.actor.name,
        action: entry.action,
        slug: entry.slug.map(|slug| slug.to_string()).unwrap_or_default(),
        draft_revision: entry.draft_revision,
        state_revision: entry.state_revision,
        subject: entry.subject,
    }
}

impl Access {
    async fn page(
        &self,
        kind: PassKind,
        size: u32,
        token: String,
    ) -> Result<(Vec<pb::Pass>, String), Failure> {
        let size = PageSize::new(size);
        let filter = PassFilter {
            kind,
            actor_id: None,
            now: Timestamp::now(),
            below: sought("pageToken", token)?,
            limit: size.to_fetch(),
        };
        let (page, next) = size.cut(self.office.passes.passes(filter).await?, Pass::sort_key);
        Ok((page.into_iter().map(pass_message).collect(), next))
    }

    /// How many it ended: 0 or 1.
    async fn end_one(
        &self,
        kind: PassKind,
        id: &Digest,
        caller: &Caller,
    ) -> Result<usize, Failure> {
        let found = self.office.passes.pass(id).await?;
        let found = Vec::from_iter(found.filter(|pass| pass.kind == kind));
        let count = found.len();
        self.office.end(found, &caller.actor).await.map(|()| count)
    }

    /// The request's deadline bounds it, and a repeat goes on where it stopped.
    async fn end_sessions_of(&self, actor_id: String, caller: &Caller) -> Result<usize, Failure> {
        const AT_ONCE: usize = 500;
        let filter = PassFilter {
            kind: PassKind::Session,
            actor_id: Some(actor_id),
            now: Timestamp::now(),
            below: None,
            limit: AT_ONCE,
        };
        let mut ended = 0;
        loop {
            let found = self.office.passes.passes(filter.clone()).await?;
            let count = found.len();
            self.office.end(found, &caller.actor).await?;
            ended += count;
            if count < AT_ONCE {
                return Ok(ended);
            }
        }
    }
}

#[tonic::async_trait]
impl AccessService for Access {
    async fn sign_in(&self, request: Request<pb::SignInRequest>) -> Reply<pb::SignInResponse> {
        reply(async {
            let caller = Caller::signing_in(&request)?;
            let pb::SignInRequest {
                nonce_secret,
                access_token,
            } = request.into_inner();
            let (person, spent) = self
                .authenticator
                .sign_in(caller, &nonce_secret, &access_token)
                .await?;
            self.office.schema.require_format_2().await?;
            self.office.add(&spent).await?;
            let session = self.office.session(&person).await?;
            Ok(pb::SignInResponse {
                token: session.token,
                expires: format!("{:.0}", session.expires),
            })
        })
        .await
    }

    async fn sign_out(&self, request: Request<pb::SignOutRequest>) -> Reply<pb::SignOutResponse> {
        reply(async {
            let caller = Caller::of(&request)?;
            if let Some(token) = caller.session_token() {
                self.end_one(PassKind::Session, &Digest::of(token.as_bytes()), &caller)
                    .await?;
            }
            Ok(pb::SignOutResponse {})
        })
        .await
    }

    async fn list_sessions(
        &self,
        request: Request<pb::ListSessionsRequest>,
    ) -> Reply<pb::ListSessionsResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Admin)?;
            let (sessions, next_page_token) = self
                .page(PassKind::Session, request.page_size, request.page_token)
                .await?;
            Ok(pb::ListSessionsResponse {
                sessions,
                next_page_token,
            })
        })
        .await
    }

    async fn end_sessions(
        &self,
        request: Request<pb::EndSessionsRequest>,
    ) -> Reply<pb::EndSessionsResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Admin)?;
            let id = optional("id", &request.id, Digest::parse)?;
            let ended = match (id, sought("actorId", request.actor_id)?) {
                (Some(id), None) => self.end_one(PassKind::Session, &id, &caller).await?,
                (None, Some(actor_id)) => self.end_sessions_of(actor_id, &caller).await?,
                _ => {
                    return Err(Violation::new(
                        "id",
                        "mismatch",
                        "or actorId is needed, and not both",
                    )
                    .into());
                }
            };
            Ok(pb::EndSessionsResponse {
                ended: ended.try_into().unwrap_or(u32::MAX),
            })
        })
        .await
    }

    async fn list_preview_links(
        &self,
        request: Request<pb::ListPreviewLinksRequest>,
    ) -> Reply<pb::ListPreviewLinksResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Write)?;
            let (links, next_page_token) = self
                .page(PassKind::Link, request.page_size, request.page_token)
                .await?;
            Ok(pb::ListPreviewLinksResponse {
                links,
                next_page_token,
            })
        })
        .await
    }

    async fn revoke_preview_link(
        &self,
        request: Request<pb::RevokePreviewLinkRequest>,
    ) -> Reply<pb::RevokePreviewLinkResponse> {
        reply(async {
            let (caller, request) = Caller::open(request, Permission::Write)?;
            let id = Digest::parse("id", &request.id)?;
            Ok(pb::RevokePreviewLinkResponse {
                revoked: self.end_one(PassKind::Link, &id, &caller).await? > 0,
            })
        })
        .await
    }

    async fn list_audit(
        &self,
        request: Request<pb::ListAuditRequest>,
    ) -> Reply<pb::ListAuditResponse> {
        reply(async {
            let (_, request) = Caller::open(request, Permission::Admin)?;
            let size = PageSize::new(request.page_size);
            let filter = AuditFilter {
                actor_id: sought("actorId", request.actor_id)?,
                slug: optional("slug", &request.slug, Slug::parse)?,
                below: numeric_page_token(&request.page_token)?,
                limit: size.to_fetch(),
            };
            // So that the first page has what was done a moment ago. The trail is worth reading even if that fails.
            if filter.below.is_none() && self.trail.log.relay().await.is_ok() {
                self.trail.gather().await.ok();
            }
            let found = self.trail.audit.audited(filter).await?;
            let (page, next_page_token) = size.cut(found, |last| last.position.to_string());
            Ok(pb::ListAuditResponse {
                entries: page.into_iter().map(entry_message).collect(),
                next_page_token,
            })
        })
        .await
    }
}
