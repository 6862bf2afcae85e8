//! All that comes before a launch's commit. Every member is looked at, so that a refusal can name each that fails.

use std::collections::BTreeMap;

use diptych_article::{
    Article, Draft, Failure, Slug, Snapshot, Violation,
    address::Verdict,
    launch::{Item, Member, Refused},
    limits, review,
    transition::{Candidate, Command, already_live, check_room},
};
use diptych_store::{Owner, Packed};
use futures_util::StreamExt;

use super::Intent;
use crate::{Publisher, addresses::Claimed, prospect::Prospect, surroundings::Survey, together};

/// What a launch is to do with one article.
pub enum Order {
    Asked(Item),
    /// As it was scheduled.
    Pinned(Member),
    /// Nothing, but it must still be at this state revision.
    Untouched {
        slug: Slug,
        state_revision: u32,
    },
}

impl Order {
    fn slug(&self) -> &Slug {
        match self {
            Self::Asked(Item { slug, .. })
            | Self::Pinned(Member { slug, .. })
            | Self::Untouched { slug, .. } => slug,
        }
    }
}

/// A member whose command fits its article, and whose text is valid.
pub struct Ready {
    /// Its place among the orders.
    place: usize,
    pub article: Article,
    /// `None` if it is to stay untouched.
    pub command: Option<Command>,
    pub text: Text,
    /// Both are set by [`Publisher::place`], if it changes.
    pub survey: Option<Survey>,
    pub verdict: Verdict,
}

/// What a member makes live. It is rendered once, however often the commit is tried.
#[derive(Default)]
pub struct Text {
    pub next: Option<Candidate>,
    unarchived: Option<Packed>,
    warnings: Vec<Violation>,
}

impl Ready {
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.text.next.as_ref().map(|next| &next.snapshot)
    }

    /// The command, unless it leaves the article as it is.
    pub fn change(&self) -> Option<Command> {
        let next = self.text.next.as_ref();
        let is_live = next.is_some_and(|next| already_live(&self.article, next).is_some());
        self.command
            .filter(|command| !is_live || !matches!(command, Command::Publish { .. }))
    }

    fn refused(&self, violations: Vec<Violation>) -> Option<Refused> {
        (!violations.is_empty()).then(|| Refused {
            item: self.place,
            slug: self.article.slug.clone(),
            failure: Failure::DraftInvalid(violations),
        })
    }
}

#[derive(Default)]
pub struct Members {
    pub ready: Vec<Ready>,
    refused: Vec<Refused>,
}

impl Members {
    pub fn records(&self) -> Vec<Member> {
        let record = |one: &Ready| {
            Some(Member::new(
                &one.article,
                one.command?,
                one.text.next.as_ref(),
            ))
        };
        self.ready.iter().filter_map(record).collect()
    }

    pub fn warnings(&self) -> BTreeMap<Slug, Vec<Violation>> {
        let of = |one: &Ready| {
            let warnings = [&one.text.warnings[..], &one.verdict.warnings].concat();
            (one.article.slug.clone(), warnings)
        };
        self.ready.iter().map(of).collect()
    }

    pub fn into_texts(self) -> Vec<Text> {
        self.ready.into_iter().map(|one| one.text).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Claiming {
    Yes,
    No,
}

impl Publisher {
    /// `texts` are those of an earlier attempt, one for each order, or none.
    pub(super) async fn prepare(
        &self,
        intent: &Intent,
        texts: Vec<Text>,
    ) -> Result<Members, Failure> {
        self.refuse_during_restore().await?;
        let mut texts = texts.into_iter();
        let orders = intent.orders.iter().enumerate();
        let work = orders.map(|(place, order)| self.prepare_member(place, order, texts.next()));
        let mut prepared = together::in_order(work.collect()).enumerate();
        let mut members = Members::default();
        let mut bytes = 0;
        while let Some((item, result)) = prepared.next().await {
            let order = &intent.orders[item];
            match result {
                Ok(ready) => {
                    // What is pinned was measured when it was scheduled.
                    if let Order::Asked(_) = order {
                        bytes += ready.snapshot().map_or(0, Snapshot::size);
                        limits::LAUNCH_BYTES.check("items", bytes)?;
                    }
                    members.ready.push(ready);
                }
                Err(failure) if failure.is_a_refusal() => members.refused.push(Refused {
                    item,
                    slug: order.slug().clone(),
                    failure,
                }),
                Err(failure) => return Err(failure),
            }
        }
        Ok(members)
    }

    async fn prepare_member(
        &self,
        place: usize,
        order: &Order,
        known: Option<Text>,
    ) -> Result<Ready, Failure> {
        let mut article = self.articles.find(order.slug()).await?;
        let command = match order {
            Order::Asked(Item { command, .. }) => {
                command.check(article.head)?;
                Some(*command)
            }
            Order::Pinned(member) => Some(self.command_to_fire(member, &article).await?),
            Order::Untouched { state_revision, .. }
                if *state_revision == article.head.state_revision =>
            {
                None
            }
            Order::Untouched { .. } => return Err(Failure::StateRevisionStale(article.head)),
        };
        let mut text = Text::default();
        if let Some(command) = command {
            check_room(&article, command)?;
            review::check_command(&self.site, &article, command)?;
            text = match (known, order) {
                (Some(known), _) => known,
                (None, Order::Pinned(member)) => self.pinned_text(member, &article).await?,
                (None, _) => {
                    (text.next, text.unarchived) =
                        self.next(&article, command, &mut text.warnings).await?;
                    text
                }
            };
        }
        // No commit writes the draft, and only a rollback's event tells of it.
        if !matches!(command, Some(Command::Rollback { .. })) {
            article.draft = Draft::default();
        }
        Ok(Ready {
            place,
            article,
            command,
            text,
            survey: None,
            verdict: Verdict::default(),
        })
    }

    async fn pinned_text(&self, member: &Member, article: &Article) -> Result<Text, Failure> {
        let Some(digest) = member.snapshot.clone() else {
            return Ok(Text::default());
        };
        let pinned = Candidate {
            snapshot: self.archive.load(&digest).await?,
            digest,
            renderer: member.renderer,
            revision: member.revision,
        };
        let (next, unarchived) = self.up_to_date(article, pinned).await?;
        Ok(Text {
            next: Some(next),
            unarchived,
            warnings: Vec::new(),
        })
    }

    /// Finds each member's place in its tree and its addresses, with all of them counted as live, or else refuses the
    /// launch. False if it has lost a race for an address.
    pub(super) async fn place(
        &self,
        members: &mut Members,
        intent: &Intent,
        claiming: Claiming,
    ) -> Result<bool, Failure> {
        let Members { ready, refused } = members;
        let mut changing = Vec::from_iter(ready.iter_mut().filter(|one| one.change().is_some()));
        let mut prospect = Prospect::new(intent.undoes.is_some());
        for one in &changing {
            prospect.add(&one.article, one.snapshot());
        }
        let surveys = changing
            .iter()
            .map(|one| self.survey(&one.article, one.snapshot(), one.command, &prospect));
        let surveys = together::all(surveys.collect()).await?;
        let mut violations = Vec::new();
        for (one, survey) in changing.iter_mut().zip(surveys) {
            violations.push(survey.violations(&one.article));
            one.survey = Some(survey);
        }

        let mut applicants = Vec::new();
        for one in &changing {
            applicants.extend(
                one.snapshot()
                    .map(|snapshot| self.applicant(&one.article, snapshot)),
            );
        }
        let is_sound = refused.is_empty() && violations.iter().all(Vec::is_empty);
        let claimed = if is_sound && claiming == Claiming::Yes {
            self.claim_addresses(&applicants, &prospect).await?
        } else {
            Some(Claimed {
                verdicts: self.judge_each(&applicants, &prospect).await?,
                voided: Default::default(),
            })
        };
        let Some(Claimed { verdicts, voided }) = claimed else {
            return Ok(false);
        };
        let mut verdicts = verdicts.into_iter();
        for (one, mut violations) in changing.into_iter().zip(violations) {
            if one.snapshot().is_some() {
                one.verdict = verdicts.next().unwrap_or_default();
            }
            // The launch is not to stumble over its own void.
            one.article.voided_claims += u32::from(voided.contains(&one.article.slug));
            violations.append(&mut one.verdict.violations);
            refused.extend(one.refused(violations));
        }
        if refused.is_empty() {
            return Ok(true);
        }
        refused.sort_by_key(|one| one.item);
        Err(Failure::LaunchRefused(std::mem::take(refused)))
    }

    pub(super) async fn archive_members(&self, members: &mut [Ready]) -> Result<(), Failure> {
        let mut work = Vec::new();
        for one in members {
            let owner = Owner::of(&one.article);
            work.extend(
                one.text
                    .unarchived
                    .take()
                    .map(|packed| self.archive.keep(packed, Some(owner))),
            );
        }
        together::all(work).await?;
        Ok(())
    }
}
