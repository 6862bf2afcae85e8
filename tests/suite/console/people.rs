//! Signing in through a provider, review, and what an admin sees of people.

use diptych_tests::*;
use serde_json::json;

use super::{EN, ZH, save};
use crate::people::RULES;

async fn signed_in(site: &Node, login: &str, screen: &str) -> Browser {
    let browser = Browser::start().await;
    browser
        .go(&format!("{}/console/#/{screen}", site.admin.base))
        .await;
    Provider::sign_in_with(&browser, login).await;
    browser.sees("#bar", login.split('+').next().unwrap()).await;
    browser
}

/// Audits the screen in both languages, wide and on a phone.
async fn look(browser: &Browser, name: &str) {
    for (language, other) in [("en", "English"), ("zh", "中文")] {
        browser.find("h1").await;
        for (width, scheme) in [(390, "dark"), (1400, "light")] {
            browser.emulate(width, scheme).await;
            browser.audit(&format!("{name}-{language}-{width}")).await;
        }
        browser.press("otherLanguage").await;
        browser.sees("#bar", other).await;
    }
    browser.find("h1").await;
}

#[tokio::test]
async fn two_people_take_an_article_from_draft_to_live() {
    let provider = Provider::start(60).await;
    let rules = file_with(RULES);
    let flags = [
        &provider.flags()[..],
        &["--config", rules.to_str().unwrap(), "--require-approval"],
    ]
    .concat();
    let (site, _services) = Site::split(&flags).await;
    site.save("tea", 0, draft("绿茶")).await.ok();
    let author = signed_in(&site, "author+editors+reviewers", "articles/tea").await;
    author.fill(ZH, "绿茶不发酵。\n\n水温八十度。").await;
    author
        .fill(EN, "Green tea is not oxidised.\n\nUse water at 90 °C.")
        .await;
    author.press("askForReview").await;
    author.fill("comment", "For Friday's issue.").await;
    author.press("submitForReview").await;
    author.sees(".badges", "Waiting for review").await;
    author.press("review").await;
    author.sees("dialog", "Someone else must approve").await;
    assert_eq!(author.text("[name=publishNow]").await, "");
    author.press("close").await;
    author.click("a[href='#/review/tea']").await;
    author
        .sees(".review", "You wrote some of these changes")
        .await;
    assert_eq!(author.text("[name=approve]").await, "");

    let reviewer = signed_in(&site, "reviewer+reviewers", "reviews").await;
    reviewer.sees(".articles", "submitted by author").await;
    look(&reviewer, "waiting").await;
    reviewer.click(".articles a").await;
    for shown in ["水温八十度", "Use water at 90"] {
        reviewer.sees("iframe", shown).await;
        reviewer.sees(".differences", shown).await;
    }
    reviewer.click("[data-place='en:3'] button").await;
    reviewer
        .fill("comment", "The Chinese says 80. <b>Which?</b>")
        .await;
    reviewer.press("addComment").await;
    reviewer
        .sees("[data-place='en:3'] .comments", "80. <b>Which?</b>")
        .await;
    look(&reviewer, "reviewing").await;
    reviewer.run("scrollTo(0, 9999)").await;
    reviewer.audit("review-paragraphs").await;
    reviewer.press("sendBack").await;
    reviewer.click("dialog [name=sendBack]").await;
    reviewer.sees(".badges", "Sent back").await;

    author.reload().await;
    author.sees(".comments", "The Chinese says 80").await;
    author.click("a[href='#/articles/tea']").await;
    author
        .fill(EN, "Green tea is not oxidised.\n\nUse water at 80 °C.")
        .await;
    save(&author, 3).await;
    author.audit("editor-with-review").await;
    author.press("askForReview").await;
    author.press("submitForReview").await;
    author.sees(".badges", "Waiting for review").await;
    reviewer.reload().await;
    reviewer
        .sees(".comments blockquote", "Use water at 90")
        .await;
    reviewer.press("approve").await;
    reviewer.click("dialog [name=approve]").await;
    author.sees(".badges", "Approved").await;
    assert_eq!(site.public.page("en", "tea").await.status, 404);
    author.press("review").await;
    author.press("publishNow").await;
    author.sees(".badges", "Published").await;
    assert!(site.public.page("en", "tea").await.shows("water at 80"));
    assert!(site.public.page("zh", "tea").await.shows("水温八十度"));
    author.press("history").await;
    author.sees("dialog", "author").await;
}

#[tokio::test]
async fn people_come_and_go_and_an_admin_sees_what_they_did() {
    let provider = Provider::start(60).await;
    let rules = file_with(RULES);
    let site = Site::embedded(
        &[
            &provider.flags()[..],
            &["--config", rules.to_str().unwrap()],
        ]
        .concat(),
    )
    .await;
    site.release_text("tea", "one").await;
    site.post(
        "articles/tea/preview-link",
        json!({ "expectedDraftRevision": 1 }),
    )
    .await
    .ok();
    let browser = Browser::start().await;
    browser.go(&site.admin.base).await;
    Provider::sign_in_with(&browser, "guest").await;
    browser.sees("dialog", "This account has no access").await;
    browser.audit("sign-in-refused").await;
    Provider::sign_in_with(&browser, "translator+translators").await;
    browser.click("a[href='#/articles/tea']").await;
    browser.find(&format!("[name='{ZH}'][readonly]")).await;
    browser.fill(EN, "A better translation.").await;
    save(&browser, 2).await;

    // Their session is ended while they type, and the text is there when they are back.
    browser.fill(EN, "The best translation.").await;
    let id = format!("{}#translator+translators", provider.http.base);
    site.post("sessions/end", json!({ "actorId": id }))
        .await
        .ok();
    browser.press("signInAgain").await;
    browser.press("signInWithProvider").await;
    browser.click("input[value=consent] ~ button").await;
    browser.sees("#bar", "translator").await;
    assert_eq!(browser.value(EN).await, "The best translation.");
    save(&browser, 3).await;

    browser.press("signOut").await;
    Provider::sign_in_with(&browser, "admin+admins").await;
    browser.click("a[href='#/audit']").await;
    browser.sees(".articles", "translator · saved · tea").await;
    look(&browser, "audit").await;
    browser.click(".articles a[title$=translators]").await;
    browser.sees("#view", "Show everyone").await;
    assert!(!browser.text(".articles").await.contains("default"));
    browser.click("a[href='#/links']").await;
    browser.sees("h1", "Preview links").await;
    look(&browser, "links").await;
    browser.press("revoke").await;
    browser.click("dialog [name=revoke]").await;
    browser.sees("#view", "No link is open").await;
    browser.click("a[href='#/sessions']").await;
    browser.sees(".articles", "admin+admins").await;
    look(&browser, "sessions").await;
    browser.press("endSessions").await;
    browser.click("dialog [name=endSessions]").await;
    browser.find("[name=signInAgain]").await;
    assert_eq!(site.get("sessions").await.ok()["sessions"], json!([]));
}
