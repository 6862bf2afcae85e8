//! The old site's addresses become paths and aliases. Each goes to one page.

use std::collections::HashMap;

use diptych_article::{Site, limits, path};

use crate::{
    article::Article,
    generators::Generator,
    note::{Cause, Note},
    page::Page,
    paths,
};

pub struct Addresses<'a> {
    pub site: &'a Site,
    pub generator: &'a dyn Generator,
    /// The old site's name for each of our locales, with its default language first.
    pub languages: &'a [(String, String)],
    pub keeps_urls: bool,
    /// Whether a page's old address is known well enough to redirect it.
    pub redirects_urls: bool,
}

/// The file that has each normalised path.
type Owners = HashMap<String, String>;

impl Addresses<'_> {
    /// `former` has the addresses that each edition's file had before it moved, by the article's place and the locale.
    pub fn assign(
        &self,
        articles: &mut [Article],
        former: impl Fn(usize, &str) -> Vec<String>,
        notes: &mut Vec<Note>,
    ) {
        let mut owners = Owners::new();
        let mut editions: Vec<_> = articles
            .iter()
            .enumerate()
            .flat_map(|(place, article)| {
                article
                    .pages
                    .keys()
                    .map(move |locale| (place, locale.clone()))
            })
            .collect();
        editions.sort_by_key(|(place, locale)| {
            let article = &articles[*place];
            let rank = self.languages.iter().position(|(own, _)| own == locale);
            (
                !article.pages[locale].visibility.is_served(),
                article.is_heading,
                rank,
            )
        });
        for (place, locale) in &editions {
            let is_heading = articles[*place].is_heading;
            if let Some(page) = articles[*place].pages.get_mut(locale) {
                let fault = self
                    .place(page, locale, &mut owners)
                    .err()
                    .filter(|_| !is_heading && page.visibility.is_served());
                notes
                    .extend(fault.map(|why| Note::new(Cause::Address, &page.file.path, None, why)));
            }
        }
        for (place, locale) in &editions {
            let article = &articles[*place];
            let page = &article.pages[locale];
            let wanted = [
                stated_aliases(article, locale, notes),
                self.redirects(article, locale),
                former(*place, locale),
            ]
            .concat();
            let mut aliases = page.aliases.clone();
            for alias in wanted {
                let normalised = path::normalise(&alias);
                let is_free = path::is_alias(&alias)
                    && !path::is_reserved(self.site, &normalised)
                    && !owners.contains_key(&normalised);
                if is_free || page.is_exported() {
                    owners.insert(normalised, page.file.path.clone());
                    aliases.push(alias);
                }
            }
            if aliases.len() > limits::ALIASES.maximum {
                aliases.truncate(limits::ALIASES.maximum);
                notes.push(Note::new(
                    Cause::Address,
                    &page.file.path,
                    None,
                    format!("{}; the first are kept", limits::ALIASES.describe()),
                ));
            }
            articles[*place]
                .pages
                .entry(locale.clone())
                .and_modify(|page| page.aliases = aliases);
        }
    }

    /// Gives the page its old address, or says why it cannot have it.
    fn place(&self, page: &mut Page, locale: &str, owners: &mut Owners) -> Result<(), String> {
        let Some(url) = page.url.clone().filter(|_| self.redirects_urls) else {
            return Ok(());
        };
        let normalised = path::normalise(&url);
        let is_reserved = path::is_reserved(self.site, &normalised);
        let is_home = is_reserved && path::is_home(locale, &normalised);
        let of_another_locale = self
            .site
            .article_at(&normalised)
            .is_some_and(|(place, _)| self.site.locales[place].code != locale);
        let beginning = path::also_at(locale, &normalised).map(|path| path::normalise(&path));
        let claims = Vec::from_iter([normalised.clone()].into_iter().chain(beginning));
        let owner = claims.iter().find_map(|claim| owners.get(claim));
        let why = match (path::fault(&url), owner) {
            _ if url.contains('?') => "is made from something that is not in the files".into(),
            (Some(fault), _) => fault.into(),
            _ if url.len() > limits::PATH.maximum => limits::PATH.describe(),
            // The list is there, so the address answers.
            _ if is_home && !self.keeps_urls => return Ok(()),
            _ if is_reserved && !is_home || of_another_locale => {
                "is one that Diptych itself uses".into()
            }
            (_, Some(owner)) => format!("is also that of {owner}"),
            _ => {
                for claim in claims {
                    owners.insert(claim, page.file.path.clone());
                }
                if self.keeps_urls {
                    page.details.path = url
                } else {
                    page.aliases.push(url)
                }
                return Ok(());
            }
        };
        // Two editions that the old site wrote to one place are told apart as most sites do it.
        let prefixed = format!("/{locale}{url}");
        if owners.contains_key(&normalised) && !url.starts_with(&path::home(locale)) {
            let stated = page.url.replace(prefixed);
            let _ = self.place(page, locale, owners);
            page.url = stated;
        }
        Err(format!("had the address {url:.200}, which {why}"))
    }

    /// What led to the page besides its own address.
    fn redirects(&self, article: &Article, locale: &str) -> Vec<String> {
        let page = &article.pages[locale];
        if article.is_heading || page.is_exported() || !self.redirects_urls {
            return Vec::new();
        }
        let leads_here = |to: &str| {
            to == page.file.path
                || page
                    .url
                    .as_ref()
                    .is_some_and(|url| path::normalise(url) == path::normalise(to))
        };
        let by_settings = self
            .generator
            .site()
            .redirects
            .iter()
            .filter(|(_, to)| leads_here(to))
            .map(|(from, _)| from.clone());
        let lacking = self
            .languages
            .iter()
            .filter(|(locale, _)| !article.pages.contains_key(locale));
        let as_fallback = lacking.filter_map(|(_, language)| self.generator.url(page, language));
        self.generator
            .redirects(page)
            .into_iter()
            .chain(by_settings)
            .chain(as_fallback)
            .collect()
    }
}

fn listed_aliases(page: &Page) -> Vec<String> {
    page.matter
        .items("aliases")
        .iter()
        .filter_map(|key| page.matter.raw(key))
        .map(Into::into)
        .collect()
}

/// Those of the key `aliases`. As in Hugo, a relative one is beside the page. Hugo also puts each language but its
/// default under a prefix, so where editions name the same path, English has it bare.
pub fn stated_aliases(article: &Article, locale: &str, notes: &mut Vec<Note>) -> Vec<String> {
    let page = &article.pages[locale];
    if page.is_exported() {
        return listed_aliases(page);
    }
    let mut aliases = Vec::new();
    for alias in listed_aliases(page) {
        let slash = if alias.ends_with('/') { "/" } else { "" };
        let path = format!(
            "/{}{slash}",
            paths::join(paths::parent(&article.key), alias.trim())
        );
        if alias.contains("://") || !path::is_alias(&path) {
            let why = format!("has the alias \"{alias:.100}\", which is not a path");
            notes.push(Note::new(
                Cause::Address,
                &page.file.path,
                page.matter.line("aliases"),
                why,
            ));
            continue;
        }
        let is_shared = article
            .pages
            .iter()
            .any(|(other, page)| other != locale && listed_aliases(page).contains(&alias));
        aliases.extend(is_shared.then(|| format!("/{locale}{path}")));
        aliases.extend(
            (!is_shared || locale == "en" || !article.pages.contains_key("en")).then_some(path),
        );
    }
    aliases
}
