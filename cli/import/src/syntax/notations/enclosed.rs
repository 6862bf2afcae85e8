//! What a tag says of those inside it, or of the text that it holds.

use std::collections::HashMap;

use regex::regex;

use crate::syntax::{
    scan::Cursor,
    tag::{End, Kind, Tag, Value},
};

/// The length of what an opening tag holds, if no tag is read in that. The cursor is after the tag.
pub fn verbatim_length(cursor: &Cursor<'_>, tag: &Tag) -> Option<usize> {
    let closing = match (tag.kind, &tag.end, tag.name.as_str()) {
        (Kind::Shortcode, End::Opens(_), "highlight") => regex!(r"\{\{[<%]\s*/\s*highlight\b"),
        (Kind::Template, End::Opens(_), "code" | "codeblock") => regex!(r"\{%-?\s*endcode"),
        (Kind::Container, End::Opens(_), "v-pre") => regex!(r"(?m)^[ \t]*:::+[ \t]*$"),
        _ => return None,
    };
    let length = closing.find(cursor.rest()).map(|found| found.start());
    cursor.spend(length.unwrap_or(cursor.rest().len()));
    length
}

/// What a group says of its tabs.
struct Group {
    /// Docusaurus' `values`.
    labels_by_value: HashMap<String, String>,
    /// Hextra's `items`, last first.
    labels_left: Vec<String>,
    /// Docsy's `lang`.
    language: Option<String>,
}

impl Group {
    fn of(tag: &Tag) -> Self {
        let items = tag.named(&["items"]).unwrap_or_default().rsplit(',');
        let is_code = tag.named(&["text"]) != Some("true");
        Self {
            labels_by_value: match tag.value("values") {
                Some(Value::Expression(list)) => labels_in(list),
                _ => HashMap::new(),
            },
            labels_left: items.map(|label| label.trim().into()).collect(),
            language: tag.named(&["lang"]).filter(|_| is_code).map(Into::into),
        }
    }

    /// The tab's own arguments come first, and so count.
    fn describe(&mut self, tab: Tag) -> Tag {
        let by_value = tab.named(&["value"]);
        let by_value = by_value.and_then(|value| self.labels_by_value.get(value));
        let label = by_value.cloned().or(self.labels_left.pop());
        tab.with("label", &label.unwrap_or_default())
            .with("lang", self.language.as_deref().unwrap_or_default())
    }
}

/// Gives each tab the label and language that the tag around it states.
pub fn describe_tabs(tags: &mut [Tag]) {
    let mut open = Vec::new();
    for tag in tags {
        match (tag.word().as_str(), &tag.end, open.last_mut()) {
            ("tabs" | "tabpane", End::Opens(_), _) => open.push(Group::of(tag)),
            ("tabs" | "tabpane", End::Closes(_), _) => drop(open.pop()),
            ("tab" | "tabitem", End::Opens(_), Some(group)) => {
                *tag = group.describe(std::mem::take(tag));
            }
            _ => {}
        }
    }
}

/// The labels in `[{ label: 'Tea', value: 'tea' }]`, by value.
fn labels_in(list: &str) -> HashMap<String, String> {
    let labelled = |item: &str| {
        let members = regex!(r#"\b(label|value)['"]?\s*:\s*(?:'([^']*)'|"([^"]*)")"#);
        let member = |name: &str| {
            let mut found = members.captures_iter(item).map(|member| member.extract());
            found.find_map(|(_, [key, text])| (key == name).then(|| text.to_owned()))
        };
        member("value").zip(member("label"))
    };
    list.split('}').filter_map(labelled).collect()
}
