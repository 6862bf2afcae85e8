//! Whole numbers that are written in Chinese characters, such as 八十, 一百零五 and 二〇二六.

const DIGITS: &str = "零一二三四五六七八九";
const MYRIAD: u64 = 10_000;

fn digit(character: char) -> Option<u64> {
    match character {
        '〇' => Some(0),
        '两' | '兩' => Some(2),
        _ => (0..)
            .zip(DIGITS.chars())
            .find_map(|(value, it)| (it == character).then_some(value)),
    }
}

fn unit(character: char) -> Option<u64> {
    match character {
        '十' => Some(10),
        '百' => Some(100),
        '千' => Some(1000),
        '万' | '萬' => Some(MYRIAD),
        _ => None,
    }
}

fn value(numeral: &str) -> u64 {
    let mut sum: u64 = 0;
    let mut digits: u64 = 0;
    for character in numeral.chars() {
        let Some(unit) = unit(character) else {
            let digit = digit(character).unwrap_or(0);
            digits = digits.saturating_mul(10).saturating_add(digit);
            continue;
        };
        sum = match unit {
            MYRIAD => sum.saturating_add(digits).max(1).saturating_mul(MYRIAD),
            _ => sum.saturating_add(digits.max(1).saturating_mul(unit)),
        };
        digits = 0;
    }
    sum.saturating_add(digits)
}

/// Some are only parts of words, as in 十分.
pub fn in_text(text: &str) -> impl Iterator<Item = u64> {
    text.split(|character| digit(character).or(unit(character)).is_none())
        .filter(|numeral| !numeral.is_empty())
        .map(value)
}

#[test]
fn numerals_have_their_values() {
    let text = "八十度，十五分，一百零五克，两万三千人，二〇二六年，茶";
    assert_eq!(Vec::from_iter(in_text(text)), [80, 15, 105, 23_000, 2026]);
    assert_eq!(Vec::from_iter(in_text(&"九万".repeat(30))), [u64::MAX]);
}
