//! The dry run of a launch, in which its members count as live.

use diptych_article::{
    Article, Draft, Failure, Head, Slug, Violation, launch, limits, review, transition::Command,
};
use futures_util::StreamExt;

use crate::{Publisher, prospect::Prospect, render::RenderedDraft, together};

/// An item whose expected revisions may be left out.
pub struct Proposal {
    pub slug: Slug,
    pub withdraw: bool,
    pub draft_revision: Option<u32>,
    pub published_revision: Option<u32>,
    pub state_revision: Option<u32>,
}

impl Proposal {
    /// What is left out is as the article has it.
    pub fn command(&self, head: Head) -> Command {
        let state_revision = self.state_revision.unwrap_or(head.state_revision);
        if self.withdraw {
            Command::Unpublish {
                published_revision: self.published_revision.unwrap_or(head.published_revision),
                state_revision,
            }
        } else {
            Command::Publish {
                draft_revision: self.draft_revision.unwrap_or(head.draft_revision),
                state_revision,
            }
        }
    }
}

#[derive(Default)]
pub struct Checked {
    pub head: Head,
    /// What the member would be refused with.
    pub failure: Option<Failure>,
    pub warnings: Vec<Violation>,
}

/// A member by itself.
#[derive(Default)]
struct Alone {
    checked: Checked,
    /// `None` if it has been refused already.
    article: Option<Article>,
    /// `None` for a withdrawal, too.
    rendered: Option<RenderedDraft>,
}

impl Publisher {
    /// One answer for each proposal.
    pub(crate) async fn dry_run_launch(
        &self,
        proposals: &[Proposal],
    ) -> Result<Vec<Checked>, Failure> {
        launch::check_slugs(proposals.iter().map(|one| &one.slug))?;
        self.require_launches().await?;
        let _slot = self.launch_slots.take().await?;
        let work = proposals.iter().map(|proposal| self.check_alone(proposal));
        let mut looked_at = together::in_order(work.collect());
        let mut members = Vec::new();
        let mut prospect = Prospect::default();
        let mut bytes = 0;
        while let Some(alone) = looked_at.next().await.transpose()? {
            let snapshot = alone.rendered.as_ref().map(|rendered| &rendered.snapshot);
            bytes += snapshot.map_or(0, |snapshot| snapshot.size());
            limits::LAUNCH_BYTES.check("items", bytes)?;
            if let Some(article) = &alone.article {
                prospect.add(article, snapshot);
            }
            members.push(alone);
        }
        let work = members
            .into_iter()
            .map(|alone| self.check_among_others(alone, &prospect));
        together::all(work.collect()).await
    }

    async fn check_alone(&self, proposal: &Proposal) -> Result<Alone, Failure> {
        let mut alone = Alone::default();
        let looked_at = async {
            let mut article = self.articles.find(&proposal.slug).await?;
            alone.checked.head = article.head;
            proposal.command(article.head).check(article.head)?;
            if !proposal.withdraw {
                alone.rendered = Some(self.render(&article.draft, Vec::new()).await?);
                alone.checked.warnings = self.warnings_of_pair(&article).await?;
            }
            article.draft = Draft::default();
            alone.article = Some(article);
            Ok::<_, Failure>(())
        };
        match looked_at.await {
            Err(failure) if !failure.is_a_refusal() => return Err(failure),
            result => alone.checked.failure = result.err(),
        }
        Ok(alone)
    }

    async fn check_among_others(
        &self,
        alone: Alone,
        prospect: &Prospect,
    ) -> Result<Checked, Failure> {
        let (Some(article), Some(rendered)) = (alone.article, alone.rendered) else {
            return Ok(alone.checked);
        };
        let RenderedDraft {
            violations,
            warnings,
            ..
        } = self.look_around(&article, rendered, prospect).await?;
        let invalid = (!violations.is_empty()).then_some(Failure::DraftInvalid(violations));
        let unapproved =
            review::check_revision(&self.site, &article, article.head.draft_revision).err();
        Ok(Checked {
            head: alone.checked.head,
            failure: invalid.or(unapproved),
            warnings: [warnings, alone.checked.warnings].concat(),
        })
    }
}
