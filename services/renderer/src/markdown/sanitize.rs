//! The one list of what a body may hold, and the last step, which enforces it whatever came before.

use std::{borrow::Cow, collections::HashSet, sync::LazyLock};

use super::LATIN_1_SIGN;

/// What authors may write as raw HTML.
const ELEMENTS: &str = "a abbr b bdi bdo blockquote br caption cite code dd del details dfn div dl dt em figcaption figure \
    h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q rp rt ruby s samp section small span strong sub summary sup \
    table tbody td tfoot th thead time tr u ul var wbr";
const RENAMED: [(&str, &str); 3] = [("center", "div"), ("strike", "s"), ("tt", "code")];
/// What the converter of formulas may write.
pub const MATH_ELEMENTS: &str = "math mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace msqrt mstyle \
    msub msubsup msup mtable mtd mtext mtr munder munderover";
pub const MATH_ATTRIBUTES: &str = "depth display displaystyle height largeop linethickness mathvariant maxsize minsize movablelimits \
    scriptlevel stretchy symmetric width";
const EVERYWHERE: &[&str] = &["dir", "id", "lang", "title"];
pub const SCHEMES: [&str; 4] = ["http", "https", "mailto", "tel"];

/// How the address of a diagram begins. No other `data:` address is kept.
pub const DIAGRAM_URL: &str = "data:image/svg+xml;base64,";
/// A frame is of another origin, so with these it still cannot touch the page or lead it away.
const FRAME_SANDBOX: &str =
    "allow-scripts allow-same-origin allow-popups allow-forms allow-presentation";

/// Narrows what the list of schemes lets through.
fn address_filter<'a>(element: &str, attribute: &str, value: &'a str) -> Option<Cow<'a, str>> {
    let is_data = || url::Url::parse(value).is_ok_and(|url| url.scheme() == "data");
    let is_allowed = match (element, attribute) {
        ("iframe", "src") => value.starts_with("https://"),
        ("img", "src") if value.starts_with(DIAGRAM_URL) => true,
        // Nearly all begin like this, and parsing them takes time.
        (_, "href" | "src") if value.starts_with(['h', '/', '#']) => true,
        (_, "href" | "src") => !is_data(),
        _ => true,
    };
    is_allowed.then_some(value.into())
}

fn attributes_of(element: &str) -> &'static [&'static str] {
    match element {
        "a" => &["href"],
        "img" => &["alt", "height", "src", "width"],
        "details" => &["open"],
        "ol" => &["reversed", "start", "type"],
        "td" | "th" => &["colspan", "rowspan", "scope"],
        "time" => &["datetime"],
        _ => &[],
    }
}

/// The element that a raw tag becomes, if it is allowed.
pub fn element(tag: &str) -> Option<&'static str> {
    static KEPT: LazyLock<HashSet<&str>> = LazyLock::new(|| ELEMENTS.split(' ').collect());
    KEPT.get(tag).copied().or_else(|| {
        RENAMED
            .iter()
            .find(|(old, _)| *old == tag)
            .map(|(_, new)| *new)
    })
}

pub fn attribute(element: &str, name: &str) -> Option<&'static str> {
    EVERYWHERE
        .iter()
        .chain(attributes_of(element))
        .find(|allowed| **allowed == name)
        .copied()
}

pub fn clean(html: &str) -> String {
    static CLEANER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
        let mut cleaner = ammonia::Builder::empty();
        cleaner
            .link_rel(None)
            .url_schemes(SCHEMES.into())
            .add_url_schemes(["data"])
            .attribute_filter(address_filter)
            .generic_attributes(["class"].into())
            .tag_attributes(Default::default());
        for name in ELEMENTS.split(' ').filter(|name| *name != "h1") {
            cleaner
                .add_tags([name])
                .add_tag_attributes(name, EVERYWHERE.iter().chain(attributes_of(name)).copied());
        }
        // The rest is only ever written by the renderer.
        for name in MATH_ELEMENTS.split(' ') {
            cleaner
                .add_tags([name])
                .add_tag_attributes(name, MATH_ATTRIBUTES.split(' '));
        }
        cleaner
            .add_tag_attributes("img", ["loading", "sizes", "srcset"])
            .add_tags(["iframe", "input", "label"])
            .add_tag_attributes(
                "iframe",
                [
                    "allowfullscreen",
                    "height",
                    "loading",
                    "src",
                    "title",
                    "width",
                ],
            )
            .set_tag_attribute_value("iframe", "sandbox", FRAME_SANDBOX)
            .add_tag_attributes("label", ["for"])
            .add_tag_attributes("input", ["aria-label", "checked", "disabled", "id", "name"]);
        cleaner.add_tag_attribute_values("input", "type", ["checkbox", "radio"]);
        cleaner.add_tag_attributes("a", ["aria-labelledby"]);
        for name in ["div", "span"] {
            cleaner.add_tag_attribute_values(name, "tabindex", ["0"]);
        }
        cleaner
    });
    CLEANER.clean(&with_short_texts(html)).to_string()
}

/// At each `&` or no-break space that it escapes, the sanitizer searches the whole rest of that text node. So a long
/// text is cut into short nodes, by comments that the sanitizer then removes.
fn with_short_texts(html: &str) -> Cow<'_, str> {
    const MAX_RUN: usize = 1024;
    let bytes = html.as_bytes();
    let mut cut = String::new();
    let mut copied = 0;
    let mut seen = 0;
    // `None` inside a tag.
    let mut run_start = Some(0);
    // It stops at every such sign, and not only at a no-break space.
    for at in memchr::memchr2_iter(b'&', LATIN_1_SIGN, bytes) {
        if let Some(offset) = memchr::memrchr2(b'<', b'>', &bytes[seen..at]) {
            run_start = Some(seen + offset).filter(|bracket| bytes[*bracket] == b'>');
        }
        seen = at;
        if run_start.is_some_and(|start| at - start > MAX_RUN) {
            cut.extend([&html[copied..at], "<!---->"]);
            copied = at;
            run_start = Some(at);
        }
    }
    match copied {
        0 => html.into(),
        _ => (cut + &html[copied..]).into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_does_not_rely_on_the_steps_before_it() {
        let html = r#"</article><script>x</script><a href="javascript:x" onclick="x" style="x">a</a><input type="text"><form>"#;
        assert_eq!(super::clean(html), "<a>a</a><input>");
    }

    #[test]
    fn a_long_text_is_cut_before_an_escape_and_a_long_attribute_never_is() {
        let long = "a".repeat(1025);
        let tag = format!("<p title=\"{long}&amp;\">");
        assert_eq!(
            super::with_short_texts(&format!("{tag}&amp;{long}&amp;&amp;{long}\u{a0}</p>&amp;")),
            format!("{tag}&amp;{long}<!---->&amp;&amp;{long}<!---->\u{a0}</p>&amp;")
        );
    }
}
