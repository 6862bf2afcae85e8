//! Where tokens, rules and issuers come from. The files are read again and again, so that a token is rotated or a
//! rule changed without a restart.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use serde::Deserialize;

use super::{CommonSettings, Details, Secret, ServerSettings, details_in};
use crate::auth::{Directory, Issuer, Permission, Purpose, Rights, Rule};

const READ_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TokenDetails {
    name: String,
    token: Secret,
    permissions: Vec<Permission>,
    locales: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RuleDetails {
    /// The console's provider unless set.
    issuer: Option<String>,
    claims: toml::Table,
    permissions: Vec<Permission>,
    locales: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct IssuerDetails {
    issuer: String,
    audience: String,
    keys_file: Option<PathBuf>,
}

#[derive(Clone)]
pub struct AccessSources {
    with_every_permission: Option<Secret>,
    files: Vec<PathBuf>,
    /// The issuer and the client ID of the console.
    console: Option<(String, String)>,
}

impl AccessSources {
    pub fn new(
        with_every_permission: Option<Secret>,
        common: &CommonSettings,
        settings: &ServerSettings,
    ) -> Self {
        Self {
            with_every_permission,
            files: common
                .config
                .iter()
                .chain(&settings.tokens_file)
                .cloned()
                .collect(),
            console: settings
                .oidc_issuer
                .clone()
                .zip(settings.oidc_client_id.clone()),
        }
    }

    fn details(&self) -> anyhow::Result<Vec<Details>> {
        self.files.iter().map(|path| details_in(path)).collect()
    }

    /// They are read once.
    pub fn issuers(&self) -> anyhow::Result<Vec<Issuer>> {
        let mut issuers = Vec::new();
        if let Some((issuer, client_id)) = &self.console {
            issuers.push(Issuer::new(issuer, client_id, Purpose::SignIn, None)?);
        }
        for listed in self.details()?.into_iter().flat_map(|file| file.issuers) {
            let IssuerDetails {
                issuer,
                audience,
                keys_file,
            } = listed;
            ensure!(
                !issuers
                    .iter()
                    .any(|other| other.url() == issuer && other.audience() == audience),
                "the issuer \"{issuer}\" has the audience \"{audience}\" twice, or as --oidc-client-id too"
            );
            issuers.push(Issuer::new(
                &issuer,
                &audience,
                Purpose::Workload,
                keys_file,
            )?);
        }
        Ok(issuers)
    }

    pub fn directory(&self) -> anyhow::Result<Directory> {
        let files = self.details()?;
        let mut tokens = Vec::new();
        if let Some(token) = &self.with_every_permission {
            tokens.push((
                "default",
                token.reveal(),
                Rights::new(&[Permission::Admin], None)?,
            ));
        }
        for listed in files.iter().flat_map(|file| &file.tokens) {
            let rights = Rights::new(&listed.permissions, listed.locales.as_deref())
                .with_context(|| format!("the token \"{}\"", listed.name))?;
            tokens.push((&listed.name, listed.token.reveal(), rights));
        }
        let has_issuers =
            self.console.is_some() || files.iter().any(|file| !file.issuers.is_empty());
        ensure!(
            has_issuers || !tokens.is_empty(),
            "the draft and publish roles need --token, --oidc-issuer, or [[tokens]] in the settings file"
        );
        let listed = files.iter().flat_map(|file| &file.access).zip(1..);
        let rules = listed.map(|(rule, number)| {
            self.rule(rule, &files)
                .with_context(|| format!("access rule {number}"))
        });
        Directory::new(tokens, rules.collect::<Result<_, _>>()?)
    }

    fn rule(&self, listed: &RuleDetails, files: &[Details]) -> anyhow::Result<Rule> {
        let of_console = self.console.as_ref().map(|(issuer, _)| issuer);
        let issuer = listed
            .issuer
            .as_ref()
            .or(of_console)
            .context("it needs an issuer, or --oidc-issuer")?;
        let mut of_workloads = files.iter().flat_map(|file| &file.issuers);
        ensure!(
            of_console == Some(issuer) || of_workloads.any(|one| one.issuer == *issuer),
            "its issuer is neither --oidc-issuer nor one of [[issuers]]"
        );
        let mut claims = BTreeMap::new();
        add_claims("", &listed.claims, &mut claims)?;
        // A public issuer vouches for strangers too.
        ensure!(!claims.is_empty(), "it needs at least one claim");
        Ok(Rule {
            issuer: issuer.clone(),
            claims,
            rights: Rights::new(&listed.permissions, listed.locales.as_deref())?,
        })
    }

    /// Never ends. A change counts once two readings agree, since a file may be caught half-written.
    /// While a file is broken, the tokens and rules stay as they were.
    pub async fn keep_current(self, current: Directory) {
        let mut previous = Ok(current.clone());
        loop {
            tokio::time::sleep(READ_EVERY).await;
            let sources = self.clone();
            let read = crate::compute(crate::Lane::Health, move || sources.directory())
                .await
                .and_then(|read| read);
            match (&read, &previous) {
                (Ok(read), Ok(before)) if read == before && *read != current => {
                    current.replace(read);
                    tracing::info!("the tokens have changed");
                }
                (Err(error), Ok(_)) => tracing::error!("the tokens stay as they were: {error:#}"),
                _ => {}
            }
            previous = read;
        }
    }
}

/// TOML reads a name with dots as nested tables, unless it is quoted. Both mean the same here.
fn add_claims(
    prefix: &str,
    table: &toml::Table,
    claims: &mut BTreeMap<String, String>,
) -> anyhow::Result<()> {
    for (name, value) in table {
        let name = format!("{prefix}{name}");
        ensure!(
            !value.is_array(),
            "the claim \"{name}\" takes one value; write a rule for each"
        );
        match value {
            toml::Value::Table(nested) => add_claims(&format!("{name}."), nested, claims)?,
            toml::Value::String(text) => claims.extend([(name, text.clone())]),
            other => claims.extend([(name, other.to_string())]),
        }
    }
    Ok(())
}
