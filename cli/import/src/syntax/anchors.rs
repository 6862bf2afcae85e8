//! Headings keep the ids that the old site gave them, so that links to them still work.

use std::collections::HashMap;

use diptych_renderer::markdown::id_for;
use icu_normalizer::DecomposingNormalizerBorrowed;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::regex;

use super::escape;

/// How a generator makes an id from a heading.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Anchors {
    /// As the renderer does.
    #[default]
    GitHub,
    VitePress,
    /// Python-Markdown's own, which leaves out all but ASCII.
    PythonAscii,
    PythonUnicode,
    Hexo,
}

impl Anchors {
    pub fn id(self, text: &str) -> String {
        let decomposed = DecomposingNormalizerBorrowed::new_nfkd().normalize(text);
        let hyphenated = |text: &str| {
            let unaccented = regex!(r"[\u0300-\u036f]").replace_all(text, "");
            let separated =
                regex!(r#"[\s~`!@#$%^&*()_+=\[\]{}|\\;:"'<>,.?/-]+"#).replace_all(&unaccented, "-");
            separated.trim_matches('-').to_owned()
        };
        let python = |text: &str| {
            let words = regex!(r"[^\w\s-]")
                .replace_all(text, "")
                .trim()
                .to_lowercase();
            regex!(r"[-\s]+").replace_all(&words, "-").into_owned()
        };
        match self {
            Self::GitHub => id_for(text),
            Self::VitePress => {
                let id = hyphenated(&decomposed.replace(['“', '”', '‘', '’'], " ")).to_lowercase();
                regex!("^[0-9]").replace(&id, "_$0").into()
            }
            Self::PythonAscii => python(&decomposed.replace(|c: char| !c.is_ascii(), "")),
            Self::PythonUnicode => python(text),
            Self::Hexo => hyphenated(&DecomposingNormalizerBorrowed::new_nfd().normalize(text)),
        }
    }

    /// The id of a heading that comes after `earlier` others with the same one.
    fn numbered(self, id: String, earlier: usize) -> String {
        match self {
            Self::PythonAscii | Self::PythonUnicode if id.is_empty() => format!("_{}", earlier + 1),
            _ if earlier == 0 => id,
            Self::PythonAscii | Self::PythonUnicode => format!("{id}_{earlier}"),
            _ => format!("{id}-{earlier}"),
        }
    }
}

/// States the id of each heading that the renderer would give another. Keeps every line where it was.
pub fn keep(markdown: &str, anchors: Anchors) -> String {
    if anchors == Anchors::GitHub {
        return markdown.into();
    }
    let mut kept = String::new();
    let mut copied = 0;
    let mut uses = HashMap::<String, usize>::new();
    let mut heading = None::<(String, usize)>;
    for (event, range) in
        Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        match (event, &mut heading) {
            (Event::Start(Tag::Heading { .. }), _) => heading = Some((String::new(), range.start)),
            (Event::End(TagEnd::Heading(_)), _) => {
                let (text, end) = heading.take().unwrap_or_default();
                if text.trim().is_empty() || regex!(r"\{[: ]*#[^{}]+\}\s*$").is_match(&text) {
                    continue;
                }
                let plain = anchors.id(&text);
                let earlier = uses.entry(plain.clone()).or_default();
                let id = anchors.numbered(plain, *earlier);
                *earlier += 1;
                if !id.is_empty() && id != id_for(&text) {
                    kept.extend([&markdown[copied..end], " {#", &escape(&id), "}"]);
                    copied = end;
                }
            }
            (event, Some((text, end))) => {
                if let Event::Text(words) | Event::Code(words) = event {
                    text.push_str(&words);
                }
                *end = range.end.max(*end);
            }
            _ => {}
        }
    }
    kept + &markdown[copied..]
}
