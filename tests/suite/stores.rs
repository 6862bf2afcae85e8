//! One conformance suite for both stores, at their traits.

use diptych_article::{
    Article, Body, Digest, Draft, Edition, Media, PublicId, Slug, Snapshot, State, Term, TermKind,
    Topic,
    transition::{Candidate, Command, Commit, Stamp, plan},
};
use diptych_store::{ArticleFilter, Holders, ListQuery, Store, Written};
use diptych_tests::*;

macro_rules! conformance {
    ($($test:ident),+) => {$(
        mod $test {
            #[tokio::test]
            async fn sqlite() {
                let folder = tempfile::tempdir().unwrap();
                super::$test(super::Store::sqlite(folder.path()).unwrap()).await;
            }

            #[tokio::test]
            async fn mongodb() {
                let mongo = super::Mongo::usual().await;
                super::$test(crate::stores::connect(&mongo).await).await;
            }
        }
    )+};
}
pub(crate) use conformance;

conformance!(
    writes_are_conditional,
    a_schedule_or_a_deletion_loses_any_race_it_must,
    queries_see_only_what_is_live,
    media_stays_public_once_released
);

pub async fn connect(mongo: &Mongo) -> Store {
    let store = Store::mongo(&mongo.url()).await.unwrap();
    let first_write = Media {
        digest: Digest::of(b"first write"),
        extension: "png".into(),
        size: 1,
        width: 0,
        height: 0,
        name: String::new(),
        uploaded: None,
    };
    until("the store is prepared", 30, async || {
        store.articles.add_media(&first_write).await.is_ok()
    })
    .await;
    store
}

pub fn slug(text: &str) -> Slug {
    Slug::new(text).unwrap()
}

fn draft_in(topic: &str, title: &str) -> Draft {
    let edition = Edition {
        title: title.into(),
        markdown: "$a.b\0茶".into(),
        aliases: vec!["/old/".into()],
        ..Default::default()
    };
    let topic = Topic {
        slug: topic.into(),
        names: [("en".into(), title.into())].into(),
    };
    Draft {
        topic,
        editions: [("en".into(), edition.clone()), ("zh".into(), edition)].into(),
        ..Draft::default()
    }
}

fn saved_once(name: &str, id: u64, topic: &str) -> Article {
    let mut article = Article {
        draft: draft_in(topic, name),
        ..Article::blank(slug(name), PublicId::from_number(id))
    };
    article.head.draft_revision = 1;
    article
}

pub async fn create(store: &Store, name: &str, id: u64, topic: &str) {
    assert!(
        store
            .articles
            .create(&saved_once(name, id, topic))
            .await
            .unwrap()
            .is_applied()
    );
}

/// The next transition: a release with this media, or else a withdrawal.
pub async fn next(store: &Store, name: &str, media: Option<Vec<Digest>>) -> Commit {
    let article = store.articles.load(&slug(name)).await.unwrap().unwrap();
    let bodies = article.draft.editions.keys().map(|locale| {
        (
            locale.clone(),
            Body {
                html: locale.clone(),
                ..Default::default()
            },
        )
    });
    let snapshot = media.map(|media| Candidate {
        snapshot: Snapshot::new(&article.draft, bodies.collect(), media),
        digest: Digest::of(name.as_bytes()),
        renderer: 1,
        revision: article.head.draft_revision,
    });
    let command = Command::Publish {
        draft_revision: article.head.draft_revision,
        state_revision: article.head.state_revision,
    };
    let stamp = Stamp {
        id: format!("{name}-{}", article.head.state_revision),
        at: jiff::Timestamp::now(),
        actor: diptych_article::Actor::of_account("https://example.org", "1", "test"),
        key: None,
        trace: None,
    };
    plan(&article, command, snapshot, stamp, &Default::default())
}

pub async fn commit(store: &Store, name: &str, media: Option<Vec<Digest>>) {
    assert!(
        store
            .articles
            .commit(&next(store, name, media).await)
            .await
            .unwrap()
            .is_applied()
    );
}

async fn writes_are_conditional(store: Store) {
    let articles = &store.articles;
    let a = slug("a");
    let article = Article {
        annotations: [("$k.1".into(), "v".into())].into(),
        ..saved_once("a", 1, "tea")
    };
    assert!(articles.create(&article).await.unwrap().is_applied());
    assert!(
        !articles
            .create(&Article {
                public_id: PublicId::from_number(2),
                ..article.clone()
            })
            .await
            .unwrap()
            .is_applied()
    );
    assert!(
        !articles
            .create(&Article {
                slug: slug("b"),
                ..article.clone()
            })
            .await
            .unwrap()
            .is_applied()
    );
    assert_eq!(articles.load(&a).await.unwrap().as_ref(), Some(&article));

    let before_the_save = next(&store, "a", Some(vec![])).await;
    let mut save = Article {
        draft: draft_in("tea", "new"),
        ..article.clone()
    };
    save.head.draft_revision = 2;
    for expected in [Written::Applied, Written::Conflict] {
        assert_eq!(
            articles.save(&article.precondition(), &save).await.unwrap(),
            expected
        );
    }
    assert!(
        !articles
            .commit(&before_the_save)
            .await
            .unwrap()
            .is_applied()
    );

    let release = next(&store, "a", Some(vec![])).await;
    assert!(articles.commit(&release).await.unwrap().is_applied());
    let withdrawal = next(&store, "a", None).await;
    assert!(articles.commit(&withdrawal).await.unwrap().is_applied());
    assert!(
        !articles.commit(&withdrawal).await.unwrap().is_applied(),
        "only the state revision tells this from its repeat"
    );
    let loaded = articles.load(&a).await.unwrap().unwrap();
    assert_eq!(
        Article {
            outbox: withdrawal.next.outbox.clone(),
            ..loaded.clone()
        },
        withdrawal.next
    );
    assert_eq!(
        (
            loaded.head.state,
            loaded.head.published_revision,
            loaded.head.state_revision
        ),
        (State::Unpublished, 2, 2)
    );
    assert_eq!(
        (loaded.last, loaded.live, loaded.first_published_at),
        (Some(withdrawal.event), None, Some(release.event.at))
    );
    assert_eq!(
        (loaded.draft, loaded.annotations),
        (save.draft, article.annotations)
    );
    let listed = articles
        .list(ArticleFilter {
            state: Some(State::Unpublished),
            limit: 9,
            ..Default::default()
        })
        .await
        .unwrap();
    assert_eq!((listed.len(), &*listed[0].titles["zh"]), (1, "new"));
}

async fn queries_see_only_what_is_live(store: Store) {
    for (id, (name, topic)) in [
        ("gone", "gone"),
        ("c", "tea"),
        ("b", "tea-x"),
        ("a", "tea"),
        ("draft", "draft"),
    ]
    .into_iter()
    .enumerate()
    {
        create(&store, name, id as u64, topic).await;
        if name != "draft" {
            commit(&store, name, Some(vec![])).await;
        }
    }
    commit(&store, "gone", None).await;
    commit(&store, "c", Some(vec![])).await;
    let published = &store.published;
    let edition = async |name, locale| {
        published
            .editions(vec![slug(name)], locale)
            .await
            .unwrap()
            .pop()
            .map(|found| (found.state_revision, found.live.map(|live| live.body.html)))
    };
    assert_eq!(
        [edition("a", "zh").await, edition("gone", "en").await],
        [Some((1, Some("zh".into()))), Some((2, None))]
    );
    assert_eq!(
        [edition("draft", "zh").await, edition("a", "fr").await],
        [None, None]
    );

    let topic_term = |name: &str| Term {
        kind: TermKind::Topic,
        slug: slug(name),
    };
    let list = async |topic: Option<&str>, after: Option<&str>, limit| {
        let found = published
            .list(ListQuery {
                locale: "en".into(),
                term: topic.map(topic_term),
                after: after.map(slug),
                limit,
            })
            .await
            .unwrap();
        found.map(|found| {
            found
                .into_iter()
                .map(|article| article.title)
                .collect::<String>()
        })
    };
    assert_eq!(
        [
            list(None, None, 9).await,
            list(None, Some("a"), 1).await,
            list(Some("tea"), None, 9).await
        ]
        .map(Option::unwrap),
        ["abc", "b", "ac"]
    );
    assert_eq!(
        [
            list(None, Some("gone"), 9).await,
            list(None, Some("draft"), 9).await
        ],
        [Some(String::new()), None]
    );
    let topics = published.terms(TermKind::Topic, "en", "", 9).await.unwrap();
    assert_eq!(topics, ["tea", "tea-x"].map(slug));
    let namings = published
        .namings(vec![(topic_term("tea"), "en".into())], 9)
        .await
        .unwrap()
        .concat();
    assert_eq!(
        namings
            .iter()
            .map(|naming| &*naming.names["en"])
            .collect::<String>(),
        "ca"
    );

    let located = published
        .by_public_id(PublicId::from_number(0)..=PublicId::from_number(9), 9)
        .await
        .unwrap();
    assert_eq!(
        located
            .iter()
            .map(|at| format!("{}{}", at.slug, at.locales.concat()))
            .collect::<Vec<_>>(),
        ["cenzh", "benzh", "aenzh"]
    );
    let holders = async |which| {
        let found = published.holders(which).await.unwrap().into_iter();
        found
            .map(|holder| (holder.slug.to_string(), holder.is_live))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let expected = [("a", true), ("b", true), ("c", true), ("gone", false)]
        .map(|(name, is_live)| (name.to_owned(), is_live));
    assert_eq!(
        holders(Holders::OfPaths(vec!["/old.html".into()])).await,
        expected.clone().into()
    );
    assert_eq!(
        holders(Holders::Named(
            ["a", "b", "c", "gone", "draft"].map(slug).into()
        ))
        .await,
        expected.into()
    );
    assert_eq!(
        published.locales().await.unwrap(),
        ["en".into(), "zh".into()].into()
    );
}

async fn media_stays_public_once_released(store: Store) {
    let media = Media {
        digest: Digest::of(b"image"),
        extension: "png".into(),
        size: 5,
        width: 2,
        height: 1,
        name: "cup.png".into(),
        uploaded: None,
    };
    let public = async || store.published.released_media(&media.digest).await.unwrap();
    store.articles.add_media(&media).await.unwrap();
    assert_eq!(
        store
            .articles
            .media(vec![media.digest.clone(), Digest::of(b"other")])
            .await
            .unwrap(),
        std::slice::from_ref(&media)
    );
    assert_eq!(public().await, None);
    create(&store, "a", 1, "tea").await;
    for release in [Some(vec![media.digest.clone()]), Some(vec![]), None] {
        commit(&store, "a", release).await;
        store.articles.add_media(&media).await.unwrap();
        assert_eq!(public().await.as_ref(), Some(&media));
    }
}

#[tokio::test]
async fn data_of_a_later_format_is_refused() {
    let mongo = Mongo::start(&[]).await;
    mongo
        .collection("meta")
        .await
        .insert_one(mongodb::bson::doc! { "_id": "format", "version": diptych_store::FORMAT + 1 })
        .await
        .unwrap();
    let refusal = Store::mongo(&mongo.url())
        .await
        .unwrap()
        .articles
        .load(&slug("a"))
        .await
        .unwrap_err();
    assert!(refusal.to_string().contains("upgrade"), "{refusal}");

    let folder = tempfile::tempdir().unwrap();
    drop(Store::sqlite(folder.path()).unwrap());
    // SQLite keeps `user_version` in bytes 60 to 63 of its file.
    let file = std::fs::File::options()
        .write(true)
        .open(folder.path().join("diptych.sqlite"))
        .unwrap();
    std::os::unix::fs::FileExt::write_at(&file, &(diptych_store::FORMAT + 1).to_be_bytes(), 60)
        .unwrap();
    assert!(
        Store::sqlite(folder.path())
            .err()
            .unwrap()
            .to_string()
            .contains("upgrade")
    );
}

async fn a_schedule_or_a_deletion_loses_any_race_it_must(store: Store) {
    let articles = &store.articles;
    let now = jiff::Timestamp::now();
    create(&store, "a", 1, "tea").await;
    let article = articles.load(&slug("a")).await.unwrap().unwrap();
    let request = diptych_article::schedule::ScheduleRequest {
        draft_revision: 1,
        state_revision: 0,
        at: now,
        key: None,
    };
    let with = |schedules| Article {
        schedules,
        ..article.clone()
    };
    let first = with(article.schedules.with(
        request.clone(),
        Digest::of(b"a"),
        1,
        Default::default(),
    ));
    let cancelled = with(first.schedules.without(None).unwrap());
    let second = with(
        cancelled
            .schedules
            .with(request, Digest::of(b"a"), 1, Default::default()),
    );
    let set = async |from: &Article, to| {
        articles
            .set_schedules(&from.precondition(), to)
            .await
            .unwrap()
    };

    assert_eq!(set(&article, &first).await, Written::Applied);
    assert_eq!(set(&article, &first).await, Written::Conflict);
    let firing = next(&store, "a", Some(vec![])).await;
    assert_eq!(set(&first, &cancelled).await, Written::Applied);
    assert_eq!(
        articles.commit(&firing).await.unwrap(),
        Written::Conflict,
        "it was cancelled"
    );
    assert_eq!(set(&cancelled, &second).await, Written::Applied);
    assert_eq!(
        articles.commit(&firing).await.unwrap(),
        Written::Conflict,
        "another is pending"
    );

    let earlier = now - jiff::SignedDuration::from_secs(1);
    assert_eq!(articles.due(now, 9).await.unwrap(), [slug("a")]);
    assert_eq!(articles.due(earlier, 9).await.unwrap(), []);
    commit(&store, "a", Some(vec![])).await;
    assert_eq!(articles.due(now, 9).await.unwrap(), []);

    let mut deleted = second.clone();
    deleted.head.draft_revision = 2;
    deleted.editing.deleted_in = 2;
    let written = articles
        .save(&second.precondition(), &deleted)
        .await
        .unwrap();
    assert_eq!(
        written,
        Written::Conflict,
        "it has been published meanwhile"
    );
}

conformance!(a_voided_claim_cannot_commit_and_a_claim_is_taken_only_as_it_was_seen);

async fn a_voided_claim_cannot_commit_and_a_claim_is_taken_only_as_it_was_seen(store: Store) {
    let key = Digest::of(b"/path");
    let claim = async |name: &str, seen: u32| {
        store
            .claims
            .claim(&slug(name), [(key.clone(), seen)].into())
            .await
            .unwrap()
            .is_applied()
    };
    create(&store, "a", 1, "tea").await;
    let in_flight = next(&store, "a", Some(Vec::new())).await;
    assert_eq!(
        [
            claim("a", 0).await,
            claim("b", 0).await,
            claim("a", 0).await
        ],
        [true, false, true]
    );
    assert_eq!(
        [
            claim("b", 1).await,
            claim("b", 2).await,
            claim("a", 2).await
        ],
        [false, true, false]
    );
    let held = store
        .claims
        .claims(vec![key.clone()])
        .await
        .unwrap()
        .remove(&key)
        .unwrap();
    assert_eq!((held.slug, held.version), (slug("b"), 3));

    store.claims.void_claims(&slug("a")).await.unwrap();
    assert_eq!(
        store.articles.commit(&in_flight).await.unwrap(),
        Written::Conflict
    );
    commit(&store, "a", Some(Vec::new())).await;
}
