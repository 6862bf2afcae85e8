//! Approved is what goes live.

use diptych_tests::*;
use serde_json::{Value, json};

use super::{Holder, each, on_both_stores, team, token_of};

on_both_stores!(["--require-approval", "true"] =>
    a_draft_takes_two_people_and_every_edit_a_new_approval,
    a_schedule_and_a_launch_need_approval_and_lose_it_with_the_revision,
    comments_stay_through_the_rounds_and_go_with_an_erasure,
);

async fn waiting_for(holder: &Holder<'_>) -> Vec<String> {
    each(
        &holder.get("reviews?only=mine").await.ok()["reviews"],
        &["slug", "submittedBy"],
    )
}

/// By Ann, approved by Bo.
async fn approved(site: &Node, slug: &str, revision: u64, text: &str) {
    let ann = Holder::named(site, "ann");
    ann.save(slug, revision - 1, draft(text)).await.ok();
    ann.review(slug, "", revision).await.ok();
    Holder::named(site, "bo")
        .review(slug, "/approve", revision)
        .await
        .ok();
}

async fn a_draft_takes_two_people_and_every_edit_a_new_approval(site: Site) {
    let [ann, bo, cy] = ["ann", "bo", "cy"].map(|name| Holder::named(&site, name));
    ann.save("a", 0, draft("one")).await.ok();
    site.publish("a", 1, 0)
        .await
        .problem(409, "APPROVAL_REQUIRED");
    assert_eq!(site.warnings("a").await, ["draft approval_required"]);
    bo.review("a", "/approve", 1)
        .await
        .problem(409, "NOT_SUBMITTED");
    let submitted = ann.review("a", "", 1).await.ok();
    assert_eq!(ann.review("a", "", 1).await.ok(), submitted);
    assert_eq!(
        [waiting_for(&ann).await, waiting_for(&bo).await],
        [vec![], vec!["a ann"]]
    );
    ann.review("a", "/approve", 1)
        .await
        .problem(403, "FORBIDDEN");
    bo.review("a", "/reject", 1).await.ok();
    cy.review("a", "/approve", 1)
        .await
        .problem(409, "NOT_SUBMITTED");
    site.publish("a", 1, 0)
        .await
        .problem(409, "APPROVAL_REQUIRED");
    ann.review("a", "", 1).await.ok();
    bo.review("a", "/approve", 1).await.ok();

    // The reviewer mends a word, and so becomes an author beside the first.
    assert_eq!(
        bo.save("a", 1, draft("two")).await.ok()["reviewStatus"],
        "outdated"
    );
    site.publish("a", 2, 0)
        .await
        .problem(409, "APPROVAL_REQUIRED");
    cy.review("a", "/approve", 1)
        .await
        .problem(409, "DRAFT_REVISION_STALE");
    assert!(waiting_for(&cy).await.is_empty());
    bo.review("a", "", 2).await.ok();
    for author in [&ann, &bo] {
        author
            .review("a", "/approve", 2)
            .await
            .problem(403, "FORBIDDEN");
    }
    let approval = cy.review("a", "/approve", 2).await.ok();
    assert_eq!(cy.review("a", "/approve", 2).await.ok(), approval);
    assert_eq!(site.public.page("zh", "a").await.status, 404);
    site.publish("a", 2, 0).await.ok();

    // What Bo wrote is live by now, so it is no part of the next change.
    approved(&site, "a", 3, "three").await;
    site.publish("a", 3, 1).await.ok();
    ann.save("a", 3, draft("four")).await.ok();
    site.rollback("a", 1, 2).await.ok();
    site.post("articles/a/rerender", json!({ "expectedStateRevision": 3 }))
        .await
        .ok();
    assert!(site.public.page("en", "a").await.shows("Title two"));
    site.withdraw("a").await;
    site.post(
        "articles/a/releases/2/restore",
        json!({ "expectedDraftRevision": 4 }),
    )
    .await
    .ok();
    site.publish("a", 5, 4)
        .await
        .problem(409, "APPROVAL_REQUIRED");
}

async fn a_schedule_and_a_launch_need_approval_and_lose_it_with_the_revision(site: Site) {
    let [ann, bo] = ["ann", "bo"].map(|name| Holder::named(&site, name));
    let item =
        |slug| json!({ "slug": slug, "expectedDraftRevision": 1, "expectedStateRevision": 0 });
    for slug in ["edited", "taken-back", "member", "other-member"] {
        approved(&site, slug, 1, "approved").await;
    }
    ann.save("unapproved", 0, draft("one")).await.ok();
    site.schedule("unapproved", 1, 0, &in_seconds(60))
        .await
        .problem(409, "APPROVAL_REQUIRED");
    let items = json!([item("member"), item("unapproved")]);
    for body in [
        json!({ "items": items }),
        json!({ "items": items, "at": in_seconds(60) }),
    ] {
        let refusal = site
            .post("launches", body)
            .await
            .problem(409, "APPROVAL_REQUIRED");
        assert_eq!(each(&refusal["members"], &["slug"]), ["unapproved"]);
    }
    let checked = site
        .post("launches/check", json!({ "items": items }))
        .await
        .ok();
    assert_eq!(
        each(&checked["items"], &["reason"]),
        ["", "APPROVAL_REQUIRED"]
    );

    let at = in_seconds(6);
    let launch = site
        .post(
            "launches",
            json!({ "items": [item("member"), item("other-member")], "at": at }),
        )
        .await
        .ok();
    for slug in ["edited", "taken-back"] {
        site.schedule(slug, 1, 0, &at).await.ok();
    }
    ann.save("edited", 1, draft("later")).await.ok();
    ann.review("edited", "", 2).await.ok();
    for slug in ["taken-back", "member"] {
        bo.review(slug, "/reject", 1).await.ok();
    }
    assert_eq!(site.article("taken-back").await["schedule"], Value::Null);
    until("the pinned revision is live", 30, async || {
        site.public
            .page("en", "edited")
            .await
            .shows("Title approved")
    })
    .await;
    let launch = format!("launches/{}", launch["id"].as_str().unwrap());
    until("the launch is blocked", 30, async || {
        site.get(&launch).await.shows("\"blocked\"")
    })
    .await;
    for slug in ["taken-back", "member", "other-member", "unapproved"] {
        assert_eq!(site.public.page("en", slug).await.status, 404, "{slug}");
    }
}

async fn comments_stay_through_the_rounds_and_go_with_an_erasure(site: Site) {
    let [ann, bo] = ["ann", "bo"].map(|name| Holder::named(&site, name));
    let comment = async |revision: u32, locale: &str, line: u32, text: &str| {
        let body = json!({ "expectedDraftRevision": revision, "locale": locale, "line": line, "comment": text });
        bo.send("POST", "articles/a/review/comments", body).await
    };
    let comments = async || {
        each(
            &ann.get("articles/a/review").await.ok()["review"]["comments"],
            &["author", "draftRevision", "quote", "text"],
        )
    };
    approved(&site, "a", 1, "one").await;
    site.publish("a", 1, 0).await.ok();
    ann.save("a", 1, draft("two")).await.ok();
    comment(2, "zh", 1, "Early")
        .await
        .problem(409, "NOT_SUBMITTED");
    ann.review("a", "", 2).await.ok();
    for _ in 0..2 {
        comment(2, "zh", 1, "<b>太短</b>").await.ok();
    }
    for (locale, line, text) in [
        ("zh", 2, "x"),
        ("zh", 0, "x"),
        ("fr", 1, "x"),
        ("zh", 1, " "),
    ] {
        comment(2, locale, line, text)
            .await
            .problem(400, "INVALID_REQUEST");
    }
    comment(2, "", 0, &"长".repeat(4001))
        .await
        .problem(413, "TOO_LARGE");
    bo.send(
        "POST",
        "articles/a/review/reject",
        json!({ "expectedDraftRevision": 2, "comment": "Again" }),
    )
    .await
    .ok();
    approved(&site, "a", 3, "three").await;
    assert_eq!(
        comments().await,
        ["bo 2 正文 **two** <b>太短</b>", "bo 2  Again"]
    );

    site.publish("a", 3, 1).await.ok();
    approved(&site, "a", 4, "four").await;
    assert!(comments().await.is_empty());
    comment(4, "", 0, "It used to say one").await.ok();
    let erase =
        json!({ "expectedDraftRevision": 4, "expectedStateRevision": 2, "stateRevisions": [1] });
    let erase = site.request("POST", "articles/a/erase").json(&erase);
    Answer::to(erase.timeout(std::time::Duration::from_secs(30)))
        .await
        .ok();
    assert!(comments().await.is_empty());
    assert_eq!(
        each(&site.get("audit").await.ok()["entries"], &["action"])[0],
        "article.erased"
    );
}

#[tokio::test]
async fn an_import_saves_but_publishes_only_what_has_been_approved() {
    let team = team();
    let site = Site::embedded(&[
        "--tokens-file",
        team.to_str().unwrap(),
        "--require-approval",
    ])
    .await;
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().join("site");
    let folder = folder.to_str().unwrap();
    let source = Site::embedded(&[]).await;
    source.release_text("a", "one").await;
    assert_eq!(source.cli(&["export", folder]).await.0, 0);
    for how in [&["--publish"][..], &["--publish", "--atomic"]] {
        let (code, said) = site.cli(&[&["import", folder], how].concat()).await;
        assert!(code == 3 && said.contains("approv"), "{code} {said}");
        assert_eq!(site.public.page("en", "a").await.status, 404);
    }
    assert_eq!(
        site.cli(&["submit", "a", "--comment", "From git"]).await.0,
        0
    );
    assert_eq!(
        site.cli(&["reviews"]).await.1,
        "Revision 1 of a was submitted by default, and waits.\n"
    );
    assert_eq!(site.cli(&["approve", "a", "--revision", "1"]).await.0, 4);
    assert_eq!(
        site.cli(&[
            "--token",
            &token_of("bo"),
            "approve",
            "a",
            "--revision",
            "1"
        ])
        .await
        .0,
        0
    );
    for _ in 0..2 {
        let (code, said) = site.cli(&["import", folder, "--publish"]).await;
        assert_eq!(code, 0, "{said}");
    }
    assert!(site.public.page("en", "a").await.shows("Title one"));
}

#[tokio::test]
async fn only_a_webhook_that_asks_gets_review_events() {
    let (plain, asking) = tokio::join!(Webhook::start(), Webhook::start());
    let team = team();
    let [_, url, _, secret] = asking.flags();
    let targets = file_with(&format!(
        "[[webhooks]]\nname = 'chat'\nurl = '{url}'\nsecret = '{secret}'\nreviews = true"
    ));
    let files = [
        "--tokens-file",
        team.to_str().unwrap(),
        "--targets-file",
        targets.to_str().unwrap(),
    ];
    let mut site = Site::real(&[&plain.flags()[..], &files].concat()).await;
    site.mongo().prepared().await;
    let types = |webhook: &Webhook| {
        let mut accepted = webhook.accepted();
        accepted.dedup_by_key(|(id, _)| id.clone());
        each(
            &accepted.into_iter().map(|(_, body)| body).collect(),
            &["type"],
        )
    };
    asking.answer_with(Some(500));
    approved(&site, "a", 1, "one").await;
    until("a delivery has failed", 30, async || asking.attempts() > 0).await;
    site.restart().await;
    asking.answer_with(Some(200));
    until("both steps arrive", 60, async || types(&asking).len() == 2).await;
    site.publish("a", 1, 0).await.ok();
    until("the publish arrives", 30, async || {
        types(&asking).len() == 3 && !types(&plain).is_empty()
    })
    .await;
    assert_eq!(
        types(&asking),
        [
            "review.submitted",
            "review.approved",
            "article.first_published"
        ]
    );
    assert_eq!(types(&plain), ["article.first_published"]);
    assert_eq!(
        asking.accepted()[0].1["data"],
        json!({ "slug": "a", "draftRevision": 1, "actor": "ann", "actorId": "token:ann" })
    );
}
