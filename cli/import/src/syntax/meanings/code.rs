//! Code that is given to a tag, and files that one includes.

use super::Use;
use crate::syntax::{
    Loss, fences,
    lines::dedent,
    samples,
    shape::Shape,
    tag::{Kind, Value},
};

pub fn shape(
    Use {
        tag,
        word,
        inner,
        context,
    }: &Use<'_>,
) -> Option<Shape> {
    let language = tag.named(&["lang", "language"]).unwrap_or_default();
    let fenced = |code: &str, language: &str, title: &str| {
        Shape::Lines(fences::around(&dedent(code), language, title))
    };
    Some(match word.as_str() {
        "include" | "includemarkdown" => Shape::Files { as_code: false },
        "readfile" => Shape::Files {
            as_code: tag.named(&["code"]) == Some("true"),
        },
        "includecode" => Shape::Files { as_code: true },
        "highlight" => {
            let (code, warning) = samples::as_shown(inner, context);
            let fence = fenced(&code, tag.positional(0).unwrap_or_default(), "");
            match warning {
                Some(why) => fence.losing(Loss::Shown, why),
                None => fence,
            }
        }
        "mermaid" => fenced(
            tag.named(&["value", "chart"]).unwrap_or(inner),
            "mermaid",
            "",
        ),
        "code" | "codeblock" if tag.kind == Kind::Component => match tag.value("code") {
            Some(Value::TextOf(_)) => Shape::Files { as_code: true },
            Some(Value::Text(code)) => {
                fenced(code, language, tag.named(&["title"]).unwrap_or_default())
            }
            Some(_) => Shape::nothing().losing(
                Loss::Missing,
                format!(
                    "has a `{}` whose code is computed; it is left out",
                    tag.name
                ),
            ),
            None => fenced(inner, language, tag.named(&["title"]).unwrap_or_default()),
        },
        "code" | "codeblock" if tag.closed_by.is_some() => {
            fenced(inner, language, &tag.words_from(0))
        }
        "mkdocstrings" => {
            let name = tag.positional(0)?;
            let why = format!(
                "shows the documentation of `{name:.100}`, which is made from source code; only the name is kept"
            );
            Shape::Lines(format!("`{name}`")).losing(Loss::Missing, why)
        }
        _ => return None,
    })
}
