//! The ways in which generators write a tag. Each is a function that reads one at the cursor.

mod blocks;
mod hugo;
mod inline;
mod jsx;
mod snippets;
mod templates;

pub use snippets::include_on;

pub use self::jsx::label_tabs;
use super::{Feature, scan::Cursor, tag::Tag};

/// Each has its length.
pub enum Found {
    Tag(Tag, usize),
    /// Text in which no tag is looked for.
    Text(usize),
}

type Notation = fn(&Cursor<'_>) -> Option<Found>;

/// Each with the features that bring it. The first that reads something wins.
const NOTATIONS: [(&[Feature], Notation); 19] = [
    (&[Feature::Shortcodes], hugo::shortcode),
    (&[Feature::Vue], snippets::of_vitepress),
    (&[Feature::PyMdown], snippets::of_pymdown),
    (&[Feature::Containers], blocks::colons),
    (&[Feature::PyMdown], blocks::slashes),
    (&[Feature::PyMdown], blocks::indented),
    (&[Feature::Templates], templates::tag),
    (&[Feature::Templates], templates::tab_comment),
    (&[Feature::Templates, Feature::Vue], templates::variable),
    (&[Feature::Attributes], inline::attributes),
    (&[Feature::Mdx], jsx::declaration),
    (&[Feature::Mdx], jsx::expression),
    (&[Feature::Components, Feature::PyMdown], jsx::element),
    (&[Feature::PyMdown], inline::pymdown),
    (&[Feature::Vue, Feature::PyMdown], inline::outline),
    (&[Feature::BracketedTex], inline::tex),
    (&[Feature::Subscripts], inline::subscript),
    (&[Feature::Superscripts], inline::superscript),
    (&[Feature::Emoji], inline::emoji),
];

pub fn find(cursor: &Cursor<'_>) -> Option<Found> {
    NOTATIONS
        .iter()
        .filter(|(features, _)| features.iter().any(|feature| cursor.dialect.has(*feature)))
        .find_map(|(_, notation)| notation(cursor))
        .or_else(|| inline::comment(cursor))
}
