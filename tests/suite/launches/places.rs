//! Members count as live for each other: their links, parents and addresses.

use diptych_tests::*;
use serde_json::{Value, json};

use super::{each, launch, live, on_stores_with_transactions, roll_back, staged, withdrawal};

on_stores_with_transactions!(
    links_and_parents_between_members_pass,
    an_address_changes_hands_in_a_launch_and_back_in_its_rollback,
);

async fn check(site: &Site, items: &[Value]) -> Value {
    site.post("launches/check", json!({ "items": items }))
        .await
        .ok()
}

async fn links_and_parents_between_members_pass(site: Site) {
    site.release_text("leaving", "old").await;
    let mut child = page_below("child", "parent", 0);
    for locale in ["zh", "en"] {
        child["editions"][locale]["markdown"] =
            json!("**child** [a](/en/articles/parent) [b](/en/product) [c](/en/articles/leaving)");
    }
    let child = staged(&site, "child", child).await;
    let parent = staged(&site, "parent", draft_at("parent", "/en/product")).await;
    let dead = async |items: &[Value]| {
        let checked = check(&site, items).await;
        assert_eq!(checked["ready"], true, "{checked}");
        let mut codes = each(&checked["items"][0]["warnings"], &["code"]);
        codes.retain(|code| code.starts_with("unpublished"));
        codes.len()
    };
    // Two links in each edition, and the parent.
    assert_eq!(dead(std::slice::from_ref(&child)).await, 5);
    assert_eq!(dead(&[child.clone(), parent.clone()]).await, 0);
    assert_eq!(
        dead(&[
            child.clone(),
            parent.clone(),
            withdrawal(&site, "leaving").await
        ])
        .await,
        2
    );
    assert_eq!(live(&site, &["child"]).await, ["404"]);
    launch(&site, &[child, parent]).await.ok();
    assert!(site.public.page("en", "child").await.shows("Title parent"));

    // Alone, this would be a cycle.
    let below = staged(&site, "parent", page_below("parent", "child", 0)).await;
    let above = staged(
        &site,
        "child",
        draft_with("child", json!({ "kind": "page" })),
    )
    .await;
    launch(&site, std::slice::from_ref(&below))
        .await
        .problem(422, "DRAFT_INVALID");
    launch(&site, &[below, above]).await.ok();

    // Alone, neither would.
    let circle = [
        staged(&site, "hen", page_below("hen", "egg", 0)).await,
        staged(&site, "egg", page_below("egg", "hen", 0)).await,
    ];
    let refused = launch(&site, &circle).await.problem(422, "DRAFT_INVALID");
    assert_eq!(each(&refused["violations"], &["code"]), ["cycle", "cycle"]);
}

async fn an_address_changes_hands_in_a_launch_and_back_in_its_rollback(site: Site) {
    site.release("old", draft_at("old", "/en/product")).await;
    let mut successor = draft_at("new", "/en/product");
    successor["details"]["replaces"] = json!(["old"]);
    let new = staged(&site, "new", successor).await;
    launch(&site, std::slice::from_ref(&new))
        .await
        .problem(422, "DRAFT_INVALID");
    let launched = launch(&site, &[new, withdrawal(&site, "old").await])
        .await
        .ok();
    assert!(site.public.get("/en/product").await.shows("Title new"));
    roll_back(&site, &launched).await.ok();
    assert!(site.public.get("/en/product").await.shows("Title old"));

    let rivals = [
        staged(&site, "one", draft_at("one", "/en/same")).await,
        staged(&site, "other", draft_at("other", "/en/same")).await,
    ];
    assert_eq!(check(&site, &rivals).await["ready"], false);
    let refused = launch(&site, &rivals).await.problem(422, "DRAFT_INVALID");
    assert_eq!(
        each(&refused["violations"], &["code"]),
        ["path_taken", "path_taken"]
    );
    assert_eq!(site.public.get("/en/same").await.status, 404);
}
