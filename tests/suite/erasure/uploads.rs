//! Erasing uploads.

use std::io::Cursor;

use diptych_tests::*;
use image::{ImageFormat, RgbImage};
use serde_json::json;

use super::{Upload, erasing_upload, violation};
use crate::backup::succeed;

on_both_stores!(an_upload_goes_with_its_copies_and_cannot_come_back);

async fn an_upload_goes_with_its_copies_and_cannot_come_back(site: Site) {
    let mut png = Vec::new();
    RgbImage::new(900, 600)
        .write_to(&mut Cursor::new(&mut png), ImageFormat::Png)
        .unwrap();
    let upload = Upload::new(&site, "face.png", png.clone()).await;
    site.release("shown", upload.in_draft("one")).await;
    site.save("drafted", 0, upload.in_draft("two")).await.ok();
    let original = upload.path.clone();
    let narrower = format!("{original}?w=480");
    for path in [&original, &narrower] {
        assert_eq!(site.public.get(path).await.status, 200);
    }
    let users = site.get(&format!("media/{}/erasure", upload.sha256)).await;
    let expected = json!({
        "name": "face.png",
        "size": png.len(),
        "live": ["shown"],
        "drafts": ["drafted", "shown"],
    });
    assert_eq!(users.ok(), expected);

    for is_a_repeat in [false, true] {
        let answer = Answer::to(erasing_upload(&site, &upload)).await.ok();
        assert_eq!(answer["replayed"], is_a_repeat);
        assert_eq!(answer["erasure"]["sha256"], upload.sha256);
    }
    for path in [&original, &narrower] {
        assert_eq!(site.public.get(path).await.status, 404);
    }
    let download = site.get(&format!("media/{}", upload.sha256)).await;
    download.problem(404, "NOT_FOUND");
    assert_eq!(site.get("media").await.ok()["uploads"], json!([]));
    let again = Answer::to(site.request("POST", "media").body(png)).await;
    assert_eq!(violation(&again), "erased");

    assert!(site.public.page("en", "shown").await.shows("one"));
    let refused = site.publish("drafted", 1, 0).await;
    let problem = refused.problem(422, "DRAFT_INVALID");
    assert_eq!(problem["violations"][0]["code"], "unknown_media");
    site.release_text("shown", "without it").await;
    succeed(&site, &["doctor"]).await;
}
