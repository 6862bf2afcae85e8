//! Any other folder of Markdown: dumi's, an export, or a part of a site. Its paths tell the languages.

use diptych_article::Locale;

use super::{Entry, File, Found, Generator, OldSite, Stated, Survey, folders, has_underscore};
use crate::{
    folder::Listing,
    layout,
    page::Page,
    paths,
    syntax::{Anchors, Dialect, Feature},
    visibility::Visibility,
};

pub struct Plain {
    site: OldSite,
    locales: Vec<Locale>,
    /// Whether its pages were served by dumi, which is all that their addresses can be known from.
    is_dumi: bool,
}

impl Plain {
    pub fn new(survey: &Survey<'_>) -> Self {
        let settings_file = [".dumirc.ts", ".dumirc.js"]
            .into_iter()
            .find(|name| survey.folder.has(name));
        let site = survey.site(super::PLAIN, Found::default(), Stated::default());
        Self {
            site: OldSite {
                assumed: Vec::new(),
                ..site
            },
            locales: survey.locales.to_vec(),
            is_dumi: settings_file.is_some(),
        }
    }
}

impl Generator for Plain {
    fn site(&self) -> &OldSite {
        &self.site
    }

    fn files(&self, listing: &Listing) -> Vec<File> {
        let (groups, foreign) = layout::group(layout::markdown_files(listing), &self.locales);
        let grouped = groups.into_iter().flat_map(|(name, files)| {
            files.into_iter().map(move |file| File {
                path: file.path,
                language: file.locale.unwrap_or_default(),
                name: name.clone(),
            })
        });
        let foreign = foreign.into_iter().map(|path| File {
            path,
            language: "other".into(),
            name: String::new(),
        });
        grouped.chain(foreign).collect()
    }

    fn name_of(&self, path: &str) -> String {
        layout::page_key(paths::without_extension(&path.to_lowercase())).into()
    }

    fn url(&self, page: &Page, language: &str) -> Option<String> {
        let name = page
            .file
            .name
            .strip_prefix("docs/")
            .filter(|_| self.is_dumi)
            .unwrap_or(&page.file.name);
        // dumi spells a language as its files do.
        let mark = paths::without_extension(&page.file.path)
            .rsplit_once('.')
            .map(|(_, mark)| mark);
        let prefix = mark
            .filter(|_| self.is_dumi && !self.site.prefix(language).is_empty())
            .unwrap_or(self.site.prefix(language));
        (page.file.language == language && !page.is_exported())
            .then(|| paths::url(&[&self.site.base, prefix, name]))
    }

    fn visibility(&self, page: &Page) -> Visibility {
        if has_underscore(&page.file.name) {
            Visibility::hidden(
                "has a path with a name that begins with _, which most generators leave out",
            )
        } else {
            Visibility::Public
        }
    }

    fn is_post(&self, page: &Page) -> bool {
        super::hugo::looks_like_post(page)
    }

    fn navigation(&self, pages: &[&Page], _language: &str) -> Vec<Entry> {
        folders::entries(pages, "", &folders::is_index, &folders::by_order)
    }

    fn asset_folders(&self, _page: &Page) -> Vec<String> {
        ["static", "public", ""].map(Into::into).to_vec()
    }

    fn dialect(&self, page: &Page) -> Dialect {
        let is_mdx = page.is_mdx();
        Dialect::new(
            &[
                Feature::Shortcodes,
                Feature::Containers,
                Feature::Components,
            ],
            Anchors::GitHub,
        )
        .with(
            Feature::Mdx,
            is_mdx
                || regex::regex!(r#"(?m)^import .* from ['"]@(?:theme|site|docusaurus)/"#)
                    .is_match(&page.body),
        )
        .with(Feature::StrictMdx, is_mdx)
    }
}
