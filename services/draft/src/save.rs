//! Saves a change to a draft: load, decide, write.

use diptych_article::{
    Article, Failure, PublicId, Site, Slug,
    save::{Decision, Save, decide},
};
use diptych_store::Articles;

/// An attempt is lost only to another write that went through, such as a save of another edition.
const MAX_ATTEMPTS: usize = 16;

/// The article after the save. The write is conditional, so whoever loses a race decides again on what won.
pub async fn save(
    articles: &dyn Articles,
    site: &Site,
    slug: &Slug,
    save: &Save,
) -> Result<Article, Failure> {
    save.change.validate(site)?;
    for _ in 0..MAX_ATTEMPTS {
        let blank = || Article::blank(slug.clone(), PublicId::from_number(rand::random()));
        let current = articles.load(slug).await?.unwrap_or_else(blank);
        let Decision::Write(next) = decide(&current, save, site)? else {
            return Ok(current);
        };
        let written = match current.head.draft_revision {
            0 => articles.create(&next).await?,
            _ => articles.save(&current.precondition(), &next).await?,
        };
        if written.is_applied() {
            return Ok(*next);
        }
    }
    Err(Failure::Overloaded)
}
