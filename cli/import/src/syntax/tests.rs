use proptest::prelude::*;

use super::{Feature::*, *};

const HUGO: &[Feature] = &[Shortcodes, Containers, Attributes];
const MDX: &[Feature] = &[Containers, Components, Mdx, StrictMdx];
const VITEPRESS: &[Feature] = &[Containers, Components, Vue, Attributes, Emoji];
const MKDOCS: &[Feature] = &[PyMdown, Attributes, Templates];
const HEXO: &[Feature] = &[Templates];

struct Files;

impl Surroundings for Files {
    fn variable(&self, name: &str) -> Option<String> {
        (name == "version").then(|| "1.2".into())
    }

    fn include(&self, _from: &str, typed: &str) -> Result<(String, String), String> {
        let text = match typed.rsplit('/').next().unwrap() {
            "a.py" => "secret\n# #region demo\none\n# #endregion demo\ntwo\n",
            "_part.mdx" => "Hello {props.name}\n\n:::tip\nIn\n:::\n",
            "loop.md" => "again\n\n<!--@include: loop.md-->",
            _ => return Err("is not in the folder".into()),
        };
        Ok((typed.into(), text.into()))
    }

    fn title_of(&self, _name: &str) -> Option<String> {
        Some("A post".into())
    }
}

fn run_with(features: &[Feature], anchors: Anchors, body: &str) -> Converted {
    let mappings = [
        ("lesson", "[{title|0}]({href})"),
        ("box", "> [!TIP] {title}\n> {inner}"),
    ];
    let context = Context {
        dialect: &Dialect::new(features, anchors),
        mappings: &mappings
            .map(|(name, markdown)| (name.into(), markdown.into()))
            .into(),
        surroundings: &Files,
    };
    convert(body, "page.md", 10, &context)
}

fn run(features: &[Feature], body: &str) -> Converted {
    run_with(features, Anchors::GitHub, body)
}

fn check(features: &[Feature], cases: &[(&str, &str)]) {
    let outcome = |(body, expected): &(&str, &str)| {
        let converted = run(features, body);
        let is_right = converted.markdown.trim_end() == *expected && converted.warnings.is_empty();
        (!is_right).then(|| {
            format!(
                "{body:?}\n  gave {:?} {:?}",
                converted.markdown, converted.warnings
            )
        })
    };
    let wrong: Vec<_> = cases.iter().filter_map(outcome).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn hugo() {
    check(
        HUGO,
        &[
            (
                "{{% alert title=\"注意\" color=warning %}} 小心 {{% /alert %}}后文",
                "> [!WARNING] 注意\n>\n> 小心 \n\n后文",
            ),
            (
                "    {{< tabpane >}} {{% tab \"A<\" %}}\n\n```\nx\n```\n\n    {{% /tab %}} {{< /tabpane >}}",
                "> [!TAB] A\\<\n>\n> ```\n> x\n> ```",
            ),
            (
                "{{< youtube abc >}}",
                "[YouTube](<https://www.youtube.com/watch?v=abc>)",
            ),
            (
                "<div>\n{{< figure src=\"a b.png\" alt=\"[x]\" >}}\n</div>",
                "<div>\n\n![\\[x\\]](<a b.png>)\n\n</div>",
            ),
            (
                "v{{% param version %}} [a]({{< ref \"b c.md#c\" >}})",
                "v1.2 [a](b%20c.md#c)",
            ),
            (
                "a{{% comment %}}private{{% /comment %}}b {{</* x */>}}",
                "ab `` {{< x >}} ``",
            ),
            (
                "```go {filename=\"a.go\",linenos=table}\n{{</* x */>}}\n```",
                "```go title=\"a.go\"\n{{< x >}}\n```",
            ),
            (
                "{{< cards >}}\n  {{< card link=\"a\" title=\"A\" subtitle=\"B\" >}}\n{{< /cards >}}",
                "- **[A](<a>)**<br>B",
            ),
            (
                "{{< lesson \"*One*\" href=\"/a b\" >}}\n\n{{< box title=T >}}\nx\n\ny\n{{< /box >}}",
                "[\\*One\\*](/a%20b)\n\n> [!TIP] T\n> x\n>\n> y",
            ),
            ("## A {#b .c}\n\nText\n{.note}", "## A {#b}\n\nText"),
        ],
    );
}

#[test]
fn mdx() {
    check(
        MDX,
        &[
            (
                "a\n:::tip[Hint]\nb\n\n```\nc\n```\n:::\nd",
                "a\n\n> [!TIP] Hint\n>\n> b\n>\n> ```\n> c\n> ```\n\nd",
            ),
            (
                "::::note\n:::danger\nx\n:::\n::::",
                "> [!NOTE]\n>\n> > [!CAUTION]\n> >\n> > x",
            ),
            (
                "1. a\n\n   :::info\n   b\n   :::\n2. c",
                "1. a\n\n   > [!NOTE]\n   >\n   > b\n\n2. c",
            ),
            (
                "import {\n  Tabs,\n} from 'x';\n\n<Tabs>\n\t<TabItem label=\"A\">\n\t\t```sh\n\t\t<B />\n\t\t```\n\t</TabItem>\n</Tabs>",
                "> [!TAB] A\n>\n> ```sh\n> <B />\n> ```",
            ),
            ("a {/* private\n\nnote */}b{' '}c", "a b c"),
            (
                "import p from './p.png';\n\n<img src={p} style={{ a: '}' }} alt='\"' /> <img src={require('./q.png').default} />",
                "<img src=\"./p.png\" alt=\"&quot;\"> <img src=\"./q.png\">",
            ),
            (
                "import Part from './_part.mdx';\n\n<Part name=\"you\" />",
                "Hello you\n\n> [!TIP]\n>\n> In",
            ),
            (
                "import a from '!!raw-loader!./a.py';\n\n<CodeBlock language=\"py\">{a}</CodeBlock>",
                "```py\nsecret\none\ntwo\n```",
            ),
            (
                "export const c = `a\n\nb`;\n\n<Code code={c} lang=\"js\" />",
                "```js\na\n\nb\n```",
            ),
            (
                "<div>\n      **a**\n</div>\n\n    b",
                "<div>\n\n**a**\n\n</div>\n\nb",
            ),
            (
                "## A {/* #b */}\n\nimport taxes are high, $x_{1}$",
                "## A {#b}\n\nimport taxes are high, $x_{1}$",
            ),
        ],
    );
}

#[test]
fn vitepress() {
    check(
        VITEPRESS,
        &[
            (
                "::: code-group\n```js{1} [a.js]\nx // [!code focus]\n```\n<<< @/a.py#demo\n:::",
                "> [!TAB] a.js\n>\n> ```js\n> x\n> ```\n\n> [!TAB] a.py\n>\n> ```py\n> one\n> ```",
            ),
            (
                "<script setup>\nimport A from 'a'\n</script>\n\n[[toc]]\n\n{{ $frontmatter.version }} :tada: <Badge text=\"new\" />",
                "1.2 🎉 <small>new</small>",
            ),
            (
                "::: details More\nx\n:::",
                "<details><summary>More</summary>\n\nx\n\n</details>",
            ),
            ("[a](b){target=\"_blank\"} and {a=b}", "[a](b) and {a=b}"),
        ],
    );
}

#[test]
fn mkdocs() {
    check(
        MKDOCS,
        &[
            (
                "!!! warning \"Hot\"\n    a\n\n    === \"B\"\n        ```\n        !!! c\n        ```\n\nd",
                "> [!WARNING] Hot\n>\n> a\n>\n> > [!TAB] B\n> >\n> > ```\n> > !!! c\n> > ```\n\nd",
            ),
            (
                "//// tab | A\n\n/// admonition | T\n    type: tip\n\nx\n\n///\n\n////",
                "> [!TAB] A\n>\n> > [!TIP] T\n> >\n> > x",
            ),
            (
                "??? note\n    x",
                "<details><summary>note</summary>\n\nx\n\n</details>",
            ),
            (
                "``` py\n--8<-- \"a.py:5:5\"\n```\n\n{* a.py ln[3] hl[1] *}",
                "```py\ntwo\n```\n\n```py\none\n```",
            ),
            (
                "++ctrl+c++ ==a== x==y :material-check:{ .big }\n\n*[A]: B",
                "<kbd>Ctrl</kbd>+<kbd>C</kbd> <mark>a</mark> x==y",
            ),
            (
                "{% raw %}\n\n```\n{{ a }}\n```\n\n{% endraw %}",
                "```\n{{ a }}\n```",
            ),
        ],
    );
}

#[test]
fn a_containers_title_is_markdown_with_the_dialects_marks() {
    check(
        &[PyMdown, Attributes, Emoji],
        &[
            (
                "=== \":octicons-file-16: `a_b.css`\"\n    x",
                "> [!TAB] `a_b.css`\n>\n> x",
            ),
            (
                "=== \":simple-linux:\"\n    x",
                "> [!TAB] simple linux\n>\n> x",
            ),
            (
                "!!! tip \"#1 :tada: ++esc++\"\n    x",
                "> [!TIP] #1 🎉 <kbd>Esc</kbd>\n>\n> x",
            ),
            (
                "??? note \"1. Add `<a>` & **b** #\"\n    x",
                "<details><summary>1. Add <code>&lt;a&gt;</code> &amp; <strong>b</strong> #</summary>\n\nx\n\n</details>",
            ),
        ],
    );
    check(
        MDX,
        &[(
            "<TabItem label=\"a_b `c_d` `\">\n\nx\n\n</TabItem>",
            "> [!TAB] a\\_b `c_d` \\`\n>\n> x",
        )],
    );
}

#[test]
fn attributes_need_no_value_and_a_comment_hides_no_markdown() {
    check(
        MKDOCS,
        &[
            ("[a](b){ data-preview } {c}", "[a](b) {c}"),
            ("## A { data-toc-label=\"B\" }", "## A"),
            ("A set { download }", "A set { download }"),
            ("<!-- a --> <!-- b --> __c__", "__c__"),
            ("- <!-- a --> *b*", "- *b*"),
            (
                "a <!-- b --> c\n\n<!-- d -->",
                "a <!-- b --> c\n\n<!-- d -->",
            ),
        ],
    );
}

#[test]
fn a_reference_without_a_definition_is_unlinked_where_the_old_site_looked_it_up() {
    let others = "[e][f] [f][] list[row][column] 数组[i][j] [1][2] `[g][h]` \\[k\\]\\[l\\] a[^m][^n]\n\n[f]: /f\n";
    let body = format!("见[`A`][tea.A]，[two\nlines][bb]\n[`tea.C`][] [dd][]\n\n{others}");
    let warnings = |converted: &Converted| {
        let all = converted.warnings.iter();
        Vec::from_iter(all.map(|warning| (warning.line, warning.loss)))
    };

    let unlinked = run(&[CrossReferences], &body);
    assert_eq!(
        unlinked.markdown,
        format!("见`A`，two\nlines\n`tea.C` dd\n\n{others}")
    );
    assert_eq!(
        warnings(&unlinked),
        [10, 10, 12, 12].map(|line| (line, Loss::Link))
    );
    assert!(unlinked.warnings[2].message.contains("to `tea.C`;"));

    let shown = run(&[], &body);
    assert_eq!(shown.markdown, body);
    assert_eq!(warnings(&shown), []);
}

#[test]
fn hexo() {
    check(
        HEXO,
        &[
            (
                "{% note warn On a Mac %}\nx\n{% endnote %}",
                "> [!WARNING] On a Mac\n>\n> x",
            ),
            (
                "{% codeblock a.c lang:c %}\n{{ x }}\n{% endcodeblock %}",
                "```c title=\"a.c\"\n{{ x }}\n```",
            ),
            (
                "{% post_link a-post %} {% asset_img a.png A cup %}",
                "[A post](<a-post>) ![A cup](<a.png>)",
            ),
            (
                "{% blockquote Lu Yu %}\nx\n{% endblockquote %}",
                "> x\n>\n> — Lu Yu",
            ),
            (
                "{% tabs t %}\n<!-- tab A@icon -->\nx\n<!-- endtab -->\n{% endtabs %}",
                "> [!TAB] A\n>\n> x",
            ),
        ],
    );
}

#[test]
fn code_and_comments_stay_as_written() {
    let body = "`{{< a >}}` and a:::\n\n```\n{{% param version %}}\n:::tip\n:::\n```\n\n    {{< youtube x >}}\n\n<!-- {{< a >}} -->";
    check(HUGO, &[(body, body)]);
}

#[test]
fn whatever_is_lost_or_left_is_named_with_its_line() {
    let lost = |features, body| {
        let converted = run(features, body);
        (
            converted.markdown,
            converted
                .warnings
                .iter()
                .map(|warning| (warning.line, warning.loss))
                .collect::<Vec<_>>(),
        )
    };
    assert_eq!(
        lost(
            HUGO,
            "{{< odd x=1 >}}inner{{< /odd >}}\n{{% param other %}}!\n\n{% a %} \\*\\*甲：\\*\\*乙"
        ),
        (
            "inner\n!\n\n{% a %} \\*\\*甲：\\*\\*乙\n".into(),
            vec![(10, Loss::Unknown), (11, Loss::Missing), (13, Loss::Shown)]
        )
    );
    assert_eq!(
        lost(
            MKDOCS,
            "{% if internal %}private{% endif %}\n\n{* gone.py *}"
        ),
        (
            "`gone.py`\n".into(),
            vec![(10, Loss::Missing), (12, Loss::Missing)]
        )
    );
    assert_eq!(
        lost(MKDOCS, ":   a definition without a term").1,
        [(10, Loss::Shown)]
    );
    assert_eq!(
        lost(VITEPRESS, "\n<!--@include: loop.md-->\n<<< a.py#other"),
        (
            "again\n\n`a.py`\n".into(),
            vec![(11, Loss::Missing), (12, Loss::Missing)]
        )
    );
    assert_eq!(
        run(HUGO, "{{% hugo-encryptor \"a\" %}}b{{% /hugo-encryptor %}}")
            .lock
            .as_deref(),
        Some("hugo-encryptor")
    );
}

#[test]
fn headings_keep_their_old_ids() {
    let body = "## 1. Café & `a_b`\n\n## 安装\n\n## Plain\n\n## Plain\n\n## Own {#mine}";
    for (anchors, expected) in [
        (Anchors::GitHub, "mine"),
        (Anchors::VitePress, "\\_1-cafe-a-b plain-1 mine"),
        (Anchors::PythonAscii, "1-cafe-a\\_b \\_1 plain\\_1 mine"),
        (Anchors::Hexo, "1-Cafe-a-b Plain Plain-1 mine"),
    ] {
        let markdown = run_with(&[], anchors, body).markdown;
        let ids: Vec<_> = regex::regex!(r"\{#(.*)\}")
            .captures_iter(&markdown)
            .map(|id| id[1].to_owned())
            .collect();
        assert_eq!(ids.join(" "), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_word_is_lost(features in prop::sample::select(vec![HUGO, &MDX[..3], MKDOCS, &[Breaks, DefinitionLists]]), parts in prop::collection::vec(prop::sample::select(&[
        "{{% alert %}}", "{{% /alert %}}", "{{< tab a >}}", "{{< /tab >}}", "{{< x1 >}}", "{{< /x1 >}}", "\n:::tip\n", "\n:::\n",
        "\n!!! tip\n", "\n/// tip\n", "\n///\n", "<Tabs>", "</Tabs>", "<div>", "</div>", "\n", "\n\n", "    ", "\t", "- ", "\n: ", "\n```\n", "`", "茶", "茶",
    ][..]), 0..40)) {
        let body = parts.concat();
        let converted = run(features, &body);
        prop_assert_eq!(converted.markdown.matches('茶').count(), body.matches('茶').count());
        prop_assert_eq!(converted.lines.len(), converted.markdown.lines().count());
    }
}

#[test]
fn paragraphs_are_read_as_the_generator_reads_them() {
    check(
        &[Templates, Breaks],
        &[(
            "一\n二\n\n- a\n  b\n\n```\nx\ny\n```",
            "一  \n二\n\n- a  \n  b\n\n```\nx\ny\n```",
        )],
    );
    check(
        &[DefinitionLists],
        &[
            (
                "术语\n: 一\n: 二\n\n    more",
                "<strong>术语</strong>\n- 一\n- 二\n\n    more",
            ),
            ("a\n:smile: b\nc: d", "a\n:smile: b\nc: d"),
        ],
    );
    check(
        &[PyMdown, Attributes, Subscripts, Superscripts],
        &[
            (
                "-   :material-clock:{ .lg } __A__\n\n    b",
                "-   __A__\n\n    b",
            ),
            ("##Tea\n\n    #include", "## Tea\n\n    #include"),
            (
                "H~2~O x^2^ ~~a~~ $x^2+y^2$ `#!python a`",
                "H<sub>2</sub>O x<sup>2</sup> ~~a~~ $x^2+y^2$ `a`",
            ),
        ],
    );
}

#[test]
fn the_tags_of_hexos_themes_keep_their_words_and_comments_go() {
    check(
        HEXO,
        &[
            ("a{#secret#}b{#\nsecret\n#}c{#- secret -#}", "abc"),
            ("## A {#a}\n\nb {# c #}", "## A {#a}\n\nb"),
            (
                "{% btn https://e.org/, 官网, home %}",
                "[官网](<https://e.org/>)",
            ),
            (
                "{% label 文字 blue %} {% label info@茶 %}",
                "<mark>文字</mark> <mark>茶</mark>",
            ),
        ],
    );
    for (body, expected) in [
        (
            "{% note blue 'fas fa-bullhorn' simple %}\na\n{% endnote %}",
            "[!NOTE]\n",
        ),
        ("{% note warning flat %}\na\n{% endnote %}", "[!WARNING]\n"),
        ("{% fold info @标题 %}\na\n{% endfold %}", "<summary>标题<"),
        (
            "{% hideToggle 点我 %}\na\n{% endhideToggle %}",
            "<summary>点我<",
        ),
    ] {
        let markdown = run(HEXO, body).markdown;
        assert!(markdown.contains(expected), "{markdown:?}");
    }
}

#[test]
fn hugos_shortcodes_in_code_are_shown_as_hugo_showed_them() {
    let features = [Shortcodes, ShortcodesInCode];
    check(
        &features,
        &[
            ("`{{</* a b */>}}`", "`{{< a b >}}`"),
            ("`v{{< param \"version\" >}}`", "`v1.2`"),
            ("```\n{{% param version %}}\n```", "```\n1.2\n```"),
            ("`{{</* param version */>}}`", "`{{< param version >}}`"),
            (
                "{{< highlight sh >}}\n` <!-- {{</* a */>}}\n{{< /highlight >}}\nb `c` <!-- d -->",
                "```sh\n` <!-- {{< a >}}\n```\n\nb `c` <!-- d -->",
            ),
        ],
    );
    let unexpanded = "a\n\n```\n{{% readfile \"b\" %}}\n```\n";
    let converted = run(&features, unexpanded);
    assert_eq!(converted.markdown, unexpanded);
    let warnings = converted.warnings.iter().map(|one| (one.line, one.loss));
    assert_eq!(Vec::from_iter(warnings), [(12, Loss::Shown)]);
    let highlighted = "{{< highlight sh >}}\n{{% readfile \"b\" %}}\n{{< /highlight >}}";
    assert_eq!(run(&features, highlighted).warnings[0].loss, Loss::Shown);
    // Elsewhere a page about Hugo may quote one.
    check(
        HUGO,
        &[("`{{< param version >}}`", "`{{< param version >}}`")],
    );
}

#[test]
fn known_tags_keep_what_readers_saw_of_their_arguments() {
    check(
        HUGO,
        &[
            (
                "{{< alert context=danger text=\"Back *up*\" />}}",
                "> [!CAUTION]\n>\n> Back *up*",
            ),
            (
                "{{< alert \"Not as root\" >}}",
                "> [!NOTE]\n>\n> Not as root",
            ),
            (
                "{{< figure src=a link=b title=T caption=C attr=Ann attrlink=c >}}",
                "[![C](<a>)](<b>) T C [Ann](<c>)",
            ),
            ("{{< img src=a >}}Cup{{< /img >}}", "![](<a>) Cup"),
            ("{{< step title=Boil >}}\na\n{{< /step >}}", "**Boil**\n\na"),
            ("{{< button \"/a\" \"Get\" >}}", "[Get](</a>)"),
            ("{{< card title=T content=B >}}", "- **T**<br>B"),
            ("{{< tweet Ann 12 >}}", "[X](<https://x.com/i/status/12>)"),
            (
                "{{< tabs items=\"A, B\" >}}\n{{< tab >}}a{{< /tab >}}\n{{< tab >}}b{{< /tab >}}\n{{< /tabs >}}",
                "> [!TAB] A\n>\n> a\n\n> [!TAB] B\n>\n> b",
            ),
            (
                "{{< tabpane lang=html >}}\n{{< tab A >}}\n<div></div>\n{{< /tab >}}\n{{< /tabpane >}}",
                "> [!TAB] A\n>\n> ```html\n> <div></div>\n> ```",
            ),
        ],
    );
    check(
        &[Templates, BareTitles],
        &[
            ("{% post_link a 第 2 章 false %}", "[第 2 章](<a>)"),
            ("{% img /a.png 10 20 Top 10 %}", "![Top 10](</a.png>)"),
            ("```js a.js\nb\n```", "```js title=\"a.js\"\nb\n```"),
            ("```js line_number:false\nb\n```", "```js\nb\n```"),
            (
                "{% hideToggle 甲,#fff,#000 %}\na\n{% endhideToggle %}",
                "<details><summary>甲</summary>\n\na\n\n</details>",
            ),
        ],
    );
    check(
        MKDOCS,
        &[
            ("!!! example\n    a", "> [!NOTE] Example\n>\n> a"),
            (
                "??? note \"[a][b]\"\n    c",
                "<details><summary>\n\n[a][b]\n\n</summary>\n\nc\n\n</details>",
            ),
        ],
    );
    let computed = run(MDX, "<a href={url}>b</a>");
    assert_eq!(computed.markdown, "<a>b</a>\n");
    assert_eq!(computed.warnings[0].loss, Loss::Link);
}

#[test]
fn what_only_looks_like_syntax_stays() {
    for (features, body) in [
        (HUGO, "Begin with <!-- and\n\nmore\n\n```\n<!-- a -->\n```"),
        (HUGO, "Paste this:\n\n    <div id=\"a\"></div>"),
        (VITEPRESS, "<span v-pre>{{ version }}</span>"),
    ] {
        assert_eq!(run(features, body).markdown.trim_end(), body);
    }
    let unread = run(VITEPRESS, "::: v-pre\n{{ version }}\n:::\n\n{{ version }}");
    assert_eq!(unread.markdown, "{{ version }}\n\n1.2\n");
}

#[test]
fn tabs_take_their_labels_from_the_list_around_them() {
    let tabs = "<Tabs values={[{label: '苹果', value: 'a'}]}>\n<TabItem value=\"a\">\nb\n</TabItem>\n</Tabs>";
    assert!(run(MDX, tabs).markdown.contains("[!TAB] 苹果"));
}
