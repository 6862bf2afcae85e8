//! The console, in Chromium.

mod launches;
mod people;
mod screens;
mod truth;
mod work;

use diptych_tests::*;
use serde_json::json;

use crate::workflow::edition;

const GIF: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
const ZH: &str = "editions.zh.markdown";
const EN: &str = "editions.en.markdown";

async fn save(browser: &Browser, revision: u32) {
    browser.press("save").await;
    browser
        .sees(".outcome", &format!("Saved as revision {revision}."))
        .await;
}

/// Runs `script` before each of the page's requests whose address has `part`. `window.fetch = working` ends that.
async fn intercept(browser: &Browser, part: &str, script: &str) {
    let replacement =
        format!("if (request[0].includes('{part}')) {{ {script}; }} return working(...request);");
    browser
        .run(&format!(
            "window.working ??= fetch; window.fetch = async (...request) => {{ {replacement} }}"
        ))
        .await;
}

/// To whatever has the focus.
async fn keys(browser: &Browser, keys: &str) {
    browser
        .client
        .active_element()
        .await
        .unwrap()
        .send_keys(keys)
        .await
        .unwrap();
}

async fn paste_picture(browser: &Browser) {
    let paste = "const clipboardData = new DataTransfer(); clipboardData.items.add(new File([new Uint8Array(BYTES)], 'cup.gif'));
        document.getElementsByName('editions.zh.markdown')[0].dispatchEvent(new ClipboardEvent('paste', { clipboardData }));";
    browser
        .run(&paste.replace("BYTES", &json!(GIF).to_string()))
        .await;
}

#[tokio::test]
async fn its_pure_parts_pass_their_tables() {
    let mut node = tokio::process::Command::new("node");
    let (has_passed, said) = run(node
        .current_dir(repository())
        .args(["--test", "tests/web/console.test.js"]))
    .await;
    assert!(has_passed, "{said}");
}

#[tokio::test]
async fn an_article_is_written_previewed_and_published() {
    let site = Site::real(&[]).await;
    let browser = Browser::start().await;
    browser.go(&site.admin.base).await;
    browser.sign_in("not-the-token-at-all").await;
    browser.sees("dialog", "not known").await;
    browser.audit("sign-in").await;
    browser.sign_in(TOKEN).await;
    browser.fill("slug", "green-tea\u{e007}").await;
    browser
        .sees("[id='found-editions.zh.title']", "Needed to publish")
        .await;
    assert_eq!(browser.run("return document.cookie").await, "");

    browser.fill("topic.slug", "tea").await;
    for (locale, title, topic, description, markdown) in [
        (
            "zh",
            "怎样泡绿茶",
            "茶",
            "水温比时间更重要。",
            "## 水温\n\n**注意：**水温八十度，不要用沸水。\n\n> [!TIP]\n> 先温杯。\n\n",
        ),
        (
            "en",
            "How to brew green tea",
            "Tea",
            "Temperature matters more than time.",
            "## Water\n\nUse water at **80 °C**. See [below](#nowhere).\n\n> [!TIP]\n> Warm the cup first.",
        ),
    ] {
        for (field, text) in [
            ("editions.{}.title", title),
            ("topic.names.{}", topic),
            ("editions.{}.description", description),
            ("editions.{}.markdown", markdown),
        ] {
            browser.fill(&field.replace("{}", locale), text).await;
        }
        browser
            .click(&format!("[data-locale={locale}] [name=addSource]"))
            .await;
        browser.fill("sourceUrl", "https://example.org/tea").await;
    }
    paste_picture(&browser).await;
    let image = "return document.querySelector('iframe').contentDocument.querySelector('.prose img')?.naturalWidth > 0";
    until("the preview has the image", 30, async || {
        browser.run(image).await == true
    })
    .await;
    browser.sees("iframe", "注意：水温八十度").await;
    browser
        .sees("[id='found-editions.en.markdown']", "line 3")
        .await;
    save(&browser, 1).await;
    browser.emulate(1400, "light").await;
    browser.run("scrollTo(0, 0)").await;
    browser.audit("editor").await;

    browser.press("review").await;
    browser.sees("dialog ins", "How to brew green tea").await;
    browser.audit("review").await;
    browser.press("publishNow").await;
    browser.sees(".outcome", "Live in every language.").await;
    browser.sees(".deliveries", "The site: done").await;
    browser.press("share").await;
    browser.find("dialog a").await;
    browser.audit("share").await;
    browser.press("close").await;

    browser.press("otherLanguage").await;
    browser.sees("button", "保存").await;
    browser.emulate(390, "dark").await;
    browser.audit("editor-zh-narrow").await;
    browser.click("#bar a[href='#/']").await;
    browser.fill("query", "绿茶").await;
    browser.sees(".articles", "已发布").await;
    browser.audit("list-zh-narrow").await;
    for (locale, title) in [("zh", "怎样泡绿茶"), ("en", "How to brew green tea")] {
        browser
            .go(&format!("{}/{locale}/articles/green-tea", site.public.base))
            .await;
        browser.sees("h1", title).await;
    }
}

#[tokio::test]
async fn no_text_is_lost_to_a_colleague_a_reload_a_sign_out_or_an_outage() {
    let mut site = Site::embedded(&[]).await;
    site.save("a", 0, draft("start")).await.ok();
    let (one, two) = tokio::join!(
        Browser::console(&site, TOKEN, "articles/a"),
        Browser::console(&site, TOKEN, "articles/a")
    );
    one.fill(ZH, "甲写的").await;
    two.fill(EN, "By the second").await;
    save(&one, 2).await;
    one.sees(".badges", "English is behind").await;
    save(&two, 3).await;
    assert_eq!(two.value(ZH).await, "甲写的");
    two.sees(".drift", "has not followed").await;
    until("the first has the second's text", 20, async || {
        one.value(EN).await == "By the second"
    })
    .await;
    one.fill(EN, "By both").await;
    save(&one, 4).await;
    until("the flag is gone", 20, async || {
        two.text(".drift").await.is_empty()
    })
    .await;

    // An input method is in mid-word while a save brings in a colleague's work.
    two.fill(ZH, "乙").await;
    site.save_edition("a", "en", 4, &edition("en", "third"))
        .await
        .ok();
    two.devtools(
        "Input.imeSetComposition",
        json!({ "text": "cha", "selectionStart": 3, "selectionEnd": 3 }),
    )
    .await;
    two.run("document.querySelector('[name=save]').click()")
        .await;
    two.sees(".outcome", "Saved as revision 6.").await;
    two.devtools("Input.insertText", json!({ "text": "茶" }))
        .await;
    assert_eq!(
        [two.value(ZH).await, two.value(EN).await],
        ["乙茶", "Body **third**"]
    );

    two.client.delete_all_cookies().await.unwrap();
    two.client.refresh().await.unwrap();
    two.sign_in(TOKEN).await;
    assert_eq!(two.value(ZH).await, "乙茶");
    site.process.kill();
    two.press("save").await;
    two.sees(".outcome", "not known yet").await;
    site.restart().await;
    two.sees(".outcome", "Saved as revision 7.").await;
    assert_eq!(
        site.article("a").await["draft"]["editions"]["zh"]["markdown"],
        "乙茶"
    );

    // A tab that was closed with unsaved text leaves it to the next.
    two.fill(ZH, "丙").await;
    let tab = two.client.new_window(true).await.unwrap().handle;
    two.client.close_window().await.unwrap();
    two.client.switch_to_window(tab).await.unwrap();
    two.go(&format!("{}/console/#/articles/a", site.admin.base))
        .await;
    two.press("resume").await;
    assert_eq!(two.value(ZH).await, "丙");
}

#[tokio::test]
async fn a_stalled_save_a_full_browser_and_a_colleagues_aliases_lose_nothing() {
    let site = Site::embedded(&[]).await;
    site.release_text("a", "start").await;
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    browser.find("iframe").await;
    browser
        .run("Storage.prototype.setItem = () => { throw new Error('full'); }")
        .await;
    browser.fill(EN, "Mine").await;
    browser.click("#bar a[href='#/']").await;
    browser.sees("dialog", "cannot keep a copy").await;
    browser.press("close").await;
    assert_eq!(
        (
            browser.value(EN).await,
            browser.run("return location.hash").await
        ),
        ("Mine".into(), json!("#/articles/a"))
    );

    let mut theirs = edition("en", "start");
    theirs["aliases"] = json!(["/old"]);
    site.save_edition("a", "en", 1, &theirs).await.ok();
    let broken = "window.working = fetch; window.fetch = async () => Response.json({ reason: 'X', detail: 'broken' }, { status: 500 })";
    browser.run(broken).await;
    browser.press("save").await;
    browser.find("[name=tryAgain]").await;
    browser.press("history").await;
    browser.sees(".note", "Something went wrong").await;
    browser.run("window.fetch = working").await;
    browser.press("tryAgain").await;
    browser.sees(".outcome", "Saved as revision 3.").await;
    let saved = site.article("a").await["draft"]["editions"]["en"].take();
    assert_eq!(
        json!([saved["markdown"], saved["aliases"]]),
        json!(["Mine", ["/old"]])
    );
}

#[tokio::test]
async fn a_publish_without_redis_a_difference_a_rollback_and_a_schedule() {
    let mut site = Site::real(&[]).await;
    site.release_text("a", "水温八十度").await;
    site.save_edition("a", "zh", 1, &edition("zh", "水温九十度"))
        .await
        .ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    browser.press("review").await;
    browser
        .sees("dialog .findings", "Another edition has changes")
        .await;
    assert_eq!(
        [
            browser.text("dialog del").await,
            browser.text("dialog ins").await
        ],
        ["八|八", "九|九"]
    );
    site.redis.as_mut().unwrap().process.kill();
    browser.press("publishNow").await;
    browser
        .sees(".outcome", "Committed. The caches are still catching up.")
        .await;
    site.redis.as_mut().unwrap().process.restart().await;
    browser.sees(".outcome", "Live in every language.").await;
    assert!(
        site.article("a").await["stateRevision"] == 2
            && site.public.page("zh", "a").await.shows("九十")
    );

    browser.press("history").await;
    browser
        .find("[name=from]")
        .await
        .select_by_value("=1")
        .await
        .unwrap();
    browser.sees("dialog ins", "九").await;
    browser.audit("history").await;
    browser.click("[data-release='1'] [name=rollback]").await;
    browser.click("dialog > p > [name=rollback]").await;
    until("it is rolled back", 30, async || {
        site.public.page("zh", "a").await.shows("八十")
    })
    .await;

    browser.press("review").await;
    browser.find("[name=at]").await;
    browser
        .run("document.querySelector('[name=at]').value = '2099-01-01T08:00'; document.querySelector('[name=at]').dispatchEvent(new Event('input'))")
        .await;
    browser.press("schedule").await;
    browser.sees(".badges", "Revision 2 is scheduled").await;
    assert_eq!(
        site.article("a").await["schedule"]["at"],
        "2099-01-01T00:00:00Z",
        "the browser is in Shanghai"
    );
    browser.press("cancelSchedule").await;
    browser.sees(".outcome", "cancelled").await;
    browser.press("unpublish").await;
    browser.click("dialog [name=unpublish]").await;
    browser
        .sees(".outcome", "Withdrawn in every language.")
        .await;
}

#[tokio::test]
async fn permissions_other_origins_and_markup() {
    const MARKUP: &str = "<img src=x onerror=alert(1)><b id=x>";
    let settings = file_with(
        "tokens = [{ name = '<b id=x>', token = 'a-writers-own-token', permissions = ['read', 'write'] }]",
    );
    let site = Site::embedded(&["--config", settings.to_str().unwrap()]).await;
    let mut marked = draft("one");
    for locale in ["zh", "en"] {
        marked["editions"][locale]["title"] = json!(MARKUP);
        marked["topic"]["names"][locale] = json!(MARKUP);
    }
    site.release("a", marked.clone()).await;
    let browser = Browser::console(&site, "a-writers-own-token", "").await;
    let stays_text = async |css| {
        browser.sees(css, MARKUP).await;
        let found = "return [document, ...[...document.querySelectorAll('iframe')].map(frame => frame.contentDocument)].some(page => page.querySelector('#x, [onerror]'))";
        assert_eq!(browser.run(found).await, false, "{css}");
    };
    stays_text(".articles").await;
    browser.audit("list").await;
    browser.click(".articles a").await;
    stays_text("iframe").await;
    assert_eq!(browser.text("[name=review], [name=unpublish]").await, "");
    let forced = "return (await fetch('/v1/articles/a/unpublish', { method: 'POST', headers: { 'Diptych-Console': '1' }, body: '{}' })).status";
    assert_eq!(browser.run(forced).await, 403);
    marked["editions"]["zh"]["markdown"] = json!("theirs");
    browser.fill("editions.zh.title", "mine").await;
    marked["editions"]["zh"]["title"] = json!(format!("{MARKUP} theirs"));
    site.save("a", 1, marked.clone()).await.ok();
    browser.press("save").await;
    stays_text(".conflict").await;
    browser.click("[value=theirs]").await;
    browser.press("saveChoices").await;
    browser.sees(".outcome", "Saved as revision 4.").await;
    browser.press("signOut").await;
    browser.sign_in(TOKEN).await;
    marked["editions"]["en"]["title"] = json!(format!("{MARKUP} again"));
    site.save("a", 4, marked).await.ok();
    for screen in ["review", "history"] {
        browser.press(screen).await;
        stays_text("dialog").await;
        browser.press("close").await;
    }

    // Another port of the same host is the same site, so the browser does send the cookie.
    let target = format!("{}/v1/articles/a/unpublish", site.admin.base);
    let form = format!(
        r#"<form method=post enctype=text/plain action="{target}"><input name='{{"expectedPublishedRevision":1,"expectedStateRevision":1,"idempotencyKey":"' value='"}}'><button name=go>Go</button></form>"#
    );
    let (other, _server) =
        serve(axum::Router::new().fallback(async || axum::response::Html(form))).await;
    browser.go(&other).await;
    let script = format!(
        "return fetch('{target}', {{ method: 'POST', credentials: 'include', headers: {{ 'Diptych-Console': '1' }} }}).then(() => 'sent', () => 'refused')"
    );
    assert_eq!(browser.run(&script).await, "refused");
    browser.press("go").await;
    browser.sees("body", "UNAUTHENTICATED").await;
    assert_eq!(site.article("a").await["state"], "published");
}
