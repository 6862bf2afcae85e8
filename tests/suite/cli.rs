//! The demo and the client commands.

use diptych_tests::*;
use serde_json::{Value, json};

#[tokio::test]
async fn the_demo_runs_twice_and_shows_both_editions_in_a_browser() {
    let folder = tempfile::tempdir().unwrap();
    let [port, admin, grpc] = [(); 3].map(|()| free_port());
    let mut command = binary();
    let address = |port: u16| format!("127.0.0.1:{port}");
    command.current_dir(&folder).args([
        "demo",
        "--listen",
        &address(port),
        "--admin-listen",
        &address(admin),
        "--grpc-listen",
        &address(grpc),
    ]);
    let mut demo = Process::start(command, port).await;
    let printed = |demo: &Process| captures(r"(?m)^  (http\S+)$", &demo.log());
    until("it prints its addresses", 30, async || {
        printed(&demo).len() == 2
    })
    .await;
    demo.restart().await;
    until("it prints them again", 30, async || {
        printed(&demo).len() == 4
    })
    .await;

    for (url, title) in printed(&demo)
        .iter()
        .zip(["<h1>欢迎使用 Diptych</h1>", "<h1>Welcome to Diptych</h1>"])
    {
        let profile = tempfile::tempdir().unwrap();
        let mut browser = std::process::Command::new("chromium");
        browser
            .args(Browser::flags())
            .arg(format!("--user-data-dir={}", profile.path().display()));
        let output = browser
            .args(["--enable-logging=stderr", "--dump-dom", url])
            .output()
            .expect("Chromium is installed");
        assert!(
            String::from_utf8_lossy(&output.stdout).contains(title),
            "{output:?}"
        );
        assert!(
            !String::from_utf8_lossy(&output.stderr).contains("CONSOLE"),
            "the browser complained: {output:?}"
        );
    }
    // With no token given, the client finds the one in the data folder.
    let list = binary()
        .current_dir(&folder)
        .args([
            "list",
            "--json",
            "--draft-url",
            &format!("http://{}", address(grpc)),
        ])
        .output()
        .unwrap();
    assert_eq!(
        captures(
            r#""stateRevision": (\d)"#,
            &String::from_utf8_lossy(&list.stdout)
        ),
        ["1"; 12],
        "{list:?}"
    );
}

#[tokio::test]
async fn a_real_pair_is_saved_published_revised_and_withdrawn() {
    let Some(blog) = outside("corpus/ant-design/docs/blog") else {
        return;
    };
    let site = Site::real(&[]).await;
    let run = async |code: i32, line: &str| {
        let (exit, said) = site.cli(&line.split(' ').collect::<Vec<_>>()).await;
        assert_eq!(exit, code, "{line}: {said}");
        said
    };
    for (locale, tag) in [("zh", "zh-CN"), ("en", "en-US")] {
        std::fs::copy(
            blog.join(format!("css-in-js.{tag}.md")),
            site.folder.path().join(format!("{locale}.md")),
        )
        .unwrap();
    }
    run(0, "save css zh=zh.md en=en.md --topic design").await;
    assert!(run(1, "check css").await.contains("editions.en.sources"));
    run(
        3,
        "save css zh=zh.md en=en.md --source https://example.org/",
    )
    .await;
    let saved = run(
        0,
        "save css zh=zh.md en=en.md --topic design --source https://example.org/{path} --draft-revision 1",
    )
    .await;
    assert!(
        run(0, saved.split("diptych ").last().unwrap().trim())
            .await
            .contains("/zh/articles/css")
    );
    assert!(
        site.public
            .page("zh", "css")
            .await
            .shows("组件级别的 CSS-in-JS")
    );

    let mut shown: Value = serde_json::from_str(&run(0, "show css --json").await).unwrap();
    shown["draft"]["editions"]["en"]["title"] = json!("Revised");
    std::fs::write(
        site.folder.path().join("css.json"),
        format!("\u{feff}{shown:#}").replace('\n', "\r\n"),
    )
    .unwrap();
    run(0, "save css css.json").await;
    assert!(
        run(
            3,
            "publish css --draft-revision 2 --state-revision 1 --json"
        )
        .await
        .contains(r#""reason": "DRAFT_REVISION_STALE""#)
    );
    run(0, "publish css --draft-revision 3 --state-revision 1").await;
    assert!(site.public.page("en", "css").await.shows("<title>Revised"));
    run(0, "unpublish css --published-revision 3 --state-revision 2").await;
    assert_eq!(
        (
            site.public.page("zh", "css").await.status,
            site.public.page("en", "css").await.status
        ),
        (410, 410)
    );
    assert!(run(0, "list --state unpublished").await.contains("Revised"));
    run(4, "list --token some-other-long-token").await;
}

#[tokio::test]
async fn the_client_repeats_a_request_but_never_with_newer_revisions() {
    let (site, [_draft, publish, renderer, _reader]) = Site::split(&[]).await;
    for (slug, is_edited, code) in [("a", false, 0), ("b", true, 3)] {
        site.save(slug, 0, draft("reviewed")).await.ok();
        let refusals = async || {
            publish
                .metric(
                    "diptych_requests_total{method=\"PublishService/Publish\",code=\"Unavailable\"",
                )
                .await
        };
        let before = refusals().await;
        renderer.process.freeze();
        let meanwhile = async {
            until("the first attempt is refused", 20, async || {
                refusals().await > before
            })
            .await;
            if is_edited {
                site.save(slug, 1, draft("unreviewed")).await.ok();
            }
            renderer.process.thaw();
        };
        let arguments = [
            "publish",
            slug,
            "--draft-revision",
            "1",
            "--state-revision",
            "0",
        ];
        let ((exit, said), ()) = tokio::join!(publish.cli(&arguments), meanwhile);
        assert_eq!(
            (exit, site.public.page("en", slug).await.status),
            (code, if is_edited { 404 } else { 200 }),
            "{said}"
        );
    }
}
