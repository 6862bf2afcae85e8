//! Reads a folder into articles. One that cannot be read is reported, and the rest go on.

use std::collections::BTreeMap;

use diptych_article::{Locale, Slug, script};

use super::{
    article::{self, Article},
    folder::Folder,
    layout::{self, File},
    page::Page,
    report::{Note, Report},
};

pub fn articles(folder: &Folder, locales: &[Locale], report: &mut Report) -> Vec<Article> {
    let (groups, foreign) = layout::group(folder.markdown_files(&mut report.problems), locales);
    report.skipped = foreign;
    let mut by_slug: BTreeMap<Slug, Vec<Article>> = BTreeMap::new();
    for (key, files) in groups {
        match article(folder, key, files, locales, report) {
            Ok(Some(article)) => by_slug
                .entry(article.slug.clone())
                .or_default()
                .push(article),
            Ok(None) => {}
            Err(notes) => report.fail(notes),
        }
    }
    let mut articles = Vec::new();
    for (slug, mut claimants) in by_slug {
        if claimants.len() == 1 {
            articles.append(&mut claimants);
        }
        for (article, other) in claimants.iter().zip(claimants.iter().cycle().skip(1)) {
            let why = format!(
                "has the slug \"{slug}\", and so has {}; give one of them another `slug`",
                other.path()
            );
            report.fail([Note::error(article.path(), None, why)]);
        }
    }
    articles
}

fn article(
    folder: &Folder,
    key: String,
    mut files: Vec<File>,
    locales: &[Locale],
    report: &mut Report,
) -> Result<Option<Article>, Vec<Note>> {
    files.sort_by_key(|file| file.locale.is_none());
    let mut pages = BTreeMap::new();
    let mut claimed = BTreeMap::new();
    let mut faults = Vec::new();
    for File { path, locale } in files {
        let page = Page::read(&folder.root.join(&path), &path, &mut report.problems);
        let free: Vec<_> = locales
            .iter()
            .filter(|locale| !claimed.contains_key(&locale.code))
            .collect();
        let locale = locale.unwrap_or_else(|| {
            unmarked(&free, page.as_ref().map_or("", |page| &page.body))
                .unwrap_or(&locales[0])
                .code
                .clone()
        });
        match (claimed.insert(locale.clone(), path.clone()), page) {
            (Some(other), _) => faults.push(Note::error(
                &path,
                None,
                format!("is the same edition as {other}"),
            )),
            (_, Err(fault)) => faults.push(fault),
            (_, Ok(page)) if page.has_body() => drop(pages.insert(locale, page)),
            (_, Ok(_)) => report.skipped.push(path),
        }
    }
    if !faults.is_empty() || pages.is_empty() {
        return if faults.is_empty() {
            Ok(None)
        } else {
            Err(faults)
        };
    }
    let slug = article::slug(&key, &pages).map_err(|fault| vec![fault])?;
    Ok(Some(Article {
        slug,
        key,
        pages,
        media: BTreeMap::new(),
    }))
}

/// The side that is left for a file with no mark. If several are, its script decides.
fn unmarked<'a>(free: &[&'a Locale], body: &str) -> Option<&'a Locale> {
    let is_chinese = script::is_chinese(body);
    free.iter()
        .find(|locale| locale.is_chinese() == is_chinese)
        .or(free.first())
        .copied()
}
