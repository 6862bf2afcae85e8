//! Honest drift.

mod alignment;
mod model;

use std::fs;

use diptych_tests::*;
use serde_json::{Value, json};

on_both_stores!(
    changes_are_named_and_close_only_when_they_are_followed,
    only_the_lead_puts_others_behind_unless_asked,
);

pub const EN: &str = "## Water\n\nUse water at 80 degrees.\n\nSteep the leaves for 2 minutes, and no longer than that.\n\nPour it all.\n";
pub const ZH: &str =
    "## 水\n\n用 80 度的水。\n\n茶叶浸泡 2 分钟，不要超过这个时间。\n\n全部倒出。\n";

pub fn pair(zh: &str, en: &str) -> Value {
    let mut made = draft("tea");
    made["editions"]["zh"]["markdown"] = zh.into();
    made["editions"]["en"]["markdown"] = en.into();
    made
}

/// Saves one edition of the article with this body, and with `more` in the request.
pub async fn write(
    site: &Node,
    slug: &str,
    locale: &str,
    expected: u64,
    markdown: &str,
    more: Value,
) -> Answer {
    let edition = pair(markdown, markdown)["editions"][locale].take();
    let mut body = json!({ "expectedDraftRevision": expected, "edition": edition });
    body.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    Answer::to(
        site.request("PUT", &format!("articles/{slug}/draft/{locale}"))
            .json(&body),
    )
    .await
}

async fn open(site: &Node, slug: &str, locale: &str) -> Vec<Value> {
    let drift = site
        .get(&format!("articles/{slug}/draft/{locale}/drift"))
        .await
        .ok();
    drift["changes"].as_array().unwrap().clone()
}

async fn kinds(site: &Node) -> String {
    let changes = open(site, "a", "zh").await;
    Vec::from_iter(
        changes
            .iter()
            .map(|change| change["kind"].as_str().unwrap()),
    )
    .join(" ")
}

async fn changes_are_named_and_close_only_when_they_are_followed(site: Site) {
    site.save("a", 0, pair(ZH, EN)).await.ok();
    let rewrapped = EN.replace("minutes, ", "minutes,\r\n");
    assert_eq!(
        write(&site, "a", "en", 1, &rewrapped, json!({})).await.ok()["staleLocales"],
        json!([])
    );
    let en = EN
        .replace("80", "85")
        .replace("Pour it all.\n", "")
        .replace("that.\n", "that.\n\n- Warm 3 cups.\n");
    let en = en.replace("## Water\n\n", "## Water\n\nBoil 1 litre first.\n\n");
    let saved = write(&site, "a", "en", 2, &en, json!({})).await.ok();
    assert_eq!(
        [&saved["openChanges"], &saved["lead"]],
        [&json!({ "zh": 3 }), &json!("en")]
    );
    assert_eq!(
        site.get("articles").await.ok()["articles"][0]["openChanges"],
        json!({ "zh": 3 })
    );
    let changes = open(&site, "a", "zh").await;
    assert_eq!(kinds(&site).await, "added changed changed");
    assert_eq!(changes[0]["afterLine"], 1);
    assert_eq!(
        ["field", "sourceLocale", "was", "now", "counterpart"].map(|name| &changes[1][name]),
        [
            &json!("markdown"),
            &json!("en"),
            &json!("Use water at 80 degrees."),
            &json!("Use water at 85 degrees."),
            &json!({ "text": "用 80 度的水。", "startLine": 3, "endLine": 3 })
        ]
    );

    // A page that never saw the changes, another paragraph, a source's title, and no edit at all.
    let zh = ZH.replace("用 80", "请用 80");
    write(&site, "a", "zh", 1, &zh, json!({})).await.ok();
    let zh = zh.replace("这个时间", "此时间");
    write(&site, "a", "zh", 4, &zh, json!({})).await.ok();
    let mut edition = pair(&zh, "")["editions"]["zh"].take();
    edition["sources"][0]["title"] = json!("茶錄");
    for expected in [5, 6] {
        site.save_edition("a", "zh", expected, &edition).await.ok();
    }
    assert_eq!(kinds(&site).await, "added changed changed");

    let zh = zh.replace("80", "85");
    write(&site, "a", "zh", 7, &zh, json!({})).await.ok();
    assert_eq!(kinds(&site).await, "added changed");
    let zh = zh.replace("## 水\n\n", "## 水\n\n先烧 1 升水。\n\n");
    write(&site, "a", "zh", 8, &zh, json!({})).await.ok();
    assert_eq!(kinds(&site).await, "changed");
    let dismissal = json!({ "expectedDraftRevision": 3, "changes": [changes[2]["id"]] });
    for _ in 0..2 {
        assert_eq!(
            site.post("articles/a/draft/zh/current", dismissal.clone())
                .await
                .ok()["staleLocales"],
            json!([])
        );
    }

    // Going back is a change too, now that the translation has followed. Undoing that closes it.
    write(&site, "a", "en", 9, &en.replace("85", "80"), json!({}))
        .await
        .ok();
    assert_eq!(
        open(&site, "a", "zh").await[0]["was"],
        "Use water at 85 degrees."
    );
    let warnings = site.warnings("a").await.join(", ");
    assert!(
        warnings.contains("editions.zh translation_drift")
            && warnings.contains("editions.zh.markdown unmatched_number")
    );
    site.publish("a", 10, 0).await.ok();
    assert_eq!(
        write(&site, "a", "en", 10, &en, json!({})).await.ok()["staleLocales"],
        json!([])
    );
}

async fn only_the_lead_puts_others_behind_unless_asked(site: Site) {
    let mut led = pair(ZH, EN);
    led["details"] = json!({ "lead": "en" });
    site.save("a", 0, led).await.ok();
    let zh = ZH.replace("全部", "都");
    assert_eq!(
        write(&site, "a", "zh", 1, &zh, json!({})).await.ok()["staleLocales"],
        json!([])
    );
    let asked = write(
        &site,
        "a",
        "zh",
        2,
        &zh.replace("80", "90"),
        json!({ "flagOthers": true }),
    )
    .await
    .ok();
    assert_eq!(asked["openChanges"], json!({ "en": 1 }));
    assert_eq!(
        write(&site, "a", "en", 3, &EN.replace("80", "90"), json!({}))
            .await
            .ok()["staleLocales"],
        json!([])
    );
}

#[tokio::test]
async fn following_a_change_hides_no_other() {
    let site = Site::embedded(&[]).await;
    let mut led = pair(ZH, EN);
    led["details"] = json!({ "lead": "en" });
    let texts = async |slug: &str| {
        let changes = open(&site, slug, "zh").await;
        Vec::from_iter(
            changes
                .iter()
                .map(|it| it["now"].as_str().unwrap().to_owned()),
        )
    };

    // The lead follows its translation, and has an edit of its own.
    site.save("a", 0, led.clone()).await.ok();
    let flag = json!({ "flagOthers": true });
    write(&site, "a", "zh", 1, &ZH.replace("80", "90"), flag)
        .await
        .ok();
    let en = EN.replace("80", "90").replace("it all", "half");
    let saved = write(&site, "a", "en", 2, &en, json!({})).await.ok();
    assert_eq!(saved["staleLocales"], json!(["zh"]));
    assert_eq!(texts("a").await, ["Pour half."]);

    // The change is taken back while it is being translated.
    site.save("b", 0, led).await.ok();
    write(&site, "b", "en", 1, &EN.replace("80", "85"), json!({}))
        .await
        .ok();
    let follows = json!({ "follows": [open(&site, "b", "zh").await[0]["id"]] });
    write(&site, "b", "en", 2, EN, json!({})).await.ok();
    write(&site, "b", "zh", 2, &ZH.replace("80", "85"), follows)
        .await
        .ok();
    assert_eq!(texts("b").await, ["Use water at 80 degrees."]);
}

#[tokio::test]
async fn what_the_first_release_flagged_stays_flagged() {
    let folder = crate::releases::sqlite_folder(&crate::releases::releases()[0]);
    let site = Site::embedded(&["--data-dir", folder.path().to_str().unwrap()]).await;
    let drift = async || site.get("articles/drifted/draft/en/drift").await.ok();
    assert_eq!(
        [&drift().await["untracked"], &drift().await["changes"]],
        [&json!(true), &json!([])]
    );

    // A later change is recorded, and dismissing it does not vouch for the earlier ones. Nor does a page that missed it.
    let mut editions = site.article("drifted").await["draft"]["editions"].take();
    editions["zh"]["title"] = json!("新标题");
    site.save_edition("drifted", "zh", 2, &editions["zh"])
        .await
        .ok();
    let dismissal = json!({ "changes": [drift().await["changes"][0]["id"]] });
    assert_eq!(
        site.post("articles/drifted/draft/en/current", dismissal)
            .await
            .ok()["staleLocales"],
        json!(["en"])
    );
    for (expected, stale) in [(2, json!(["en"])), (4, json!([]))] {
        editions["en"]["markdown"] = format!("Text {expected}").into();
        let saved = site
            .save_edition("drifted", "en", expected, &editions["en"])
            .await
            .ok();
        assert_eq!(saved["staleLocales"], stale);
    }
}

#[tokio::test]
async fn a_team_in_git_is_told_the_files_and_lines() {
    let site = Site::embedded(&[]).await;
    let root = site.folder.path().join("site");
    let import = async |zh: &str, en: &str| {
        for (locale, title, body) in [("zh", "茶", zh), ("en", "Tea", en)] {
            fs::create_dir_all(root.join(locale)).unwrap();
            let text = format!("\u{feff}---\ntitle: {title}\ndescription: {title}\n---\n\n{body}");
            fs::write(root.join(locale).join("tea.md"), text.replace('\n', "\r\n")).unwrap();
        }
        site.move_in(&root).await;
        site.cli(&["drift", "--folder", "site", "--check"]).await
    };
    assert_eq!(
        import(ZH, EN).await,
        (0, "No translation is behind.\n".into())
    );
    let en = EN.replace("80", "85");
    let (code, said) = import(ZH, &en).await;
    assert!(
        code == 1 && said.starts_with("site/zh/tea.md:8: en changed a block [tea "),
        "{said}"
    );
    assert!(
        said.contains("\n  - Use water at 80 degrees.\n  + Use water at 85 degrees.\n"),
        "{said}"
    );
    assert_eq!(site.cli(&["drift"]).await.0, 0);
    assert_eq!(import(&ZH.replace("80", "85"), &en).await.0, 0);
}
