//! The same two bars, for details.

use std::collections::BTreeSet;

use super::{is_blank, is_web_url, unknown_locale};
use crate::{
    Details, Draft, Edition, EditionDetails, Failure, Fields, Site, Slug, Violation, limits, media,
    path,
};

const AT: &str = "draft.details";

pub fn within_limits(details: &Details) -> Result<(), Failure> {
    limits::TAGS.check(format_args!("{AT}.tags"), details.tags.len())?;
    limits::AUTHORS.check(format_args!("{AT}.authors"), details.authors.len())?;
    limits::REPLACES.check(format_args!("{AT}.replaces"), details.replaces.len())?;
    limits::URL.check(format_args!("{AT}.cover"), details.cover.len())?;
    for (i, tag) in details.tags.iter().enumerate() {
        for name in tag.names.values() {
            limits::TITLE.check(format_args!("{AT}.tags[{i}].names"), name.chars().count())?;
        }
    }
    for (i, author) in details.authors.iter().enumerate() {
        limits::TITLE.check(
            format_args!("{AT}.authors[{i}].name"),
            author.name.chars().count(),
        )?;
        limits::URL.check(format_args!("{AT}.authors[{i}].url"), author.url.len())?;
    }
    fields_within_limits(&format!("{AT}.fields"), &details.fields)
}

pub fn edition_within_limits(at: &str, details: &EditionDetails) -> Result<(), Failure> {
    limits::PATH.check(format_args!("{at}.details.path"), details.path.len())?;
    limits::TITLE.check(
        format_args!("{at}.details.navTitle"),
        details.nav_title.chars().count(),
    )?;
    fields_within_limits(&format!("{at}.details.fields"), &details.fields)
}

fn fields_within_limits(at: &str, fields: &Fields) -> Result<(), Failure> {
    limits::FIELDS.check(at, fields.len())?;
    for name in fields.keys() {
        limits::FIELD_NAME.check(at, name.chars().count())?;
    }
    limits::FIELD_BYTES.check(
        at,
        fields
            .iter()
            .map(|(name, value)| name.len() + value.len())
            .sum(),
    )
}

pub fn malformed(details: &Details, site: &Site) -> Vec<Violation> {
    let mut found = Vec::new();
    if !["", Details::ARTICLE, Details::PAGE].contains(&details.kind.as_str()) {
        found.push(Violation::new(
            format!("{AT}.kind"),
            "malformed",
            "must be article or page",
        ));
    }
    if !details.parent.is_empty() {
        found.extend(Slug::parse(&format!("{AT}.parent"), &details.parent).err());
    }
    for (i, slug) in details.replaces.iter().enumerate() {
        found.extend(Slug::parse(&format!("{AT}.replaces[{i}]"), slug).err());
    }
    let mut check_locale = |field: String, locale: &str| {
        found.extend(
            site.locale(locale)
                .is_none()
                .then(|| unknown_locale(&field, site)),
        );
    };
    if !details.lead.is_empty() {
        check_locale(format!("{AT}.lead"), &details.lead);
    }
    for locale in &details.locales {
        check_locale(format!("{AT}.locales"), locale);
    }
    for (i, tag) in details.tags.iter().enumerate() {
        for locale in tag.names.keys() {
            check_locale(format!("{AT}.tags[{i}].names.{locale:.40}"), locale);
        }
    }
    if details.locales.len() > BTreeSet::from_iter(&details.locales).len() {
        found.push(Violation::new(
            format!("{AT}.locales"),
            "malformed",
            "names a locale twice",
        ));
    }
    let mut tags = BTreeSet::new();
    for (i, tag) in details
        .tags
        .iter()
        .enumerate()
        .filter(|(_, tag)| !tag.slug.is_empty())
    {
        let at = format!("{AT}.tags[{i}].slug");
        found.extend(Slug::parse(&at, &tag.slug).err());
        found.extend(
            (!tags.insert(&tag.slug)).then(|| Violation::new(at, "malformed", "is there twice")),
        );
    }
    found.extend(malformed_fields(&format!("{AT}.fields"), &details.fields));
    found
}

pub fn malformed_in_edition(at: &str, details: &EditionDetails) -> Vec<Violation> {
    let fault = path::fault(&details.path).filter(|_| !details.path.is_empty());
    let path = fault.map(|why| Violation::new(format!("{at}.details.path"), "malformed", why));
    path.into_iter()
        .chain(malformed_fields(
            &format!("{at}.details.fields"),
            &details.fields,
        ))
        .collect()
}

/// A name must be one that a template can spell, and a database can store as it is.
fn malformed_fields(at: &str, fields: &Fields) -> Option<Violation> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
    };
    let wrong = fields.keys().find(|name| !is_name(name))?;
    Some(Violation::new(
        at,
        "malformed",
        format!("has the name {wrong:?}; use letters, digits, _ and -"),
    ))
}

pub fn unpublishable(details: &Details, site: &Site) -> Vec<Violation> {
    let mut found = Vec::new();
    if !details.locales.is_empty() && !site.allow_untranslated {
        found.push(Violation::new(
            "details.locales",
            "untranslated",
            "needs a site with --allow-untranslated true",
        ));
    }
    if !details.lead.is_empty() && !details.needs(&details.lead) {
        found.push(Violation::new(
            "details.lead",
            "mismatch",
            "is not among details.locales",
        ));
    }
    for (i, tag) in details.tags.iter().enumerate() {
        if tag.slug.is_empty() {
            found.push(Violation::required(format!("details.tags[{i}].slug")));
        }
        for locale in site
            .locales
            .iter()
            .map(|locale| &locale.code)
            .filter(|locale| details.needs(locale))
        {
            if tag.names.get(locale).is_none_or(|name| is_blank(name)) {
                found.push(Violation::required(format!(
                    "details.tags[{i}].names.{locale}"
                )));
            }
        }
    }
    for (i, author) in details.authors.iter().enumerate() {
        if is_blank(&author.name) {
            found.push(Violation::required(format!("details.authors[{i}].name")));
        }
        if !author.url.is_empty() && !is_web_url(&author.url) {
            found.push(Violation::new(
                format!("details.authors[{i}].url"),
                "malformed",
                "must be an http(s) URL",
            ));
        }
    }
    let cover = &details.cover;
    if !cover.is_empty() && !is_web_url(cover) && media::digest_in(cover).is_none() {
        found.push(Violation::new(
            "details.cover",
            "malformed",
            "must be the path of an uploaded image, or an http(s) URL",
        ));
    }
    found
}

/// The paths that the site itself uses, or that two of the editions share.
pub fn unusable_paths(editions: &[(&String, &Edition)], site: &Site) -> Vec<Violation> {
    let mut taken = BTreeSet::new();
    let mut found = Vec::new();
    for (locale, edition) in editions
        .iter()
        .filter(|(_, edition)| !edition.details.path.is_empty())
    {
        let at = format!("editions.{locale}.details.path");
        let normalised = path::normalise(&edition.details.path);
        let is_of_another_locale = site
            .article_at(&normalised)
            .is_some_and(|(place, _)| site.locales[place].code != **locale);
        if is_of_another_locale
            || path::is_reserved(site, &normalised) && !path::is_home(locale, &normalised)
        {
            found.push(Violation::new(
                at,
                "path_reserved",
                "is one that the site itself uses",
            ));
        } else if !taken.insert(normalised) {
            found.push(Violation::new(
                at,
                "path_taken",
                "is the path of another edition too",
            ));
        }
    }
    found
}

/// A warning for each alias at which the site has a page of its own.
pub fn unreachable_aliases(draft: &Draft, site: &Site) -> Vec<Violation> {
    let mut found = Vec::new();
    for (locale, edition) in draft
        .editions
        .iter()
        .filter(|(locale, _)| draft.details.needs(locale))
    {
        for (i, alias) in edition.aliases.iter().enumerate() {
            if path::is_reserved(site, &path::normalise(&path::decode_lossily(alias))) {
                let why = format!("is {alias:.100}, where the site's own page comes first");
                found.push(Violation::new(
                    format!("editions.{locale}.aliases[{i}]"),
                    "alias_reserved",
                    why,
                ));
            }
        }
    }
    found
}
