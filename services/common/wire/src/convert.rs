//! Field-by-field conversion, in both directions.

use std::collections::BTreeMap;

use diptych_article::{
    Author, Body, Details, Digest, Draft, Edition, EditionDetails, Heading, Locale, Media,
    ReleasedDetails, Source, Tag, Topic, Violation, save::OmittedDetails, schedule::Schedule,
};
use diptych_diff::compare::SpanKind;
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

/// The page token of a list that is paged by number.
pub fn numeric_page_token<T: std::str::FromStr>(text: &str) -> Result<Option<T>, Violation> {
    optional("pageToken", text, |field, text| {
        let number = text.parse();
        number.map_err(|_| Violation::new(field, "malformed", "is not one of ours"))
    })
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
mirror!(Tag { slug, names });
mirror!(Author { name, url });
mirror!(Details { kind, parent, order, unlisted, cover, fields, locales, lead, replaces; tags, authors });
mirror!(EditionDetails {
    path,
    nav_title,
    fields
});
mirror!(Heading { level, id, text });
mirror!(Body { html, reading_minutes; headings });
mirror!(Violation {
    field,
    code,
    description,
    line
});

impl ToWire<pb::Edition> for Edition {
    fn to_wire(self) -> pb::Edition {
        pb::Edition {
            title: self.title,
            description: self.description,
            markdown: self.markdown,
            sources: self.sources.to_wire(),
            aliases: self.aliases,
            details: (!self.details.is_empty()).then(|| self.details.to_wire()),
        }
    }
}

impl FromWire<Edition> for pb::Edition {
    fn to_model(self) -> Edition {
        Edition {
            title: self.title,
            description: self.description,
            markdown: self.markdown,
            sources: self.sources.to_model(),
            aliases: self.aliases,
            details: self.details.unwrap_or_default().to_model(),
        }
    }
}

/// The part of an article's details that the public is told, for one edition. `None` if it has none.
pub fn published_details(
    mut details: ReleasedDetails,
    locale: &str,
) -> Option<pb::PublishedDetails> {
    if details.is_empty() {
        return None;
    }
    let edition = details.editions.remove(locale).unwrap_or_default();
    let article = details.article;
    Some(pb::PublishedDetails {
        kind: if article.is_page() {
            Details::PAGE
        } else {
            Details::ARTICLE
        }
        .into(),
        unlisted: article.unlisted,
        tags: article.tags.to_wire(),
        authors: article.authors.to_wire(),
        cover: article.cover,
        fields: article.fields.into_iter().chain(edition.fields).collect(),
        path: edition.path,
        nav_title: edition.nav_title,
    })
}

/// The details that a save of this draft leaves as they are.
pub fn omitted_details(draft: &pb::Draft) -> OmittedDetails {
    let without = draft
        .editions
        .iter()
        .filter(|(_, edition)| edition.details.is_none());
    OmittedDetails {
        of_article: draft.details.is_none(),
        of_editions: without.map(|(locale, _)| locale.clone()).collect(),
    }
}

/// The draft for a save that replaces the stored details, even with none.
pub fn with_all_details(mut draft: pb::Draft) -> pb::Draft {
    draft.details.get_or_insert_default();
    for edition in draft.editions.values_mut() {
        edition.details.get_or_insert_default();
    }
    draft
}

impl ToWire<pb::Draft> for Draft {
    fn to_wire(self) -> pb::Draft {
        pb::Draft {
            topic: Some(self.topic.to_wire()),
            editions: self.editions.to_wire(),
            date: self.date,
            details: (!self.details.is_empty()).then(|| self.details.to_wire()),
        }
    }
}

impl FromWire<Draft> for pb::Draft {
    fn to_model(self) -> Draft {
        Draft {
            topic: self.topic.unwrap_or_default().to_model(),
            editions: self.editions.to_model(),
            date: self.date.filter(|date| !date.is_empty()),
            details: self.details.unwrap_or_default().to_model(),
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
            name: String::new(),
            uploaded: None,
        })
    }
}

impl ToWire<pb::Span> for (SpanKind, String) {
    fn to_wire(self) -> pb::Span {
        let (kind, text) = self;
        let kind = match kind {
            SpanKind::Same => "same",
            SpanKind::Removed => "removed",
            SpanKind::Added => "added",
        };
        pb::Span {
            kind: kind.into(),
            text,
        }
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
            token_name: actor.name,
        }
    }
}
