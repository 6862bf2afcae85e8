//! Preview links on an origin of their own, and their revocation.

use diptych_tests::*;
use serde_json::json;

use super::{Holder, each, team};
use crate::media::GIF;

#[tokio::test]
async fn the_preview_listener_opens_only_links_and_only_until_they_are_revoked() {
    let port = free_port();
    let site = Site::embedded(&["--preview-listen", &format!("127.0.0.1:{port}")]).await;
    let outside = Http::new(port);
    let upload = Answer::to(site.request("POST", "media").body(GIF))
        .await
        .ok();
    let image = upload["path"].as_str().unwrap();
    let mut text = draft("secret");
    text["editions"]["en"]["markdown"] = format!("![A cup]({image})").into();
    site.save("a", 0, text).await.ok();
    let with_cookie = async |path: &str, cookie: String| {
        Answer::to(outside.request("GET", path).header("cookie", cookie))
            .await
            .status
    };

    let of_article = site
        .post(
            "articles/a/preview-link",
            json!({ "expectedDraftRevision": 1 }),
        )
        .await
        .ok();
    let of_launch = site
        .post(
            "launches/preview-link",
            json!({ "items": [{ "slug": "a" }] }),
        )
        .await
        .ok();
    let listed = site.get("preview-links").await.ok();
    assert_eq!(
        each(&listed["links"], &["actor", "slug"]),
        ["default", "default a"]
    );
    for link in [of_article, of_launch] {
        assert_eq!(link["origin"], outside.base);
        let path = link["paths"]["en"].as_str().unwrap();
        assert!(
            !listed
                .to_string()
                .contains(path.rsplit('.').next().unwrap())
        );
        let page = outside.get(path).await;
        assert!(page.shows("Title secret"));
        assert_eq!(page.header("cache-control"), "private, no-store");
        let for_images = format!("diptych_preview={}", page.cookies()["diptych_preview"]);
        assert_eq!(with_cookie(image, for_images.clone()).await, 200);

        let revoke = format!("preview-links/{}", link["id"].as_str().unwrap());
        assert_eq!(site.delete(&revoke).await.ok()["revoked"], true);
        assert_eq!(site.delete(&revoke).await.ok()["revoked"], false);
        assert_eq!(
            [
                outside.get(path).await.status,
                site.admin.get(path).await.status,
                with_cookie(image, for_images).await
            ],
            [401; 3]
        );
    }
    assert_eq!(site.get("preview-links").await.ok()["links"], json!([]));

    for path in [
        "/preview/en/a",
        &format!("/preview/en/a?token={TOKEN}"),
        image,
    ] {
        let cookies = format!("diptych_session={TOKEN}; diptych_preview={TOKEN}");
        let request = outside
            .request("GET", path)
            .bearer_auth(TOKEN)
            .header("cookie", cookies);
        assert_eq!(Answer::to(request).await.status, 401, "{path}");
    }
    for (method, path, status) in [
        ("GET", "/v1/articles", 404),
        ("GET", "/console/", 404),
        ("GET", "/metrics", 404),
        ("POST", "/preview/en/a", 405),
    ] {
        assert_eq!(
            Answer::to(outside.request(method, path).bearer_auth(TOKEN))
                .await
                .status,
            status,
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_link_ends_when_its_maker_may_no_longer_write() {
    let team = team();
    let site = Site::embedded(&["--tokens-file", team.to_str().unwrap()]).await;
    site.save("a", 0, draft("secret")).await.ok();
    let body = json!({ "expectedDraftRevision": 1 });
    let link = Holder::named(&site, "ann")
        .send("POST", "articles/a/preview-link", body)
        .await
        .ok();
    let status = async || {
        site.admin
            .get(link["paths"]["en"].as_str().unwrap())
            .await
            .status
    };
    assert_eq!(status().await, 200);
    let narrowed = std::fs::read_to_string(&team)
        .unwrap()
        .replace("'write', 'publish'", "'publish'");
    std::fs::write(&team, narrowed).unwrap();
    until("the link has ended", 20, async || status().await == 401).await;
}
