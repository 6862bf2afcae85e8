//! A site with many images.

use std::time::Duration;

use diptych_tests::*;
use mongodb::bson::doc;

use super::{Moved, write};
use crate::media::GIF;

const ARTICLES: u8 = 24;

#[tokio::test]
async fn only_eight_images_are_on_their_way_at_a_time() {
    let site = Site::on(Mongo::start(&[]).await, &["--allow-untranslated", "true"]).await;
    let root = tempfile::tempdir().unwrap();
    for number in 0..ARTICLES {
        let text = format!("# Post {number}\n\n![Photo](p{number}.gif)\n");
        let mut image = GIF.to_vec();
        // Its width.
        image[6] += number;
        let page = format!("content/en/notes/p{number}.md");
        let photo = format!("content/en/notes/p{number}.gif");
        write(root.path(), &[(&page, text.as_bytes()), (&photo, &image)]);
    }
    let data = doc! {
        "failCommands": ["insert"],
        "namespace": "diptych.media",
        "blockConnection": true,
        "blockTimeMS": 500,
    };
    site.mongo().fail_commands(data).await;

    let admin = site.mongo().client().await.database("admin");
    let mut most = 0;
    let watching = async {
        loop {
            let uploads = doc! { "currentOp": 1, "command.insert": "media" };
            let uploads = admin.run_command(uploads).await.unwrap();
            most = most.max(uploads.get_array("inprog").unwrap().len());
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let flags = ["--source", "https://example.org/{path}"];
    tokio::select! {
        _ = Moved::run(&site, root.path(), &flags) => {}
        _ = watching => {}
    }
    assert!((2..=8).contains(&most), "{most}");
    let media = site.mongo().collection("media").await;
    let stored = media.count_documents(doc! {}).await.unwrap();
    assert_eq!(stored, u64::from(ARTICLES));
}
