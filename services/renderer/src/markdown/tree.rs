//! The document as elements and text. Its depth is bounded, so recursion over it is safe.

use pulldown_cmark_escape::{escape_href, escape_html, escape_html_body_text};

/// The element in which the parser leaves a formula.
pub const TEX: &str = "tex";

#[derive(Debug)]
pub enum Node {
    /// A wrapped line is a `\n` in it.
    Text(String),
    Element(Element),
    /// Markup from the highlighter or the maths converter.
    Html(String),
}

#[derive(Debug, Default)]
pub struct Element {
    pub name: &'static str,
    pub attributes: Vec<(&'static str, String)>,
    pub children: Vec<Node>,
    /// Where it starts in the source.
    pub at: usize,
}

pub fn is_void(name: &str) -> bool {
    matches!(name, "br" | "col" | "hr" | "img" | "input" | "wbr")
}

pub fn is_heading(name: &str) -> bool {
    matches!(name, "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
}

pub fn is_block(name: &str) -> bool {
    is_heading(name)
        || matches!(
            name,
            "blockquote"
                | "caption"
                | "dd"
                | "details"
                | "div"
                | "dl"
                | "dt"
                | "figcaption"
                | "figure"
        )
        || matches!(
            name,
            "hr" | "li" | "ol" | "p" | "pre" | "section" | "summary" | "ul"
        )
        || matches!(
            name,
            "table" | "tbody" | "td" | "tfoot" | "th" | "thead" | "tr"
        )
}

impl Element {
    pub fn new(name: &'static str, at: usize) -> Self {
        Self {
            name,
            at,
            ..Self::default()
        }
    }

    pub fn with(mut self, attribute: &'static str, value: impl Into<String>) -> Self {
        self.set(attribute, value);
        self
    }

    pub fn holding(mut self, child: impl Into<Node>) -> Self {
        self.children.push(child.into());
        self
    }

    pub fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(name, _)| *name == attribute)
            .map(|(_, value)| value.as_str())
    }

    pub fn set(&mut self, attribute: &'static str, value: impl Into<String>) {
        self.take(attribute);
        self.attributes.push((attribute, value.into()));
    }

    pub fn take(&mut self, attribute: &str) -> Option<String> {
        let place = self
            .attributes
            .iter()
            .position(|(name, _)| *name == attribute)?;
        Some(self.attributes.remove(place).1)
    }

    pub fn push_text(&mut self, text: &str) {
        match self.children.last_mut() {
            Some(Node::Text(last)) => last.push_str(text),
            _ => self.children.push(text.to_owned().into()),
        }
    }

    /// Whether its text is shown as it was typed.
    pub fn is_literal(&self) -> bool {
        matches!(self.name, "code" | "kbd" | "pre" | "samp" | TEX)
    }

    pub fn elements(&mut self) -> impl Iterator<Item = &mut Self> {
        self.children.iter_mut().filter_map(|child| match child {
            Node::Element(element) => Some(element),
            _ => None,
        })
    }

    /// Visits every element below this one, in the order of the text.
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Self)) {
        for element in self.elements() {
            visit(element);
            element.walk(visit);
        }
    }

    /// That of an image takes in the descriptions of any images inside it.
    pub fn text(&self) -> String {
        fn gather(element: &Element, with_images: bool, text: &mut String) {
            for child in &element.children {
                match child {
                    Node::Text(more) => text.push_str(more),
                    Node::Element(image) if with_images && image.name == "img" => {
                        text.extend(image.get("alt"))
                    }
                    Node::Element(element) => gather(element, with_images, text),
                    Node::Html(_) => {}
                }
            }
            if element.name == "br" || is_block(element.name) && element.name != "pre" {
                text.push('\n');
            }
        }
        let mut text = String::new();
        gather(self, self.name == "img", &mut text);
        text
    }

    #[cfg(test)]
    pub fn inner_html(&self) -> String {
        let mut html = String::new();
        self.children
            .iter()
            .for_each(|child| child.write(&mut html).unwrap());
        html
    }

    pub fn write_start(&self, html: &mut String) -> std::fmt::Result {
        html.extend(["<", self.name]);
        for (name, value) in &self.attributes {
            html.extend([" ", name, "=\""]);
            // A fragment is spelt like the id that it leads to.
            match matches!(*name, "href" | "src") && !value.starts_with('#') {
                true => escape_href(&mut *html, value)?,
                false => escape_html(&mut *html, value)?,
            }
            html.push('"');
        }
        html.push('>');
        Ok(())
    }

    pub fn write_end(&self, html: &mut String) {
        if !is_void(self.name) {
            html.extend(["</", self.name, ">"]);
        }
        if self.name == "br" || is_block(self.name) && !matches!(self.name, "td" | "th") {
            html.push('\n');
        }
    }
}

impl Node {
    pub fn write(&self, html: &mut String) -> std::fmt::Result {
        match self {
            Self::Text(text) => escape_html_body_text(html, text),
            Self::Element(element) => {
                element.write_start(html)?;
                element
                    .children
                    .iter()
                    .try_for_each(|child| child.write(html))?;
                element.write_end(html);
                Ok(())
            }
            Self::Html(markup) => std::fmt::Write::write_str(html, markup),
        }
    }
}

impl From<Element> for Node {
    fn from(element: Element) -> Self {
        Self::Element(element)
    }
}

impl From<String> for Node {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}
