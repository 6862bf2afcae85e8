//! An article's details, as front matter under the key `diptych`. No other key becomes a detail, since a site's own
//! front matter may be private.

use diptych_article::{Author, Details, EditionDetails, Fields, Tag};
use serde_json::{Value, json};

use super::{front_matter::FrontMatter, page::Page, report::Note};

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

/// `None` if the file says nothing of them.
pub fn of_edition(page: &Page) -> Option<EditionDetails> {
    let matter = &page.matter;
    matter.below(KEY).next()?;
    Some(EditionDetails {
        path: text(matter, "diptych.path"),
        nav_title: text(matter, "diptych.navtitle"),
        fields: fields(matter, "editionfields"),
    })
}

pub fn of_article(page: &Page) -> Result<Details, Note> {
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
            &page.path,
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
        cover: text(matter, COVER),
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
