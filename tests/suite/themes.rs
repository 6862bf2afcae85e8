//! A site's own look, and a third language.

use std::{fs, path::Path};

use diptych_tests::*;
use serde_json::json;

/// A copy of the theme that the manual shows, as a Windows editor would save it.
fn example() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "static/logo.svg",
        "static/custom.css",
        "strings.toml",
        "templates/article.html",
    ] {
        let text =
            fs::read_to_string(repository().join("docs/theme-example/theme").join(name)).unwrap();
        write(
            folder.path(),
            name,
            &format!("\u{feff}{}", text.replace('\n', "\r\n")),
        );
    }
    folder
}

fn write(theme: &Path, name: &str, text: &str) {
    fs::create_dir_all(theme.join(name).parent().unwrap()).unwrap();
    fs::write(theme.join(name), text).unwrap();
}

#[tokio::test]
async fn three_languages_in_a_theme_of_their_own() {
    let settings = repository().join("docs/theme-example/site.toml");
    let theme = example();
    let mut site = Site::real(&[
        "--config",
        settings.to_str().unwrap(),
        "--theme-dir",
        theme.path().to_str().unwrap(),
    ])
    .await;
    let mut three = draft("<b>");
    site.save("a", 0, three.clone()).await.ok();
    site.publish("a", 1, 0).await.problem(422, "DRAFT_INVALID");
    three["editions"]["ar"] = three["editions"]["en"].clone();
    three["topic"]["names"]["ar"] = json!("شاي");
    three["editions"]["ar"]["title"] = json!("الشاي الأخضر");
    three["editions"]["ar"]["markdown"] =
        json!("## الماء\n\n> استخدم ماءً ساخناً.\n\n- كوب\n\n## الوقت\n\nدقيقتان.");
    site.release("a", three).await;
    until("it is found", 20, async || {
        site.public.get("/ar/search?q=كوب").await.shows("<mark>")
    })
    .await;

    let pages = crate::discovery::crawl(&site).await;
    assert!(
        pages["/ar/articles/a"].starts_with("<!DOCTYPE html>\n<html lang=\"ar\" dir=\"rtl\">")
            && pages["/ar/articles/a"].contains("المصادر")
    );
    for text in [
        "<bdi>标题 &lt;b&gt;</bdi> · <bdi>欢迎转载。",
        "茶记</title>",
        "/static/custom.css",
        "src=\"/static/logo.svg",
        "hreflang=\"ar\"",
    ] {
        assert!(pages["/zh/articles/a"].contains(text), "{text}");
    }
    assert_eq!(
        site.public.get("/static/%2e%2e/strings.toml").await.status,
        404
    );
    let browser = Browser::start().await;
    browser
        .go(&format!("{}/ar/articles/a", site.public.base))
        .await;
    browser.audit("theme-ar").await;

    write(
        theme.path(),
        "templates/head.html",
        "<meta name=changed content=yes>",
    );
    site.restart().await;
    assert!(
        site.public.page("zh", "a").await.shows("name=changed"),
        "Redis still has the old page"
    );
}

#[test]
fn a_broken_theme_stops_start_up_with_its_file_and_line() {
    for (name, text, expected) in [
        ("templates/list.html", "a\nb\n{% if %}", "list.html:3"),
        (
            "templates/head.html",
            "a\n{{ site_name | nothing }}",
            "head.html:2",
        ),
        (
            "templates/search.html",
            "\n{% include 'nowhere.html' %}",
            "search.html:2",
        ),
        (
            "strings.toml",
            "[en]\na = ",
            "strings.toml: TOML parse error at line 2",
        ),
        ("layout.html", "", "layout.html belongs in templates/"),
    ] {
        let theme = example();
        let mut command = binary();
        write(theme.path(), name, text);
        command.current_dir(&theme).args([
            "serve",
            "--theme-dir",
            ".",
            "--listen",
            "127.0.0.1:0",
            "--admin-listen",
            "127.0.0.1:0",
            "--grpc-listen",
            "127.0.0.1:0",
        ]);
        let (code, said) = finished(command);
        assert!(code == Some(2) && said.contains(expected), "{name}: {said}");
    }
}
