//! Chinese and Japanese are written without spaces, so the end of a line must not become one.

use diptych_article::script::is_unspaced;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::tree::{Element, Node, is_block};

const INDENT: char = '\u{3000}';

/// Whether CommonMark counts this as punctuation, which includes symbols.
pub fn is_punctuation(c: char) -> bool {
    match c.is_ascii() {
        true => c.is_ascii_punctuation(),
        false => matches!(
            c.general_category_group(),
            GeneralCategoryGroup::Punctuation | GeneralCategoryGroup::Symbol
        ),
    }
}

/// Between Chinese and a Latin word the space stays, as most authors would type one.
fn needs_no_space(before: char, after: char) -> bool {
    let joins = |own: char, other: char| {
        is_unspaced(own) && (is_punctuation(own) || is_unspaced(other) || "“”‘’…—·".contains(other))
    };
    joins(before, after) || joins(after, before)
}

/// The first or last character that a node shows, within one line.
fn edge(node: &Node, last: bool) -> Option<char> {
    match node {
        Node::Text(text) if last => text.chars().next_back(),
        Node::Text(text) => text.chars().next(),
        Node::Element(inner) if !is_block(inner.name) => edge(
            if last {
                inner.children.last()
            } else {
                inner.children.first()
            }?,
            last,
        ),
        _ => None,
    }
}

pub fn join_wrapped_lines(element: &mut Element) {
    if element.is_literal() {
        return;
    }
    element.elements().for_each(join_wrapped_lines);
    let mut rest = std::mem::take(&mut element.children).into_iter().peekable();
    while let Some(node) = rest.next() {
        match node {
            Node::Text(text)
                if text.contains('\n') && !text.trim_ascii().is_empty() || text == "\n" =>
            {
                join(
                    element,
                    &text,
                    rest.peek().and_then(|next| edge(next, false)),
                );
            }
            other => element.children.push(other),
        }
    }
}

/// Adds `text` to `element`. `following` is the first character after it.
fn join(element: &mut Element, text: &str, following: Option<char>) {
    let mut lines = text.split('\n').peekable();
    let mut is_joined = false;
    while let Some(line) = lines.next() {
        let line = if is_joined {
            line.trim_ascii_start()
        } else {
            line
        };
        if !line.is_empty() {
            element.push_text(line);
        }
        let Some(next) = lines.peek() else { break };
        let before = element.children.last().and_then(|last| edge(last, true));
        let after = next
            .trim_ascii_start()
            .chars()
            .next()
            .or(following.filter(|_| next.is_empty()));
        is_joined = before
            .zip(after)
            .is_some_and(|(before, after)| needs_no_space(before, after));
        // An indented line is a new paragraph to its author.
        if after == Some(INDENT) && before.is_some_and(|before| before != '\n') {
            element.children.push(Element::new("br", element.at).into());
        } else if !is_joined {
            element.push_text("\n");
        }
    }
}
