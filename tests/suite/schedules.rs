//! Schedules: pinned, fired once, and never after another transition.

use diptych_tests::*;
use jiff::Timestamp;
use serde_json::json;

on_both_stores!(
    a_schedule_is_listed_replaced_cancelled_and_fired,
    a_key_outlasts_any_number_of_later_schedules,
    a_late_request_that_names_its_version_changes_nothing
);

async fn a_schedule_is_listed_replaced_cancelled_and_fired(site: Site) {
    site.save("a", 0, draft("pinned")).await.ok();
    for at in [
        "",
        "2099-01-01T08:00:00",
        "2099-01-01",
        "2001-01-01T08:00:00+08:00",
    ] {
        assert_eq!(
            site.schedule("a", 1, 0, at)
                .await
                .problem(400, "INVALID_REQUEST")["violations"][0]["field"],
            "at"
        );
    }
    let keyed = async |at| {
        Answer::to(
            site.scheduling("a", 1, 0, at)
                .header("idempotency-key", "k"),
        )
        .await
    };
    assert_eq!(
        keyed("2099-01-01T08:00:00+08:00").await.ok()["schedule"]["at"],
        "2099-01-01T00:00:00Z"
    );
    keyed("2098-01-01T00:00:00Z")
        .await
        .problem(422, "IDEMPOTENCY_KEY_REUSED");
    assert!(
        site.cli(&["schedules"])
            .await
            .1
            .contains("a: revision 1 at 2099")
    );
    assert_eq!(
        site.cli(&["cancel-schedule", "a"]).await,
        (0, "Cancelled.\n".into())
    );
    let late = keyed("2099-01-01T00:00:00Z").await.ok();
    assert_eq!(
        json!([
            late["replayed"],
            late["pending"],
            site.get("schedules").await.ok()["schedules"]
        ]),
        json!([true, false, []])
    );

    assert_eq!(
        site.cli(&[
            "schedule",
            "a",
            "--at",
            "2099-01-01T00:00:00Z",
            "--draft-revision",
            "1",
            "--state-revision",
            "0"
        ])
        .await
        .0,
        0
    );
    let at = in_seconds(4);
    let id = site.schedule("a", 1, 0, &at).await.ok()["schedule"]["id"]
        .as_u64()
        .unwrap();
    assert_eq!(
        site.delete(&format!("articles/a/schedule?id={}", id - 1))
            .await
            .ok()["cancelled"],
        false
    );
    site.save("a", 1, json!({})).await.ok();
    site.publish("a", 2, 0).await.problem(422, "DRAFT_INVALID");
    until("it fires", 15, async || {
        site.public.page("zh", "a").await.shows("pinned")
    })
    .await;
    let release = site.get("articles/a/releases/1").await.ok()["release"].take();
    let again = site.schedule("a", 1, 0, &at).await.ok();
    assert!(
        release["time"]
            .as_str()
            .unwrap()
            .parse::<Timestamp>()
            .unwrap()
            >= at.parse().unwrap()
    );
    assert_eq!(
        json!([
            release["scheduled"],
            release["publishedRevision"],
            again["replayed"],
            again["pending"]
        ]),
        json!([true, 1, true, false])
    );
}

#[tokio::test]
async fn two_replicas_fire_once_through_a_kill_an_outage_and_the_collector() {
    let grace = ["--archive-grace", "1s"];
    let mut one = Site::real(&grace).await;
    let mut two = Node::start(
        &[
            &grace[..],
            &[
                "--mongo-url",
                &one.mongo().url(),
                "--redis-url",
                &one.redis().url(),
            ],
        ]
        .concat(),
    )
    .await;
    one.release_text("withdrawn", "old").await;
    for slug in ["both", "killed", "outage", "withdrawn"] {
        one.save(slug, u64::from(slug == "withdrawn"), draft("pinned"))
            .await
            .ok();
    }
    let schedule = async |node: &Node, slug, seconds| {
        let at = in_seconds(seconds);
        node.schedule(slug, 1, 0, &at).await.ok();
        node.save(slug, 1, draft("saved again")).await.ok();
        at.parse::<Timestamp>().unwrap()
    };
    let fired = async |node: &Node, slug| {
        until(slug, 30, async || {
            node.public.page("en", slug).await.shows("pinned")
        })
        .await
    };
    one.schedule("withdrawn", 2, 1, &in_seconds(4)).await.ok();
    two.unpublish("withdrawn", 1, 1).await.ok();
    schedule(&one, "both", 5).await;
    two.restart().await;
    fired(&two, "both").await;

    let due = schedule(&one, "killed", 3).await;
    until("it is nearly due", 10, async || {
        due.duration_since(Timestamp::now()).as_millis() < 100
    })
    .await;
    one.process.kill();
    fired(&two, "killed").await;

    let due = schedule(&two, "outage", 2).await;
    two.process.kill();
    until("it is overdue", 10, async || Timestamp::now() > due).await;
    tokio::join!(one.restart(), two.restart());
    fired(&one, "outage").await;
    for (slug, revisions) in [
        ("both", [1, 1]),
        ("killed", [1, 1]),
        ("outage", [1, 1]),
        ("withdrawn", [1, 2]),
    ] {
        let article = two.article(slug).await;
        assert_eq!(
            json!([
                article["publishedRevision"],
                article["stateRevision"],
                article["schedule"]
            ]),
            json!([revisions[0], revisions[1], null]),
            "{slug}"
        );
    }
}

async fn a_key_outlasts_any_number_of_later_schedules(site: Site) {
    site.save("a", 0, draft("one")).await.ok();
    let keyed = async |key: u32, year: u32| {
        let request = site.scheduling("a", 1, 0, &format!("{year}-01-01T00:00:00Z"));
        Answer::to(request.header("idempotency-key", key)).await
    };
    for key in 0..20 {
        keyed(key, 2100 + key).await.ok();
    }
    site.delete("articles/a/schedule").await.ok();
    for key in 0..20 {
        let repeat = keyed(key, 2100 + key).await.ok();
        assert_eq!(
            [&repeat["replayed"], &repeat["pending"]],
            [true, false],
            "{key}"
        );
    }
    keyed(0, 2099).await.problem(422, "IDEMPOTENCY_KEY_REUSED");
    assert!(site.article("a").await["schedule"].is_null());
}

async fn a_late_request_that_names_its_version_changes_nothing(site: Site) {
    assert_eq!(
        site.save("a", 0, draft("one")).await.ok()["scheduleVersion"],
        0
    );
    let schedule = async |version: u32, year: u32| {
        let at = format!("{year}-01-01T00:00:00Z");
        let body = json!({ "expectedDraftRevision": 1, "expectedStateRevision": 0, "expectedScheduleVersion": version, "at": at });
        site.post("articles/a/schedule", body).await
    };
    let cancel = async |version: u32| {
        site.delete(&format!(
            "articles/a/schedule?expectedScheduleVersion={version}"
        ))
        .await
    };
    schedule(0, 2100).await.ok();
    assert_eq!(schedule(0, 2100).await.ok()["replayed"], true);
    assert_eq!(cancel(1).await.ok()["cancelled"], true);
    assert_eq!(cancel(1).await.ok()["cancelled"], false);
    assert_eq!(
        schedule(0, 2100)
            .await
            .problem(409, "SCHEDULE_VERSION_STALE")["scheduleVersion"],
        2
    );

    schedule(2, 2200).await.ok();
    schedule(0, 2100)
        .await
        .problem(409, "SCHEDULE_VERSION_STALE");
    cancel(1).await.problem(409, "SCHEDULE_VERSION_STALE");
    assert_eq!(
        site.article("a").await["schedule"]["at"],
        "2200-01-01T00:00:00Z"
    );
}
