//! The static tokens and the rules, as the settings have them now.

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, RwLock},
};

use anyhow::{bail, ensure};
use diptych_article::{
    Actor, Digest,
    pass::{Basis, Claims},
};
use jiff::Timestamp;

use super::{Caller, Rights, Rule, caller::Proof, grant, rights};

#[derive(PartialEq)]
struct Token {
    name: String,
    /// The token's hash, which signs its grants.
    key: Digest,
    rights: Rights,
}

#[derive(Default, PartialEq)]
struct Entries {
    /// Keyed by hash, so that the time a lookup takes says nothing about a token.
    tokens: HashMap<String, Token>,
    rules: Vec<Rule>,
}

/// Clones share their content.
#[derive(Clone, Default)]
pub struct Directory(Arc<RwLock<Arc<Entries>>>);

impl Directory {
    const MIN_TOKEN_LENGTH: usize = 16;

    /// Each of `listed` is a name, the token and its rights.
    pub fn new(listed: Vec<(&str, &str, Rights)>, rules: Vec<Rule>) -> anyhow::Result<Self> {
        let mut tokens = HashMap::new();
        for (name, token, rights) in listed {
            ensure!(
                (1..=64).contains(&name.chars().count()),
                "a token's name must be 1 to 64 characters"
            );
            ensure!(
                token.len() >= Self::MIN_TOKEN_LENGTH
                    && token.bytes().all(|byte| byte.is_ascii_graphic()),
                "the token \"{name}\" must be at least {} characters of printable ASCII, without spaces",
                Self::MIN_TOKEN_LENGTH
            );
            let known = Token {
                name: name.into(),
                key: Digest::of(token.as_bytes()),
                rights,
            };
            if let Some(other) = tokens.insert(grant::id(&known.key), known) {
                bail!("the tokens \"{}\" and \"{name}\" are the same", other.name);
            }
        }
        Ok(Self(Arc::new(RwLock::new(Arc::new(Entries {
            tokens,
            rules,
        })))))
    }

    fn entries(&self) -> Arc<Entries> {
        self.0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub(crate) fn replace(&self, other: &Self) {
        let entries = other.entries();
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = entries;
    }

    /// The holder of a static token, or of a grant of one.
    pub(super) fn caller(&self, token: &str) -> Option<Caller> {
        let Entries { tokens, .. } = &*self.entries();
        let grant = grant::verify(token, |id| Some(&tokens.get(id)?.key));
        let id = match &grant {
            Some(grant) => grant.signer.into(),
            None => grant::id(&Digest::of(token.as_bytes())),
        };
        let known = tokens.get(&id)?;
        let caller = Caller {
            actor: Actor::of_token(&known.name),
            rights: known.rights.clone(),
            scope: None,
            expires: Timestamp::MAX,
            basis: Basis::Token(id),
            proof: Proof::Token {
                key: known.key.clone(),
            },
        };
        Some(match grant {
            Some(grant) => caller.limited_to(grant.scope, grant.expires),
            None => caller,
        })
    }

    /// What the rules give for these claims.
    pub(super) fn admit(&self, issuer: &str, claims: &Claims) -> (Rights, Basis) {
        let (rights, claims) = rights::apply(&self.entries().rules, issuer, claims);
        let issuer = issuer.into();
        (rights, Basis::Claims { issuer, claims })
    }

    /// `None` once the token has been withdrawn, or no rule matches any more.
    pub(super) fn rights(&self, basis: &Basis) -> Option<Rights> {
        match basis {
            Basis::Token(id) => Some(self.entries().tokens.get(id)?.rights.clone()),
            Basis::Claims { issuer, claims } => {
                Some(self.admit(issuer, claims).0).filter(|rights| !rights.is_empty())
            }
        }
    }
}

impl PartialEq for Directory {
    fn eq(&self, other: &Self) -> bool {
        self.entries() == other.entries()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::auth::{Permission, is_link};

    #[test]
    fn a_grant_has_no_more_rights_or_life_than_it_was_given() {
        let rights = || Rights::new(&[Permission::Write], None).unwrap();
        let with = |token| Directory::new(vec![("editor", token, rights())], Vec::new()).unwrap();
        let known = with("the-editors-own-token");
        let soon = Timestamp::now() + Duration::from_secs(60);
        let editor = known.caller("the-editors-own-token").unwrap();
        let session = editor.grant("", soon).unwrap();
        let link = editor.grant("a", soon).unwrap();
        let may_write = |token: &str| {
            known
                .caller(token)
                .map(|caller| caller.may(Permission::Write))
        };
        assert_eq!(
            [may_write(&session), may_write(&link)],
            [Some(true), Some(false)]
        );
        assert_eq!([is_link(&session), is_link(&link)], [false, true]);
        let prolonged = known.caller(&session).unwrap().end_of_session();
        assert_eq!(prolonged.as_second(), soon.as_second());
        let expired = editor.grant("a", Timestamp::now()).unwrap();
        assert_eq!(
            [may_write(&link.replace(".a.", "..")), may_write(&expired)],
            [None; 2]
        );
        assert!(with("the-editors-next-token").caller(&session).is_none());
    }
}
