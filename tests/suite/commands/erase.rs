//! `diptych erase`, `erase-upload` and `erasures`.

use diptych_article::Digest;
use diptych_tests::*;

use super::{expect, expect_json, statuses, suggested};
use crate::media::GIF;

/// Answers its path.
async fn upload(site: &Site) -> String {
    std::fs::write(site.folder.path().join("cup.gif"), GIF).unwrap();
    expect(site, 0, "upload cup.gif").await.trim().into()
}

#[tokio::test]
async fn an_article_is_erased_only_with_yes_and_only_as_it_was_seen() {
    let site = Site::embedded(&[]).await;
    let mut illustrated = draft("secret");
    illustrated["editions"]["en"]["markdown"] = format!("![]({})", upload(&site).await).into();
    site.release("a", illustrated).await;
    site.release_text("b", "bystander").await;

    let said = expect(&site, 2, "erase a").await;
    for part in ["Releases that go: 1", "draft goes", "withdrawn", "cup.gif"] {
        assert!(said.contains(part), "{said}");
    }
    expect(&site, 2, "erase a --yes").await;
    site.save("a", 1, draft("secret, and unseen")).await.ok();
    expect(&site, 3, suggested(&said)).await;
    expect(&site, 1, "erase missing").await;
    assert_eq!(statuses(&site, ["a"]).await, [200]);
    assert_eq!(expect(&site, 0, "erasures").await, "");

    let said = expect(&site, 2, "erase a").await;
    let command = suggested(&said);
    let done = expect(&site, 0, command).await;
    assert!(done.starts_with("Erasing from a:"), "{done}");
    assert!(done.ends_with("Erased: article a\n"), "{done}");
    assert_eq!(statuses(&site, ["a", "b"]).await, [410, 200]);
    for reading in [&["show", "a"][..], &["history", "a", "1"]] {
        assert!(!site.cli(reading).await.1.contains("secret"));
    }

    // A repeat does not take what has been written under that slug since.
    site.release_text("a", "innocent").await;
    assert_eq!(expect_json(&site, 0, command).await["replayed"], true);
    assert!(site.public.page("en", "a").await.shows("innocent"));
    let listed = expect(&site, 0, "erasures").await;
    assert_eq!(listed.lines().count(), 1, "{listed}");
    assert!(listed.contains("  finished    article a"), "{listed}");
}

#[tokio::test]
async fn chosen_releases_go_and_the_live_one_stays() {
    let site = Site::embedded(&[]).await;
    for text in ["secret", "kept", "live"] {
        site.release_text("a", text).await;
    }
    let said = expect(&site, 2, "erase a --release 1").await;
    assert!(said.contains("draft stays") && !said.contains("withdrawn"));
    let done = expect(&site, 0, suggested(&said)).await;
    assert!(done.contains("Erased: release 1 of a"), "{done}");
    assert!(site.public.page("en", "a").await.shows("live"));
    let first = expect(&site, 0, "history a 1").await;
    assert!(first.contains("erased") && !first.contains("secret"));
    assert!(expect(&site, 0, "history a 2").await.contains("kept"));
    expect(&site, 1, "erase a --release 9").await;
}

#[tokio::test]
async fn an_upload_is_erased_only_with_yes_and_by_an_admin() {
    let token = "a-token-of-an-editor";
    let tokens = file_with(&format!(
        "[[tokens]]\nname = 'editor'\ntoken = '{token}'\npermissions = ['read', 'write', 'publish']\n"
    ));
    let site = Site::embedded(&["--config", tokens.to_str().unwrap()]).await;
    let path = upload(&site).await;
    let mut illustrated = draft("text");
    illustrated["editions"]["en"]["markdown"] = format!("![]({path})").into();
    site.release("user", illustrated).await;

    let said = expect(&site, 2, &format!("erase-upload {path}")).await;
    assert!(said.contains("will lack it: user"), "{said}");
    let command = suggested(&said);
    assert_eq!(command, format!("erase-upload {} --yes", Digest::of(GIF)));
    expect(&site, 4, &format!("{command} --token {token}")).await;
    expect(&site, 1, "erase-upload cup.gif --yes").await;
    assert_eq!(site.public.get(&path).await.status, 200);

    assert!(expect(&site, 0, command).await.contains("Erased: upload"));
    assert_ne!(site.public.get(&path).await.status, 200);
    assert!(expect(&site, 0, command).await.contains("earlier attempt"));
    assert_eq!(expect(&site, 0, "erasures").await.lines().count(), 1);
}

#[tokio::test]
async fn an_erasure_that_is_pending_is_repeated_until_it_has_finished() {
    let site = Site::real(&[]).await;
    site.release_text("a", "secret").await;
    site.redis().process.freeze();
    let meanwhile = async {
        let refusals =
            "diptych_requests_total{method=\"PublishService/EraseArticle\",code=\"Unavailable\"";
        until("an attempt is answered as pending", 50, async || {
            site.metric(refusals).await > 0.0
        })
        .await;
        assert!(expect(&site, 0, "erasures").await.contains("unfinished"));
        site.redis().process.thaw();
    };
    let command = "erase a --draft-revision 1 --state-revision 1 --yes";
    let (done, ()) = tokio::join!(expect_json(&site, 0, command), meanwhile);
    assert_eq!(done["erasure"]["finished"], true);
    assert_eq!(statuses(&site, ["a"]).await, [410]);
}
