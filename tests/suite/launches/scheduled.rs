//! A launch that is set for later, and the link that shows it.

use diptych_tests::*;
use serde_json::{Value, json};

use super::{each, live, on_stores_with_transactions, path_of, roll_back, staged, withdrawal};

on_stores_with_transactions!(
    it_fires_with_its_pinned_revisions_however_late,
    a_member_that_moves_first_blocks_all_of_it,
    one_link_shows_every_member_and_nothing_else,
);

const FAR_OFF: &str = "2099-01-01T08:00:00+08:00";

async fn schedule(site: &Site, items: &[Value], at: &str) -> Answer {
    site.post("launches", json!({ "items": items, "at": at }))
        .await
}

async fn status(site: &Site, launched: &Value) -> Value {
    site.get(&path_of(launched)).await.ok()["launch"]["status"].take()
}

async fn it_fires_with_its_pinned_revisions_however_late(mut site: Site) {
    site.release_text("gone", "old").await;
    let items = [
        staged(&site, "a", draft("pinned")).await,
        withdrawal(&site, "gone").await,
    ];
    schedule(&site, &items, "2001-01-01T00:00:00Z")
        .await
        .problem(400, "INVALID_REQUEST");
    let cancelled = schedule(&site, &items, FAR_OFF).await.ok();
    assert_eq!(
        json!([cancelled["status"], cancelled["stateCommitted"]]),
        json!(["scheduled", false])
    );
    assert_eq!(
        schedule(&site, &items, FAR_OFF).await.ok()["replayed"],
        true
    );
    roll_back(&site, &cancelled)
        .await
        .problem(409, "NOT_RELEASED");
    for expected in [true, false] {
        assert_eq!(
            site.delete(&path_of(&cancelled)).await.ok()["cancelled"],
            expected
        );
    }

    let at = in_seconds(5);
    let launched = schedule(&site, &items, &at).await.ok();
    site.save("a", 1, draft("later")).await.ok();
    assert_eq!(live(&site, &["a", "gone"]).await, ["404", "old"]);
    site.process.kill();
    let at: jiff::Timestamp = at.parse().unwrap();
    until("its time has passed", 10, async || {
        jiff::Timestamp::now() > at
    })
    .await;
    site.restart().await;
    until("it has fired", 30, async || {
        status(&site, &launched).await == "released"
    })
    .await;
    until("it is served", 30, async || {
        live(&site, &["a", "gone"]).await == ["pinned", "410"]
    })
    .await;
    assert_eq!(site.article("a").await["draftRevision"], 2);
    assert_eq!(
        site.get("articles/a/releases").await.ok()["releases"][0]["scheduled"],
        true
    );
    assert_eq!(
        site.delete(&path_of(&launched)).await.ok()["cancelled"],
        false
    );
    assert_eq!(status(&site, &cancelled).await, "cancelled");
}

async fn a_member_that_moves_first_blocks_all_of_it(site: Site) {
    let items = [
        staged(&site, "a", draft("a")).await,
        staged(&site, "b", draft("b")).await,
    ];
    let far_off = schedule(&site, &items, FAR_OFF).await.ok();
    let at = in_seconds(4);
    schedule(&site, &items, &at).await.ok();
    site.release_text("b", "alone").await;
    until("the metric tells of both", 30, async || {
        site.metric("diptych_launches_blocked").await == 2.0
    })
    .await;
    let listed = site.get("launches?status=blocked").await.ok();
    assert_eq!(
        each(&listed["launches"][0]["items"], &["slug", "blockedBy"]),
        ["b STATE_REVISION_STALE"]
    );
    let log = site.process.log();
    let said = log
        .lines()
        .find(|line| line.contains(far_off["id"].as_str().unwrap()));
    assert!(
        said.is_some_and(|line| line.contains("blocked") && line.contains("b (STATE")),
        "{log}"
    );

    let at: jiff::Timestamp = at.parse().unwrap();
    until("its time is well past", 10, async || {
        jiff::Timestamp::now().duration_since(at).as_secs() >= 1
    })
    .await;
    assert_eq!(live(&site, &["a", "b"]).await, ["404", "alone"]);
    site.delete(&path_of(&far_off)).await.ok();
    until("the metric tells of one", 30, async || {
        site.metric("diptych_launches_blocked").await == 1.0
    })
    .await;
}

async fn one_link_shows_every_member_and_nothing_else(site: Site) {
    site.save("secret", 0, draft("secret")).await.ok();
    let mut post = draft("post");
    post["editions"]["en"]["markdown"] = json!("**post** [the guide](/en/guide)");
    let items = [
        staged(&site, "post", post).await,
        staged(&site, "guide", draft_at("guide", "/en/guide")).await,
    ];
    let scheduled = schedule(&site, &items, FAR_OFF).await.ok();
    let of_items = site
        .post("launches/preview-link", json!({ "items": items }))
        .await
        .ok();
    let of_scheduled = site
        .post(&format!("{}/preview-link", path_of(&scheduled)), json!({}))
        .await
        .ok();
    site.save("guide", 1, draft("later")).await.ok();

    for link in [&of_items, &of_scheduled] {
        let path = link["paths"]["en"].as_str().unwrap();
        let page = site.admin.get(path).await;
        let guide = captures(r#"href="([^"]*)"[^>]*>the guide"#, &page.text()).remove(0);
        assert!(site.admin.get(&guide).await.shows("Title guide"), "{guide}");
        assert!(
            site.admin
                .get(link["paths"]["zh"].as_str().unwrap())
                .await
                .shows("标题 post")
        );
        assert_eq!(
            site.admin
                .get(&path.replace("/post?", "/secret?"))
                .await
                .status,
            404
        );
        let token = path.split_once("token=").unwrap().1;
        let request = site.admin.request("GET", "/v1/launches").bearer_auth(token);
        Answer::to(request).await.problem(403, "FORBIDDEN");
    }
    assert_eq!(
        each(&site.get("launches").await.ok()["launches"], &["status"]),
        ["scheduled"]
    );
    assert_eq!(live(&site, &["post", "guide"]).await, ["404", "404"]);
    site.delete(&path_of(&scheduled)).await.ok();
    assert_eq!(
        site.admin
            .get(of_scheduled["paths"]["en"].as_str().unwrap())
            .await
            .status,
        404
    );
}
