//! The pages of one article become its draft.

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use diptych_article::{
    Details, Digest, Draft, Edition, Slug, Source, Topic, date, limits, path::is_alias,
};
use diptych_proto as pb;
use diptych_wire::{ToWire, with_all_details};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{
    details,
    layout::{slug_of, slugify, split_date},
    page::Page,
    paths,
    report::Note,
};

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

pub struct Article {
    pub slug: Slug,
    /// The article's path in the old site. See [`super::layout::Groups`].
    pub key: String,
    /// The file of each edition, by locale.
    pub pages: BTreeMap<String, Page>,
    /// The files that its bodies use.
    pub media: BTreeMap<Digest, PathBuf>,
}

impl Article {
    /// The first page that has this key, and its value there.
    pub fn stated(&self, key: &str) -> Option<(&Page, &str)> {
        self.pages
            .values()
            .find_map(|page| Some((page, page.matter.text(key)?)))
    }

    pub fn path(&self) -> &str {
        self.pages.values().next().map_or("", |page| &page.path)
    }

    /// A topic has only the names that the front matter gives it.
    pub fn draft(
        &self,
        defaults: &Defaults,
        top_folder: &str,
        notes: &mut Vec<Note>,
    ) -> Result<Draft, Note> {
        let present = self
            .pages
            .iter()
            .filter(|(_, page)| !(page.is_exported() && page.matter.is_set("absent")));
        let editions = present.map(|(locale, page)| {
            let title = page.title.clone();
            let description = page.description();
            let markdown = page.body.clone();
            (
                locale.clone(),
                Edition {
                    title,
                    description,
                    markdown,
                    sources: sources(page, defaults),
                    aliases: self.aliases(locale, page, notes),
                    details: details::of_edition(page).unwrap_or_default(),
                },
            )
        });
        Ok(Draft {
            editions: editions.collect(),
            topic: self.topic(defaults, top_folder)?,
            date: self.date()?,
            details: self.details()?,
        })
    }

    /// Whether the files have the say on details. If not, those that the server has stay.
    pub fn states_details(&self) -> bool {
        self.pages
            .values()
            .any(|page| page.is_exported() || details::of_edition(page).is_some())
    }

    /// The draft as a save sends it. Details that the files have taken away are cleared.
    pub fn to_save(&self, draft: Draft) -> pb::Draft {
        if self.states_details() {
            with_all_details(draft.to_wire())
        } else {
            draft.to_wire()
        }
    }

    /// One file may state them for all. Several must agree.
    fn details(&self) -> Result<Details, Note> {
        let mut found: Option<(&Page, Details)> = None;
        for page in self.pages.values() {
            let stated = details::of_article(page)?;
            match &found {
                _ if stated.is_empty() => {}
                Some((first, other)) if *other != stated => {
                    let why = format!("gives the article other details than {} does", first.path);
                    return Err(Note::error(&page.path, page.matter.line(details::KEY), why));
                }
                _ => found = Some((page, stated)),
            }
        }
        Ok(found.map(|(_, details)| details).unwrap_or_default())
    }

    fn topic(&self, defaults: &Defaults, top_folder: &str) -> Result<Topic, Note> {
        let mut topic = Topic::default();
        for (locale, page) in &self.pages {
            topic.names.extend(
                page.matter
                    .below("topic.names")
                    .map(|(locale, name, _)| (locale.into(), name.into())),
            );
            // `topic: 茶` can only be a name.
            let bare = page
                .matter
                .text("topic")
                .filter(|text| slugify(text) != *text);
            let name = ["topic.name", "topic_name", "topicname"]
                .iter()
                .find_map(|key| page.matter.text(key))
                .or(bare);
            topic
                .names
                .extend(name.map(|name| (locale.clone(), name.into())));
        }
        let stated = |page: &Page| {
            page.matter
                .text("topic.slug")
                .or(page.matter.text("topic"))
                .filter(|text| text.is_ascii())
                .map(slugify)
        };
        let mut stated = self
            .pages
            .values()
            .filter_map(|page| Some((page, stated(page)?)));
        let first = stated.next();
        if let Some(((first, one), (page, other))) = first
            .as_ref()
            .zip(stated.find(|(_, other)| Some(other) != first.as_ref().map(|(_, one)| one)))
        {
            return Err(Note::error(
                &page.path,
                page.matter.line("topic"),
                format!(
                    "has the topic \"{other}\", but {} has \"{one}\"",
                    first.path
                ),
            ));
        }
        let folder = slugify(self.key.split_once('/').map_or(top_folder, |(top, _)| top));
        topic.slug = match (first, &defaults.topic) {
            (Some((_, slug)), _) => slug,
            _ if self.pages.values().all(Page::is_exported) => String::new(),
            (_, Some(slug)) => slug.to_string(),
            _ if folder.is_empty() => "articles".into(),
            _ => folder,
        };
        Ok(topic)
    }

    fn date(&self) -> Result<Option<String>, Note> {
        match self.stated("date") {
            Some((page, _)) if page.is_exported() => Ok(page.matter.raw("date").map(Into::into)),
            Some((page, text)) => match date::parse(text) {
                Ok(time) => Ok(Some(date::spell(time))),
                Err(why) => Err(Note::error(
                    &page.path,
                    page.matter.line("date"),
                    format!("has the date \"{text:.40}\", which {why}"),
                )),
            },
            None if self.pages.values().all(Page::is_exported) => Ok(None),
            None => Ok(self
                .key
                .rsplit('/')
                .find_map(|name| date::parse(&split_date(name).1?.replace('_', "-")).ok())
                .map(date::spell)),
        }
    }

    /// As in Hugo, a relative alias is beside the page. Hugo also puts each language but its default
    /// under a prefix, so where editions name the same path, English has it bare.
    fn aliases(&self, locale: &str, page: &Page, notes: &mut Vec<Note>) -> Vec<String> {
        let listed = |page: &Page| -> Vec<String> {
            page.matter
                .items("aliases")
                .iter()
                .filter_map(|key| page.matter.raw(key))
                .map(Into::into)
                .collect()
        };
        if page.is_exported() {
            return listed(page);
        }
        let mut aliases = Vec::new();
        for alias in listed(page) {
            let path = format!("/{}", paths::join(paths::parent(&self.key), alias.trim()));
            let path = if alias.ends_with('/') {
                path + "/"
            } else {
                path
            };
            if alias.contains("://") || !is_alias(&path) {
                notes.push(Note::warning(
                    &page.path,
                    page.matter.line("aliases"),
                    format!("has the alias \"{alias:.100}\", which is not a path"),
                ));
                continue;
            }
            let is_shared = self
                .pages
                .iter()
                .any(|(other, page)| other != locale && listed(page).contains(&alias));
            aliases.extend(is_shared.then(|| format!("/{locale}{path}")));
            aliases.extend(
                (!is_shared || locale == "en" || !self.pages.contains_key("en")).then_some(path),
            );
        }
        aliases
    }
}

pub fn slug(key: &str, pages: &BTreeMap<String, Page>) -> Result<Slug, Note> {
    // A slug in Chinese has no letters that a URL could keep.
    let stated = pages.values().filter_map(|page| {
        Some((
            page,
            slugify(page.matter.text("slug").filter(|slug| slug.is_ascii())?),
        ))
    });
    let stated: Vec<_> = stated.filter(|(_, slug)| !slug.is_empty()).collect();
    if let Some([(first, one), (page, other)]) =
        stated.windows(2).find(|pair| pair[0].1 != pair[1].1)
    {
        return Err(Note::error(
            &page.path,
            page.matter.line("slug"),
            format!("has the slug \"{other}\", but {} has \"{one}\"", first.path),
        ));
    }
    let slug = stated
        .first()
        .map_or_else(|| slug_of(key), |(_, slug)| slug.clone());
    let why = if slug.is_empty() {
        "has no Latin letters or digits in its path".into()
    } else {
        limits::SLUG.describe()
    };
    let path = pages.values().next().map_or("", |page| &page.path);
    Slug::new(&slug).ok_or_else(|| {
        Note::error(
            path,
            None,
            format!("{why}; give it a `slug` in its front matter"),
        )
    })
}

fn sources(page: &Page, defaults: &Defaults) -> Vec<Source> {
    const IN_PATH: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'#')
        .add(b'%')
        .add(b'<')
        .add(b'>')
        .add(b'?');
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
    match defaults
        .source
        .as_ref()
        .filter(|_| stated.is_empty() && !page.is_exported())
    {
        Some(pattern) => {
            let url = pattern.replace(
                "{path}",
                &utf8_percent_encode(&page.path, IN_PATH).to_string(),
            );
            vec![Source {
                title: String::new(),
                url,
            }]
        }
        None => stated,
    }
}
