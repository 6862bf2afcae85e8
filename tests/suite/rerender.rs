//! What an earlier renderer made never goes live again. The first release's `live` has a body of that kind.

use diptych_tests::*;
use serde_json::{Value, json};

use crate::releases::{SETTINGS, mongo_with_dump, releases, sqlite_folder};

const NEW_MARKUP: &str = "class=\"heading\"";

async fn live(site: &Site) -> Value {
    site.public.get("/api/v1/en/articles/live").await.ok()
}

async fn is_new(site: &Site) -> bool {
    live(site).await["html"]
        .as_str()
        .unwrap()
        .contains(NEW_MARKUP)
}

async fn rerenders(site: &Site, store: &[&str]) {
    let before = live(site).await;
    assert!(!is_new(site).await);
    site.save("live", 1, draft("not to be published"))
        .await
        .ok();
    site.schedule("live", 2, 1, &in_seconds(8)).await.ok();

    // The articles without headings or wide blocks render as they did.
    assert_eq!(
        site.cli(&["rerender"]).await,
        (0, "1 rendered again, 5 unchanged, 0 failed\n".into())
    );
    let after = live(site).await;
    assert!(is_new(site).await);
    assert_eq!(
        [&after["title"], &after["dates"]],
        [&before["title"], &before["dates"]]
    );
    assert_eq!(
        site.get("articles/live/releases/2").await.ok()["release"]["rerendered"],
        true
    );
    assert!(
        site.cli(&["history", "live"])
            .await
            .1
            .contains("rendered again")
    );
    assert_eq!(
        site.cli(&["rerender", "live"]).await.1,
        "0 rendered again, 1 unchanged, 0 failed\n"
    );
    let repeat = site
        .post(
            "articles/live/rerender",
            json!({ "expectedStateRevision": 1 }),
        )
        .await
        .ok();
    assert_eq!(repeat["replayed"], true);
    let (code, printed) = site.cli(&["rerender", "withdrawn", "live"]).await;
    assert!(
        code == 3 && printed.contains("1 unchanged, 1 failed"),
        "{printed}"
    );
    assert_eq!(site.public.page("en", "withdrawn").await.status, 410);

    until("the schedule still fires", 30, async || {
        live(site).await["title"] == "Title not to be published"
    })
    .await;
    site.rollback("live", 1, 3).await.ok();
    assert!(is_new(site).await);
    assert!(
        site.cli(&[&["doctor"], store].concat())
            .await
            .1
            .contains("ok    store and archive")
    );
}

fn migrate(arguments: &[&str]) -> (Option<i32>, String) {
    let mut command = binary();
    command.arg("migrate").args(arguments);
    finished(command)
}

#[tokio::test]
async fn a_rerender_publishes_no_draft_and_keeps_the_schedule() {
    let release = &releases()[0];
    let folder = sqlite_folder(release);
    let mongo = mongo_with_dump(release).await;
    let redis = Redis::start(&[]).await;
    let on_sqlite = ["--data-dir", folder.path().to_str().unwrap()];
    let on_mongodb = ["--mongo-url", &mongo.url(), "--redis-url", &redis.url()];
    for store in [&on_sqlite[..], &on_mongodb] {
        assert_eq!(migrate(store).0, Some(0));
        rerenders(&Site::embedded(&[&SETTINGS, store].concat()).await, store).await;
        let (code, printed) = migrate(&[store, &["--to", "1"]].concat());
        assert!(
            code == Some(2) && printed.contains("or a re-render"),
            "{printed}"
        );
        assert!(
            migrate(&[store, &["--dry-run"]].concat())
                .1
                .contains("has format 2")
        );
    }
}

#[tokio::test]
async fn a_rollback_renders_again_what_an_earlier_renderer_made() {
    let folder = sqlite_folder(&releases()[0]);
    let site = Site::embedded(&["--data-dir", folder.path().to_str().unwrap()]).await;
    site.release_text("live", "two").await;
    site.rollback("live", 1, 2).await.ok();
    assert_eq!(live(&site).await["title"], "Title live");
    assert!(is_new(&site).await);
}

#[tokio::test]
async fn a_renderer_that_lacks_a_locale_takes_no_edition_away() {
    let settings = file_with("[[locales]]\ncode = 'zh'\nname = '中文'\n");
    let renderer = Node::start(&["renderer", "--config", settings.to_str().unwrap()]).await;
    let folder = sqlite_folder(&releases()[0]);
    let data_dir = folder.path().to_str().unwrap();
    let site = Site::embedded(&[
        "--data-dir",
        data_dir,
        "--renderer-url",
        &renderer.grpc_url(),
    ])
    .await;
    site.rollback("live", 1, 1)
        .await
        .problem(503, "RENDERER_UNAVAILABLE");
    assert_eq!(live(&site).await["title"], "Title live");
}
