//! The front matter from which VitePress, Starlight and dumi draw a home page.

use crate::{
    front_matter::FrontMatter,
    syntax::{destination, link},
};

/// Those generators allow HTML in these values, so they are not escaped.
pub fn markdown(matter: &FrontMatter, title: &str) -> String {
    let text = |key: &str| matter.text(key).map(|text| text.replace('\n', " "));
    let mut blocks = Vec::new();
    let headlines = ["hero.name", "hero.title", "hero.text"]
        .into_iter()
        .filter_map(text);
    blocks.extend(
        headlines
            .filter(|headline| headline != title)
            .map(|headline| format!("**{headline}**")),
    );
    blocks.extend(
        ["hero.tagline", "hero.description"]
            .into_iter()
            .filter_map(text),
    );
    let action = |key: &String| {
        Some(link(
            &text(&format!("{key}.text"))?,
            &text(&format!("{key}.link"))?,
        ))
    };
    let actions: Vec<_> = matter
        .items("hero.actions")
        .iter()
        .filter_map(action)
        .collect();
    blocks.extend((!actions.is_empty()).then(|| actions.join(" · ")));
    for key in matter.items("features") {
        let Some(name) = text(&format!("{key}.title")) else {
            continue;
        };
        let name = text(&format!("{key}.link")).map_or(name.clone(), |address| {
            format!("[{name}]{}", destination(&address))
        });
        let details = text(&format!("{key}.details")).or(text(&format!("{key}.description")));
        blocks.push(format!(
            "- **{name}**{}",
            details
                .map(|details| format!("<br>{details}"))
                .unwrap_or_default()
        ));
    }
    blocks.into_iter().map(|block| block + "\n\n").collect()
}
