//! How answers are worded, where several commands print the same thing.

use std::collections::BTreeMap;

use diptych_client::describe;
use diptych_proto as pb;
use serde_json::json;

macro_rules! transition {
    ($client:expr, $slug:expr, $done:expr) => {{
        let done = $done;
        let again = $crate::commands::text::by_whom(done.replayed);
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

/// What follows the word for something that a command has done.
pub fn by_whom(replayed: bool) -> &'static str {
    if replayed {
        " (by an earlier attempt)"
    } else {
        ""
    }
}

/// What a launch has done to one article, or is to do.
pub fn launch_member(member: &pb::LaunchMember) -> Vec<String> {
    let slug = &member.slug;
    let verb = if member.withdraw {
        "withdraw"
    } else {
        "publish"
    };
    let summary = if !member.blocked_by.is_empty() {
        format!("  {slug} has blocked it: {}", member.blocked_by)
    } else if member.article_state.is_empty() {
        format!("  {slug}: {verb} revision {}", member.revision)
    } else {
        format!(
            "  {slug}: {}, published revision {}, state revision {}",
            member.article_state, member.committed_revision, member.committed_state_revision
        )
    };
    let urls = member.urls.values().map(|url| format!("    {url}"));
    let warnings = member.warnings.iter();
    let warnings = warnings.map(|warning| format!("    warning: {}", describe(warning)));
    [summary].into_iter().chain(urls).chain(warnings).collect()
}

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

/// `origin` is empty if only the admin listener serves the paths.
pub fn preview_links(expires: &str, origin: &str, paths: &BTreeMap<String, String>) -> Vec<String> {
    let heading = match origin {
        "" => format!("Until {expires}, on the admin listener:"),
        _ => format!("Until {expires}:"),
    };
    let mut lines = vec![heading];
    lines.extend(paths.values().map(|path| format!("{origin}{path}")));
    lines
}
