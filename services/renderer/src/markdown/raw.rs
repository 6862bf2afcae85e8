//! Raw HTML: what is kept, what is removed with a warning, and what was only ever text about HTML.

use std::{cell::OnceCell, collections::HashMap};

use diptych_article::validate::is_web_url;
use html5gum::{DefaultEmitter, Error, StartTag, Token, Tokenizer};

use super::{
    embeds,
    nesting::{Nesting, REMOVED, TooDeep, closes_itself},
    parse::{Chunk, RawHtml},
    report::Report,
    sanitize,
    tree::{Element, is_block, is_void},
};

/// Removed with all that they hold, which is not prose.
const ACTIVE: &str = "applet audio canvas datalist iframe math noembed noframes object script select style svg template video";
/// Removed, with their text kept.
const WRAPPERS: &str = "address article aside big body button colgroup dialog fieldset font footer form head header hgroup \
    html label legend main marquee menu meter nav noscript output picture progress search textarea title";
const EMPTY: &str = "area base col embed frame input link meta param source track";

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

pub struct Filter<'a> {
    source: &'a str,
    embed_hosts: &'a [String],
    /// Where each closing tag occurs.
    closers: OnceCell<HashMap<String, Vec<usize>>>,
}

impl RawHtml for Filter<'_> {
    fn read(
        &mut self,
        chunk: &Chunk,
        tree: &mut Nesting,
        report: &mut Report,
    ) -> Result<(), TooDeep> {
        let mut emitter = DefaultEmitter::<usize>::new_with_span();
        emitter.naively_switch_states(true);
        let typed = |start: usize, end: usize| chunk.html.get(start..end).unwrap_or_default();
        let mut last_markup = 0;
        for token in Tokenizer::new_with_emitter(chunk.html.as_str(), emitter).flatten() {
            match token {
                Token::String(text) => tree.text(&String::from_utf8_lossy(&text)),
                Token::StartTag(tag) => {
                    last_markup = tag.span.end;
                    self.start(
                        &tag,
                        typed(tag.span.start, tag.span.end),
                        chunk,
                        tree,
                        report,
                    )?;
                }
                Token::EndTag(tag) => {
                    last_markup = tag.span.end;
                    let name = String::from_utf8_lossy(&tag.name);
                    let typed = typed(tag.span.start, tag.span.end);
                    let is_html = sanitize::element(&name).is_some()
                        || [ACTIVE, WRAPPERS, EMPTY]
                            .iter()
                            .any(|list| is_in(list, &name));
                    if is_component(typed) || !tree.close_raw(&name) && !is_html {
                        tree.text(typed);
                    }
                }
                Token::Comment(comment)
                    if typed(comment.span.start, comment.span.end).starts_with("<!--") => {}
                Token::Comment(other) => tree.text(typed(other.span.start, other.span.end)),
                Token::Doctype(other) => tree.text(typed(other.span.start, other.span.end)),
                Token::ProcessingInstruction(other) => {
                    tree.text(typed(other.span.start, other.span.end))
                }
                Token::Error(error) if matches!(*error, Error::EofInTag | Error::EofInComment) => {
                    let start =
                        last_markup + typed(last_markup, chunk.html.len()).find('<').unwrap_or(0);
                    report.warn(
                        chunk.at(start),
                        "removed_element",
                        "has a tag or comment that never ends; the rest of its block is removed"
                            .into(),
                    );
                }
                Token::Error(_) => {}
            }
        }
        if chunk.is_block {
            tree.stop_removing();
        }
        Ok(())
    }
}

/// `<Table>` and `<Input />` are types or components. `<TABLE>` and `<Br>` are HTML.
fn is_component(typed: &str) -> bool {
    let name = typed
        .trim_start_matches(['<', '/'])
        .split(|c: char| !c.is_ascii_alphanumeric())
        .next()
        .unwrap_or_default();
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.contains(|c: char| c.is_ascii_lowercase())
        && name != "Br"
}

impl<'a> Filter<'a> {
    pub fn new(source: &'a str, embed_hosts: &'a [String]) -> Self {
        Self {
            source,
            embed_hosts,
            closers: OnceCell::new(),
        }
    }

    fn is_closed(&self, name: &str, from: usize, before: usize) -> bool {
        let closers = self.closers.get_or_init(|| {
            let mut closers: HashMap<_, Vec<_>> = HashMap::new();
            for (at, _) in self.source.match_indices("</") {
                let name = self.source[at + 2..]
                    .split(|c: char| !c.is_ascii_alphanumeric())
                    .next()
                    .unwrap_or_default();
                closers
                    .entry(name.to_ascii_lowercase())
                    .or_default()
                    .push(at);
            }
            closers
        });
        let next = closers
            .get(name)
            .and_then(|places| places.get(places.partition_point(|at| *at < from)));
        next.is_some_and(|at| *at < before)
    }

    /// What stands in the place of an element that is not kept as it is: a frame that the site allows, or a link.
    fn replacement(
        &self,
        tag: &StartTag<usize>,
        name: &str,
        at: usize,
        report: &mut Report,
    ) -> Option<Element> {
        let source = tag
            .attributes
            .get(&b"src"[..])
            .map(|url| String::from_utf8_lossy(url).into_owned());
        let source = source.map(|url| {
            if url.starts_with("//") {
                format!("https:{url}")
            } else {
                url
            }
        });
        let link = source.filter(|url| is_web_url(url) && is_in("audio embed iframe video", name));
        let frame = link
            .as_ref()
            .filter(|_| name == "iframe")
            .and_then(|url| embeds::frame(tag, url, self.embed_hosts, at));
        if frame.is_some() {
            return frame;
        }
        let instead = if link.is_some() {
            "becomes a link"
        } else {
            "is removed"
        };
        report.warn(
            at,
            "removed_element",
            format!("has <{name}>, which {instead}"),
        );
        link.map(|url| Element::new("a", at).with("href", &url).holding(url))
    }

    fn start(
        &self,
        tag: &StartTag<usize>,
        typed: &str,
        chunk: &Chunk,
        tree: &mut Nesting,
        report: &mut Report,
    ) -> Result<(), TooDeep> {
        let name = String::from_utf8_lossy(&tag.name).into_owned();
        let at = chunk.at(tag.span.start);
        let closed = self.is_closed(&name, at, chunk.end);
        // In a sentence, a bare tag that nothing closes is being talked about: "the <title> of a page".
        let is_bare = tag.attributes.is_empty() && !closed && !is_void(&name);
        let is_prose = is_component(typed)
            || !chunk.is_block && is_bare && !(closes_itself(&name) && typed.contains(&name));
        match sanitize::element(&name) {
            _ if is_prose => tree.text(typed),
            Some(kept) => {
                let mut element = attributes(Element::new(kept, at), tag, report);
                // A parser that repairs misnested tags copies inline ones, id and all.
                if let Some(id) = (!is_block(kept) && kept != "span")
                    .then(|| element.take("id"))
                    .flatten()
                {
                    tree.push(Element::new("span", at).with("id", id));
                }
                if is_void(kept) || tag.self_closing {
                    tree.push(element);
                } else {
                    tree.open(element, Some(name))?;
                }
            }
            None if [ACTIVE, WRAPPERS, EMPTY]
                .iter()
                .any(|list| is_in(list, &name)) =>
            {
                if let Some(instead) = self.replacement(tag, &name, at, report) {
                    tree.push(instead);
                }
                if closed && is_in(ACTIVE, &name) {
                    tree.open(Element::new(REMOVED, at), Some(name))?;
                }
            }
            None => tree.text(typed),
        }
        Ok(())
    }
}

fn attributes(mut element: Element, tag: &StartTag<usize>, report: &mut Report) -> Element {
    if tag.name.as_slice() == b"center" {
        element.set("class", "align-center");
    }
    for (name, value) in &tag.attributes {
        let name = String::from_utf8_lossy(name);
        let value = String::from_utf8_lossy(value);
        match (&*name, sanitize::attribute(element.name, &name)) {
            (_, Some(kept)) => element.set(kept, value),
            ("name", _) if element.name == "a" && element.get("id").is_none() => {
                element.set("id", value)
            }
            ("align", _) if is_block(element.name) && is_in("left center right", &value) => {
                element.set("class", format!("align-{value}"))
            }
            _ => report.warn(
                element.at,
                "removed_attribute",
                format!("has `{name:.40}` on <{}>, which is removed", element.name),
            ),
        }
    }
    element
}
