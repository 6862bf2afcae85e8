//! Launches and erasure in the console.

use diptych_tests::*;
use serde_json::{Value, json};

use super::{EN, GIF, intercept};

const LAUNCH: &str = "[data-command^='launch ']";
const MARKUP: &str = "<img src=x onerror=alert(1)><b id=x>";
const STORED: &str = "return JSON.stringify([{ ...localStorage }, { ...sessionStorage }])";

async fn open(browser: &Browser, screen: &str, shown: &str) {
    let go = format!("location.hash = '#/{screen}'; await new Promise((on) => setTimeout(on, 50))");
    browser.run(&go).await;
    browser.find(&format!("main:not([inert]) {shown}")).await;
}

async fn collect(browser: &Browser, slug: &str, intent: &str) {
    let select = browser.find(&format!("[data-collects={slug}]")).await;
    select.select_by_value(intent).await.unwrap();
}

async fn release(browser: &Browser) {
    browser.sees(".verdict", "Ready.").await;
    browser.click(".release [name=launchNow]").await;
    browser.click("dialog [name=launchNow]").await;
}

async fn confirm_erasure(browser: &Browser, word: &str) {
    browser.fill("confirmation", word).await;
    browser.press("eraseForGood").await;
}

async fn is_disabled(browser: &Browser, name: &str) -> bool {
    let button = browser.find(&format!("[name={name}]")).await;
    !button.is_enabled().await.unwrap()
}

async fn stores(browser: &Browser, text: &str) -> bool {
    browser.run(STORED).await.as_str().unwrap().contains(text)
}

async fn launches(site: &Site) -> Vec<Value> {
    let listed = site.get("launches").await.ok();
    listed["launches"].as_array().unwrap().clone()
}

/// Launches the newest drafts through the API, and answers the launch's ID.
async fn launch(site: &Site, name: &str, slugs: &[&str], at: &str) -> String {
    let mut items = Vec::new();
    for slug in slugs {
        let article = site.article(slug).await;
        items.push(json!({
            "slug": slug,
            "expectedDraftRevision": article["draftRevision"],
            "expectedStateRevision": article["stateRevision"],
        }));
    }
    let request = json!({ "items": items, "name": name, "at": at });
    let answer = site.post("launches", request).await.ok();
    answer["id"].as_str().unwrap().into()
}

async fn upload(site: &Site) -> Value {
    let request = site.request("POST", "media?name=cup.gif").body(GIF);
    Answer::to(request).await.ok()
}

/// A draft whose English body shows the upload.
fn illustrated(text: &str, media: &Value) -> Value {
    let mut made = draft(text);
    let path = media["path"].as_str().unwrap();
    made["editions"]["en"]["markdown"] = json!(format!("{text} ![cup]({path})"));
    made
}

#[tokio::test]
async fn articles_are_collected_released_as_they_were_shown_and_rolled_back() {
    let site = Site::embedded(&[]).await;
    site.release_text("a", "before").await;
    site.save("a", 1, draft("after")).await.ok();
    site.save("b", 0, draft("shown")).await.ok();
    let mut untitled = draft("broken");
    untitled["editions"]["en"]["title"] = json!("");
    site.save("broken", 0, untitled).await.ok();
    site.release_text("old", "obsolete").await;
    let browser = Browser::console(&site, TOKEN, "").await;
    browser.press("collectShown").await;
    browser.sees("#collected", "(3)").await;

    // Another tab adds a withdrawal from the editor, and this one follows.
    open(&browser, "launch", "[data-member=b]").await;
    let first = browser.client.window().await.unwrap();
    let second = browser.client.new_window(true).await.unwrap().handle;
    browser.client.switch_to_window(second).await.unwrap();
    let editor = format!("{}/console/#/articles/old", site.admin.base);
    browser.go(&editor).await;
    collect(&browser, "old", "withdraw").await;
    browser.client.switch_to_window(first).await.unwrap();
    browser.sees("[data-member=old] del", "obsolete").await;
    browser.fill("launchName", MARKUP).await;
    browser.reload().await;
    browser.sees("[data-member=a] ins", "after").await;
    browser.sees("[data-member=b] ins", "shown").await;
    browser
        .sees("[data-member=broken]", "Needed to publish")
        .await;
    assert!(is_disabled(&browser, "launchNow").await);
    browser.click("[data-member=broken] [name=remove]").await;
    browser.sees(".verdict", "Ready.").await;
    browser.press("share").await;
    let link = browser.find("dialog a").await.attr("href").await.unwrap();
    assert_eq!(reqwest::get(link.unwrap()).await.unwrap().status(), 200);
    browser.press("close").await;

    // Two drafts are saved after their differences were shown.
    site.save("a", 2, draft("later")).await.ok();
    site.save("b", 1, draft("unseen")).await.ok();
    release(&browser).await;
    browser.sees(LAUNCH, "Nothing changed.").await;
    assert_eq!(browser.text(".outcome .refusals a").await, "a|b");
    browser.sees(".verdict", "fix or remove: 2").await;
    assert!(!browser.text(".members ins").await.contains("unseen"));
    assert!(launches(&site).await.is_empty());
    assert!(site.public.page("en", "old").await.shows("obsolete"));
    for (slug, text) in [("a", "later"), ("b", "unseen")] {
        let member = format!("[data-member={slug}]");
        browser.click(&format!("{member} [name=lookAgain]")).await;
        browser.sees(&format!("{member} ins"), text).await;
    }
    release(&browser).await;
    browser.sees(LAUNCH, "Done, as one. Articles: 3.").await;
    browser.sees("h1", MARKUP).await;
    browser.sees("[data-member=a] ins", "later").await;
    assert_eq!(browser.text("#x, [onerror]").await, "");
    assert_eq!(browser.text("#collected:not([hidden])").await, "");
    assert!(site.public.page("zh", "b").await.shows("unseen"));
    assert_eq!(site.public.page("en", "old").await.status, 410);

    open(&browser, "articles/a", ".toolbar").await;
    browser.press("history").await;
    browser.find("[data-release='1']").await;
    assert_eq!(browser.text("[data-release='1'] a").await, "");
    browser.click("[data-release='2'] a").await;
    browser.press("rollbackLaunch").await;
    browser.sees("dialog [data-member=a] ins", "before").await;
    browser.press("close").await;
    assert_eq!(launches(&site).await.len(), 1);
    browser.press("rollbackLaunch").await;
    browser.click("dialog [name=rollbackLaunch]").await;
    browser.sees("main .heading", "Rolled back").await;
    assert_eq!(browser.text("[name=rollbackLaunch]").await, "");
    assert!(site.public.page("en", "a").await.shows("before"));
    assert!(site.public.page("en", "old").await.shows("obsolete"));
    assert_eq!(site.public.page("en", "b").await.status, 410);
}

#[tokio::test]
async fn a_launch_whose_answer_is_lost_is_scheduled_once_and_a_blocked_one_says_why() {
    let site = Site::embedded(&[]).await;
    for slug in ["a", "b"] {
        site.save(slug, 0, draft(slug)).await.ok();
    }
    let browser = Browser::console(&site, TOKEN, "").await;
    collect(&browser, "a", "publish").await;
    collect(&browser, "b", "publish").await;
    open(&browser, "launch", ".members").await;
    browser.fill("launchName", "Spring").await;
    browser.sees(".verdict", "Ready.").await;
    let lose =
        "if (request[0] === '/v1/launches') { await working(...request); throw new TypeError() }";
    intercept(&browser, "/launches", lose).await;
    let set_time = "const [at] = document.getElementsByName('at'); at.value = '2099-01-01T08:00'; at.dispatchEvent(new Event('input'))";
    browser.run(set_time).await;
    browser.press("schedule").await;
    browser.click("dialog [name=schedule]").await;
    browser.sees(LAUNCH, "not known yet").await;
    browser.reload().await;
    browser.sees(LAUNCH, "not known yet").await;
    assert!(is_disabled(&browser, "launchNow").await);
    browser.click(".outcome [name=tryAgain]").await;
    browser.sees(LAUNCH, "It was scheduled.").await;
    browser.sees("main", "Nothing has been collected").await;
    let listed = launches(&site).await;
    assert_eq!(listed.len(), 1);
    assert_eq!(listed[0]["at"], "2099-01-01T00:00:00Z");

    open(&browser, "articles/b", ".toolbar").await;
    browser.press("review").await;
    browser.sees("dialog", "blocks a scheduled launch").await;
    browser.press("publishNow").await;
    browser.sees(LAUNCH, "Blocked").await;
    open(&browser, "", ".articles").await;
    browser.sees(".notice.blocked", "Spring").await;
    assert_eq!(browser.text(".notice .refusals a").await, "b");
    browser.click(".notice.blocked strong a").await;
    browser
        .sees("[data-member=b].refused", "published or withdrawn since")
        .await;
    browser.press("cancelLaunch").await;
    browser.click("dialog [name=cancelLaunch]").await;
    browser.sees("main .heading", "Cancelled").await;
    browser.press("collectAgain").await;
    browser.sees("#collected", "(2)").await;
    open(&browser, "", ".articles").await;
    assert_eq!(browser.text(".notice.blocked").await, "");
    assert_eq!(site.article("a").await["state"], "draft");
}

#[tokio::test]
async fn two_hundred_members_are_released_but_not_before_every_difference_has_loaded() {
    let site = Site::embedded(&[]).await;
    for number in 0..201 {
        let slug = format!("n{number:03}");
        site.save(&slug, 0, draft(&slug)).await.ok();
    }
    let browser = Browser::console(&site, TOKEN, "").await;
    for _ in 0..4 {
        browser.press("more").await;
    }
    browser.find(".articles li:nth-child(201)").await;
    browser.press("collectShown").await;
    browser.sees(".note", "a launch holds 200").await;
    intercept(&browser, "/n100/diff", "throw new TypeError()").await;
    open(&browser, "launch", ".members").await;
    browser.sees(".verdict", "199 of 200").await;
    assert!(is_disabled(&browser, "launchNow").await);
    assert_eq!(browser.text(".members ins").await, "");
    browser.run("window.fetch = working").await;
    browser.click("[data-member=n100] [name=tryAgain]").await;
    browser.press("unfoldAll").await;
    browser.sees("[data-member=n199] ins", "n199").await;
    release(&browser).await;
    browser.sees(LAUNCH, "Done, as one. Articles: 200.").await;
}

#[tokio::test]
async fn releases_an_article_and_an_upload_are_erased_and_the_browser_forgets_them() {
    let site = Site::embedded(&[]).await;
    let media = upload(&site).await;
    site.release("a", illustrated("libel", &media)).await;
    site.release_text("a", "harmless").await;
    site.release("a-too", illustrated("other", &media)).await;
    let browser = Browser::console(&site, TOKEN, "articles/a-too").await;
    browser.fill(EN, "innocent").await;
    open(&browser, "articles/a", ".toolbar [data-collects=a]").await;
    browser.fill(EN, "libel again").await;
    browser.press("history").await;
    assert!(is_disabled(&browser, "eraseReleases").await);
    browser.click("[data-release='2'] [name=toErase]").await;
    browser.press("eraseReleases").await;
    browser.sees("dialog", "The draft still has this").await;
    browser.click("[data-release='2'] [name=toErase]").await;
    browser.click("[data-release='1'] [name=toErase]").await;
    browser.press("eraseReleases").await;
    browser.sees(".erasing", "cup.gif").await;
    browser.fill("confirmation", "b\u{e007}").await;
    assert!(is_disabled(&browser, "eraseForGood").await);
    confirm_erasure(&browser, "a").await;
    browser.sees(".outcome", "Erased.").await;
    browser.press("history").await;
    browser.sees("[data-release='1']", "Text erased").await;
    browser.sees("[data-release='3']", "Erasure").await;
    let offers = "[data-release='1'] :is([name=rollback], [name=restore], label), [value='=1']";
    assert_eq!(browser.text(offers).await, "");
    browser.press("close").await;
    assert_eq!(browser.value(EN).await, "Body **harmless**");
    assert!(!stores(&browser, "libel").await);

    // A draft that is saved behind the dialog is not erased unseen.
    browser.fill(EN, "secret here").await;
    browser.press("erase").await;
    browser.sees(".erasing", "The article leaves").await;
    let revision = site.article("a").await["draftRevision"].as_u64().unwrap();
    site.save("a", revision, draft("secret")).await.ok();
    confirm_erasure(&browser, "a").await;
    browser.sees(".outcome", "Nothing changed.").await;
    assert!(stores(&browser, "secret here").await);

    // Another tab has the article open, with unsaved text of its own.
    open(&browser, "articles/a", ".toolbar [data-collects=a]").await;
    let first = browser.client.window().await.unwrap();
    let second = browser.client.new_window(true).await.unwrap().handle;
    let switch = async |tab| browser.client.switch_to_window(tab).await.unwrap();
    switch(second.clone()).await;
    let editor = format!("{}/console/#/articles/a", site.admin.base);
    browser.go(&editor).await;
    browser.fill(EN, "secret there").await;
    browser.press("erase").await;
    confirm_erasure(&browser, "a").await;
    browser.sees(".outcome", "Erased.").await;
    assert_eq!(site.get("articles/a").await.status, 404);
    for tab in [first, second] {
        switch(tab).await;
        browser.sees(".articles", "a-too").await;
        assert!(!browser.text("main").await.contains("secret"));
        assert!(!stores(&browser, "secret").await);
        assert!(stores(&browser, "innocent").await);
    }

    open(&browser, "media", ".gallery").await;
    browser.press("erase").await;
    browser.sees(".erasing", "a missing file: a-too").await;
    confirm_erasure(&browser, &media["sha256"].as_str().unwrap()[..8]).await;
    browser.sees("[data-command^=eraseUpload]", "Erased.").await;
    assert_eq!(browser.text(".gallery li").await, "");
    let file = site.public.get(media["path"].as_str().unwrap()).await;
    assert_ne!(file.status, 200);
    open(&browser, "erasures", ".articles li:nth-child(3)").await;
    browser.emulate(390, "light").await;
    browser.audit("erasures-filled").await;
}

#[tokio::test]
async fn a_page_that_is_left_during_an_erasure_keeps_no_text_and_repeats_it_safely() {
    let site = Site::embedded(&[]).await;
    site.release_text("a", "one").await;
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    browser.fill(EN, "secret").await;
    browser.press("erase").await;
    browser.find(".erasing").await;
    let stall = "await working(...request); window.isErased = true; await new Promise(() => {})";
    intercept(&browser, "/erase", stall).await;
    confirm_erasure(&browser, "a").await;
    until("the server has answered", 30, async || {
        browser.run("return window.isErased").await == true
    })
    .await;
    browser.reload().await;
    browser.sees(".outcome", "not known yet").await;
    assert!(!stores(&browser, "secret").await);
    browser.press("tryAgain").await;
    browser.sees(".outcome", "Erased.").await;
}

#[tokio::test]
async fn only_an_admin_is_offered_erasure_and_only_a_publisher_launches() {
    let settings = file_with(
        "tokens = [
            { name = 'publisher', token = 'a-publishers-own-token', permissions = ['read', 'write', 'publish'] },
            { name = 'reader', token = 'a-readers-own-token', permissions = ['read'] },
        ]",
    );
    let site = Site::embedded(&["--config", settings.to_str().unwrap()]).await;
    upload(&site).await;
    site.save("a", 0, draft("one")).await.ok();
    let id = launch(&site, "Spring", &["a"], "").await;
    let browser = Browser::console(&site, "a-publishers-own-token", "articles/a").await;
    let erasers = "[name^=erase], label:has([name=toErase]), [href='#/erasures']";
    collect(&browser, "a", "withdraw").await;
    browser.press("history").await;
    browser.find("[data-release='1']").await;
    assert_eq!(browser.text(erasers).await, "");
    open(&browser, "media", ".gallery li").await;
    assert_eq!(browser.text(erasers).await, "");

    browser.press("signOut").await;
    browser.sign_in("a-readers-own-token").await;
    browser.sees("#bar", "reader").await;
    open(&browser, "", ".articles li").await;
    let collectors = "[data-collects], #collected:not([hidden])";
    assert_eq!(browser.text(collectors).await, "");
    open(&browser, &format!("launches/{id}"), ".members ins").await;
    assert_eq!(browser.text("[name=rollbackLaunch]").await, "");
}

#[tokio::test]
async fn their_screens_read_well_in_both_languages_on_a_laptop_and_a_phone() {
    let site = Site::embedded(&[]).await;
    let media = upload(&site).await;
    site.release("green-tea", illustrated("80 °C", &media))
        .await;
    site.save("green-tea", 1, draft("85 °C")).await.ok();
    site.save("oolong", 0, draft("乌龙")).await.ok();
    let released = launch(&site, "春茶 Spring teas", &["green-tea", "oolong"], "").await;
    site.save("green-tea", 2, illustrated("90 °C", &media))
        .await
        .ok();
    for slug in ["black-tea", "white-tea"] {
        site.save(slug, 0, draft(slug)).await.ok();
    }
    let later = in_seconds(9000);
    let blocked = launch(&site, "Autumn", &["black-tea", "white-tea"], &later).await;
    site.publish("white-tea", 1, 0).await.ok();
    let mut untitled = draft("普洱");
    untitled["editions"]["en"]["title"] = json!("");
    site.save("dark-tea", 0, untitled).await.ok();
    let released = format!("launches/{released}");
    let blocked = format!("launches/{blocked}");
    // The publisher finds that out in the background, and the list reads its notices once.
    until("the launch is blocked", 20, async || {
        site.get(&blocked).await.ok()["launch"]["status"] == "blocked"
    })
    .await;
    let browser = Browser::console(&site, TOKEN, "").await;
    collect(&browser, "dark-tea", "publish").await;
    collect(&browser, "green-tea", "publish").await;
    collect(&browser, "oolong", "withdraw").await;
    let tea = "articles/green-tea";
    let screens = [
        ("collecting", "", ".notice.blocked", None),
        ("composing", "launch", "[data-member=oolong] del", None),
        ("launches", "launches", ".filters.single", None),
        ("blocked", &blocked, ".refused ins", None),
        (
            "undoing",
            &released,
            "[data-member=oolong]",
            Some(("rollbackLaunch", "dialog del")),
        ),
        ("collected", tea, "[data-collects]", None),
        ("ticking", tea, ".toolbar", Some(("history", "dialog ins"))),
        ("erasing", tea, ".toolbar", Some(("erase", ".erasing"))),
        ("library", "media", ".gallery", None),
        (
            "erasing-upload",
            "media",
            ".gallery",
            Some(("erase", ".erasing")),
        ),
        ("erasures", "erasures", ".hint", None),
    ];
    for (language, scheme, other) in [("en", "light", "退出"), ("zh", "dark", "Sign out")] {
        for width in [1400, 390] {
            browser.emulate(width, scheme).await;
            for (name, screen, shown, dialog) in screens {
                open(&browser, screen, shown).await;
                if let Some((button, inside)) = dialog {
                    browser.press(button).await;
                    browser.find(inside).await;
                }
                browser.audit(&format!("{name}-{language}-{width}")).await;
                if dialog.is_some() {
                    browser.press("close").await;
                }
            }
        }
        browser.press("otherLanguage").await;
        browser.sees("#bar", other).await;
    }
}
