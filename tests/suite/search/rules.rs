//! What matches, in what order, and what a result shows.

use diptych_tests::*;
use serde_json::json;

use super::{all_results, ask, caught_up, marks, slug_of};

on_both_stores!(the_site_and_the_list_of_editors_match_alike);

async fn release(site: &Site, slug: &str, title: &str, markdown: &str) {
    let mut made = draft("");
    made["editions"]["zh"]["title"] = title.into();
    made["editions"]["zh"]["markdown"] = markdown.into();
    site.release(slug, made).await;
}

async fn the_site_and_the_list_of_editors_match_alike(site: Site) {
    let texts = [
        "使用Vue3组件",
        "调用 eth_sendRawTransaction",
        "Kubernetes 与 OpenTelemetry",
        "如何开通账户",
        "如何關閉帳戶",
        "一家 café",
        "用Node.js做 hand-off",
        "学习C++模板",
        "学习C#委托",
        "维生素C在 80 °C",
        "ＡＰＩ网关",
        "来源和代码，网络开关",
    ];
    for (number, text) in texts.iter().enumerate() {
        release(&site, &format!("n{number}"), text, text).await;
    }
    caught_up(&site).await;
    for (query, expected, marked) in [
        ("vue", "n0", "Vue"),
        ("VUE3", "n0", "Vue3"),
        ("RawTransaction", "n1", "RawTransaction"),
        ("eth", "n1", "eth"),
        ("kube", "n2", "Kube"),
        ("Telemetry", "n2", "Telemetry"),
        ("開通", "n3", "开通"),
        ("关闭", "n4", "關閉"),
        ("帳戶", "n3 n4", ""),
        ("cafe", "n5", "café"),
        ("nodejs", "n6", "Node.js"),
        ("handoff", "n6", "hand-off"),
        ("C++", "n7", "C++"),
        ("ｃ＃", "n8", "C#"),
        ("api", "n10", "ＡＰＩ"),
        ("网关", "n10", "网关"),
        ("源码", "", ""),
        ("码源网关", "", ""),
        ("netes", "", ""),
    ] {
        let results = all_results(&site, "zh", query).await;
        let mut on_site = Vec::from_iter(results.iter().map(slug_of));
        on_site.sort();
        assert_eq!(on_site.join(" "), expected, "{query}");
        if !marked.is_empty() {
            assert_eq!(marks(&results[0]), [marked], "{query}");
        }
        let encoded: String = url::form_urlencoded::byte_serialize(query.as_bytes()).collect();
        let listed = site.get(&format!("articles?query={encoded}")).await.ok();
        let listed = listed["articles"].as_array().unwrap().iter();
        let listed = Vec::from_iter(listed.map(|article| article["slug"].as_str().unwrap()));
        assert_eq!(listed.join(" "), expected, "{query} in the list");
    }
}

#[tokio::test]
async fn results_are_ordered_and_lead_to_their_sections() {
    let site = Site::embedded(&[]).await;
    let filler = "这里说的是别的事情。\n\n".repeat(200);
    let often = format!(
        "## 开头\n\n{filler}## 部署 步骤\n\n{}",
        "安装服务网格。".repeat(30)
    );
    release(&site, "body", "甲", &often).await;
    release(
        &site,
        "heading",
        "乙",
        &format!("{filler}## 服务网格\n\n{filler}"),
    )
    .await;
    release(&site, "title", "服务网格入门", &filler).await;
    release(&site, "words", "网格与服务", "网格里的服务。").await;
    release(&site, "scattered", "丙", "服从任务，网上表格。").await;
    release(
        &site,
        "ruby",
        "丁",
        "<ruby>饕<rt>tāo</rt>餮<rt>tiè</rt></ruby>盛宴",
    )
    .await;
    caught_up(&site).await;

    let results = all_results(&site, "zh", "服务网格").await;
    let shown = results
        .iter()
        .map(|it| json!([it["path"], it["section"]["title"], it["approximate"]]));
    assert_eq!(
        Vec::from_iter(shown),
        [
            json!(["/zh/articles/title", null, false]),
            json!([
                "/zh/articles/heading#%E6%9C%8D%E5%8A%A1%E7%BD%91%E6%A0%BC",
                "服务网格",
                false
            ]),
            json!([
                "/zh/articles/body#%E9%83%A8%E7%BD%B2-%E6%AD%A5%E9%AA%A4",
                "部署 步骤",
                false
            ]),
            json!(["/zh/articles/words", null, true]),
        ]
    );
    assert_eq!(marks(&results[3]), ["网格", "服务"]);
    assert!(
        site.public
            .page("zh", "body")
            .await
            .shows("id=\"部署-步骤\"")
    );
    let page = ask(&site, "zh", "服务网格", 1).await.text();
    let (exact, approximate) = page.split_once("不完全一致").unwrap();
    assert!(exact.contains("/body#%E9%83%A8") && approximate.contains("/zh/articles/words\""));
    assert!(!ask(&site, "zh", "网格", 1).await.shows("不完全一致"));
    assert_eq!(marks(&all_results(&site, "zh", "饕餮").await[0]), ["饕餮"]);
}

#[tokio::test]
async fn an_excerpt_does_not_repeat_a_description_that_came_from_the_body() {
    let site = Site::embedded(&[]).await;
    let mut tea = draft("tea");
    tea["editions"]["en"]["description"] = "Warm the pot.".into();
    tea["editions"]["en"]["markdown"] = "Warm the **pot**.\n\nThen pour.".into();
    site.release("tea", tea).await;
    caught_up(&site).await;
    assert!(
        ask(&site, "en", "pot", 1)
            .await
            .shows("<p>Warm the <mark>pot</mark>. Then pour.</p>")
    );
}
