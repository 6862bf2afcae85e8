use proptest::prelude::*;

use super::*;

fn run(body: &str) -> Converted {
    convert(body, 10, &|name| (name == "version").then_some("1.2"))
}

#[test]
fn each_family_becomes_markdown() {
    for (body, expected) in [
        (
            "{{% alert title=\"注意\" color=warning %}} 小心 {{% /alert %}}后文",
            "> [!WARNING] 注意\n>\n> 小心 \n\n后文\n",
        ),
        (
            "a\n:::tip[Hint]\nb\n\n```\nc\n```\n:::\nd",
            "a\n\n> [!TIP] Hint\n>\n> b\n>\n> ```\n> c\n> ```\n\nd\n",
        ),
        (
            "::::note\n:::danger\nx\n:::\n::::",
            "> [!NOTE]\n>\n> > [!CAUTION]\n> >\n> > x\n",
        ),
        (
            "1. a\n\n   :::info\n   b\n   :::\n2. c",
            "1. a\n\n   > [!NOTE]\n   >\n   > b\n\n2. c\n",
        ),
        (
            "    {{< tabpane >}} {{% tab \"A<\" %}}\n\n```\nx\n```\n\n    {{% /tab %}} {{< /tabpane >}}",
            "<details open><summary>A&lt;</summary>\n\n```\nx\n```\n\n</details>\n",
        ),
        (
            "import Tabs from '@theme/Tabs';\n\n<Tabs>\n  <TabItem value=\"a\" label=\"A\">\n    x\n  </TabItem>\n</Tabs>",
            "<details open><summary>A</summary>\n\nx\n\n</details>\n",
        ),
        (
            "{{< youtube abc >}}",
            "[YouTube](<https://www.youtube.com/watch?v=abc>)\n",
        ),
        (
            "{{< figure src=\"a b.png\" alt=\"[x]\" >}}",
            "![\\[x\\]](<a b.png>)\n",
        ),
        (
            "v{{% param version %}} [a]({{< ref \"b.md#c\" >}})",
            "v1.2 [a](b.md#c)\n",
        ),
        (
            "a{{% comment %}}private{{% /comment %}}b {{</* x */>}}",
            "ab `` {{< x >}} ``\n",
        ),
    ] {
        let converted = run(body);
        assert_eq!(
            (converted.markdown.as_str(), converted.warnings),
            (expected, vec![]),
            "{body}"
        );
    }
}

#[test]
fn code_stays_as_written() {
    let body = "`{{< a >}}` and a:::\n\n```\n{{% param version %}}\n:::tip\n:::\n```\n\n    {{< youtube x >}}\n";
    assert_eq!(run(body).markdown, body);
}

#[test]
fn an_unknown_shortcode_keeps_its_text_and_names_its_line() {
    let converted = run(":::tip\na\n:::\n{{< card x=1 >}}inner{{< /card >}}\n{{% param other %}}!");
    assert!(
        converted.markdown.ends_with("\ninner\n!\n"),
        "{}",
        converted.markdown
    );
    assert_eq!(
        converted
            .warnings
            .iter()
            .map(|(line, _)| *line)
            .collect::<Vec<_>>(),
        [13, 14]
    );
    assert_eq!(converted.lines[converted.lines.len() - 2..], [13, 14]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_word_is_lost(parts in prop::collection::vec(prop::sample::select(&[
        "{{% alert %}}", "{{% /alert %}}", "{{< tab a >}}", "{{< /tab >}}", "{{< x1 >}}", "{{< /x1 >}}", "\n:::tip\n", "\n:::\n",
        "\n", "\n\n", "    ", "```", "`", "茶", "茶", "{{", ">}}",
    ][..]), 0..40)) {
        let body = parts.concat();
        let converted = run(&body);
        prop_assert_eq!(converted.markdown.matches('茶').count(), body.matches('茶').count());
        prop_assert_eq!(converted.lines.len(), converted.markdown.lines().count());
    }
}
