//! Paths on the public site: how they are compared and written, and which ones the site itself uses.

use std::sync::LazyLock;

use icu_normalizer::ComposingNormalizerBorrowed;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{PublicId, Site, Slug};

/// What is left needs no escaping in a header, in HTML or in XML.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'+')
    .remove(b',')
    .remove(b':')
    .remove(b'=')
    .remove(b'@');

/// A decoded path as it stands in a URL.
pub fn encode(path: &str) -> String {
    utf8_percent_encode(path, ENCODED).to_string()
}

pub fn decode_lossily(encoded: &str) -> String {
    percent_decode_str(encoded).decode_utf8_lossy().into()
}

/// The one spelling in which decoded paths are compared. Static hosts serve `/a`, `/a/`, `/a.html` and
/// `/a/index.html` alike, so links come in all four forms. The root is the empty text.
pub fn normalise(path: &str) -> String {
    static NFC: LazyLock<ComposingNormalizerBorrowed<'_>> =
        LazyLock::new(ComposingNormalizerBorrowed::new_nfc);
    let path = format_1_key(path);
    NFC.normalize(path.strip_suffix(".html").unwrap_or(path))
        .into()
}

/// The spelling in which format 1 indexes aliases.
pub fn format_1_key(path: &str) -> &str {
    path.strip_suffix("/index.html")
        .unwrap_or(path)
        .trim_end_matches('/')
}

pub fn is_alias(path: &str) -> bool {
    path.starts_with('/')
        && !format_1_key(path).is_empty()
        && !path.contains(|c: char| c.is_control() || matches!(c, '?' | '#'))
}

/// Why no edition can have this path, if none can.
pub fn fault(path: &str) -> Option<&'static str> {
    let is_odd =
        |c: char| c.is_control() || matches!(c, '\\' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    Some(if !path.starts_with('/') {
        "must begin with /, like /docs/install/"
    } else if path.contains(['?', '#']) {
        "must not have a query or a fragment"
    } else if path.contains(is_odd) || path.trim() != path {
        "must not have a backslash or a control character, or end in a space"
    } else if path.contains("//") || path.split('/').any(|segment| matches!(segment, "." | "..")) {
        "must not have an empty segment, . or .."
    } else if decode_lossily(path) != path {
        "must be written as it reads, without percent-encoding"
    } else {
        return None;
    })
}

/// The path at which a language begins: its home page, or else its list.
pub fn home(locale: &str) -> String {
    format!("/{locale}/")
}

/// The path at which a language's list always is.
pub fn list(locale: &str) -> String {
    format!("/{locale}/articles/")
}

/// Whether the site has, or may come to have, a page of its own at this normalised path.
pub fn is_reserved(site: &Site, normalised: &str) -> bool {
    let segments: Vec<_> = normalised.split('/').skip(1).collect();
    match segments[..] {
        [] | ["robots.txt" | "llms.txt" | "sitemap.xml" | "feed.xml"] => true,
        ["static" | "media", _, ..] | ["api", "v1", ..] => true,
        ["p", id] => PublicId::new(id).is_some(),
        [locale, ref rest @ ..] if site.locale(locale).is_some() => match rest {
            [] | ["articles" | "topics" | "tags" | "search" | "feed.xml" | "404" | "410"] => true,
            ["topics" | "tags", slug] | ["topics" | "tags", slug, "feed.xml"] => {
                Slug::new(slug).is_some()
            }
            _ => false,
        },
        [name] => name.starts_with("sitemap-") && name.ends_with(".xml"),
        _ => false,
    }
}

/// Whether this normalised path makes an edition the home page of its language. Generators also spell `/zh` as `/zh-cn`.
pub fn is_home(locale: &str, normalised: &str) -> bool {
    let is_variant = |subtag: &str| {
        subtag.len() == 2 && subtag.bytes().all(|byte| byte.is_ascii_alphabetic())
            || subtag.eq_ignore_ascii_case("hans")
    };
    let rest = normalised
        .strip_prefix('/')
        .and_then(|path| path.strip_prefix(locale));
    normalised.is_empty()
        || rest
            .is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(is_variant))
}

/// A home page that is spelt otherwise is also where its language begins.
pub fn also_at(locale: &str, normalised: &str) -> Option<String> {
    let beginning = is_home(locale, normalised).then(|| home(locale));
    beginning.filter(|beginning| normalise(beginning) != normalised)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_path_are_alike() {
        for spelling in [
            "/caf\u{e9}",
            "/cafe\u{301}/",
            "/caf\u{e9}.html",
            "/caf\u{e9}/index.html",
        ] {
            assert_eq!(normalise(spelling), "/caf\u{e9}");
        }
        assert_eq!(normalise("/index.html"), normalise("/"));
        assert_ne!(normalise("/Docs"), normalise("/docs"));
    }

    #[test]
    fn an_encoded_path_is_safe_anywhere_and_decodes_to_itself() {
        let path = "/文档/a b&<'\">100%/c++";
        assert_eq!(
            encode(path),
            "/%E6%96%87%E6%A1%A3/a%20b%26%3C%27%22%3E100%25/c++"
        );
        assert_eq!(decode_lossily(&encode(path)), path);
        assert_eq!(fault(path), None);
    }

    #[test]
    fn a_path_that_a_browser_would_change_or_send_elsewhere_has_a_fault() {
        for path in [
            "docs",
            "//example.org",
            "/\\example.org",
            "/a/../b",
            "/a?b",
            "/a#b",
            "/a\n",
            "/a ",
            "/%E6%96%87",
        ] {
            assert!(fault(path).is_some(), "{path}");
        }
    }
}
