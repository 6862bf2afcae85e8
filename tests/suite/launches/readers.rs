//! Whole launch, between a launch's commit and its bump, as readers of two gateways see it.

use std::{cell::Cell, collections::BTreeSet};

use diptych_tests::*;
use futures_util::future::join_all;
use serde_json::{Value, json};

/// `guide` is the root of a tree, and `post` is in none. `extra` comes and goes.
const MEMBERS: [&str; 4] = ["guide", "step", "extra", "post"];
const TREE: &[&str] = &["guide", "step", "extra"];

/// The delays of a bump, in milliseconds. Only the longer leaves time for a read on any machine.
const WITHIN_ITS_DEADLINE: u64 = 300;
const PAST_ITS_DEADLINE: u64 = 2000;

/// An address, and the members that it names while they are live.
#[derive(Clone, Copy, Debug)]
struct Page(&'static str, &'static [&'static str]);

/// These are read before each launch, so that they are cached. `bystander` is in the tree, and in no launch.
const CACHED: [Page; 8] = [
    Page("/en/articles/post", &["post"]),
    Page("/zh/articles/step", TREE),
    Page("/en/articles/guide", TREE),
    Page("/en/articles/extra", TREE),
    Page("/en/articles/bystander", TREE),
    Page("/en/", &MEMBERS),
    Page("/en/topics/tea", &MEMBERS),
    Page("/api/v1/zh/articles", &MEMBERS),
];

// These are not, so that one of them is the first to show a launch.
const LIST: Page = Page("/zh/", &MEMBERS);
const TOPIC: Page = Page("/zh/topics/tea", &MEMBERS);
const SIDEBAR: Page = Page("/zh/articles/bystander", TREE);
const SEARCH: Page = Page("/en/search?q=post", &["post"]);
const POST: Page = Page("/zh/articles/post", &["post"]);
const EXTRA: Page = Page("/zh/articles/extra", TREE);

/// What is live.
#[derive(Clone, Copy, Debug, Default)]
struct State {
    generation: u32,
    has_extra: bool,
}

impl State {
    fn next(self) -> Self {
        Self {
            generation: self.generation + 1,
            has_extra: !self.has_extra,
        }
    }

    /// The marks that the page has in this state.
    fn marks(self, Page(path, names): Page) -> BTreeSet<String> {
        let is_gone = path.ends_with("/extra") && !self.has_extra;
        let is_named = |slug: &&&str| !is_gone && (self.has_extra || **slug != "extra");
        let mark = |slug| format!("{slug}:{}", self.generation);
        names.iter().filter(is_named).map(mark).collect()
    }
}

/// A launch or a rollback, ready to send.
struct Change {
    path: String,
    body: Value,
    to: State,
}

impl Change {
    fn launch(items: Vec<Value>, to: State) -> Self {
        Self {
            path: "launches".into(),
            body: json!({ "items": items }),
            to,
        }
    }

    fn rollback(id: &Value, to: State) -> Self {
        Self {
            path: format!("launches/{}/rollback", id.as_str().unwrap()),
            body: json!({}),
            to,
        }
    }
}

struct Setup {
    /// It has the publisher and the reader.
    origin: Node,
    gateways: [Node; 2],
    publishers_link: Proxy,
    gateways_link: Proxy,
    live: Cell<State>,
    _servers: (Mongo, Redis),
}

impl Setup {
    async fn start() -> Self {
        let (mongo, redis) = tokio::join!(Mongo::replica_set_of_one(), Redis::start(&[]));
        let publishers_link = Proxy::to(redis.port).await;
        let gateways_link = Proxy::to(redis.port).await;
        let through = |link: &Proxy| format!("redis://127.0.0.1:{}", link.port);
        let origin = Node::start(&[
            "--mongo-url",
            &mongo.url(),
            "--redis-url",
            &through(&publishers_link),
        ])
        .await;
        let gateway = [
            "gateway",
            "--redis-url",
            &through(&gateways_link),
            "--reader-url",
            &origin.grpc_url(),
            "--base-url",
            "https://example.org",
        ];
        let gateways = [Node::start(&gateway).await, Node::start(&gateway).await];
        mongo.prepared().await;
        let setup = Self {
            origin,
            gateways,
            publishers_link,
            gateways_link,
            live: Cell::default(),
            _servers: (mongo, redis),
        };
        let first = setup.launch_of(State::default().next()).await;
        Answer::settled(setup.request(&first)).await.ok();
        setup.live.set(first.to);
        let bystander = page_below("bystander", "guide", 0);
        setup.origin.release("bystander", bystander).await;
        setup
    }

    fn request(&self, change: &Change) -> reqwest::RequestBuilder {
        self.origin.request("POST", &change.path).json(&change.body)
    }

    /// Saves the drafts for a launch that leads to this state.
    async fn launch_of(&self, to: State) -> Change {
        let mut items = Vec::new();
        for slug in MEMBERS {
            if slug == "extra" && !to.has_extra {
                items.push(self.withdrawal(slug).await);
                continue;
            }
            let mut next = draft(&format!("{slug} #{slug}:{}#", to.generation));
            if TREE[1..].contains(&slug) {
                next["details"] = json!({ "parent": "guide" });
            }
            let found = self.origin.get(&format!("articles/{slug}")).await.json();
            let revision = found["draftRevision"].as_u64().unwrap_or(0);
            let saved = self.origin.save(slug, revision, next).await.ok();
            items.push(json!({
                "slug": slug,
                "expectedDraftRevision": saved["draftRevision"],
                "expectedStateRevision": saved["stateRevision"],
            }));
        }
        Change::launch(items, to)
    }

    async fn withdrawal(&self, slug: &str) -> Value {
        let found = self.origin.article(slug).await;
        json!({
            "slug": slug,
            "withdraw": true,
            "expectedPublishedRevision": found["publishedRevision"],
            "expectedStateRevision": found["stateRevision"],
        })
    }

    async fn marks(&self, gateway: usize, Page(path, _): Page) -> BTreeSet<String> {
        let answer = Answer::settled(self.gateways[gateway].public.request("GET", path)).await;
        assert!([200, 410].contains(&answer.status), "{path}: {answer:?}");
        BTreeSet::from_iter(captures(r"#([a-z]+:\d+)#", &answer.text()))
    }

    async fn assert_cached_pages_show(&self, state: State, when: &str) {
        for gateway in [1, 0] {
            for page in CACHED {
                let marks = self.marks(gateway, page).await;
                assert_eq!(marks, state.marks(page), "{page:?}, {when}");
            }
        }
    }

    /// Makes the change while the cached pages are read over and over, and reads `first` as soon as it has
    /// committed. Answers the launch's ID, and whether `first` showed it before it had returned.
    /// The publisher's link has this delay until then.
    async fn race(&self, change: &Change, first: Page, delay: u64) -> (Value, bool) {
        let from = self.live.replace(change.to);
        self.assert_cached_pages_show(from, "before the launch")
            .await;
        let before = self.origin.article("post").await["stateRevision"].take();
        self.publishers_link.slow(delay);
        let is_served = Cell::new(false);
        let has_returned = Cell::new(false);
        let read = async |gateway, page| {
            let must_be_new = is_served.get() || has_returned.get();
            let marks = self.marks(gateway, page).await;
            if marks == change.to.marks(page) {
                is_served.set(true);
            } else {
                assert_eq!(marks, from.marks(page), "Whole launch: {page:?} is torn");
                assert!(!must_be_new, "Whole launch: {page:?} has stepped back");
            }
        };
        let launching = async {
            let id = Answer::settled(self.request(change)).await.ok()["id"].take();
            has_returned.set(true);
            id
        };
        let probing = async {
            until("the commit is made", 30, async || {
                self.origin.article("post").await["stateRevision"] != before
            })
            .await;
            read(0, first).await;
            let is_ahead = is_served.get() && !has_returned.get();
            join_all(CACHED.map(|page| read(1, page))).await;
            self.publishers_link.slow(0);
            is_ahead
        };
        let reading = join_all([0, 1].map(async |gateway| {
            for page in CACHED.iter().cycle().take_while(|_| !has_returned.get()) {
                read(gateway, *page).await;
            }
        }));
        let (id, is_ahead, _) = tokio::join!(launching, probing, reading);
        (id, is_ahead)
    }

    /// Races three launches and their rollbacks, so that each kind of page is the first to show one of each.
    async fn race_launches_and_rollbacks(&self) {
        let mut ahead_of_the_bump = 0;
        let firsts = [[LIST, SIDEBAR], [POST, LIST], [SIDEBAR, POST]];
        for (generation, [at_launch, at_rollback]) in (self.live.get().generation + 1..).zip(firsts)
        {
            let from = self.live.get();
            let to = State {
                generation,
                ..from.next()
            };
            let launch = self.launch_of(to).await;
            let (id, is_ahead) = self.race(&launch, at_launch, PAST_ITS_DEADLINE).await;
            ahead_of_the_bump += u32::from(is_ahead);
            let rollback = Change::rollback(&id, from);
            let (_, is_ahead) = self.race(&rollback, at_rollback, WITHIN_ITS_DEADLINE).await;
            ahead_of_the_bump += u32::from(is_ahead);
        }
        assert!(
            ahead_of_the_bump > 0,
            "no read fell between a commit and its bump"
        );
    }

    /// Makes a change whose bump cannot arrive, and expects one read of `first` to outdate every cached page.
    /// Answers the launch's ID.
    async fn outdate_by(&self, change: Change, first: Page) -> Value {
        let from = self.live.replace(change.to);
        self.assert_cached_pages_show(from, "before the launch")
            .await;
        let answer = Answer::to(self.request(&change)).await;
        let mut problem = answer.problem(503, "CACHE_INVALIDATION_PENDING");
        self.assert_cached_pages_show(from, "while nothing has outdated it")
            .await;
        assert_eq!(self.marks(0, first).await, change.to.marks(first));
        self.assert_cached_pages_show(change.to, &format!("after {first:?}"))
            .await;
        problem["launchId"].take()
    }
}

#[tokio::test]
async fn no_reader_steps_back_while_the_publishers_link_to_redis_is_slow() {
    let setup = Setup::start().await;
    setup.race_launches_and_rollbacks().await;
}

#[tokio::test]
async fn no_reader_steps_back_while_every_link_to_redis_is_slow() {
    let setup = Setup::start().await;
    // Well within the time after which a gateway goes without Redis.
    setup.gateways_link.slow(15);
    setup.race_launches_and_rollbacks().await;
}

#[tokio::test]
async fn the_first_read_of_a_launch_outdates_every_page_while_its_bump_cannot() {
    let setup = Setup::start().await;
    until("the post is found", 30, async || {
        !setup.marks(0, SEARCH).await.is_empty()
    })
    .await;
    setup.publishers_link.cut();
    for first in [LIST, SIDEBAR, SEARCH, POST] {
        let launch = setup.launch_of(setup.live.get().next()).await;
        setup.outdate_by(launch, first).await;
    }

    // Neither this list nor the 410 has any text of the launch.
    let with_extra = setup.live.get();
    let without_extra = State {
        has_extra: false,
        ..with_extra
    };
    let withdrawal = async || Change::launch(vec![setup.withdrawal("extra").await], without_extra);
    let id = setup.outdate_by(withdrawal().await, TOPIC).await;
    let rollback = Change::rollback(&id, with_extra);
    setup.outdate_by(rollback, LIST).await;
    setup.outdate_by(withdrawal().await, EXTRA).await;
}
