//! Whether a scheduled launch can still go live whole. One that cannot is blocked, and says by which members.

use diptych_article::{
    Article, Failure,
    launch::{Launch, Member, Refused, Status},
    transition::Command,
};
use diptych_store::Holders;
use diptych_wire::reason;

use crate::{Publisher, together};

/// More re-renders than this of one waiting member block its launch.
const MAX_RERENDERS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    /// One query. It misses a draft that has been deleted.
    Transitions,
    EveryMember,
}

impl Publisher {
    pub(super) async fn command_to_fire(
        &self,
        member: &Member,
        article: &Article,
    ) -> Result<Command, Failure> {
        let passed = article
            .head
            .state_revision
            .saturating_sub(member.command.state_revision());
        let since = match passed as usize {
            0 => Vec::new(),
            passed => {
                let below = article.head.state_revision.saturating_add(1);
                self.history(article, below, passed.min(MAX_RERENDERS))
                    .await?
            }
        };
        let command = member.command_to_fire(article, &since)?;
        command.check(member.as_pinned(article.head))?;
        Ok(command)
    }

    async fn obstacle(&self, item: usize, member: &Member) -> Result<Option<Refused>, Failure> {
        let fits = async {
            let article = self.articles.find(&member.slug).await?;
            self.command_to_fire(member, &article).await
        };
        match fits.await {
            Ok(_) => Ok(None),
            Err(failure) if failure.is_a_refusal() => Ok(Some(Refused {
                item,
                slug: member.slug.clone(),
                failure,
            })),
            Err(failure) => Err(failure),
        }
    }

    /// The launch as it is after that.
    pub(crate) async fn review_launch(
        &self,
        launch: Launch,
        scrutiny: Scrutiny,
    ) -> Result<Launch, Failure> {
        if launch.status != Status::Scheduled {
            return Ok(launch);
        }
        let mut doubtful = Vec::from_iter(launch.members.iter().enumerate());
        if scrutiny == Scrutiny::Transitions {
            let slugs = launch.members.iter().map(|member| member.slug.clone());
            let holders = self.others.holders(Holders::Named(slugs.collect())).await?;
            doubtful.retain(|(_, member)| {
                let stored = holders.iter().find(|holder| holder.slug == member.slug);
                stored.map_or(0, |stored| stored.state_revision) != member.command.state_revision()
            });
        }
        let mut looks = Vec::new();
        for (item, member) in doubtful {
            looks.push(self.obstacle(item, member));
        }
        let refused = Vec::from_iter(together::all(looks).await?.into_iter().flatten());
        if refused.is_empty() {
            return Ok(launch);
        }
        self.block(&launch, &refused).await?;
        self.find_launch(&launch.id).await
    }

    /// Does nothing if the record has changed. It may then be the launch itself that has moved its members.
    pub(super) async fn block(&self, launch: &Launch, refused: &[Refused]) -> Result<(), Failure> {
        let mut blocked = launch.with_status(Status::Blocked);
        for Refused { item, failure, .. } in refused {
            if let Some(member) = blocked.members.get_mut(*item) {
                member.blocked_by = Some(reason(failure).into());
            }
        }
        if self.launches.put_launch(&blocked).await?.is_applied() {
            report_blocked(&blocked);
        }
        Ok(())
    }
}

pub fn report_blocked(launch: &Launch) {
    let describe = |one: &Member| Some(format!("{} ({})", one.slug, one.blocked_by.as_ref()?));
    let members = Vec::from_iter(launch.members.iter().filter_map(describe)).join(", ");
    tracing::error!(launch = %launch.id, members, "a scheduled launch is blocked, and none of it will go live");
}
