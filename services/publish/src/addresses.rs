//! No dead link: a commit gets a new address only under a claim, and a dry run says which it would not get.

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{
    Article, Failure, Slug, Snapshot, State,
    address::{self, Claimant, Rivals, Role, Verdict, Wish},
};
use diptych_store::{Holders, StoreError};

use crate::Publisher;

impl Publisher {
    /// Every address that the snapshot needs.
    fn wishes(&self, article: &Article, snapshot: &Snapshot) -> Vec<Wish> {
        let mut wishes = address::wishes(snapshot);
        if article.head.state == State::Draft {
            wishes.extend(address::wishes_of_slug(&self.site, &article.slug));
        }
        wishes
    }

    async fn judge(
        &self,
        article: &Article,
        snapshot: &Snapshot,
        wishes: &[Wish],
    ) -> Result<Verdict, Failure> {
        let mut rivals = Rivals::default();
        if !wishes.is_empty() {
            let paths = wishes.iter().map(|wish| wish.path.clone()).collect();
            rivals.holders = self.holders_of(paths).await?;
        }
        let named = wishes
            .iter()
            .filter_map(|wish| Some((&wish.key, wish.namesake(&self.site)?)));
        let named: Vec<_> = named.filter(|(_, slug)| *slug != article.slug).collect();
        if !named.is_empty() {
            let slugs = named.iter().map(|(_, slug)| slug.clone()).collect();
            for holder in self.others.holders(Holders::Named(slugs)).await? {
                let keys = named.iter().filter(|(_, slug)| *slug == holder.slug);
                rivals
                    .namesakes
                    .extend(keys.map(|(key, slug)| ((*key).clone(), slug.clone(), holder.is_live)));
            }
        }
        let claimant = Claimant {
            slug: &article.slug,
            replaces: &snapshot.details.replaces,
        };
        Ok(address::judge(&claimant, wishes, &rivals))
    }

    /// What a commit of this snapshot would be told now. It claims nothing.
    pub(crate) async fn judge_addresses(
        &self,
        article: &Article,
        snapshot: &Snapshot,
    ) -> Result<Verdict, Failure> {
        self.judge(article, snapshot, &self.wishes(article, snapshot))
            .await
    }

    /// The addresses that a commit decided on this copy of the article may newly record. `None` if a rival has
    /// claimed one meanwhile. [`diptych_store::Claims`] explains the order of the steps.
    pub(crate) async fn claim_addresses(
        &self,
        article: &Article,
        snapshot: &Snapshot,
    ) -> Result<Option<Verdict>, Failure> {
        let mut wishes = self.wishes(article, snapshot);
        let is_live = article.head.state == State::Published;
        // An alias that is waiting its turn may now be allowed to take the address over.
        let may_change = |wish: &Wish| wish.is_alias() && !snapshot.details.replaces.is_empty();
        wishes.retain(|wish| !is_live || !wish.is_met_by(&article.placement) || may_change(wish));
        if wishes.is_empty() {
            return Ok(Some(Verdict::default()));
        }
        let granted = async || {
            let verdict = self.judge(article, snapshot, &wishes).await?;
            if verdict.violations.is_empty() {
                Ok(verdict)
            } else {
                Err(Failure::DraftInvalid(verdict.violations))
            }
        };

        let claims = self
            .claims_to(wishes.iter().map(|wish| wish.key.clone()).collect())
            .await?;
        // Before anything is voided, so that a publish that is refused holds up nobody.
        let mut verdict = granted().await?;
        let rivals: BTreeSet<&Slug> = claims
            .values()
            .map(|claim| &claim.slug)
            .filter(|slug| **slug != article.slug)
            .collect();
        for rival in &rivals {
            self.claims
                .void_claims(rival)
                .await
                .map_err(StoreError::into_unavailable)?;
        }
        if !rivals.is_empty() {
            verdict = granted().await?;
        }
        // An alias that it has already keeps its place in the queue.
        verdict.granted.retain(|new| {
            !is_live
                || !article.placement.addresses.iter().any(|old| {
                    (&old.key, old.role, new.role) == (&new.key, Role::Alias, Role::Alias)
                })
        });
        let version = |wish: &Wish| claims.get(&wish.key).map_or(0, |claim| claim.version);
        let seen: BTreeMap<_, _> = wishes
            .iter()
            .map(|wish| (wish.key.clone(), version(wish)))
            .collect();
        let claimed = self
            .claims
            .claim(&article.slug, seen)
            .await
            .map_err(StoreError::into_unavailable)?;
        Ok(claimed.is_applied().then_some(verdict))
    }
}
