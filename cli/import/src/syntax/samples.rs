//! Hugo's shortcodes in a code sample.

use regex::{Captures, regex};

use super::{Context, Feature};

/// So that a value which is used many times cannot fill the memory.
const MAX_VALUE_BYTES: usize = 200;

/// The code as the old site showed it, and a warning if it still has a shortcode that the old site expanded.
pub fn as_shown(code: &str, context: &Context<'_>) -> (String, Option<String>) {
    if !context.dialect.has(Feature::Shortcodes) {
        return (code.into(), None);
    }
    let mut has_unexpanded = false;
    let mut code = code.to_owned();
    if context.dialect.has(Feature::ShortcodesInCode) {
        let value = |tag: &Captures<'_>| {
            let known = context.surroundings.variable(&tag[1]);
            let known =
                known.filter(|value| value.len() <= MAX_VALUE_BYTES && !value.contains('\n'));
            known.unwrap_or_else(|| tag[0].into())
        };
        let param = regex!(r#"\{\{[<%]\s*param\s+"?([\w.-]+)"?\s*[>%]\}\}"#);
        code = param.replace_all(&code, value).into();
        has_unexpanded = regex!(r"\{\{[<%]\s*/?\s*\w").is_match(&code);
    }
    // This is how a page shows a shortcode.
    let escapes = regex!(r"(\{\{[<%])/\*|\*/([>%]\}\})");
    let shown = escapes.replace_all(&code, "$1$2").into();
    let why = "has a shortcode in code, which is shown as typed and not expanded";
    (shown, has_unexpanded.then(|| why.into()))
}
