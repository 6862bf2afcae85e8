//! Pages of the outside sites, each with its translation.

use std::{collections::BTreeMap, fs};

use diptych_article::script::is_ideographic;
use diptych_diff::blocks::{Block, meaningful};

use crate::outside;

pub const SITES: [&str; 6] = ["fastapi", "hexo", "hextra", "karmada", "pinia", "starlight"];

/// The English and the Chinese blocks of each page in which those correspond: there are eight or more, of the same
/// kinds in the same order, and the Chinese page is no copy.
pub fn corresponding_pairs(site: &str) -> Option<Vec<[Vec<Block>; 2]>> {
    let folder = outside(&format!("sites/{site}"))?;
    let mut pairs = BTreeMap::<String, [Vec<Block>; 2]>::new();
    for row in fs::read_to_string(folder.join("pages.tsv"))
        .unwrap()
        .lines()
    {
        let [locale, path, file] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let page = String::from_iter(
            path.split('/')
                .filter(|part| !["zh", "zh-cn", "en"].contains(part)),
        );
        let text = fs::read_to_string(folder.join(file)).unwrap();
        let body = text
            .strip_prefix("---\n")
            .and_then(|rest| rest.split_once("\n---\n"));
        pairs.entry(page).or_default()[usize::from(locale != "en")] =
            meaningful(body.map_or(&text, |(_, body)| body));
    }
    let corresponds = |[en, zh]: &[Vec<Block>; 2]| {
        let translated = zh
            .iter()
            .filter(|block| block.text.contains(is_ideographic));
        en.len() >= 8
            && en.iter().map(|it| it.kind).eq(zh.iter().map(|it| it.kind))
            && translated.count() * 4 > zh.len()
    };
    Some(pairs.into_values().filter(corresponds).collect())
}
