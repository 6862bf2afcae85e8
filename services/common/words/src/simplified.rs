//! Traditional characters as Simplified ones, by OpenCC's tables. It goes character by character, so that any part
//! of a text folds as it does inside that text.

use std::sync::LazyLock;

use foldhash::HashMap;
use hanconv::RawDictionary;

/// The regional tables list these as variants, but Simplified text uses them in their own right.
const ALSO_SIMPLIFIED: [char; 2] = ['么', '著'];

static SIMPLIFIED: LazyLock<HashMap<char, char>> = LazyLock::new(|| {
    let as_characters = |(from, to): (&str, &str)| Some((from.parse().ok()?, to.parse().ok()?));
    let standard = RawDictionary::TSCharacters.iter();
    let regional = RawDictionary::TWVariants
        .inv_iter()
        .chain(RawDictionary::HKVariants.inv_iter());
    let standard: HashMap<char, char> = standard.filter_map(as_characters).collect();
    let simplify = |c: char| standard.get(&c).copied().unwrap_or(c);
    // A few Simplified forms are themselves the Traditional form of something else.
    let simplify_fully = |c: char| simplify(simplify(c));
    regional
        .filter_map(as_characters)
        .filter(|(variant, _)| !ALSO_SIMPLIFIED.contains(variant))
        .chain(standard.clone())
        .map(|(from, to)| (from, simplify_fully(to)))
        .filter(|(from, to)| from != to)
        .collect()
});

/// `None` unless the character is only used in Traditional text.
pub fn simplified(c: char) -> Option<char> {
    SIMPLIFIED.get(&c).copied()
}

/// What else a folded character of Traditional text may be in Simplified text: 帳戶 is 账户, and 接著 is 接着.
pub fn second_spelling(c: char) -> char {
    match c {
        '帐' => '账',
        '著' => '着',
        '瞭' => '了',
        '覆' => '复',
        '藉' => '借',
        other => other,
    }
}
