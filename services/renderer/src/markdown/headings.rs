//! Ids, which are unique on the whole page, and the outline.

use std::collections::HashMap;

use diptych_article::{Heading, limits};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::tree::{Element, Node, is_heading};

/// The ids that the page's templates use.
const RESERVED: [&str; 2] = ["diptych-main", "diptych-children"];
const MAX_ID_CHARACTERS: usize = 200;
const MAX_OUTLINE: usize = 1000;

/// Each id that is taken, with the last number that was tried after it.
pub struct Ids(HashMap<String, usize>);

impl Ids {
    pub fn has(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    /// `wanted`, or the first of `wanted-1`, `wanted-2` and so on that is free.
    pub fn claim(&mut self, wanted: &str) -> String {
        let plain = |c: char| {
            if c.is_whitespace() || c.is_control() {
                '-'
            } else {
                c
            }
        };
        let mut base: String = wanted.chars().take(MAX_ID_CHARACTERS).map(plain).collect();
        if base.is_empty() {
            base = "section".into();
        }
        let mut id = base.clone();
        while self.has(&id)
            && let Some(tried) = self.0.get_mut(&base)
        {
            *tried += 1;
            id = format!("{base}-{tried}");
        }
        self.0.insert(id.clone(), 0);
        id
    }
}

/// The id that GitHub, Hugo and Docusaurus give a heading, so that old links keep working.
pub fn id_for(text: &str) -> String {
    let is_mark = |c: char| {
        c.general_category_group() == GeneralCategoryGroup::Mark
            && !matches!(c, '\u{fe00}'..='\u{fe0f}')
    };
    let kept = |c: &char| {
        c.is_alphanumeric()
            || c.is_whitespace()
            || matches!(c, '-' | '_')
            || !c.is_ascii() && is_mark(*c)
    };
    let id: String = text
        .trim()
        .chars()
        .filter(kept)
        .map(|c| if c.is_whitespace() { '-' } else { c })
        .collect();
    if id.contains(char::is_alphanumeric) {
        id.to_lowercase()
    } else {
        String::new()
    }
}

pub fn apply(root: &mut Element) -> (Ids, Vec<Heading>) {
    let mut ids = Ids(RESERVED.map(|id| (id.into(), 0)).into());
    let mut outline = Vec::new();
    // An id that the author chose comes before any that is made up.
    root.walk(&mut |element| {
        let stated = is_heading(element.name)
            .then(|| take_stated_id(element))
            .flatten();
        if let Some(id) = stated.or_else(|| element.take("id")) {
            element.set("id", ids.claim(&id));
        }
    });
    root.walk(&mut |element| {
        // The page's one H1 is the title.
        if element.name == "h1" {
            element.name = "h2";
        }
        let Some(level) = element
            .name
            .strip_prefix('h')
            .and_then(|level| level.parse().ok())
        else {
            return;
        };
        let text: String = element
            .text()
            .trim()
            .chars()
            .take(limits::TITLE.maximum)
            .collect();
        let id = element
            .take("id")
            .unwrap_or_else(|| ids.claim(&id_for(&text)));
        element.set("id", &id);
        if outline.len() < MAX_OUTLINE && !text.is_empty() {
            outline.push(Heading {
                level,
                id,
                text: text.replace('\n', " "),
            });
        }
    });
    (ids, outline)
}

/// `{#id}`, `{ #id }`, `{: #id }` or `{#id .class}` at the end. Any other braces are text.
fn take_stated_id(heading: &mut Element) -> Option<String> {
    let Node::Text(text) = heading.children.last_mut()? else {
        return None;
    };
    let (before, inside) = text.trim_end().strip_suffix('}')?.rsplit_once('{')?;
    let inside = inside.trim_start_matches([':', ' ']).strip_prefix('#')?;
    let mut words = inside.split(' ');
    let id = words
        .next()
        .filter(|id| !id.is_empty() && !id.contains(['{', '}']))?
        .to_owned();
    words
        .all(|word| word.is_empty() || word.starts_with('.') || word.contains('='))
        .then_some(())?;
    text.truncate(before.trim_end().len());
    Some(id)
}
