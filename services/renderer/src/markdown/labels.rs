//! The words that the renderer itself writes into a body.

use super::Context;

/// Each key of `[site.strings]` that is for the renderer, with its text in English and in Chinese.
pub const LABELS: [(&str, &str, &str); 11] = [
    ("body_note", "Note", "说明"),
    ("body_tip", "Tip", "提示"),
    ("body_important", "Important", "重要"),
    ("body_warning", "Warning", "警告"),
    ("body_caution", "Caution", "小心"),
    ("body_tab", "Tab", "标签页"),
    ("body_details", "Details", "详情"),
    ("body_done", "Done", "已完成"),
    ("body_to_do", "To do", "未完成"),
    ("body_diagram", "Diagram", "图示"),
    ("body_embed", "Embedded content", "嵌入内容"),
];

impl Context<'_> {
    /// `name` is a key without `body_`.
    pub(super) fn label(&self, name: &str) -> String {
        let key = format!("body_{name}");
        let own = self
            .site
            .labels
            .get(&self.locale.code)
            .and_then(|labels| labels.get(&key));
        let built_in = LABELS.iter().find(|(known, ..)| *known == key);
        let built_in = built_in.map(|(_, english, chinese)| {
            if self.locale.is_chinese() {
                *chinese
            } else {
                *english
            }
        });
        own.map(String::as_str)
            .or(built_in)
            .unwrap_or_default()
            .into()
    }
}
