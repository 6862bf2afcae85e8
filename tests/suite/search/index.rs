//! The index on disk: it resumes, it is rebuilt when it must be, and no page waits for it.

use std::{fs, path::Path};

use diptych_tests::*;

use super::{all_results, caught_up, slug_of};

async fn found(node: &Node, query: &str) -> String {
    Vec::from_iter(all_results(node, "en", query).await.iter().map(slug_of)).join(" ")
}

/// "built" or "resumed", for each time that the index has become ready.
fn starts(node: &Node) -> String {
    captures("search index is (built|resumed)", &node.process.log()).join(" ")
}

async fn reader(site: &Site, folder: &Path, more: &[&str]) -> Node {
    let mongo = site.mongo().url();
    let redis = site.redis().url();
    let own = [
        "reader,gateway",
        "--mongo-url",
        &mongo,
        "--redis-url",
        &redis,
        "--search-dir",
        folder.to_str().unwrap(),
    ];
    Node::start(&[&own, more].concat()).await
}

#[tokio::test]
async fn it_resumes_with_what_happened_meanwhile() {
    let site = Site::real(&[]).await;
    let folder = tempfile::tempdir().unwrap();
    for slug in ["kept", "replaced", "withdrawn"] {
        site.release_text(slug, &format!("oolong {slug}")).await;
    }
    let mut node = reader(&site, folder.path(), &[]).await;
    assert_eq!(all_results(&node, "en", "oolong").await.len(), 3);

    // A folder serves one process. A second one that is given it works from memory.
    let second = reader(&site, folder.path(), &[]).await;
    assert_eq!(found(&second, "kept").await, "kept");
    assert!(
        second
            .process
            .log()
            .contains("another process uses the folder")
    );

    node.process.kill();
    site.release_text("replaced", "sencha").await;
    site.release_text("new", "matcha").await;
    site.withdraw("withdrawn").await;
    node.restart().await;
    for (query, expected) in [
        ("oolong", "kept"),
        ("sencha", "replaced"),
        ("matcha", "new"),
    ] {
        assert_eq!(found(&node, query).await, expected);
    }
    assert_eq!(starts(&node), "built resumed");

    // The same folder beside another store, and then with other locales.
    drop(node);
    let other = Site::real(&[]).await;
    other.release_text("kept", "puer").await;
    let node = reader(&other, folder.path(), &[]).await;
    assert_eq!(
        [found(&node, "oolong").await, found(&node, "puer").await],
        ["", "kept"]
    );
    drop(node);
    let settings = file_with("[[locales]]\ncode = 'en'\ntag = 'en'\nname = 'English'\n");
    let node = reader(
        &other,
        folder.path(),
        &[
            "--retired-locales",
            "zh",
            "--config",
            settings.to_str().unwrap(),
        ],
    )
    .await;
    assert_eq!(
        (found(&node, "puer").await, starts(&node)),
        ("kept".into(), "built".into())
    );
}

#[tokio::test]
async fn a_damaged_one_is_rebuilt() {
    let mut site = Site::embedded(&[]).await;
    site.release_text("a", "oolong").await;
    caught_up(&site).await;
    let folder = site.folder.path().join("diptych-data/search-index");
    let flip: fn(&Path) = |file| {
        let mut bytes = fs::read(file).unwrap();
        bytes[3] ^= 0x55;
        fs::write(file, bytes).unwrap();
    };
    let empty: fn(&Path) = |file| fs::write(file, "").unwrap();
    let remove: fn(&Path) = |file| fs::remove_file(file).unwrap();
    let damages = [
        (".store", flip),
        (".term", flip),
        (".pos", empty),
        (".idx", remove),
        ("meta.json", flip),
        ("managed.json", remove),
    ];
    for (count, (ending, damage)) in damages.into_iter().enumerate() {
        site.process.kill();
        let files = fs::read_dir(&folder)
            .unwrap()
            .map(|file| file.unwrap().path());
        files
            .filter(|file| file.to_str().unwrap().ends_with(ending))
            .for_each(|file| damage(&file));
        site.restart().await;
        assert_eq!(found(&site, "oolong").await, "a", "{ending}");
        assert_eq!(
            starts(&site),
            ["built"; 7][..count + 2].join(" "),
            "{ending}"
        );
    }
}

#[tokio::test]
async fn only_search_waits_for_it() {
    let site = Site::real(&[]).await;
    site.release_text("a", "oolong").await;
    // Opening the index blocks for as long as nobody writes to this pipe.
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("search-index/meta.json");
    fs::create_dir(pipe.parent().unwrap()).unwrap();
    assert!(
        run(tokio::process::Command::new("mkfifo").arg(&pipe))
            .await
            .0
    );

    let node = reader(&site, folder.path(), &[]).await;
    assert!(node.public.page("en", "a").await.shows("oolong"));
    for path in ["/en/search?q=oolong", "/api/v1/en/search?q=oolong"] {
        let answer = node.public.get(path).await;
        assert_eq!(
            (
                answer.status,
                answer.header("retry-after"),
                answer.header("cache-control")
            ),
            (503, "1", "private, no-store")
        );
    }
    fs::write(&pipe, "").unwrap();
    assert_eq!(found(&node, "oolong").await, "a");
}
