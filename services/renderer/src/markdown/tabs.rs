//! Quotes that begin with `[!TAB] Title` and follow each other are one group of tabs. Each is a radio button, its
//! label and a panel, so they switch without script, and by keyboard.

use super::{
    headings::Ids,
    tree::{Element, Node},
};

const TAB: &str = "callout callout-tab";

/// The group that is being gathered.
struct Group {
    element: Element,
    name: String,
    titles: std::collections::HashSet<String>,
}

pub fn apply(parent: &mut Element, ids: &mut Ids) {
    let mut has_tabs = false;
    for element in parent.elements() {
        has_tabs |= element.get("class") == Some(TAB);
        apply(element, ids);
    }
    if !has_tabs {
        return;
    }
    let mut open: Option<Group> = None;
    for child in std::mem::take(&mut parent.children) {
        match child {
            Node::Element(mut panel) if panel.get("class") == Some(TAB) => {
                let title = panel
                    .elements()
                    .next()
                    .map(|title| title.text())
                    .unwrap_or_default();
                // A title that comes again begins the next group.
                let ended = open.take_if(|group| group.titles.contains(&title));
                parent
                    .children
                    .extend(ended.map(|group| group.element.into()));
                let group = open.get_or_insert_with(|| Group {
                    element: Element::new("div", panel.at).with("class", "tabs"),
                    name: ids.claim("tabs"),
                    titles: Default::default(),
                });
                group.add(title, panel, ids);
            }
            Node::Text(blank) if open.is_some() && blank.trim().is_empty() => {}
            other => {
                parent
                    .children
                    .extend(open.take().map(|group| group.element.into()));
                parent.children.push(other);
            }
        }
    }
    parent
        .children
        .extend(open.map(|group| group.element.into()));
}

impl Group {
    fn add(&mut self, title: String, mut panel: Element, ids: &mut Ids) {
        let id = ids.claim("tab");
        let mut button = Element::new("input", panel.at)
            .with("type", "radio")
            .with("name", &self.name)
            .with("id", &id);
        if self.titles.is_empty() {
            button.set("checked", "");
        }
        // As text, because a link in a label would take the click.
        let label = Element::new("label", panel.at)
            .with("for", id)
            .holding(title.trim().to_owned());
        panel.children.remove(0);
        panel.set("class", "tab");
        self.element
            .children
            .extend([button.into(), label.into(), panel.into()]);
        self.titles.insert(title);
    }
}
