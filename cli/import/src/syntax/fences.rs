//! Code fences. Each generator has its own way to give one a title, to mark lines in it and to fill it from a file.

use regex::regex;

use super::{
    Dialect, Feature,
    lines::indent_of,
    notations::Found,
    scan::Cursor,
    tag::{Kind, Tag, arguments},
};

/// The whole fence that opens here.
pub fn find(cursor: &Cursor<'_>) -> Option<Found> {
    let line = cursor.rest_of_line();
    let start = ["```", "~~~"]
        .into_iter()
        .find(|start| line.starts_with(start))?;
    let info = line.trim_start_matches(&start[..1]);
    let opening = &line[..line.len() - info.len()];
    let margin = cursor.before_on_line();
    cursor.spend(margin.len() + info.len());
    if info.contains('`') || !regex!(r"^(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*$").is_match(margin)
    {
        return None;
    }
    let closes = |line: &str| {
        let marks = line.trim_start_matches([' ', '\t', '>']).trim_ascii_end();
        marks.starts_with(opening)
            && marks.bytes().all(|mark| mark == opening.as_bytes()[0])
            && indent_of(line) < cursor.indent + margin.trim_ascii_start().len() + 4
    };
    let mut length = cursor.rest_of_line().len();
    for line in cursor.rest()[length..].split('\n').skip(1) {
        length += 1 + line.len();
        if closes(line) {
            break;
        }
    }
    let (language, mut title) = language_and_title(info);
    if title.is_empty() && cursor.dialect.has(Feature::BareTitles) {
        let is_option = |word: &&str| regex!(r"^(?:\{|\w+=|[a-z_]+:[^/])").is_match(word);
        let words = info.split_whitespace().skip(1);
        title = Vec::from_iter(words.take_while(|word| !is_option(word))).join(" ");
    }
    let mut tag = Tag::new(Kind::Fence, "")
        .with("lang", language)
        .with("title", &title)
        .with("marks", opening);
    tag.arguments.extend(
        arguments(info)
            .into_iter()
            .filter(|(name, _)| name == "file"),
    );
    Some(Found::Tag(tag, length))
}

fn language_and_title(info: &str) -> (&str, String) {
    let language = regex!(r"^\s*(?:\{\s*\.)?([\w+#.-]+)(?:$|[^=\w+#.-])").captures(info);
    let language = language
        .and_then(|found| found.get(1))
        .map_or("", |language| language.as_str());
    let stated = regex!(
        r#"(?:^|[\s{,])(?:title|filename)=(?:"([^"]+)"|'([^']+)'|([^\s"'},]+))|\s\[([^\]]+)\]\s*(?:\{[^}]*\}\s*)?$"#
    );
    let title = stated
        .captures(info)
        .and_then(|found| found.iter().skip(1).flatten().next());
    (
        language.trim_end_matches("-vue"),
        title.map_or("", |title| title.as_str()).into(),
    )
}

/// The text after a fence's marks, as the renderer reads it.
pub fn info(language: &str, title: &str) -> String {
    let language = language.replace(['`', '\n', ' '], "");
    match title.replace(['`', '\n'], "").replace('"', "'") {
        title if title.is_empty() => language,
        title if language.is_empty() => format!("text title=\"{title}\""),
        title => format!("{language} title=\"{title}\""),
    }
}

/// A fence that no line of the code can close.
pub fn around(code: &str, language: &str, title: &str) -> String {
    let longest = regex!("`+")
        .find_iter(code)
        .map(|run| run.len())
        .max()
        .unwrap_or(0);
    let marks = "`".repeat(longest.max(2) + 1);
    format!(
        "{marks}{}\n{}\n{marks}",
        info(language, title),
        code.trim_matches('\n').trim_end()
    )
}

/// A line of code without what told the old site how to show it. `None` if that is all of it.
pub fn without_directions(line: &str, dialect: &Dialect) -> Option<String> {
    let magic_comment =
        regex!(r"^\s*(?://|#|/\*|<!--|\{/\*)\s*highlight-(?:next-line|start|end)\b");
    if dialect.has(Feature::Mdx) && magic_comment.is_match(line) {
        return None;
    }
    Some(if dialect.has(Feature::Vue) {
        // A sample of a change must still show which line goes.
        regex!(r"\s*(?://|#) ?\[!code (?:highlight|hl|focus|error|warning)[^\]]*\]")
            .replace(line, "")
            .into()
    } else {
        line.into()
    })
}
