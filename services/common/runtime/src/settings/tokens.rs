//! Where tokens come from. The files are read again and again, so that a token is rotated without a restart.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use super::{CommonSettings, Secret, ServerSettings, details_in};
use crate::auth::{Permission, Tokens};

const READ_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TokenDetails {
    name: String,
    token: Secret,
    permissions: Vec<Permission>,
}

#[derive(Clone)]
pub struct TokenSources {
    with_every_permission: Option<Secret>,
    files: Vec<PathBuf>,
}

impl TokenSources {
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
        }
    }

    pub fn read(&self) -> anyhow::Result<Tokens> {
        let files = self
            .files
            .iter()
            .map(|path| details_in(path))
            .collect::<Result<Vec<_>, _>>()?;
        let flagged = self
            .with_every_permission
            .iter()
            .map(|token| ("default", token.reveal(), &[Permission::Admin][..]));
        let listed = files.iter().flat_map(|file| &file.tokens);
        Tokens::new(flagged.chain(listed.map(
            |TokenDetails {
                 name,
                 token,
                 permissions,
             }| (&**name, token.reveal(), &**permissions),
        )))
    }

    /// Never ends. A change counts once two readings agree, since a file may be caught half-written.
    /// While a file is broken, the tokens stay as they were.
    pub async fn keep_current(self, current: Tokens) {
        let mut previous = Ok(current.clone());
        loop {
            tokio::time::sleep(READ_EVERY).await;
            let sources = self.clone();
            let read = crate::compute(crate::Lane::Health, move || sources.read())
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
