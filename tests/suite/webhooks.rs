//! What a webhook's receiver gets: signed events, again until it accepts them.

use diptych_tests::*;
use serde_json::json;

use crate::outbox::consumer;

#[tokio::test]
async fn webhooks_are_signed_retried_and_independent() {
    let alive = Webhook::start().await;
    let troubled = Webhook::start().await;
    let settings = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &settings,
        format!(
            "[[webhooks]]\nname = 'crm'\nurl = '{}'\nsecret = '{}'",
            troubled.url,
            Webhook::SECRET
        ),
    )
    .unwrap();
    let site = Site::embedded(
        &[
            &alive.flags()[..],
            &["--config", settings.path().to_str().unwrap()],
        ]
        .concat(),
    )
    .await;
    troubled.answer_with(None);
    let urls = site.release_text("a", "one").await["urls"].clone();
    site.release_text("a", "two").await;
    site.unpublish("a", 2, 2).await.ok();
    until("the live one has had everything", 10, async || {
        alive.accepted().len() == 3
    })
    .await;
    let ((ids, bodies), release): ((Vec<_>, Vec<_>), _) = (
        alive.accepted().into_iter().unzip(),
        site.get("articles/a/releases/1").await.ok(),
    );
    let data = json!({ "slug": "a", "publicId": site.article("a").await["publicId"], "stateRevision": 1, "publishedRevision": 1, "urls": urls });
    assert_eq!(
        bodies[0],
        json!({ "type": "article.first_published", "timestamp": release["release"]["time"], "data": data })
    );
    assert_eq!(
        [
            &bodies[1]["type"],
            &bodies[2]["type"],
            &release["release"]["eventId"]
        ],
        ["article.revised", "article.unpublished", &ids[0]]
    );

    troubled.answer_with(Some(500));
    until("it is tried again", 10, async || {
        consumer(&site, "webhook:crm").await["failures"].as_u64() >= Some(2)
    })
    .await;
    let said = site.cli(&["consumers"]).await.1;
    assert!(
        said.contains("webhook:crm: backlog 3")
            && said.contains("answered 500")
            && said.contains("webhook:default: up to date"),
        "{said}"
    );
    assert_eq!(
        site.metric("diptych_outbox_backlog{consumer=\"webhook:crm\"")
            .await,
        3.0
    );
    troubled.answer_with(Some(410));
    until("it is disabled", 15, async || {
        consumer(&site, "webhook:crm").await["disabled"] == true
    })
    .await;
    troubled.answer_with(Some(200));
    assert_eq!(site.cli(&["redeliver", "webhook:crm"]).await.0, 0);
    until("it has caught up", 10, async || {
        troubled.accepted() == alive.accepted()
    })
    .await;

    assert_eq!(
        site.cli(&["redeliver", "webhook:default", "--since", "2020-01-01"])
            .await
            .0,
        0
    );
    until("they come again with the same IDs", 10, async || {
        alive.accepted() == [troubled.accepted(), troubled.accepted()].concat()
    })
    .await;
    assert!(
        !site.process.log().contains("private-path")
            && !site.process.log().contains(&Webhook::SECRET[6..])
    );
}

#[tokio::test]
async fn during_a_rotation_either_secret_verifies_and_a_short_one_is_warned_of() {
    const OF_16_BYTES: &str = "whsec_c2l4dGVlbiBieXRlcyEhIQ==";
    for [new, previous] in [
        [Webhook::SECRET, OF_16_BYTES],
        [OF_16_BYTES, Webhook::SECRET],
    ] {
        let hook = Webhook::start().await;
        let secrets = [
            "--webhook-secret",
            new,
            "--webhook-previous-secret",
            previous,
        ];
        let site = Site::embedded(&[&hook.flags()[..2], &secrets].concat()).await;
        site.release_text("a", "one").await;
        until("it is accepted", 20, async || hook.accepted().len() == 1).await;
        let log = site.process.log();
        assert_eq!(log.matches("fewer than the 24 bytes").count(), 1);
        assert!(!log.contains("whsec_"));
    }
}
