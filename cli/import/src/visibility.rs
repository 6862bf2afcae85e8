//! Hidden stays hidden: whether the old site showed a page. These rules hold for every generator, because plugins
//! bring one generator's keys to another, and a page that is wrongly public cannot be taken back.

use diptych_article::date;
use jiff::Timestamp;

use crate::{generators::OldSite, page::Page};

/// From the most public to the least.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    #[default]
    Public,
    Unlisted,
    /// Hidden until this time.
    From(Timestamp),
    /// This text may not be public, for this cause, though an earlier one may stay so.
    Unsure(String),
    /// With the cause.
    Hidden(String),
}

impl Visibility {
    pub fn hidden(why: &str) -> Self {
        Self::Hidden(why.into())
    }

    pub fn is_served(&self) -> bool {
        *self <= Self::Unlisted
    }

    /// Why the page is not served, if it is not.
    pub fn cause(&self) -> Option<String> {
        match self {
            Self::Public | Self::Unlisted => None,
            Self::From(time) => Some(format!("is dated {}, in the future", date::spell(*time))),
            Self::Unsure(why) | Self::Hidden(why) => Some(why.clone()),
        }
    }
}

/// Each key, and the value of it that hides a page.
const SWITCHES: [(&str, bool); 9] = [
    ("draft", true),
    ("published", false),
    ("publish", false),
    ("headless", true),
    ("private", true),
    ("protected", true),
    ("encrypt", true),
    ("encrypted", true),
    ("public", false),
];
const PASSWORDS: [&str; 4] = ["password", "passwd", "params.password", "encrypt.password"];
const UNLISTED: [&str; 4] = ["unlisted", "hidden", "hide", "params.hidden"];
const STATES: [&str; 2] = ["status", "visibility"];
/// Hugo's names for when a page appears. The first that is there counts.
const STARTS: [&str; 3] = ["publishdate", "pubdate", "published"];
const ENDS: [&str; 2] = ["expirydate", "unpublishdate"];

pub fn of(page: &Page, site: &OldSite, now: Timestamp) -> Visibility {
    let matter = &page.matter;
    if page.is_exported() {
        return match matter.text("state") {
            None => Visibility::Public,
            Some("changed") => {
                Visibility::Unsure("was exported with changes that were not published".into())
            }
            Some(state) => Visibility::Hidden(format!("was exported in the state \"{state:.20}\"")),
        };
    }
    let time = |key: &&str| Some(site.moment(matter.text(key)?));
    let by_switch = SWITCHES.iter().find_map(|(key, hiding)| {
        let is_date = *key == "published" && time(key)?.is_ok();
        // A value that is neither true nor false may have hidden it.
        let hides = matter.text(key).is_some() && matter.switch(key) != Some(!hiding) && !is_date;
        hides.then(|| match *key {
            "draft" => "is marked as a draft".into(),
            _ if matter.switch(key).is_some() => format!("has `{key}: {hiding}`"),
            _ => format!("has a value of `{key}` that may have hidden it"),
        })
    });
    let is_withheld = |key: &&&str| {
        matter.text(key).is_some_and(|state| {
            regex::regex!("(?i)^(?:draft|private|hidden|protected|secret)$").is_match(state)
        })
    };
    let causes = [
        by_switch,
        PASSWORDS
            .iter()
            .find(|key| matter.text(key).is_some())
            .map(|_| "was behind a password".into()),
        page.lock.as_ref().map(|tag| {
            format!("has text inside `{tag:.60}`, which may have been kept from the public")
        }),
        STATES
            .iter()
            .find(is_withheld)
            .map(|key| format!("has a `{key}` that hides it")),
        ENDS.iter().find_map(time).and_then(|end| match end {
            Ok(end) => (end <= now).then(|| format!("expired on {}", date::spell(end))),
            Err(_) => Some("has an expiry date that cannot be read".into()),
        }),
    ];
    if let Some(why) = causes.into_iter().flatten().next() {
        return Visibility::Hidden(why);
    }
    let start = STARTS
        .iter()
        .filter(|key| matter.switch(key).is_none())
        .find_map(time);
    match start.or(page.date.filter(|_| !site.shows_future).map(Ok)) {
        Some(Err(_)) => Visibility::hidden("has a date of publication that cannot be read"),
        Some(Ok(start)) if start > now => Visibility::From(start),
        _ if is_unlisted(page) => Visibility::Unlisted,
        _ => Visibility::Public,
    }
}

pub fn is_unlisted(page: &Page) -> bool {
    UNLISTED.iter().any(|key| page.matter.is_set(key))
}

/// When a page that is public now was to go.
pub fn expiry(page: &Page) -> Option<&str> {
    ENDS.iter().find_map(|key| page.matter.text(key))
}
