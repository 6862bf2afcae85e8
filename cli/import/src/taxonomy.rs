//! The details that generators agree on: tags, authors and a cover. Any other key is a field only if the user names it.

use std::collections::BTreeMap;

use diptych_article::{Author, Digest, Fields, Locale, Tag, limits, validate::is_web_url};
use serde_json::Value;

use crate::{
    article::Article,
    layout::slugify,
    note::{Cause, Note},
    page::Page,
    settings::Data,
    visibility::{self, Visibility},
};

/// The first that a page has is its cover.
pub const COVERS: [&str; 12] = [
    "diptych.cover",
    "cover",
    "cover.image",
    "cover.src",
    "image",
    "image.src",
    "featured_image",
    "featuredimage",
    "feature_image",
    "images.0",
    "thumbnail",
    "index_img",
];

pub struct Taxonomy<'a> {
    pub locales: &'a [Locale],
    /// What the old site says of each author's key.
    pub authors: &'a Value,
    pub fields: &'a [String],
}

impl Taxonomy<'_> {
    pub fn apply(&self, articles: &mut [Article], notes: &mut Vec<Note>) {
        let mut tags = Tags::default();
        // Pairs come first, since only they tell what a tag is called in each language. A hidden page names none.
        let mut naming: Vec<_> = articles
            .iter()
            .filter(|article| {
                article
                    .pages
                    .values()
                    .all(|page| page.visibility.is_served())
            })
            .collect();
        naming.sort_by_key(|article| std::cmp::Reverse(article.pages.len()));
        naming.into_iter().for_each(|article| tags.learn(article));
        for article in articles.iter_mut().filter(|article| !article.is_exported()) {
            tags.learn(article);
            let own_tags = tags.of(article, self.locales);
            let authors = article
                .speaking()
                .map(|(_, page)| self.authors(page))
                .find(|authors| !authors.is_empty());
            let cover = article.speaking().find_map(|(_, page)| page.cover.clone());
            let details = &mut article.details;
            details.tags = own_tags;
            details.authors = authors.unwrap_or_default();
            details.cover = cover.unwrap_or_default();
            details.unlisted = article.pages.values().any(|page| {
                page.visibility == Visibility::Unlisted || visibility::is_unlisted(page)
            });
            let is_cut = details.tags.len() > limits::TAGS.maximum
                || details.authors.len() > limits::AUTHORS.maximum;
            details.tags.truncate(limits::TAGS.maximum);
            details.authors.truncate(limits::AUTHORS.maximum);
            notes.extend(is_cut.then(|| {
                Note::new(
                    Cause::Detail,
                    article.path(),
                    None,
                    "has more tags or authors than an article may; the first are kept",
                )
            }));
            for page in article.pages.values_mut() {
                page.details.fields = self.fields(page);
            }
        }
    }

    fn authors(&self, page: &Page) -> Vec<Author> {
        let matter = &page.matter;
        let author = |key: String| {
            let own = |name: &str| matter.text(&format!("{key}.{name}"));
            let typed = matter.text(&key).or(own("key"));
            let known = self.authors.key(typed.unwrap_or_default());
            let name = own("name").or(known.text("name")).or(typed)?;
            let url = own("url")
                .or(own("link"))
                .or(known.text("url"))
                .or(matter.text("author_url").filter(|_| key == "author"));
            // Some sites write an author as a Markdown link.
            let (name, url) = match regex::regex!(r"^\[([^\]]+)\]\((\S+)\)[^\[]*$")
                .captures(name)
                .map(|link| link.extract())
            {
                Some((_, [name, url])) => (name, Some(url)),
                None => (name, url),
            };
            Some(Author {
                name: regex::regex!(r"\[([^\]]+)\]\(\S+?\)|\s*\n")
                    .replace_all(name, "$1")
                    .chars()
                    .take(limits::TITLE.maximum)
                    .collect(),
                url: url.filter(|url| is_web_url(url)).unwrap_or_default().into(),
            })
        };
        ["authors", "author", "params.authors", "params.author"]
            .iter()
            .flat_map(|key| matter.items(key))
            .filter_map(author)
            .collect()
    }

    fn fields(&self, page: &Page) -> Fields {
        let field = |name: &String| {
            let key = name.to_lowercase();
            let values = [
                page.matter.texts(&key),
                page.matter.texts(&format!("params.{key}")),
            ]
            .concat();
            (!values.is_empty()).then(|| (name.replace('.', "_"), values.join(", ")))
        };
        self.fields.iter().filter_map(field).collect()
    }
}

fn tag_names(page: &Page) -> Vec<&str> {
    let name = |key: &String| {
        page.matter
            .text(key)
            .or(page.matter.text(&format!("{key}.label")))
    };
    page.matter.items("tags").iter().filter_map(name).collect()
}

/// The site's tags. Each has one slug and one name in each language, whichever article it is on.
#[derive(Default)]
struct Tags {
    /// By lower-case name.
    slugs: BTreeMap<String, String>,
    names: BTreeMap<String, BTreeMap<String, String>>,
}

impl Tags {
    fn learn(&mut self, article: &Article) {
        let listed: Vec<_> = article
            .speaking()
            .map(|(locale, page)| (locale, tag_names(page)))
            .collect();
        let is_shared = |name: &&str| {
            listed
                .iter()
                .all(|(_, names)| names.iter().any(|other| other.eq_ignore_ascii_case(name)))
        };
        let own: Vec<(_, Vec<_>)> = listed
            .iter()
            .map(|(locale, names)| {
                (
                    *locale,
                    names
                        .iter()
                        .copied()
                        .filter(|name| !is_shared(name))
                        .collect(),
                )
            })
            .collect();
        // What is left are translations of each other, in order, if there are as many in each edition.
        if own
            .windows(2)
            .all(|pair| pair[0].1.len() == pair[1].1.len())
        {
            for place in 0..own.first().map_or(0, |(_, names)| names.len()) {
                self.add(
                    &own.iter()
                        .map(|(locale, names)| (*locale, names[place]))
                        .collect::<Vec<_>>(),
                );
            }
        }
        for (locale, names) in &listed {
            names.iter().for_each(|name| self.add(&[(locale, name)]));
        }
    }

    /// One tag, by locale.
    fn add(&mut self, names: &[(&String, &str)]) {
        let known = names
            .iter()
            .find_map(|(_, name)| self.slugs.get(&name.to_lowercase()).cloned());
        let (_, plainest) = names
            .iter()
            .find(|(_, name)| name.is_ascii())
            .unwrap_or(&names[0]);
        let slug = known.unwrap_or_else(|| {
            let words: String = slugify(plainest).chars().take(100).collect();
            let is_faithful =
                regex::regex!(r"^[A-Za-z0-9][A-Za-z0-9 ._/-]{0,99}$").is_match(plainest);
            let digest = Digest::of(plainest.to_lowercase().as_bytes());
            if is_faithful {
                words
            } else {
                slugify(&format!("{words} {:.8}", digest.to_string()))
            }
        });
        for (locale, name) in names {
            let slug = self
                .slugs
                .entry(name.to_lowercase())
                .or_insert_with(|| slug.clone());
            self.names
                .entry(slug.clone())
                .or_default()
                .entry((*locale).clone())
                .or_insert_with(|| (*name).into());
        }
    }

    fn of(&self, article: &Article, locales: &[Locale]) -> Vec<Tag> {
        let mut tags: Vec<Tag> = Vec::new();
        for name in article.speaking().flat_map(|(_, page)| tag_names(page)) {
            let slug = &self.slugs[&name.to_lowercase()];
            let known = &self.names[slug];
            let name_in = |locale: &Locale| {
                Some((
                    locale.code.clone(),
                    known.get(&locale.code).or(known.values().next())?.clone(),
                ))
            };
            if tags.iter().all(|tag| tag.slug != *slug) {
                tags.push(Tag {
                    slug: slug.clone(),
                    names: locales.iter().filter_map(name_in).collect(),
                });
            }
        }
        tags
    }
}
