//! The pages of one article become its draft.

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use diptych_article::{Details, Digest, Draft, Edition, Media, Slug, Source, Topic, date, path};

use crate::{details, layout::slugify, note::Note, page::Page};

/// What files that do not say are given.
#[derive(Args, Default)]
pub struct Defaults {
    /// The topic of Markdown files that name none [default: their top folder]
    #[arg(long, value_name = "SLUG", value_parser = |text: &str| Slug::parse("", text).map_err(|wrong| wrong.description))]
    pub topic: Option<Slug>,
    /// The source of Markdown files that name none; `{path}` stands for the file
    #[arg(long, value_name = "URL", value_parser = web_url)]
    pub source: Option<String>,
}

pub fn web_url(text: &str) -> Result<String, &'static str> {
    diptych_article::validate::is_web_url(text)
        .then(|| text.into())
        .ok_or("must be an http(s) URL")
}

#[derive(Default)]
pub struct Article {
    /// Empty until [`crate::identity`] has found it.
    pub slug: String,
    /// Its lower-case path among the pages, without language, extension or `index`.
    pub key: String,
    /// The file of each edition, by locale.
    pub pages: BTreeMap<String, Page>,
    /// The files that its bodies use.
    pub media: BTreeMap<Digest, (Media, PathBuf)>,
    pub is_post: bool,
    /// Whether it stands for a heading of the navigation, and so has no files.
    pub is_heading: bool,
    /// Those that the old site gives it.
    pub details: Details,
    /// How many pages are above it.
    pub depth: usize,
}

/// What a draft gets from outside its article's files.
#[derive(Default)]
pub struct Fallbacks<'a> {
    pub defaults: Option<&'a Defaults>,
    /// The topic of files that are in no folder of their own.
    pub top_folder: &'a str,
    /// The site whose old page is the source of an article that has no other.
    pub source_site: Option<&'a str>,
}

impl Article {
    pub fn new(key: &str, pages: BTreeMap<String, Page>) -> Self {
        Self {
            key: key.into(),
            pages,
            ..Self::default()
        }
    }

    /// The first page that has this key, and its value there.
    pub fn stated(&self, key: &str) -> Option<(&Page, &str)> {
        self.pages
            .values()
            .find_map(|page| Some((page, page.matter.text(key)?)))
    }

    /// The pages that give what all editions share. One that is withheld has no say while another is public.
    pub fn speaking(&self) -> impl Iterator<Item = (&String, &Page)> {
        let is_served = |page: &Page| page.visibility.is_served();
        let has_public = self.pages.values().any(is_served);
        self.pages
            .iter()
            .filter(move |(_, page)| is_served(page) || !has_public)
    }

    pub fn path(&self) -> &str {
        self.pages
            .values()
            .next()
            .map_or("", |page| &page.file.path)
    }

    pub fn is_exported(&self) -> bool {
        self.pages.values().all(Page::is_exported)
    }

    /// A topic has only the names that the front matter gives it.
    pub fn draft(&self, fallbacks: &Fallbacks<'_>) -> Result<Draft, Note> {
        let details = details::of_article(self)?;
        let present = self
            .pages
            .iter()
            .filter(|(_, page)| !(page.is_exported() && page.matter.is_set("absent")));
        let edition = |page: &Page| Edition {
            title: page.title.clone(),
            description: page.description(),
            markdown: page.body.clone(),
            sources: sources(page, fallbacks, details.is_page()),
            aliases: page.aliases.clone(),
            details: details::of_edition(page),
        };
        Ok(Draft {
            editions: present
                .map(|(locale, page)| (locale.clone(), edition(page)))
                .collect(),
            topic: self.topic(fallbacks, details.is_page())?,
            date: match self.stated("date") {
                Some((page, _)) if page.is_exported() => page.matter.raw("date").map(Into::into),
                _ => self
                    .speaking()
                    .find_map(|(_, page)| page.date)
                    .map(date::spell),
            },
            details,
        })
    }

    /// Leaves its pages without bodies, so that a site's text is in memory once.
    pub fn take_draft(&mut self, fallbacks: &Fallbacks<'_>) -> Result<Draft, Note> {
        let draft = self.draft(fallbacks);
        for page in self.pages.values_mut() {
            page.body = String::new();
        }
        draft
    }

    fn topic(&self, fallbacks: &Fallbacks<'_>, is_page: bool) -> Result<Topic, Note> {
        let mut topic = Topic::default();
        let mut first: Option<(&Page, String)> = None;
        for (locale, page) in self.speaking() {
            let matter = &page.matter;
            topic.names.extend(
                matter
                    .below("topic.names")
                    .map(|(locale, name, _)| (locale.into(), name.into())),
            );
            // `topic: 茶` can only be a name.
            let bare = matter.text("topic").filter(|text| slugify(text) != *text);
            let name = ["topic.name", "topic_name", "topicname"]
                .iter()
                .find_map(|key| matter.text(key))
                .or(bare);
            topic
                .names
                .extend(name.map(|name| (locale.clone(), name.into())));

            let stated = matter
                .text("topic.slug")
                .or(matter.text("topic"))
                .filter(|text| text.is_ascii())
                .map(slugify);
            match (&first, stated) {
                (Some((first, one)), Some(other)) if *one != other => {
                    let why = format!(
                        "has the topic \"{other}\", but {} has \"{one}\"",
                        first.file.path
                    );
                    return Err(Note::error(&page.file.path, matter.line("topic"), why));
                }
                (None, Some(stated)) => first = Some((page, stated)),
                _ => {}
            }
        }
        let folder = slugify(
            self.key
                .split_once('/')
                .map_or(fallbacks.top_folder, |(top, _)| top),
        );
        topic.slug = match (
            first,
            fallbacks
                .defaults
                .and_then(|defaults| defaults.topic.as_ref()),
        ) {
            (Some((_, slug)), _) => slug,
            _ if self.is_exported() || is_page && topic.names.is_empty() => String::new(),
            (_, Some(slug)) => slug.to_string(),
            _ if folder.is_empty() => "articles".into(),
            _ => folder,
        };
        Ok(topic)
    }
}

fn sources(page: &Page, fallbacks: &Fallbacks<'_>, is_page: bool) -> Vec<Source> {
    let matter = &page.matter;
    let source = |key: &String| {
        let url = matter
            .raw(&format!("{key}.url"))
            .or(matter.raw(key))
            .unwrap_or_default();
        Source {
            title: matter.raw(&format!("{key}.title")).unwrap_or(url).into(),
            url: url.into(),
        }
    };
    let stated: Vec<_> = matter.items("sources").iter().map(source).collect();
    if !stated.is_empty() || page.is_exported() || page.body.is_empty() {
        return stated;
    }
    let pattern = fallbacks
        .defaults
        .and_then(|defaults| defaults.source.as_ref());
    let by_pattern =
        pattern.map(|pattern| pattern.replace("{path}", &path::encode(&page.file.path)));
    let old_page = fallbacks
        .source_site
        .zip(page.url.as_ref())
        .filter(|_| !is_page);
    let url = by_pattern.or(old_page.map(|(site, url)| format!("{site}{}", path::encode(url))));
    Vec::from_iter(url.map(|url| Source {
        title: String::new(),
        url,
    }))
}
