//! Footnotes are numbered in the order of their references, and gathered at the end.

use std::collections::HashMap;

use super::{
    headings::Ids,
    report::Report,
    tree::{Element, Node},
};

/// The attributes in which the parser leaves a label.
pub const REFERENCE: &str = "footnote-reference";
pub const NOTE: &str = "footnote";

struct Numbered {
    number: usize,
    note_id: String,
    reference_id: String,
}

pub fn apply(root: &mut Element, ids: &mut Ids, report: &mut Report) {
    let mut numbered = HashMap::new();
    root.walk(&mut |element| {
        let Some(label) = element.take(REFERENCE) else {
            return;
        };
        let number = numbered.len() + 1;
        let Numbered {
            number, note_id, ..
        } = numbered.entry(label.to_lowercase()).or_insert_with(|| {
            let note_id = ids.claim(&format!("fn-{number}"));
            let reference_id = ids.claim(&format!("fnref-{number}"));
            element.set("id", &reference_id);
            Numbered {
                number,
                note_id,
                reference_id,
            }
        });
        let link = Element::new("a", element.at)
            .with("href", format!("#{note_id}"))
            .holding(number.to_string());
        element.children.push(link.into());
    });

    let mut notes = Vec::new();
    take_notes(root, &mut notes);
    notes.sort_by_key(|note| note.at);
    let mut items = Vec::new();
    for mut note in notes {
        let label = note.take(NOTE).unwrap_or_default();
        note.name = "li";
        let Some(Numbered {
            number,
            note_id,
            reference_id,
        }) = numbered.remove(&label.to_lowercase())
        else {
            report.warn(
                note.at,
                "unused_footnote",
                format!("has the footnote \"{label:.40}\", which nothing refers to"),
            );
            items.push((usize::MAX, note));
            continue;
        };
        let back = Element::new("a", note.at)
            .with("href", format!("#{reference_id}"))
            .with("class", "footnote-back");
        let last = match note.children.last_mut() {
            Some(Node::Element(last)) if last.name == "p" => last,
            _ => &mut note,
        };
        last.push_text(" ");
        last.children
            .push(back.holding("↩\u{fe0e}".to_owned()).into());
        items.push((number, note.with("id", note_id)));
    }
    items.sort_by_key(|(number, _)| *number);
    if !items.is_empty() {
        let list = Element {
            children: items.into_iter().map(|(_, item)| item.into()).collect(),
            ..Element::new("ol", 0)
        };
        root.children.push(
            Element::new("section", 0)
                .with("class", "footnotes")
                .holding(list)
                .into(),
        );
    }
}

fn take_notes(element: &mut Element, notes: &mut Vec<Element>) {
    element
        .elements()
        .for_each(|inner| take_notes(inner, notes));
    for node in element.children.extract_if(
        ..,
        |node| matches!(node, Node::Element(inner) if inner.get(NOTE).is_some()),
    ) {
        if let Node::Element(note) = node {
            notes.push(note);
        }
    }
}
