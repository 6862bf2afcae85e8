//! Permissions, and the rules that give them to people and workloads.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::ensure;
use diptych_article::pass::Claims;
use serde::Deserialize;
use serde_json::Value;

/// None implies another, except that `admin` implies all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Read,
    Write,
    Publish,
    Review,
    Admin,
}

impl Permission {
    pub const ALL: [Self; 5] = [
        Self::Read,
        Self::Write,
        Self::Publish,
        Self::Review,
        Self::Admin,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Publish => "publish",
            Self::Review => "review",
            Self::Admin => "admin",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rights {
    permissions: BTreeSet<Permission>,
    /// The only editions that `write` is for. `None` is all.
    pub locales: Option<BTreeSet<String>>,
}

impl Rights {
    /// Only writing can be limited: editions are reviewed and published together.
    pub fn new(permissions: &[Permission], locales: Option<&[String]>) -> anyhow::Result<Self> {
        let can_be_limited =
            permissions.contains(&Permission::Write) && !permissions.contains(&Permission::Admin);
        ensure!(
            locales.is_none() || can_be_limited,
            "locales limit the write permission, so they need it and cannot go with admin"
        );
        ensure!(
            locales.is_none_or(|codes| !codes.is_empty()),
            "locales cannot be empty; leave it out to allow every edition"
        );
        Ok(Self {
            permissions: permissions.iter().copied().collect(),
            locales: locales.map(|codes| codes.iter().map(|code| code.to_lowercase()).collect()),
        })
    }

    pub fn allow(&self, needed: Permission) -> bool {
        self.permissions.contains(&needed) || self.permissions.contains(&Permission::Admin)
    }

    pub fn is_empty(&self) -> bool {
        self.permissions.is_empty()
    }

    fn union(self, other: &Self) -> Self {
        let writers = [&self, other]
            .into_iter()
            .filter(|rights| rights.allow(Permission::Write));
        let limits: Option<Vec<_>> = writers.map(|rights| rights.locales.clone()).collect();
        Self {
            permissions: &self.permissions | &other.permissions,
            locales: limits
                .filter(|limits| !limits.is_empty())
                .map(|limits| limits.into_iter().flatten().collect()),
        }
    }
}

/// Gives rights to whoever has all of these claims from this issuer.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub issuer: String,
    /// A claim that is a list matches if it has the value.
    pub claims: BTreeMap<String, String>,
    pub rights: Rights,
}

impl Rule {
    fn matches(&self, issuer: &str, claims: &Claims) -> bool {
        let has = |(name, value)| {
            claims
                .get(name)
                .is_some_and(|values| values.contains(value))
        };
        let wanted = self.claims.iter();
        self.issuer == issuer
            && wanted
                .map(|(name, value)| (name.as_str(), value.as_str()))
                .all(has)
    }
}

/// What the rules that match give together, and the claims that they matched.
pub(super) fn apply(rules: &[Rule], issuer: &str, claims: &Claims) -> (Rights, Claims) {
    let mut rights = Rights::default();
    let mut matched = Claims::new();
    for rule in rules.iter().filter(|rule| rule.matches(issuer, claims)) {
        rights = rights.union(&rule.rights);
        for (name, value) in &rule.claims {
            matched
                .entry(name.clone())
                .or_default()
                .insert(value.clone());
        }
    }
    (rights, matched)
}

/// Anyone may type any address into some providers, so one that is marked as unverified is left out.
pub(super) fn claims_in(payload: &Value) -> Claims {
    let mut claims = Claims::new();
    flatten("", payload, &mut claims);
    if claims
        .get("email_verified")
        .is_some_and(|values| values.contains("false"))
    {
        claims.remove("email");
    }
    claims
}

fn flatten(name: &str, value: &Value, claims: &mut Claims) {
    let text = match value {
        Value::Null => return,
        Value::Array(items) => return items.iter().for_each(|item| flatten(name, item, claims)),
        Value::Object(fields) => {
            return fields.iter().for_each(|(field, value)| {
                let nested = format!("{name}.{}", field.to_lowercase());
                flatten(nested.trim_start_matches('.'), value, claims);
            });
        }
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    };
    claims.entry(name.into()).or_default().insert(text);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Permission::*, *};

    fn rule(claims: &[(&str, &str)], permissions: &[Permission], locale: &str) -> Rule {
        let locales = [locale.to_owned()];
        Rule {
            issuer: "ours".into(),
            claims: claims.iter().map(|&(k, v)| (k.into(), v.into())).collect(),
            rights: Rights::new(permissions, (!locale.is_empty()).then_some(&locales[..])).unwrap(),
        }
    }

    #[test]
    fn rules_add_up_and_need_every_claim() {
        let rules = [
            rule(&[("groups", "staff")], &[Read], ""),
            rule(&[("groups", "english")], &[Write], "en"),
            rule(&[("groups", "french")], &[Write], "FR"),
            rule(&[("realm.roles", "editor")], &[Write], ""),
            rule(
                &[("repository", "tea"), ("protected", "true")],
                &[Publish],
                "",
            ),
            rule(&[("email", "root@example.org")], &[Admin], ""),
        ];
        let of = |issuer, payload| apply(&rules, issuer, &claims_in(&payload)).0;
        let translator = of("ours", json!({ "Groups": ["staff", "english", "french"] }));
        assert_eq!(translator.permissions, [Read, Write].into());
        assert_eq!(translator.locales, Some(["en".into(), "fr".into()].into()));
        let editor = of(
            "ours",
            json!({ "groups": "english", "realm": { "roles": ["editor"] } }),
        );
        assert_eq!((editor.allow(Write), editor.locales), (true, None));
        assert!(of("ours", json!({ "repository": "tea", "protected": true })).allow(Publish));
        assert!(of("ours", json!({ "email": "root@example.org" })).allow(Review));
        for stranger in [
            of("theirs", json!({ "groups": "staff" })),
            of("ours", json!({ "groups": "Staff" })),
            of("ours", json!({ "repository": "tea" })),
            of(
                "ours",
                json!({ "email": "root@example.org", "email_verified": false }),
            ),
        ] {
            assert!(stranger.is_empty());
        }
    }
}
