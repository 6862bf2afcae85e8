//! What a preview link or a session's cookie opens, and what it does not.

use diptych_tests::*;
use futures_util::future::join_all;
use serde_json::json;

use crate::media::GIF;

on_both_stores!(a_preview_link_shows_one_revision_until_it_expires);

async fn a_preview_link_shows_one_revision_until_it_expires(site: Site) {
    let image = Answer::to(site.request("POST", "media").body(GIF))
        .await
        .ok()["path"]
        .as_str()
        .unwrap()
        .to_owned();
    site.save("a", 0, json!({ "editions": { "zh": { "title": "甲", "markdown": format!("![]({image})"), "sources": [{ "url": "javascript:x" }] } } })).await.ok();
    site.save("b", 0, draft("secret")).await.ok();
    let link = async |seconds: u32| {
        let made = site
            .post(
                "articles/a/preview-link",
                json!({ "expectedDraftRevision": 1, "lifetimeSeconds": seconds }),
            )
            .await
            .ok();
        made["paths"]["zh"].as_str().unwrap().to_owned()
    };
    let lasting = link(0).await;
    let brief = link(2).await;
    site.save("a", 1, draft("later")).await.ok();

    let page = site.admin.get(&lasting).await;
    assert!(page.shows("<h1>甲</h1>") && page.shows("noindex") && !page.shows("javascript:"));
    assert_eq!(
        [
            page.header("cache-control"),
            page.header("x-robots-tag"),
            page.header("referrer-policy")
        ],
        ["private, no-store", "noindex", "no-referrer"]
    );
    let with_link = site.admin.request("GET", &image).header(
        "cookie",
        page.header("set-cookie").split(';').next().unwrap(),
    );
    assert_eq!(
        [
            Answer::to(with_link).await.status,
            site.admin.get(&image).await.status,
            site.public.get(&image).await.status
        ],
        [200, 401, 404]
    );
    assert!(
        Answer::to(
            site.admin
                .request("GET", "/preview/en/a")
                .bearer_auth(TOKEN)
        )
        .await
        .shows("Title later")
    );

    let token = lasting.split_once('=').unwrap().1;
    for (path, status) in [
        ("/preview/zh/a".into(), 401),
        (lasting.replace("/a?", "/b?"), 404),
        (format!("{lasting}0"), 401),
        (format!("{lasting}~b"), 401),
    ] {
        assert_eq!(site.admin.get(&path).await.status, status, "{path}");
    }
    Answer::to(
        site.admin
            .request("GET", "/v1/articles/a")
            .bearer_auth(token),
    )
    .await
    .problem(403, "FORBIDDEN");
    assert_eq!(
        [
            site.public.get(&lasting).await.status,
            site.public.get("/console/").await.status
        ],
        [404; 2]
    );
    until("the link expires", 10, async || {
        site.admin.get(&brief).await.status == 401
    })
    .await;
    site.delete("articles/a?expectedDraftRevision=2").await.ok();
    assert_eq!(site.admin.get(&lasting).await.status, 404);
}

#[tokio::test]
async fn a_session_cookie_is_not_the_token_and_writes_only_for_the_console() {
    let site = Site::embedded(&[]).await;
    let sign_in = |token: &str| {
        site.admin
            .request("POST", "/console/session")
            .json(&json!({ "token": token }))
    };
    assert_eq!(
        [
            Answer::to(sign_in(TOKEN)).await.status,
            Answer::to(sign_in("not-the-token-at-all").header("diptych-console", "1"))
                .await
                .status
        ],
        [401; 2]
    );
    let signed = Answer::to(
        sign_in(TOKEN)
            .header("diptych-console", "1")
            .header("origin", "https://admin.example.org"),
    )
    .await;
    let (cookie, attributes) = signed.header("set-cookie").split_once(';').unwrap();
    assert!(!cookie.contains(TOKEN) && attributes == " HttpOnly; SameSite=Strict; Secure; Path=/");
    let purge = || {
        site.admin
            .request("POST", "/v1/purge")
            .header("cookie", cookie)
    };
    let attempts = [
        purge(),
        purge()
            .header("diptych-console", "1")
            .header("sec-fetch-site", "same-site"),
        purge().header("diptych-console", "1"),
    ];
    assert_eq!(
        join_all(attempts.map(Answer::to))
            .await
            .iter()
            .map(|answer| answer.status)
            .collect::<Vec<_>>(),
        [401, 401, 200]
    );
}

#[tokio::test]
async fn a_preview_links_token_gets_no_markdown_and_no_other_image() {
    let site = Site::embedded(&[]).await;
    let upload = async |tail: &[u8]| {
        Answer::to(
            site.request("POST", "media")
                .body([crate::media::GIF, tail].concat()),
        )
        .await
        .ok()
    };
    let shown = upload(b"shown").await;
    let other = upload(b"other").await;
    let mut text = draft("one");
    text["editions"]["en"]["markdown"] = json!(format!(
        "Text <!-- private note --> ![]({})",
        shown["path"].as_str().unwrap()
    ));
    site.save("a", 0, text).await.ok();
    let link = site
        .post(
            "articles/a/preview-link",
            json!({ "expectedDraftRevision": 1 }),
        )
        .await
        .ok();
    let (_, token) = link["paths"]["en"]
        .as_str()
        .unwrap()
        .split_once("token=")
        .unwrap();
    let with_link = async |method, path: &str| {
        Answer::to(site.admin.request(method, path).bearer_auth(token)).await
    };
    let download = async |media: &serde_json::Value| {
        with_link(
            "GET",
            &format!("/v1/media/{}", media["sha256"].as_str().unwrap()),
        )
        .await
        .status
    };

    let preview = with_link("POST", "/v1/articles/a/preview").await;
    assert!(preview.shows("<p>Text") && !preview.text().contains("private note"));
    assert_eq!([download(&shown).await, download(&other).await], [200, 404]);
    site.delete("articles/a?expectedDraftRevision=1").await.ok();
    assert_eq!(download(&shown).await, 404);
}
