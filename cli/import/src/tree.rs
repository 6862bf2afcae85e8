//! The old site's navigation becomes each page's parent and order. A heading without a page becomes a page without a body.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use diptych_article::{Details, limits, path};

use crate::{
    article::Article,
    generators::{Entry, File, Generator},
    page::Page,
    visibility::Visibility,
};

/// The place of each article's parent in the list. It is the parent's slug once that is known.
pub type Parents = HashMap<usize, usize>;

pub struct Rules<'a> {
    pub generator: &'a dyn Generator,
    /// The old site's name for each of our locales, with its default language first.
    pub languages: &'a [(String, String)],
    pub allows_untranslated: bool,
    /// Whether a site that has no file for its home page gets one.
    pub makes_home: bool,
}

/// A page of the tree.
#[derive(Default)]
struct Node {
    article: Option<usize>,
    /// Of a heading, by locale.
    labels: BTreeMap<String, String>,
    urls: BTreeMap<String, String>,
    parent: Option<usize>,
    children: Vec<usize>,
}

struct Builder<'a> {
    rules: &'a Rules<'a>,
    articles: &'a mut Vec<Article>,
    /// The first is the root.
    nodes: Vec<Node>,
    by_path: HashMap<String, usize>,
    node_of: HashMap<usize, usize>,
    parents: Parents,
    /// Otherwise a post that is in no section has only its lists.
    has_posts_at_home: bool,
}

pub fn build(articles: &mut Vec<Article>, rules: &Rules<'_>) -> Parents {
    let site = rules.generator.site();
    let is_home = |page: &Page| {
        let is_at_root = page.url.as_ref().is_some_and(|url| {
            path::normalise(url) == path::normalise(&site.home(&page.file.language))
        });
        is_at_root || crate::paths::indexed(&page.file.name) == Some("")
    };
    let home = articles
        .iter()
        .position(|article| article.pages.values().any(is_home));
    let navigation = |(locale, language): &(String, String)| {
        let pages: Vec<_> = articles
            .iter()
            .filter(|article| !article.is_exported())
            .filter_map(|article| article.pages.get(locale).or(article.pages.values().next()))
            .collect();
        rules.generator.navigation(&pages, language)
    };
    let navigations: Vec<_> = rules.languages.iter().map(navigation).collect();
    for article in articles
        .iter_mut()
        .filter(|article| !article.is_post && !article.is_exported())
    {
        article.details.kind = Details::PAGE.into();
    }
    let files = articles.iter().enumerate().flat_map(|(place, article)| {
        article
            .pages
            .values()
            .map(move |page| (page.file.path.clone(), place))
    });
    let mut builder = Builder {
        by_path: files.collect(),
        nodes: vec![Node {
            article: home,
            ..Node::default()
        }],
        node_of: HashMap::from_iter(home.map(|home| (home, 0))),
        parents: Parents::new(),
        has_posts_at_home: false,
        rules,
        articles,
    };
    for ((locale, language), entries) in rules.languages.iter().zip(navigations) {
        builder.add(0, entries, locale);
        if home.is_none() && rules.makes_home {
            builder.nodes[0]
                .labels
                .extend(site.title.clone().map(|title| (locale.clone(), title)));
            builder.nodes[0]
                .urls
                .insert(locale.clone(), site.home(language));
        }
    }
    // A blog is best begun by its list, unless that would lose the address of its home page.
    let is_page = |node: &Node| {
        node.article
            .is_some_and(|place| !builder.articles[place].is_post)
            && node.parent != Some(0)
    };
    if !builder.nodes.iter().any(is_page) {
        let has_list_there =
            |(locale, url): (&String, &String)| url == "/" || *url == path::home(locale);
        if builder.nodes[0].urls.iter().all(has_list_there) {
            builder.nodes[0].labels.clear();
        } else {
            builder.list_posts_at_home();
        }
    }
    builder.settle(0, None, "");
    builder.parents
}

impl Builder<'_> {
    fn article_of(&self, entry: &Entry) -> Option<usize> {
        self.by_path.get(entry.page.as_ref()?).copied()
    }

    /// The node that another language's navigation has made for this entry.
    fn known(&self, entry: &Entry) -> Option<usize> {
        if let Some(article) = self.article_of(entry) {
            return self.node_of.get(&article).copied();
        }
        let parent = entry
            .children
            .iter()
            .find_map(|child| self.nodes[self.known(child)?].parent)?;
        (parent != 0 && self.nodes[parent].article.is_none()).then_some(parent)
    }

    /// A page keeps the first place that it is given.
    fn add(&mut self, parent: usize, entries: Vec<Entry>, locale: &str) {
        for entry in entries {
            let article = self.article_of(&entry);
            let known = self
                .known(&entry)
                .filter(|node| article.is_some() || !self.nodes[*node].labels.contains_key(locale));
            let node = known.unwrap_or_else(|| {
                let node = self.nodes.len();
                self.nodes.push(Node {
                    article,
                    parent: Some(parent),
                    ..Node::default()
                });
                self.nodes[parent].children.push(node);
                self.node_of.extend(article.map(|article| (article, node)));
                node
            });
            if let Some(label) = entry.label.filter(|label| !label.is_empty()) {
                self.nodes[node]
                    .labels
                    .entry(locale.into())
                    .or_insert(label.chars().take(limits::TITLE.maximum).collect());
            }
            self.nodes[node]
                .urls
                .extend(entry.url.map(|url| (locale.into(), url)));
            self.add(node, entry.children, locale);
        }
    }

    fn list_posts_at_home(&mut self) {
        self.has_posts_at_home = true;
        let entry = |page: &Page| Entry {
            page: Some(page.file.path.clone()),
            ..Entry::default()
        };
        let posts = self.articles.iter().filter(|article| article.is_post);
        let entries = posts
            .flat_map(|post| post.pages.values().map(entry))
            .collect();
        self.add(0, entries, "");
    }

    /// The locales in which something at or below the node will be public. No heading tells of what is hidden.
    fn shown(&self, node: usize) -> BTreeSet<String> {
        let pages = self.nodes[node]
            .article
            .into_iter()
            .flat_map(|place| &self.articles[place].pages);
        let mut shown: BTreeSet<_> = pages
            .filter(|(_, page)| page.visibility == Visibility::Public)
            .map(|(locale, _)| locale.clone())
            .collect();
        if shown.len() < self.rules.languages.len() && !self.rules.allows_untranslated {
            shown.clear();
        }
        self.nodes[node]
            .children
            .iter()
            .for_each(|child| shown.extend(self.shown(*child)));
        shown
    }

    fn heading(&mut self, node: usize, above: &str) -> Option<usize> {
        let Node { labels, urls, .. } = &self.nodes[node];
        let lead = self
            .rules
            .languages
            .iter()
            .find_map(|(locale, _)| labels.get(locale))?;
        let mut key = if node == 0 {
            String::new()
        } else {
            crate::paths::inside(above, &lead.to_lowercase().replace(['/', '.'], " "))
        };
        while self
            .articles
            .iter()
            .any(|other| other.is_heading && other.key == key)
        {
            key.push_str(" again");
        }
        let shown = self.shown(node);
        let page = |(locale, language): &(String, String)| {
            let page = Page {
                file: File {
                    path: format!("(navigation)/{key}"),
                    language: language.clone(),
                    name: key.clone(),
                },
                title: labels.get(locale).unwrap_or(lead).clone(),
                url: urls.get(locale).cloned(),
                ..Page::default()
            };
            shown.contains(locale).then(|| (locale.clone(), page))
        };
        let mut article =
            Article::new(&key, self.rules.languages.iter().filter_map(page).collect());
        article.is_heading = true;
        article.details.kind = Details::PAGE.into();
        (!shown.is_empty()).then(|| {
            self.articles.push(article);
            self.articles.len() - 1
        })
    }

    /// Gives the node's article, and those below it, their places. `parent` is the nearest article above.
    fn settle(&mut self, node: usize, parent: Option<usize>, above: &str) {
        let own = self.nodes[node]
            .article
            .or_else(|| self.heading(node, above));
        let mut below = parent;
        let mut key = above.to_owned();
        if let Some(place) = own {
            let depth = parent.map_or(0, |parent| self.articles[parent].depth + 1);
            let siblings = self.nodes[node]
                .parent
                .map_or(&[][..], |above| &self.nodes[above].children);
            let rank = siblings.binary_search(&node).unwrap_or(0) + 1;
            let article = &mut self.articles[place];
            // Posts go newest first, by a number that a new post does not change.
            let by_date = article
                .pages
                .values()
                .find_map(|page| page.date)
                .filter(|_| article.is_post)
                .map(|date| -date.as_second() / 60);
            article.details.order = parent
                .and_then(|_| by_date.unwrap_or(10 * rank as i64).try_into().ok())
                .unwrap_or(0);
            article.depth = depth;
            for (locale, page) in article.pages.iter_mut().filter(|_| node != 0) {
                let label = self.nodes[node]
                    .labels
                    .get(locale)
                    .filter(|label| **label != page.title);
                page.details.nav_title = label.cloned().unwrap_or_default();
            }
            self.parents.extend(parent.map(|parent| (place, parent)));
            key = article.key.clone();
            // Pages that would be too deep join their parent's level.
            if depth + 1 < limits::DEPTH.maximum {
                below = Some(place);
            }
        }
        for child in self.nodes[node].children.clone() {
            let is_post = self.nodes[child]
                .article
                .is_some_and(|place| self.articles[place].is_post);
            let is_below = node != 0 || !is_post || self.has_posts_at_home;
            self.settle(child, below.filter(|_| is_below), &key);
        }
    }
}
