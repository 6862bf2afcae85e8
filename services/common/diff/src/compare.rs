//! What differs between two versions of an article: by line first, and then by word or Chinese character.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use diptych_article::{Details, Draft, Fields, Tag, text::pieces};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// How long a comparison may take. The rest is then shown as replaced, in larger pieces.
pub const BUDGET: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SpanKind {
    Same,
    Removed,
    Added,
}

pub type Spans = Vec<(SpanKind, String)>;

pub struct Difference {
    pub field: String,
    pub spans: Spans,
    /// The budget ran out before the field had been compared to its end.
    pub is_coarse: bool,
}

/// The fields that differ, by path.
pub fn compare(old: &Draft, new: &Draft) -> Vec<Difference> {
    let mut sides = BTreeMap::<_, [String; 2]>::new();
    let deadline = Instant::now() + BUDGET;
    for (side, draft) in [old, new].into_iter().enumerate() {
        for (field, text) in fields(draft) {
            sides.entry(field).or_default()[side] = text;
        }
    }
    let differing = sides.into_iter().filter(|(_, [old, new])| old != new);
    differing
        .map(|((_, field), [old, new])| {
            let spans = spans(&old, &new, deadline);
            Difference {
                field,
                spans,
                is_coarse: Instant::now() > deadline,
            }
        })
        .collect()
}

/// One field as a comparison shows it.
pub(crate) fn text_of(draft: &Draft, path: &str) -> String {
    let found = fields(draft)
        .into_iter()
        .find(|((_, field), _)| field == path);
    found.map(|(_, text)| text).unwrap_or_default()
}

/// Each is keyed for the order in which an editor reads them.
fn fields(draft: &Draft) -> Vec<((String, String), String)> {
    let shared = |field: String, text: &str| ((String::new(), field), text.to_owned());
    let mut fields = vec![
        shared("topic.slug".into(), &draft.topic.slug),
        shared("date".into(), draft.date.as_deref().unwrap_or_default()),
    ];
    fields.extend(
        details(&draft.details).map(|(name, text)| shared(format!("details.{name}"), &text)),
    );
    fields.extend(
        draft
            .topic
            .names
            .iter()
            .map(|(locale, name)| shared(format!("topic.names.{locale}"), name)),
    );
    for (locale, edition) in &draft.editions {
        let own = [
            ("title", edition.title.clone()),
            ("description", edition.description.clone()),
            ("markdown", edition.markdown.replace("\r\n", "\n")),
            (
                "sources",
                edition
                    .sources
                    .iter()
                    .map(|source| format!("{} <{}>\n", source.title, source.url))
                    .collect(),
            ),
            ("aliases", edition.aliases.join("\n")),
            ("details.path", edition.details.path.clone()),
            ("details.navTitle", edition.details.nav_title.clone()),
            ("details.fields", lines(&edition.details.fields)),
        ];
        let keyed = |(place, (name, text))| {
            (
                (
                    format!("{locale} {place}"),
                    format!("editions.{locale}.{name}"),
                ),
                text,
            )
        };
        fields.extend(own.into_iter().enumerate().map(keyed));
    }
    fields
}

fn lines(fields: &Fields) -> String {
    fields
        .iter()
        .map(|(name, value)| format!("{name}: {value}\n"))
        .collect()
}

/// A detail that is not set is empty text.
fn details(details: &Details) -> [(&'static str, String); 11] {
    let tag = |tag: &Tag| {
        format!(
            "{}: {}\n",
            tag.slug,
            Vec::from_iter(tag.names.values().cloned()).join(", ")
        )
    };
    let unless_default =
        |is_default: bool, text: String| if is_default { String::new() } else { text };
    [
        ("kind", details.kind.clone()),
        ("parent", details.parent.clone()),
        (
            "order",
            unless_default(details.order == 0, details.order.to_string()),
        ),
        (
            "unlisted",
            unless_default(!details.unlisted, details.unlisted.to_string()),
        ),
        ("tags", details.tags.iter().map(tag).collect()),
        (
            "authors",
            details
                .authors
                .iter()
                .map(|author| format!("{} <{}>\n", author.name, author.url))
                .collect(),
        ),
        ("cover", details.cover.clone()),
        ("fields", lines(&details.fields)),
        ("locales", details.locales.join(" ")),
        ("lead", details.lead.clone()),
        ("replaces", details.replaces.join(" ")),
    ]
}

pub fn spans(old: &str, new: &str, deadline: Instant) -> Spans {
    let mut spans = Spans::new();
    let mut add = |kind: SpanKind, parts: &[&str]| match spans.last_mut() {
        _ if parts.is_empty() => {}
        Some((last, text)) if *last == kind => text.extend(parts.iter().copied()),
        _ => spans.push((kind, parts.concat())),
    };
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    for lines in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline)) {
        if lines.tag() == DiffTag::Equal {
            add(SpanKind::Same, &old[lines.old_range()]);
            continue;
        }
        let [old, new] = [&old[lines.old_range()], &new[lines.new_range()]].map(|lines| {
            lines
                .iter()
                .flat_map(|line| pieces(line))
                .map(|(_, piece)| piece)
                .collect::<Vec<_>>()
        });
        for words in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline)) {
            if words.tag() == DiffTag::Equal {
                add(SpanKind::Same, &old[words.old_range()]);
            } else {
                add(SpanKind::Removed, &old[words.old_range()]);
                add(SpanKind::Added, &new[words.new_range()]);
            }
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::{SpanKind::*, *};

    #[test]
    fn chinese_differs_by_character_and_english_by_word() {
        let found = spans(
            "一\n水温八十度 for green tea\n",
            "一\n水温九十度 for greener tea\n",
            Instant::now() + 60 * BUDGET,
        );
        let expected = [
            (Same, "一\n水温"),
            (Removed, "八"),
            (Added, "九"),
            (Same, "十度 for "),
            (Removed, "green"),
            (Added, "greener"),
            (Same, " tea\n"),
        ];
        assert_eq!(found, expected.map(|(kind, text)| (kind, text.to_owned())));
    }
}
