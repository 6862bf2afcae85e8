//! The console says what is so.

use diptych_tests::*;
use serde_json::json;

use super::{EN, ZH, intercept, save};
use crate::drift::{self, pair};

const PUBLISH: &str = "[data-command='publish a']";
const WITHDRAW: &str = "[data-command='unpublish a']";
const STANDING: &str = ".toolbar .badges";

async fn publish(browser: &Browser) {
    browser.press("review").await;
    browser.press("publishNow").await;
}

async fn withdraw(browser: &Browser) {
    browser.click(".toolbar [name=unpublish]").await;
    browser.click("dialog [name=unpublish]").await;
}

/// A command's retries then end within a few seconds.
async fn hurry_retries(browser: &Browser) {
    browser.run("const wait = setTimeout; window.setTimeout = (action, time) => wait(action, time === 1000 ? 20 : time)").await;
}

#[tokio::test]
async fn a_withdrawal_goes_through_while_a_publish_retries_and_no_replay_is_shown_as_the_present() {
    let mut site = Site::real(&[]).await;
    site.release_text("a", "one").await;
    site.save("a", 1, draft("two")).await.ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    site.redis.as_mut().unwrap().process.kill();
    publish(&browser).await;
    browser.sees(PUBLISH, "Committed.").await;
    withdraw(&browser).await;
    browser.sees(WITHDRAW, "Committed.").await;
    browser.sees(STANDING, "Withdrawn").await;
    browser.audit("commands").await;
    site.redis.as_mut().unwrap().process.restart().await;
    browser
        .sees(PUBLISH, "It has changed since. Now: Withdrawn.")
        .await;
    browser.sees(WITHDRAW, "Withdrawn in every language.").await;
    assert!(
        !browser.text(".outcome").await.contains("Live")
            && site.public.page("en", "a").await.status == 410
    );

    site.publish("a", 2, 3).await.ok();
    browser
        .sees(WITHDRAW, "It has changed since. Now: Published.")
        .await;
}

#[tokio::test]
async fn a_publish_that_never_happened_leaves_no_word_beside_the_one_that_did() {
    let (site, [_draft, _publish, mut renderer, _reader]) = Site::split(&[]).await;
    site.save("a", 0, draft("one")).await.ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    hurry_retries(&browser).await;
    browser.press("review").await;
    browser.find("[name=publishNow]").await;
    renderer.process.kill();
    browser.press("publishNow").await;
    browser.find("[name=tryAgain]").await;
    browser
        .sees(PUBLISH, "Nothing changed. Pages cannot be made")
        .await;
    renderer.restart().await;
    until("the renderer is back", 30, async || {
        site.post("articles/a/check", json!({})).await.status == 200
    })
    .await;
    publish(&browser).await;
    browser.sees(PUBLISH, "Live in every language.").await;
    assert!(!browser.text(".outcome").await.contains("Nothing changed"));
}

#[tokio::test]
async fn a_command_in_flight_stays_in_view_and_comes_to_an_end() {
    let site = Site::embedded(&[]).await;
    for slug in ["a", "b"] {
        site.save(slug, 0, draft(slug)).await.ok();
    }
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    let go = async |slug: &str| {
        browser
            .run(&format!("location.hash = '#/articles/{slug}'"))
            .await;
        until("it is open", 30, async || browser.text("h1").await == slug).await;
    };
    intercept(
        &browser,
        "/check",
        "await new Promise((go) => (window.release = go))",
    )
    .await;
    browser.press("review").await;
    until("the check has begun", 30, async || {
        browser.run("return Boolean(window.release)").await == true
    })
    .await;
    go("b").await;
    browser.run("window.fetch = working; release()").await;
    browser.fill(EN, "Another article").await;
    save(&browser, 2).await;
    assert_eq!(browser.text("dialog").await, "");

    // The network is cut in a publish. She saves, and tries again.
    go("a").await;
    hurry_retries(&browser).await;
    intercept(&browser, "/publish", "throw new TypeError()").await;
    browser.press("review").await;
    browser.sees("dialog h2", "a: what revision 1").await;
    browser.press("publishNow").await;
    browser.find("[name=tryAgain]").await;
    browser.fill(EN, "Newer").await;
    save(&browser, 2).await;
    browser.sees(PUBLISH, "not known yet").await;
    browser.run("window.fetch = working").await;
    browser.press("tryAgain").await;
    browser
        .sees(PUBLISH, "Nothing changed. The draft has been saved since.")
        .await;

    // She goes elsewhere, and reloads, while another one retries.
    intercept(
        &browser,
        "/publish",
        "await working(...request); throw new TypeError()",
    )
    .await;
    publish(&browser).await;
    go("b").await;
    browser.sees(PUBLISH, "not known yet").await;
    browser.reload().await;
    browser.sees(PUBLISH, "not known yet").await;
    browser.press("tryAgain").await;
    browser
        .sees(PUBLISH, "Done, as release 1. Live in every language.")
        .await;
}

#[tokio::test]
async fn schedules_are_shown_moved_and_never_dropped_in_silence() {
    let site = Site::real(&[]).await;
    site.release_text("a", "one").await;
    site.release_text("a", "two").await;
    site.save("a", 2, draft("scheduled")).await.ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    let set_time = async |time: &str| {
        browser.find("[name=at]").await;
        let script = format!(
            "const [at] = document.getElementsByName('at'); at.value = '{time}'; at.dispatchEvent(new Event('input'))"
        );
        browser.run(&script).await;
        assert_eq!(browser.text("[name=publishNow]").await, "");
        browser.press("schedule").await;
    };
    browser.press("review").await;
    set_time("20277-01-01T08:00").await;
    browser.sees("dialog [role=alert]", "four digits").await;
    set_time("2099-01-01T08:00").await;
    browser.sees(STANDING, "Revision 3 is scheduled").await;

    browser.fill(EN, "Not for the schedule").await;
    save(&browser, 4).await;
    browser.press("showSchedule").await;
    browser.sees("dialog ins", "scheduled").await;
    assert!(!browser.text("dialog").await.contains("Not for"));
    browser.audit("schedule").await;
    set_time("2098-01-01T08:00").await;
    browser.sees(STANDING, "2098").await;
    let schedule = site.article("a").await["schedule"].take();
    assert_eq!(
        [&schedule["at"], &schedule["draftRevision"]],
        [&json!("2098-01-01T00:00:00Z"), &json!(3)]
    );

    browser.click(".toolbar [name=unpublish]").await;
    browser
        .sees("dialog", "This drops the schedule of revision 3")
        .await;
    browser.press("close").await;
    browser.press("history").await;
    browser.click("[data-release='1'] [name=rollback]").await;
    browser
        .sees("dialog", "This drops the schedule of revision 3")
        .await;
    browser.press("close").await;
    browser.press("close").await;

    // A colleague replaces it just before she cancels it.
    intercept(
        &browser,
        "?id=",
        "await new Promise((go) => (window.release = go))",
    )
    .await;
    browser.press("cancelSchedule").await;
    site.schedule("a", 4, 2, &in_seconds(9000)).await.ok();
    browser.run("release()").await;
    browser
        .sees(".note", "replaced that schedule with another")
        .await;

    site.save("b", 0, draft("b")).await.ok();
    site.schedule("b", 1, 0, &in_seconds(9000)).await.ok();
    browser.run("location.hash = '#/articles/b'").await;
    browser.press("delete").await;
    browser
        .sees("dialog", "This drops the schedule of revision 1")
        .await;
    browser.press("close").await;
    site.schedule("b", 1, 0, &in_seconds(2)).await.ok();
    browser.sees(STANDING, "Published").await;
}

#[tokio::test]
async fn differences_saves_deliveries_and_deletions_are_told_as_they_are() {
    let hook = Webhook::start().await;
    hook.answer_with(Some(410));
    let site = Site::embedded(&hook.flags()).await;
    site.release("a", pair("第二\n\n段", drift::EN)).await;
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    browser.fill(ZH, "第三段").await;
    browser.press("review").await;
    browser.sees("dialog del", "二¶\n¶").await;
    let style = "return ['del', 'ins'].map((tag) => getComputedStyle(document.querySelector(tag)).textDecorationLine)";
    assert_eq!(browser.run(style).await, json!(["none", "none"]));
    browser.press("publishNow").await;
    browser.sees(".deliveries", "switched off until").await;

    // Offline: Ctrl-S, type, Ctrl-S with Caps Lock, and a wait until the retries have ended.
    hurry_retries(&browser).await;
    intercept(&browser, "/", "throw new TypeError()").await;
    browser.fill(EN, "Older\u{e009}s").await;
    browser.sees(".outcome", "cannot be reached").await;
    browser.fill(EN, "Newer\u{e009}S").await;
    browser.sees(STANDING, "may be out of date").await;
    browser.find("[name=tryAgain]").await;
    browser.run("window.fetch = working").await;
    save(&browser, 4).await;
    assert_eq!(
        site.article("a").await["draft"]["editions"]["en"]["markdown"],
        "Newer"
    );

    site.save("b", 0, draft("b")).await.ok();
    browser.run("location.hash = '#/articles/b'").await;
    until("it is open", 30, async || browser.text("h1").await == "b").await;
    browser.fill(EN, "Mine").await;
    site.delete("articles/b?expectedDraftRevision=1").await.ok();
    for _ in 0..2 {
        browser.press("save").await;
        browser
            .sees(".note", "Someone has deleted this draft.")
            .await;
    }
    assert_eq!(site.get("articles/b").await.status, 404);
    browser.press("recreate").await;
    browser.sees(".outcome", "Saved as revision 3.").await;
}
