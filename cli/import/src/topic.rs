//! The names of an imported article's topic.

use std::collections::BTreeMap;

use diptych_article::{Locale, State, Topic};
use diptych_proto as pb;

/// What other articles call each topic, by slug and locale.
#[derive(Default)]
pub struct TopicNames(BTreeMap<String, BTreeMap<String, String>>);

impl TopicNames {
    /// A published article's names come before a draft's.
    pub fn on_server(summaries: &[pb::ArticleSummary]) -> Self {
        let mut names = Self::default();
        let (published, others): (Vec<_>, Vec<_>) = summaries
            .iter()
            .partition(|summary| summary.state == State::Published.as_str());
        for topic in others
            .into_iter()
            .chain(published)
            .filter_map(|summary| summary.topic.as_ref())
        {
            names.learn(&topic.slug, &topic.names);
        }
        names
    }

    /// These come before any that it has.
    pub fn learn(&mut self, slug: &str, names: &BTreeMap<String, String>) {
        let real = names
            .clone()
            .into_iter()
            .filter(|(_, name)| name != slug && !name.is_empty());
        self.0.entry(slug.into()).or_default().extend(real);
    }

    /// Gives a topic the names that its files do not: the article's own on the server, another's, or else its slug.
    pub fn complete(&self, topic: &mut Topic, own: Option<&Topic>, locales: &[Locale]) {
        let own = own
            .filter(|own| own.slug == topic.slug)
            .map(|own| &own.names);
        for Locale { code, .. } in locales.iter().filter(|_| !topic.slug.is_empty()) {
            let known = [own, self.0.get(&topic.slug)]
                .into_iter()
                .flatten()
                .find_map(|names| names.get(code));
            topic
                .names
                .entry(code.clone())
                .or_insert_with(|| known.unwrap_or(&topic.slug).clone());
        }
    }
}
