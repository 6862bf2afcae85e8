//! A launch whose publisher dies, and one that is backed up.

use diptych_tests::*;
use serde_json::json;

use super::{launch, live, path_of, roll_back, staged};

#[tokio::test]
async fn a_publisher_that_dies_in_the_transaction_leaves_no_member_live_or_locked() {
    let mut site = Site::on(Mongo::replica_set_of_one().await, &[]).await;
    let items = [
        staged(&site, "a", draft("a")).await,
        staged(&site, "b", draft("b")).await,
    ];
    let body = json!({ "items": items, "idempotencyKey": "k" });
    // The fence is the transaction's last write.
    let members_are_written = site.mongo().stall("findAndModify", "meta", 2000).await;
    let sent = tokio::spawn(Answer::attempt(
        site.request("POST", "launches").json(&body),
    ));
    members_are_written.await;
    site.process.kill();
    assert!(sent.await.unwrap().is_err());
    site.restart().await;
    assert_eq!(live(&site, &["a", "b"]).await, ["404", "404"]);

    // This gives up long before MongoDB would end the transaction by itself.
    let repeated = Answer::settled(site.request("POST", "launches").json(&body)).await;
    assert_eq!(repeated.ok()["replayed"], false);
    assert_eq!(live(&site, &["a", "b"]).await, ["a", "b"]);
}

#[tokio::test]
async fn a_restored_backup_has_the_launches_and_their_pinned_text() {
    let site = Site::on(Mongo::replica_set_of_one().await, &[]).await;
    site.release_text("a", "old").await;
    let released = launch(&site, &[staged(&site, "a", draft("new")).await])
        .await
        .ok();
    let later =
        json!({ "items": [staged(&site, "b", draft("pinned")).await], "at": in_seconds(8) });
    let scheduled = site.post("launches", later).await.ok();
    site.save("b", 1, draft("edited")).await.ok();

    let folder = tempfile::tempdir().unwrap();
    let [file, data] =
        ["backup", "data"].map(|name| folder.path().join(name).display().to_string());
    for arguments in [
        ["backup", &file, "--mongo-url", &site.mongo().url()],
        ["restore", &file, "--data-dir", &data],
    ] {
        let mut command = tokio::process::Command::from(binary());
        let (is_done, said) = run(command.args(arguments)).await;
        assert!(is_done, "{said}");
    }
    let restored = Site::embedded(&["--data-dir", &data]).await;
    roll_back(&restored, &released).await.ok();
    until("it has fired", 30, async || {
        live(&restored, &["a", "b"]).await == ["old", "pinned"]
    })
    .await;
    assert_eq!(
        restored.get(&path_of(&scheduled)).await.ok()["launch"]["status"],
        "released"
    );
}
