//! Saves and publishes that arrive together share the store's commands, and each has its own answer.

use diptych_tests::*;
use futures_util::future::join_all;
use mongodb::bson::doc;
use serde_json::json;

const ARTICLES: usize = 16;

on_both_stores!(each_write_has_its_own_answer);

fn slug(number: usize) -> String {
    format!("a{number}")
}

/// Two rivals for each article's next revision. Answers the text of each winner.
async fn race_saves(site: &Site, expected: u64) -> Vec<String> {
    let race = async |number: usize| {
        let slug = slug(number);
        let texts = ["left", "right"].map(|rival| format!("{slug} {expected} {rival}"));
        let save = |text: &String| site.save(&slug, expected, draft(text));
        let answers = join_all(texts.iter().map(save)).await;
        let winner = usize::from(answers[0].status != 200);
        assert_eq!(answers[winner].ok()["draftRevision"], expected + 1);
        answers[1 - winner].problem(409, "DRAFT_REVISION_STALE");
        texts[winner].clone()
    };
    join_all((0..ARTICLES).map(race)).await
}

async fn each_write_has_its_own_answer(site: Site) {
    for round in 0..3 {
        let texts = race_saves(&site, round).await;
        let twins = async |(number, text): (usize, &String)| {
            let slug = slug(number);
            let publish = |_| site.publish(&slug, round + 1, round);
            let answers = join_all((0..2).map(publish)).await;
            let is_first = |answer: &&Answer| answer.ok()["replayed"] == false;
            assert_eq!(answers.iter().filter(is_first).count(), 1, "{answers:?}");
            assert_eq!(site.article(&slug).await["stateRevision"], round + 1);
            for locale in ["en", "zh"] {
                assert!(site.public.page(locale, &slug).await.shows(text));
            }
            let release = format!("articles/{slug}/releases/{}", round + 1);
            let release = site.get(&release).await.ok();
            let markdown = &release["draft"]["editions"]["en"]["markdown"];
            assert_eq!(*markdown, format!("Body **{text}**"));
        };
        join_all(texts.iter().enumerate().map(twins)).await;
    }
}

#[tokio::test]
async fn a_mongodb_without_bulk_writes_gives_the_same_answers() {
    each_write_has_its_own_answer(Site::on(Mongo::version_7().await, &[]).await).await;
}

#[tokio::test]
async fn a_mongodb_that_refuses_bulk_writes_gives_the_same_answers() {
    let site = Site::on(Mongo::start(&[]).await, &[]).await;
    let data = doc! { "failCommands": ["bulkWrite"], "errorCode": 115 };
    site.mongo().fail_commands(data).await;
    each_write_has_its_own_answer(site).await;
}

async fn commands(mongo: &Mongo, name: &str) -> i64 {
    let status = mongo.admin(doc! { "serverStatus": 1 }).await;
    let parts = ["metrics", "commands", name].into_iter();
    let command = parts.fold(&status, |part, name| part.get_document(name).unwrap());
    command.get_i64("total").unwrap()
}

/// The numbers of those that failed.
fn failed(answers: &[Answer]) -> Vec<usize> {
    let numbers = 0..answers.len();
    Vec::from_iter(numbers.filter(|number| answers[*number].status != 200))
}

#[tokio::test]
async fn a_write_that_mongodb_refuses_fails_alone() {
    let site = Site::on(Mongo::start(&[]).await, &[]).await;
    let database = site.mongo().client().await.database("diptych");
    let refused = [
        doc! { "_id": slug(3) },
        doc! { "_id": slug(5), "state": "published" },
    ];
    let validate = doc! { "collMod": "articles", "validator": { "$nor": refused.to_vec() } };
    database.run_command(validate).await.unwrap();

    let save = async |number| site.save(&slug(number), 0, draft(&slug(number))).await;
    assert_eq!(failed(&join_all((0..ARTICLES).map(save)).await), [3]);
    let publish = async |number| site.publish(&slug(number), 1, 0).await;
    assert_eq!(failed(&join_all((0..ARTICLES).map(publish)).await), [3, 5]);
    assert!(commands(site.mongo(), "bulkWrite").await > 0);
    for number in 0..ARTICLES {
        let page = site.public.page("en", &slug(number)).await;
        assert_eq!(page.status == 200, ![3, 5].contains(&number), "{number}");
    }
}

#[tokio::test]
async fn no_write_succeeds_that_mongodb_could_not_make_durable() {
    let site = Site::on(Mongo::start(&[]).await, &[]).await;
    race_saves(&site, 0).await;
    let data = doc! {
        "failCommands": ["insert", "findAndModify", "bulkWrite"],
        "appName": "diptych",
        "writeConcernError": { "code": 64, "errmsg": "waiting for replication timed out" },
    };
    site.mongo().fail_commands(data).await;

    // The first half exist, and the rest are new.
    let save = async |number: usize| {
        let expected = u64::from(number < ARTICLES);
        site.save(&slug(number), expected, draft("later")).await
    };
    for answer in join_all((0..2 * ARTICLES).map(save)).await {
        answer.problem(503, "OUTCOME_UNKNOWN");
    }
}

/// Saves the second revision of these articles at once.
async fn revise(site: &Site, numbers: &[usize]) -> Vec<Answer> {
    let save = async |number: &usize| site.save(&slug(*number), 1, draft("later")).await;
    join_all(numbers.iter().map(save)).await
}

#[tokio::test]
async fn an_article_that_a_transaction_holds_fails_alone_when_it_is_sent_again() {
    let site = Site::on(Mongo::replica_set_of_one().await, &[]).await;
    race_saves(&site, 0).await;
    let articles = site.mongo().collection("articles").await;
    let mut session = articles.client().start_session().await.unwrap();
    session.start_transaction().await.unwrap();
    let hold = articles.update_one(doc! { "_id": slug(0) }, doc! { "$set": { "held": true } });
    hold.session(&mut session).await.unwrap();

    revise(&site, &[0]).await[0].problem(503, "OUTCOME_UNKNOWN");
    let numbers = Vec::from_iter((0..ARTICLES).cycle().skip(ARTICLES / 2).take(ARTICLES));
    assert_eq!(failed(&revise(&site, &numbers).await), [ARTICLES / 2]);
}

#[tokio::test]
async fn a_frozen_shard_fails_only_the_saves_of_its_own_articles() {
    let mongo = Mongo::sharded().await;
    // Every save needs the config server, the unsharded collections and the history, so the first shard has them all.
    for command in [
        doc! { "movePrimary": "diptych", "to": "config" },
        doc! { "moveChunk": "diptych.history", "find": { "_id": "" }, "to": "config" },
    ] {
        mongo.admin(command).await;
    }
    let site = Site::on(mongo, &[]).await;
    let numbers = Vec::from_iter(0..ARTICLES);
    for number in &numbers {
        let first = json!({ "expectedDraftRevision": 0, "draft": draft("first") });
        let save = site.request("PUT", &format!("articles/{}/draft", slug(*number)));
        Answer::settled(save.json(&first)).await.ok();
    }
    let frozen = &site.mongo().shards[1];
    let articles = frozen.collection("articles").await;
    let slugs = articles.distinct("_id", doc! {}).await.unwrap();
    let mut expected = numbers.clone();
    expected.retain(|number| slugs.contains(&slug(*number).into()));
    assert!((1..ARTICLES).contains(&expected.len()));

    frozen.process.freeze();
    assert_eq!(failed(&revise(&site, &numbers).await), expected);
}
