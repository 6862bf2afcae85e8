//! All that comes before the first write: the folder becomes drafts, each matched with the server's copy.

use std::collections::{BTreeSet, HashMap};

use anyhow::{bail, ensure};
use diptych_article::{Locale, path};
use diptych_client::Client;
use rayon::prelude::*;

use crate::{
    addresses::Addresses,
    article::{Article, Fallbacks},
    folder::Folder,
    generators::{self, Generator, Survey},
    identity, layout,
    links::Links,
    mappings,
    options::Options,
    paths::Patterns,
    plan::LocalCopy,
    read::{Choice, Read, Reader},
    record::{self, Files, Record},
    report::Report,
    server::{Inventory, Server, ServerCopy},
    taxonomy::Taxonomy,
    topic::TopicNames,
    tree,
    visibility::Visibility,
};

pub struct Prepared {
    /// Parents come before their children.
    pub locals: Vec<LocalCopy>,
    pub inventory: Inventory,
    /// What the server knows this folder by.
    pub origin: String,
    /// The files of which this run knows nothing.
    pub unread: BTreeSet<String>,
    /// The address of each page that the old site showed.
    pub old_urls: Vec<String>,
}

fn check_flags(options: &Options, server: &Server) -> anyhow::Result<()> {
    if !server.holds_details
        && (options.keep_urls || options.untranslated || !options.fields.is_empty())
    {
        bail!(
            "--keep-urls, --allow-untranslated and --field need a store of format 2; run `diptych migrate`"
        );
    }
    ensure!(
        server.holds_details || !options.atomic,
        "--atomic needs a store of format 2; run `diptych migrate`"
    );
    ensure!(
        server.site.allow_untranslated || !options.untranslated,
        "--allow-untranslated needs a server that runs with --allow-untranslated true"
    );
    for (code, _) in &options.hints.locale_dirs {
        ensure!(
            layout::locale_named(&server.site.locales, code).is_some(),
            "--locale-dir names \"{code}\", which is not one of the site's locales"
        );
    }
    Ok(())
}

/// The old site's name for each of our locales, with its default language first.
fn languages(
    articles: &[Article],
    locales: &[Locale],
    generator: &dyn Generator,
) -> Vec<(String, String)> {
    let language = |locale: &Locale| {
        let page = articles
            .iter()
            .find_map(|article| article.pages.get(&locale.code));
        (
            locale.code.clone(),
            page.map_or(&locale.code, |page| &page.file.language)
                .clone(),
        )
    };
    let mut languages: Vec<_> = locales.iter().map(language).collect();
    languages.sort_by_key(|(_, language)| {
        !language.eq_ignore_ascii_case(&generator.site().default_language)
    });
    languages
}

pub async fn prepare(
    client: &Client,
    options: &Options,
    server: &Server,
    report: &mut Report,
) -> anyhow::Result<Prepared> {
    check_flags(options, server)?;
    let folder = Folder::open(&options.dir)?;
    let locales = &server.site.locales;
    let listing = folder.list(&mut report.problems);
    for (_, named) in &options.hints.locale_dirs {
        ensure!(
            listing.has_folder(named),
            "--locale-dir names {named}, which is not a folder inside {}",
            options.dir.display()
        );
    }
    let generator = generators::open(&Survey {
        folder: &folder,
        listing: &listing,
        locales,
        hints: &options.hints,
    })?;
    let generator = &*generator;
    let site = generator.site();
    report.generator = site.generator;
    report.assumed = site.assumed.clone();
    if options.keep_urls && site.settings_file.is_none() {
        report.assumed.push("If this is part of a site, what its settings or outer sections hid is not known; import its root.".into());
    }
    // A loose folder is a list of articles, as it always was.
    let is_whole_site =
        options.keep_urls || options.hints.generator.is_some() || site.settings_file.is_some();
    let has_tree = is_whole_site && server.holds_details;

    let reader = Reader {
        folder: &folder,
        generator,
        locales,
        mappings: &mappings::read(&folder, options.mappings.as_deref())?,
    };
    let choice = Choice {
        listing: &listing,
        excluded: Patterns::new(options.exclude.iter().map(String::as_str))?,
        locale_dirs: &options.hints.locale_dirs,
        keeps_empty: has_tree,
    };
    let Read {
        mut articles,
        mut unread,
    } = reader.articles(&choice, report);
    let has_any = articles.len() + unread.len() + report.skipped.len() + report.problems.len() > 0;
    ensure!(has_any, "there is no Markdown in {}", options.dir.display());
    let languages = languages(&articles, locales, generator);
    let rules = tree::Rules {
        generator,
        languages: &languages,
        allows_untranslated: options.untranslated,
        makes_home: options.keep_urls,
    };
    let parents = if has_tree {
        tree::build(&mut articles, &rules)
    } else {
        HashMap::new()
    };

    let mut files: Vec<_> = articles.par_iter().map(Record::files_of).collect();
    let (inventory, origin) = identify(
        client,
        options,
        &folder,
        &mut articles,
        &files,
        layout::keys(&listing, locales),
        &unread,
    )
    .await?;
    for (child, parent) in parents {
        articles[child].details.parent = articles[parent].slug.clone();
    }
    for (article, files) in articles.iter().zip(&mut files) {
        follow_record(files, inventory.copies.get(&article.slug));
    }
    let knows_urls = is_whole_site || site.generator != generators::PLAIN;
    let addresses = Addresses {
        site: &server.site,
        generator,
        languages: &languages,
        keeps_urls: options.keep_urls,
        redirects_urls: knows_urls,
    };
    // The server itself remembers a path that was given up.
    let former = |place: usize, locale: &str| {
        if options.keep_urls || !knows_urls {
            Vec::new()
        } else {
            files[place][locale].former.clone()
        }
    };
    addresses.assign(&mut articles, former, &mut report.problems);
    let links = Links::new(
        &folder,
        locales,
        generator,
        options.old_base_url.as_deref(),
        &articles,
    );
    let of_links = articles
        .par_iter_mut()
        .flat_map_iter(|article| links.rewrite(article));
    report.problems.par_extend(of_links);
    if server.holds_details {
        Taxonomy {
            locales,
            authors: &site.authors,
            fields: &options.fields,
        }
        .apply(&mut articles, &mut report.problems);
    } else {
        report.assumed.push(
            "The store is of format 1, which holds no tags or navigation (diptych migrate).".into(),
        );
        let unlisted = articles
            .iter_mut()
            .flat_map(|article| article.pages.values_mut())
            .filter(|page| page.visibility == Visibility::Unlisted);
        unlisted.for_each(|page| {
            page.visibility =
                Visibility::hidden("is unlisted, which a store of format 1 cannot hold")
        });
    }

    let shown = articles
        .iter()
        .filter(|article| knows_urls && !article.is_heading)
        .flat_map(|article| article.pages.values());
    let old_urls = shown
        .filter(|page| page.visibility.is_served())
        .filter_map(|page| page.url.clone());
    // Without a page of its own, a language's address has its list.
    let old_urls = old_urls
        .filter(|url| options.keep_urls || !path::is_reserved(&server.site, &path::normalise(url)))
        .collect();

    let source_site = (options.keep_urls && server.site.require_sources)
        .then(|| site.origin.as_deref().unwrap_or(&server.site.base_url));
    if source_site.is_some()
        && options.defaults.source.is_none()
        && articles.iter().any(|article| article.is_post)
    {
        report.assumed.push("The server requires sources, so a post that lists none has its old address as one (--source).".into());
    }
    let fallbacks = Fallbacks {
        defaults: Some(&options.defaults),
        top_folder: &folder.topic(),
        source_site,
    };
    let mut locals = Vec::new();
    let drafts: Vec<_> = articles
        .par_iter_mut()
        .map(|article| article.take_draft(&fallbacks))
        .collect();
    for ((article, files), draft) in articles.into_iter().zip(files).zip(drafts) {
        match draft {
            Ok(draft) => locals.push(LocalCopy {
                article,
                draft,
                files,
            }),
            Err(fault) => {
                unread.extend(files.into_values().map(|file| file.path));
                report.fail([fault]);
            }
        }
    }
    name_topics(&mut locals, &inventory, locales);
    locals.sort_by_key(|local| local.article.depth);
    Ok(Prepared {
        locals,
        inventory,
        origin,
        unread,
        old_urls,
    })
}

/// Gives each article its slug. Answers what the server has, and the folder's origin.
async fn identify(
    client: &Client,
    options: &Options,
    folder: &Folder,
    articles: &mut [Article],
    files: &[Files],
    first_keys: HashMap<String, String>,
    unread: &BTreeSet<String>,
) -> anyhow::Result<(Inventory, String)> {
    let names = identity::names(articles, &first_keys, !options.keep_urls);
    let mut inventory = Inventory::list(client).await?;
    inventory
        .load(
            client,
            &names.iter().flat_map(identity::Names::all).collect(),
        )
        .await?;
    let own = options
        .origin
        .clone()
        .unwrap_or_else(|| record::short_digest(&folder.root.to_string_lossy()));
    if options.prune || !identity::are_all_known(articles, &inventory, &own) {
        inventory.load_imported(client).await?;
    }
    let origin = if options.origin.is_some() {
        own
    } else {
        identity::origin(articles, &inventory, own)
    };
    identity::assign(articles, files, &names, &inventory, &origin, unread);
    Ok((inventory, origin))
}

/// Gives each file the addresses that an earlier import knew its edition by.
fn follow_record(files: &mut Files, copy: Option<&ServerCopy>) {
    let record = copy.and_then(|copy| copy.record.as_ref());
    for (locale, earlier) in record.iter().flat_map(|record| &record.files) {
        if let Some(file) = files.get_mut(locale) {
            file.follow(earlier);
        }
    }
}

fn name_topics(locals: &mut [LocalCopy], inventory: &Inventory, locales: &[Locale]) {
    let mut names = TopicNames::on_server(&inventory.summaries);
    let is_public = |local: &&LocalCopy| {
        local
            .article
            .pages
            .values()
            .all(|page| page.visibility.is_served())
    };
    locals
        .iter()
        .filter(is_public)
        .for_each(|local| names.learn(&local.draft.topic.slug, &local.draft.topic.names));
    for local in locals
        .iter_mut()
        .filter(|local| !local.article.is_exported())
    {
        let own = inventory
            .copies
            .get(&local.article.slug)
            .and_then(|copy| copy.draft.as_ref());
        names.complete(&mut local.draft.topic, own.map(|own| &own.topic), locales);
    }
}
