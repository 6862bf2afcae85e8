//! Links between the imported files lead to the new pages, and their images become media.

mod destinations;
mod targets;

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use diptych_article::{Digest, Locale, Media, Site, limits, media, path, validate::is_web_url};
use itertools::Itertools;

use self::{destinations::destinations, targets::Targets};
use crate::{
    article::Article,
    folder::{self, Folder, is_markdown},
    generators::Generator,
    note::{Cause, Note},
    page::Page,
    paths::{self, join, parent},
    surroundings::find_file,
    taxonomy::COVERS,
};

type Uploads = BTreeMap<Digest, (Media, PathBuf)>;

pub struct Links<'a> {
    folder: &'a Folder,
    locales: &'a [Locale],
    generator: &'a dyn Generator,
    old_base_url: Option<&'a str>,
    targets: Targets,
    /// What each file has turned out to be, by its path.
    identified: Mutex<HashMap<String, Result<Media, String>>>,
}

/// Where a link stands.
struct Place<'a> {
    slug: &'a str,
    key: &'a str,
    locale: &'a str,
    page: &'a Page,
    /// The folders of the page, its partials and its counterparts.
    beside: Vec<&'a str>,
    asset_folders: Vec<String>,
    /// What the old site's paths began with, and those of this language.
    base: &'a str,
    home: String,
}

impl<'a> Links<'a> {
    pub fn new(
        folder: &'a Folder,
        locales: &'a [Locale],
        generator: &'a dyn Generator,
        old_base_url: Option<&'a str>,
        articles: &[Article],
    ) -> Self {
        let old_base_url = old_base_url.map(|url| url.trim_end_matches('/'));
        Self {
            folder,
            locales,
            generator,
            old_base_url,
            targets: Targets::new(articles),
            identified: Mutex::default(),
        }
    }

    /// Keeps every line where it was. Also finds each page's cover.
    pub fn rewrite(&self, article: &mut Article) -> Vec<Note> {
        let mut notes = Vec::new();
        let site = self.generator.site();
        let mut rewritten = Vec::new();
        for (locale, page) in &article.pages {
            let others = article.pages.iter().filter(|(code, _)| *code != locale);
            let files = [&page.file.path]
                .into_iter()
                .chain(&page.partials)
                .chain(others.map(|(_, other)| &other.file.path));
            let place = Place {
                slug: &article.slug,
                key: &article.key,
                locale,
                page,
                beside: files.map(|path| parent(path)).collect(),
                asset_folders: self.generator.asset_folders(page),
                base: &site.base,
                home: site.home(&page.file.language),
            };
            let body = self.body(&place, &mut article.media, &mut notes);
            rewritten.push((body, self.cover(&place, &mut article.media, &mut notes)));
        }
        for (page, (body, cover)) in article.pages.values_mut().zip(rewritten) {
            // An export has every file that the text so much as mentions.
            for digest in media::mentioned(&body)
                .into_iter()
                .chain(cover.as_deref().and_then(media::digest_in))
            {
                let mut files = media::TYPES
                    .iter()
                    .map(|(extension, _)| format!("static/media/{digest}.{extension}"));
                if let Some(file) =
                    files.find(|file| !article.media.contains_key(&digest) && self.folder.has(file))
                {
                    let unusable = self.upload(&file, &mut article.media).err();
                    notes.extend(
                        unusable.map(|why| Note::new(Cause::MissingImage, &file, None, why)),
                    );
                }
            }
            page.body = body;
            page.cover = cover;
        }
        notes
    }

    fn body(&self, place: &Place<'_>, uploads: &mut Uploads, notes: &mut Vec<Note>) -> String {
        let page = place.page;
        let mut body = String::with_capacity(page.body.len());
        let mut copied = 0;
        let mut line = 1;
        for (span, is_image) in destinations(&page.body) {
            let Some(skipped) = page.body.get(copied..span.start) else {
                continue;
            };
            line += skipped.matches('\n').count();
            let typed = &page.body[span.clone()];
            let new = self
                .resolve(typed, is_image, place, uploads)
                .unwrap_or_else(|why| {
                    let cause = if is_image {
                        Cause::MissingImage
                    } else {
                        Cause::DeadLink
                    };
                    notes.extend(
                        (!page.is_exported())
                            .then(|| Note::new(cause, &page.file.path, page.line(line), why)),
                    );
                    None
                });
            body.extend([skipped, new.as_deref().unwrap_or(typed)]);
            copied = span.end;
        }
        body + &page.body[copied..]
    }

    fn cover(
        &self,
        place: &Place<'_>,
        uploads: &mut Uploads,
        notes: &mut Vec<Note>,
    ) -> Option<String> {
        let matter = &place.page.matter;
        let (key, typed) = COVERS
            .iter()
            .filter(|key| matter.switch(key).is_none())
            .find_map(|key| Some((key, matter.text(key)?)))?;
        match self.resolve(typed, true, place, uploads) {
            Ok(Some(uploaded)) => Some(uploaded),
            Ok(None) => {
                (is_web_url(typed) || media::digest_in(typed).is_some() || place.page.is_exported())
                    .then(|| typed.into())
            }
            Err(why) => {
                notes.push(Note::new(
                    Cause::MissingImage,
                    &place.page.file.path,
                    matter.line(key),
                    why,
                ));
                None
            }
        }
    }

    /// `None` leaves the destination as it is.
    fn resolve(
        &self,
        typed: &str,
        is_image: bool,
        place: &Place<'_>,
        uploads: &mut Uploads,
    ) -> Result<Option<String>, String> {
        let origins = [
            self.old_base_url,
            self.generator.site().origin.as_deref(),
            Some("pathname://"),
        ];
        let own = origins.into_iter().flatten().find_map(|origin| {
            typed
                .strip_prefix(origin)
                .filter(|path| path.starts_with('/'))
        });
        let local = own.unwrap_or(typed);
        let (encoded, suffix) = local.split_at(local.find(['?', '#']).unwrap_or(local.len()));
        if encoded.is_empty()
            || encoded.starts_with("//")
            || url::Url::parse(local).is_ok()
            || media::digest_in(encoded).is_some()
        {
            return Ok(None);
        }
        let path =
            path::decode_lossily(&regex::regex!(r"\\([[:punct:]])").replace_all(encoded, "$1"));
        let fragment = suffix.find('#').map_or("", |at| &suffix[at..]);
        let is_exported = place.page.is_exported();
        if !is_image
            && !is_exported
            && let Some(address) = self
                .targets
                .address(&path, place, self.folder, self.locales)
        {
            return Ok(Some(address + fragment));
        }
        if let Some(file) = self.file(&path, place).filter(|file| !is_markdown(file)) {
            let uploaded = self
                .upload(&file, uploads)
                .map_err(|why| format!("refers to {path:.200}, which {why}"))?;
            return Ok(Some(uploaded + fragment));
        }
        let is_ours = |(code, _)| self.locales.iter().any(|locale| locale.code == code);
        match self.old_base_url.filter(|_| !is_exported) {
            _ if Site::parse_article_path(path.trim_end_matches('/')).is_some_and(is_ours)
                || own.is_some() =>
            {
                Ok(None)
            }
            _ if is_image => Err(format!(
                "shows the image {path:.200}, which is not in the folder"
            )),
            Some(base) => {
                let page = encoded.strip_suffix(".md").unwrap_or(encoded);
                let start = if encoded.ends_with(".md") {
                    parent(place.key)
                } else {
                    place.key
                };
                let slash = if page.ends_with('/') && page.len() > 1 {
                    "/"
                } else {
                    ""
                };
                Ok(Some(format!("{base}/{}{slash}{suffix}", join(start, page))))
            }
            None if path == "/" => Ok(None),
            None => Err(format!(
                "links to {path:.200}, which is not among the imported files; `import --old-base-url` leads such links to the old site"
            )),
        }
    }

    /// A browser looked from the page's address, and the generator from its file.
    fn file(&self, path: &str, place: &Place<'_>) -> Option<String> {
        let served = place
            .page
            .url
            .as_deref()
            .map(|url| format!("/{}", join(parent(url), path)));
        let served = served.as_deref().unwrap_or(path);
        let starts = [place.home.clone(), paths::folder_url(&[place.base])];
        let unprefixed = starts
            .iter()
            .filter_map(|start| served.strip_prefix(start.trim_end_matches('/')));
        // Hugo and MkDocs take `cup.zh.png` for `cup.png` on a Chinese page.
        let of_language = |language: &str| {
            let (stem, extension) = path.rsplit_once('.')?;
            Some(format!("{stem}.{language}.{extension}"))
        };
        let own = of_language(&place.page.file.language);
        let of_default = of_language(&self.generator.site().default_language);
        own.as_deref()
            .into_iter()
            .chain([path])
            .chain(unprefixed)
            .chain(of_default.as_deref())
            .unique()
            .find_map(|typed| find_file(self.folder, typed, &place.beside, &place.asset_folders))
    }

    /// The path that the file will have, or why it can have none.
    fn upload(&self, file: &str, uploads: &mut Uploads) -> Result<String, String> {
        let location = self.folder.root.join(file);
        let found = self
            .identified
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(file.into())
            .or_insert_with(|| identify(&location))
            .clone()?;
        let path = found.path();
        uploads.insert(found.digest.clone(), (found, location));
        Ok(path)
    }
}

fn identify(file: &Path) -> Result<Media, String> {
    let content = folder::read(file, limits::MEDIA.maximum)
        .map_err(|error| format!("cannot be read: {error}"))?;
    limits::MEDIA
        .check("", content.len())
        .map_err(|_| limits::MEDIA.describe())?;
    diptych_draft::identify(&content).map_err(|wrong| wrong.description)
}
