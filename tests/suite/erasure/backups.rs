//! Backups that an erasure overtakes.

use std::{io::Write, path::Path};

use diptych_store::{Store, backup};
use diptych_tests::*;
use rand::distr::{Alphanumeric, SampleString};
use reqwest::RequestBuilder;
use tokio::{runtime::Handle, task::block_in_place};

use super::{Upload, erasing, erasing_upload, erasures, scan};
use crate::{backup::succeed, media::GIF};

/// Text that is too much for the backup's compressor to hold back.
fn noise() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 300_000)
}

/// Holds up the first write to a backup's file until a request has succeeded.
struct Overtaken {
    request: Option<RequestBuilder>,
    file: std::fs::File,
}

impl Write for Overtaken {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        if let Some(request) = self.request.take() {
            block_in_place(|| Handle::current().block_on(Answer::to(request))).ok();
        }
        self.file.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.flush()
    }
}

async fn back_up_during(site: &Site, erasure: RequestBuilder, path: &Path) {
    let store = Store::sqlite_beside(&site.folder.path().join("diptych-data")).unwrap();
    let file = Overtaken {
        request: Some(erasure),
        file: std::fs::File::create(path).unwrap(),
    };
    let (_, damage) = backup::write(&store, file).await.unwrap();
    assert_eq!(damage, Vec::<String>::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_article_that_is_erased_meanwhile_is_not_missing_and_goes_after_a_restore() {
    let site = Site::embedded(&[]).await;
    let mut large = draft("large");
    large["editions"]["en"]["markdown"] = noise().into();
    site.release("a", large).await;
    site.release_text("a", "overtaken").await;
    site.release_text("a", "overtaken again").await;
    // The large text is then only in the log, where the backup comes to it after the article.
    let forget = scan::database(&site).execute("DELETE FROM history", []);
    forget.unwrap();

    let path = site.folder.path().join("site.backup");
    back_up_during(&site, erasing(&site, "a", &[]).await, &path).await;
    scan::assert_found(&scan::backup(&path, "overtaken"), &["backup article"]);

    let restored = Site::real(&[]).await;
    succeed(&restored, &["restore", path.to_str().unwrap()]).await;
    until("the erasure is finished again", 60, async || {
        erasures(&restored).await[0]["finished"] == true
    })
    .await;
    scan::assert_gone(&restored, "overtaken").await;
    succeed(&restored, &["doctor"]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_that_is_erased_meanwhile_is_not_missing() {
    let site = Site::embedded(&[]).await;
    let mut uploads = Vec::new();
    for name in ["one.gif", "two.gif"] {
        uploads.push(Upload::new(&site, name, [GIF, noise().as_bytes()].concat()).await);
    }
    let read_last = uploads.iter().max_by_key(|upload| &upload.sha256).unwrap();
    let path = site.folder.path().join("site.backup");
    back_up_during(&site, erasing_upload(&site, read_last), &path).await;
    assert_eq!(erasures(&site).await[0]["finished"], true);
}
