//! `diptych launch`, and the commands around it.

use diptych_tests::*;
use serde_json::json;

use super::{expect, expect_json, on_a_replica_set, statuses, suggested};

fn id_in(said: &str) -> String {
    captures("Launch ([0-9a-f]{24})", said).remove(0)
}

#[tokio::test]
async fn a_launch_is_checked_released_repeated_and_rolled_back() {
    for site in [Site::embedded(&[]).await, on_a_replica_set().await] {
        let all = ["post", "guide", "old"];
        site.release_text("old", "old").await;
        site.release_text("guide", "before").await;
        site.save("guide", 1, draft("after")).await.ok();
        let linked = draft("[the post](/en/articles/post)");
        site.save("post", 0, linked).await.ok();

        let checked = expect(&site, 0, "launch post guide --withdraw old --dry-run").await;
        let command = suggested(&checked);
        assert_eq!(command, "launch post:1:0 guide:2:1 --withdraw old:1:1");
        assert_eq!(statuses(&site, all).await, [404, 200, 200]);

        let command = format!("{command} --name Spring");
        let id = id_in(&expect(&site, 0, &command).await);
        assert_eq!(statuses(&site, all).await, [200, 200, 410]);
        assert!(site.public.page("zh", "guide").await.shows("after"));
        let again = expect(&site, 0, &command).await;
        assert!(again.contains(&format!("{id} is released (by an earlier attempt)")));
        assert_eq!(site.article("guide").await["stateRevision"], 2);

        let shown = expect(&site, 0, &format!("launches {id}")).await;
        for part in ["\"Spring\"", "post: published", "old: unpublished"] {
            assert!(shown.contains(part), "{shown}");
        }
        assert!(expect(&site, 0, "history post").await.contains(&id));
        expect(&site, 3, &format!("cancel-launch {id}")).await;

        for _ in 0..2 {
            expect(&site, 0, &format!("rollback-launch {id}")).await;
            assert_eq!(statuses(&site, all).await, [410, 200, 200]);
            assert_eq!(site.article("guide").await["stateRevision"], 3);
        }
        assert!(site.public.page("zh", "guide").await.shows("before"));
        let listed = expect(&site, 0, "launches").await;
        assert_eq!(listed.lines().count(), 2, "{listed}");
        assert!(listed.contains(&format!("rollback of {id}")), "{listed}");
    }
}

#[tokio::test]
async fn a_refusal_names_every_member_and_nothing_goes_live() {
    let site = Site::embedded(&[]).await;
    let mut incomplete = draft("text");
    incomplete["editions"]["zh"]["title"] = json!("");
    // More than the details of a gRPC status can hold.
    let invalid = Vec::from_iter((0..80).map(|n| format!("{}-{n}", "long".repeat(20))));
    for slug in &invalid {
        site.save(slug, 0, incomplete.clone()).await.ok();
    }
    site.save("good", 0, draft("text")).await.ok();
    site.save("stale", 0, draft("reviewed")).await.ok();
    site.save("stale", 1, draft("unreviewed")).await.ok();

    let members: String = invalid.iter().map(|slug| format!(" {slug}:1:0")).collect();
    let command = format!("launch good:1:0 {members} stale:1:0");
    let said = expect(&site, 3, &command).await;
    for slug in &invalid {
        let refusal = format!("{slug}: DRAFT_INVALID\n    editions.zh.title");
        assert!(said.contains(&refusal), "{said}");
    }
    assert!(said.contains("stale: DRAFT_REVISION_STALE: it has draft revision 2"));
    assert!(!said.contains("good"), "{said}");
    let problem = expect_json(&site, 3, &command).await;
    assert_eq!(problem["members"].as_array().unwrap().len(), 81);

    let checked = expect(&site, 3, &format!("{command} --dry-run")).await;
    assert_eq!(checked.matches("error: ").count(), 81, "{checked}");
    assert!(!checked.contains("To launch it"), "{checked}");
    expect(&site, 1, &format!("launch good:1:0 {members}")).await;
    expect(&site, 1, "launch good:1:0 good:1:0").await;
    expect(&site, 1, "launch good:1:0 missing:1:0").await;
    for unusable in [
        "",
        "good",
        "good:1",
        "good:1:x",
        "good:1:0 --withdraw stale",
    ] {
        expect(&site, 2, &format!("launch {unusable}")).await;
    }
    assert_eq!(statuses(&site, ["good", "stale"]).await, [404, 404]);
    assert_eq!(expect(&site, 0, "launches").await, "");
}

#[tokio::test]
async fn a_rollback_is_refused_whole_once_a_member_has_moved_on() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, draft("a")).await.ok();
    site.save("b", 0, draft("b")).await.ok();
    let id = id_in(&expect(&site, 0, "launch a:1:0 b:1:0").await);
    site.release_text("b", "later").await;
    let said = expect(&site, 3, &format!("rollback-launch {id}")).await;
    assert!(said.contains("  b: ") && !said.contains("  a: "), "{said}");
    assert_eq!(statuses(&site, ["a", "b"]).await, [200, 200]);
    expect(&site, 1, &format!("rollback-launch {}", "0".repeat(24))).await;
}

#[tokio::test]
async fn previews_are_printed_as_whole_addresses_where_they_have_a_listener() {
    let port = free_port();
    let site = Site::embedded(&["--preview-listen", &format!("127.0.0.1:{port}")]).await;
    site.save("a", 0, draft("unpublished")).await.ok();

    for command in ["preview a --draft-revision 1", "preview-launch a:1:0"] {
        let said = expect(&site, 0, command).await;
        let paths = captures(&format!(r"http://127\.0\.0\.1:{port}(/\S+)"), &said);
        assert_eq!(paths.len(), 2, "{said}");
        assert!(Http::new(port).get(&paths[0]).await.shows("unpublished"));
        assert!(!said.contains("admin listener"), "{said}");
    }
}

#[tokio::test]
async fn a_scheduled_launch_is_previewed_cancelled_and_asked_for_anew() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, draft("first")).await.ok();
    site.save("b", 0, draft("second")).await.ok();
    let without_key = format!("launch a:1:0 b:1:0 --at {}", in_seconds(3600));
    let command = format!("{without_key} --idempotency-key first");
    let id = id_in(&expect(&site, 0, &command).await);
    let scheduled = async || expect(&site, 0, "launches --status scheduled").await;
    assert!(scheduled().await.contains(&id));

    for members in ["a:1:0 b:1:0", &format!("--id {id}")] {
        let link = expect_json(&site, 0, &format!("preview-launch {members}")).await;
        let page = site.admin.get(link["paths"]["en"].as_str().unwrap()).await;
        assert!(page.shows("first"), "{}", page.text());
    }
    expect(&site, 2, "preview-launch").await;
    expect(&site, 2, &format!("preview-launch a:1:0 --id {id}")).await;
    expect(&site, 3, &format!("rollback-launch {id}")).await;

    for _ in 0..2 {
        expect(&site, 0, &format!("cancel-launch {id}")).await;
    }
    assert!(expect(&site, 3, &command).await.contains("is cancelled"));
    assert_eq!(scheduled().await, "");
    let anew = id_in(&expect(&site, 0, &without_key).await);
    assert!(scheduled().await.contains(&anew));
    assert_eq!(statuses(&site, ["a", "b"]).await, [404, 404]);
}

#[tokio::test]
async fn the_list_says_which_member_has_blocked_a_launch() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, draft("a")).await.ok();
    site.save("b", 0, draft("b")).await.ok();
    let command = format!("launch a:1:0 b:1:0 --at {}", in_seconds(5));
    expect(&site, 0, &command).await;
    site.publish("b", 1, 0).await.ok();
    until("the launch is blocked", 30, async || {
        let listed = expect(&site, 0, "launches --status blocked").await;
        listed.contains("b has blocked it: STATE_REVISION_STALE")
    })
    .await;
    assert_eq!(statuses(&site, ["a"]).await, [404]);
}
