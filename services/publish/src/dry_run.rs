//! A dry run: all that would stop a publish, and all that deserves a look, including what depends on other articles.

use std::collections::BTreeSet;

use diptych_article::{
    Article, Draft, Failure, PublicId, Site, Slug, Snapshot, Violation, address, limits,
    save::drift_warning, validate,
};
use diptych_diff::parity;
use diptych_proto as pb;
use diptych_runtime::{Lane, compute};

use crate::{Publisher, prospect::Prospect, render::RenderedDraft};

/// The links to further paths are not looked at.
const MAX_PATHS: usize = 1000;

fn dead_link(field: &str, line: u32, why: String) -> Violation {
    Violation {
        line: Some(line),
        ..Violation::new(field, "unpublished_link", why)
    }
}

impl Publisher {
    pub(crate) async fn dry_run(
        &self,
        article: &Article,
        draft: &Draft,
        assumed_media: Vec<pb::Media>,
    ) -> Result<RenderedDraft, Failure> {
        let rendered = self.render(draft, assumed_media).await?;
        self.look_around(article, rendered, &Prospect::default())
            .await
    }

    /// Where the saved draft's editions are behind each other, or do not match.
    pub(crate) async fn warnings_of_pair(
        &self,
        article: &Article,
    ) -> Result<Vec<Violation>, Failure> {
        let stale = article.editing.stale.iter();
        let mut warnings = Vec::from_iter(stale.map(|locale| drift_warning(locale)));
        let draft = article.draft.clone();
        let site = self.site.clone();
        let unmatched = compute(Lane::Editors, move || parity::warnings(&draft, &site, None));
        warnings.extend(unmatched.await.map_err(Failure::internal)?);
        Ok(warnings)
    }

    /// Adds what depends on other articles.
    pub(crate) async fn look_around(
        &self,
        article: &Article,
        mut rendered: RenderedDraft,
        prospect: &Prospect,
    ) -> Result<RenderedDraft, Failure> {
        let snapshot = &rendered.snapshot;
        let (verdict, survey, of_articles, of_paths) = tokio::try_join!(
            self.judge_addresses(article, snapshot, prospect),
            self.survey(article, Some(snapshot), None, prospect),
            self.links_to_articles(&article.slug, snapshot, &rendered.links, prospect),
            self.links_to_paths(article, snapshot, &rendered.path_links, prospect),
        )?;
        rendered.violations.extend(
            verdict
                .violations
                .into_iter()
                .chain(survey.violations(article)),
        );
        rendered
            .warnings
            .extend([of_articles, of_paths, verdict.warnings].concat());
        rendered.warnings.extend(survey.warnings());
        Ok(rendered)
    }

    /// A dry run of a save and a publish.
    pub(crate) async fn dry_run_unsaved(
        &self,
        slug: Slug,
        draft: Draft,
        assumed_media: Vec<pb::Media>,
    ) -> Result<RenderedDraft, Failure> {
        validate::savable(&draft, &self.site)?;
        limits::DRAFT.check("draft", draft.size())?;
        if draft.has_details() {
            self.schema.require_format_2().await?;
        }
        let article = self.articles.load(&slug).await?;
        let article = article.unwrap_or_else(|| Article::blank(slug, PublicId::from_number(0)));
        self.dry_run(&article, &draft, assumed_media).await
    }

    /// Refuses a snapshot whose addresses or parent a commit would refuse now.
    pub(crate) async fn check_place(
        &self,
        article: &Article,
        snapshot: &Snapshot,
    ) -> Result<(), Failure> {
        let alone = Prospect::default();
        let (verdict, survey) = tokio::try_join!(
            self.judge_addresses(article, snapshot, &alone),
            self.survey(article, Some(snapshot), None, &alone)
        )?;
        let violations = [verdict.violations, survey.violations(article)].concat();
        if violations.is_empty() {
            Ok(())
        } else {
            Err(Failure::DraftInvalid(violations))
        }
    }

    /// A warning for a parent that is not live, and for each link by slug to an edition that is not. `own` is about to be.
    async fn links_to_articles(
        &self,
        own: &Slug,
        snapshot: &Snapshot,
        links: &[pb::ArticleLink],
        prospect: &Prospect,
    ) -> Result<Vec<Violation>, Failure> {
        let parent = snapshot.details.parent();
        let slugs: BTreeSet<_> = links
            .iter()
            .filter_map(|link| Slug::new(&link.slug))
            .chain(parent.clone())
            .collect();
        if slugs.is_empty() {
            return Ok(Vec::new());
        }
        let mut live = self
            .named_in(prospect, own, slugs.into_iter().collect())
            .await?;
        live.retain(|holder| holder.is_live);
        let has_edition = |link: &pb::ArticleLink| {
            link.slug == own.as_str()
                || live.iter().any(|holder| {
                    holder.slug.as_str() == link.slug
                        && holder.placement.locales.contains(&link.locale)
                })
        };
        // The address of one slug can be the path or an alias of another article.
        let doubtful: Vec<_> = links.iter().filter(|link| !has_edition(link)).collect();
        let path_of = |link: &pb::ArticleLink| Site::article_path(&link.locale, &link.slug);
        let answering = self
            .answering(
                doubtful.iter().map(|link| path_of(link)).collect(),
                own,
                prospect,
            )
            .await?;

        let mut warnings: Vec<_> = doubtful
            .into_iter()
            .filter(|link| !answering.contains(&path_of(link)))
            .map(|link| {
                dead_link(
                    &link.field,
                    link.line,
                    format!(
                        "links to the article \"{}\", which is not published",
                        link.slug
                    ),
                )
            })
            .collect();
        if let Some(parent) = parent
            .filter(|parent| parent != own && live.iter().all(|holder| holder.slug != *parent))
        {
            let why = format!("is the article \"{parent}\", which is not published");
            warnings.push(Violation::new("details.parent", "unpublished_parent", why));
        }
        Ok(warnings)
    }

    async fn links_to_paths(
        &self,
        article: &Article,
        snapshot: &Snapshot,
        links: &[pb::PathLink],
        prospect: &Prospect,
    ) -> Result<Vec<Violation>, Failure> {
        let own = article.placement.after(Some(snapshot), &[]).addresses;
        let is_own = |path: &String| {
            let key = address::key(path);
            own.iter().any(|address| address.key == key)
        };
        let paths: BTreeSet<_> = links.iter().map(|link| link.path.clone()).collect();
        let asked: BTreeSet<_> = paths
            .into_iter()
            .take(MAX_PATHS)
            .filter(|path| !is_own(path))
            .collect();
        let answering = self
            .answering(asked.clone(), &article.slug, prospect)
            .await?;
        let dead = links
            .iter()
            .filter(|link| asked.contains(&link.path) && !answering.contains(&link.path));
        let warning = |link: &pb::PathLink| {
            dead_link(
                &link.field,
                link.line,
                format!("links to {:.100}, where nothing is published", link.path),
            )
        };
        Ok(dead.map(warning).collect())
    }

    /// Those of these paths that lead to a live article.
    async fn answering(
        &self,
        mut paths: BTreeSet<String>,
        own: &Slug,
        prospect: &Prospect,
    ) -> Result<BTreeSet<String>, Failure> {
        if !paths.is_empty() {
            let holders = self
                .holders_in(prospect, own, paths.iter().cloned().collect())
                .await?;
            paths.retain(|path| {
                address::owner(&address::key(path), &holders)
                    .is_some_and(|owner| owner.holder.is_live)
            });
        }
        Ok(paths)
    }
}
