//! Which article on the server each article of the files is, and the slug of one that is new.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use diptych_article::{Digest, limits, path};

use crate::{
    article::Article,
    layout::{slug_of, slugify},
    record::{FileRecord, Files, Record},
    server::Inventory,
};

/// The slugs that an article's files suggest.
pub struct Names {
    /// What the first release called it.
    pub first: String,
    pub preferred: String,
    /// One that no other article of the folder can have.
    distinct: String,
}

/// The slug that its front matter states, if the editions agree. A slug in Chinese has no letters that a URL could keep.
fn stated(article: &Article) -> Option<String> {
    let slugs = article
        .pages
        .values()
        .filter_map(|page| page.matter.text("slug"))
        .filter(|slug| slug.is_ascii());
    let slugs: BTreeSet<_> = slugs.map(slugify).filter(|slug| !slug.is_empty()).collect();
    slugs.first().cloned().filter(|_| slugs.len() == 1)
}

/// `first_keys` has the first release's key for each file. With `keeps_first`, those give the slugs.
pub fn names(
    articles: &[Article],
    first_keys: &HashMap<String, String>,
    keeps_first: bool,
) -> Vec<Names> {
    let names_of = |article: &Article| {
        let first_key = article
            .pages
            .values()
            .find_map(|page| first_keys.get(&page.file.path))
            .unwrap_or(&article.key);
        let key = if keeps_first { first_key } else { &article.key };
        let words = if article.is_heading {
            slugify(&format!("section {}", article.key))
        } else {
            slug_of(key)
        };
        let digest = Digest::of(path::normalise(article.path()).as_bytes());
        let distinct = slugify(&format!("{words:.100} {:.8}", digest.to_string()));
        let loses_letters = key.contains(|c: char| c.is_alphanumeric() && !c.is_ascii());
        let preferred = stated(article).or((!loses_letters).then_some(words));
        Names {
            first: stated(article).unwrap_or_else(|| slug_of(first_key)),
            preferred: preferred
                .filter(|slug| (1..=limits::SLUG.maximum).contains(&slug.len()))
                .unwrap_or(distinct.clone()),
            distinct,
        }
    };
    let mut names: Vec<_> = articles.iter().map(names_of).collect();
    let mut claims = HashMap::<String, usize>::new();
    names
        .iter()
        .for_each(|names| *claims.entry(names.preferred.clone()).or_default() += 1);
    for names in names
        .iter_mut()
        .filter(|names| claims[&names.preferred] > 1)
    {
        names.preferred = names.distinct.clone();
    }
    names
}

impl Names {
    pub fn all(&self) -> [String; 3] {
        [
            self.first.clone(),
            self.preferred.clone(),
            self.distinct.clone(),
        ]
    }
}

/// Whether every article is on the server already, from these very files, under a slug that they suggest.
pub fn are_all_known(articles: &[Article], inventory: &Inventory, origin: &str) -> bool {
    let known: HashSet<_> = inventory
        .records()
        .filter(|(_, record)| record.origin == origin)
        .flat_map(|(_, record)| record.paths())
        .collect();
    articles.iter().all(|article| {
        article
            .pages
            .values()
            .any(|page| known.contains(page.file.path.as_str()))
    })
}

/// The name under which the server knows this folder. That is `own`, unless the folder has been imported from another
/// place: most of its articles then have another origin, and most of that origin's articles are here.
pub fn origin(articles: &[Article], inventory: &Inventory, own: String) -> String {
    let here: HashSet<_> = articles
        .iter()
        .flat_map(|article| article.pages.values())
        .map(|page| page.file.path.as_str())
        .collect();
    let mut counts = BTreeMap::<&str, (usize, usize)>::new();
    for (_, record) in inventory
        .records()
        .filter(|(_, record)| record.pruned_in.is_none())
    {
        let (shared, all) = counts.entry(&record.origin).or_default();
        *shared += usize::from(record.paths().any(|path| here.contains(path)));
        *all += 1;
    }
    let is_this_folder = |(_, (shared, all)): &(&&str, &(usize, usize))| {
        2 * shared > *all && 2 * shared > articles.len()
    };
    let adopted = counts
        .iter()
        .find(is_this_folder)
        .filter(|_| !counts.contains_key(own.as_str()));
    adopted.map_or(own.clone(), |(origin, _)| (*origin).into())
}

/// Gives each article its slug. `unread` are the files that are there, but were not read.
pub fn assign(
    articles: &mut [Article],
    files: &[Files],
    names: &[Names],
    inventory: &Inventory,
    origin: &str,
    unread: &BTreeSet<String>,
) {
    let ours: Vec<_> = inventory
        .records()
        .filter(|(_, record)| record.origin == origin)
        .collect();
    let is_unread = |record: &Record| record.paths().any(|path| unread.contains(path));
    let mut taken = HashSet::new();
    let mut give = |articles: &mut [Article],
                    find: &dyn Fn(usize, &HashSet<String>) -> Option<String>| {
        for (place, article) in articles
            .iter_mut()
            .enumerate()
            .filter(|(_, article)| article.slug.is_empty())
        {
            article.slug = find(place, &taken)
                .filter(|slug| taken.insert(slug.clone()))
                .unwrap_or_default();
        }
    };
    // By one trait of a file, if only one article on each side has it.
    let by_trait = |articles: &[Article],
                    among: &[(&String, &Record)],
                    of: fn(&FileRecord) -> Option<&String>| {
        let mut theirs = HashMap::<_, BTreeSet<&String>>::new();
        for (slug, record) in among {
            for value in record.files.values().filter_map(of) {
                theirs.entry(value).or_default().insert(slug);
            }
        }
        let settled: HashSet<_> = articles.iter().map(|article| &article.slug).collect();
        let match_of = |files: &Files| {
            files
                .values()
                .filter_map(of)
                .filter_map(|value| theirs.get(value))
                .find_map(|slugs| {
                    let free: Vec<_> = slugs
                        .iter()
                        .filter(|slug| !settled.contains(**slug))
                        .collect();
                    (free.len() == 1).then(|| (*free[0]).clone())
                })
        };
        files.iter().map(match_of).collect::<Vec<_>>()
    };

    // An export names its articles.
    let exported: Vec<_> = articles
        .iter()
        .map(|article| stated(article).filter(|_| article.is_exported()))
        .collect();
    give(articles, &|place, _| exported[place].clone());
    let by_path = by_trait(articles, &ours, |file| Some(&file.path));
    give(articles, &|place, _| by_path[place].clone());
    let by_first_release = of_first_release(articles, names, inventory);
    give(articles, &|place, _| by_first_release[place].clone());
    // What is left on the server has lost its files. They may have moved.
    let traits: [fn(&FileRecord) -> Option<&String>; 3] = [
        |file| Some(&file.text),
        |file| file.url.as_ref(),
        |file| Some(&file.title),
    ];
    let read: Vec<_> = ours
        .iter()
        .copied()
        .filter(|(_, record)| !is_unread(record))
        .collect();
    for of in traits {
        let moved = by_trait(articles, &read, of);
        give(articles, &|place, _| moved[place].clone());
    }
    let is_of_unread_file = |slug: &String| {
        inventory
            .copies
            .get(slug)
            .and_then(|copy| copy.record.as_ref())
            .is_some_and(|record| record.origin == origin && is_unread(record))
    };
    give(articles, &|place, _| {
        Some(names[place].preferred.clone()).filter(|slug| !is_of_unread_file(slug))
    });
    give(articles, &|place, taken| {
        let distinct = &names[place].distinct;
        [distinct.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{distinct}-{number}")))
            .find(|slug| !taken.contains(slug))
    });
}

/// The slug of each article that the first release imported. It left no paths, so a title settles any doubt.
fn of_first_release(
    articles: &[Article],
    names: &[Names],
    inventory: &Inventory,
) -> Vec<Option<String>> {
    let mut claims = HashMap::<&str, usize>::new();
    names
        .iter()
        .for_each(|names| *claims.entry(&names.first).or_default() += 1);
    let slug = |(article, names): (&Article, &Names)| {
        let copy = inventory.copies.get(&names.first).filter(|copy| {
            copy.record.is_none() && Record::whole_saved(&copy.annotations).is_some()
        })?;
        let editions = &copy.draft.as_ref()?.editions;
        let has_title = article.pages.iter().any(|(locale, page)| {
            editions
                .get(locale)
                .is_some_and(|edition| edition.title == page.title)
        });
        (!article.is_heading && (has_title || claims[names.first.as_str()] == 1))
            .then(|| names.first.clone())
    };
    articles.iter().zip(names).map(slug).collect()
}
