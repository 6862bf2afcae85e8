//! What must hold for any Markdown at all. The property test and the fuzzer share it.

use std::collections::{BTreeMap, HashSet};

use diptych_article::Site;
use html5gum::{Token, Tokenizer};

use super::markdown::{self, Context, Rendered};

pub fn render(source: &str) -> Rendered {
    let site = Site::default();
    markdown::render(
        source,
        &Context {
            site: &site,
            locale: site.default_locale(),
            media: &BTreeMap::new(),
        },
    )
}

/// Nothing is active, every element ends inside the body, and no id is used twice or is the page's own.
pub fn assert_safe(html: &str) {
    const FORBIDDEN: &str = "script style iframe object embed form svg base link meta title textarea plaintext article main h1";
    let mut ids = HashSet::from(["diptych-main".to_owned()]);
    let mut open = Vec::new();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    assert!(
        !html.contains("¤\u{fdd1}") && !html.contains('\u{fdd0}'),
        "a mark is left in {html}"
    );
    for token in Tokenizer::new(html).flatten() {
        match token {
            Token::StartTag(tag) => {
                let name = text(&tag.name);
                assert!(
                    !FORBIDDEN.split(' ').any(|forbidden| forbidden == name),
                    "{html}"
                );
                for (attribute, value) in tag
                    .attributes
                    .iter()
                    .map(|(attribute, value)| (text(attribute), text(value)))
                {
                    let scheme = url::Url::parse(&value)
                        .ok()
                        .filter(|_| matches!(&*attribute, "href" | "src"))
                        .filter(|_| {
                            name != "img" || !value.starts_with("data:image/svg+xml;base64,")
                        })
                        .map(|url| url.scheme().to_owned());
                    assert!(
                        scheme.is_none_or(
                            |scheme| ["http", "https", "mailto", "tel"].contains(&&*scheme)
                        ),
                        "{html}"
                    );
                    assert!(
                        !attribute.starts_with("on")
                            && attribute != "style"
                            && (attribute != "id" || ids.insert(value)),
                        "{html}"
                    );
                }
                open.extend(
                    (!["br", "hr", "img", "input", "wbr"].contains(&&*name)).then_some(name),
                );
            }
            Token::EndTag(tag) => assert_eq!(open.pop(), Some(text(&tag.name)), "{html}"),
            Token::Comment(_) => panic!("{html}"),
            _ => {}
        }
    }
    assert!(open.is_empty(), "{html}");
}
