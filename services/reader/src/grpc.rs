//! Translates between the API's messages and the store's published queries.

use diptych_article::{
    Digest, Failure, PublicId, Slug, State, Topic, Violation, alias_key, limits, paging::PageSize,
    validate,
};
use diptych_proto::{self as pb, reader_service_server::ReaderService, resolve_request::By};
use diptych_store::{Dates, ListQuery, PublicEdition, PublishedSummary};
use diptych_wire::{Reply, ToWire, optional, reply, required};
use tonic::Request;

use crate::{Reader, search::Results, sitemap::Sitemap};

impl Reader {
    fn locale(&self, code: &str) -> Result<&str, Violation> {
        let locale = if code.is_empty() {
            Some(self.site.default_locale())
        } else {
            self.site.locale(code)
        };
        locale
            .map(|locale| locale.code.as_str())
            .ok_or_else(|| validate::unknown_locale("locale", &self.site))
    }

    async fn topic(&self, locale: &str, slug: &Slug) -> Result<Topic, Failure> {
        let next = self.published.topics(locale, slug.as_str(), 1).await?.pop();
        next.filter(|topic| topic.slug == slug.as_str())
            .ok_or(Failure::NotFound("topic"))
    }

    /// The one place where a date becomes public.
    fn date(&self, stored: &str) -> Option<String> {
        self.site
            .dates
            .then(|| format!("{}Z", stored.split('.').next().unwrap_or_default()))
    }

    fn dates(&self, dates: &Dates) -> Option<pb::Dates> {
        Some(pb::Dates {
            published: self.date(&dates.published)?,
            updated: self.date(&dates.updated)?,
        })
    }

    fn edition(
        &self,
        PublicEdition {
            slug,
            state_revision,
            live,
        }: PublicEdition,
    ) -> pb::GetPublishedResponse {
        let state = if live.is_some() {
            State::Published
        } else {
            State::Unpublished
        }
        .as_str()
        .into();
        let without_content = pb::GetPublishedResponse {
            slug: slug.to_string(),
            state,
            state_revision,
            ..Default::default()
        };
        let Some(live) = live else {
            return without_content;
        };
        pb::GetPublishedResponse {
            topic: Some(live.topic.to_wire()),
            title: live.title,
            description: live.description,
            body: Some(live.body.to_wire()),
            sources: live.sources.to_wire(),
            locales: live.locales,
            dates: self.dates(&live.dates),
            ..without_content
        }
    }

    fn summary(
        &self,
        PublishedSummary {
            slug,
            topic,
            title,
            description,
            reading_minutes,
            dates,
        }: PublishedSummary,
    ) -> pb::PublishedSummary {
        pb::PublishedSummary {
            slug: slug.to_string(),
            topic: Some(topic.to_wire()),
            title,
            description,
            reading_minutes,
            dates: self.dates(&dates),
        }
    }
}

#[tonic::async_trait]
impl ReaderService for Reader {
    async fn get_published(
        &self,
        request: Request<pb::GetPublishedRequest>,
    ) -> Reply<pb::GetPublishedResponse> {
        reply(async {
            let request = request.into_inner();
            let slug = Slug::parse("slug", &request.slug)?;
            let found = self
                .published
                .editions(vec![slug], self.locale(&request.locale)?)
                .await?
                .pop();
            let edition = self.edition(found.ok_or(Failure::NotFound("article"))?);
            Ok(pb::GetPublishedResponse {
                store_id: self.published.store_id().await?,
                ..edition
            })
        })
        .await
    }

    async fn list_published(
        &self,
        request: Request<pb::ListPublishedRequest>,
    ) -> Reply<pb::ListPublishedResponse> {
        reply(async {
            let request = request.into_inner();
            let size = PageSize::new(request.page_size);
            let query = ListQuery {
                locale: self.locale(&request.locale)?.into(),
                topic: optional("topic", &request.topic, Slug::parse)?,
                after: optional("pageToken", &request.page_token, Slug::parse)?,
                limit: size.to_fetch(),
            };
            let topic = match &query.topic {
                Some(slug) => Some(self.topic(&query.locale, slug).await?.to_wire()),
                None => None,
            };
            let found = self
                .published
                .list(query)
                .await?
                .ok_or(Failure::NotFound("page"))?;
            let (page, next_page_token) = size.cut(found, |last| last.slug.to_string());
            Ok(pb::ListPublishedResponse {
                articles: page
                    .into_iter()
                    .map(|article| self.summary(article))
                    .collect(),
                next_page_token,
                topic,
            })
        })
        .await
    }

    async fn search(&self, request: Request<pb::SearchRequest>) -> Reply<pb::SearchResponse> {
        reply(async {
            let request = request.into_inner();
            limits::QUERY.check("query", request.query.chars().count())?;
            let offset = |field: &str, text: &str| {
                text.parse::<u16>()
                    .map_err(|_| Violation::new(field, "malformed", "is not one of ours"))
            };
            let start =
                usize::from(optional("pageToken", &request.page_token, offset)?.unwrap_or(0));
            let end = start
                + if request.page_size == 0 {
                    10
                } else {
                    request.page_size.min(50) as usize
                };
            let Results { hits, has_more } = self
                .search
                .find(self.locale(&request.locale)?, request.query, start..end)
                .await?;
            let results = hits.into_iter().map(|hit| pb::SearchResult {
                article: Some(self.summary(hit.article)),
                excerpt: hit
                    .excerpt
                    .into_iter()
                    .map(|part| pb::Excerpt {
                        text: part.text,
                        marked: part.marked,
                    })
                    .collect(),
            });
            Ok(pb::SearchResponse {
                results: results.collect(),
                next_page_token: if has_more {
                    end.to_string()
                } else {
                    String::new()
                },
            })
        })
        .await
    }

    async fn list_topics(
        &self,
        request: Request<pb::ListTopicsRequest>,
    ) -> Reply<pb::ListTopicsResponse> {
        reply(async {
            let request = request.into_inner();
            let size = PageSize::new(request.page_size);
            let after = optional("pageToken", &request.page_token, Slug::parse)?;
            // A space sorts before every character of a slug.
            let from = after.map(|slug| format!("{slug} ")).unwrap_or_default();
            let found = self
                .published
                .topics(self.locale(&request.locale)?, &from, size.to_fetch())
                .await?;
            let (topics, next_page_token) = size.cut(found, |last| last.slug.clone());
            Ok(pb::ListTopicsResponse {
                topics: topics.to_wire(),
                next_page_token,
            })
        })
        .await
    }

    async fn get_sitemap(
        &self,
        request: Request<pb::GetSitemapRequest>,
    ) -> Reply<pb::GetSitemapResponse> {
        reply(async {
            let Sitemap { parts, entries } = self
                .sitemap(request.get_ref().part, request.get_ref().parts)
                .await?;
            let entries = entries.into_iter().map(|at| pb::SitemapEntry {
                slug: at.slug.to_string(),
                locales: at.locales,
                updated: self.date(&at.updated),
            });
            Ok(pb::GetSitemapResponse {
                parts,
                entries: entries.collect(),
            })
        })
        .await
    }

    async fn resolve(&self, request: Request<pb::ResolveRequest>) -> Reply<pb::ResolveResponse> {
        reply(async {
            let found = match required("alias", request.into_inner().by)? {
                By::Alias(path) => self.published.by_alias(alias_key(&path)).await?,
                By::PublicId(id) => {
                    let id = PublicId::parse("publicId", &id)?;
                    self.published.by_public_id(id.clone()..=id, 1).await?.pop()
                }
            };
            let found = found.ok_or(Failure::NotFound("article"))?;
            Ok(pb::ResolveResponse {
                slug: found.slug.to_string(),
                locales: found.locales,
            })
        })
        .await
    }

    async fn get_media(
        &self,
        request: Request<pb::GetMediaRequest>,
    ) -> Reply<pb::GetMediaResponse> {
        reply(async {
            let digest = Digest::parse("sha256", &request.get_ref().sha256)?;
            let media = self
                .published
                .released_media(&digest)
                .await?
                .ok_or(Failure::NotFound("file"))?;
            let is_too_large = request
                .get_ref()
                .max_size
                .is_some_and(|max_size| media.size > max_size);
            let content = if is_too_large {
                Vec::new()
            } else {
                self.media.get(&digest).await?
            };
            Ok(pb::GetMediaResponse {
                media: Some(media.to_wire()),
                content,
            })
        })
        .await
    }
}
