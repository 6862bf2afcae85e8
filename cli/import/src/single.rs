//! One article from files that are named one by one.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, anyhow};
use diptych_article::{Draft, Failure, Slug};
use diptych_client::Client;
use diptych_proto as pb;
use diptych_wire::{Problem, ToWire, with_all_details};

use crate::{
    addresses::stated_aliases,
    article::{Article, Defaults, Fallbacks},
    details,
    folder::{Folder, Listing},
    generators::{File, Plain, Survey},
    layout,
    links::Links,
    note::Note,
    options::Hints,
    page::Page,
    read::Reader,
    server::ServerCopy,
    sync,
    topic::TopicNames,
};

/// The draft of one article, for `diptych save`, with its images uploaded. `None` if a file has a fault,
/// which has then been printed.
pub async fn one(
    client: &Client,
    slug: &str,
    editions: &[(&str, &Path)],
    defaults: &Defaults,
) -> anyhow::Result<Option<pb::Draft>> {
    let slug = Slug::parse("slug", slug).map_err(|wrong| Problem::from(Failure::from(wrong)))?;
    let locales = client.locales().await?;
    let files = editions.iter().map(|(_, file)| {
        file.canonicalize()
            .with_context(|| file.display().to_string())
    });
    let files = files.collect::<anyhow::Result<Vec<_>>>()?;
    let is_shared = |folder: &&Path| files.iter().all(|file| file.starts_with(folder));
    let shared = files
        .first()
        .and_then(|first| first.ancestors().skip(1).find(is_shared));
    let folder = Folder::open(shared.context("the files share no folder")?)?;
    let listing = Listing {
        files: Default::default(),
    };
    let generator = Plain::new(&Survey {
        folder: &folder,
        listing: &listing,
        locales: &locales,
        hints: &Hints::default(),
    });
    let reader = Reader {
        folder: &folder,
        generator: &generator,
        locales: &locales,
        mappings: &Default::default(),
    };
    let key = editions[0]
        .1
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let top_folder = folder.topic();

    let mut notes = Vec::new();
    let mut make = || -> Result<_, Note> {
        let mut article = Article {
            slug: slug.to_string(),
            ..Article::new(&key, Default::default())
        };
        for ((mark, _), file) in editions.iter().zip(&files) {
            let locale = layout::locale_named(&locales, mark).map_or(*mark, |locale| &locale.code);
            let mut page = Page::read(
                &folder,
                File {
                    path: folder.name_of(file),
                    language: locale.into(),
                    name: key.to_string(),
                },
            )?;
            reader.complete(&mut page, &HashMap::new(), &mut notes)?;
            article.pages.insert(locale.into(), page);
        }
        for locale in Vec::from_iter(article.pages.keys().cloned()) {
            let aliases = stated_aliases(&article, &locale, &mut notes);
            article
                .pages
                .entry(locale)
                .and_modify(|page| page.aliases = aliases);
        }
        notes.extend(Links::new(&folder, &locales, &generator, None, &[]).rewrite(&mut article));
        let draft = article.draft(&Fallbacks {
            defaults: Some(defaults),
            top_folder: &top_folder,
            source_site: None,
        })?;
        Ok((draft, article))
    };
    let made = make();
    notes
        .iter()
        .chain(made.as_ref().err())
        .for_each(|note| eprintln!("{note}"));
    let Ok((mut draft, article)) = made else {
        return Ok(None);
    };
    if !draft.topic.slug.is_empty() {
        let own = client
            .article(&slug)
            .await?
            .and_then(|found| ServerCopy::from(found).draft);
        let request = pb::ListArticlesRequest {
            topic: draft.topic.slug.clone(),
            ..Default::default()
        };
        let others = diptych_client::send!(client, draft.list_articles(request))?.articles;
        TopicNames::on_server(&others).complete(
            &mut draft.topic,
            own.as_ref().map(|own| &own.topic),
            &locales,
        );
    }
    for (digest, (_, file)) in &article.media {
        sync::upload(client, digest, file).await?;
    }
    // If the files say nothing of details, those that the server has stay.
    let states_details = article
        .pages
        .values()
        .any(|page| page.is_exported() || details::is_stated(page));
    Ok(Some(if states_details {
        with_all_details(draft.to_wire())
    } else {
        draft.to_wire()
    }))
}

/// The draft of plain Markdown files that are compiled in, by locale.
pub fn from_text(editions: &[(&str, &str)]) -> anyhow::Result<Draft> {
    let page = |(locale, text): &(&str, &str)| {
        let mut page = Page::parse(
            text,
            File {
                path: (*locale).into(),
                ..File::default()
            },
        )?;
        page.read_date(&Default::default())?;
        page.cover = page.matter.text(details::COVER).map(Into::into);
        Ok(((*locale).into(), page))
    };
    let pages = editions.iter().map(page).collect::<Result<_, Note>>();
    pages
        .and_then(|pages| Article::new("", pages).draft(&Fallbacks::default()))
        .map_err(|fault| anyhow!("{fault}"))
}
