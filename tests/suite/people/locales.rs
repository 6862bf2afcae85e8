//! A permission to write in some locales only.

use diptych_tests::*;
use serde_json::{Value, json};

use super::{Holder, team};

#[tokio::test]
async fn a_translator_changes_their_own_edition_and_nothing_else() {
    let team = team();
    let site = Site::embedded(&[
        "--tokens-file",
        team.to_str().unwrap(),
        "--allow-untranslated",
    ])
    .await;
    let translator = Holder::named(&site, "translator");
    assert_eq!(
        translator.get("caller").await.ok()["locales"],
        json!(["en"])
    );
    site.release_text("a", "one").await;
    site.save("a", 1, draft("two")).await.ok();
    site.save("new", 0, draft("two")).await.ok();
    let changed = |pointer: &str, value: Value| {
        let mut text = draft_with("two", json!({ "parent": "" }));
        *text.pointer_mut(pointer).unwrap() = value;
        json!({ "expectedDraftRevision": 2, "draft": text })
    };
    let at_two = json!({ "expectedDraftRevision": 2 });
    let edition = json!({ "expectedDraftRevision": 2, "edition": draft("mine")["editions"]["zh"] });
    let only_english = json!({ "en": draft("two")["editions"]["en"] });
    for (method, path, body) in [
        ("PUT", "a/draft/zh", edition.clone()),
        (
            "PUT",
            "a/draft",
            changed("/editions/zh/markdown", json!("改写")),
        ),
        ("PUT", "a/draft", changed("/editions", only_english)),
        ("PUT", "a/draft", changed("/topic/slug", json!("coffee"))),
        ("PUT", "a/draft", changed("/topic/names/zh", json!("咖啡"))),
        ("PUT", "a/draft", changed("/details/parent", json!("b"))),
        (
            "PUT",
            "a/draft",
            changed("/details", json!({ "locales": ["en"] })),
        ),
        (
            "PUT",
            "a/draft",
            json!({ "expectedDraftRevision": 2, "draft": draft("two"), "annotations": { "a": "b" } }),
        ),
        (
            "PUT",
            "a/draft",
            json!({ "expectedDraftRevision": 1, "draft": draft_with("one", json!({ "order": 3 })), "merge": true }),
        ),
        ("POST", "a/releases/1/restore", at_two.clone()),
        ("POST", "a/draft/zh/current", at_two.clone()),
        ("DELETE", "new", json!({ "expectedDraftRevision": 1 })),
    ] {
        let answer = translator
            .send(method, &format!("articles/{path}"), body.clone())
            .await;
        assert_eq!(answer.status, 403, "{path} {body}: {}", answer.text());
    }
    assert_eq!(site.article("a").await["draftRevision"], 2);

    translator
        .send(
            "PUT",
            "articles/a/draft",
            changed("/topic/names/en", json!("Teas")),
        )
        .await
        .ok();
    translator
        .send("PUT", "articles/a/draft/en", edition)
        .await
        .ok();
    assert_eq!(
        site.article("a").await["draft"]["editions"]["zh"]["title"],
        "标题 two"
    );

    let mut source = draft_with("three", json!({ "locales": ["zh"] }));
    source["editions"].as_object_mut().unwrap().remove("en");
    site.save("b", 0, source).await.ok();
    translator
        .save("b", 1, draft_with("three", json!({})))
        .await
        .ok();
}
