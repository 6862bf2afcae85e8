//! Links between the imported files become article URLs, and their images become media.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use diptych_article::{Digest, Locale, Site, Slug, limits, media};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use regex::Regex;

use super::{
    article::Article,
    details::COVER,
    folder::{self, Folder, is_markdown},
    layout::{locale_named, split_date},
    page::Page,
    paths::{join, parent},
    report::Note,
};

pub struct Links<'a> {
    folder: &'a Folder,
    locales: &'a [Locale],
    old_base_url: Option<&'a str>,
    /// Every lower-case file path and old URL that leads to an article.
    targets: HashMap<String, Slug>,
}

impl<'a> Links<'a> {
    pub fn new(
        folder: &'a Folder,
        locales: &'a [Locale],
        old_base_url: Option<&'a str>,
        articles: &[Article],
    ) -> Self {
        let mut targets = HashMap::new();
        for Article {
            slug, key, pages, ..
        } in articles
        {
            let (folder, name) = key.rsplit_once('/').unwrap_or(("", key));
            let (undated, date) = split_date(name);
            let day = date.map(|date| {
                date.split(['-', '_'])
                    .map(|part| format!("{part:0>2}/"))
                    .collect::<String>()
            });
            // How Docusaurus spells a post's address, and dumi a Chinese page's.
            let spellings = [
                format!("{}{undated}", day.unwrap_or_default()),
                undated.into(),
                format!("{name}-cn"),
            ];
            let stated = pages.values().flat_map(|page| {
                let keys = page
                    .matter
                    .items("aliases")
                    .into_iter()
                    .chain(["slug".into(), "url".into()]);
                keys.filter_map(|key| page.matter.text(&key))
                    .map(str::to_lowercase)
            });
            for other in spellings.into_iter().chain(stated) {
                targets
                    .entry(join(folder, &other))
                    .or_insert_with(|| slug.clone());
            }
            targets.extend(
                pages
                    .values()
                    .map(|page| page.path.to_lowercase())
                    .chain([key.clone()])
                    .map(|path| (path, slug.clone())),
            );
        }
        Self {
            folder,
            locales,
            old_base_url: old_base_url.map(|url| url.trim_end_matches('/')),
            targets,
        }
    }

    /// Keeps every line where it was.
    pub fn rewrite(&self, article: &mut Article, notes: &mut Vec<Note>) {
        let beside: Vec<String> = article
            .pages
            .values()
            .map(|page| parent(&page.path).into())
            .collect();
        for (locale, page) in &mut article.pages {
            let mut body = String::new();
            let mut copied = 0;
            let mut line = 1;
            for (span, is_image) in destinations(&page.body) {
                let Some(skipped) = page.body.get(copied..span.start) else {
                    continue;
                };
                line += skipped.matches('\n').count();
                let typed = &page.body[span.clone()];
                let place = Place {
                    key: &article.key,
                    locale,
                    page,
                    beside: &beside,
                };
                let new = self
                    .resolve(typed, is_image, &place, &mut article.media)
                    .unwrap_or_else(|why| {
                        notes.extend(
                            (!page.is_exported())
                                .then(|| Note::warning(&page.path, page.line(line), why)),
                        );
                        None
                    });
                body.extend([skipped, new.as_deref().unwrap_or(typed)]);
                copied = span.end;
            }
            page.body = body + &page.body[copied..];
            let cover = page.matter.text(COVER).unwrap_or_default().to_owned();
            let place = Place {
                key: &article.key,
                locale,
                page,
                beside: &beside,
            };
            match self.resolve(&cover, true, &place, &mut article.media) {
                Ok(Some(uploaded)) => page.matter.replace(COVER, uploaded),
                Ok(None) => {}
                Err(why) => notes.push(Note::warning(&page.path, page.matter.line(COVER), why)),
            }
            // An export has every file that the text so much as mentions.
            for digest in media::mentioned(&page.body)
                .into_iter()
                .chain(media::digest_in(&cover))
            {
                let found = media::TYPES.iter().find_map(|(extension, _)| {
                    self.folder
                        .locate(&format!("static/media/{digest}.{extension}"))
                });
                article.media.extend(found.map(|file| (digest, file)));
            }
        }
    }

    /// `None` leaves the destination as it is.
    fn resolve(
        &self,
        typed: &str,
        is_image: bool,
        place: &Place<'_>,
        media: &mut BTreeMap<Digest, PathBuf>,
    ) -> Result<Option<String>, String> {
        let own = self
            .old_base_url
            .and_then(|base| typed.strip_prefix(base))
            .filter(|path| path.starts_with('/'));
        let local = own.unwrap_or(typed);
        let (encoded, suffix) = local.split_at(local.find(['?', '#']).unwrap_or(local.len()));
        if encoded.is_empty()
            || encoded.starts_with("//")
            || url::Url::parse(local).is_ok()
            || media::digest_in(encoded).is_some()
        {
            return Ok(None);
        }
        let path = percent_decode_str(encoded)
            .decode_utf8_lossy()
            .replace("@site/", "/");
        if let Some(slug) = self
            .article(&path.to_lowercase(), place)
            .filter(|_| !is_image && !place.page.is_exported())
        {
            let fragment = suffix.find('#').map_or("", |at| &suffix[at..]);
            return Ok(Some(Site::article_path(place.locale, slug) + fragment));
        }
        if let Some(file) = self.file(&path, place).filter(|file| !is_markdown(file)) {
            let found =
                identify(&file).map_err(|why| format!("refers to {path:.200}, which {why}"))?;
            media.insert(found.digest.clone(), file);
            return Ok(Some(
                found.path() + suffix.find('#').map_or("", |at| &suffix[at..]),
            ));
        }
        let is_ours = Site::parse_article_path(path.trim_end_matches('/'))
            .is_some_and(|(code, _)| self.locales.iter().any(|locale| locale.code == code));
        match self.old_base_url.filter(|_| !place.page.is_exported()) {
            _ if is_ours || own.is_some() => Ok(None),
            _ if is_image => Err(format!(
                "shows the image {path:.200}, which is not in the folder"
            )),
            Some(base) => {
                let page = encoded.strip_suffix(".md").unwrap_or(encoded);
                let is_file = encoded.ends_with(".md");
                let slash = if page.ends_with('/') && page.len() > 1 {
                    "/"
                } else {
                    ""
                };
                Ok(Some(format!(
                    "{base}/{}{slash}{suffix}",
                    join(
                        if is_file {
                            parent(place.key)
                        } else {
                            place.key
                        },
                        page
                    )
                )))
            }
            None => Err(format!(
                "links to {path:.200}, which is not among the imported files; `import --old-base-url` leads such links to the old site"
            )),
        }
    }

    /// A link may name the file, or the page that the old site made of it.
    fn article(&self, path: &str, place: &Place<'_>) -> Option<&Slug> {
        let beside = join(&parent(&place.page.path).to_lowercase(), path);
        let page = [".md", ".mdx", ".markdown", ".html"]
            .iter()
            .find_map(|extension| path.strip_suffix(extension))
            .unwrap_or(path);
        let page = ["/index", "/_index"]
            .iter()
            .find_map(|index| page.strip_suffix(index))
            .unwrap_or(page);
        let mut candidates = vec![beside, join(place.key, page), join(parent(place.key), page)];
        if let Some(absolute) = page.strip_prefix('/') {
            let unprefixed = absolute
                .split_once('/')
                .filter(|(first, _)| locale_named(self.locales, first).is_some());
            let absolute = unprefixed
                .map_or(absolute, |(_, rest)| rest)
                .trim_end_matches('/');
            // The folder may be a part of the old site, whose addresses then begin with its name.
            let inside = absolute
                .match_indices('/')
                .filter(|(at, _)| self.folder.root.ends_with(&absolute[..*at]));
            candidates.extend(
                inside
                    .map(|(at, _)| absolute[at + 1..].into())
                    .chain([absolute.into()]),
            );
        }
        candidates
            .iter()
            .find_map(|candidate| self.targets.get(candidate))
    }

    fn file(&self, path: &str, place: &Place<'_>) -> Option<PathBuf> {
        let beside = [parent(&place.page.path)]
            .into_iter()
            .chain(place.beside.iter().map(String::as_str))
            .filter(|_| !path.starts_with('/'));
        let folders = beside
            .chain(["static", "public"])
            .chain(path.starts_with('/').then_some(""));
        folders
            .map(|folder| format!("./{folder}/{path}"))
            .find_map(|candidate| self.folder.locate(&candidate))
    }
}

struct Place<'a> {
    key: &'a str,
    locale: &'a str,
    page: &'a Page,
    /// The folder of each edition.
    beside: &'a [String],
}

fn identify(file: &Path) -> Result<diptych_article::Media, String> {
    let content = folder::read(file, limits::MEDIA.maximum)
        .map_err(|error| format!("cannot be read: {error}"))?;
    limits::MEDIA
        .check("", content.len())
        .map_err(|_| limits::MEDIA.describe())?;
    diptych_draft::identify(&content).map_err(|wrong| wrong.description)
}

/// Where each destination is typed, in order, and whether it is an image's. Code has none.
fn destinations(markdown: &str) -> Vec<(Range<usize>, bool)> {
    fn pattern(text: &str) -> Regex {
        Regex::new(text).expect("the pattern is valid")
    }
    static AFTER_LABEL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\][(:]\s*(?:<([^<>\n]*)>|((?:[^\s()\\]|\\.|\([^\s()]*\))+))"));
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?i)<(?:a|img)\s(?:[^<>]*?\s)?(?:src|href)\s*=\s*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'<>]+))"#,
        )
    });
    let spans = |pattern: &Regex, within: &Range<usize>| -> Vec<(Range<usize>, bool)> {
        let span = |found: regex::Captures<'_>| {
            let is_img = found[0]
                .get(..4)
                .is_some_and(|start| start.eq_ignore_ascii_case("<img"));
            let value = found.iter().skip(1).flatten().next()?;
            Some((
                within.start + value.start()..within.start + value.end(),
                is_img,
            ))
        };
        pattern
            .captures_iter(&markdown[within.clone()])
            .filter_map(span)
            .collect()
    };
    let mut parser = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES)
        .into_offset_iter();
    let mut found = Vec::new();
    let mut image_labels = std::collections::HashSet::new();
    for (event, range) in parser.by_ref() {
        let mut inline = |is_image: bool| {
            // An empty destination must not be taken for that of an image inside the link.
            let own = spans(&AFTER_LABEL, &range)
                .pop()
                .filter(|(span, _)| !markdown[span.end..range.end].contains("]("));
            found.extend(own.map(|(span, _)| (span, is_image)));
        };
        match event {
            Event::Start(Tag::Link {
                link_type: LinkType::Inline,
                ..
            }) => inline(false),
            Event::Start(Tag::Image {
                link_type: LinkType::Inline,
                ..
            }) => inline(true),
            Event::Start(Tag::Image { id, .. }) => drop(image_labels.insert(id.to_lowercase())),
            Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock) => {
                found.extend(spans(&ATTRIBUTE, &range))
            }
            _ => {}
        }
    }
    for (label, definition) in parser.reference_definitions().iter() {
        let first = spans(&AFTER_LABEL, &definition.span).into_iter().next();
        found.extend(first.map(|(span, _)| (span, image_labels.contains(&label.to_lowercase()))));
    }
    found.sort_by_key(|(span, _)| span.start);
    found
}
