use crate::{
    Occurrences, Positions, Query, Stemmer, each_token, offset_of,
    titles::{self, TitleQuery},
};

/// The text with each mark in brackets. `None` if it is no match.
fn marked(text: &str, query: &Query) -> Option<String> {
    let found = Occurrences::new(text, query, &Stemmer::new("en"));
    let mut shown = text.to_owned();
    for mark in found.marks().into_iter().rev() {
        shown.insert(mark.end, ']');
        shown.insert(mark.start, '[');
    }
    found.matches(query).then_some(shown)
}

fn exact(text: &str, query: &str) -> Option<String> {
    marked(text, &Query::exact(query, &Stemmer::new("en")))
}

fn approximate(text: &str, query: &str) -> Option<String> {
    marked(text, &Query::approximate(query, &Stemmer::new("en"))?)
}

/// A query, and a text with what it marks there.
const FOUND: &[(&str, &str)] = &[
    ("源码", "阅读[源码]，而不是源头的代码"),
    ("数据库", "[数据库]里的数据在仓库"),
    ("服务网格", "网格和[服务网格]"),
    ("茶", "绿[茶]和红[茶]"),
    ("哈哈哈", "[哈哈哈哈]，哈哈"),
    ("開通", "如何[开通]账户"),
    ("关闭", "如何[關閉]帳戶"),
    ("账户", "如何關閉[帳戶]"),
    ("帳戶", "[账户]或[帐户]"),
    ("接著", "[接着]做"),
    ("接着", "[接著]說"),
    ("泄漏", "[洩漏]"),
    ("𫝈", "[㑮]"),
    ("葛城", "[葛\u{e0100}城]"),
    ("ガス", "[ｶﾞｽ]"),
    ("cafe", "[café], [cafe\u{301}], [CAFÉ]"),
    ("Café", "[cafe]"),
    ("strasse", "[Straße]"),
    ("ｋｕｂｅｒｎｅｔｅｓ部署", "用[Kubernetes部署]"),
    ("api", "[ＡＰＩ]"),
    ("vue", "使用[Vue]3组件"),
    ("vue3", "[Vue3], [Vue 3], Vue 2"),
    ("case", "camel[Case], snake_[case]"),
    ("server", "HTTP[Server]"),
    ("RawTransaction", "eth_send[RawTransaction]"),
    ("rawtransaction", "eth_send[RawTransaction]"),
    ("eth_sendRaw", "[eth_sendRaw]Transaction"),
    ("transactions", "sendRaw[Transaction]"),
    ("snakeCase", "[snake_case]"),
    ("nodejs", "[Node.js]"),
    ("node.js", "[NodeJS], [node.js], a node"),
    ("handoff", "[hand-off]"),
    ("hand-off", "[handoff], [hand off]"),
    ("1.2", "v[1.2].3"),
    ("C++", "学习[C++]17、C#和C"),
    ("ｃ＃", "学习C++、[C#]和C"),
    ("c", "C++、C#、维生素[C]、80 °[C]、cat"),
    ("kube", "[Kube]rnetes"),
    ("resum", "[résumés]"),
    ("BREWS", "[brewing], [brew]"),
    ("\"brewed\" -(tea*)", "[brewing] [tea]"),
];

const NOT_FOUND: &[(&str, &str)] = &[
    ("源码", "源头的代码"),
    ("源码", "资源，码头"),
    ("源码", "资源 码头"),
    ("源码", "资源\n码头"),
    ("数据库", "数据和据库"),
    ("服务网格", "服务 网格"),
    ("服务网格", "服务x网格"),
    ("着的", "显著的"),
    ("帐户", "账户"),
    ("什么", "什幺"),
    ("カス", "ガス"),
    ("C++", "C#、维生素C、80 °C"),
    ("C#", "C++ c#anchor"),
    ("12", "1.2"),
    ("1.2", "12"),
    ("404", "4040"),
    ("note", "not_exist"),
    ("go", "good"),
    ("netes", "Kubernetes"),
    ("ls", "URLs"),
    ("tea 绿", "tea"),
];

#[test]
fn a_query_marks_what_it_asks_for_and_nothing_else() {
    for (query, shown) in FOUND {
        let text = shown.replace(['[', ']'], "");
        assert_eq!(exact(&text, query).as_deref(), Some(*shown), "{query}");
    }
    for (query, text) in NOT_FOUND {
        assert_eq!(exact(text, query), None, "{query}");
    }
}

#[test]
fn only_a_long_run_is_taken_apart_and_never_into_single_characters() {
    for (query, text, shown) in [
        ("服务网格", "网格里的服务", Some("[网格]里的[服务]")),
        ("服務網格", "网格里的服务", Some("[网格]里的[服务]")),
        ("服务网格", "服务的网络格式", None),
        ("数据库连接", "连接到数据库", Some("[连接]到[数据库]")),
        ("数据库连接", "连接仓库的数据", None),
        ("数据库", "仓库的数据", None),
        ("hand-off", "off by hand", Some("[off] by [hand]")),
    ] {
        assert_eq!(approximate(text, query).as_deref(), shown, "{query}");
    }
}

#[test]
fn a_position_leads_back_to_its_place() {
    let text = "，使用 Node.js 和Ｃ＃。\nﬁne 绿茶";
    each_token(text, &Stemmer::new("en"), |token| {
        assert_eq!(offset_of(text, token.position), token.source.start);
    });
}

#[test]
fn a_title_is_found_by_the_same_rules_and_has_every_key_of_its_query() {
    let typing = [("g", "Green Tea"), ("Telemetry", "OpenTelemetry")];
    for (query, title) in FOUND.iter().chain(&typing) {
        let title = title.replace(['[', ']'], "");
        let asked = TitleQuery::new(query);
        let keys = titles::keys([title.as_str()]);
        assert!(asked.matches([title.as_str()]), "{query}");
        assert!(asked.keys().iter().all(|key| keys.contains(key)), "{query}");
    }
    assert!(!TitleQuery::new("数据库").matches(["数据和据库"]));
    assert!(!TitleQuery::new("绿茶").matches(["绿", "茶"]));
}

#[test]
fn a_title_keeps_the_keys_that_format_1_looks_for() {
    let keys = titles::keys(["關閉 Café internationalisation C++"]);
    for key in ["關", "關閉", "閉", "café", "internationa", "c"] {
        assert!(keys.contains(key), "{key}");
    }
}

#[test]
fn no_character_breaks_a_query_or_a_text() {
    let all = ('\0'..='\u{33ff}').chain('\u{f900}'..='\u{ffff}');
    for c in all {
        let text = format!("{c}a{c}茶{c}");
        let query = format!("a{c}");
        exact(&text, &query);
        exact(&text, &text).unwrap_or_else(|| panic!("{c:?} does not find itself"));
        each_token(&text, &Stemmer::new("en"), |token| {
            assert!(!token.term.contains(char::is_whitespace), "{c:?}");
        });
    }
}
