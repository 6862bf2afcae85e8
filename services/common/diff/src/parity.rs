//! Warnings of what one edition has and another lacks. They never block.

use std::collections::BTreeSet;

use diptych_article::{Draft, Site, Violation, script::is_chinese};
use pulldown_cmark::{Event, Parser, Tag};

use crate::{
    align::Alignment,
    blocks::{Block, Kind, meaningful},
    numerals,
};

const NUMBER: &str = "unmatched_number";
const LINK: &str = "unmatched_link";
const IMAGE: &str = "unmatched_image";
const CODE: &str = "unmatched_code";
const NOT_CHINESE: &str = "not_chinese";
/// For each edition against each other.
const MAX_WARNINGS: usize = 20;

/// What a block holds that no translation changes.
#[derive(Default)]
struct Facts {
    numbers: BTreeSet<String>,
    /// Those in Chinese characters. They can match another edition's numbers, but need no match there.
    numerals: BTreeSet<String>,
    links: Vec<String>,
    images: Vec<String>,
}

/// The text that a block shows outside of code, and its facts.
fn read(block: &Block) -> (String, Facts) {
    let mut facts = Facts::default();
    let mut prose = String::new();
    if matches!(block.kind, Kind::Code | Kind::Html | Kind::Other) {
        return (prose, facts);
    }
    for event in Parser::new(&block.own_text()) {
        match event {
            Event::Text(text) => prose += &text,
            Event::Start(Tag::Link { dest_url, .. }) => facts.links.push(dest_url.into_string()),
            Event::Start(Tag::Image { dest_url, .. }) => facts.images.push(dest_url.into_string()),
            _ => prose.push(' '),
        }
    }
    let digit = |c: char| match c {
        '０'..='９' => char::from_digit(u32::from(c) - u32::from('０'), 10).unwrap_or(c),
        _ => c,
    };
    let plain = String::from_iter(prose.chars().map(digit));
    for written in plain.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',') {
        let number = written.trim_matches(['.', ',']);
        let is_grouped = number
            .split(',')
            .skip(1)
            .all(|group| group.find('.').unwrap_or(group.len()) == 3);
        let number = if is_grouped {
            number.replace(',', "")
        } else {
            number.into()
        };
        facts.numbers.extend(
            number
                .split(',')
                .filter(|one| !one.is_empty())
                .map(Into::into),
        );
    }
    facts.numerals = numerals::in_text(&prose).map(|it| it.to_string()).collect();
    (prose, facts)
}

impl Facts {
    fn of_all<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for one in all {
            sum.numbers.extend(one.numbers.iter().cloned());
            sum.numerals.extend(one.numerals.iter().cloned());
            sum.links.extend(one.links.iter().cloned());
            sum.images.extend(one.images.iter().cloned());
        }
        sum
    }
}

struct Side<'a> {
    locale: &'a str,
    blocks: Vec<Block>,
    facts: Vec<Facts>,
    prose: String,
}

/// Each edition is held against the first, and the first against each. `only` keeps to the warnings of one locale.
pub fn warnings(draft: &Draft, site: &Site, only: Option<&str>) -> Vec<Violation> {
    let is_wanted = |side: &Side<'_>| only.is_none_or(|only| only == side.locale);
    let mut sides = Vec::new();
    let mut warnings = Vec::new();
    for locale in site
        .locales
        .iter()
        .filter(|it| draft.details.needs(&it.code))
    {
        let blocks = draft
            .editions
            .get(&locale.code)
            .map(|it| meaningful(&it.markdown));
        let Some(blocks) = blocks.filter(|blocks| !blocks.is_empty()) else {
            continue;
        };
        let (prose, facts): (String, _) = blocks.iter().map(read).unzip();
        let side = Side {
            locale: &locale.code,
            blocks,
            facts,
            prose,
        };
        if is_wanted(&side) && locale.language() == "zh" && lacks_chinese(&side.prose) {
            warnings.push(Violation::new(
                side.field(),
                NOT_CHINESE,
                "holds next to no Chinese",
            ));
        }
        sides.push(side);
    }
    for other in sides.iter().skip(1) {
        for (own, other) in [(&sides[0], other), (other, &sides[0])] {
            if is_wanted(own) {
                warnings.extend(own.unmatched_in(other).into_iter().take(MAX_WARNINGS));
            }
        }
    }
    warnings
}

/// A name or two need no translation.
fn lacks_chinese(prose: &str) -> bool {
    const A_SENTENCE: usize = 6;
    prose.split_whitespace().nth(A_SENTENCE).is_some() && !is_chinese(prose)
}

impl Side<'_> {
    fn field(&self) -> String {
        format!("editions.{}.markdown", self.locale)
    }

    fn unmatched_in(&self, other: &Self) -> Vec<Violation> {
        /// Words for these are common: "three", 三, and the names of months.
        const OFTEN_SPELLED_OUT: u64 = 12;
        let alignment = Alignment::new(&self.blocks, &other.blocks);
        let own = Facts::of_all(&self.facts);
        let anywhere = Facts::of_all(&other.facts);
        let addresses = BTreeSet::from_iter(anywhere.links.iter().chain(&anywhere.images));
        let listings = |side: &Self| {
            side.blocks
                .iter()
                .filter(|it| it.kind == Kind::Code)
                .count()
        };
        let has_more_code = listings(self) > listings(other);
        let mut found = Vec::new();
        for (place, (block, facts)) in self.blocks.iter().zip(&self.facts).enumerate() {
            let counterpart = alignment.counterpart(place);
            let beside = counterpart
                .clone()
                .map(|places| Facts::of_all(&other.facts[places]));
            let mut warn = |code, what: String| {
                let why = format!("has {what}, which the {} edition lacks", other.locale);
                found.push(Violation::new(self.field(), code, why).at(block.lines.start + 1));
            };
            let theirs = beside.as_ref().unwrap_or(&anywhere);
            let has_another = beside
                .as_ref()
                .is_some_and(|it| !it.numbers.is_subset(&facts.numbers));
            for number in facts
                .numbers
                .iter()
                .filter(|it| !theirs.numbers.contains(*it) && !theirs.numerals.contains(*it))
            {
                if has_another
                    || !number
                        .parse()
                        .is_ok_and(|small: u64| small <= OFTEN_SPELLED_OUT)
                {
                    warn(NUMBER, format!("the number \"{number:.40}\""));
                }
            }
            // A link or a picture may have been swapped for one in the other language, so the count must fall short too.
            let ours = if beside.is_some() { facts } else { &own };
            let is_absent = |address: &&String| !addresses.contains(address);
            if ours.links.len() > theirs.links.len() {
                facts
                    .links
                    .iter()
                    .filter(is_absent)
                    .for_each(|it| warn(LINK, format!("a link to \"{it:.100}\"")));
            }
            if ours.images.len() > theirs.images.len() {
                facts
                    .images
                    .iter()
                    .filter(is_absent)
                    .for_each(|it| warn(IMAGE, format!("the image \"{it:.100}\"")));
            }
            let is_copied = || other.blocks.iter().any(|it| it.text == block.text);
            if block.kind == Kind::Code && has_more_code && counterpart.is_none() && !is_copied() {
                warn(CODE, "a code block".into());
            }
            if found.len() >= MAX_WARNINGS {
                break;
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use diptych_article::Edition;

    use super::*;

    #[test]
    fn what_one_edition_lacks() {
        for (zh, en, expected) in [
            (
                "三月用 １０００ 克，见[文档](/zh/a)。",
                "Use 1,000 g in 3 pots; see [the docs](/en/a).",
                "",
            ),
            (
                "用 80 度的水。",
                "Use water at 85 degrees.",
                "zh:1 unmatched_number, en:1 unmatched_number",
            ),
            (
                "泡 2 分钟。",
                "Steep for 3 minutes.",
                "zh:1 unmatched_number, en:1 unmatched_number",
            ),
            (
                "## 水\n\n见文档。",
                "## Water\n\nSee [the docs](/a).",
                "en:3 unmatched_link",
            ),
            (
                "看这里。\n\n![杯](/a.png)",
                "Look here.",
                "zh:3 unmatched_image",
            ),
            (
                "运行：",
                "Run this:\n\n```sh\nbrew 80\n```",
                "en:3 unmatched_code",
            ),
            (
                "This was copied from the English edition as it is.",
                "This was copied from the English edition as it is.",
                "zh:0 not_chinese",
            ),
            ("用八十度的水。", "Use water at 80 degrees.", ""),
            (
                "用八十度的水。",
                "Use water at 85 degrees.",
                "en:1 unmatched_number",
            ),
            ("", "Only 80 here.", ""),
        ] {
            let edition = |markdown: &str| Edition {
                markdown: markdown.into(),
                ..Edition::default()
            };
            let editions = [("zh".into(), edition(zh)), ("en".into(), edition(en))].into();
            let found = warnings(
                &Draft {
                    editions,
                    ..Draft::default()
                },
                &Site::default(),
                None,
            );
            let found = found
                .iter()
                .map(|it| format!("{}:{} {}", &it.field[9..11], it.line.unwrap_or(0), it.code));
            assert_eq!(Vec::from_iter(found).join(", "), expected, "{en}");
        }
    }
}
