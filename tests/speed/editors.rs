//! What an editor waits for: the preview, and the list of a large site.

use diptych_tests::{Browser, Site, TOKEN};

use crate::measure::{Samples, prose, report};

/// From the last key to the frame after the one in which the preview has it.
const TYPE_AND_WAIT: &str = r#"
const [area, frame, word] = [document.querySelector(".markdown"), document.querySelector("iframe"), `word${Math.random()}`];
area.focus();
document.execCommand("insertText", false, word);
const typed = performance.now();
while (!frame.contentDocument.body.textContent.includes(word)) await new Promise(requestAnimationFrame);
await new Promise(requestAnimationFrame);
return performance.now() - typed;
"#;

pub async fn preview() {
    let site = Site::real(&[]).await;
    site.save("a", 0, prose("start", 20_000)).await.ok();
    let browser = Browser::console(&site, TOKEN, "articles/a").await;
    let mut times = Samples::default();
    browser.sees("iframe", "start").await;
    for _ in 0..40 {
        times.add(browser.run(TYPE_AND_WAIT).await.as_f64().unwrap());
    }
    report(
        "From the last key to the preview of 20 KB, p95, ms",
        times.percentile(95),
        ..300.0,
    );
}

pub async fn list(sites: [&Site; 2]) {
    for query in [
        "",
        "state=published&topic=t3",
        "only=changed",
        "only=drifted",
        "query=original",
        "query=absent",
    ] {
        let mut times = [Samples::default(), Samples::default()];
        for _ in 0..100 {
            for (site, times) in sites.iter().zip(&mut times) {
                times
                    .time(site.get(&format!("articles?{query}")))
                    .await
                    .ok();
            }
        }
        crate::scale::compare(&format!("Editors' list ?{query}"), times.each_ref());
    }
}
