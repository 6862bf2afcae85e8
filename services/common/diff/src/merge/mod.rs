//! Merges two drafts that began from the same one: field by field, and a body block by block.

mod body;

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{Details, Draft, Edition, EditionDetails, Topic};

use crate::{compare, id_of};

/// What both sides changed, each in its own way.
#[derive(Debug, PartialEq)]
pub struct Conflict {
    pub id: String,
    /// A path such as `editions.zh.markdown`.
    pub field: String,
    pub mine: String,
    pub theirs: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Choice {
    #[default]
    Mine,
    Theirs,
    /// Theirs and then mine. Outside a body it counts as mine.
    Both,
}

pub struct Merged {
    pub draft: Draft,
    /// All of them, chosen or not.
    pub conflicts: Vec<Conflict>,
}

/// The base, mine and theirs.
type Sides<'a, T> = [&'a T; 3];

/// `None` if both have changed it, and differently.
fn settled<T: PartialEq + ?Sized>([base, mine, theirs]: Sides<'_, T>) -> Option<&T> {
    (mine == base || mine == theirs)
        .then_some(theirs)
        .or((theirs == base).then_some(mine))
}

/// `choices` are by the IDs of conflicts.
pub fn merge(drafts: Sides<'_, Draft>, choices: &BTreeMap<String, Choice>) -> Merged {
    let mut merger = Merger {
        drafts,
        choices,
        conflicts: Vec::new(),
    };
    Merged {
        draft: merger.draft(),
        conflicts: merger.conflicts,
    }
}

struct Merger<'a> {
    drafts: Sides<'a, Draft>,
    choices: &'a BTreeMap<String, Choice>,
    conflicts: Vec<Conflict>,
}

impl Merger<'_> {
    fn conflict(&mut self, field: &str, place: usize, [mine, theirs]: [String; 2]) -> Choice {
        let id = id_of(&(field, place, &mine, &theirs));
        let choice = self.choices.get(&id).copied().unwrap_or_default();
        self.conflicts.push(Conflict {
            id,
            field: field.into(),
            mine,
            theirs,
        });
        choice
    }

    fn field<T: PartialEq + Clone>(&mut self, path: &str, sides: Sides<'_, T>) -> T {
        if let Some(value) = settled(sides) {
            return value.clone();
        }
        let shown = [1, 2].map(|side| compare::text_of(self.drafts[side], path));
        match self.conflict(path, 0, shown) {
            Choice::Theirs => sides[2].clone(),
            Choice::Mine | Choice::Both => sides[1].clone(),
        }
    }

    /// A key that one side lacks has the default there.
    fn by_key<T: PartialEq + Clone + Default>(
        &mut self,
        maps: Sides<'_, BTreeMap<String, T>>,
        merge: impl Fn(&mut Self, &str, Sides<'_, T>) -> T,
    ) -> BTreeMap<String, T> {
        let absent = T::default();
        let mut merged = BTreeMap::new();
        for key in BTreeSet::from_iter(maps.iter().flat_map(|map| map.keys())) {
            let sides = maps.map(|map| map.get(key));
            let value = match settled(sides.each_ref()) {
                Some(value) => value.cloned(),
                None => Some(merge(self, key, sides.map(|side| side.unwrap_or(&absent)))),
            };
            merged.extend(value.map(|value| (key.clone(), value)));
        }
        merged
    }

    fn draft(&mut self) -> Draft {
        let drafts = self.drafts;
        let names = |this: &mut Self, locale: &str, names: Sides<'_, String>| {
            this.field(&format!("topic.names.{locale}"), names)
        };
        Draft {
            topic: Topic {
                slug: self.field("topic.slug", drafts.map(|it| &it.topic.slug)),
                names: self.by_key(drafts.map(|it| &it.topic.names), names),
            },
            date: self.field("date", drafts.map(|it| &it.date)),
            details: self.details(drafts.map(|it| &it.details)),
            editions: self.by_key(drafts.map(|it| &it.editions), Self::edition),
        }
    }

    fn details(&mut self, sides: Sides<'_, Details>) -> Details {
        macro_rules! each {
            ($($name:ident),+) => {
                Details { $($name: self.field(concat!("details.", stringify!($name)), sides.map(|it| &it.$name))),+ }
            };
        }
        each!(
            kind, parent, order, unlisted, tags, authors, cover, fields, locales, lead, replaces
        )
    }

    fn edition(&mut self, locale: &str, sides: Sides<'_, Edition>) -> Edition {
        let path = |name: &str| format!("editions.{locale}.{name}");
        let details = sides.map(|it| &it.details);
        Edition {
            title: self.field(&path("title"), sides.map(|it| &it.title)),
            description: self.field(&path("description"), sides.map(|it| &it.description)),
            markdown: body::merge(sides.map(|it| it.markdown.as_str()), |place, texts| {
                self.conflict(&path("markdown"), place, texts)
            }),
            sources: self.field(&path("sources"), sides.map(|it| &it.sources)),
            aliases: self.field(&path("aliases"), sides.map(|it| &it.aliases)),
            details: EditionDetails {
                path: self.field(&path("details.path"), details.map(|it| &it.path)),
                nav_title: self.field(&path("details.navTitle"), details.map(|it| &it.nav_title)),
                fields: self.field(&path("details.fields"), details.map(|it| &it.fields)),
            },
        }
    }
}
