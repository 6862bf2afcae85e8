//! Markdown to sanitized HTML.
//!
//! Markdown and raw HTML are read into one tree, of bounded depth, so that each rule about headings,
//! links or images exists once. The tree is then written out and given to ammonia, which trusts none of it.

mod attributes;
mod autolink;
mod callouts;
mod cjk;
mod code;
mod controls;
mod diagrams;
mod dollars;
mod embeds;
mod emphasis;
mod first_paragraph;
mod footnotes;
mod headings;
mod labels;
mod layout;
mod legacy;
mod links;
mod math;
mod nesting;
mod parse;
mod pieces;
mod raw;
mod report;
mod sanitize;
mod tabs;
mod tree;

#[cfg(test)]
mod commonmark;

use std::{borrow::Cow, collections::BTreeMap};

use diptych_article::{Body, Digest, Locale, Media, Site, limits, script};
pub use first_paragraph::first_paragraph;
pub use headings::id_for;
pub use labels::LABELS;
pub use legacy::with_layout;
pub use report::{Link, PathLink, Report};
use tokio_util::sync::CancellationToken;

use self::{nesting::TooDeep, parse::RawHtml};

/// The first byte of U+0080 to U+00BF.
const LATIN_1_SIGN: u8 = 0xc2;

pub struct Context<'a> {
    pub site: &'a Site,
    pub locale: &'a Locale,
    /// The uploaded files that the text may refer to.
    pub media: &'a BTreeMap<Digest, Media>,
}

pub struct Rendered {
    /// Not to be published if the report has violations.
    pub body: Body,
    pub report: Report,
}

/// A pure function of its arguments, in time that grows in step with the text.
pub fn render(markdown: &str, context: &Context<'_>) -> Rendered {
    render_partly(markdown, context, &CancellationToken::new())
}

/// As [`render`], but it stops soon after it is cancelled, and then answers `None`.
pub fn render_unless_cancelled(
    markdown: &str,
    context: &Context<'_>,
    cancellation: &CancellationToken,
) -> Option<Rendered> {
    let rendered = render_partly(markdown, context, cancellation);
    (!cancellation.is_cancelled()).then_some(rendered)
}

/// Once it is cancelled, the slow steps leave their work undone.
fn render_partly(
    markdown: &str,
    context: &Context<'_>,
    cancellation: &CancellationToken,
) -> Rendered {
    let source = prepare(markdown);
    let mut report = Report::new(
        format!("editions.{}.markdown", context.locale.code),
        &source,
    );
    warn_of_stray_controls(markdown, &mut report);
    let write = |root: &mut tree::Element| {
        layout::apply(root);
        pieces::sanitized(root, cancellation)
    };
    let body = match build(
        &source,
        context,
        &mut raw::Filter::new(&source, &context.site.embed_hosts),
        &mut report,
        cancellation,
        write,
    ) {
        Ok(body) => body,
        Err(TooDeep { at }) => {
            report.refuse(at, "too_large", limits::NESTING.describe());
            Body::default()
        }
    };
    if body.html.trim().is_empty() && report.violations.is_empty() && !source.trim().is_empty() {
        report.refuse(
            0,
            "required",
            "has nothing left to show without its comments and active content".into(),
        );
    }
    Rendered { body, report }
}

/// No page or feed can show these. CommonMark has its own rule for U+0000.
fn is_stray_control(c: char) -> bool {
    c.is_control() && !matches!(c, '\0' | '\t' | '\n' | '\r')
}

/// False for most texts. It goes by bytes, and never stops early, so that the compiler can take many at once.
fn may_have_stray_controls(text: &str) -> bool {
    let is_suspect = |byte: u8| {
        byte == LATIN_1_SIGN || byte.is_ascii_control() && !matches!(byte, b'\t' | b'\n')
    };
    text.bytes().fold(false, |any, byte| any | is_suspect(byte))
}

fn warn_of_stray_controls(markdown: &str, report: &mut Report) {
    if !may_have_stray_controls(markdown) {
        return;
    }
    for (line, text) in (1..).zip(markdown.split('\n')) {
        if let Some(stray) = text.chars().find(|c| is_stray_control(*c)) {
            let code = u32::from(stray);
            let why = format!("has the control character U+{code:04X}, which is removed");
            report.warn_on_line(line, "control_character", why);
        }
    }
}

/// Keeps every line where it was, so that line numbers hold.
fn prepare(markdown: &str) -> String {
    let mut source = Cow::from(markdown.trim_start_matches('\u{feff}'));
    if source.contains('\r') {
        source = source.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if may_have_stray_controls(&source) {
        source = source.replace(is_stray_control, "").into();
    }
    for reserved in ['\0', emphasis::MARK, dollars::MARK] {
        if source.contains(reserved.encode_utf8(&mut [0; 4]) as &str) {
            source = source.replace(reserved, "\u{fffd}").into();
        }
    }
    emphasis::loosen(&dollars::mask_prices(&source))
}

/// The specification is tested with another filter, and without sanitizing.
fn build(
    source: &str,
    context: &Context<'_>,
    raw: &mut impl RawHtml,
    report: &mut Report,
    cancellation: &CancellationToken,
    write: impl FnOnce(&mut tree::Element) -> String,
) -> Result<Body, TooDeep> {
    let mut root = parse::parse(source, raw, report)?;
    callouts::apply(&mut root, context);
    controls::apply(&mut root, context);
    cjk::join_wrapped_lines(&mut root);
    let reading_minutes = reading_minutes(&root.text());
    let (mut ids, headings) = headings::apply(&mut root);
    tabs::apply(&mut root, &mut ids);
    footnotes::apply(&mut root, &mut ids, report);
    autolink::apply(&mut root);
    links::apply(&mut root, &ids, context, report);
    attributes::remove_long_values(&mut root, report);
    diagrams::apply(&mut root, context, report, cancellation);
    math::apply(&mut root, report, cancellation);
    code::highlight(&mut root, report, cancellation);
    Ok(Body {
        html: write(&mut root),
        headings,
        reading_minutes,
    })
}

/// Chinese is counted by characters and the rest by words, in whichever edition they stand.
fn reading_minutes(text: &str) -> u32 {
    const CHARACTERS_A_MINUTE: usize = 400;
    const WORDS_A_MINUTE: usize = 200;
    let mut characters = 0;
    let mut words = 0;
    let mut in_word = false;
    for c in text.chars() {
        // The common ideographs need no look-up in Unicode's tables.
        if script::is_common_han(c) {
            characters += 1;
            in_word = false;
        } else if !c.is_ascii() && script::is_unspaced(c) {
            characters += usize::from(c.is_alphanumeric());
            in_word = false;
        } else if c.is_whitespace() {
            in_word = false;
        } else if !in_word && c.is_alphanumeric() {
            words += 1;
            in_word = true;
        }
    }
    let minutes = (characters * WORDS_A_MINUTE + words * CHARACTERS_A_MINUTE)
        .div_ceil(CHARACTERS_A_MINUTE * WORDS_A_MINUTE);
    minutes.max(1).try_into().unwrap_or(u32::MAX)
}
