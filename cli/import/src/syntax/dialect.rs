//! What a generator adds to Markdown.

use super::Anchors;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    /// Hugo's `{{< name >}}`.
    Shortcodes,
    /// They count in code too.
    ShortcodesInCode,
    /// `:::tip`.
    Containers,
    /// `<Name>`, in JSX or Vue.
    Components,
    /// `import` lines, `{/* comments */}` and Markdown inside any HTML element.
    Mdx,
    /// Every `{…}` is an expression, and no indentation makes code.
    StrictMdx,
    /// `{{ values }}`, `<script>`, `<<<` and `<!--@include: -->`.
    Vue,
    /// `{% name %}` and `{{ values }}`, in Nunjucks or Jinja.
    Templates,
    /// The blocks, snippets and inline marks of Python-Markdown, PyMdown and Material.
    PyMdown,
    /// `{.class #id}` after a heading, link, image or block.
    Attributes,
    /// `\(x\)` and `\[x\]`.
    BracketedTex,
    /// `:tada:`.
    Emoji,
    /// Every line of a paragraph ends in a break.
    Breaks,
    /// A term, and below it `: its definition`.
    DefinitionLists,
    /// `H~2~O`.
    Subscripts,
    /// `x^2^`.
    Superscripts,
    /// `[text][target]`, with a target that the page does not define.
    CrossReferences,
    /// The words after a fence's language are its title.
    BareTitles,
}

#[derive(Clone, Debug, Default)]
pub struct Dialect {
    features: Vec<Feature>,
    pub anchors: Anchors,
    /// What encloses attributes, if a site has chosen something other than braces.
    pub attribute_marks: Option<(String, String)>,
    /// The files that every page ends with.
    pub appended: Vec<String>,
}

impl Dialect {
    pub fn new(features: &[Feature], anchors: Anchors) -> Self {
        Self {
            features: features.to_vec(),
            anchors,
            ..Self::default()
        }
    }

    pub fn with(mut self, feature: Feature, is_on: bool) -> Self {
        self.features.extend(is_on.then_some(feature));
        self
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
}
