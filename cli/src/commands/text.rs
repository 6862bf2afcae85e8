//! How answers are worded, where several commands print the same thing.

use diptych_proto as pb;
use serde_json::json;

macro_rules! transition {
    ($client:expr, $slug:expr, $done:expr) => {{
        let done = $done;
        let again = if done.replayed {
            " (by an earlier attempt)"
        } else {
            ""
        };
        let state = &done.article_state;
        let revision = done.committed_revision;
        let state_revision = done.committed_state_revision;
        let summary = format!(
            "{} is {state}{again}: published revision {revision}, state revision {state_revision}",
            $slug
        );
        $client.answer(
            &done,
            [summary]
                .into_iter()
                .chain(done.urls.values().cloned())
                .chain(
                    done.warning
                        .iter()
                        .map(|warning| format!("warning: {warning}")),
                ),
        )
    }};
}

pub(super) use transition;

pub fn how_to_publish(slug: &str, draft_revision: u32, state_revision: u32) -> String {
    format!(
        "To publish it: diptych publish {slug} --draft-revision {draft_revision} --state-revision {state_revision}"
    )
}

pub fn content(draft: Option<&pb::Draft>) -> impl Iterator<Item = String> {
    let topic = draft
        .into_iter()
        .flat_map(|draft| &draft.topic)
        .filter(|topic| !topic.slug.is_empty())
        .map(|topic| format!("Topic: {}", topic.slug));
    let editions = draft
        .into_iter()
        .flat_map(|draft| &draft.editions)
        .map(|(locale, edition)| {
            let sources: String = edition
                .sources
                .iter()
                .map(|source| format!("\nSource: {} <{}>", source.title, source.url))
                .collect();
            let details: String = edition
                .details
                .iter()
                .flat_map(set_fields)
                .map(|line| format!("\n{line}"))
                .collect();
            let markdown = edition.markdown.replace("\r\n", "\n");
            format!(
                "\n[{locale}] {}\n{}{details}{sources}\n\n{}",
                edition.title,
                edition.description,
                markdown.trim_end()
            )
        });
    let details = draft
        .into_iter()
        .flat_map(|draft| &draft.details)
        .flat_map(set_fields);
    topic.chain(details).chain(editions)
}

/// A line for each field of a message that does not have its default.
fn set_fields<T: serde::Serialize + Default>(message: &T) -> Vec<String> {
    let defaults = json!(T::default());
    let fields = json!(message);
    let set = fields
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, value)| defaults[*name] != **value);
    set.map(|(name, value)| {
        format!(
            "{name}: {}",
            value.as_str().map_or_else(|| value.to_string(), Into::into)
        )
    })
    .collect()
}

pub fn scheduled(schedule: &pb::Schedule) -> String {
    format!(
        "revision {} at {}, by {}",
        schedule.draft_revision, schedule.at, schedule.token_name
    )
}
