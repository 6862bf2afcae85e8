//! What holds for one publish holds for a launch.

use diptych_tests::*;
use futures_util::future::join_all;
use serde_json::json;

use super::{
    each, launch, live, on_stores_with_transactions, path_of, roll_back, staged, withdrawal,
};

on_stores_with_transactions!(
    a_launch_commits_once_and_is_rolled_back_as_one,
    a_refusal_names_every_member_and_changes_nothing,
    twins_make_one_launch_and_rivals_do_not_share_a_member,
);

const SLUGS: [&str; 4] = ["revised", "new", "withdrawn", "same"];

async fn a_launch_commits_once_and_is_rolled_back_as_one(site: Site) {
    for slug in ["revised", "withdrawn", "same"] {
        site.release_text(slug, "old").await;
    }
    let items = [
        staged(&site, "revised", draft("two")).await,
        staged(&site, "new", draft("one")).await,
        withdrawal(&site, "withdrawn").await,
        json!({ "slug": "same", "expectedDraftRevision": 1, "expectedStateRevision": 1 }),
    ];
    assert_eq!(live(&site, &SLUGS).await, ["old", "404", "old", "old"]);
    let body = json!({ "items": items, "name": "春茶", "idempotencyKey": "k" });
    let first = site.post("launches", body.clone()).await.ok();
    assert_eq!(
        json!([first["stateCommitted"], first["replayed"]]),
        json!([true, false])
    );
    assert_eq!(
        each(
            &first["items"],
            &["slug", "articleState", "committedStateRevision"]
        ),
        [
            "revised published 2",
            "new published 1",
            "withdrawn unpublished 2",
            "same published 1"
        ]
    );
    assert_eq!(live(&site, &SLUGS).await, ["two", "one", "410", "old"]);
    let releases = site.get("articles/revised/releases").await.ok();
    assert_eq!(
        each(&releases["releases"], &["launchId"]),
        [first["id"].as_str().unwrap(), ""]
    );
    let other = json!({ "items": items[..2], "idempotencyKey": "k" });
    site.post("launches", other)
        .await
        .problem(422, "IDEMPOTENCY_KEY_REUSED");

    let undone = roll_back(&site, &first).await.ok();
    assert_eq!(live(&site, &SLUGS).await, ["old", "410", "old", "old"]);
    let again = roll_back(&site, &first).await.ok();
    assert_eq!(
        json!([again["id"], again["replayed"]]),
        json!([undone["id"], true])
    );
    let record = site.get(&path_of(&first)).await.ok();
    assert_eq!(record["launch"]["rolledBackBy"], undone["id"]);

    // No resurrection.
    let late = site.post("launches", body).await.ok();
    assert_eq!(
        json!([late["id"], late["replayed"]]),
        json!([first["id"], true])
    );
    assert_eq!(live(&site, &SLUGS).await, ["old", "410", "old", "old"]);

    site.release_text("new", "since").await;
    let refused = roll_back(&site, &undone)
        .await
        .problem(409, "STATE_REVISION_STALE");
    assert_eq!(each(&refused["members"], &["slug"]), ["new"]);
    assert_eq!(live(&site, &SLUGS).await, ["old", "since", "old", "old"]);

    let page = site.get("launches?pageSize=1").await.ok();
    let rest = format!(
        "launches?pageSize=1&pageToken={}",
        page["nextPageToken"].as_str().unwrap()
    );
    let rest = site.get(&rest).await.ok();
    assert_eq!(
        json!([
            page["launches"][0]["id"],
            rest["launches"][0]["id"],
            rest["nextPageToken"]
        ]),
        json!([undone["id"], first["id"], ""])
    );
}

async fn a_refusal_names_every_member_and_changes_nothing(site: Site) {
    site.release("owner", draft_at("owner", "/en/taken")).await;
    let mut half = draft("half");
    half["editions"]["zh"]["markdown"] = json!("");
    let items = [
        staged(&site, "good", draft("good")).await,
        staged(&site, "stale", draft("seen")).await,
        staged(&site, "half", half).await,
        staged(&site, "squatter", draft_at("squatter", "/en/taken")).await,
        json!({ "slug": "unknown", "expectedDraftRevision": 1, "expectedStateRevision": 0 }),
    ];
    site.save("stale", 1, draft("unseen")).await.ok();
    let refused = launch(&site, &items)
        .await
        .problem(409, "DRAFT_REVISION_STALE");
    let named = [
        "stale DRAFT_REVISION_STALE",
        "half DRAFT_INVALID",
        "squatter DRAFT_INVALID",
        "unknown NOT_FOUND",
    ];
    assert_eq!(each(&refused["members"], &["slug", "reason"]), named);
    let checked = site
        .post("launches/check", json!({ "items": items }))
        .await
        .ok();
    assert_eq!(checked["ready"], false);
    assert_eq!(each(&checked["items"], &["slug", "reason"])[1..], named);
    assert_eq!(live(&site, &["good", "stale"]).await, ["404", "404"]);
    assert_eq!(site.get("launches").await.ok()["launches"], json!([]));

    let twice = [items[0].clone(), items[0].clone()];
    for bad in [&[][..], &twice, &[json!({ "slug": "good" })]] {
        launch(&site, bad).await.problem(400, "INVALID_REQUEST");
    }
    let too_many = launch(&site, &vec![items[0].clone(); 201]).await;
    assert_eq!(too_many.problem(413, "TOO_LARGE")["limit"], "launch_items");
    // More than the details of a gRPC status hold.
    let unknown = |n| json!({ "slug": format!("{n:0>100}"), "expectedDraftRevision": 1, "expectedStateRevision": 0 });
    let refused = launch(&site, &Vec::from_iter((0..200).map(unknown))).await;
    assert_eq!(
        each(&refused.problem(404, "NOT_FOUND")["members"], &["slug"]).len(),
        200
    );
}

async fn twins_make_one_launch_and_rivals_do_not_share_a_member(site: Site) {
    let shared = staged(&site, "shared", draft("shared")).await;
    let left = [staged(&site, "left", draft("left")).await, shared.clone()];
    let right = [shared, staged(&site, "right", draft("right")).await];
    let send = |items| {
        Answer::settled(
            site.request("POST", "launches")
                .json(&json!({ "items": items })),
        )
    };
    let answers = join_all([&left, &right, &left, &right].map(send)).await;
    let statuses = Vec::from_iter(answers.iter().map(|answer| answer.status));
    let shown = live(&site, &["left", "right"]).await;
    if statuses[0] == 200 {
        assert_eq!(
            (statuses, shown),
            (vec![200, 409, 200, 409], vec!["left".into(), "404".into()])
        );
    } else {
        assert_eq!(
            (statuses, shown),
            (vec![409, 200, 409, 200], vec!["404".into(), "right".into()])
        );
    }
    let firsts = answers
        .iter()
        .filter(|answer| answer.json()["replayed"] == false);
    assert_eq!(firsts.count(), 1);
    assert_eq!(site.article("shared").await["stateRevision"], 1);
}

#[tokio::test]
async fn a_launch_past_the_limit_in_bytes_is_refused() {
    let site = Site::embedded(&[]).await;
    let mut large = draft("large");
    for locale in ["zh", "en"] {
        large["editions"][locale]["markdown"] = json!("long ".repeat(100_000));
    }
    let mut items = Vec::new();
    for number in 0..18 {
        items.push(staged(&site, &format!("large-{number}"), large.clone()).await);
    }
    let request = site
        .request("POST", "launches")
        .json(&json!({ "items": items }));
    let refused = Answer::settled(request.timeout(std::time::Duration::from_secs(31))).await;
    assert_eq!(refused.problem(413, "TOO_LARGE")["limit"], "launch_bytes");
    assert_eq!(live(&site, &["large-0"]).await, ["404"]);
}

#[tokio::test]
async fn a_standalone_mongodb_refuses_a_launch_and_says_why() {
    let site = Site::on(Mongo::start(&[]).await, &[]).await;
    let items = [staged(&site, "a", draft("a")).await];
    for path in ["launches", "launches/check"] {
        let refused = site.post(path, json!({ "items": items })).await;
        assert!(
            refused.problem(422, "REPLICA_SET_REQUIRED")["detail"]
                .to_string()
                .contains("replica set")
        );
    }
    site.publish("a", 1, 0).await.ok();
}

#[tokio::test]
async fn consumers_get_one_event_for_each_article_and_a_cdn_few_purges() {
    let webhook = Webhook::start().await;
    let purges = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let record = {
        let purges = purges.clone();
        async move |headers: axum::http::HeaderMap| {
            let tags = headers
                .get("xkey-purge")
                .or(headers.get("xkey-softpurge"))
                .unwrap();
            purges
                .lock()
                .unwrap()
                .push(tags.to_str().unwrap().to_owned());
        }
    };
    let (cdn, _serving) = serve(axum::Router::new().fallback(record)).await;
    let site = Site::embedded(&[&webhook.flags()[..], &["--varnish-url", &cdn]].concat()).await;
    let mut items = Vec::new();
    for number in 0..40 {
        items.push(staged(&site, &format!("m{number}"), draft("member")).await);
    }
    let launched = launch(&site, &items).await.ok();
    let with_members = || {
        let all = purges.lock().unwrap().clone();
        Vec::from_iter(all.into_iter().filter(|tags| tags.contains("article:")))
    };
    until("every member is delivered and purged", 60, async || {
        let tags = captures(r"article:(\S+)", &with_members().join(" "));
        webhook.accepted().len() >= 40 && std::collections::BTreeSet::from_iter(tags).len() == 40
    })
    .await;
    assert!(with_members().len() <= 6, "{:?}", with_members());
    assert_eq!(webhook.accepted().len(), 40);
    for (_, event) in webhook.accepted() {
        assert_eq!(
            json!([event["type"], event["data"]["launchId"]]),
            json!(["article.first_published", launched["id"]])
        );
    }
}
