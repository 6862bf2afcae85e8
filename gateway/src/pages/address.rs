//! No dead link: what a path answers. That is an edition, one redirect straight to it, or a 410.

use diptych_article::{CacheTag, Locale, Paths, Site, Slug, State, Term, TermKind, path};
use diptych_cache::ArticleRead;
use diptych_proto::{self as pb, resolve_request::By};
use diptych_runtime::client::call;
use http::StatusCode;

use super::{BuiltPage, Form, Key, PageError, Pages, json};
use crate::page::{Content, TEXT};

/// What is made of the edition that a path is the address of.
#[derive(Clone, Copy)]
pub(super) enum View<'a> {
    /// Its page. The list of its children begins after this slug.
    Page(Option<&'a Slug>),
    /// Which edition it is, in JSON.
    Resolution { redirect: bool },
}

/// Where a language begins, decoded.
pub fn entrance(site: &pb::GetSiteResponse, locale: &str) -> String {
    site.homes
        .get(locale)
        .map_or_else(|| path::home(locale), |home| home.path.clone())
}

/// The root's answer depends on the request. So what is cached is a 302 whose body has the site's state.
pub fn entrances_in(body: &[u8]) -> pb::GetSiteResponse {
    prost::Message::decode(body).unwrap_or_default()
}

fn moved(path: &str) -> Content {
    Content::redirect(StatusCode::MOVED_PERMANENTLY, path)
}

/// `None` from a reader of an earlier release, which does not say.
pub(super) fn read(slug: &str, state_revision: u32, store_id: &str) -> Option<ArticleRead> {
    let slug = Slug::new(slug).filter(|_| state_revision > 0)?;
    Some(ArticleRead {
        slug,
        state_revision,
        store_id: store_id.into(),
    })
}

pub(super) fn is_withdrawn(state: &str) -> bool {
    state == State::Unpublished.as_str()
}

impl Pages {
    /// `path` is decoded.
    pub(super) async fn at(&self, path: &str, view: View<'_>) -> Result<BuiltPage, PageError> {
        let normalised = path::normalise(path);
        if normalised.is_empty() {
            return self.root(path, view).await;
        }
        if let Some(locale) = normalised
            .strip_prefix('/')
            .and_then(|code| self.site.place(code))
        {
            return self.home(locale, path, view).await;
        }
        let Some((locale, slug)) = self.site.article_at(path) else {
            return self.by_path(path, view).await;
        };
        match self.edition(locale, slug.as_str(), path, view).await {
            Err(PageError::NotFound) => self.by_path(path, view).await,
            // Another article may have this address as an alias.
            Ok(gone) if gone.content.has_status(StatusCode::GONE) => {
                match self.by_path(path, view).await {
                    Ok(mut other) if other.content.location.is_some() => {
                        other.articles.extend(gone.articles);
                        Ok(other)
                    }
                    Ok(_) | Err(PageError::NotFound) => Ok(gone),
                    Err(error) => Err(error),
                }
            }
            found => found,
        }
    }

    /// The edition if `path` is its own, and else the way to it.
    async fn edition(
        &self,
        locale: usize,
        slug: &str,
        path: &str,
        view: View<'_>,
    ) -> Result<BuiltPage, PageError> {
        let _turn = self.queues.misses.turn().await?;
        let (with_navigation, after) = match view {
            View::Page(after) => (true, after),
            View::Resolution { .. } => (false, None),
        };
        let request = pb::GetPublishedRequest {
            slug: slug.into(),
            locale: self.code(locale).into(),
            with_navigation,
            children_after: after.map(Slug::to_string).unwrap_or_default(),
            or_original: true,
        };
        let found = call(self.reader.clone().get_published(request)).await?;
        let articles = Vec::from_iter(read(slug, found.state_revision, &found.store_id));
        if is_withdrawn(&found.state) {
            let content = self.html(StatusCode::GONE, locale, move |theme| {
                theme.error_page(locale, StatusCode::GONE)
            });
            return Ok(BuiltPage {
                articles,
                ..content.await?.into()
            }
            .until_any_transition());
        }
        let own_path = Paths(found.paths.clone()).of(self.code(locale), slug);
        if own_path != path {
            return Ok(BuiltPage {
                articles,
                ..moved(&own_path).into()
            });
        }
        if let View::Resolution { redirect } = view {
            let written_in = self.site.place(&found.locale).unwrap_or(locale);
            let content = self.work(written_in, move |theme| {
                let code = &theme.site.locales[written_in].code;
                json::resolution(&theme.site, code, &found, redirect)
            });
            return Ok(BuiltPage {
                articles,
                ..content.await?.into()
            });
        }
        let tags = self.cache_tags(locale, &found);
        let is_paged = found
            .navigation
            .as_ref()
            .is_some_and(|tree| !tree.next_children_after.is_empty());
        let mut content = self
            .html(StatusCode::OK, locale, move |theme| {
                theme.article(locale, found)
            })
            .await?;
        content.is_paged = is_paged;
        Ok(BuiltPage {
            content,
            articles,
            tags,
        })
    }

    /// What outdates an edition's page, beside its own cache tag.
    pub(super) fn cache_tags(
        &self,
        locale: usize,
        found: &pb::GetPublishedResponse,
    ) -> Vec<CacheTag> {
        let of_tree = found
            .navigation
            .iter()
            .filter_map(|tree| CacheTag::new(&tree.cache_tag));
        // These have no say in the names of their terms, so no rename takes account of them.
        let has_no_say = found
            .details
            .as_ref()
            .filter(|details| details.unlisted || found.locale != self.code(locale));
        let terms = has_no_say.into_iter().flat_map(|details| {
            let topic = found
                .topic
                .iter()
                .map(|topic| (TermKind::Topic, &topic.slug));
            topic.chain(details.tags.iter().map(|tag| (TermKind::Tag, &tag.slug)))
        });
        let of_terms = terms.filter_map(|(kind, slug)| {
            Some(CacheTag::term(&Term {
                kind,
                slug: Slug::new(slug)?,
            }))
        });
        of_tree.chain(of_terms).collect()
    }

    /// The same, for a path that was this edition's a moment ago. No other article can take a live path, but once
    /// it has been given up, one can.
    async fn edition_found_at(
        &self,
        locale: usize,
        slug: &str,
        path: &str,
        view: View<'_>,
    ) -> Result<BuiltPage, PageError> {
        let page = match self.edition(locale, slug, path, view).await {
            // That language has just been taken out of it.
            Err(PageError::NotFound) => moved(&Site::article_path(self.code(locale), slug)).into(),
            page => page?,
        };
        Ok(if page.content.location.is_some() {
            page.until_any_transition()
        } else {
            page
        })
    }

    /// A path, an earlier path or an alias. The 410 has no body, because its language depends on the request.
    async fn by_path(&self, path: &str, view: View<'_>) -> Result<BuiltPage, PageError> {
        let found = self.resolve(By::Alias(path.into())).await?;
        let articles = Vec::from_iter(read(&found.slug, found.state_revision, &found.store_id));
        if is_withdrawn(&found.state) {
            return Ok(BuiltPage {
                articles,
                ..Content::new(StatusCode::GONE, TEXT, "").into()
            }
            .until_any_transition());
        }
        // When several editions list one alias, the one in the path's own language has it.
        let offered = self.offered(&found.locales);
        let in_path = offered
            .iter()
            .find(|locale| path.split('/').nth(1) == Some(&locale.code));
        let code = &in_path.or(offered.first()).ok_or(PageError::NotFound)?.code;
        let own_path = Paths(found.paths).of(code, &found.slug);
        match self.site.place(code) {
            Some(locale) if own_path == path => {
                self.edition_found_at(locale, &found.slug, path, view).await
            }
            _ => Ok(BuiltPage {
                articles,
                ..moved(&own_path).into()
            }
            .until_any_transition()),
        }
    }

    /// A language begins with its home page, or else with its list.
    async fn home(
        &self,
        locale: usize,
        path: &str,
        view: View<'_>,
    ) -> Result<BuiltPage, PageError> {
        let site = self.site_state_in_turn().await?;
        let entrance = entrance(&site, self.code(locale));
        let content = match site.homes.get(self.code(locale)) {
            _ if entrance != path => moved(&entrance),
            Some(home) => return self.edition_found_at(locale, &home.slug, path, view).await,
            None => {
                let View::Page(after) = view else {
                    return Err(PageError::NotFound);
                };
                let mut list = self
                    .list(locale, None, after, Key::LIST_SIZE, Form::Html)
                    .await?;
                list.is_paged = true;
                list
            }
        };
        Ok(BuiltPage::from(content).until_any_transition())
    }

    async fn root(&self, path: &str, view: View<'_>) -> Result<BuiltPage, PageError> {
        let site = self.site_state_in_turn().await?;
        let at_root = site
            .homes
            .iter()
            .find(|(_, home)| path::normalise(&home.path).is_empty());
        match at_root.and_then(|(code, home)| Some((self.site.place(code)?, home))) {
            Some((locale, home)) => self.edition_found_at(locale, &home.slug, path, view).await,
            None => {
                let state = prost::Message::encode_to_vec(&site);
                Ok(BuiltPage::from(Content::new(
                    StatusCode::FOUND,
                    "application/octet-stream",
                    state,
                ))
                .until_any_transition())
            }
        }
    }

    async fn site_state_in_turn(&self) -> Result<pb::GetSiteResponse, PageError> {
        let _turn = self.queues.misses.turn().await?;
        self.site_state().await
    }

    /// These locales, in the site's order.
    pub fn offered(&self, codes: &[String]) -> Vec<&Locale> {
        self.site
            .locales
            .iter()
            .filter(|locale| codes.contains(&locale.code))
            .collect()
    }

    /// It finds a withdrawn article too.
    pub async fn resolve(&self, by: By) -> Result<pb::ResolveResponse, PageError> {
        let _turn = self.queues.lookups.turn().await?;
        let request = pb::ResolveRequest {
            by: Some(by),
            or_withdrawn: true,
        };
        Ok(call(self.reader.clone().resolve(request)).await?)
    }
}
