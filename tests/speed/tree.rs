//! A tree of 5,000 pages, against one of 500.

use diptych_tests::{Site, until};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::measure::{Load, ROUNDS, Samples, prose, report};

/// Pages are numbered breadth first, so each has up to `fan_out` children.
#[derive(Clone, Copy)]
struct Tree {
    name: &'static str,
    pages: usize,
    fan_out: usize,
}

impl Tree {
    fn slug(self, number: usize) -> String {
        format!("{}-{number}", self.name)
    }

    /// Only the English edition has a path of its own. Both are otherwise alike.
    fn draft(self, number: usize, bytes: usize) -> Value {
        let mut made = prose(&self.slug(number), bytes);
        let parent = number
            .checked_sub(1)
            .map(|before| self.slug(before / self.fan_out))
            .unwrap_or_default();
        made["details"] = json!({ "kind": "page", "parent": parent, "order": number });
        made["editions"]["zh"] = made["editions"]["en"].clone();
        made["editions"]["en"]["details"] = json!({ "path": self.path(number) });
        made
    }

    fn path(self, number: usize) -> String {
        format!("/en/docs/{}/{number}/", self.name)
    }

    async fn plant(self, site: &Site) {
        let release = |number| async move {
            site.release(&self.slug(number), self.draft(number, 2000))
                .await;
        };
        stream::iter(0..self.pages)
            .for_each_concurrent(8, release)
            .await;
    }

    /// The median size of its pages, and time to make one that is not cached.
    async fn sample(self, site: &Site) -> (f64, f64) {
        let mut sizes = Samples::default();
        let mut times = Samples::default();
        for number in (0..self.pages).step_by(self.pages / 100) {
            let page = times.time(site.public.get(&self.path(number))).await;
            assert!(page.shows("class=\"sidebar\""));
            sizes.add(page.bytes.len() as f64);
        }
        (sizes.median(), times.median())
    }
}

async fn settle(site: &Site) {
    until("the cache has had every event", 300, async || {
        site.get("consumers").await.json()["consumers"][0]["backlog"] == 0
    })
    .await;
    // The search index follows the log too.
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
}

pub async fn run() {
    let site = Site::real(&["--cache-mib", "512"]).await;
    // Three levels below the root in both.
    let small = Tree {
        name: "small",
        pages: 500,
        fan_out: 8,
    };
    let large = Tree {
        name: "large",
        pages: 5000,
        fan_out: 17,
    };
    let small_flat = Tree {
        name: "small-flat",
        pages: 500,
        fan_out: 500,
    };
    let large_flat = Tree {
        name: "large-flat",
        pages: 5000,
        fan_out: 5000,
    };
    for tree in [small, large, small_flat, large_flat] {
        tree.plant(&site).await;
    }
    settle(&site).await;
    for (shape, small, large) in [
        ("three levels", small, large),
        ("one level", small_flat, large_flat),
    ] {
        let (small_size, small_time) = small.sample(&site).await;
        let (large_size, large_time) = large.sample(&site).await;
        println!(
            "In {shape}: {small_size} and {large_size} bytes; uncached, {small_time:.1} and {large_time:.1} ms"
        );
        report(
            "A page's size, 5,000 against 500",
            large_size / small_size,
            ..=1.5,
        );
    }

    let made_by_the_reader = async || {
        let before = site.metric("diptych_pages_total{tier=\"reader\"").await;
        let read =
            async |number| assert_eq!(site.public.get(&large.path(number)).await.status, 200);
        stream::iter(0..large.pages)
            .for_each_concurrent(8, read)
            .await;
        site.metric("diptych_pages_total{tier=\"reader\"").await - before
    };
    made_by_the_reader().await;
    let edited = [0, 1, 20, 4000];
    for number in edited {
        site.release(&large.slug(number), large.draft(number, 14_000))
            .await;
    }
    settle(&site).await;
    report(
        "Other pages that four body edits reload",
        made_by_the_reader().await - edited.len() as f64,
        0.0..=0.0,
    );

    let urls = [
        large.path(4000),
        format!("/zh/articles/{}", large.slug(4000)),
    ]
    .map(|path| format!("{}{path}", site.public.base));
    let [mut by_path, mut by_slug] = [Load::default(), Load::default()];
    for _ in 0..2 * ROUNDS {
        by_path.round(&[&urls[0]]).await;
        by_slug.round(&[&urls[1]]).await;
    }
    by_path.print("By path");
    by_slug.print("By slug");
    report(
        "A cached hit by path, against one by slug",
        by_path.against(&by_slug),
        0.95..,
    );
}
