//! Trees in MongoDB. A whole walk is one session, after one barrier.

use std::collections::BTreeSet;

use diptych_article::{
    Slug,
    tree::{Child, Children, Direction, Node, Nodes, NodesBySlug},
};
use mongodb::bson::doc;
use serde::Deserialize;

use super::{
    encode,
    fresh::{FreshRead, Query},
    indexes,
    placements::rank,
    summaries::{self, LiveSummary},
};
use crate::{NodeSet, Result, StoreError, published::link};

pub struct Tree {
    pub read: FreshRead,
    pub locale: String,
}

#[derive(Deserialize)]
struct StoredNode {
    #[serde(rename = "_id")]
    slug: Slug,
    #[serde(default)]
    placement: Place,
    live: Option<Live>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Place {
    parent: Option<Slug>,
    order: i32,
}

#[derive(Deserialize)]
struct Live {
    summary: Option<String>,
}

impl Tree {
    pub async fn nodes(&mut self, which: NodeSet, limit: usize) -> Result<Vec<Node>> {
        let with_parent = |parent| (doc! { "placement.parent": parent }, indexes::children());
        let (filter, index) = match which {
            NodeSet::Named(slugs) => (
                doc! { "_id": { "$in": encode(&slugs)? }, "stateRevision": { "$gt": 0 } },
                doc! { "_id": 1 },
            ),
            NodeSet::ChildrenOf(parents) => with_parent(doc! { "$in": encode(&parents)? }),
            NodeSet::WithAParent => with_parent(doc! { "$gt": "" }),
        };
        let query = Query {
            filter,
            fields: doc! { "placement.parent": 1, "placement.order": 1, "live.summary": 1 },
            order: None,
            index: Some(index),
            limit,
        };
        self.find(query).await
    }

    async fn find(&mut self, query: Query) -> Result<Vec<Node>> {
        let stored: Vec<StoredNode> = self.read.articles(query).await?;
        let node = |StoredNode {
                        slug,
                        placement,
                        live,
                    }| {
            let summary: Option<LiveSummary> =
                summaries::parse(live.and_then(|live| live.summary))?;
            let link = summary.and_then(|mut summary| {
                let edition = summary.editions.remove(&self.locale)?;
                link(
                    &slug,
                    &self.locale,
                    edition.title,
                    edition.description,
                    &summary.details,
                )
            });
            Ok(Node {
                slug,
                parent: placement.parent,
                order: placement.order,
                link,
            })
        };
        stored.into_iter().map(node).collect()
    }
}

impl NodesBySlug for Tree {
    type Error = StoreError;

    async fn node(&mut self, slug: Slug) -> Result<Option<Node>> {
        Ok(self.nodes(NodeSet::Named(vec![slug]), 1).await?.pop())
    }
}

impl Nodes for Tree {
    async fn children(&mut self, range: Children) -> Result<Vec<Node>> {
        let (comparison, order) = match range.direction {
            Direction::Forward => ("$gt", 1),
            Direction::Backward => ("$lt", -1),
        };
        let mut filter = doc! { "placement.parent": range.parent.as_str() };
        if let Some((order, slug)) = &range.past {
            filter.insert("placement.rank", doc! { comparison: rank(*order, slug) });
        }
        let query = Query {
            filter,
            fields: doc! { "placement.parent": 1, "placement.order": 1, "live.summary": 1 },
            order: Some(doc! { "placement.rank": order }),
            index: Some(indexes::children()),
            limit: range.limit,
        };
        self.find(query).await
    }

    async fn parents(&mut self, slugs: Vec<Slug>, child: Child) -> Result<BTreeSet<Slug>> {
        let field = if child == Child::Shown {
            "live.parent"
        } else {
            "placement.parent"
        };
        let found = self
            .read
            .distinct(field, doc! { field: { "$in": encode(&slugs)? } })
            .await?;
        Ok(found
            .iter()
            .filter_map(|slug| Slug::new(slug.as_str()?))
            .collect())
    }
}

pub async fn children_of(
    mut read: FreshRead,
    parents: Vec<Slug>,
    limit: usize,
) -> Result<Vec<Slug>> {
    let query = Query {
        filter: doc! { "placement.parent": { "$in": encode(&parents)? } },
        fields: doc! { "_id": 1 },
        order: None,
        index: Some(indexes::children()),
        limit,
    };
    Ok(read
        .articles(query)
        .await?
        .into_iter()
        .map(|node: StoredNode| node.slug)
        .collect())
}
