//! The built-in theme and the console's details, in Chromium.

use diptych_tests::*;
use serde_json::json;

const TAB: &str = "\u{e004}";
const RIGHT: &str = "\u{e014}";

#[tokio::test]
async fn the_sample_site_reads_well_in_both_languages_on_a_phone_and_in_the_dark() {
    let site = Site::embedded(&[]).await;
    site.move_in(&repository().join("cli/samples")).await;
    let browser = Browser::start().await;
    let paths = [
        "/en/",
        "/zh/关于/",
        "/zh/文档/",
        "/en/docs/start/install/",
        "/zh/文档/入门/第一次发布/",
        "/en/tags/basics",
        "/zh/tags/",
        "/en/articles/welcome",
    ];
    for (number, path) in paths.iter().enumerate() {
        for (width, scheme) in [(1300, "light"), (375, "dark")] {
            browser.emulate(width, scheme).await;
            browser.go(&format!("{}{path}", site.public.base)).await;
            browser.audit(&format!("sample-{number}-{width}")).await;
            assert_eq!(
                browser
                    .run("return [...document.images].every((image) => image.naturalWidth > 0)")
                    .await,
                true,
                "{path}"
            );
        }
    }

    // The pages' policy lets no script run.
    browser
        .go(&format!("{}/en/docs/start/install/", site.public.base))
        .await;
    let shown = async || {
        browser
            .run(
                "return [...document.querySelectorAll('.tab')].map((tab) => tab.checkVisibility())",
            )
            .await
    };
    assert_eq!(shown().await, json!([true, false]));
    browser.click(".tabs label:last-of-type").await;
    assert_eq!(shown().await, json!([false, true]));
    browser
        .client
        .active_element()
        .await
        .unwrap()
        .send_keys(RIGHT)
        .await
        .unwrap();
    assert_eq!(shown().await, json!([true, false]));

    // On a phone the sidebar and the contents are closed, and are the first stops after the menu.
    browser
        .find(".masthead nav:last-child a:last-child")
        .await
        .send_keys(&TAB.repeat(2))
        .await
        .unwrap();
    assert_eq!(
        browser
            .run("return document.activeElement.textContent")
            .await,
        "Contents"
    );
    let has_sidebar = async || {
        browser
            .run("return document.querySelector('.sidebar a').checkVisibility()")
            .await
    };
    assert_eq!(has_sidebar().await, false);
    browser.click(".sidebar summary").await;
    assert_eq!(has_sidebar().await, true);
}

#[tokio::test]
async fn any_accent_long_names_tables_and_right_to_left_code_stay_readable() {
    let theme = tempfile::tempdir().unwrap();
    std::fs::create_dir(theme.path().join("static")).unwrap();
    let settings = file_with(
        "[[locales]]\ncode = 'zh'\nname = '中文'\n[[locales]]\ncode = 'en'\ntag = 'ar'\nname = 'العربية'\n[site.strings.en]\nbody_tip = 'نصيحة'\n",
    );
    let mut made = draft("one");
    made["topic"]["names"]["zh"] = json!("Long".repeat(30));
    let row = format!("|{}\n", " 一段比较长的中文说明文字 |".repeat(5));
    let blocks = "[a](/zh/) `a.b()`\n\n> [!TIP]\n> a\n\n> [!CAUTION]\n> a\n\n```rust\nlet a = \"b\";\n```\n\n## H\n\n![a](https://example.invalid/a.png)";
    made["editions"]["zh"]["markdown"] =
        json!(format!("{row}|{}\n{row}\n{blocks}", " - |".repeat(5)));
    made["editions"]["en"]["markdown"] = json!(blocks);
    let browser = Browser::start().await;
    for accent in ["#1f6f3c", "#ffe600", "#001a66"] {
        std::fs::write(
            theme.path().join("static/custom.css"),
            format!(":root {{ --accent: {accent}; }}"),
        )
        .unwrap();
        let site = Site::embedded(&[
            "--theme-dir",
            theme.path().to_str().unwrap(),
            "--config",
            settings.to_str().unwrap(),
        ])
        .await;
        site.release("a", made.clone()).await;
        let style = async |css: &str, name: &str| {
            browser
                .run(&format!(
                    "return getComputedStyle(document.querySelector('{css}')).{name}"
                ))
                .await
        };
        for scheme in ["light", "dark"] {
            browser.emulate(375, scheme).await;
            for path in ["/zh/", "/zh/articles/a"] {
                browser.go(&format!("{}{path}", site.public.base)).await;
                browser
                    .audit(&format!("accent-{}-{scheme}", &accent[1..]))
                    .await;
            }
            assert_ne!(
                style(".callout-tip p", "color").await,
                style(".callout-caution p", "color").await
            );
            assert_ne!(
                style(".hl-keyword", "color").await,
                style(".hl-string", "color").await
            );
        }
        assert_eq!(
            style(".prose img", "backgroundColor").await,
            "rgb(255, 255, 255)"
        );
        assert_ne!(style(".anchor", "display").await, "none");
        let characters = browser.run("const cell = document.querySelector('td'); return cell.clientWidth / parseFloat(getComputedStyle(cell).fontSize)").await;
        assert!(characters.as_f64().unwrap() >= 8.0, "{characters}");

        browser
            .go(&format!("{}/en/articles/a", site.public.base))
            .await;
        assert_eq!(
            [
                style("p", "direction").await,
                style("p code", "direction").await,
                style("p code", "unicodeBidi").await
            ],
            ["rtl", "ltr", "isolate"]
        );
        assert_eq!(browser.text(".callout-tip .callout-title").await, "نصيحة");
    }
}

#[tokio::test]
async fn details_are_edited_in_the_console_and_merge_with_a_colleagues() {
    let site = Site::embedded(&[]).await;
    site.release("other", draft_at("other", "/taken/")).await;
    site.save(
        "a",
        0,
        draft_with("one", json!({ "fields": { "since": "1.4" } })),
    )
    .await
    .ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    browser.click(".details summary").await;
    browser.fill("editions.en.details.path", "/taken/").await;
    browser
        .sees(
            ".details .findings",
            "Another article has this path. (other)",
        )
        .await;
    browser.fill("editions.en.details.path", "/mine/").await;
    browser.fill("details.parent", "other").await;
    browser.press("addTag").await;
    for (name, text) in [
        ("tagSlug", "green"),
        ("tagName.zh", "绿茶"),
        ("tagName.en", "Green"),
    ] {
        browser.fill(name, text).await;
    }
    browser.audit("details").await;

    site.save(
        "a",
        1,
        draft_with("one", json!({ "fields": { "since": "1.5" }, "order": 7 })),
    )
    .await
    .ok();
    browser.press("save").await;
    browser.sees(".outcome", "Saved as revision 3.").await;
    assert_eq!(browser.value("details.order").await, "7");
    let saved = site.article("a").await["draft"].take();
    assert_eq!(saved["editions"]["en"]["details"]["path"], "/mine/");
    let details = &saved["details"];
    assert_eq!(
        json!([
            details["parent"],
            details["order"],
            details["fields"],
            details["tags"]
        ]),
        json!(["other", 7, { "since": "1.5" }, [{ "slug": "green", "names": { "zh": "绿茶", "en": "Green" } }]])
    );

    browser.press("otherLanguage").await;
    browser.sees("button", "保存").await;
    browser.emulate(390, "dark").await;
    browser.click(".details summary").await;
    browser.audit("details-zh-narrow").await;
}
