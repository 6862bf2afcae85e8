//! Uncached pages of real text, 32 at a time, against nginx serving the one of median size.

use std::path::Path;

use diptych_tests::{Mongo, Site, outside};

use crate::{
    corpus::Texts,
    measure::{Load, builds, report},
    nginx,
};

const ORIGINALS: usize = 50;
/// More pages than a round can ask for.
const COPIES: usize = 100;
const ROUNDS: usize = 5;

/// Asks for each page once.
const EACH_PAGE: &str = r#"
local n = 0
function request()
  n = n + 1
  return wrk.format("GET", (n % 2 == 0 and "/en" or "/zh") .. "/articles/s" .. math.floor(n / 2) * 101 % ARTICLES)
end
"#;

async fn site(binary: &Path, texts: &Texts) -> Site {
    let mongo = Mongo::start(&["--wiredTigerCacheSizeGB", "3"]).await;
    let site = Site::of(binary, mongo).await;
    for number in 0..ORIGINALS {
        let slug = format!("original-{number}");
        site.release(&slug, texts.draft(number, "tea")).await;
        let copies = number * COPIES..(number + 1) * COPIES;
        site.mongo().copy_article(&slug, copies).await;
    }
    site.mongo().admin(mongodb::bson::doc! { "fsync": 1 }).await;
    site
}

async fn round(site: &Site, load: &mut Load, coding: &str) {
    let script = site.folder.path().join("each.lua");
    let articles = (ORIGINALS * COPIES).to_string();
    std::fs::write(&script, EACH_PAGE.replace("ARTICLES", &articles)).unwrap();
    site.redis().run::<()>("FLUSHALL").await;
    let header = format!("Accept-Encoding: {coding}");
    let script = script.to_str().unwrap();
    load.round(&["-c32", "-H", &header, "-s", script, &site.public.base])
        .await;
    // What was under way when the round ended.
    tokio::time::sleep(std::time::Duration::from_millis(300)).await;
    for tier in ["memory", "redis"] {
        let series = format!("diptych_pages_total{{tier=\"{tier}\"");
        assert_eq!(site.metric(&series).await, 0.0, "a page came from {tier}");
    }
}

async fn median_page(site: &Site) -> Vec<u8> {
    let mut pages = Vec::new();
    for number in 0..ORIGINALS {
        let page = site.public.page("en", &format!("original-{number}")).await;
        pages.push(page.bytes.to_vec());
    }
    pages.sort_by_key(Vec::len);
    pages.swap_remove(ORIGINALS / 2)
}

pub async fn run() {
    let Some(corpus) = outside("corpus") else {
        return;
    };
    let texts = Texts::of(&corpus).await;
    println!("{} bytes an edition", texts.bytes_an_edition(ORIGINALS));
    let mut sites = Vec::new();
    for (name, binary) in builds() {
        let loads = ["identity", "gzip, br"].map(|coding| (coding, Load::default()));
        sites.push((name, site(&binary, &texts).await, loads));
    }
    let page = median_page(&sites[0].1).await;
    println!("nginx's file has {} bytes.", page.len());
    let nginx = nginx::serving(&page).await;
    let mut of_nginx = Load::default();
    for _ in 0..ROUNDS {
        of_nginx
            .round(&["-c32", &format!("{}{}", nginx.http.base, nginx::PATH)])
            .await;
        for (_, site, loads) in &mut sites {
            for (coding, load) in loads {
                round(site, load, coding).await;
            }
        }
    }
    of_nginx.print("nginx");
    for (name, _, loads) in &sites {
        for (coding, load) in loads {
            load.print(&format!("{name}, accepting {coding}"));
            report(
                "Against nginx, in percent",
                100.0 * load.against(&of_nginx),
                3.0..,
            );
        }
    }
}
