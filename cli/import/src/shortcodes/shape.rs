//! What a family of shortcodes answers with.

/// Looks a name up in the front matter.
pub type Params<'a> = dyn Fn(&str) -> Option<&'a str> + 'a;

/// What a shortcode becomes.
pub enum Shape {
    /// This text, in the place of the tag.
    Text(String),
    /// What it holds, as a block between these lines, with `prefix` before each.
    Block {
        before: Vec<String>,
        prefix: &'static str,
        after: Vec<String>,
    },
    /// Nothing, and what it holds goes too.
    Hidden,
    /// What it holds, with this warning.
    Lost(String),
}

/// Text from an argument, for a place where Markdown is read.
pub fn escape(text: &str) -> String {
    let escaped = |c: char| {
        [
            "\\[]<>*_`&".contains(c).then_some('\\'),
            Some(if c == '\n' { ' ' } else { c }),
        ]
    };
    text.chars().flat_map(escaped).flatten().collect()
}
