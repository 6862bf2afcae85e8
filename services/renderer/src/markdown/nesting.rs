//! The elements that are open while a document is read.
//!
//! Raw HTML can close only what raw HTML opened, and whatever it leaves open ends with the Markdown
//! around it. The result is a tree that an HTML parser reads back without rearranging it: repairs
//! there can multiply elements, and take time that grows with the square of the depth.

use diptych_article::limits;

use super::tree::{Element, Node, is_block};

/// The name of an element that is read, and then left out with all that it holds.
pub const REMOVED: &str = "removed";

#[derive(Debug)]
pub struct TooDeep {
    pub at: usize,
}

struct Frame {
    element: Element,
    /// The tag that opened it, if raw HTML did. Empty if it was only implied.
    tag: Option<String>,
    /// The element's closing tag came while Markdown was open inside it.
    closed: bool,
    depth: usize,
}

#[derive(Default)]
pub struct Nesting {
    root: Element,
    open: Vec<Frame>,
}

/// The parents that an element must have one of.
fn parents(name: &str) -> &'static [&'static str] {
    match name {
        "li" => &["ul", "ol"],
        "dd" | "dt" => &["dl"],
        "td" | "th" => &["tr"],
        "tr" => &["table", "thead", "tbody", "tfoot"],
        "caption" | "thead" | "tbody" | "tfoot" => &["table"],
        "rp" | "rt" => &["ruby"],
        _ => &[],
    }
}

/// Whether HTML lets its closing tag be left out.
pub fn closes_itself(name: &str) -> bool {
    name == "p" || !parents(name).is_empty()
}

impl Nesting {
    fn top(&mut self) -> &mut Element {
        self.open
            .last_mut()
            .map_or(&mut self.root, |frame| &mut frame.element)
    }

    pub fn text(&mut self, text: &str) {
        if !text.trim_ascii().is_empty() {
            self.make_room_for("");
        }
        self.top().push_text(text);
    }

    pub fn push(&mut self, node: impl Into<Node>) {
        let mut node = node.into();
        if let Node::Element(element) = &mut node {
            self.fit(element);
        }
        self.top().children.push(node);
    }

    pub fn open(&mut self, mut element: Element, tag: Option<String>) -> Result<(), TooDeep> {
        if tag.is_some() {
            self.close_implied_by(element.name);
        }
        self.fit(&mut element);
        // A level is what an author would count: a list's item, and not the list and its paragraph too.
        let is_level = tag.is_some()
            || !is_block(element.name)
            || matches!(element.name, "blockquote" | "li" | "table" | "div");
        let at = element.at;
        let depth = self.depth() + usize::from(is_level);
        self.open.push(Frame {
            element,
            tag,
            closed: false,
            depth,
        });
        if depth > limits::NESTING.maximum {
            Err(TooDeep { at })
        } else {
            Ok(())
        }
    }

    fn depth(&self) -> usize {
        self.open.last().map_or(0, |frame| frame.depth)
    }

    /// The raw elements that were opened since the last Markdown one, innermost first, with their places.
    fn raw(&self) -> impl Iterator<Item = (usize, &Frame)> {
        self.open
            .iter()
            .enumerate()
            .rev()
            .take_while(|(_, frame)| frame.tag.is_some())
    }

    /// A second `<li>` ends the first, and any block ends a `<p>`.
    fn close_implied_by(&mut self, name: &str) {
        let is_barrier = |open: &str| matches!(open, "table" | "ul" | "ol" | "dl");
        let found = self
            .raw()
            .map(|(place, frame)| (place, frame.element.name))
            .find_map(|(place, open)| match open {
                _ if parents(name).contains(&open) => Some(Some(place + 1)),
                "p" if is_block(name) && parents(name).is_empty() => Some(Some(place)),
                "a" if name == "a" => Some(Some(place)),
                _ => is_barrier(open).then_some(None),
            });
        if let Some(Some(place)) = found {
            self.close_from(place);
        }
    }

    fn fit(&mut self, element: &mut Element) {
        self.make_room_for(element.name);
        let allowed = parents(element.name);
        let parent = self.top().name;
        let in_link =
            element.name == "a" && self.open.iter().any(|frame| frame.element.name == "a");
        if in_link || !allowed.is_empty() && !allowed.contains(&parent) {
            element.name = if is_block(element.name) {
                "div"
            } else {
                "span"
            };
            element.take("href");
        }
        if is_block(element.name) {
            let paragraphs = self
                .open
                .iter_mut()
                .filter(|frame| frame.element.name == "p");
            paragraphs.for_each(|frame| frame.element.name = "div");
        }
    }

    /// What stands directly in a table is given a row and a cell.
    fn make_room_for(&mut self, name: &str) {
        for implied in ["tr", "td"] {
            let parent = self.top().name;
            if parents(implied).contains(&parent) && !parents(name).contains(&parent) {
                let element = Element::new(implied, self.top().at);
                let depth = self.depth();
                self.open.push(Frame {
                    element,
                    tag: Some(String::new()),
                    closed: false,
                    depth,
                });
            }
        }
    }

    /// A closing tag that matches nothing does nothing, and answers false.
    pub fn close_raw(&mut self, tag: &str) -> bool {
        let Some(place) = self
            .open
            .iter()
            .rposition(|frame| frame.tag.as_deref() == Some(tag) && !frame.closed)
        else {
            return false;
        };
        self.open[place].closed = true;
        self.settle();
        true
    }

    pub fn close_markdown(&mut self) {
        if let Some(place) = self.open.iter().rposition(|frame| frame.tag.is_none()) {
            self.close_from(place);
            self.settle();
        }
    }

    /// Ends what a block of raw HTML was leaving out.
    pub fn stop_removing(&mut self) {
        if let Some((place, _)) = self
            .raw()
            .filter(|(_, frame)| frame.element.name == REMOVED)
            .last()
        {
            self.close_from(place);
        }
    }

    fn settle(&mut self) {
        if let Some((place, _)) = self.raw().filter(|(_, frame)| frame.closed).last() {
            self.close_from(place);
        }
    }

    fn close_from(&mut self, place: usize) {
        while self.open.len() > place
            && let Some(Frame { mut element, .. }) = self.open.pop()
        {
            if element.name == "img" {
                element.set("alt", element.text().replace('\n', " "));
                element.children.clear();
            }
            if element.name != REMOVED {
                self.top().children.push(element.into());
            }
        }
    }

    /// The raw elements that should have been closed by now, with their places in the source.
    pub fn unclosed(&self) -> impl Iterator<Item = (&str, usize)> {
        let open = self
            .raw()
            .filter(|(_, frame)| !frame.closed && !closes_itself(frame.element.name));
        open.filter_map(|(_, frame)| {
            Some((
                frame.tag.as_deref().filter(|tag| !closes_itself(tag))?,
                frame.element.at,
            ))
        })
    }

    pub fn finish(mut self) -> Element {
        self.close_from(0);
        self.root
    }
}
