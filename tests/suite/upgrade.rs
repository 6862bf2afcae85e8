//! Safe upgrade: migrations of a released store, their order, and the way back.

use diptych_tests::*;
use mongodb::bson::doc;
use serde_json::{Value, json};

use crate::releases::{SETTINGS, mongo_with_dump, releases, replay, sqlite_folder};

/// The exit code, and the JSON or else the text that it printed.
fn migrate(arguments: &[&[&str]]) -> (i32, Value) {
    let mut command = binary();
    command.args(["migrate", "--json"]).args(arguments.concat());
    let (code, printed) = finished(command);
    (
        code.unwrap(),
        serde_json::from_str(&printed).unwrap_or(json!(printed)),
    )
}

/// The format, and each migration's state.
fn states(arguments: &[&[&str]]) -> String {
    let (code, report) = migrate(arguments);
    assert_eq!(code, 0, "{report}");
    let states = report["migrations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["state"].as_str().unwrap());
    format!(
        "{}: {}",
        report["format"],
        states.collect::<Vec<_>>().join(" ")
    )
}

#[tokio::test]
async fn a_data_folder_is_migrated_there_and_back() {
    let release = &releases()[0];
    let folder = sqlite_folder(release);
    let store = ["--data-dir", folder.path().to_str().unwrap()];
    for _ in 0..2 {
        assert_eq!(
            states(&[&store, &["--dry-run"]]),
            "1: pending pending pending pending pending pending pending pending pending"
        );
    }
    let mut site = Site::embedded(&[&SETTINGS[..], &store].concat()).await;
    assert_eq!(
        states(&[&store, &["--dry-run"]]),
        "1: done done done done done done done done pending"
    );
    let (code, printed) = migrate(&[&store]);
    assert!(
        code == 2 && printed.to_string().contains("another diptych process"),
        "{printed}"
    );

    site.process.kill();
    assert_eq!(
        states(&[&store]),
        "2: done done done done done done done done ran"
    );
    assert_eq!(
        states(&[&store]),
        "2: done done done done done done done done done"
    );
    assert_eq!(
        states(&[&store, &["--to", "1"]]),
        "1: done done done done done done done done pending"
    );
    assert_eq!(
        states(&[&store]),
        "2: done done done done done done done done ran"
    );
    site.restart().await;
    replay(&site, release, "sqlite-answers.jsonl").await;

    let missing = folder.path().join("mistyped");
    assert_eq!(migrate(&[&["--data-dir", missing.to_str().unwrap()]]).0, 2);
    assert!(!missing.exists());
}

#[tokio::test]
async fn an_interrupted_migration_of_mongodb_is_resumed() {
    let release = &releases()[0];
    let mongo = mongo_with_dump(release).await;
    let url = mongo.url();
    let store = ["--mongo-url", &url];

    // A reader may have no right to migrate, and must serve before anything has.
    let redis = Redis::start(&[]).await;
    let reader =
        Node::start(&[&["reader,gateway", "--redis-url", &redis.url()], &store[..]].concat()).await;
    assert!(reader.public.get("/en/").await.shows("Title live"));
    assert_eq!(
        states(&[&store, &["--dry-run"]]),
        "1: pending pending pending pending pending pending pending pending pending"
    );

    let database = mongo.client().await.database("diptych");
    let refuse = async |validator| {
        database
            .run_command(doc! { "collMod": "articles", "validator": validator })
            .await
            .unwrap()
    };
    refuse(doc! { "_id": { "$ne": "scheduled" } }).await;
    assert_eq!(migrate(&[&store]).0, 2);
    assert_eq!(
        states(&[&store, &["--dry-run"]]),
        "1: done done pending pending pending pending pending pending pending"
    );
    refuse(doc! {}).await;
    assert_eq!(
        states(&[&store]),
        "2: done done ran ran ran ran ran ran ran"
    );

    let articles = mongo.collection("articles").await;
    let lacking =
        doc! { "$or": [{ "list.summary": null }, { "state": "published", "live.summary": null }] };
    assert_eq!(articles.count_documents(lacking).await.unwrap(), 0);
    replay(
        &*Site::on(mongo, &SETTINGS).await,
        release,
        "mongodb-answers.jsonl",
    )
    .await;
}

#[tokio::test]
async fn serve_leaves_mongodb_open_to_the_release_before() {
    let site = Site::on(mongo_with_dump(&releases()[0]).await, &SETTINGS).await;
    let url = site.mongo().url();
    let store = ["--mongo-url", &url];
    until("serve has run the compatible migrations", 30, async || {
        states(&[&store, &["--dry-run"]]) == "1: done done done done done done done done pending"
    })
    .await;
    let request = json!({ "expectedStateRevision": 1 });
    site.post("articles/live/rerender", request)
        .await
        .problem(422, "MIGRATION_PENDING");

    // A write of format 1 leaves no summary.
    let articles = site.mongo().collection("articles").await;
    let update = doc! {
        "$set": { "draft.editions.en.title": "By the old", "published.editions.en.title": "By the old" },
        "$unset": { "list.summary": 1, "live.summary": 1, "live.names": 1 },
    };
    articles
        .update_one(doc! { "_id": "changed" }, update)
        .await
        .unwrap();
    assert!(
        site.get("articles").await.shows("By the old")
            && site.public.get("/en/").await.shows("By the old")
    );

    // It has a health service, which does not know the format.
    let unknown = async || [("content-type", "application/grpc"), ("grpc-status", "5")];
    let earlier = format!("127.0.0.1:{}", free_port());
    let routes = tonic::service::Routes::from(axum::Router::new().fallback(unknown));
    tokio::spawn(
        tonic::transport::Server::builder()
            .add_routes(routes)
            .serve(earlier.parse().unwrap()),
    );
    let peer = format!("http://{earlier}");
    let (code, printed) = site
        .cli(&[
            "migrate",
            "--mongo-url",
            &url,
            "--reader-url",
            &peer,
            "--wait",
            "1s",
        ])
        .await;
    assert!(
        code == 2 && printed.contains("is of an earlier release"),
        "{printed}"
    );
    assert_eq!(
        states(&[&store, &["--dry-run"]]),
        "1: done done done done done done done done pending"
    );
    assert_eq!(
        states(&[
            &store,
            &["--reader-url", &site.grpc_url(), "--settle", "1s"]
        ]),
        "2: done done done done done done done done ran"
    );
}

#[tokio::test]
async fn a_running_process_stops_at_a_later_format_and_relays_what_it_cannot_read() {
    let site = Site::real(&[]).await;
    site.save("a", 0, draft("one")).await.ok();
    let event =
        doc! { "id": "later", "at": "2030", "command": { "verb": "unheard-of" }, "more": [1] };
    let articles = site.mongo().collection("articles").await;
    articles
        .update_one(doc! {}, doc! { "$push": { "outbox": &event } })
        .await
        .unwrap();
    let events = site.mongo().collection("events").await;
    let logged = eventually("it is relayed", 10, async || {
        events.find_one(doc! {}).await.unwrap()
    })
    .await;
    assert_eq!(logged.get_document("event").unwrap(), &event);

    let raise = doc! { "$set": { "version": diptych_store::FORMAT + 1 } };
    site.mongo()
        .collection("meta")
        .await
        .update_one(doc! { "_id": "format" }, raise)
        .await
        .unwrap();
    until("it notices", 10, async || {
        site.get("articles").await.status == 503
    })
    .await;
    site.save("b", 0, draft("one"))
        .await
        .problem(503, "STORE_UNAVAILABLE");
    assert_eq!(articles.count_documents(doc! {}).await.unwrap(), 1);
}

#[tokio::test]
async fn an_unfinished_restore_of_format_1_holds_its_lock_where_that_release_looks() {
    let mongo = mongo_with_dump(&releases()[0]).await;
    let lock = doc! { "_id": "restore", "version": 1, "bundle": "a-backup" };
    mongo
        .collection("consumers")
        .await
        .insert_one(lock)
        .await
        .unwrap();
    let site = Site::on(mongo, &[]).await;
    site.unpublish("live", 1, 1)
        .await
        .problem(503, "STORE_UNAVAILABLE");
    let (code, printed) = migrate(&[&["--mongo-url", &site.mongo().url()]]);
    assert!(
        code == 2 && printed.to_string().contains("has not finished"),
        "{printed}"
    );
}

#[tokio::test]
async fn details_wait_for_format_2_and_then_bar_the_way_back() {
    let folder = sqlite_folder(&releases()[0]);
    let store = ["--data-dir", folder.path().to_str().unwrap()];
    let mut site = Site::embedded(&[&SETTINGS[..], &store].concat()).await;
    site.save("new", 0, draft_at("one", "/new/"))
        .await
        .problem(422, "MIGRATION_PENDING");
    site.save("new", 0, draft_with("one", json!({}))).await.ok();

    site.process.kill();
    assert_eq!(migrate(&[&store]).0, 0);
    site.restart().await;
    site.save("new", 1, draft_at("one", "/new/")).await.ok();
    site.save("new", 2, draft_at("one", "")).await.ok();
    site.process.kill();
    let (code, said) = migrate(&[&store, &["--to", "1"]]);
    assert!(
        code != 0 && said.to_string().contains("has had details"),
        "{said}"
    );
}
