//! Details that front matter states under the key `diptych`. Each takes the place of the one that the old site gives.

use diptych_article::{Author, Details, EditionDetails, Fields, Tag};
use serde_json::{Value, json};

use crate::{article::Article, front_matter::FrontMatter, note::Note, page::Page};

pub const KEY: &str = "diptych";
pub const COVER: &str = "diptych.cover";

fn text(matter: &FrontMatter, key: &str) -> String {
    matter.raw(key).unwrap_or_default().into()
}

fn items(matter: &FrontMatter, name: &str) -> impl Iterator<Item = String> {
    matter.items(&format!("{KEY}.{name}")).into_iter()
}

/// A list of names and values, because front matter's keys have no letter case.
fn fields(matter: &FrontMatter, name: &str) -> Fields {
    items(matter, name)
        .map(|key| {
            (
                text(matter, &format!("{key}.name")),
                text(matter, &format!("{key}.value")),
            )
        })
        .collect()
}

pub fn is_stated(page: &Page) -> bool {
    page.matter.below(KEY).next().is_some()
}

fn or<T: Default + PartialEq + Clone>(stated: T, otherwise: &T) -> T {
    if stated == T::default() {
        otherwise.clone()
    } else {
        stated
    }
}

pub fn of_edition(page: &Page) -> EditionDetails {
    let matter = &page.matter;
    EditionDetails {
        path: or(text(matter, "diptych.path"), &page.details.path),
        nav_title: or(text(matter, "diptych.navtitle"), &page.details.nav_title),
        fields: or(fields(matter, "editionfields"), &page.details.fields),
    }
}

/// One file may state them for all. Several must agree.
pub fn of_article(article: &Article) -> Result<Details, Note> {
    let mut found: Option<(&Page, Details)> = None;
    for page in article.pages.values() {
        let stated = stated_in(page)?;
        match &found {
            _ if stated.is_empty() => {}
            Some((first, other)) if *other != stated => {
                let why = format!(
                    "gives the article other details than {} does",
                    first.file.path
                );
                return Err(Note::error(&page.file.path, page.matter.line(KEY), why));
            }
            _ => found = Some((page, stated)),
        }
    }
    let stated = found.map(|(_, details)| details).unwrap_or_default();
    let given = &article.details;
    Ok(Details {
        kind: or(stated.kind, &given.kind),
        parent: or(stated.parent, &given.parent),
        order: or(stated.order, &given.order),
        unlisted: stated.unlisted || given.unlisted,
        tags: or(stated.tags, &given.tags),
        authors: or(stated.authors, &given.authors),
        cover: or(stated.cover, &given.cover),
        ..stated
    })
}

fn stated_in(page: &Page) -> Result<Details, Note> {
    let matter = &page.matter;
    let word = |name: &str| {
        matter
            .text(&format!("{KEY}.{name}"))
            .unwrap_or_default()
            .to_lowercase()
    };
    let words = |name: &str| {
        items(matter, name)
            .map(|key| text(matter, &key).to_lowercase())
            .collect()
    };
    let order = matter.text("diptych.order").map_or(Ok(0), str::parse);
    let order = order.map_err(|_| {
        Note::error(
            &page.file.path,
            matter.line("diptych.order"),
            "has an order that is not a whole number",
        )
    })?;
    let tag = |key: String| Tag {
        slug: text(matter, &format!("{key}.slug")),
        names: matter
            .below(&format!("{key}.names"))
            .map(|(locale, name, _)| (locale.into(), name.into()))
            .collect(),
    };
    let author = |key: String| Author {
        name: matter
            .raw(&format!("{key}.name"))
            .or(matter.raw(&key))
            .unwrap_or_default()
            .into(),
        url: text(matter, &format!("{key}.url")),
    };
    Ok(Details {
        kind: word("kind"),
        parent: word("parent"),
        order,
        unlisted: matter.is_set("diptych.unlisted"),
        tags: items(matter, "tags").map(tag).collect(),
        authors: items(matter, "authors").map(author).collect(),
        cover: matter
            .text(COVER)
            .and(page.cover.clone())
            .unwrap_or_default(),
        fields: fields(matter, "fields"),
        locales: words("locales"),
        lead: word("lead"),
        replaces: words("replaces"),
    })
}

/// What `export` writes under [`KEY`]. Null if there are none.
pub fn front_matter(article: &Details, edition: &EditionDetails) -> Value {
    let pairs = |fields: &Fields| {
        fields
            .iter()
            .map(|(name, value)| json!({ "name": name, "value": value }))
            .collect::<Value>()
    };
    let mut all = json!(article);
    all["fields"] = pairs(&article.fields);
    all["editionFields"] = pairs(&edition.fields);
    all["path"] = json!(edition.path);
    all["navTitle"] = json!(edition.nav_title);
    let unset = [json!(""), json!([]), json!(0), json!(false)];
    let set: serde_json::Map<_, _> = all
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !unset.contains(value))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    if set.is_empty() {
        Value::Null
    } else {
        set.into()
    }
}
