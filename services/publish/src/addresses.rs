//! No dead link: a commit gets a new address only under a claim, and a dry run says which it would not get.

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{
    Article, Digest, Failure, Slug, Snapshot, State,
    address::{self, Claimant, Rivals, Role, Verdict, Wish},
};
use diptych_store::{Claim, StoreError};

use crate::{Publisher, prospect::Prospect, together};

/// So that each call of the store stays well within its deadline.
const KEYS_A_READ: usize = 1000;
const NEW_KEYS_A_WRITE: usize = 1000;
const KNOWN_KEYS_A_WRITE: usize = 256;

/// An article, and the addresses that it needs and does not have yet.
pub struct Applicant<'a> {
    article: &'a Article,
    snapshot: &'a Snapshot,
    wishes: Vec<Wish>,
}

pub struct Claimed {
    /// One for each applicant. If any has a violation, nothing has been claimed.
    pub verdicts: Vec<Verdict>,
    /// The articles whose claims have been voided, once each.
    pub voided: BTreeSet<Slug>,
}

fn is_live(article: &Article) -> bool {
    article.head.state == State::Published
}

fn has_violations(verdicts: &[Verdict]) -> bool {
    verdicts.iter().any(|one| !one.violations.is_empty())
}

impl Publisher {
    /// Every address that the snapshot needs.
    fn wishes(&self, article: &Article, snapshot: &Snapshot) -> Vec<Wish> {
        let mut wishes = address::wishes(snapshot);
        if article.head.state == State::Draft {
            wishes.extend(address::wishes_of_slug(&self.site, &article.slug));
        }
        wishes
    }

    pub(crate) fn applicant<'a>(
        &self,
        article: &'a Article,
        snapshot: &'a Snapshot,
    ) -> Applicant<'a> {
        let mut wishes = self.wishes(article, snapshot);
        // An alias that is waiting its turn may now be allowed to take the address over.
        let may_change = |wish: &Wish| wish.is_alias() && !snapshot.details.replaces.is_empty();
        let has = |wish: &Wish| is_live(article) && wish.is_met_by(&article.placement);
        wishes.retain(|wish| !has(wish) || may_change(wish));
        Applicant {
            article,
            snapshot,
            wishes,
        }
    }

    async fn judge(
        &self,
        applicant: &Applicant<'_>,
        prospect: &Prospect,
    ) -> Result<Verdict, Failure> {
        let Applicant {
            article,
            snapshot,
            wishes,
        } = applicant;
        if wishes.is_empty() {
            return Ok(Verdict::default());
        }
        let paths = wishes.iter().map(|wish| wish.path.clone()).collect();
        let mut rivals = Rivals {
            holders: self.holders_in(prospect, &article.slug, paths).await?,
            namesakes: Vec::new(),
        };
        let named = wishes
            .iter()
            .filter_map(|wish| Some((&wish.key, wish.namesake(&self.site)?)));
        let named: Vec<_> = named.filter(|(_, slug)| *slug != article.slug).collect();
        if !named.is_empty() {
            let slugs = named.iter().map(|(_, slug)| slug.clone()).collect();
            for holder in self.named_in(prospect, &article.slug, slugs).await? {
                let keys = named.iter().filter(|(_, slug)| *slug == holder.slug);
                rivals
                    .namesakes
                    .extend(keys.map(|(key, slug)| ((*key).clone(), slug.clone(), holder.is_live)));
            }
        }
        let mut replaces = snapshot.details.replaces.clone();
        if prospect.is_a_rollback {
            replaces.extend(prospect.slugs().map(Slug::to_string));
        }
        let claimant = Claimant {
            slug: &article.slug,
            replaces: &replaces,
        };
        Ok(address::judge(&claimant, wishes, &rivals))
    }

    /// What a commit of this snapshot would be told now. It claims nothing.
    pub(crate) async fn judge_addresses(
        &self,
        article: &Article,
        snapshot: &Snapshot,
        prospect: &Prospect,
    ) -> Result<Verdict, Failure> {
        let applicant = Applicant {
            article,
            snapshot,
            wishes: self.wishes(article, snapshot),
        };
        self.judge(&applicant, prospect).await
    }

    /// The same for each applicant, of its new addresses.
    pub(crate) async fn judge_each(
        &self,
        applicants: &[Applicant<'_>],
        prospect: &Prospect,
    ) -> Result<Vec<Verdict>, Failure> {
        let each = applicants.iter().map(|one| self.judge(one, prospect));
        together::all(each.collect()).await
    }

    /// The addresses that commits decided on these copies of the articles may newly record. `None` if a rival has
    /// claimed one meanwhile. [`diptych_store::Claims`] explains the order of the steps.
    ///
    /// The applicants commit together or not at all, so the first can hold the claims of all.
    pub(crate) async fn claim_addresses(
        &self,
        applicants: &[Applicant<'_>],
        prospect: &Prospect,
    ) -> Result<Option<Claimed>, Failure> {
        let wishes = applicants.iter().flat_map(|one| &one.wishes);
        let keys = Vec::from_iter(wishes.map(|wish| wish.key.clone()));
        let mut claims = BTreeMap::new();
        for keys in keys.chunks(KEYS_A_READ) {
            claims.extend(self.claims_to(keys.to_vec()).await?);
        }
        // Before anything is voided, so that a publish that is refused holds up nobody.
        let mut claimed = Claimed {
            verdicts: self.judge_each(applicants, prospect).await?,
            voided: BTreeSet::new(),
        };
        let Some(first) = applicants
            .first()
            .filter(|_| !has_violations(&claimed.verdicts))
        else {
            return Ok(Some(claimed));
        };
        let claimant = &first.article.slug;
        claimed
            .voided
            .extend(claims.values().map(|claim| claim.slug.clone()));
        claimed.voided.remove(claimant);
        if !claimed.voided.is_empty() {
            let voids = claimed
                .voided
                .iter()
                .map(|rival| self.claims.void_claims(rival));
            let voided = together::all(voids.collect()).await;
            voided.map_err(StoreError::into_unavailable)?;
            claimed.verdicts = self.judge_each(applicants, prospect).await?;
            if has_violations(&claimed.verdicts) {
                return Ok(Some(claimed));
            }
        }
        for (Applicant { article, .. }, verdict) in applicants.iter().zip(&mut claimed.verdicts) {
            // An alias that it has already keeps its place in the queue.
            verdict.granted.retain(|new| {
                !is_live(article)
                    || !article.placement.addresses.iter().any(|old| {
                        (&old.key, old.role, new.role) == (&new.key, Role::Alias, Role::Alias)
                    })
            });
        }
        let is_claimed = self.swap_claims(claimant, keys, &claims).await?;
        Ok(is_claimed.then_some(claimed))
    }

    /// False if any of the keys has been claimed since it was `seen`.
    async fn swap_claims(
        &self,
        claimant: &Slug,
        keys: Vec<Digest>,
        seen: &BTreeMap<Digest, Claim>,
    ) -> Result<bool, Failure> {
        let mut new = BTreeMap::new();
        let mut known = BTreeMap::new();
        for key in keys {
            match seen.get(&key) {
                Some(claim) => known.insert(key, claim.version),
                None => new.insert(key, 0),
            };
        }
        for (versions, size) in [(new, NEW_KEYS_A_WRITE), (known, KNOWN_KEYS_A_WRITE)] {
            for some in Vec::from_iter(versions).chunks(size) {
                let some = BTreeMap::from_iter(some.to_vec());
                let written = self.claims.claim(claimant, some).await;
                if !written.map_err(StoreError::into_unavailable)?.is_applied() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
