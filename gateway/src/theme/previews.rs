//! The addresses of previews. In that of a launch, a link to another member leads to its preview too.

use std::collections::BTreeMap;

use diptych_article::{Site, path};
use diptych_proto as pb;

/// `query` has the link's token.
pub fn preview_path(locale: &str, slug: &str, query: &str) -> String {
    format!("/preview/{locale}/{slug}{query}")
}

/// By the absolute URLs that each edition will have.
pub struct Previews(BTreeMap<String, String>);

fn comparable(url: &str) -> String {
    path::normalise(&path::decode_lossily(url))
}

impl Previews {
    pub fn new(site: &Site, members: &[pb::PreviewedMember], query: &str) -> Self {
        let mut previews = BTreeMap::new();
        for member in members.iter().filter(|member| !member.withdraw) {
            for (code, path) in &member.paths {
                for path in [path, &Site::article_path(code, &member.slug)] {
                    let preview = preview_path(code, &member.slug, query);
                    previews.insert(comparable(&site.url(path)), preview);
                }
            }
        }
        Self(previews)
    }

    /// Where a link to this absolute URL is to lead.
    pub fn link(&self, url: &str) -> String {
        let (page, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
        match self.0.get(&comparable(page)) {
            Some(preview) => format!("{preview}{fragment}"),
            None => url.into(),
        }
    }
}
