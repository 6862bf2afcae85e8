//! The sample site.

use diptych_client::{Client, Exit, say, send};
use diptych_import as import;
use diptych_proto as pb;
use diptych_runtime::settings::{Details, Link, Localised, ServerSettings};
use diptych_wire::{Problem, ToWire};

macro_rules! sample {
    ($slug:literal) => {
        (
            $slug,
            [
                ("zh", include_str!(concat!("../samples/", $slug, ".zh.md"))),
                ("en", include_str!(concat!("../samples/", $slug, ".en.md"))),
            ],
        )
    };
}

const COVER: &[u8] = include_bytes!("../samples/cover.png");

/// Each page comes after its parent. The addresses of the last are printed.
const SAMPLES: [(&str, [(&str, &str); 2]); 12] = [
    sample!("home"),
    sample!("about"),
    sample!("docs"),
    sample!("start"),
    sample!("install"),
    sample!("first-publish"),
    sample!("site"),
    sample!("addresses"),
    sample!("structure"),
    sample!("green-tea"),
    sample!("markdown-tour"),
    sample!("welcome"),
];

/// Leads to the samples, unless the settings have a menu of their own.
pub fn with_menu(mut details: Details, settings: &ServerSettings) -> anyhow::Result<Details> {
    let site = details.site(String::new(), settings)?;
    let link = |(label, url): (&str, &str)| Link {
        label: label.into(),
        url: url.into(),
    };
    let menus = [
        (
            "zh",
            [
                ("文档", "/zh/文档/"),
                ("文章", "/zh/articles/"),
                ("关于", "/zh/关于/"),
            ],
        ),
        (
            "en",
            [
                ("Docs", "/en/docs/"),
                ("Articles", "/en/articles/"),
                ("About", "/en/about/"),
            ],
        ),
    ];
    if site
        .locales
        .iter()
        .all(|locale| details.theme.navigation.get(&locale.code).is_none())
    {
        let menus = menus
            .into_iter()
            .filter(|(code, _)| site.locale(code).is_some());
        details.theme.navigation = Localised::Each(
            menus
                .map(|(code, links)| (code.into(), links.map(link).into()))
                .collect(),
        );
    }
    Ok(details)
}

/// The requests are the same on every run, so a second run repeats them harmlessly. A sample that
/// has been edited or withdrawn since is left as it is.
pub async fn publish_samples(client: &Client) -> anyhow::Result<()> {
    let mut urls = Vec::new();
    let upload = pb::UploadMediaRequest {
        content: COVER.into(),
        name: "cover".into(),
        ..Default::default()
    };
    let cover = send!(client, draft.upload_media(upload))?.path;
    for (slug, editions) in SAMPLES {
        let mut draft = import::from_text(&editions)?;

        if !draft.details.cover.is_empty() {
            draft.details.cover = cover.clone();
        }
        match publish(client, slug, draft.to_wire()).await {
            Ok(published) => urls = published.urls.into_values().rev().collect(),
            Err(problem) if Exit::of(&problem) == Exit::Conflict => {}
            // Something of the user's has its path.
            Err(problem)
                if problem
                    .detail
                    .violations
                    .iter()
                    .any(|found| found.code == "path_taken") => {}
            Err(problem) => {
                return Err(anyhow::Error::from(problem).context("cannot publish the samples"));
            }
        }
    }
    say(format!(
        "\nThe demo is running. Stop it with Ctrl-C.{}",
        urls.iter()
            .map(|url| format!("\n  {url}"))
            .collect::<String>()
    ));
    Ok(())
}

async fn publish(
    client: &Client,
    slug: &str,
    draft: pb::Draft,
) -> Result<pb::PublishResponse, Problem> {
    let save = pb::SaveDraftRequest {
        slug: slug.into(),
        expected_draft_revision: Some(0),
        draft: Some(draft),
        ..Default::default()
    };
    send!(client, draft.save_draft(save))?;
    let publish = pb::PublishRequest {
        slug: slug.into(),
        expected_draft_revision: Some(1),
        expected_state_revision: Some(0),
        idempotency_key: format!("demo {slug}"),
    };
    send!(client, publish.publish(publish))
}
