//! [Hexo](https://hexo.io/docs/). Its navigation belongs to themes, so here it follows the folders.

use diptych_article::Locale;
use regex::{Regex, regex};
use serde_json::Value;

use super::{
    Entry, File, Found, Generator, GeneratorName, Module, OldSite, Stated, Survey, find_settings,
    folders, has_underscore, split_language,
};
use crate::{
    folder::Listing,
    layout,
    page::Page,
    paths::{self, Patterns},
    settings::{self, Data},
    syntax::{Anchors, Dialect, Feature},
    visibility::Visibility,
};

pub(super) const MODULE: Module = Module {
    name: GeneratorName::Hexo,
    recognise,
    open,
};
/// What the name of a post or a draft begins with.
const POSTS: &str = "posts/";

struct Hexo {
    site: OldSite,
    settings: Value,
    source: String,
    /// Those that have a folder, among the pages or among the posts.
    languages: Vec<String>,
    locales: Vec<Locale>,
    unrendered: Patterns,
    /// The parts of a post's file name.
    post_name: Regex,
}

fn recognise(listing: &Listing) -> Option<Found> {
    let has_source = |root: &str| {
        !root.starts_with("themes/") && listing.has_folder(&paths::inside(root, "source"))
    };
    find_settings(listing, regex!(r"(?:^|/)_config\.ya?ml$"), has_source)
        .or_else(|| listing.has_folder("source/_posts").then(Found::default))
}

fn open(survey: &Survey<'_>, found: Found) -> anyhow::Result<Box<dyn Generator>> {
    let settings = survey.settings(&found)?;
    let source = paths::join(&found.root, settings.text("source_dir").unwrap_or("source"));
    let stated = Stated {
        title: settings.text("title"),
        url: settings.text("url"),
        base: settings.text("root"),
        default_language: settings
            .texts("language")
            .into_iter()
            .find(|language| *language != "default"),
        time_zone: settings.text("timezone"),
    };
    let site = OldSite {
        variables: serde_json::json!({ "title": stated.title, "url": stated.url, "author": settings.text("author") }),
        shows_future: settings.switch("future") != Some(false),
        titles_by_name: true,
        ..survey.site("Hexo", found, stated)
    };
    let template = regex::escape(paths::without_extension(
        settings.text("new_post_name").unwrap_or(":title.md"),
    ));
    let post_name =
        regex!(r":(\w+)").replace_all(&template, |token: &regex::Captures<'_>| match &token[1] {
            "title" => "(?<title>.+)",
            "year" | "month" | "i_month" | "day" | "i_day" => r"\d{1,4}",
            _ => "[^/]+?",
        });
    Ok(Box::new(Hexo {
        languages: [
            survey.language_folders(&source),
            survey.language_folders(&format!("{source}/_posts")),
        ]
        .concat(),
        locales: survey.locales.to_vec(),
        unrendered: Patterns::new(
            ["skip_render", "exclude", "ignore"]
                .into_iter()
                .flat_map(|key| settings.texts(key))
                .map(|glob| glob.trim_start_matches("source/")),
        )?,
        post_name: Regex::new(&format!("^{post_name}$"))?,
        site,
        settings,
        source,
    }))
}

impl Hexo {
    /// Its path in `_posts` or `_drafts`, without an extension.
    fn post_file<'a>(&self, page: &'a Page) -> Option<&'a str> {
        let rest = page
            .file
            .path
            .strip_prefix(&paths::as_prefix(&self.source))?;
        Some(paths::without_extension(
            rest.strip_prefix("_posts/")
                .or(rest.strip_prefix("_drafts/"))?,
        ))
    }

    fn url_in(&self, page: &Page, categories: &[&str]) -> Option<String> {
        let in_source = paths::without_extension(
            page.file
                .path
                .strip_prefix(&paths::as_prefix(&self.source))?,
        );
        let path = match (page.matter.text("permalink"), self.post_file(page)) {
            (Some(stated), _) => stated.into(),
            (_, Some(file)) => self.permalink(page, file, categories),
            _ if paths::name(in_source) == "index" => format!("{}/", paths::parent(in_source)),
            _ if self.settings.switch("pretty_urls.trailing_html") == Some(false) => {
                in_source.into()
            }
            _ => format!("{in_source}.html"),
        };
        let parts = [&*self.site.base, &path];
        Some(if path.ends_with('/') {
            paths::folder_url(&parts)
        } else {
            paths::url(&parts)
        })
    }

    fn permalink(&self, page: &Page, file: &str, categories: &[&str]) -> String {
        let slug = self
            .post_name
            .captures(file)
            .and_then(|parts| parts.name("title"))
            .map_or(file, |title| title.as_str());
        let date = |format: &str| page.day.map(|day| day.strftime(format).to_string());
        let time = page
            .matter
            .text("date")
            .and_then(|date| regex!(r"[ T](\d\d):(\d\d)(?::(\d\d))?").captures(date));
        let clock = |part: usize| {
            Some(
                time.as_ref()
                    .and_then(|time| time.get(part))
                    .map_or("00", |digits| digits.as_str())
                    .into(),
            )
        };
        let slugize = |text: &str| Anchors::Hexo.id(text);
        let pattern = self
            .settings
            .text("permalink")
            .unwrap_or(":year/:month/:day/:title/");
        let value = |token: &regex::Captures<'_>| {
            let known = match &token[1] {
                "year" => date("%Y"),
                "month" => date("%m"),
                "i_month" => date("%-m"),
                "day" => date("%d"),
                "i_day" => date("%-d"),
                "hour" => clock(1),
                "minute" => clock(2),
                "second" => clock(3),
                "title" => Some(slug.into()),
                "name" => Some(paths::name(slug).into()),
                "post_title" => Some(slugize(&page.title).to_lowercase()),
                "category" => {
                    let mapped = |name: &str| {
                        let mapped = self.settings.at("category_map").key(name).as_str();
                        let slug = slugize(mapped.unwrap_or(name));
                        match settings::scalar(self.settings.at("filename_case")).as_deref() {
                            Some("1") => slug.to_lowercase(),
                            Some("2") => slug.to_uppercase(),
                            _ => slug,
                        }
                    };
                    let names = Vec::from_iter(categories.iter().copied().map(mapped));
                    Some(names.join("/"))
                        .filter(|names| !names.is_empty())
                        .or(Some(
                            self.settings
                                .text("default_category")
                                .unwrap_or("uncategorized")
                                .into(),
                        ))
                }
                "lang" => page
                    .matter
                    .text("lang")
                    .or(split_language(&self.languages, file).map(|(language, _)| language))
                    .map(Into::into),
                key => page.matter.text(key).map(Into::into),
            };
            // What is left is a hash, an id or a date that only the old site's database had.
            known
                .or_else(|| settings::scalar(self.settings.at("permalink_defaults").key(&token[1])))
                .unwrap_or_else(|| "?".into())
        };
        regex!(r":(\w*[^_\W])").replace_all(pattern, value).into()
    }
}

/// A list of categories is one hierarchy. If it holds lists, each item is one.
fn hierarchies(page: &Page) -> Vec<Vec<&str>> {
    let of_key = |key: &str| {
        let items = page.matter.items(key);
        let has_lists = items.iter().any(|item| page.matter.text(item).is_none());
        let lists = if has_lists { items } else { vec![key.into()] };
        lists.into_iter().map(|list| page.matter.texts(&list))
    };
    let all = ["categories", "category"].into_iter().flat_map(of_key);
    all.filter(|names| !names.is_empty()).collect()
}

impl Generator for Hexo {
    fn site(&self) -> &OldSite {
        &self.site
    }

    fn files(&self, listing: &Listing) -> Vec<File> {
        let file = |(path, rest): (&str, &str)| {
            let post = rest
                .strip_prefix("_posts/")
                .or(rest.strip_prefix("_drafts/"));
            let own = post.unwrap_or(rest);
            let by_suffix = paths::without_extension(own)
                .rsplit_once('.')
                .filter(|(_, mark)| layout::is_language(mark));
            let (language, name) = match (split_language(&self.languages, own), by_suffix) {
                (Some((language, name)), _) => (language, paths::without_extension(name)),
                (_, Some((name, language))) => (language, name),
                _ => (&*self.site.default_language, paths::without_extension(own)),
            };
            // Markdown among a post's assets is a file like any other.
            let is_asset = post.is_some()
                && self.settings.switch("post_asset_folder") == Some(true)
                && listing
                    .files
                    .contains(&format!("{}.md", paths::parent(path)));
            let name = format!("{}{name}", if post.is_some() { POSTS } else { "" });
            (!has_underscore(own) && !is_asset && !self.unrendered.cover(rest)).then(|| File {
                path: path.into(),
                language: language.into(),
                name,
            })
        };
        listing
            .markdown_below(&self.source)
            .filter_map(file)
            .collect()
    }

    fn settle(&self, pages: &mut [Page], _unreadable: &[&File]) {
        for page in pages {
            let stated = page
                .matter
                .text("lang")
                .or(page.matter.text("language"))
                .filter(|language| layout::looks_like_locale(language));
            let ours = |language: &str| layout::locale_named(&self.locales, language);
            if let Some(language) =
                stated.filter(|stated| ours(stated) != ours(&page.file.language))
            {
                page.file.language = language.into();
            }
        }
    }

    fn url(&self, page: &Page, language: &str) -> Option<String> {
        let categories = hierarchies(page).pop().unwrap_or_default();
        let url = self.url_in(page, &categories);
        url.filter(|_| page.file.language == language)
    }

    fn redirects(&self, page: &Page) -> Vec<String> {
        let aliases = page.matter.texts("alias").into_iter();
        let aliases = aliases.map(|alias| paths::url(&[&self.site.base, alias]));
        // Which hierarchy gave the address depends on the order in which Hexo read the posts.
        let in_hierarchies = hierarchies(page).into_iter();
        let in_hierarchies = in_hierarchies.filter_map(|names| self.url_in(page, &names));
        let others = in_hierarchies.filter(|url| Some(url) != page.url.as_ref());
        aliases.chain(others).collect()
    }

    fn visibility(&self, page: &Page) -> Visibility {
        let locked_tags: Vec<_> = self
            .settings
            .at("encrypt.tags")
            .items()
            .iter()
            .filter_map(|tag| tag.text("name"))
            .collect();
        if page
            .file
            .path
            .starts_with(&format!("{}_drafts/", paths::as_prefix(&self.source)))
        {
            Visibility::hidden("is in _drafts")
        } else if page
            .matter
            .texts("tags")
            .iter()
            .any(|tag| locked_tags.contains(tag))
        {
            Visibility::hidden("has a tag whose posts were behind a password")
        } else {
            Visibility::Public
        }
    }

    fn is_post(&self, page: &Page) -> bool {
        self.post_file(page).is_some()
    }

    fn navigation(&self, pages: &[&Page], _language: &str) -> Vec<Entry> {
        let pages: Vec<_> = pages
            .iter()
            .copied()
            .filter(|page| !self.is_post(page))
            .collect();
        folders::entries(&pages, "", &folders::is_index, &folders::by_order)
    }

    fn asset_folders(&self, page: &Page) -> Vec<String> {
        let code = paths::inside(
            &self.source,
            self.settings.text("code_dir").unwrap_or("downloads/code"),
        );
        let of_theme = paths::inside(
            &self.site.root,
            &format!(
                "themes/{}/source",
                self.settings.text("theme").unwrap_or_default()
            ),
        );
        vec![
            paths::without_extension(&page.file.path).into(),
            self.source.clone(),
            code,
            of_theme,
        ]
    }

    fn dialect(&self, page: &Page) -> Dialect {
        // Its usual renderers break lines unless they are told not to.
        let has_breaks = [
            "marked.breaks",
            "markdown.render.breaks",
            "markdown_it_plus.breaks",
        ]
        .iter()
        .all(|key| self.settings.switch(key) != Some(false))
            && self.settings.get("pandoc").is_none();
        Dialect::new(&[Feature::BareTitles], Anchors::Hexo)
            .with(Feature::Breaks, has_breaks)
            .with(Feature::Templates, !page.matter.is_set("disablenunjucks"))
    }
}
