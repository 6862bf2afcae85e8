//! The ways in which generators write a tag. Each is a function that reads one at the cursor.

mod blocks;
mod enclosed;
mod hugo;
mod inline;
mod jsx;
mod snippets;
mod templates;

pub use snippets::{include_on, with_appended};

pub use self::enclosed::{describe_tabs, verbatim_length};
use super::{Dialect, Feature, scan::Cursor, tag::Tag};

/// Each has its length.
pub enum Found {
    Tag(Tag, usize),
    /// Text in which no tag is looked for.
    Text(usize),
}

type Notation = fn(&Cursor<'_>) -> Option<Found>;

/// Each with the features that bring it. The first that reads something wins.
const NOTATIONS: [(&[Feature], Notation); 20] = [
    (&[Feature::Shortcodes], hugo::shortcode),
    (&[Feature::Shortcodes], hugo::code_span),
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

/// Those of one dialect.
pub struct Notations(Vec<Notation>);

impl Notations {
    pub fn of(dialect: &Dialect) -> Self {
        let own = NOTATIONS
            .iter()
            .filter(|(features, _)| features.iter().any(|feature| dialect.has(*feature)));
        Self(own.map(|(_, notation)| *notation).collect())
    }

    pub fn find(&self, cursor: &Cursor<'_>) -> Option<Found> {
        let found = self.0.iter().find_map(|notation| notation(cursor));
        found.or_else(|| inline::comment(cursor))
    }
}
