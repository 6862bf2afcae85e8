//! The names that an MDX file imports or exports get their values where it uses them.

use std::collections::HashMap;

use regex::regex;

use super::tag::{End, Kind, Tag, Value};

/// `properties` are those that the file was given as a partial.
pub fn apply(text: &str, tags: &mut [Tag], properties: &[(String, Value)]) {
    let declared = tags
        .iter()
        .filter(|tag| tag.kind == Kind::Declaration)
        .flat_map(|tag| tag.arguments.clone());
    let given = properties
        .iter()
        .map(|(name, value)| (format!("props.{name}"), value.clone()));
    let bound: HashMap<_, _> = declared.chain(given).collect();
    // A long value that is used many times must not fill the memory.
    let mut room = 4_usize << 20;
    let mut value_of = |script: &str| {
        let value = bound.get(script.trim_end_matches(".src"))?;
        let (Value::Text(text) | Value::Expression(text) | Value::File(text) | Value::TextOf(text)) =
            value;
        room = room.checked_sub(text.len())?;
        Some(value.clone())
    };
    for place in 0..tags.len() {
        let inner = tags[place].closed_by.map_or("", |closing| {
            &text[tags[place].span.end..tags[closing].span.start]
        });
        let tag = &mut tags[place];
        if tag.kind == Kind::Expression {
            let value = value_of(&tag.name);
            tag.arguments
                .extend(value.map(|value| (String::new(), value)));
        }
        if tag.word() == "codeblock"
            && let Some(script) = regex!(r"(?s)^\s*\{(.*)\}\s*$").captures(inner)
        {
            tag.arguments
                .push(("code".into(), Value::of_script(&script[1])));
        }
        for (_, value) in &mut tag.arguments {
            if let Value::Expression(script) = value
                && let Some(known) = value_of(script)
            {
                *value = known;
            }
        }
        if tag.kind == Kind::Component
            && !matches!(tag.end, End::Closes(_))
            && let Some(Value::File(path)) = bound.get(&tag.name)
            && regex!(r"(?i)\.mdx?$").is_match(path)
        {
            tag.name = "include".into();
            tag.arguments
                .insert(0, ("file".into(), Value::Text(path.clone())));
        }
    }
}
