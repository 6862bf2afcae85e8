//! Prettier follows strict CommonMark, in which `**注意：**正文` is not bold, and so rewrites it with
//! escaped asterisks. The author meant bold, and the renderer here can give it.

use std::sync::LazyLock;

use regex::Regex;

use super::shortcodes::Code;

/// Keeps every line where it was. Also gives the line of each repair, counted from 0.
pub fn restore_bold(body: &str) -> (String, Vec<usize>) {
    static ESCAPED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\*\\\*([^*\\\s][^*\\\n]*[。：！？；，）”」])(\n[ >]*)?\\\*\\\*(\p{Han})")
            .expect("the pattern is valid")
    });
    let code = LazyLock::new(|| Code::of(body));
    let mut lines = Vec::new();
    let mut counted = 0;
    let restored = ESCAPED.replace_all(body, |found: &regex::Captures<'_>| {
        let start = found.get_match().start();
        if code.holds(start) {
            return found[0].to_owned();
        }
        lines.push(lines.last().unwrap_or(&0) + body[counted..start].matches('\n').count());
        counted = start;
        format!(
            "**{}**{}{}",
            &found[1],
            found.get(2).map_or("", |wrap| wrap.as_str()),
            &found[3]
        )
    });
    (restored.into(), lines)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_strict_commonmark_could_not_make_bold_is_restored() {
        let meant = r"\*\*粗体\*\*的写法 `\*\*甲：\*\*乙`";
        let body = format!("{meant}\n\n\\*\\*甲。\n\\*\\*乙");
        assert_eq!(
            super::restore_bold(&body),
            (format!("{meant}\n\n**甲。**\n乙"), vec![2])
        );
    }
}
