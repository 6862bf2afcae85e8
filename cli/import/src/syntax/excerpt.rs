//! Which files a tag includes, and which of their lines.

use regex::regex;

use super::tag::{Kind, Tag, Value};

pub fn files_named(tag: &Tag) -> Vec<&str> {
    match (tag.value("code"), tag.named(&["file", "path", "src"])) {
        (Some(Value::TextOf(path)), _) => vec![path],
        (_, Some(path)) => vec![path.split('#').next().unwrap_or_default()],
        // Hexo's title comes first.
        _ if tag.kind == Kind::Template && tag.word() == "includecode" => {
            tag.positionals().last().into_iter().collect()
        }
        _ if tag.kind == Kind::Template => tag.positionals().take(1).collect(),
        _ => tag.positionals().collect(),
    }
}

/// The part of a file that the tag asks for, or why there is none. What is outside it may be private.
pub fn of(text: &str, tag: &Tag) -> Result<String, String> {
    let mut lines: Vec<_> = text.lines().collect();
    if let Some(region) = tag.named(&["region"]) {
        lines = in_region(&lines, region)
            .ok_or_else(|| format!("has no part named \"{region:.60}\""))?;
    }
    if let Some(start) = tag.named(&["start"]) {
        let place = lines.iter().position(|line| line.contains(start));
        lines.drain(..=place.ok_or_else(|| format!("does not have \"{start:.60}\""))?);
    }
    if let Some(end) = tag.named(&["end"]) {
        let place = lines.iter().position(|line| line.contains(end));
        lines.truncate(place.ok_or_else(|| format!("does not have \"{end:.60}\""))?);
    }
    let in_address = tag.named(&["file"]).and_then(|file| file.split_once("#L"));
    let ranges = match (tag.named(&["lines"]), in_address) {
        (Some(ranges), _) => ranges.to_owned(),
        (_, Some((_, range))) => range.replace('L', "").replace('-', ":"),
        _ => format!(
            "{}:{}",
            tag.named(&["from"]).unwrap_or_default(),
            tag.named(&["to"]).unwrap_or_default()
        ),
    };
    let ranges: Vec<_> = ranges.split(',').take(100).map(numbers).collect();
    let chosen = (1..).zip(lines).filter(|(number, line)| {
        ranges.iter().any(|range| range.contains(number)) && marker(line).is_none()
    });
    let chosen = chosen.skip_while(|(_, line)| line.is_empty());
    Ok(chosen.map(|(_, line)| format!("{line}\n")).collect())
}

/// `3`, `3:5`, `3:` or `:5`.
fn numbers(range: &str) -> std::ops::RangeInclusive<usize> {
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    first.trim().parse().unwrap_or(1)..=last.trim().parse().unwrap_or(usize::MAX)
}

/// Whether the line opens a region or closes one, and the region's name.
fn marker(line: &str) -> Option<(bool, &str)> {
    let marker =
        regex!(r"^\W*#\s?(end)?region\b\s*([\w-]*)|-8<-+\s*\[\s*(?:start|(end))\s*:\s*([\w-]+)");
    let parts = marker.captures(line)?;
    Some((
        parts.get(1).or(parts.get(3)).is_none(),
        parts.get(2).or(parts.get(4))?.as_str(),
    ))
}

fn in_region<'a>(lines: &[&'a str], region: &str) -> Option<Vec<&'a str>> {
    let start = lines
        .iter()
        .position(|line| marker(line) == Some((true, region)))?;
    let is_inside = |line: &&str| !matches!(marker(line), Some((false, name)) if name == region || name.is_empty());
    Some(
        lines[start + 1..]
            .iter()
            .copied()
            .take_while(is_inside)
            .collect(),
    )
}
