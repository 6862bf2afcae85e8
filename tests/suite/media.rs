//! Uploads, and what the dry run says about a body.

use diptych_article::Digest;
use diptych_tests::*;
use serde_json::json;

pub const GIF: &[u8] = b"GIF89a\x03\0\x02\0\0\0\0;";

on_both_stores!(media_is_private_until_released_and_then_immutable);

async fn media_is_private_until_released_and_then_immutable(site: Site) {
    let upload = async |path: &str, bytes: &[u8]| {
        let request = site.request(if path == "media" { "POST" } else { "PUT" }, path);
        Answer::to(
            request
                .header("content-type", "text/html")
                .body(bytes.to_vec()),
        )
        .await
    };
    let digest = Digest::of(GIF);
    let path = format!("/media/{}.gif", Digest::of(GIF));
    let mut illustrated = draft("one");
    illustrated["editions"]["en"]["markdown"] = json!(format!("text\n\n![A cup]({path})"));
    site.save("a", 0, illustrated.clone()).await.ok();
    assert_eq!(
        site.publish("a", 1, 0).await.problem(422, "DRAFT_INVALID")["violations"][0]["code"],
        "unknown_media"
    );

    let expected = json!({ "sha256": digest, "path": path, "mediaType": "image/gif", "size": GIF.len(), "width": 3, "height": 2 });
    assert_eq!(
        [
            upload("media", GIF).await.ok(),
            upload(&format!("media/{digest}"), GIF).await.ok()
        ],
        [expected.clone(), expected]
    );
    upload(&format!("media/{}", Digest::of(b"other")), GIF)
        .await
        .problem(400, "INVALID_REQUEST");
    upload("media", b"<html><script>")
        .await
        .problem(400, "INVALID_REQUEST");
    let svg = upload("media", b"<svg onload='run()'/>").await.ok()["path"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        (
            site.public.get(&path).await.status,
            site.get(&format!("media/{digest}")).await.bytes
        ),
        (404, GIF.into())
    );

    illustrated["editions"]["zh"]["markdown"] = json!(format!("`{svg}` <!-- ![]({svg}) -->"));
    site.release("a", illustrated.clone()).await;
    assert!(site.public.page("en", "a").await.shows(&format!(
        r#"<img src="{path}" width="3" height="2" alt="A cup" loading="lazy">"#
    )));
    assert_eq!(
        site.public.get(&svg).await.status,
        404,
        "a mention is not a use"
    );
    illustrated["editions"]["zh"]["markdown"] = json!(format!("<img src='{svg}'>"));
    site.release("a", illustrated).await;
    site.unpublish("a", 3, 2).await.ok();
    let image = site.public.get(&path).await;
    assert_eq!(
        (image.header("content-type"), image.header("cache-control")),
        ("image/gif", "public, max-age=31536000, immutable")
    );
    assert_eq!(
        (
            image.bytes,
            site.public.get(&path.replace(".gif", ".svg")).await.status
        ),
        (GIF.into(), 404)
    );
    assert!(
        site.public
            .get(&svg)
            .await
            .header("content-security-policy")
            .ends_with("sandbox")
    );
}

#[tokio::test]
async fn a_file_at_the_limit_fits_and_one_past_it_is_refused() {
    let site = Site::real(&[]).await;
    let mut content = GIF.to_vec();
    content.resize(15 << 20, 0);
    let request = diptych_proto::UploadMediaRequest {
        content,
        ..Default::default()
    };
    let uploaded = eventually("the upload succeeds", 60, async || {
        site.grpc().draft().upload_media(request.clone()).await.ok()
    })
    .await;
    assert_eq!(uploaded.into_inner().size, 15 << 20);
    let content = [&request.content[..], b"x"].concat();
    let refusal = site
        .grpc()
        .draft()
        .upload_media(diptych_proto::UploadMediaRequest { content, ..request })
        .await
        .unwrap_err();
    assert!(
        refusal
            .message()
            .starts_with("TOO_LARGE: content is past the media limit"),
        "{refusal}"
    );
}

#[tokio::test]
async fn the_dry_run_warns_with_lines() {
    let site = Site::embedded(&[]).await;
    site.release_text("live", "one").await;
    site.save("hidden", 0, draft("one")).await.ok();
    let mut doubtful = draft("one");
    doubtful["editions"]["zh"]["markdown"] = json!(
        "[a](/zh/articles/live) [b](/en/articles/a)\r\n[c](#无)\r\n\r\n<iframe></iframe>\r\n\r\n[d](/zh/articles/hidden#x)"
    );
    site.save("a", 0, doubtful).await.ok();
    let found = site.post("articles/a/check", json!({})).await.ok();
    let warnings: Vec<_> = found["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|warning| json!([warning["code"], warning["line"]]))
        .collect();
    assert_eq!(
        json!(warnings),
        json!([
            ["removed_element", 4],
            ["broken_fragment", 2],
            ["unpublished_link", 6],
            ["unmatched_link", 1],
            ["unmatched_link", 1],
            ["unmatched_link", 1],
            ["unmatched_link", 6]
        ])
    );
    assert_eq!(
        (&found["violations"], &site.article("a").await["state"]),
        (&json!([]), &json!("draft"))
    );
}
