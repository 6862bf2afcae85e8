//! What a slow request or a slow delivery writes after the erasure has been answered.

use diptych_tests::*;
use mongodb::bson::doc;

use super::{erase, scan};

const WORD: &str = "straggler";

#[tokio::test]
async fn a_late_draft_and_a_late_bump_go_with_the_second_sweep() {
    let site = Site::real(&[]).await;
    site.release_text("slow", WORD).await;
    site.release_text("slow", "revised").await;
    let history = site.mongo().collection("history").await;
    let earlier_draft = history.find_one(doc! {}).await.unwrap().unwrap();
    erase(&site, "slow", &[]).await;
    scan::assert_gone(&site, WORD).await;

    history.insert_one(earlier_draft).await.unwrap();
    let bump = format!("HSET diptych:version t:topic-{WORD} 1");
    let mut is_bumped = false;
    for node in site.redis().nodes() {
        // In a cluster, only one of them has the key.
        is_bumped |= node.attempt::<()>(&bump).await.is_ok();
    }
    assert!(is_bumped);
    let places = scan::stores(&site, WORD).await;
    assert_eq!(places.len(), 2, "{places:?}");

    let long_ago = doc! { "$set": { "erasure.unreachableSince": "2001-01-01T00:00:00Z" } };
    let erasures = site.mongo().collection("erasures").await;
    erasures.update_one(doc! {}, long_ago).await.unwrap();
    until("the second sweep has left nothing", 30, async || {
        scan::stores(&site, WORD).await.is_empty()
    })
    .await;
}
