//! One piece of a generator's syntax, in whichever notation it was written.

use std::ops::Range;

use regex::regex;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Shortcode,
    /// A block that is opened by a line of its own, such as `:::tip` or `!!! note`.
    Container,
    Component,
    Html,
    /// A Nunjucks or Jinja tag. Its arguments are words.
    Template,
    /// A whole code fence.
    Fence,
    /// A whole code span that may have a shortcode in it.
    CodeSpan,
    /// Its one argument is the Markdown that it stands for.
    Literal,
    /// Its name is that of a variable, or any other expression.
    Expression,
    /// An `import` or `export`, whose arguments are the names that it binds.
    Declaration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    /// Code, which only a declaration can give a value.
    Expression(String),
    /// The file at this path.
    File(String),
    /// The text of the file at this path.
    TextOf(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum End {
    /// It holds nothing.
    #[default]
    Whole,
    /// It holds what comes before the tag that closes this pair.
    Opens(String),
    Closes(String),
    /// It holds the text up to this offset.
    At(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Tag {
    pub kind: Kind,
    /// As it was typed.
    pub name: String,
    /// Each with its name, which is empty if it has only a position.
    pub arguments: Vec<(String, Value)>,
    pub end: End,
    pub span: Range<usize>,
    /// The width of the indentation of its line.
    pub indent: usize,
    /// Whether nothing comes before it on its line.
    pub begins_line: bool,
    /// Whether it is in a block of HTML, where Markdown is not read.
    pub is_in_html: bool,
    /// The place of its closing tag in the list.
    pub closed_by: Option<usize>,
}

impl Tag {
    pub fn new(kind: Kind, name: &str) -> Self {
        Self {
            kind,
            name: name.into(),
            ..Self::default()
        }
    }

    pub fn literal(markdown: &str) -> Self {
        Self::new(Kind::Literal, "").with("", markdown)
    }

    /// An empty value is left out.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        if !value.is_empty() {
            self.arguments
                .push((name.into(), Value::Text(value.into())));
        }
        self
    }

    pub fn ending(self, end: End) -> Self {
        Self { end, ..self }
    }

    /// Its name as the tables have it: in lower case, and without a theme's folder.
    pub fn word(&self) -> String {
        let last = self.name.rsplit('/').next().unwrap_or_default();
        last.to_lowercase().replace(['-', '_'], "")
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        let found = self
            .arguments
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value)
    }

    /// The first of these arguments that it has.
    pub fn named(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.value(name)?.known())
    }

    pub fn positionals(&self) -> impl Iterator<Item = &str> {
        let unnamed = self.arguments.iter().filter(|(name, _)| name.is_empty());
        unnamed.filter_map(|(_, value)| value.known())
    }

    pub fn positional(&self, place: usize) -> Option<&str> {
        self.positionals().nth(place)
    }

    /// The argument that has one of these names, or else the one at this place.
    pub fn argument(&self, names: &[&str], place: usize) -> Option<&str> {
        self.named(names).or(self.positional(place))
    }

    /// The arguments from this place on, as one text.
    pub fn words_from(&self, place: usize) -> String {
        self.positionals().skip(place).collect::<Vec<_>>().join(" ")
    }
}

impl Value {
    fn known(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::File(text) => Some(text),
            Self::Expression(_) | Self::TextOf(_) => None,
        }
    }

    /// What a piece of JavaScript comes to, if it is a literal or names a file.
    pub fn of_script(script: &str) -> Self {
        let script = script.trim().trim_end_matches(';');
        let of_file =
            regex!(r#"^(?:require|useBaseUrl|withBase)\(\s*['"]([^'"]+)['"]\s*\)(?:\.default)?$"#);
        let text = regex!(
            r#"(?s)^(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`((?:[^`\\]|\\.)*)`|([\d.]+|true|false))$"#
        );
        if let Some(found) = of_file.captures(script) {
            return Self::of_import(&found[1]);
        }
        match text
            .captures(script)
            .and_then(|found| found.iter().skip(1).flatten().next())
        {
            Some(inside) => Self::Text(unescape(inside.as_str())),
            None => Self::Expression(script.into()),
        }
    }

    /// Bundlers give a file's text in place of its address when they are asked in one of two ways.
    pub fn of_import(specifier: &str) -> Self {
        let by_loader = specifier.rsplit_once("raw-loader!").map(|(_, path)| path);
        match by_loader.or(specifier.strip_suffix("?raw")) {
            Some(path) => Self::TextOf(path.into()),
            None => Self::File(specifier.into()),
        }
    }
}

fn unescape(text: &str) -> String {
    let unescaped =
        regex!(r"(?s)\\(.)").replace_all(text, |found: &regex::Captures<'_>| match &found[1] {
            "n" => "\n".to_owned(),
            "t" => "\t".to_owned(),
            other => other.to_owned(),
        });
    unescaped.into()
}

/// Arguments such as `one name="two words" three`.
pub fn arguments(text: &str) -> Vec<(String, Value)> {
    let argument =
        regex!(r#"(?:([\w-]+)\s*=\s*)?(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|`([^`]*)`|([^\s"]+))"#);
    let read = |found: regex::Captures<'_>| {
        let name = found.get(1).map_or("", |name| name.as_str());
        let value = found
            .iter()
            .skip(2)
            .flatten()
            .next()
            .map_or("", |value| value.as_str());
        (name.to_owned(), Value::Text(value.replace("\\\"", "\"")))
    };
    argument.captures_iter(text).map(read).collect()
}
