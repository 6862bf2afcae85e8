//! One link that shows every member of a launch. One that has not been scheduled gets a record for the link's lifetime.

use diptych_article::{
    Actor, Failure, LaunchId, PreviewScope, Slug, Violation,
    launch::{self, Launch, Member, Refused, Request, Status},
    limits,
    transition::Candidate,
};
use diptych_store::{Owner, StoreError};
use futures_util::StreamExt;
use jiff::Timestamp;

use super::Proposal;
use crate::{Publisher, render::pack, together, transition::random_id};

impl Publisher {
    /// Renders and archives the members' drafts as they are now.
    pub(crate) async fn pin_for_preview(
        &self,
        proposals: &[Proposal],
        expires: Timestamp,
        actor: Actor,
    ) -> Result<Launch, Failure> {
        launch::check_slugs(proposals.iter().map(|one| &one.slug))?;
        self.schema.require_format_2().await?;
        let _slot = self.launch_slots.take().await?;
        let now = Timestamp::now();
        self.launches
            .drop_previews(now)
            .await
            .map_err(StoreError::into_unavailable)?;
        let request = Request {
            items: Vec::new(),
            name: String::new(),
            at: Some(expires),
        };
        let launch = Launch::new(LaunchId::of(&random_id()), &request, actor, now);
        let mut launch = launch.with_status(Status::Preview);
        let work = proposals
            .iter()
            .map(|proposal| self.pin_member(proposal, expires));
        let mut pinned = together::in_order(work.collect()).enumerate();
        let mut refused = Vec::new();
        let mut bytes = 0;
        while let Some((item, result)) = pinned.next().await {
            match result {
                Ok((member, size)) => {
                    bytes += size;
                    limits::LAUNCH_BYTES.check("items", bytes)?;
                    launch.members.push(member);
                }
                Err(failure) if failure.is_a_refusal() => refused.push(Refused {
                    item,
                    slug: proposals[item].slug.clone(),
                    failure,
                }),
                Err(failure) => return Err(failure),
            }
        }
        if !refused.is_empty() {
            return Err(Failure::LaunchRefused(refused));
        }
        let written = self.launches.put_launch(&launch).await;
        let is_stored = written.map_err(StoreError::into_unavailable)?.is_applied();
        is_stored.then_some(launch).ok_or(Failure::Overloaded)
    }

    /// With the size of its snapshot.
    async fn pin_member(
        &self,
        proposal: &Proposal,
        expires: Timestamp,
    ) -> Result<(Member, usize), Failure> {
        let article = self.articles.find(&proposal.slug).await?;
        let command = proposal.command(article.head);
        command.check(article.head)?;
        if proposal.withdraw {
            return Ok((Member::new(&article, command, None), 0));
        }
        let rendered = self.render(&article.draft, Vec::new()).await?;
        let (snapshot, packed) = pack(rendered.snapshot).await?;
        let shown = Candidate {
            snapshot,
            digest: packed.digest.clone(),
            renderer: rendered.renderer,
            revision: article.head.draft_revision,
        };
        self.archive
            .keep_until(packed, expires, Some(Owner::of(&article)))
            .await?;
        Ok((
            Member::new(&article, command, Some(&shown)),
            shown.snapshot.size(),
        ))
    }

    /// The launch that a link may be made for.
    pub(crate) async fn scheduled_launch(&self, id: &LaunchId) -> Result<Launch, Failure> {
        let launch = self.find_launch(id).await?;
        if launch.status != Status::Scheduled {
            let why = format!("is of a launch that is {}", launch.status.as_str());
            return Err(Violation::new("id", "not_scheduled", why).into());
        }
        Ok(launch)
    }

    /// The members that a link shows, and the scope of the one that is asked for.
    pub(crate) async fn open_launch_link(
        &self,
        id: &LaunchId,
        slug: &Slug,
    ) -> Result<(Vec<Member>, PreviewScope), Failure> {
        let gone = || Failure::NotFound("preview");
        let launch = self.launches.launch(id).await?;
        // Nothing keeps the snapshots of one that will never go live.
        let launch =
            launch.filter(|one| !matches!(one.status, Status::Cancelled | Status::Blocked));
        let members = launch.ok_or_else(gone)?.members;
        let member = members.iter().find(|member| member.slug == *slug);
        let scope = member.and_then(PreviewScope::of_member).ok_or_else(gone)?;
        Ok((members, scope))
    }
}
