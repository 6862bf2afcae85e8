//! Which roles a process has, and the combinations of settings that would break a guarantee.

use anyhow::ensure;
use clap::ValueEnum;

use super::{CommonSettings, ServerSettings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Role {
    Draft,
    Publish,
    Renderer,
    Reader,
    Gateway,
}

#[derive(Clone, Debug)]
pub struct Roles(Vec<Role>);

impl Roles {
    const STORED: [Role; 3] = [Role::Draft, Role::Publish, Role::Reader];

    /// The roles that are named, or all of them if none is.
    pub fn new(named: &[Role]) -> Self {
        let wanted = |role: &&Role| named.is_empty() || named.contains(role);
        Self(
            Role::value_variants()
                .iter()
                .filter(wanted)
                .copied()
                .collect(),
        )
    }

    pub fn has(&self, role: Role) -> bool {
        self.0.contains(&role)
    }

    pub fn use_store(&self) -> bool {
        Self::STORED.iter().any(|role| self.has(*role))
    }

    pub fn use_grpc(&self) -> bool {
        self.0 != [Role::Gateway]
    }

    /// The process's name in traces: `diptych`, or one like `diptych-publish`.
    pub fn service_name(&self) -> String {
        let split = self.0.iter().filter(|_| self.0 != Role::value_variants());
        split.fold("diptych".into(), |name, role| {
            format!("{name}-{role:?}").to_lowercase()
        })
    }

    pub fn check(&self, common: &CommonSettings, server: &ServerSettings) -> anyhow::Result<()> {
        let mongo = server.mongo_url.is_some();
        let redis = server.redis_url.is_some();
        let publish = self.has(Role::Publish);
        let gateway = self.has(Role::Gateway);
        ensure!(
            mongo || !self.use_store() || Self::STORED.iter().all(|role| self.has(*role)),
            "split roles cannot share the embedded store: set --mongo-url, or run draft, publish and reader together"
        );
        ensure!(
            redis || !(publish && mongo),
            "the publish role on MongoDB needs --redis-url, or other replicas would keep serving replaced pages"
        );
        ensure!(
            redis || (publish == gateway && !(gateway && common.publish_url.is_some())),
            "a gateway apart from its publisher needs --redis-url on both, or it would keep serving replaced pages"
        );
        ensure!(
            server.base_url.is_some()
                || !(server.listen.ip().is_unspecified() && (gateway || publish)),
            "a wildcard --listen needs --base-url, the address at which readers find the site"
        );
        ensure!(
            !publish || self.has(Role::Renderer) || common.renderer_url.is_some(),
            "the publish role needs --renderer-url, or the renderer role"
        );
        ensure!(
            !gateway || self.has(Role::Reader) || common.reader_url.is_some(),
            "the gateway role needs --reader-url, or the reader role"
        );
        ensure!(
            server.oidc_issuer.is_some() == server.oidc_client_id.is_some(),
            "--oidc-issuer and --oidc-client-id need each other"
        );
        ensure!(
            server.preview_url.is_some()
                || !server
                    .preview_listen
                    .is_some_and(|address| address.ip().is_unspecified()),
            "a wildcard --preview-listen needs --preview-url, the address at which reviewers find it"
        );
        Ok(())
    }
}
