//! Tells who holds a bearer token: a static one, a pass's, or a JWT.

use std::sync::Arc;

use diptych_article::{
    Digest, Failure,
    pass::{Pass, PassKind},
};
use futures_util::future::{BoxFuture, join_all};
use jiff::Timestamp;
use serde_json::Value;

use super::{
    Caller, Directory, Issuer, Permission, Purpose, Rights,
    caller::{BEFORE_PART, Proof, is_link, is_session},
    grant,
    issuer::Verified,
    rights::claims_in,
};

/// Reads a pass from the store.
pub type FindPass =
    Arc<dyn Fn(Digest) -> BoxFuture<'static, Result<Option<Pass>, Failure>> + Send + Sync>;

#[derive(Clone)]
pub struct Authenticator {
    pub directory: Directory,
    /// That of the console comes first, so that an ID token is never taken for a workload's.
    pub issuers: Arc<[Issuer]>,
    pub find_pass: FindPass,
}

impl Authenticator {
    /// Never ends, if there is an issuer.
    pub async fn follow_keys(self) {
        join_all(self.issuers.iter().map(Issuer::keep_current)).await;
    }

    pub(super) async fn caller(&self, token: &str) -> Result<Caller, Failure> {
        if let Some(caller) = self.directory.caller(token) {
            return Ok(caller);
        }
        if is_session(token) || is_link(token) {
            let (whole, part) = token.split_once(BEFORE_PART).unzip();
            let whole = whole.unwrap_or(token);
            let pass = (self.find_pass)(Digest::of(whole.as_bytes())).await?;
            let holder = pass.and_then(|pass| self.holder(pass, whole, part));
            return holder.ok_or(Failure::Unauthenticated);
        }
        let unchecked: Value = jsonwebtoken::dangerous::insecure_decode_claims(token)
            .map_err(|_| Failure::Unauthenticated)?;
        let issuer = self
            .issuers
            .iter()
            .find(|issuer| issuer.is_named_by(&unchecked));
        let issuer = issuer.ok_or(Failure::Unauthenticated)?;
        let verified = issuer.verify(token).await?;
        let caller = self.admit(issuer, &verified);
        Ok(match issuer.purpose {
            Purpose::Workload => caller,
            Purpose::SignIn => Caller {
                rights: Rights::default(),
                proof: Proof::IdToken(verified),
                ..caller
            },
        })
    }

    fn holder(&self, pass: Pass, token: &str, part: Option<&str>) -> Option<Caller> {
        let scope = match part {
            Some(part) => grant::verify(part, |_| Some(&pass.key))?.scope,
            None => &pass.scope,
        };
        let caller = Caller {
            actor: pass.actor,
            rights: self.directory.rights(&pass.basis)?,
            scope: None,
            expires: pass.expires,
            basis: pass.basis,
            proof: Proof::Pass {
                token: token.into(),
                key: pass.key,
            },
        };
        let may_be_shared = pass.kind != PassKind::Link || caller.may(Permission::Write);
        (may_be_shared && pass.expires > Timestamp::now())
            .then(|| caller.limited_to(scope, pass.expires))
    }

    fn admit(&self, issuer: &Issuer, verified: &Verified) -> Caller {
        let (rights, basis) = self
            .directory
            .admit(issuer.url(), &claims_in(&verified.payload));
        Caller {
            actor: issuer.actor(verified),
            rights,
            scope: None,
            expires: verified.expires,
            basis,
            proof: Proof::Jwt,
        }
    }

    /// The person whose ID token the caller has shown, and the record that spends that token.
    ///
    /// The nonce is the hash of a secret that never left the browser and the gateway, so a stolen ID token is not enough.
    pub async fn sign_in(
        &self,
        caller: Caller,
        nonce_secret: &str,
        access_token: &str,
    ) -> Result<(Caller, Pass), Failure> {
        let nonce = Digest::of(nonce_secret.as_bytes());
        let issuer = self
            .issuers
            .iter()
            .find(|issuer| issuer.purpose == Purpose::SignIn);
        let (Some(issuer), Proof::IdToken(mut verified)) = (issuer, caller.proof) else {
            return Err(Failure::Unauthenticated);
        };
        if verified.payload["nonce"] != nonce.as_str() {
            return Err(Failure::Unauthenticated);
        }
        issuer.add_userinfo(&mut verified, access_token).await;
        let person = Caller {
            // A session outlives its ID token, so that people go on working while the provider is down.
            expires: Timestamp::MAX,
            ..self.admit(issuer, &verified)
        };
        if person.rights.is_empty() {
            tracing::warn!(person = person.actor.id(), "no access rule matches");
            return Err(Failure::NotAllowed("no access rule matches this account"));
        }
        let (_, spent) = person.new_pass(PassKind::Spent, "", verified.expires);
        let id = Digest::of(format!("spent {nonce}").as_bytes());
        Ok((person, Pass { id, ..spent }))
    }
}
