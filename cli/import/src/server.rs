//! What the server has.

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{Annotations, Draft, Head, Site, State};
use diptych_client::{Client, send};
use diptych_proto as pb;
use diptych_wire::{FromWire, Problem};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{AT_ONCE, record::Record};

pub struct Server {
    pub site: Site,
    /// False until its store has been migrated.
    pub holds_details: bool,
}

impl Server {
    pub async fn ask(client: &Client) -> Result<Self, Problem> {
        let answer = send!(client, draft.list_locales(pb::ListLocalesRequest {}))?;
        let site = Site {
            locales: answer.locales.to_model(),
            base_url: answer.base_url,
            require_sources: answer.requires_sources,
            allow_untranslated: answer.allows_untranslated,
            ..Site::default()
        };
        Ok(Self {
            site,
            holds_details: answer.holds_details,
        })
    }
}

/// An article as the server has it. The default is one that does not exist.
#[derive(Default)]
pub struct ServerCopy {
    pub head: Head,
    pub draft: Option<Draft>,
    pub annotations: Annotations,
    pub record: Option<Record>,
    pub is_rolled_back: bool,
    pub schedule: Option<pb::Schedule>,
    pub schedule_version: Option<u32>,
}

impl From<pb::GetArticleResponse> for ServerCopy {
    fn from(found: pb::GetArticleResponse) -> Self {
        Self {
            head: Head {
                state: State::parse("state", &found.state).unwrap_or_default(),
                draft_revision: found.draft_revision,
                published_revision: found.published_revision,
                state_revision: found.state_revision,
            },
            draft: Some(found.draft.unwrap_or_default().to_model()),
            record: Record::read(&found.annotations),
            annotations: found.annotations,
            is_rolled_back: found.rolled_back,
            schedule: found.schedule,
            schedule_version: found.schedule_version,
        }
    }
}

/// The server's articles, of which only those that matter are loaded.
pub struct Inventory {
    pub summaries: Vec<pb::ArticleSummary>,
    pub copies: BTreeMap<String, ServerCopy>,
    loaded: BTreeSet<String>,
}

impl Inventory {
    pub async fn list(client: &Client) -> Result<Self, Problem> {
        let summaries = client
            .articles(pb::ListArticlesRequest {
                page_size: u32::MAX,
                ..Default::default()
            })
            .await?;
        Ok(Self {
            summaries,
            copies: BTreeMap::new(),
            loaded: BTreeSet::new(),
        })
    }

    /// Loads the articles with these slugs.
    pub async fn load(&mut self, client: &Client, slugs: &BTreeSet<String>) -> Result<(), Problem> {
        self.load_where(client, |slug| slugs.contains(slug), |_| true)
            .await
    }

    /// Loads every other article that an import brought.
    pub async fn load_imported(&mut self, client: &Client) -> Result<(), Problem> {
        self.load_where(client, |_| true, |copy| copy.record.is_some())
            .await
    }

    async fn load_where(
        &mut self,
        client: &Client,
        is_wanted: impl Fn(&str) -> bool,
        is_kept: impl Fn(&ServerCopy) -> bool,
    ) -> Result<(), Problem> {
        let slugs = self
            .summaries
            .iter()
            .map(|summary| &summary.slug)
            .filter(|slug| is_wanted(slug) && self.loaded.insert((*slug).clone()));
        let mut answers = stream::iter(slugs)
            .map(|slug| client.article(slug))
            .buffer_unordered(AT_ONCE);
        while let Some(answer) = answers.try_next().await? {
            let copy = answer.map(|found| (found.slug.clone(), ServerCopy::from(found)));
            self.copies.extend(copy.filter(|(_, copy)| is_kept(copy)));
        }
        Ok(())
    }

    pub fn records(&self) -> impl Iterator<Item = (&String, &Record)> {
        self.copies
            .iter()
            .filter_map(|(slug, copy)| Some((slug, copy.record.as_ref()?)))
    }
}
