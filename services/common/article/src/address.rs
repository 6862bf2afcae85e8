//! No dead link: which article an address belongs to, and when another may take it.
//!
//! Each article records the addresses that it has had, and only its own commits write that record. Several may record
//! one address, and [`owner`] picks one of them. So an address leads to an article, never to another address.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Digest, Placement, Site, Slug, Snapshot, Violation, path};

/// An address as stores index it: the hash of its normalised path, so that every record has one size.
pub fn key(path: &str) -> Digest {
    Digest::of(path::normalise(path).as_bytes())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The canonical address of an edition of the last snapshot.
    Path,
    /// It was a path, and leads to the edition for good.
    Earlier,
    /// The last snapshot lists it as an alias.
    Alias,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub key: Digest,
    pub locale: String,
    pub role: Role,
    /// Higher than that of any article that had this address before.
    pub generation: u32,
}

/// An article that records an address.
#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub slug: Slug,
    pub is_live: bool,
    pub state_revision: u32,
    pub placement: Placement,
}

/// One holder's record of one address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Holding<'a> {
    pub holder: &'a Holder,
    pub address: &'a Address,
}

impl Holding<'_> {
    /// Whether a live snapshot names the address.
    pub fn is_in_use(&self) -> bool {
        self.holder.is_live && self.address.role != Role::Earlier
    }

    /// The locales whose editions the address leads to.
    pub fn locales(&self) -> Vec<String> {
        let is_alias = |address: &Address| address.role == Role::Alias;
        let alike = self.holder.placement.addresses.iter().filter(|other| {
            other.key == self.address.key && is_alias(other) == is_alias(self.address)
        });
        alike.map(|address| address.locale.clone()).collect()
    }
}

fn holdings<'a>(key: &Digest, holders: &'a [Holder]) -> Vec<Holding<'a>> {
    let of = |holder: &'a Holder| {
        holder
            .placement
            .addresses
            .iter()
            .map(move |address| Holding { holder, address })
    };
    holders
        .iter()
        .flat_map(of)
        .filter(|holding| holding.address.key == *key)
        .collect()
}

/// The article that had the address as a path most recently.
fn last_with_path<'a>(holdings: &[Holding<'a>]) -> Option<Holding<'a>> {
    let paths = holdings
        .iter()
        .filter(|holding| holding.address.role != Role::Alias);
    paths
        .max_by_key(|holding| (holding.address.generation, &holding.holder.slug))
        .copied()
}

/// A live article's path or earlier path comes first, then the live article that listed the address as an alias
/// first, and then a withdrawn article.
pub fn owner<'a>(key: &Digest, holders: &'a [Holder]) -> Option<Holding<'a>> {
    let holdings = holdings(key, holders);
    let by_path = last_with_path(&holdings);
    let by_alias = |is_live: bool| {
        let aliases = holdings.iter().filter(|holding| {
            holding.address.role == Role::Alias && holding.holder.is_live == is_live
        });
        aliases
            .min_by_key(|holding| (holding.address.generation, &holding.holder.slug))
            .copied()
    };
    by_path
        .filter(|holding| holding.holder.is_live)
        .or_else(|| by_alias(true))
        .or(by_path)
        .or_else(|| by_alias(false))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Path,
    Alias,
    /// The article's slug gives it the address.
    Slug,
}

/// An address that a snapshot needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Wish {
    /// Where the draft names it.
    pub field: String,
    /// Decoded.
    pub path: String,
    pub key: Digest,
    pub locale: String,
    pub origin: Origin,
}

impl Wish {
    fn new(field: String, path: String, locale: &str, origin: Origin) -> Self {
        Self {
            field,
            key: key(&path),
            path,
            locale: locale.into(),
            origin,
        }
    }

    pub fn is_alias(&self) -> bool {
        self.origin == Origin::Alias
    }

    fn role(&self) -> Role {
        if self.is_alias() {
            Role::Alias
        } else {
            Role::Path
        }
    }

    /// The article whose slug gives this address, whether or not it exists.
    pub fn namesake(&self, site: &Site) -> Option<Slug> {
        site.article_at(&self.path).map(|(_, slug)| slug)
    }

    /// Whether the live snapshot names it in the same way already, so that nothing needs to be asked.
    pub fn is_met_by(&self, live: &Placement) -> bool {
        let role = self.role();
        live.addresses
            .iter()
            .any(|address| address.key == self.key && address.role == role)
    }
}

/// Every path and alias of the snapshot.
pub fn wishes(snapshot: &Snapshot) -> Vec<Wish> {
    let mut wishes = Vec::new();
    for (locale, edition) in &snapshot.editions {
        let chosen = &edition.source.details.path;
        let field = format!("editions.{locale}.details.path");
        if !chosen.is_empty() {
            wishes.push(Wish::new(
                field.clone(),
                chosen.clone(),
                locale,
                Origin::Path,
            ));
            if let Some(beginning) = path::also_at(locale, &path::normalise(chosen)) {
                wishes.push(Wish::new(field, beginning, locale, Origin::Path));
            }
        }
        for (place, alias) in edition.source.aliases.iter().enumerate() {
            let field = format!("editions.{locale}.aliases[{place}]");
            wishes.push(Wish::new(
                field,
                path::decode_lossily(alias),
                locale,
                Origin::Alias,
            ));
        }
    }
    wishes
}

/// The addresses that an article's slug gives it for good, with its first release.
pub fn wishes_of_slug(site: &Site, slug: &Slug) -> Vec<Wish> {
    let wish = |code: &str| {
        Wish::new(
            "slug".into(),
            Site::article_path(code, slug),
            code,
            Origin::Slug,
        )
    };
    site.locales
        .iter()
        .map(|locale| wish(&locale.code))
        .collect()
}

/// Who asks for addresses.
pub struct Claimant<'a> {
    pub slug: &'a Slug,
    /// The articles whose former addresses it may take.
    pub replaces: &'a [String],
}

/// What the other articles have.
#[derive(Default)]
pub struct Rivals {
    pub holders: Vec<Holder>,
    /// Each other article that has been published and whose slug gives a wanted address, and whether it is live.
    pub namesakes: Vec<(Digest, Slug, bool)>,
}

#[derive(Debug, Default)]
pub struct Verdict {
    /// The records for the wishes that were judged.
    pub granted: Vec<Address>,
    /// The articles that had one of the addresses. If their last bump failed, a page of theirs is still cached there.
    pub displaced: BTreeSet<Slug>,
    pub violations: Vec<Violation>,
    pub warnings: Vec<Violation>,
}

/// A path that another article has is a violation. Such an alias is only a warning: it waits for its turn.
pub fn judge(claimant: &Claimant<'_>, wishes: &[Wish], rivals: &Rivals) -> Verdict {
    let mut verdict = Verdict::default();
    for wish in wishes {
        let holdings = holdings(&wish.key, &rivals.holders);
        let by_path = last_with_path(&holdings);
        let is_rival = |holding: &Holding<'_>| holding.holder.slug != *claimant.slug;
        let may_take = |holding: &Holding<'_>| {
            !holding.is_in_use()
                && claimant
                    .replaces
                    .iter()
                    .any(|slug| slug == holding.holder.slug.as_str())
        };
        let owner = owner(&wish.key, &rivals.holders).filter(is_rival);
        let namesake = rivals.namesakes.iter().find(|(key, ..)| *key == wish.key);

        let former = owner
            .into_iter()
            .chain(by_path.filter(is_rival))
            .filter(|holding| !holding.is_in_use());
        verdict
            .displaced
            .extend(former.map(|holding| holding.holder.slug.clone()));
        verdict.displaced.extend(
            namesake
                .filter(|(.., is_live)| !is_live)
                .map(|(_, slug, _)| slug.clone()),
        );

        let mut role = Role::Path;
        if wish.is_alias() {
            let takes_path =
                owner.is_some() && owner == by_path && owner.as_ref().is_some_and(may_take);
            role = if takes_path {
                Role::Earlier
            } else {
                Role::Alias
            };
            let live_owner = owner
                .filter(|owner| owner.holder.is_live && !takes_path)
                .map(|owner| &owner.holder.slug);
            let live_namesake = namesake
                .filter(|(.., is_live)| *is_live)
                .map(|(_, slug, _)| slug);
            if let Some(slug) = live_namesake.or(live_owner) {
                let why = format!(
                    "belongs to the article \"{slug}\", and leads here only once that is withdrawn"
                );
                verdict
                    .warnings
                    .push(Violation::new(&wish.field, "alias_taken", why));
            }
        } else if let Some((_, slug, _)) = namesake {
            let why = format!(
                "is the address that its slug gives the article \"{slug}\"; it can only be an alias"
            );
            verdict
                .violations
                .push(Violation::new(&wish.field, "path_taken", why));
        } else if by_path.is_none_or(|holding| is_rival(&holding)) {
            let mut obstacles = owner
                .into_iter()
                .chain(by_path)
                .filter(|holding| !may_take(holding));
            // An alias has always had to make way for the article whose slug gives that address.
            let obstacle = obstacles
                .find(|holding| wish.origin != Origin::Slug || holding.address.role != Role::Alias);
            verdict
                .violations
                .extend(obstacle.map(|holding| taken(wish, holding)));
            // Such an address needs a record only to outrank that of the article which had it.
            if wish.origin == Origin::Slug && by_path.is_some() {
                role = Role::Earlier;
            }
        }

        let highest = holdings
            .iter()
            .map(|holding| holding.address.generation)
            .max();
        let address = Address {
            key: wish.key.clone(),
            locale: wish.locale.clone(),
            role,
            generation: highest.unwrap_or(0).saturating_add(1),
        };
        if role == Role::Earlier {
            verdict.granted.push(Address {
                role: Role::Alias,
                ..address.clone()
            });
        }
        verdict.granted.push(address);
    }
    verdict
}

fn taken(wish: &Wish, holding: Holding<'_>) -> Violation {
    let slug = &holding.holder.slug;
    let path = &wish.path;
    let why = if holding.is_in_use() {
        format!("needs {path}, which the live article \"{slug}\" uses")
    } else {
        format!(
            "needs {path}, which still leads to the article \"{slug}\"; to take it over, add \"{slug}\" to details.replaces"
        )
    };
    Violation::new(&wish.field, "path_taken", why)
}

/// An article's addresses once a snapshot with these wishes is live. A path that it gives up becomes an earlier
/// path. An alias that it no longer lists is forgotten.
pub fn after_release(before: &[Address], wishes: &[Wish], granted: &[Address]) -> Vec<Address> {
    let mut after: Vec<Address> = Vec::new();
    for wish in wishes {
        let role = wish.role();
        let known = granted
            .iter()
            .chain(before)
            .find(|address| address.key == wish.key && address.role == role);
        let address = Address {
            key: wish.key.clone(),
            locale: wish.locale.clone(),
            role,
            generation: known.map_or(0, |address| address.generation),
        };
        if !after.contains(&address) {
            after.push(address);
        }
    }
    let taken_over = granted
        .iter()
        .filter(|address| address.role == Role::Earlier);
    for address in taken_over.chain(before.iter().filter(|address| address.role != Role::Alias)) {
        if !after
            .iter()
            .any(|kept| kept.key == address.key && kept.role != Role::Alias)
        {
            after.push(Address {
                role: Role::Earlier,
                ..address.clone()
            });
        }
    }
    after
}
