//! What a visitor meets beside an article: languages, errors, dates, paging and the page's policy.

use diptych_tests::*;
use serde_json::json;

const LOCALES: &str = "[[locales]]\ncode = 'zh'\ntag = 'zh-CN'\nname = '简体'\n[[locales]]\ncode = 'en'\nname = 'English'\n";

async fn asking_in(site: &Node, languages: &str, path: &str) -> Answer {
    Answer::to(
        site.public
            .request("GET", path)
            .header("accept-language", languages),
    )
    .await
}

#[tokio::test]
async fn an_error_is_in_the_readers_language_and_its_switch_keeps_the_explanation() {
    let site = Site::embedded(&[]).await;
    site.release("a", draft_at("one", "/old")).await;
    site.withdraw("a").await;
    let short_link = format!(
        "/p/{}",
        site.article("a").await["publicId"].as_str().unwrap()
    );
    for (path, status) in [
        ("/nothing", 404),
        ("/old", 410),
        (&short_link, 410),
        ("/en/articles/a", 410),
        ("/en/nothing", 404),
    ] {
        let page = asking_in(&site, "en-GB,en;q=0.9", path).await;
        assert_eq!(
            (page.status, page.header("content-language")),
            (status, "en"),
            "{path}"
        );
        assert_eq!(
            page.header("vary").contains("Accept-Language"),
            !path.starts_with("/en/")
        );
        let switch = captures(r#"<a href="([^"]+)" lang="zh-CN""#, &page.text()).remove(0);
        let other = asking_in(&site, "en", &switch).await;
        assert_eq!(
            (other.status, other.header("content-language")),
            (status, "zh-CN"),
            "{switch}"
        );
    }
    assert_eq!(
        asking_in(&site, "zh", "/old")
            .await
            .header("content-language"),
        "zh-CN"
    );
    assert_eq!(
        asking_in(&site, "en", "/feed.xml").await.header("location"),
        "/en/feed.xml"
    );
    assert_eq!(
        site.public.outcome("/zh/search/?q=a").await,
        "301 /zh/search?q=a"
    );
}

#[tokio::test]
async fn only_what_exists_is_offered_and_no_locale_vanishes_by_accident() {
    let mongo = Mongo::start(&[]).await;
    let redis = Redis::start(&[]).await;
    let stores = ["--mongo-url", &mongo.url(), "--redis-url", &redis.url()];
    let site = Node::start(&stores).await;
    mongo.prepared().await;
    site.release_text("a", "one").await;

    let japanese = "[[locales]]\ncode = 'ja'\nname = '日本語'\n";
    let settings = file_with(&format!("{LOCALES}{japanese}"));
    let wider =
        Node::start(&[&stores[..], &["--config", settings.to_str().unwrap()]].concat()).await;
    for path in ["/en/topics/tea", "/en/", "/en/topics/", "/sitemap.xml"] {
        let page = wider.public.get(path).await;
        assert!(page.shows("/zh/") && !page.shows("/ja/"), "{path}");
    }
    assert_eq!(
        asking_in(&wider, "ja,en;q=0.5", "/")
            .await
            .header("location"),
        "/en/"
    );

    let settings = file_with(japanese);
    let narrower = [&stores[..], &["--config", settings.to_str().unwrap()]].concat();
    let [public, admin, grpc] = [(); 3].map(|()| format!("127.0.0.1:{}", free_port()));
    let mut serve = binary();
    serve
        .args([
            "serve",
            "--token",
            TOKEN,
            "--listen",
            &public,
            "--admin-listen",
            &admin,
            "--grpc-listen",
            &grpc,
        ])
        .args(&narrower);
    let (code, said) = finished(serve);
    assert!(
        code != Some(0) && said.contains("--retired-locales en,zh"),
        "{said}"
    );
    let meant = Node::start(&[&narrower[..], &["--retired-locales", "zh,en"]].concat()).await;
    assert_eq!(meant.public.outcome("/").await, "302 /ja/");
}

#[tokio::test]
async fn the_readers_script_and_refusals_count() {
    let settings = file_with(&format!(
        "{LOCALES}[[locales]]\ncode = 'zh-tw'\ntag = 'zh-TW'\nname = '繁體'\n"
    ));
    let site = Site::embedded(&["--config", settings.to_str().unwrap()]).await;
    for (languages, home) in [
        ("zh-HK", "/zh-tw/"),
        ("zh-Hant", "/zh-tw/"),
        ("zh-Hans-HK", "/zh/"),
        ("zh-SG", "/zh/"),
        ("zh", "/zh/"),
        ("zh;q=0,*", "/en/"),
        ("zh-CN;q=0,zh", "/zh-tw/"),
    ] {
        assert_eq!(
            asking_in(&site, languages, "/").await.header("location"),
            home,
            "{languages}"
        );
    }
}

#[tokio::test]
async fn dates_are_in_the_sites_zone() {
    let site = Site::embedded(&["--dates", "--time-zone", "asia/shanghai"]).await;
    let mut dated = draft("one");
    dated["date"] = json!("2024-01-01T00:30:00+08:00");
    site.release("a", dated).await;
    assert!(
        site.public
            .page("zh", "a")
            .await
            .shows(r#"datetime="2024-01-01T00:30:00+08:00">2024年1月1日<"#)
    );
    assert!(
        site.public
            .get("/zh/feed.xml")
            .await
            .shows("Sun, 31 Dec 2023 16:30:00 GMT")
    );
}

on_both_stores!(every_topic_and_every_page_of_a_list_can_be_reached);

async fn every_topic_and_every_page_of_a_list_can_be_reached(site: Site) {
    for number in 0..45 {
        let mut made = draft("one");
        made["topic"]["slug"] = json!(format!("t{}", number % 37));
        site.release(&format!("a{number}"), made).await;
    }
    assert!(site.public.get("/en/").await.shows(r#"href="/en/topics/""#));
    assert_eq!(
        captures(
            r#"href="/en/topics/(t\d+)""#,
            &site.public.get("/en/topics/").await.text()
        )
        .len(),
        37
    );
    let mut path = "/en/".to_owned();
    let mut previous = Vec::new();
    for number in 1..=3 {
        let page = site.public.get(&path).await.text();
        assert!(
            page.contains(&format!("<span>Page {number}</span>")),
            "{path}"
        );
        assert_eq!(captures(r#"rel="prev" href="([^"]+)""#, &page), previous);
        previous = vec![path];
        path = captures(r#"rel="next" href="([^"]+)""#, &page).concat();
    }
    assert_eq!(path, "");
}

#[tokio::test]
async fn a_description_is_not_shown_twice_and_a_control_character_not_at_all() {
    let site = Site::embedded(&[]).await;
    let mut made = draft("one");
    made["editions"]["en"]["description"] = json!("Tea &\u{8} cake.");
    made["editions"]["en"]["markdown"] = json!("## Sub { #sub-id }\n\nTea *&*\u{8} cake.");
    site.release("a", made).await;
    let page = site.public.page("en", "a").await;
    assert!(!page.shows(r#"class="lead""#) && page.shows(r#"<h2 id="sub-id">Sub</h2>"#));
    assert!(
        !page.text().contains(['\u{8}', '\u{fffd}'])
            && site.public.get("/en/feed.xml").await.shows("; cake.")
    );
    assert_eq!(
        site.warnings("a").await,
        ["editions.en.markdown control_character"]
    );
}

#[tokio::test]
async fn the_policy_grows_only_by_what_the_site_asks_for() {
    let mut embedding = draft("one");
    embedding["editions"]["en"]["markdown"] =
        json!("<iframe src='https://video.example/1'></iframe>");
    let plain = Site::embedded(&[]).await;
    let extension = "script-src https://stats.example;\n  Connect-Src https://stats.example";
    let extended = Site::embedded(&[
        "--embed-hosts",
        "https://Video.example/",
        "--extend-csp",
        extension,
    ])
    .await;
    for site in [&plain, &extended] {
        site.release("a", embedding.clone()).await;
    }
    let page = plain.public.page("en", "a").await;
    let policy = page.header("content-security-policy");
    assert!(!page.shows("<iframe") && !policy.contains("script") && !policy.contains("frame-src"));

    assert!(
        extended
            .public
            .page("en", "a")
            .await
            .shows(r#"<iframe src="https://video.example/1""#)
    );
    let expected = policy.replace(
        "connect-src 'self'",
        "connect-src 'self' https://stats.example",
    ) + "; frame-src https://video.example; script-src https://stats.example";
    for path in ["/en/articles/a", "/en/", "/nothing", "/en/search"] {
        assert_eq!(
            extended
                .public
                .get(path)
                .await
                .header("content-security-policy"),
            expected,
            "{path}"
        );
    }
    let preview = Answer::to(
        extended
            .admin
            .request("GET", "/preview/en/a")
            .bearer_auth(TOKEN),
    )
    .await;
    assert!(
        preview.shows("<iframe") && !preview.header("content-security-policy").contains("stats")
    );
}

#[tokio::test]
async fn a_misplaced_style_sheet_is_reported() {
    let theme = tempfile::tempdir().unwrap();
    std::fs::write(theme.path().join("custom.css"), "").unwrap();
    let mut doctor = binary();
    doctor
        .args([
            "doctor",
            "gateway",
            "--reader-url",
            &format!("http://127.0.0.1:{}", free_port()),
            "--redis-url",
            &format!("redis://127.0.0.1:{}", free_port()),
            "--theme-dir",
        ])
        .arg(theme.path());
    let (_, said) = finished(doctor);
    assert!(said.contains("it must be static/custom.css"), "{said}");
}
