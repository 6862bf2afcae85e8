//! Hidden stays hidden, by rules that are not in a page's own front matter.

use super::Moved;

const PUBLIC: &str = "---\ntitle: Open\ndate: 2020-01-01\n---\nText";
const SECRET: &str = "---\ntitle: Secret\ndate: 2020-01-01\n---\nSecret";

/// The site has a public page, and none that holds the word.
async fn tells_no_secret(files: &[(&str, &str)]) {
    let moved = Moved::new(files, &[]).await;
    let sitemap = moved.site.public.get("/sitemap.xml").await.text();
    let mut pages = String::new();
    for path in diptych_tests::captures("<loc>http://[^/]*(.*?)</loc>", &sitemap) {
        pages += &moved.site.public.get(&path).await.text();
    }
    assert!(pages.contains("Open"), "{}", moved.report);
    assert!(!pages.to_lowercase().contains("secret"), "{sitemap}");
}

#[tokio::test]
async fn by_hugos_settings_and_in_an_edition_that_is_a_draft() {
    let settings = "[languages.en]\n[languages.zh]\n[frontmatter]\npublishDate = ['golive', ':default']\nexpiryDate = ['until']\n\
        [[module.mounts]]\nsource = 'content'\ntarget = 'content'\nfiles = ['! inner/**']\nexcludeFiles = ['/other/**']";
    let with = |matter: &str| format!("---\ntitle: Secret\n{matter}\n---\nSecret");
    tells_no_secret(&[
        ("hugo.toml", settings),
        ("content/a.md", PUBLIC),
        (
            "content/a.zh.md",
            &with("draft: true\nauthor: Secret\ntopic: secret\ntags: [secret]"),
        ),
        ("content/inner/a.md", SECRET),
        ("content/other/a.md", SECRET),
        ("content/#b.md", SECRET),
        ("content/c.md", &with("golive: 2099-01-01")),
        ("content/d.md", &with("until: 2001-01-01")),
        ("content/e.md", &with("x: &x { draft: true }\n<<: *x")),
    ])
    .await;
}

#[tokio::test]
async fn by_the_plugins_of_mkdocs() {
    tells_no_secret(&[
        (
            "mkdocs.yml",
            "site_name: Tea\nplugins: [meta, blog, { exclude: { regex: ['inner/.*'] } }]",
        ),
        ("docs/index.md", PUBLIC),
        ("docs/inner/a.md", SECRET),
        ("docs/blog/posts/later/.meta.yml", "draft: true"),
        ("docs/blog/posts/later/deep/a.md", SECRET),
    ])
    .await;
}

#[tokio::test]
async fn by_patterns_in_settings_that_are_programs() {
    tells_no_secret(&[
        ("docusaurus.config.js", "module.exports = { title: 'Tea', presets: [['classic', { docs: { include: ['*.md*'], exclude: ['@(b|c).md'] } }]] }"),
        ("docs/a.md", PUBLIC),
        ("docs/b.md", SECRET),
        ("docs/inner/a.md", SECRET),
    ])
    .await;
    tells_no_secret(&[
        (
            ".vitepress/config.js",
            "export default { srcExclude: process.env.CI ? ['inner/**'] : [] }",
        ),
        ("index.md", PUBLIC),
        ("inner/a.md", SECRET),
        ("b.md", "# B\n\n<div v-if=\"false\">Secret</div>"),
    ])
    .await;
    tells_no_secret(&[
        ("astro.config.mjs", "export default { integrations: [starlight({ title: 'Tea' })] }"),
        ("src/content.config.ts", "export const collections = { docs: defineCollection({ loader: glob({ pattern: ['**/*.md', '!inner/**'] }) }) }"),
        ("src/content/docs/index.md", PUBLIC),
        ("src/content/docs/inner/a.md", SECRET),
    ])
    .await;
}
