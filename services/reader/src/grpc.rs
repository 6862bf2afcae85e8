//! Translates between the API's messages and the store's published queries.

use diptych_article::{
    Digest, Failure, PublicId, Slug, Term, TermKind, Violation, limits, paging::PageSize, validate,
};
use diptych_proto::{self as pb, reader_service_server::ReaderService, resolve_request::By};
use diptych_runtime::{Lane, compute};
use diptych_store::ListQuery;
use diptych_wire::{Reply, ToWire, numeric_page_token, optional, reply, required};
use tonic::Request;

use crate::{Reader, edition::EditionQuery, messages, search::Results, sitemap::Sitemap};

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
}

#[tonic::async_trait]
impl ReaderService for Reader {
    async fn get_published(
        &self,
        request: Request<pb::GetPublishedRequest>,
    ) -> Reply<pb::GetPublishedResponse> {
        reply(async {
            let request = request.into_inner();
            let query = EditionQuery {
                slug: Slug::parse("slug", &request.slug)?,
                locale: self.locale(&request.locale)?,
                with_navigation: request.with_navigation,
                children_after: optional("childrenAfter", &request.children_after, Slug::parse)?,
                or_original: request.or_original,
            };
            let edition = self.edition_message(self.edition(query).await?);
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
            let term = match (
                optional("topic", &request.topic, Slug::parse)?,
                optional("tag", &request.tag, Slug::parse)?,
            ) {
                (Some(_), Some(_)) => {
                    return Err(
                        Violation::new("tag", "mismatch", "cannot be given with a topic").into(),
                    );
                }
                (Some(slug), None) => Some(Term {
                    kind: TermKind::Topic,
                    slug,
                }),
                (None, tag) => tag.map(|slug| Term {
                    kind: TermKind::Tag,
                    slug,
                }),
            };
            let query = ListQuery {
                locale: self.locale(&request.locale)?.into(),
                term,
                after: optional("pageToken", &request.page_token, Slug::parse)?,
                limit: size.to_fetch(),
            };
            let page = self.list(&query, size).await?;
            let paging = if request.with_paging {
                Some(self.paging(&query, size).await?)
            } else {
                None
            };
            Ok(pb::ListPublishedResponse {
                articles: page
                    .articles
                    .into_iter()
                    .map(|article| self.summary(&query.locale, article))
                    .collect(),
                next_page_token: page.next_page_token,
                topic: page
                    .term
                    .clone()
                    .filter(|_| request.tag.is_empty())
                    .map(ToWire::to_wire),
                tag: page
                    .term
                    .filter(|_| request.topic.is_empty())
                    .map(ToWire::to_wire),
                paging: paging.map(|paging| pb::Paging {
                    page: paging.number,
                    previous_page_token: paging.previous_page_token,
                    locales: paging.locales,
                }),
            })
        })
        .await
    }

    async fn search(&self, request: Request<pb::SearchRequest>) -> Reply<pb::SearchResponse> {
        reply(async {
            let request = request.into_inner();
            limits::QUERY.check("query", request.query.chars().count())?;
            let start = usize::from(numeric_page_token::<u16>(&request.page_token)?.unwrap_or(0));
            let end = start
                + if request.page_size == 0 {
                    10
                } else {
                    request.page_size.min(50) as usize
                };
            let locale = self.locale(&request.locale)?;
            let Results { hits, has_more } =
                self.search.find(locale, &request.query, start..end).await?;
            let results = hits.into_iter().map(|hit| self.search_result(locale, hit));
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
            let (topics, next_page_token) = self
                .terms(TermKind::Topic, self.locale(&request.locale)?, after, size)
                .await?;
            Ok(pb::ListTopicsResponse {
                topics: topics.to_wire(),
                next_page_token,
            })
        })
        .await
    }

    async fn list_tags(
        &self,
        request: Request<pb::ListTagsRequest>,
    ) -> Reply<pb::ListTagsResponse> {
        reply(async {
            let request = request.into_inner();
            let size = PageSize::new(request.page_size);
            let after = optional("pageToken", &request.page_token, Slug::parse)?;
            let (tags, next_page_token) = self
                .terms(TermKind::Tag, self.locale(&request.locale)?, after, size)
                .await?;
            Ok(pb::ListTagsResponse {
                tags: tags.to_wire(),
                next_page_token,
            })
        })
        .await
    }

    async fn get_tree(&self, request: Request<pb::GetTreeRequest>) -> Reply<pb::GetTreeResponse> {
        reply(async {
            let request = request.into_inner();
            let root = optional("root", &request.root, Slug::parse)?;
            let forest = self.forest(self.locale(&request.locale)?, root).await?;
            Ok(pb::GetTreeResponse {
                pages: messages::tree_pages(forest.branches),
                truncated: forest.is_truncated,
            })
        })
        .await
    }

    async fn get_site(&self, _: Request<pb::GetSiteRequest>) -> Reply<pb::GetSiteResponse> {
        reply(async {
            let (locales, homes) = tokio::try_join!(self.locales_with(None), self.home_pages())?;
            let homes = homes.into_iter().map(|(locale, home)| {
                (
                    locale,
                    pb::HomePage {
                        slug: home.slug.to_string(),
                        path: home.path,
                    },
                )
            });
            Ok(pb::GetSiteResponse {
                locales,
                homes: homes.collect(),
            })
        })
        .await
    }

    async fn get_sitemap(
        &self,
        request: Request<pb::GetSitemapRequest>,
    ) -> Reply<pb::GetSitemapResponse> {
        reply(async {
            let Sitemap {
                parts,
                entries,
                cache_tags,
            } = self
                .sitemap(request.get_ref().part, request.get_ref().parts)
                .await?;
            let entries =
                entries
                    .into_iter()
                    .filter(|at| !at.is_unlisted)
                    .map(|at| pb::SitemapEntry {
                        paths: at.paths.0,
                        slug: at.slug.to_string(),
                        locales: at.locales,
                        updated: self.date(&at.updated),
                    });
            Ok(pb::GetSitemapResponse {
                parts,
                entries: entries.collect(),
                cache_tags: cache_tags.iter().map(ToString::to_string).collect(),
            })
        })
        .await
    }

    async fn resolve(&self, request: Request<pb::ResolveRequest>) -> Reply<pb::ResolveResponse> {
        reply(async {
            let request = request.into_inner();
            let found = match required("alias", request.by)? {
                By::Alias(path) => self.by_path(path).await?,
                By::PublicId(id) => self.by_public_id(PublicId::parse("publicId", &id)?).await?,
            };
            let found = found
                .filter(|found| found.article.is_live || request.or_withdrawn)
                .ok_or(Failure::NotFound("article"))?;
            let article = found.article;
            let (locales, paths) = if article.is_live {
                (found.locales, article.placement.paths.0)
            } else {
                Default::default()
            };
            Ok(pb::ResolveResponse {
                slug: article.slug.to_string(),
                locales,
                paths,
                state: messages::state(article.is_live),
                state_revision: article.state_revision,
                store_id: self.published.store_id().await?,
            })
        })
        .await
    }

    async fn get_last_launch(
        &self,
        request: Request<pb::GetLastLaunchRequest>,
    ) -> Reply<pb::GetLastLaunchResponse> {
        reply(async {
            let known = request.into_inner().known_fence;
            limits::URL.check("knownFence", known.len())?;
            Ok(match self.published.last_launch(known.clone()).await? {
                Some(last) => pb::GetLastLaunchResponse {
                    fence: last.id,
                    previous_fence: last.previous,
                    cache_tags: last.tags.iter().map(ToString::to_string).collect(),
                },
                None => pb::GetLastLaunchResponse {
                    fence: known,
                    ..Default::default()
                },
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
                let uploaded = self.media.get(&digest).await?;
                let extension = media.extension.clone();
                let cleaned = compute(Lane::Public, move || {
                    diptych_images::without_metadata(&extension, uploaded)
                });
                cleaned.await.map_err(Failure::internal)?
            };
            Ok(pb::GetMediaResponse {
                media: Some(media.to_wire()),
                content,
            })
        })
        .await
    }
}
