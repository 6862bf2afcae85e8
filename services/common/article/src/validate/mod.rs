//! Two bars for a draft: well-formed enough to save, and complete enough to publish.

mod details;

pub use details::unreachable_aliases;

use crate::{
    Annotations, Draft, Edition, Failure, Site, Slug, Violation, date, limits, path::is_alias,
};

/// Refuses a draft that is past a limit or malformed. An incomplete one passes.
pub fn savable(draft: &Draft, site: &Site) -> Result<(), Failure> {
    // Locales come first, because the other messages repeat them.
    let editions = draft
        .editions
        .keys()
        .map(|locale| ("draft.editions", locale));
    let names = draft
        .topic
        .names
        .keys()
        .map(|locale| ("draft.topic.names", locale));
    let unknown = editions
        .chain(names)
        .filter(|(_, locale)| site.locale(locale).is_none());
    refuse(unknown.map(|(map, locale)| unknown_locale(&format!("{map}.{locale:.40}"), site)))?;

    for (locale, name) in &draft.topic.names {
        limits::TITLE.check(
            format_args!("draft.topic.names.{locale}"),
            name.chars().count(),
        )?;
    }
    for (locale, edition) in &draft.editions {
        edition_within_limits(&format!("draft.editions.{locale}"), edition)?;
    }
    details::within_limits(&draft.details)?;
    limits::DRAFT.check("draft", draft.size())?;
    refuse(
        malformed(draft)
            .into_iter()
            .chain(details::malformed(&draft.details, site)),
    )
}

pub fn savable_edition(edition: &Edition) -> Result<(), Failure> {
    edition_within_limits("edition", edition)?;
    refuse(
        malformed_aliases("edition", edition)
            .chain(details::malformed_in_edition("edition", &edition.details)),
    )
}

fn refuse(violations: impl IntoIterator<Item = Violation>) -> Result<(), Failure> {
    const REPORTED: usize = 20;
    let violations: Vec<_> = violations.into_iter().take(REPORTED).collect();
    if violations.is_empty() {
        Ok(())
    } else {
        Err(Failure::InvalidRequest(violations))
    }
}

pub fn unknown_locale(field: &str, site: &Site) -> Violation {
    let known: Vec<_> = site
        .locales
        .iter()
        .map(|locale| locale.code.as_str())
        .collect();
    Violation::new(
        field,
        "unknown_locale",
        format!("is not a locale of this site ({})", known.join(", ")),
    )
}

fn edition_within_limits(at: &str, edition: &Edition) -> Result<(), Failure> {
    limits::MARKDOWN.check(format_args!("{at}.markdown"), edition.markdown.len())?;
    limits::TITLE.check(format_args!("{at}.title"), edition.title.chars().count())?;
    limits::DESCRIPTION.check(
        format_args!("{at}.description"),
        edition.description.chars().count(),
    )?;
    limits::SOURCES.check(format_args!("{at}.sources"), edition.sources.len())?;
    limits::ALIASES.check(format_args!("{at}.aliases"), edition.aliases.len())?;
    for (i, source) in edition.sources.iter().enumerate() {
        limits::TITLE.check(
            format_args!("{at}.sources[{i}].title"),
            source.title.chars().count(),
        )?;
        limits::URL.check(format_args!("{at}.sources[{i}].url"), source.url.len())?;
    }
    for (i, alias) in edition.aliases.iter().enumerate() {
        limits::URL.check(format_args!("{at}.aliases[{i}]"), alias.len())?;
    }
    details::edition_within_limits(at, &edition.details)
}

fn malformed(draft: &Draft) -> Vec<Violation> {
    let mut found = Vec::new();
    if !draft.topic.slug.is_empty() {
        found.extend(Slug::parse("draft.topic.slug", &draft.topic.slug).err());
    }
    if let Some(Err(why)) = draft.date.as_deref().map(date::parse) {
        found.push(Violation::new("draft.date", "malformed", why));
    }
    for (locale, edition) in &draft.editions {
        let at = format!("draft.editions.{locale}");
        found.extend(malformed_aliases(&at, edition));
        found.extend(details::malformed_in_edition(&at, &edition.details));
    }
    found
}

fn malformed_aliases(at: &str, edition: &Edition) -> impl Iterator<Item = Violation> {
    let why = "must be a path below /, without a query or fragment";
    let wrong = edition
        .aliases
        .iter()
        .enumerate()
        .filter(|(_, alias)| !is_alias(alias));
    wrong.map(move |(i, _)| Violation::new(format!("{at}.aliases[{i}]"), "malformed", why))
}

pub fn annotations(annotations: &Annotations) -> Result<(), Failure> {
    const FRAMING: usize = 32;
    let size = annotations
        .iter()
        .map(|(key, value)| FRAMING + key.len() + value.len())
        .sum();
    limits::ANNOTATIONS.check("annotations", size)
}

fn is_blank(text: &str) -> bool {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
        .is_empty()
}

/// Everything that keeps a draft from being published, apart from what is inside its Markdown and what other
/// articles have.
pub fn publishable(draft: &Draft, site: &Site) -> Vec<Violation> {
    let missing = Edition::default();
    let editions: Vec<_> = site
        .locales
        .iter()
        .map(|locale| &locale.code)
        .filter(|locale| draft.details.needs(locale))
        .map(|locale| (locale, draft.editions.get(locale).unwrap_or(&missing)))
        .collect();
    let is_page = draft.details.is_page();
    let needs_topic = !is_page || !draft.topic.slug.is_empty();
    // A section may be no more than the list of its children, but then in every language.
    let needs_body = !is_page
        || editions
            .iter()
            .any(|(_, edition)| !is_blank(&edition.markdown));

    let mut found = Vec::new();
    let mut require = |is_needed: bool, field: String, text: &str| {
        if is_needed && is_blank(text) {
            found.push(Violation::required(field));
        }
    };
    require(needs_topic, "topic.slug".into(), &draft.topic.slug);
    for (locale, edition) in &editions {
        let name = draft.topic.names.get(*locale).map_or("", String::as_str);
        require(needs_topic, format!("topic.names.{locale}"), name);
        require(true, format!("editions.{locale}.title"), &edition.title);
        require(
            true,
            format!("editions.{locale}.description"),
            &edition.description,
        );
        require(
            needs_body,
            format!("editions.{locale}.markdown"),
            &edition.markdown,
        );
    }
    for (locale, edition) in &editions {
        let at = format!("editions.{locale}.sources");
        if site.require_sources && !is_page && edition.sources.is_empty() {
            found.push(Violation::new(
                &at,
                "required",
                "needs at least one source with an http(s) URL",
            ));
        }
        for (i, _) in edition
            .sources
            .iter()
            .enumerate()
            .filter(|(_, source)| !is_web_url(&source.url))
        {
            found.push(Violation::new(
                format!("{at}[{i}].url"),
                "malformed",
                "must be an http(s) URL",
            ));
        }
    }
    found.extend(details::unpublishable(&draft.details, site));
    found.extend(details::unusable_paths(&editions, site));
    found
}

/// A browser reads `https:x` as a relative link, so the slashes are required.
pub fn is_web_url(text: &str) -> bool {
    let has_slashes = text
        .split_once(':')
        .is_some_and(|(_, rest)| rest.starts_with("//"));
    has_slashes && url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}
