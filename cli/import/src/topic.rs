//! The names of an imported article's topic.

use diptych_article::{Draft, Locale, State};
use diptych_client::{Client, send};
use diptych_proto as pb;
use diptych_wire::Problem;

/// Gives the topic the names that its files do not: the article's own, another's, or else its slug.
pub async fn name_topic(
    client: &Client,
    draft: &mut Draft,
    own: Option<&Draft>,
    locales: &[Locale],
) -> Result<(), Problem> {
    let topic = &mut draft.topic;
    let mut known = own
        .map(|own| own.topic.clone())
        .filter(|own| own.slug == topic.slug)
        .unwrap_or_default()
        .names;
    for state in [State::Published.as_str(), ""] {
        if locales.iter().all(|locale| {
            topic.names.contains_key(&locale.code) || known.contains_key(&locale.code)
        }) {
            break;
        }
        let request = pb::ListArticlesRequest {
            topic: topic.slug.clone(),
            state: state.into(),
            ..Default::default()
        };
        let names = send!(client, draft.list_articles(request))?
            .articles
            .into_iter()
            .flat_map(|other| other.topic.unwrap_or_default().names);
        known = names
            .filter(|(_, name)| *name != topic.slug && !name.is_empty())
            .chain(known)
            .collect();
    }
    for Locale { code, .. } in locales {
        topic
            .names
            .entry(code.clone())
            .or_insert_with(|| known.remove(code).unwrap_or_else(|| topic.slug.clone()));
    }
    Ok(())
}
