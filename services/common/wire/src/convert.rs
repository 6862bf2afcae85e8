//! Field-by-field conversion, in both directions.

use std::collections::BTreeMap;

use diptych_article::{
    Body, Digest, Draft, Edition, Heading, Locale, Media, Source, Topic, Violation,
    schedule::Schedule,
};
use diptych_proto as pb;

pub trait ToWire<W> {
    fn to_wire(self) -> W;
}

pub trait FromWire<T> {
    fn to_model(self) -> T;
}

/// A field whose absence must be refused, never read as zero.
pub fn required<T>(field: &str, value: Option<T>) -> Result<T, Violation> {
    value.ok_or_else(|| Violation::required(field))
}

/// A string field that is unset while it is empty.
pub fn optional<T>(
    field: &str,
    text: &str,
    parse: fn(&str, &str) -> Result<T, Violation>,
) -> Result<Option<T>, Violation> {
    (!text.is_empty()).then(|| parse(field, text)).transpose()
}

impl<T: ToWire<W>, W> ToWire<Vec<W>> for Vec<T> {
    fn to_wire(self) -> Vec<W> {
        self.into_iter().map(T::to_wire).collect()
    }
}

impl<W: FromWire<T>, T> FromWire<Vec<T>> for Vec<W> {
    fn to_model(self) -> Vec<T> {
        self.into_iter().map(W::to_model).collect()
    }
}

impl<T: ToWire<W>, W> ToWire<BTreeMap<String, W>> for BTreeMap<String, T> {
    fn to_wire(self) -> BTreeMap<String, W> {
        self.into_iter()
            .map(|(key, value)| (key, value.to_wire()))
            .collect()
    }
}

impl<W: FromWire<T>, T> FromWire<BTreeMap<String, T>> for BTreeMap<String, W> {
    fn to_model(self) -> BTreeMap<String, T> {
        self.into_iter()
            .map(|(key, value)| (key, value.to_model()))
            .collect()
    }
}

/// Converts between a type and the message of the same name. Fields after `;` are converted too.
macro_rules! mirror {
    ($name:ident { $($plain:ident),* $(; $($nested:ident),*)? }) => {
        impl ToWire<pb::$name> for $name {
            fn to_wire(self) -> pb::$name {
                pb::$name { $($plain: self.$plain,)* $($($nested: self.$nested.to_wire(),)*)? }
            }
        }

        impl FromWire<$name> for pb::$name {
            fn to_model(self) -> $name {
                $name { $($plain: self.$plain,)* $($($nested: self.$nested.to_model(),)*)? }
            }
        }
    };
}

mirror!(Topic { slug, names });
mirror!(Locale {
    code,
    tag,
    name,
    direction
});
mirror!(Source { title, url });
mirror!(Edition { title, description, markdown, aliases; sources });
mirror!(Heading { level, id, text });
mirror!(Body { html, reading_minutes; headings });
mirror!(Violation {
    field,
    code,
    description,
    line
});

impl ToWire<pb::Draft> for Draft {
    fn to_wire(self) -> pb::Draft {
        pb::Draft {
            topic: Some(self.topic.to_wire()),
            editions: self.editions.to_wire(),
            date: self.date,
        }
    }
}

impl FromWire<Draft> for pb::Draft {
    fn to_model(self) -> Draft {
        Draft {
            topic: self.topic.unwrap_or_default().to_model(),
            editions: self.editions.to_model(),
            date: self.date.filter(|date| !date.is_empty()),
        }
    }
}

impl ToWire<pb::Media> for Media {
    fn to_wire(self) -> pb::Media {
        let sha256 = self.digest.to_string();
        let path = self.path();
        let media_type = self.media_type().into();
        pb::Media {
            sha256,
            path,
            media_type,
            size: self.size,
            width: self.width,
            height: self.height,
        }
    }
}

impl FromWire<Option<Media>> for pb::Media {
    fn to_model(self) -> Option<Media> {
        let digest = Digest::new(&self.sha256)?;
        let extension = self.path.rsplit_once('.')?.1.into();
        Some(Media {
            digest,
            extension,
            size: self.size,
            width: self.width,
            height: self.height,
        })
    }
}

impl ToWire<pb::Schedule> for Schedule {
    fn to_wire(self) -> pb::Schedule {
        let Self {
            id,
            request,
            snapshot,
            actor,
            ..
        } = self;
        pb::Schedule {
            id,
            at: request.at.to_string(),
            draft_revision: request.draft_revision,
            snapshot_hash: snapshot.to_string(),
            token_name: actor,
        }
    }
}
