//! RFC 8785 JSON, of values whose numbers are all whole and below 2^53.
//!
//! For those it is what `serde_json` writes, with the keys in order. A general canonicalizer copies a body once for each
//! object around it, which takes longer than hashing it.

use serde::{Serialize, Serializer};
use serde_json::Value;

/// `size` is about the length of the result.
pub fn to_vec(value: &impl Serialize, size: usize) -> serde_json::Result<Vec<u8>> {
    let mut json = Vec::with_capacity(size);
    serde_json::to_writer(&mut json, &Sorted(&serde_json::to_value(value)?))?;
    Ok(json)
}

struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Sorted)),
            Value::Object(members) => {
                let mut members = Vec::from_iter(members);
                members.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
                serializer.collect_map(members.into_iter().map(|(key, value)| (key, Sorted(value))))
            }
            scalar => scalar.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::{Body, Draft, Edition, Heading, Snapshot};

    /// With everything that is escaped, and letters whose order in UTF-16 is not that of their code points.
    const TEXT: &str = "[\\x00-\\x20a\"\\\\/\\x7f\\u{80}\\u{2028}é中Ａ\\u{ffff}𠀀😀]{0,4}";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_snapshot_is_spelt_as_an_independent_canonicalizer_spells_it(
            text in TEXT,
            fields in prop::collection::btree_map(TEXT, TEXT, 0..8),
            order: i32,
            level: u32,
        ) {
            let mut edition = Edition { markdown: text.clone(), ..Edition::default() };
            edition.details.fields = fields.clone();
            let mut draft = Draft::default();
            draft.editions.insert("zh".into(), edition);
            draft.details.order = order;
            draft.topic.names = fields;
            draft.details.tags.push(draft.topic.clone());
            let heading = Heading { level, id: text.clone(), text: text.clone() };
            let body = Body { html: text, headings: vec![heading], reading_minutes: level };
            let snapshot = Snapshot::new(&draft, [("zh".into(), body)].into(), Vec::new());
            prop_assert_eq!(
                String::from_utf8(snapshot.canonical_json().unwrap()).unwrap(),
                serde_json_canonicalizer::to_string(&snapshot).unwrap()
            );
        }
    }
}
