//! Backup, restore and the doctor.

use diptych_tests::*;
use mongodb::bson::doc;
use serde_json::json;

use crate::media::GIF;

/// A command with the store's settings of this site.
async fn operate(site: &Site, words: &[&str]) -> (i32, String) {
    let urls = site
        .mongo
        .as_ref()
        .map(|mongo| {
            vec![
                format!("--mongo-url={}", mongo.url()),
                format!("--redis-url={}", site.redis().url()),
            ]
        })
        .unwrap_or_default();
    site.cli(
        &[
            words.into(),
            urls.iter().map(String::as_str).collect::<Vec<_>>(),
        ]
        .concat(),
    )
    .await
}

pub async fn succeed(site: &Site, words: &[&str]) {
    let (code, said) = operate(site, words).await;
    assert_eq!(code, 0, "{words:?}: {said}");
}

/// Every public page and every answer about every article.
async fn everything(site: &Site) -> Vec<(String, u16, Vec<u8>)> {
    let api = async |path: &str| Answer::settled(site.request("GET", path)).await;
    let public = async |path: &str| Answer::settled(site.public.request("GET", path)).await;
    let mut found = Vec::new();
    let listed = api("articles?pageSize=200").await;
    let mut pages = captures(
        "<loc>https://example.org(.*?)</loc>",
        &public("/sitemap.xml").await.text(),
    );
    pages.extend(
        [
            "/sitemap.xml",
            "/llms.txt",
            "/zh/feed.xml",
            "/zh/articles/gone",
            "/en/?after=gone",
            "/old",
        ]
        .map(Into::into),
    );
    for slug in listed.ok()["articles"]
        .as_array()
        .unwrap()
        .iter()
        .map(|article| article["slug"].as_str().unwrap())
    {
        for part in ["", "/releases", "/releases/1"] {
            let answer = api(&format!("articles/{slug}{part}")).await;
            pages.extend(captures(r"(/media/[0-9a-f]{64}\.\w+)", &answer.text()));
            found.push((format!("{slug}{part}"), answer.status, answer.bytes));
        }
    }
    for path in pages {
        let page = public(&path).await;
        found.push((path, page.status, page.bytes));
    }
    [found, vec![("the list".into(), 200, listed.bytes)]].concat()
}

#[tokio::test]
async fn a_site_moves_from_sqlite_to_mongodb_and_back_and_serves_the_same_bytes() {
    let same = ["--base-url", "https://example.org", "--dates"];
    let (from, to) = tokio::join!(Site::embedded(&same), Site::real(&same));
    for name in outside("corpus").iter().flat_map(|corpus| {
        ["ant-design", "kubevela", "opentelemetry"].map(|name| corpus.join(name))
    }) {
        from.move_in(&name).await;
    }
    let picture = async |bytes: Vec<u8>| {
        draft(&format!(
            "![]({})",
            Answer::to(from.request("POST", "media").body(bytes))
                .await
                .ok()["path"]
                .as_str()
                .unwrap()
        ))
    };
    from.release("gone", picture(GIF.into()).await).await;
    from.unpublish("gone", 1, 1).await.ok();
    let mut aliased = draft("first");
    aliased["editions"]["en"]["aliases"] = json!(["/old"]);
    from.release("back", aliased).await;
    from.release_text("back", "second").await;
    let rollback = |site: &Site| {
        site.request("POST", "articles/back/rollback")
            .header("idempotency-key", "k")
            .json(&json!({ "toStateRevision": 1, "expectedStateRevision": 2 }))
    };
    Answer::to(rollback(&from)).await.ok();
    from.save("timed", 0, picture([GIF, b"private"].concat()).await)
        .await
        .ok();
    from.schedule("timed", 1, 0, "2099-01-01T00:00:00Z")
        .await
        .ok();
    from.save("deleted", 0, draft("x")).await.ok();
    from.delete("articles/deleted?expectedDraftRevision=1")
        .await
        .ok();

    let path = from.folder.path().join("site.backup");
    let file = path.to_str().unwrap();
    let before = everything(&from).await;
    succeed(&from, &["backup", file]).await;
    let whole = std::fs::read(file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2..][..8]
        .iter_mut()
        .for_each(|byte| *byte ^= 1);
    for damaged in [
        &whole[..whole.len() - 1],
        &whole[..whole.len() / 2],
        &[],
        &flipped,
    ] {
        std::fs::write(file, damaged).unwrap();
        let (code, said) = operate(&to, &["restore", file]).await;
        assert!(code == 2 && said.contains("cut short or damaged"), "{said}");
        for collection in ["articles", "blobs", "events"] {
            assert_eq!(
                to.mongo()
                    .collection(collection)
                    .await
                    .count_documents(doc! {})
                    .await
                    .unwrap(),
                0
            );
        }
    }
    std::fs::write(file, whole).unwrap();
    assert!(
        to.public.get("/en/").await.shows("nothing to read"),
        "this page is now cached"
    );
    to.mongo().refuse_writes("media", true).await;
    assert_eq!(
        operate(&to, &["restore", file]).await.0,
        2,
        "it is interrupted"
    );
    to.mongo().refuse_writes("media", false).await;
    succeed(&to, &["restore", file]).await;
    let (code, said) = operate(&to, &["restore", file]).await;
    assert!(code == 2 && said.contains("has articles already"), "{said}");

    succeed(&to, &["backup", file]).await;
    succeed(&from, &["restore", file, "--data-dir", "again"]).await;
    let again = Site::embedded(
        &[
            &same[..],
            &[
                "--data-dir",
                from.folder.path().join("again").to_str().unwrap(),
            ],
        ]
        .concat(),
    )
    .await;
    for site in [&to, &again] {
        let after = everything(site).await;
        for ((name, status, bytes), (new_name, new_status, new_bytes)) in before.iter().zip(&after)
        {
            let same = bytes
                .iter()
                .zip(new_bytes)
                .take_while(|(one, other)| one == other)
                .count();
            let near = |bytes: &[u8]| {
                bytes[same.saturating_sub(60)..bytes.len().min(same + 60)]
                    .escape_ascii()
                    .to_string()
            };
            assert_eq!(
                (name, status, near(bytes)),
                (new_name, new_status, near(new_bytes)),
                "{:?}",
                site.mongo.as_ref().map(Mongo::url)
            );
        }
        assert_eq!(before.len(), after.len());
        let again = json!({ "expectedDraftRevision": 0, "draft": draft("y") });
        Answer::settled(site.request("PUT", "articles/deleted/draft").json(&again)).await;
        assert_eq!(site.article("deleted").await["draftRevision"], 3);
        let second = json!({ "toStateRevision": 2, "expectedStateRevision": 3 });
        Answer::settled(site.request("POST", "articles/back/rollback").json(&second))
            .await
            .ok();
        assert_eq!(Answer::settled(rollback(site)).await.ok()["replayed"], true);
        until("it is found", 60, async || {
            Answer::settled(site.public.request("GET", "/en/search?q=second+title"))
                .await
                .shows("articles/back")
        })
        .await;
    }
}

#[tokio::test]
async fn a_restore_and_a_backup_outlast_a_slow_answer() {
    let (from, to) = tokio::join!(Site::embedded(&[]), Site::real(&[]));
    from.release_text("a", "first").await;
    let path = from.folder.path().join("site.backup");
    let file = path.to_str().unwrap();
    succeed(&from, &["backup", file]).await;
    for (command, stalled, collection) in [
        ("restore", "insert", "articles"),
        ("backup", "find", "media"),
    ] {
        let arrived = to.mongo().stall(stalled, collection, 3000).await;
        succeed(&to, &[command, file]).await;
        arrived.await;
    }
    assert!(to.public.page("zh", "a").await.shows("first"));
}

#[tokio::test]
async fn an_unfinished_restore_keeps_publishes_and_the_collector_out() {
    let (from, to) = tokio::join!(Site::embedded(&[]), Site::real(&["--archive-grace", "1s"]));
    from.release_text("a", "first").await;
    from.release_text("a", "second").await;
    let path = from.folder.path().join("site.backup");
    let file = path.to_str().unwrap();
    succeed(&from, &["backup", file]).await;
    to.mongo().refuse_writes("events", true).await;
    assert_eq!(
        operate(&to, &["restore", file]).await.0,
        2,
        "it is interrupted"
    );
    to.mongo().refuse_writes("events", false).await;

    to.unpublish("a", 2, 2)
        .await
        .problem(503, "STORE_UNAVAILABLE");
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
    assert_eq!(
        to.mongo()
            .collection("blobs")
            .await
            .count_documents(doc! {})
            .await
            .unwrap(),
        2
    );
    succeed(&to, &["restore", file]).await;
    to.rollback("a", 1, 2).await.ok();
    assert!(to.public.page("zh", "a").await.shows("first"));
}

#[tokio::test]
async fn a_backup_during_publishes_has_exactly_each_articles_history() {
    let site = Site::real(&[]).await;
    site.mongo().refuse_writes("events", true).await;
    site.release_text("unlogged", "one").await;
    assert!(
        operate(&site, &["backup", "first"])
            .await
            .1
            .contains("1 articles, 1 releases")
    );
    site.mongo().refuse_writes("events", false).await;
    let backups = async {
        for _ in 0..5 {
            let (code, said) = operate(&site, &["backup", "next"]).await;
            assert_eq!(code, 0, "{said}");
        }
    };
    let publishing = async {
        for n in 0.. {
            site.release_text(&format!("s{}", n % 5), &n.to_string())
                .await;
        }
    };
    tokio::select! {
        () = backups => {}
        () = publishing => {}
    }
}

#[tokio::test]
async fn the_doctor_names_what_is_wrong_and_damage_replaces_no_backup() {
    let mut site = Site::real(&[]).await;
    site.release_text("a", "one").await;
    let (code, said) = operate(&site, &["doctor"]).await;
    assert!(
        code == 0
            && said.contains("1 articles, 1 releases")
            && said.contains("ok    Draft service"),
        "{said}"
    );
    let backup = async || {
        (
            operate(&site, &["backup", "b"]).await,
            std::fs::read(site.folder.path().join("b")).unwrap(),
        )
    };
    let (_, whole) = backup().await;
    site.mongo()
        .collection("blobs")
        .await
        .delete_many(doc! {})
        .await
        .unwrap();
    let ((code, said), kept) = backup().await;
    assert!(
        code == 1 && said.contains("to b.incomplete") && kept == whole,
        "{said}"
    );
    site.redis.as_mut().unwrap().process.kill();
    let (code, said) = operate(&site, &["doctor", "--listen", "0.0.0.0:1"]).await;
    assert!(
        code == 1
            && [
                "FAIL  settings: a wildcard",
                "FAIL  Redis",
                "a: unreadable data: the blob snapshots/"
            ]
            .iter()
            .all(|fault| said.contains(fault)),
        "{said}"
    );
}

#[tokio::test]
async fn an_incomplete_backup_costs_only_its_article_and_a_publish_mends_it() {
    let from = Site::real(&[]).await;
    for slug in ["lost", "kept"] {
        from.release_text(slug, slug).await;
    }
    let release = from.get("articles/lost/releases/1").await.ok();
    let blob = format!(
        "snapshots/{}.json.zst",
        release["release"]["snapshotHash"].as_str().unwrap()
    );
    from.mongo()
        .collection("blobs")
        .await
        .delete_one(doc! { "_id": blob })
        .await
        .unwrap();
    let path = from.folder.path().join("site.backup");
    let file = path.to_str().unwrap();
    assert_eq!(operate(&from, &["backup", file]).await.0, 1);

    for mut site in [Site::embedded(&[]).await, Site::real(&[]).await] {
        site.process.kill();
        assert_eq!(operate(&site, &["restore", file]).await.0, 1);
        site.restart().await;
        for path in ["/sitemap.xml", "/en/", "/en/search?q=title"] {
            let page = site.public.get(path).await;
            assert!(
                page.shows("/articles/kept") && !page.shows("/articles/lost"),
                "{path}: {}",
                page.status
            );
        }
        assert_eq!(site.public.page("en", "lost").await.status, 404);
        until("the log says why", 5, async || {
            site.process.log().contains("snapshot was missing")
        })
        .await;

        site.publish("lost", 1, 1).await.ok();
        assert!(site.public.page("en", "lost").await.shows("Title lost"));
        assert!(
            site.public
                .get("/sitemap.xml")
                .await
                .shows("/articles/lost")
        );
        succeed(&site, &["backup", "whole"]).await;
    }
}
