//! Reads a folder into articles. One that cannot be read is reported, and the rest go on.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use diptych_article::{Locale, script};
use jiff::Timestamp;
use rayon::{iter::Either, prelude::*};

use crate::{
    article::Article,
    folder::{Folder, Listing, is_markdown},
    generators::{File, Generator, title_from_name},
    layout,
    note::{Cause, Note},
    page::{self, Page},
    paths::{self, Patterns},
    report::Report,
    surroundings::OfPage,
    syntax::{Context, Mappings},
    visibility,
};

pub struct Reader<'a> {
    pub folder: &'a Folder,
    pub generator: &'a dyn Generator,
    pub locales: &'a [Locale],
    pub mappings: &'a Mappings,
}

/// Which of a generator's files are read.
pub struct Choice<'a> {
    pub listing: &'a Listing,
    pub excluded: Patterns,
    /// Each with its locale.
    pub locale_dirs: &'a [(String, String)],
    /// Whether a page may have no body.
    pub keeps_empty: bool,
}

#[derive(Default)]
pub struct Read {
    pub articles: Vec<Article>,
    /// The files of which this run knows nothing: they are excluded, or they or their counterparts have a fault.
    pub unread: BTreeSet<String>,
}

impl Reader<'_> {
    fn locale(&self, language: &str) -> Option<&Locale> {
        layout::locale_named(self.locales, self.generator.site().tag(language))
    }

    fn is_foreign(&self, file: &File) -> bool {
        !file.language.is_empty() && self.locale(&file.language).is_none()
    }

    fn files(&self, choice: &Choice<'_>) -> Vec<File> {
        let mut files: BTreeMap<_, _> = self
            .generator
            .files(choice.listing)
            .into_iter()
            .map(|file| (file.path.clone(), file))
            .collect();
        let mut named: Vec<_> = choice.locale_dirs.iter().collect();
        // The innermost has the last word.
        named.sort_by_key(|(_, folder)| folder.len());
        for (code, folder) in named {
            let is_known = choice
                .listing
                .markdown_below(folder)
                .any(|(path, _)| files.contains_key(path));
            for (path, rest) in choice.listing.markdown_below(folder) {
                let known = files.get(path);
                // The generator may have left a file out on purpose.
                if is_known && known.is_none() {
                    continue;
                }
                let spelt = known
                    .map(|file| file.language.clone())
                    .filter(|language| self.locale(language) == self.locale(code));
                let name = self.generator.name_of(rest);
                files.insert(
                    path.into(),
                    File {
                        path: path.into(),
                        language: spelt.unwrap_or(code.clone()),
                        name,
                    },
                );
            }
        }
        files.into_values().collect()
    }

    pub fn articles(&self, choice: &Choice<'_>, report: &mut Report) -> Read {
        let mut read = Read::default();
        let mut files = Vec::new();
        for file in self.files(choice) {
            if self.is_foreign(&file) {
                report.skip_foreign(file.path);
            } else if !is_markdown(&file.path) && !page::is_html(&file.path) {
                report.problems.push(Note::new(
                    Cause::Skipped,
                    &file.path,
                    None,
                    "is skipped: it is neither Markdown nor HTML",
                ));
                report.skipped.push(file.path);
            } else {
                files.push(file);
            }
        }
        let read_page = |file: File| match Page::read(self.folder, file.clone()) {
            Ok(page) => Either::Left(page),
            Err(fault) => Either::Right((file, fault)),
        };
        let (mut pages, mut faults): (Vec<_>, Vec<_>) =
            files.into_par_iter().partition_map(read_page);
        // An excluded section still hands its front matter down.
        self.generator.settle(
            &mut pages,
            &faults.iter().map(|(file, _)| file).collect::<Vec<_>>(),
        );
        let excluded = pages
            .extract_if(.., |page| choice.excluded.cover(&page.file.path))
            .map(|page| page.file.path);
        read.unread.extend(excluded.collect::<Vec<_>>());
        read.unread.extend(
            faults
                .extract_if(.., |(file, _)| choice.excluded.cover(&file.path))
                .map(|(file, _)| file.path),
        );
        pages
            .extract_if(.., |page| self.is_foreign(&page.file))
            .for_each(|page| report.skip_foreign(page.file.path));

        let titles = pages
            .iter()
            .map(|page| (paths::name(&page.file.name).to_owned(), page.title.clone()))
            .collect();
        let mut groups = BTreeMap::<String, (Vec<Page>, Vec<Note>)>::new();
        for (file, fault) in faults {
            read.unread.insert(file.path.clone());
            groups
                .entry(self.generator.key(&Page {
                    file,
                    ..Page::default()
                }))
                .or_default()
                .1
                .push(fault);
        }
        let complete = |mut page: Page| {
            let mut notes = Vec::new();
            let fault = self.complete(&mut page, &titles, &mut notes).err();
            (page, notes, fault)
        };
        for (page, notes, fault) in pages.into_par_iter().map(complete).collect::<Vec<_>>() {
            report.problems.extend(notes);
            let (pages, faults) = groups.entry(self.generator.key(&page)).or_default();
            pages.push(page);
            faults.extend(fault);
        }
        for (pages, mut faults) in groups.into_values() {
            let paths: Vec<_> = pages.iter().map(|page| page.file.path.clone()).collect();
            let pages = self.editions(pages, &mut faults, report);
            if faults.is_empty() {
                read.articles
                    .extend(self.article(pages, choice.keeps_empty, report));
            } else {
                read.unread.extend(paths);
                report.fail(faults);
            }
        }
        read
    }

    /// Converts the page, and finds its date and whether it was public.
    pub fn complete(
        &self,
        page: &mut Page,
        titles: &HashMap<String, String>,
        notes: &mut Vec<Note>,
    ) -> Result<(), Note> {
        let site = self.generator.site();
        if !page.is_exported() {
            let surroundings = OfPage {
                folder: self.folder,
                site,
                page,
                asset_folders: self.generator.asset_folders(page),
                titles,
            };
            let context = Context {
                dialect: &self.generator.dialect(page),
                mappings: self.mappings,
                surroundings: &surroundings,
            };
            let converted = page.converted(&context);
            page.convert(converted, notes);
            page.read_date(site)?;
        }
        if page.title.is_empty() && site.titles_by_name {
            let name = paths::indexed(&page.file.name).unwrap_or(&page.file.name);
            let of_home = site.title.clone().filter(|_| name.is_empty());
            page.title = page::first_heading(&page.body)
                .or(of_home)
                .unwrap_or_else(|| title_from_name(if name.is_empty() { "home" } else { name }));
        }
        let found =
            visibility::of(page, site, Timestamp::now()).max(self.generator.visibility(page));
        page.visibility = found.max(std::mem::take(&mut page.visibility));
        Ok(())
    }

    /// The pages by locale.
    fn editions(
        &self,
        mut pages: Vec<Page>,
        faults: &mut Vec<Note>,
        report: &mut Report,
    ) -> BTreeMap<String, Page> {
        let site = self.generator.site();
        // Of two variants of one language, such as en and en-GB, the plainer is taken.
        pages.sort_by_key(|page| {
            (
                page.file.language.is_empty(),
                page.file.language != site.default_language,
                page.file.language.len(),
            )
        });
        let mut editions = BTreeMap::<String, Page>::new();
        for mut page in pages {
            let free: Vec<_> = self
                .locales
                .iter()
                .filter(|locale| !editions.contains_key(&locale.code))
                .collect();
            let locale = self
                .locale(&page.file.language)
                .or_else(|| unmarked(&free, &page.body))
                .unwrap_or(&self.locales[0]);
            if page.file.language.is_empty() {
                page.file.language = locale.code.clone();
            }
            match editions.get(&locale.code) {
                Some(other) if other.file.language != page.file.language => {
                    report.skip_foreign(page.file.path)
                }
                Some(other) => faults.push(Note::error(
                    &page.file.path,
                    None,
                    format!("is the same edition as {}", other.file.path),
                )),
                None => drop(editions.insert(locale.code.clone(), page)),
            }
        }
        editions
    }

    fn article(
        &self,
        mut pages: BTreeMap<String, Page>,
        keeps_empty: bool,
        report: &mut Report,
    ) -> Option<Article> {
        let is_post = pages.values().any(|page| self.generator.is_post(page));
        let has_any_body = pages.values().any(Page::has_body);
        for page in pages.values_mut().filter(|page| !page.has_body()) {
            if page.title.is_empty() && keeps_empty {
                let name = paths::indexed(&page.file.name).unwrap_or(&page.file.name);
                page.title = self
                    .generator
                    .site()
                    .title
                    .clone()
                    .filter(|_| name.is_empty())
                    .unwrap_or(title_from_name(name));
            }
            page.body.clear();
            // A section has a body in all its languages or in none.
            if keeps_empty && !is_post && has_any_body {
                page.body = crate::syntax::escape(&page.description()) + "\n";
            }
        }
        let is_kept = |page: &Page| {
            page.has_body()
                || keeps_empty && !is_post && !page.title.is_empty()
                || crate::details::is_stated(page)
        };
        for (_, page) in pages.extract_if(.., |_, page| !is_kept(page)) {
            if keeps_empty && is_post && page.visibility.is_served() {
                let why = "is skipped, and its address is lost: a post needs a body";
                let note = Note::new(Cause::Address, &page.file.path, None, why);
                report.problems.push(note);
            }
            report.skipped.push(page.file.path);
        }
        for page in pages.values_mut().filter(|page| !page.is_exported()) {
            page.url = self.generator.url(page, &page.file.language);
        }
        let site = self.generator.site();
        let lead = pages
            .values()
            .find(|page| page.file.language == site.default_language)
            .or(pages.values().next())?;
        let name = lead.file.name.to_lowercase();
        let key = if self.generator.site().generator == crate::generators::PLAIN {
            &name
        } else {
            paths::indexed(&name).unwrap_or(&name)
        };
        Some(Article {
            is_post,
            ..Article::new(key, pages)
        })
    }
}

/// The side that is left for a file with no mark. If several are, its script decides.
fn unmarked<'a>(free: &[&'a Locale], body: &str) -> Option<&'a Locale> {
    let is_chinese = script::is_chinese(body);
    free.iter()
        .find(|locale| locale.is_chinese() == is_chinese)
        .or(free.first())
        .copied()
}
