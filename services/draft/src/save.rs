//! Saving. The write is conditional, so whoever loses a race decides again on what won.

use diptych_article::{
    Article, Failure, PublicId, Slug,
    save::{Decision, Save, decide},
    validate,
};

use crate::Drafts;

impl Drafts {
    pub(crate) async fn save(&self, slug: Slug, save: Save) -> Result<Article, Failure> {
        // A second turn settles a lost race. More are only for a public ID that was taken.
        const ATTEMPTS: usize = 4;
        validate::savable(&save.draft, &self.site)?;
        save.annotations.iter().try_for_each(validate::annotations)?;
        for _ in 0..ATTEMPTS {
            let current = self.articles.load(&slug).await?;
            match (decide(current.as_ref(), &save)?, current) {
                (Decision::Replay, Some(article)) => return Ok(article),
                (_, Some(article)) => {
                    if let Some(head) = self.articles.save(&slug, &save).await? {
                        let annotations = save.annotations.unwrap_or(article.annotations);
                        return Ok(Article { head, draft: save.draft, annotations, ..article });
                    }
                }
                (_, None) => {
                    let (id, annotations) = (PublicId::from_number(rand::random()), save.annotations.clone());
                    let article =
                        Article::new(slug.clone(), id, save.draft.clone(), annotations.unwrap_or_default());
                    if self.articles.create(&article).await? {
                        return Ok(article);
                    }
                }
            }
        }
        Err(Failure::Overloaded)
    }
}
