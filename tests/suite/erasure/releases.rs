//! Erasing chosen releases of an article.

use diptych_tests::*;
use serde_json::json;

use super::{check, erase, scan, violation};
use crate::backup::succeed;

on_both_stores!(chosen_releases_go);

async fn chosen_releases_go(site: Site) {
    tokio::join!(
        the_others_stay(&site),
        the_live_one_is_withdrawn(&site),
        a_withdrawn_article_stays_so(&site),
    );
    succeed(&site, &["doctor"]).await;
}

async fn the_others_stay(site: &Site) {
    site.release_text("a", "harmless").await;
    let mut libel = draft_at("libel", "/en/libel/");
    let tag = json!({ "slug": "libel", "names": { "zh": "诽谤", "en": "Libel" } });
    libel["details"] = json!({ "tags": [tag] });
    site.release("a", libel).await;
    site.release("a", draft_at("mended", "/en/mended/")).await;
    site.rollback("a", 2, 3).await.ok();
    site.rollback("a", 3, 4).await.ok();
    scan::assert_stored(site, "libel").await;
    let found = check(site, "a", &[2]).await.ok();
    assert_eq!(found["stateRevisions"], json!([2, 4]));
    assert_eq!([&found["draft"], &found["withdraws"]], [false, false]);

    let answer = erase(site, "a", &[2]).await;
    assert_eq!(answer["erasure"]["stateRevisions"], json!([2, 4]));
    scan::assert_gone(site, "libel").await;
    assert!(site.public.get("/en/mended/").await.shows("mended"));
    assert_eq!(site.public.outcome("/en/libel/").await, "301 /en/mended/");
    assert_eq!(site.article("a").await["draftRevision"], 3);
    assert_eq!(site.get("articles/a/drafts/1").await.status, 404);

    for number in [2, 4] {
        let path = format!("articles/a/releases/{number}");
        let release = site.get(&path).await.ok();
        assert_eq!(release["release"]["erased"], true);
        assert!(release["draft"].is_null());
        let restore = json!({ "expectedDraftRevision": 3 });
        let refused = [
            site.rollback("a", number, 6).await,
            site.post(&format!("{path}/restore"), restore).await,
            site.get(&format!("articles/a/diff?from={number}")).await,
        ];
        for answer in refused {
            assert!((400..500).contains(&answer.status), "{}", answer.text());
            assert!(answer.text().contains("erased"), "{}", answer.text());
        }
    }
    site.rollback("a", 1, 6).await.ok();
    assert!(site.public.page("en", "a").await.shows("harmless"));
}

async fn the_live_one_is_withdrawn(site: &Site) {
    site.release("b", draft_at("slander", "/en/slander/")).await;
    assert_eq!(violation(&check(site, "b", &[1]).await), "in_draft");
    let body =
        json!({ "expectedDraftRevision": 1, "expectedStateRevision": 1, "stateRevisions": [1] });
    let refused = site.post("articles/b/erase", body).await;
    assert_eq!(violation(&refused), "in_draft");

    // One edition at a time, so that a basis of drift has the text too.
    let clean = draft_at("corrected", "/en/corrected/");
    for (locale, revision) in [("zh", 1), ("en", 2)] {
        let edition = &clean["editions"][locale];
        site.save_edition("b", locale, revision, edition).await.ok();
    }
    assert_eq!(check(site, "b", &[1]).await.ok()["withdraws"], true);
    erase(site, "b", &[1]).await;
    scan::assert_gone(site, "slander").await;
    assert_eq!(site.public.outcome("/en/slander/").await, "410");

    site.publish("b", 3, 2).await.ok();
    assert!(site.public.get("/en/corrected/").await.shows("corrected"));
}

async fn a_withdrawn_article_stays_so(site: &Site) {
    site.release_text("c", "earlier").await;
    site.release("c", draft_at("hearsay", "/en/hearsay/")).await;
    site.withdraw("c").await;
    site.save("c", 2, draft_at("later", "/en/later/"))
        .await
        .ok();
    assert_eq!(violation(&check(site, "c", &[3]).await), "withdrawal");
    check(site, "c", &[4]).await.problem(404, "NOT_FOUND");

    erase(site, "c", &[2]).await;
    scan::assert_gone(site, "hearsay").await;
    assert_eq!(site.public.page("en", "c").await.status, 410);
    assert!(site.get("articles/c/releases/1").await.shows("earlier"));
}
