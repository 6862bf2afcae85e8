//! The console loses no work.

use diptych_tests::*;
use serde_json::json;

use super::{EN, ZH, intercept, keys, paste_picture, save};
use crate::drift::{self, pair};

const UNDO: &str = "\u{e009}z\u{e000}";

async fn english(site: &Site, revision: u32) -> String {
    let kept = site
        .get(&format!("articles/a/drafts/{revision}"))
        .await
        .ok();
    kept["draft"]["editions"]["en"]["markdown"]
        .as_str()
        .unwrap()
        .into()
}

async fn type_more(browser: &Browser, name: &str, keys: &str) {
    browser
        .find(&format!("[name='{name}']"))
        .await
        .send_keys(keys)
        .await
        .unwrap();
}

#[tokio::test]
async fn two_people_edit_one_edition_and_neither_loses_a_word() {
    let site = Site::real(&[]).await;
    site.release("a", pair(drift::ZH, drift::EN)).await;
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    type_more(&browser, EN, "\u{e009}\u{e010}\u{e000}\nDrink.").await;
    let mut theirs = pair(drift::ZH, &drift::EN.replace("80", "85"));
    theirs["editions"]["en"]["title"] = json!("Their title");
    site.save("a", 1, theirs).await.ok();
    browser.sees(".notice", "has saved since you began").await;
    save(&browser, 3).await;
    let merged = drift::EN.replace("80", "85") + "\nDrink.";
    assert_eq!(
        [
            browser.value("editions.en.title").await,
            browser.value(EN).await
        ],
        ["Their title", &merged]
    );
    // Undo takes back her own typing, and not what was merged in.
    type_more(&browser, EN, &UNDO.repeat(4)).await;
    assert_eq!(browser.value(EN).await, drift::EN.replace("80", "85"));

    let mine = merged.replace("85", "70").replace("Drink.", "Sip.");
    browser.fill(EN, &mine).await;
    let theirs = merged.replace("85", "90").replace("Drink.", "Gulp.");
    site.save("a", 3, pair(drift::ZH, &theirs)).await.ok();
    browser.press("save").await;
    browser
        .sees("dialog", "a colleague changed the same text")
        .await;
    assert_eq!(
        [
            browser.text("dialog ins").await,
            browser.text("dialog del").await
        ],
        ["70|Sip", "90|Gulp"]
    );
    browser.audit("conflict").await;
    browser.press("close").await;
    browser.reload().await;
    assert_eq!(browser.value(EN).await, mine);
    browser.press("save").await;
    browser
        .click(".conflict:first-of-type [value=theirs]")
        .await;
    browser.click(".conflict:last-of-type [value=mine]").await;
    browser.press("saveChoices").await;
    browser.sees(".outcome", "Saved as revision 6.").await;
    assert_eq!(
        [english(&site, 4).await, english(&site, 5).await],
        [theirs, mine.clone()]
    );
    assert_eq!(english(&site, 6).await, mine.replace("70", "90"));

    // Copying a release to the draft shows what it replaces, and that can be brought back.
    for (row, goes, revision) in [("release='1'", "Sip", 7), ("draft='6'", "80", 8)] {
        browser.press("history").await;
        browser.find("dialog ins").await;
        browser.click(&format!("[data-{row}] [name=restore]")).await;
        browser.sees("dialog + dialog del", goes).await;
        browser.click("dialog + dialog [name=restore]").await;
        browser
            .sees(".outcome", &format!("Saved as revision {revision}."))
            .await;
    }
    assert_eq!(english(&site, 8).await, english(&site, 6).await);
}

#[tokio::test]
async fn an_accident_a_new_article_and_a_picture() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, pair("", "Good text")).await.ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    browser.fill(EN, "x").await;
    browser.reload().await;
    browser.press("discardChanges").await;
    browser.click("dialog [name=discardChanges]").await;
    until("it is discarded", 10, async || {
        browser.text(".unsaved").await.is_empty()
    })
    .await;
    browser.reload().await;
    for expected in ["Good text", "x", "Good text"] {
        assert_eq!(browser.value(EN).await, expected);
        type_more(&browser, EN, UNDO).await;
    }

    intercept(
        &browser,
        "/v1/media",
        "await new Promise((go) => (window.release = go))",
    )
    .await;
    browser.fill(ZH, "first").await;
    paste_picture(&browser).await;
    type_more(&browser, ZH, "second\u{e009}s").await;
    browser.run("release()").await;
    browser.sees(".outcome", "Saved as revision 2.").await;
    let saved = site.article("a").await["draft"]["editions"]["zh"]["markdown"].take();
    assert!(
        regex::regex!(r"^first\n\n!\[cup\]\(/media/\w{64}\.gif\)\n\nsecond$")
            .is_match(saved.as_str().unwrap()),
        "{saved}"
    );
    for _ in 0..8 {
        if browser.value(ZH).await.contains("cup") {
            type_more(&browser, ZH, UNDO).await;
        }
    }
    assert_eq!(browser.value(ZH).await, "first");

    browser.run("location.hash = '#/articles/new'").await;
    browser.sees("h1", "new").await;
    let would_warn = "return !dispatchEvent(new Event('beforeunload', { cancelable: true }))";
    assert_eq!(browser.run(would_warn).await, false);
    browser.fill(EN, "Only here").await;
    assert_eq!(browser.run(would_warn).await, true);
    browser.click("#bar a[href='#/']").await;
    browser.click(".kept a[href='#/articles/new']").await;
    assert_eq!(browser.value(EN).await, "Only here");
}

#[tokio::test]
async fn typing_goes_on_between_a_colleagues_edits_and_a_discarded_save_stays_unsent() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, pair("", "One\n\nTwo\n\nThree"))
        .await
        .ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    browser.find(".markdown").await;
    let to_middle = "const [area] = document.getElementsByName('editions.en.markdown'); area.focus(); area.setSelectionRange(8, 8)";
    browser.run(to_middle).await;
    site.save("a", 1, pair("", "First\n\nTwo\n\nLast"))
        .await
        .ok();
    until("their text is shown", 10, async || {
        browser.value(EN).await.ends_with("Last")
    })
    .await;
    keys(&browser, "!").await;
    assert_eq!(browser.value(EN).await, "First\n\nTwo!\n\nLast");

    intercept(&browser, "/draft/", "throw new TypeError()").await;
    browser.press("save").await;
    browser.sees(".outcome", "cannot be reached").await;
    browser.press("discardChanges").await;
    browser.sees("dialog", "A save is under way").await;
    browser.click("dialog [name=discardChanges]").await;
    until("the save is given up", 10, async || {
        browser.text("[data-command]").await.is_empty()
    })
    .await;
    assert_eq!(site.article("a").await["draftRevision"], 2);
}

#[tokio::test]
async fn a_picture_arrives_while_the_editor_is_elsewhere() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, pair("", "Text")).await.ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    let hold = "await new Promise((go) => (window.release = go))";
    intercept(&browser, "/v1/media", hold).await;
    for (pictures, is_back_first) in [(1, true), (2, false)] {
        browser.find(".markdown").await;
        paste_picture(&browser).await;
        browser.click("#bar a[href='#/']").await;
        browser.find(".kept").await;
        if !is_back_first {
            browser.run("release()").await;
            browser.sees(".outcome", "Uploaded.").await;
        }
        browser.click(".kept a").await;
        browser.find(".markdown").await;
        browser.run("release()").await;
        save(&browser, pictures + 1).await;
        let saved = site.article("a").await["draft"].to_string();
        assert_eq!(saved.matches("(/media/").count(), pictures as usize);
        assert!(!saved.contains("uploading") && browser.text("[name=resume]").await.is_empty());
    }
}

#[tokio::test]
async fn a_translators_text_outlasts_another_edit_of_its_source_and_a_slow_save() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, pair(drift::ZH, drift::EN)).await.ok();
    let en = |degrees: &str| drift::EN.replace("80", degrees) + "\nServe 3 guests.\n";
    drift::write(&site, "a", "en", 1, &en("85"), json!({}))
        .await
        .ok();
    let browser = Browser::console(&site, TOKEN, "translate/a/zh").await;
    browser.sees(".toolbar", "2 open").await;
    keys(&browser, "\u{e009}a\u{e000}用 ").await;
    browser.click("#bar a[href='#/']").await;
    browser.click(".kept a[href='#/translate/a/zh']").await;
    browser.sees(".toolbar", "2 open").await;
    drift::write(&site, "a", "en", 2, &en("90"), json!({}))
        .await
        .ok();
    browser.sees("ins", "90").await;

    let hold_once = "window.fetch = working; await new Promise((go) => (window.release = go))";
    intercept(&browser, "/draft/zh", hold_once).await;
    keys(&browser, "90 度的水。\u{e009}\u{e007}\u{e000}\u{e00a}\u{e015}\u{e000}招待 3 位客人。\u{e009}\u{e007}").await;
    browser.run("release()").await;
    browser.sees(".toolbar", "0 open").await;
    assert_eq!(
        site.article("a").await["draft"]["editions"]["zh"]["markdown"],
        drift::ZH.replace("80", "90") + "\n招待 3 位客人。\n"
    );
}

#[tokio::test]
async fn a_sign_in_takes_no_typing_and_shows_nobody_anothers_text() {
    let settings = file_with(
        "tokens = [{ name = 'mei', token = 'a-writers-own-token', permissions = ['read', 'write'] }]",
    );
    let site = Site::embedded(&["--config", settings.to_str().unwrap()]).await;
    site.save("a", 0, draft("start")).await.ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    browser.client.delete_all_cookies().await.unwrap();
    browser.fill(EN, "One\u{e009}s").await;
    browser.find("[name=signInAgain]").await;
    keys(&browser, " two").await;
    assert_eq!(
        [browser.value(EN).await, browser.text("dialog").await],
        ["One two", ""]
    );
    browser.audit("expired").await;
    browser.press("signInAgain").await;
    browser.sign_in(TOKEN).await;
    browser
        .sees(
            ".outcome",
            "Saved as revision 2, without your latest changes.",
        )
        .await;

    // Someone else signs in: after an expiry, and then the first again after a sign-out.
    browser.client.delete_all_cookies().await.unwrap();
    browser.press("signInAgain").await;
    browser.sign_in("a-writers-own-token").await;
    browser.sees("#bar", "mei").await;
    assert_eq!(
        [
            browser.value(EN).await,
            browser.text("[name=review], [name=resume]").await
        ],
        ["One", ""]
    );
    browser.fill(EN, "By mei").await;
    browser.press("signOut").await;
    browser.click("dialog [name=signOut]").await;
    browser.sign_in(TOKEN).await;
    browser.find("[name=review]").await;
    assert_eq!(
        [browser.value(EN).await, browser.text("[name=resume]").await],
        ["One two", ""]
    );
}

#[tokio::test]
async fn text_that_the_first_release_kept_in_the_browser_is_offered_and_merged() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, pair("乙", "Old")).await.ok();
    let browser = Browser::console(&site, TOKEN, "").await;
    let parts = |draft: serde_json::Value| {
        let [zh, en] = ["zh", "en"].map(|locale| draft["editions"][locale].clone());
        json!({ "topic.slug": "tea", "date": "", "topic.names.zh": "茶", "topic.names.en": "Tea", "editions.zh": zh, "editions.en": en })
    };
    let kept = json!({ "base": parts(pair("甲", "Old")), "mine": parts(pair("甲", "Kept")), "theirs": {} });
    browser.run(&format!("localStorage['diptych.unsaved.a.1-2'] = JSON.stringify({kept}); location.hash = '#/articles/a'")).await;
    browser.press("resume").await;
    save(&browser, 2).await;
    assert_eq!(
        [browser.value(ZH).await, browser.value(EN).await],
        ["乙", "Kept"]
    );
}
