//! Which article an address leads to.

use std::collections::BTreeMap;

use diptych_article::{
    Failure, PublicId, Slug,
    address::{self, Holder, Role},
    path,
};
use diptych_store::Holders;

use crate::Reader;

pub(crate) struct Destination {
    pub article: Holder,
    /// The editions that the address leads to.
    pub locales: Vec<String>,
}

pub(crate) struct HomePage {
    pub slug: Slug,
    pub path: String,
}

impl Reader {
    pub(crate) async fn by_path(&self, path: String) -> Result<Option<Destination>, Failure> {
        let key = address::key(&path);
        let holders = self.published.holders(Holders::OfPaths(vec![path])).await?;
        Ok(address::owner(&key, &holders).map(|owner| {
            let released = &owner.holder.placement.locales;
            let mut locales = owner.locales();
            locales.retain(|locale| released.contains(locale));
            // The edition that had the address is gone, so it leads to those that are left.
            if locales.is_empty() {
                locales = released.clone();
            }
            Destination {
                article: owner.holder.clone(),
                locales,
            }
        }))
    }

    pub(crate) async fn by_public_id(&self, id: PublicId) -> Result<Option<Destination>, Failure> {
        let found = self
            .published
            .holders(Holders::WithPublicId(id))
            .await?
            .pop();
        Ok(found.map(|article| Destination {
            locales: article.placement.locales.clone(),
            article,
        }))
    }

    /// By locale.
    pub(crate) async fn home_pages(&self) -> Result<BTreeMap<String, HomePage>, Failure> {
        let codes = self.site.locales.iter().map(|locale| &locale.code);
        let holders = self
            .published
            .holders(Holders::OfPaths(
                codes.clone().map(|code| path::home(code)).collect(),
            ))
            .await?;
        let home = |code: &String| {
            let owner = address::owner(&address::key(&path::home(code)), &holders)?;
            let article = owner.holder;
            let page = HomePage {
                slug: article.slug.clone(),
                path: article.placement.paths.of(code, &article.slug),
            };
            (article.is_live && owner.address.role == Role::Path).then(|| (code.clone(), page))
        };
        Ok(codes.filter_map(home).collect())
    }
}
