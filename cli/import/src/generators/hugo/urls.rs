//! The addresses that Hugo gives pages.

use std::collections::HashSet;

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use regex::regex;
use serde_json::Value;

use super::{Hugo, is_section, logical_path};
use crate::{layout::split_date, page::Page, paths, settings::Data};

/// Not a key that front matter can have, since those are in lower case.
const SECTIONS: &str = "Sections";

/// Of a title, slug or file name in a permalink.
#[derive(Clone, Copy)]
enum Spelling {
    /// A `+` is a space.
    Hugo,
    /// A `+` stays, and a title's `/` is a hyphen. A site that an earlier release imported has these addresses.
    Typed,
}

impl Hugo {
    fn prefix<'a>(&self, language: &'a str) -> &'a str {
        let has_own_host = self
            .settings
            .at("languages")
            .key(language)
            .text("baseURL")
            .is_some();
        let is_always =
            self.settings.switch("defaultContentLanguageInSubdir") == Some(true) && !has_own_host;
        if is_always {
            language
        } else {
            self.site.prefix(language)
        }
    }

    /// Spaces become hyphens, and most punctuation goes.
    fn sanitized(&self, path: &str) -> String {
        let path = match self.settings.switch("removePathAccents") {
            Some(true) => without_accents(path),
            _ => path.into(),
        };
        let kept = regex!(r"[^\p{L}\p{N}\p{M}\s._/#+~@-]").replace_all(&path, "");
        let path = regex!(r"\s*-\s*|\s+").replace_all(kept.trim(), "-");
        if self.settings.switch("disablePathToLower") == Some(true) {
            path.into()
        } else {
            path.to_lowercase()
        }
    }

    fn finished(&self, language: &str, path: &str, is_ugly: bool) -> String {
        let parts = [&*self.site.base, self.prefix(language), path];
        if is_ugly && !paths::join("", path).is_empty() {
            paths::url(&parts) + ".html"
        } else {
            paths::folder_url(&parts)
        }
    }

    pub(super) fn section_url(&self, section: &str, language: &str) -> String {
        self.finished(language, &self.sanitized(section), false)
    }

    /// Notes in each page the sections that it is in, which a permalink may use.
    pub(super) fn name_sections(&self, pages: &mut [Page]) {
        let sections: HashSet<_> = pages
            .iter()
            .filter(|page| is_section(page))
            .map(|page| (page.file.language.clone(), logical_path(page).to_owned()))
            .collect();
        for page in pages {
            let path = format!(
                "{}{}",
                logical_path(page),
                if is_section(page) { "/" } else { "" }
            );
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            let own = folders.rev().find(|folder| {
                !folder.contains('/')
                    || sections.contains(&(page.file.language.clone(), (*folder).into()))
            });
            page.matter.inherit(SECTIONS, own.unwrap_or_default());
        }
    }

    fn permalink(&self, page: &Page) -> Option<&str> {
        let permalinks = self.setting(&page.file.language, "permalinks");
        let kind = if is_section(page) { "section" } else { "page" };
        let path = logical_path(page);
        if let Value::Array(rules) = permalinks {
            let meets = |rule: &Value, key: &str, actual: &str| {
                let glob = |pattern| {
                    globset::GlobBuilder::new(pattern)
                        .case_insensitive(true)
                        .build()
                };
                rule.text(key).is_none_or(|pattern| {
                    glob(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(actual))
                })
            };
            let rule = rules.iter().find(|rule| {
                meets(rule, "target.kind", kind) && meets(rule, "target.path", &format!("/{path}"))
            });
            return rule?.text("pattern");
        }
        let section = if is_section(page) {
            path.split('/').next()?
        } else {
            path.split_once('/').map_or("/", |(section, _)| section)
        };
        permalinks.key(kind).key(section).as_str().or(permalinks
            .key(section)
            .as_str()
            .filter(|_| !is_section(page)))
    }

    fn slug<'a>(&self, page: &'a Page) -> Option<&'a str> {
        let (undated, date) = split_date(paths::name(logical_path(page)));
        let is_from_name = date.is_some()
            && self
                .settings
                .texts("frontmatter.date")
                .contains(&":filename");
        page.matter.text("slug").or(is_from_name.then_some(undated))
    }

    fn expand(&self, pattern: &str, page: &Page, spelling: Spelling) -> String {
        let spelt = |text: &str| match spelling {
            Spelling::Hugo => text.replace('+', " ").trim().to_owned(),
            Spelling::Typed => text.into(),
        };
        let title = match spelling {
            Spelling::Hugo => spelt(&page.title),
            Spelling::Typed => page.title.replace('/', "-"),
        };
        let name = &spelt(paths::name(logical_path(page)));
        let slug = self.slug(page).map(spelt);
        let sections = page.matter.raw(SECTIONS).unwrap_or_default();
        let date = |format: &str| {
            page.day
                .unwrap_or(jiff::civil::date(1, 1, 1))
                .strftime(format)
                .to_string()
        };
        let expanded = regex!(r":(\w+)(?:\[(\w*)(:)?(\w*)\])?").replace_all(
            pattern,
            |token: &regex::Captures<'_>| match &token[1] {
                "year" | "2006" => date("%Y"),
                "month" | "01" => date("%m"),
                "monthname" => date("%B"),
                "day" | "02" => date("%d"),
                "weekday" => date("%w"),
                "weekdayname" => date("%A"),
                "yearday" => date("%-j"),
                "06" => date("%y"),
                "1" => date("%-m"),
                "2" => date("%-d"),
                "section" | "sectionslug" => sections.split('/').next().unwrap_or_default().into(),
                "sections" | "sectionslugs" => slice(sections, token),
                "title" => title.clone(),
                "slug" => slug.as_deref().unwrap_or(&title).into(),
                "filename" | "contentbasename" => name.into(),
                "slugorfilename" | "slugorcontentbasename" => {
                    slug.as_deref().unwrap_or(name).into()
                }
                _ => token[0].into(),
            },
        );
        expanded.into()
    }

    pub(super) fn page_url(&self, page: &Page) -> String {
        self.url_in(page, Spelling::Hugo)
    }

    fn url_in(&self, page: &Page, spelling: Spelling) -> String {
        let language = &page.file.language;
        if let Some(stated) = page.matter.text("url") {
            let path = self.expand(stated, page, spelling);
            let path = if path == stated {
                path
            } else {
                self.sanitized(&path)
            };
            let parts = [
                &*self.site.base,
                if path.starts_with('/') {
                    ""
                } else {
                    self.prefix(language)
                },
                &path,
            ];
            return if paths::name(&path).contains('.') {
                paths::url(&parts)
            } else {
                paths::folder_url(&parts)
            };
        }
        let logical = logical_path(page);
        let path = match (self.permalink(page), self.slug(page)) {
            (Some(pattern), _) => self.expand(pattern, page, spelling),
            (_, Some(slug)) if !is_section(page) => format!("{}/{slug}", paths::parent(logical)),
            _ => logical.into(),
        };
        let ugly = self.setting(language, "uglyURLs");
        let is_ugly = ugly.as_bool().or(ugly
            .key(logical.split('/').next().unwrap_or_default())
            .as_bool())
            == Some(true);
        let path = self.sanitized(&path);
        match path.strip_suffix(".html") {
            Some(stem) => self.finished(language, stem, true),
            None => self.finished(language, &path, is_ugly && !is_section(page)),
        }
    }

    /// Since 0.155, Hugo puts an alias below its language's prefix.
    pub(super) fn aliases(&self, page: &Page) -> Vec<String> {
        let own = self.page_url(page);
        let beside = paths::parent(own.trim_end_matches('/'));
        let alias = |typed: &str| {
            let path = match typed.starts_with('/') {
                true => paths::url(&[&self.site.base, self.prefix(&page.file.language), typed]),
                false => paths::url(&[beside, typed]),
            };
            if typed.ends_with('/') && path != "/" {
                path + "/"
            } else {
                path
            }
        };
        let as_typed = Some(self.url_in(page, Spelling::Typed)).filter(|url| *url != own);
        page.matter
            .texts("aliases")
            .into_iter()
            .filter(|typed| !typed.contains("://"))
            .map(alias)
            .chain(as_typed)
            .collect()
    }
}

fn without_accents(text: &str) -> String {
    let decomposed = DecomposingNormalizerBorrowed::new_nfd().normalize(text);
    let bare = regex!(r"\p{Mn}").replace_all(&decomposed, "");
    ComposingNormalizerBorrowed::new_nfc()
        .normalize(&bare)
        .into()
}

/// `[1]`, `[1:]`, `[:last]` or `[last]` of the sections.
fn slice(sections: &str, token: &regex::Captures<'_>) -> String {
    let names: Vec<_> = sections.split('/').collect();
    let place = |group: usize| match token.get(group)?.as_str() {
        "last" => Some(names.len() - 1),
        number => number.parse().ok(),
    };
    let first = place(2).unwrap_or(0);
    let end = match (token.get(2), token.get(3)) {
        (Some(_), None) => first.saturating_add(1),
        _ => place(4).unwrap_or(names.len()),
    };
    names
        .get(first..end.min(names.len()))
        .unwrap_or_default()
        .join("/")
}
