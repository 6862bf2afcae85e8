//! YAML, TOML or JSON front matter, as a flat table of text: `title: 3.10` is "3.10", and `sources.0.url` is a key.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use granit_parser::{Event, Parser, ScalarStyle};
use regex::regex;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

/// The line of a value that is not in the file.
const INHERITED: usize = 0;
const MAX_ENTRIES: usize = 5000;
const MAX_KEY_BYTES: usize = 300;
/// Anchors can repeat a value many times over.
const MAX_COPIED_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq)]
pub struct Unreadable {
    pub line: usize,
    pub cause: String,
}

fn unreadable(line: usize, cause: impl Into<String>) -> Unreadable {
    Unreadable {
        line,
        cause: cause.into(),
    }
}

/// Each value with its line in the file. Keys are lower-case.
#[derive(Debug, Default)]
pub struct FrontMatter(BTreeMap<String, (String, usize)>);

/// The front matter, the body, and the line on which the body starts. Lines end in `\n`.
pub fn split(text: &str) -> Result<(FrontMatter, &str, usize), Unreadable> {
    let mut lines = text.split_inclusive('\n');
    let mut start = 0;
    let mut opening = 0;
    let fence = lines.find(|line| {
        start += line.len();
        opening += 1;
        !line.trim().is_empty()
    });
    let Some(fence @ ("---" | "+++" | ";;;")) = fence.map(str::trim_end) else {
        let found = json(text)
            .transpose()
            .or_else(|| of_hexo(text))
            .transpose()?;
        let (matter, length) = found.unwrap_or_default();
        return Ok((matter, &text[length..], 1 + text[..length].lines().count()));
    };
    let mut end = start;
    for (number, line) in (opening + 1..).zip(lines) {
        if line.trim_end() == fence || fence == "---" && line.trim_end() == "..." {
            let matter = match fence {
                "+++" => toml(&text[start..end], opening),
                // JSON is also YAML, and Hexo leaves out its braces.
                ";;;" => yaml(&format!("{{{}}}", &text[start..end]), opening),
                _ => yaml(&text[start..end], opening),
            };
            return Ok((matter?, &text[end + line.len()..], number + 1));
        }
        end += line.len();
    }
    Err(unreadable(
        opening,
        format!("the front matter that starts here has no closing {fence}"),
    ))
}

/// Hugo's JSON, an object at the very start, and the length of its lines.
fn json(text: &str) -> Result<Option<(FrontMatter, usize)>, Unreadable> {
    if !regex!(r#"^\s*\{\s*"[^"\n]+"\s*:"#).is_match(text) {
        return Ok(None);
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let value = values.next().transpose().map_err(|error| {
        unreadable(
            error.line(),
            format!("the front matter is not JSON: {error}"),
        )
    })?;
    let end = values.byte_offset();
    let length = text[end..].find('\n').map_or(text.len(), |at| end + at + 1);
    Ok(Some((
        FrontMatter::of_json(&value.unwrap_or_default(), 1)?,
        length,
    )))
}

/// Hexo's, whose opening line may be longer, or missing. A heading or a rule can look the same, so it must have a key
/// that pages have.
fn of_hexo(text: &str) -> Option<Result<(FrontMatter, usize), Unreadable>> {
    let fence = regex!(r"(?m)^(---+|;;;+)[ \t]*(?:\n|\z)");
    let first = fence.find(text)?;
    let is_opening = text[..first.start()].trim().is_empty();
    let start = if is_opening { first.end() } else { 0 };
    let closing = fence.find_at(text, start)?;
    let inside = &text[start..closing.start()];
    let lines_before = text[..start].matches('\n').count();
    let has_known_key =
        regex!(r#"(?mi)^"?(?:title|date|layout|draft|published|password|permalink)"?\s*:"#)
            .is_match(inside);
    if !regex!(r#"^\s*"?[\w-]+"?\s*:"#).is_match(inside) || !has_known_key {
        return None;
    }
    let matter = if closing.as_str().starts_with(';') {
        yaml(&format!("{{{inside}}}"), lines_before)
    } else {
        yaml(inside, lines_before)
    };
    Some(matter.map(|matter| (matter, closing.end())))
}

/// What a word for yes or no means.
pub fn switch(word: &str) -> Option<bool> {
    match &*word.trim().to_lowercase() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

impl FrontMatter {
    pub fn of_json(value: &Value, line: usize) -> Result<Self, Unreadable> {
        let mut matter = Self::default();
        let mut waiting = vec![(String::new(), value)];
        while let Some((key, value)) = waiting.pop() {
            match value {
                Value::Null => {}
                Value::String(text) => matter.add(key, text, line)?,
                Value::Array(items) => {
                    for (place, item) in items.iter().enumerate() {
                        waiting.push((key_below(&key, &place.to_string(), line)?, item));
                    }
                }
                Value::Object(table) => {
                    for (name, item) in table {
                        waiting.push((key_below(&key, name, line)?, item));
                    }
                }
                other => matter.add(key, &other.to_string(), line)?,
            }
        }
        Ok(matter)
    }

    pub fn raw(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|(value, _)| value.as_str())
    }

    /// `None` if it is missing or blank.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.raw(key)
            .map(str::trim)
            .filter(|value| !value.is_empty())
    }

    pub fn switch(&self, key: &str) -> Option<bool> {
        switch(self.text(key)?)
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.switch(key) == Some(true)
    }

    /// The values of a list.
    pub fn texts(&self, key: &str) -> Vec<&str> {
        self.items(key)
            .iter()
            .filter_map(|item| self.text(item))
            .collect()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(key, (value, _))| (key.as_str(), value.as_str()))
    }

    /// The rest of each key below `key`, with its value and line.
    pub fn below(&self, key: &str) -> impl Iterator<Item = (&str, &str, usize)> {
        let prefix = format!("{key}.");
        let entries = self.0.range(prefix.clone()..);
        entries.map_while(move |(key, (value, line))| {
            Some((key.strip_prefix(&prefix)?, value.as_str(), *line))
        })
    }

    /// The keys of a list's items. One value stands for a list of one.
    pub fn items(&self, key: &str) -> Vec<String> {
        let names = self
            .below(key)
            .filter_map(|(rest, ..)| rest.split('.').next());
        let places: BTreeSet<(usize, _)> = names
            .filter_map(|name| Some((name.parse().ok()?, name)))
            .collect();
        match places.is_empty() && (self.text(key).is_some() || self.below(key).next().is_some()) {
            true => vec![key.into()],
            false => places
                .iter()
                .map(|(_, name)| format!("{key}.{name}"))
                .collect(),
        }
    }

    pub fn line(&self, key: &str) -> Option<usize> {
        self.0
            .get(key)
            .map(|(_, line)| *line)
            .or_else(|| self.below(key).map(|(.., line)| line).min())
            .filter(|line| *line != INHERITED)
    }

    /// Gives it a value, unless it has its own.
    pub fn inherit(&mut self, key: &str, value: &str) {
        // Nor is a list of its own made longer.
        let list = regex!(r"\.\d+(?:\.|$)").split(key).next().unwrap_or(key);
        if self.below(list).all(|(.., line)| line == INHERITED) {
            self.0
                .entry(key.into())
                .or_insert((value.into(), INHERITED));
        }
    }

    /// Gives each table the keys below its `<<` that it lacks, as YAML does.
    fn merge_keys(&mut self) {
        let merge = regex!(r"(^|\.)<<\.(?:\d+\.)?");
        let merged: Vec<_> = self
            .0
            .extract_if(.., |key, _| merge.is_match(key))
            .collect();
        for (key, value) in merged {
            self.0
                .entry(merge.replace_all(&key, "$1").into())
                .or_insert(value);
        }
    }

    fn add(&mut self, key: String, value: &str, line: usize) -> Result<(), Unreadable> {
        match self.0.insert(key.clone(), (value.into(), line)) {
            Some((earlier, _)) if earlier != value => Err(unreadable(
                line,
                format!("the front matter sets `{key}` twice"),
            )),
            _ if self.0.len() > MAX_ENTRIES => Err(unreadable(
                line,
                format!("the front matter has more than {MAX_ENTRIES} values"),
            )),
            _ => Ok(()),
        }
    }
}

fn key_below(parent: &str, key: &str, line: usize) -> Result<String, Unreadable> {
    if parent.len() + key.len() > MAX_KEY_BYTES {
        return Err(unreadable(
            line,
            "the front matter has a key that is too long, or is nested too deeply",
        ));
    }
    Ok(format!(
        "{parent}{}{}",
        if parent.is_empty() { "" } else { "." },
        key.to_lowercase()
    ))
}

/// What comes next in an open YAML collection.
enum Next {
    Item(usize),
    Key,
    Value(String),
}

fn yaml(text: &str, lines_before: usize) -> Result<FrontMatter, Unreadable> {
    let mut matter = FrontMatter::default();
    let mut anchors = HashMap::new();
    let mut copied = 0;
    let mut open: Vec<(String, Next)> = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            unreadable(
                lines_before + error.marker().line(),
                format!("the front matter is not YAML: {}", error.info()),
            )
        })?;
        let line = lines_before + span.start.line();
        let anchor = match &event {
            Event::Scalar { anchor_id, .. }
            | Event::SequenceStart { anchor_id, .. }
            | Event::MappingStart { anchor_id, .. } => *anchor_id,
            Event::Alias { .. } => 0,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                open.pop();
                continue;
            }
            _ => continue,
        };
        let key = match (open.last_mut(), &event) {
            (None, Event::MappingStart { .. }) => String::new(),
            (None, Event::Scalar { value, .. }) if value.is_empty() || value == "~" => continue,
            (Some((_, next @ Next::Key)), Event::Scalar { value, .. }) => {
                *next = Next::Value(value.to_string());
                continue;
            }
            (Some((parent, Next::Item(place))), _) => key_below(
                parent,
                &std::mem::replace(place, *place + 1).to_string(),
                line,
            )?,
            (Some((parent, Next::Value(name))), _) => key_below(parent, name, line)?,
            _ => {
                return Err(unreadable(
                    line,
                    "the front matter must be lines of `key: value`",
                ));
            }
        };
        if let Some((_, next @ Next::Value(_))) = open.last_mut() {
            *next = Next::Key;
        }
        if anchor != 0 {
            anchors.insert(anchor, key.clone());
        }
        match event {
            Event::Scalar {
                value,
                style: ScalarStyle::Plain { .. },
                ..
            } if matches!(&*value, "~" | "null" | "Null" | "NULL") => {}
            Event::Scalar { value, .. } => matter.add(key, &value, line)?,
            Event::SequenceStart { .. } => open.push((key, Next::Item(0))),
            Event::MappingStart { .. } => open.push((key, Next::Key)),
            Event::Alias { anchor_id, .. } => {
                let from = anchors.get(&anchor_id).map_or("", String::as_str);
                let own = matter
                    .raw(from)
                    .map(|value| (key.clone(), value.to_owned()));
                let below = matter
                    .below(from)
                    .map(|(rest, value, _)| (format!("{key}.{rest}"), value.to_owned()));
                for (key, value) in own.into_iter().chain(below).collect::<Vec<_>>() {
                    copied += key.len() + value.len();
                    if copied > MAX_COPIED_BYTES {
                        return Err(unreadable(
                            line,
                            "the front matter's anchors expand to more than 1 MiB",
                        ));
                    }
                    matter.add(key, &value, line)?;
                }
            }
            _ => {}
        }
    }
    matter.merge_keys();
    Ok(matter)
}

fn toml(text: &str, lines_before: usize) -> Result<FrontMatter, Unreadable> {
    let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |at: usize| lines_before + 1 + line_ends.partition_point(|end| *end < at);
    let table = DeTable::parse(text).map_err(|error| {
        unreadable(
            line(error.span().map_or(0, |span| span.start)),
            format!("the front matter is not TOML: {}", error.message()),
        )
    })?;
    let mut matter = FrontMatter::default();
    let mut waiting: Vec<_> = table
        .get_ref()
        .iter()
        .map(|(name, value)| (String::new(), name.get_ref().to_string(), value))
        .collect();
    while let Some((parent, name, value)) = waiting.pop() {
        let line = line(value.span().start);
        let key = key_below(&parent, &name, line)?;
        match value.get_ref() {
            DeValue::String(value) => matter.add(key, value, line)?,
            DeValue::Array(items) => waiting.extend(
                items
                    .iter()
                    .enumerate()
                    .map(|(place, item)| (key.clone(), place.to_string(), item)),
            ),
            DeValue::Table(table) => waiting.extend(
                table
                    .iter()
                    .map(|(name, value)| (key.clone(), name.get_ref().to_string(), value)),
            ),
            _ => matter.add(key, text.get(value.span()).unwrap_or_default(), line)?,
        }
    }
    Ok(matter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_line_opens_front_matter_but_a_rule_does_not() {
        let (matter, body, line) = split("----\npassword: a\n----\nBody\n").unwrap();
        assert_eq!(
            (matter.line("password"), body, line),
            (Some(2), "Body\n", 4)
        );
        assert_eq!(split("title: a\n---").unwrap().2, 3);
        for ruled in ["----\nNote: a\n----\nBody\n", "----\nBody\n"] {
            assert_eq!(split(ruled).unwrap().1, ruled);
        }
    }

    #[test]
    fn yaml_and_toml_read_alike() {
        let yaml = "---\nTitle: 3.10\nsources:\n  - &s {URL: a}\n  - *s\ndate: 2024-03-09\nnone:\n---\nBody\n";
        let toml = "\n+++\nTitle = 3.10\nsources = [{URL = 'a'}, {url = 'a'}]\ndate = 2024-03-09\n+++  \nBody\n";
        for (text, body_line) in [(yaml, 9), (toml, 7)] {
            let (matter, body, line) = split(text).unwrap();
            assert_eq!(
                (
                    matter.text("title"),
                    matter.text("date"),
                    matter.text("none")
                ),
                (Some("3.10"), Some("2024-03-09"), None)
            );
            assert_eq!(matter.items("sources"), ["sources.0", "sources.1"]);
            assert_eq!(
                (matter.text("sources.1.url"), body, line),
                (Some("a"), "Body\n", body_line)
            );
        }
        assert_eq!(
            split("---\na: {10: x, 02: y}\n---\n").unwrap().0.items("a"),
            ["a.02", "a.10"]
        );
        assert_eq!(split("---\n---\nBody").unwrap().1, "Body");
        assert_eq!(split("Body\n---\n").unwrap().1, "Body\n---\n");
    }

    #[test]
    fn a_fault_has_its_line_and_cause() {
        let mut doubling = "---\na0: &a0 [x, x]\n".to_owned();
        doubling.extend((1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)));
        for (text, line, cause) in [
            ("---\ntitle: a\n", 1, "no closing ---"),
            ("---\ntitle: a\nb: c: d\n---\n", 3, "not YAML"),
            ("+++\ntitle = 'a'\nb = \n+++\n", 3, "not TOML"),
            ("---\ntitle: a\nTitle: b\n---\n", 3, "`title` twice"),
            ("---\njust words\n---\n", 2, "key: value"),
            (&(doubling + "---\n"), 13, "more than 5000 values"),
        ] {
            let fault = split(text).unwrap_err();
            assert!(
                fault.line == line && fault.cause.contains(cause),
                "{text}: {fault:?}"
            );
        }
    }
}
