//! What a transition changes on other articles' pages: their sidebars, and the names of their topics and tags.
//!
//! That depends on those articles, which may be committing too. So they are looked at before the commit, for the
//! event's cache tags, and again after it. If they have changed in between, every page is outdated.

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{
    Article, CacheTag, Failure, Names, Placement, Slug, Snapshot, Term, TermKind, Violation,
    address::Verdict,
    limits,
    transition::{Command, Event, Surroundings, own_tags},
    tree::Lineage,
};

use crate::{Publisher, prospect::Prospect, together};

/// Past this, a publish waits until the cache has had the article's earlier events.
const MAX_CARRIED_TAGS: usize = 256;
/// The pages of one level that are followed, to find how deep a section is that moves.
const MAX_LEVEL: usize = 10_000;

/// What one transition needs to know of other articles.
pub struct Questions {
    slug: Slug,
    /// For each term and locale that it has or had, the name that it will give.
    names: BTreeMap<(Term, String), Option<String>>,
    /// Its parents before and after, if anything changes that a tree shows. `None` stands for being a root.
    parents: BTreeSet<Option<Slug>>,
    /// How many levels below it are to be counted.
    levels: usize,
}

pub struct Answers {
    names: Vec<Names>,
    lineages: BTreeMap<Slug, Lineage>,
    levels_below: usize,
}

/// What was asked before a commit, and what the answers were.
pub struct Survey {
    questions: Questions,
    answers: Answers,
    next: Placement,
}

impl Questions {
    fn new(article: &Article, next: &Placement, snapshot: Option<&Snapshot>) -> Self {
        let before = &article.placement;
        let mut names = BTreeMap::new();
        for term in &before.terms {
            names.extend(
                before
                    .locales
                    .iter()
                    .map(|locale| ((term.clone(), locale.clone()), None)),
            );
        }
        for (term, named) in snapshot
            .into_iter()
            .filter(|snapshot| !snapshot.details.unlisted)
            .flat_map(Snapshot::terms)
        {
            names.extend(next.locales.iter().map(|locale| {
                (
                    (term.clone(), locale.clone()),
                    named.names.get(locale).cloned(),
                )
            }));
        }
        let mut parents = BTreeSet::new();
        if before.tree_entry != next.tree_entry {
            parents.extend([before.parent.clone(), next.parent.clone()]);
        }
        let levels = match &next.parent {
            Some(_) if next.parent != before.parent => limits::DEPTH.maximum,
            // A root with details has a tree's cache tag, with or without children.
            _ => usize::from(parents.contains(&None) && !next.has_details),
        };
        Self {
            slug: article.slug.clone(),
            names,
            parents,
            levels,
        }
    }
}

impl Survey {
    /// Each term whose name changes on other articles' pages, with its locale.
    fn renamed(&self) -> impl Iterator<Item = (&(Term, String), &Names, &Option<String>)> {
        let asked = self.questions.names.iter().zip(&self.answers.names);
        asked
            .filter(|((_, own), names)| names.change_with(own.as_ref()))
            .map(|((term, own), names)| (term, names, own))
    }

    fn cache_tags(&self) -> BTreeSet<CacheTag> {
        let mut tags = BTreeSet::new();
        // A release of format 1 cannot read such a cache tag, and has no article with details or children.
        if self.questions.parents.contains(&None)
            && (self.next.has_details || self.answers.levels_below > 0)
        {
            tags.insert(CacheTag::tree(&self.questions.slug));
        }
        for (parent, lineage) in &self.answers.lineages {
            // A page without children is in no tree yet, and so has only its own cache tag.
            tags.extend([lineage.cache_tag(), CacheTag::article(parent)]);
        }
        tags.extend(self.renamed().next().map(|_| CacheTag::site()));
        tags
    }

    /// Whether other articles have changed so that the cache tags may be too few.
    fn is_overtaken_by(&self, later: &Answers) -> bool {
        let trees = |answers: &Answers| {
            answers
                .lineages
                .values()
                .map(Lineage::cache_tag)
                .collect::<Vec<_>>()
        };
        let mut names = self
            .questions
            .names
            .values()
            .zip(self.answers.names.iter().zip(&later.names));
        let has_gained_children =
            !self.next.has_details && self.answers.levels_below == 0 && later.levels_below > 0;
        has_gained_children
            || trees(&self.answers) != trees(later)
            || names.any(|(own, (before, after))| {
                after.of_others.is_some()
                    && after.of_others != before.of_others
                    && after.of_others != *own
            })
    }

    /// What keeps the article from taking its new place.
    pub fn violations(&self, article: &Article) -> Vec<Violation> {
        let mut found = Vec::new();
        let new_parent = self
            .next
            .parent
            .as_ref()
            .filter(|_| self.next.parent != article.placement.parent);
        match new_parent.and_then(|parent| self.answers.lineages.get(parent)) {
            Some(above) if above.has(&article.slug) => found.push(Violation::new(
                "details.parent",
                "cycle",
                "is this page, or one below it",
            )),
            Some(above)
                if above.nodes.len() + self.answers.levels_below >= limits::DEPTH.maximum =>
            {
                found.push(Violation::new(
                    "details.parent",
                    "too_large",
                    limits::DEPTH.describe(),
                ))
            }
            _ => {}
        }
        if self.next.earlier_paths() > limits::EARLIER_PATHS.maximum {
            found.push(Violation::new(
                "editions",
                "too_large",
                limits::EARLIER_PATHS.describe(),
            ));
        }
        found
    }

    pub fn warnings(&self) -> impl Iterator<Item = Violation> {
        self.renamed().filter_map(|((term, locale), names, own)| {
            let field = match term.kind {
                TermKind::Topic => format!("topic.names.{locale}"),
                TermKind::Tag => "details.tags".into(),
            };
            let why = format!(
                "renames \"{}\" to \"{}\" on the whole site",
                names.current.as_ref()?,
                own.as_ref()?
            );
            Some(Violation::new(field, "renames", why))
        })
    }
}

impl Publisher {
    async fn ask(&self, questions: &Questions, prospect: &Prospect) -> Result<Answers, Failure> {
        let terms: Vec<_> = questions.names.keys().cloned().collect();
        let namings = self.namings(terms.clone()).await?;
        let names = terms.iter().map(|term_in_locale| {
            let (_, locale) = term_in_locale;
            let found = namings.get(term_in_locale).map_or(&[][..], Vec::as_slice);
            Names::new(&questions.slug, locale, found)
        });
        let mut lineages = BTreeMap::new();
        for parent in questions.parents.iter().flatten() {
            lineages.insert(parent.clone(), self.lineage_in(prospect, parent).await?);
        }
        Ok(Answers {
            names: names.collect(),
            lineages,
            levels_below: self
                .levels_below(&questions.slug, questions.levels, prospect)
                .await?,
        })
    }

    /// How deep the tree goes below this page, up to `most`.
    async fn levels_below(
        &self,
        slug: &Slug,
        most: usize,
        prospect: &Prospect,
    ) -> Result<usize, Failure> {
        let mut level = vec![slug.clone()];
        for found in 0..most {
            let limit = if found + 1 == most { 1 } else { MAX_LEVEL };
            level = self.children_in(prospect, level, limit).await?;
            if level.is_empty() {
                return Ok(found);
            }
        }
        Ok(most)
    }

    /// `snapshot` is what goes live. `None` for a withdrawal.
    pub(crate) async fn survey(
        &self,
        article: &Article,
        snapshot: Option<&Snapshot>,
        command: Option<Command>,
        prospect: &Prospect,
    ) -> Result<Survey, Failure> {
        let next = article.placement.after(snapshot, &[]);
        let mut questions = Questions::new(article, &next, snapshot);
        if let Some(Command::Rerender { .. }) = command {
            // It keeps the time by which names are ranked.
            questions.names.clear();
        }
        let answers = self.ask(&questions, prospect).await?;
        Ok(Survey {
            questions,
            answers,
            next,
        })
    }

    /// What a transition outdates of other articles' pages.
    pub(crate) async fn outdated(
        &self,
        article: &Article,
        survey: &Survey,
        is_a_withdrawal: bool,
    ) -> Result<BTreeSet<CacheTag>, Failure> {
        let mut tags = survey.cache_tags();
        if let Some(last) = &article.last {
            // If its bump failed, this transition's success must still mean that those pages are fresh.
            let own = own_tags(article, &survey.next);
            let carried: Vec<_> = last
                .tags
                .iter()
                .filter(|tag| !own.contains(tag) && !tags.contains(tag))
                .cloned()
                .collect();
            if !carried.is_empty() && !self.outbox.has_bumped(last).await? {
                tags.extend(carried);
            }
        }
        if tags.len() > MAX_CARRIED_TAGS && !is_a_withdrawal {
            return Err(Failure::Overloaded);
        }
        Ok(tags)
    }

    /// All that a commit needs.
    pub(crate) fn surroundings(
        &self,
        mut outdated: BTreeSet<CacheTag>,
        verdict: &Verdict,
    ) -> Surroundings {
        outdated.extend(verdict.displaced.iter().map(CacheTag::article));
        Surroundings {
            granted: verdict.granted.clone(),
            tags: outdated.into_iter().collect(),
            time_zone: self.site.time_zone.clone(),
        }
    }

    async fn is_overtaken(&self, survey: &Survey) -> Result<bool, Failure> {
        let later = self.ask(&survey.questions, &Prospect::default()).await?;
        Ok(survey.is_overtaken_by(&later))
    }

    /// The second look, for the transitions of one commit. That stands whatever it finds, so a failure is only logged.
    pub(crate) async fn look_again(&self, surveys: &[Survey], events: &[Event]) {
        let is_all_outdated = |event: &Event| event.tags.contains(&CacheTag::site());
        let Some(event) = events
            .first()
            .filter(|_| !events.iter().any(is_all_outdated))
        else {
            return;
        };
        let looks = surveys.iter().map(|survey| self.is_overtaken(survey));
        let found = together::all(looks.collect()).await;
        if found.is_ok_and(|overtaken| overtaken.contains(&true)) {
            let everything = Event {
                id: format!("{} again", event.id),
                tags: vec![CacheTag::site()],
                ..event.clone()
            };
            let is_bumped = self.cache.bump(&everything).await.is_ok();
            // The event is written, so CDNs hear of this in the way that they hear of `purge --all`.
            if let Err(error) = self.outbox.wipe(!is_bumped).await {
                tracing::warn!(%error, slug = %event.slug, "could not outdate the pages of a commit that raced another");
            }
        }
    }
}
