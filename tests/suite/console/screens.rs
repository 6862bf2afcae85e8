//! The translator's screen, the list, the tree, the library, and the tools of writing.

use diptych_tests::*;
use serde_json::json;

use super::{EN, ZH, keys, save};
use crate::{
    drift::{self, pair, write},
    media::GIF,
};

#[tokio::test]
async fn a_translator_works_through_two_articles_by_keyboard() {
    let site = Site::real(&[]).await;
    let en = drift::EN
        .replace("80", "85")
        .replace("no longer", "never longer")
        + "\nServe 3 guests.\n";
    for slug in ["a", "b"] {
        site.save(slug, 0, pair(drift::ZH, drift::EN)).await.ok();
        write(&site, slug, "en", 1, &en, json!({})).await.ok();
    }
    let browser = Browser::console(&site, TOKEN, "").await;
    browser.sees(".articles", "中文 is behind by 3").await;
    browser.click("[href='#/translate/a/zh']").await;
    browser.sees(".toolbar", "3 open").await;
    assert_eq!(
        browser.text(".changes > :first-child :is(del, ins)").await,
        "80|85"
    );
    browser.audit("translate").await;

    keys(
        &browser,
        "\u{e009}a\u{e000}用 85 度的水。\u{e00a}\u{e015}\u{e015}\u{e000}招待 3 位客人。",
    )
    .await;
    browser.reload().await;
    browser.sees(".toolbar", "3 open").await;
    for (pressed, left) in [
        ("\u{e009}\u{e007}", 2),
        ("\u{e00a}x", 1),
        ("\u{e009}\u{e007}", 0),
    ] {
        keys(&browser, pressed).await;
        browser.sees(".toolbar", &format!("{left} open")).await;
    }
    let article = site.article("a").await;
    assert_eq!(
        article["draft"]["editions"]["zh"]["markdown"],
        drift::ZH.replace("80", "85") + "\n招待 3 位客人。\n"
    );
    assert_eq!(article["staleLocales"], json!([]));
    keys(&browser, "\u{e00a}n").await;
    browser.sees("h1", "b ·").await;
}

#[tokio::test]
async fn the_list_keeps_its_filters_and_the_editor_helps_to_write() {
    let site = Site::embedded(&[]).await;
    let tags = json!({ "tags": [{ "slug": "green", "names": { "zh": "绿", "en": "Green" } }] });
    site.release("a", draft_with("a", tags)).await;
    let long = "## Part\n\nA line that is long enough to wrap in the narrow column, since it goes on and on and on and on.\n\n".repeat(40);
    let body = format!("{long}[Gone](#nowhere) [a](/en/articles/a)");
    site.save(
        "b",
        0,
        json!({ "editions": { "en": { "markdown": body } } }),
    )
    .await
    .ok();
    let browser = Browser::console(&site, TOKEN, "").await;
    browser.fill("topic", "茶").await;
    until("it is filtered", 10, async || {
        browser.text(".articles small").await == "a · tea"
    })
    .await;
    browser.click(".articles a").await;
    browser.find(".markdown").await;
    browser.client.back().await.unwrap();
    assert_eq!(
        [
            browser.value("topic").await,
            browser.text(".articles small").await
        ],
        ["茶", "a · tea"]
    );
    browser.fill("slug", "B\u{e007}").await;
    browser
        .sees(".creating", "There is an article of that name already")
        .await;
    browser.click(".creating a").await;

    browser
        .sees(
            "[id='found-editions.en.markdown']",
            "line 161: No such place on the page. (#nowhere)",
        )
        .await;
    browser.click("[data-locale=en] [name=goToLine]").await;
    let place = "const [area, numbers, frame] = ['.markdown', '.numbers', 'iframe'].map((css) => document.querySelector(`[data-locale=en] ${css}`));
        const page = frame.contentDocument.scrollingElement;
        return [area.value.slice(area.selectionStart, area.selectionStart + 6), area.clientHeight > 400, numbers.children.length,
            Math.abs(numbers.scrollHeight - area.scrollHeight) < 4, page.scrollTop > page.scrollHeight * 0.8]";
    until("the line and the preview are in view", 10, async || {
        browser.run(place).await == json!(["[Gone]", true, 161, true, true])
    })
    .await;
    let is_beside = "const [area, frame] = ['.markdown', 'iframe'].map((css) => document.querySelector(css).getBoundingClientRect());
        return frame.left > area.right && frame.top < area.bottom";
    assert_eq!(browser.run(is_beside).await, false);
    browser.click("[name=previewBeside]").await;
    assert_eq!(browser.run(is_beside).await, true);
    browser.click("[data-locale=en] [name=bold]").await;
    assert!(
        browser
            .value(EN)
            .await
            .ends_with("**[Gone](#nowhere) [a](/en/articles/a)**")
    );

    Answer::to(site.request("POST", "media?name=cup.gif").body(GIF))
        .await
        .ok();
    browser.click("[data-locale=zh] [name=addImage]").await;
    browser.press("choose").await;
    until("it is inserted", 10, async || {
        browser.value(ZH).await.starts_with("![cup](/media/")
    })
    .await;
    browser.fill("topic.slug", "tea").await;
    browser.click(".details summary").await;
    browser.press("addTag").await;
    browser.fill("tagSlug", "green").await;
    browser.press("addAlias").await;
    browser.fill("alias", "/old/").await;
    browser.fill("date", "soon").await;
    browser.press("otherLanguage").await;
    browser
        .sees("[id=found-date]", "请按 2030-03-09 的格式填写日期。")
        .await;
    assert!(!regex::regex!("[a-z]{3,} [a-z]{2,}").is_match(&browser.text(".findings").await));
    browser.press("otherLanguage").await;
    browser.sees("button", "Save").await;
    browser.fill("date", "2030-03-09").await;
    save(&browser, 2).await;
    let saved = site.article("b").await["draft"].take();
    assert_eq!(
        [
            &saved["topic"]["names"]["zh"],
            &saved["details"]["tags"][0]["names"]["zh"],
            &saved["editions"]["en"]["aliases"][0]
        ],
        ["茶", "绿", "/old/"]
    );

    browser.emulate(390, "light").await;
    let in_reach = "scrollTo(0, 1500); const box = document.querySelector('[name=save]').getBoundingClientRect();
        return scrollY > 1000 && box.top > 0 && box.bottom <= innerHeight";
    assert_eq!(browser.run(in_reach).await, true);
    browser.press("share").await;
    browser.press("copy").await;
    browser.sees("dialog", "Copied").await;
    let link = browser
        .find("dialog a")
        .await
        .attr("href")
        .await
        .unwrap()
        .unwrap();
    browser.go(&link).await;
    browser.click(".prose a[href$='/en/articles/a']").await;
    browser.sees("h1", "Title a").await;
}

#[tokio::test]
async fn pages_are_reordered_without_publishing_anyones_edits() {
    let site = Site::real(&[]).await;
    for (slug, parent) in [("docs", ""), ("a", "docs"), ("b", "docs"), ("c", "docs")] {
        site.release(slug, page_below(slug, parent, 0)).await;
    }
    site.release_text("post", "post").await;
    site.save("b", 1, page_below("unreviewed", "docs", 0))
        .await
        .ok();
    let browser = Browser::console(&site, TOKEN, "tree").await;
    for order in ["docs|b|a|c", "docs|b|c|a"] {
        browser.click("[data-page=a] [name=moveDown]").await;
        until(order, 20, async || {
            browser.text(".tree small").await.replace(" · tea", "") == order
        })
        .await;
    }
    browser.click("[data-page=c] [name=moveUp]").await;
    browser.sees(".tree small", "c · tea|b · tea|a · tea").await;
    browser.reload().await;
    browser.press("publishOrder").await;
    browser.sees("[data-command='publish c']", "Live").await;
    let tree = site.public.get("/api/v1/en/tree").await.text();
    assert_eq!(
        captures(r#""title":"Title (\w+)""#, &tree),
        ["docs", "b", "c", "a"]
    );
}

#[tokio::test]
async fn every_screen_reads_well_in_both_languages_on_a_laptop_and_a_phone() {
    let site = Site::embedded(&[]).await;
    site.move_in(&repository().join("cli/samples")).await;
    let cover = Answer::to(site.request("POST", "media?name=茶杯.gif").body(GIF))
        .await
        .ok();
    let mut tea = pair(drift::ZH, drift::EN);
    tea["details"] = json!({ "cover": cover["path"] });
    site.release("tea", tea).await;
    write(
        &site,
        "tea",
        "en",
        1,
        &(drift::EN.replace("80", "85") + "\nServe 3 guests.\n"),
        json!({}),
    )
    .await
    .ok();
    let browser = Browser::console(&site, TOKEN, "").await;
    for (language, scheme) in [("en", "light"), ("zh", "dark")] {
        for width in [1400, 390] {
            browser.emulate(width, scheme).await;
            for (name, screen, shown, button) in [
                ("list", "", ".articles", ""),
                ("tree", "tree", ".tree", ""),
                ("media", "media", ".gallery", ""),
                ("translate", "translate/tea/zh", ".changes", ""),
                ("editor", "articles/tea", ".edition .warning", ""),
                ("history", "articles/tea", "dialog ins", "history"),
                ("review", "articles/tea", "dialog ins", "review"),
            ] {
                browser.run(&format!("location.hash = '#/{screen}'")).await;
                if !button.is_empty() {
                    browser.press(button).await;
                }
                browser.find(shown).await;
                browser.audit(&format!("{name}-{language}-{width}")).await;
                if !button.is_empty() {
                    browser.press("close").await;
                }
            }
        }
        browser.press("otherLanguage").await;
        browser
            .sees(
                "#bar",
                if language == "en" {
                    "退出"
                } else {
                    "Sign out"
                },
            )
            .await;
    }
}
