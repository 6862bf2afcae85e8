//! Trees in SQLite. A whole walk is one transaction.

use std::collections::BTreeSet;

use diptych_article::{
    Slug,
    tree::{Child, Children, Direction, Node, Nodes, NodesBySlug},
};
use futures_util::FutureExt;
use rusqlite::{Connection, Row, params};

use super::{Json, LIST, published::details, rows, word};
use crate::{NodeSet, published::link, signed};

const COLUMNS: &str = "slug, parent, sibling_order, title, description, details";
const LIVE: &str =
    "LEFT JOIN (SELECT slug, title, description FROM editions WHERE locale = ?1) USING (slug)
    LEFT JOIN live_details USING (slug)";

pub(super) struct Tree<'a> {
    pub db: &'a Connection,
    pub locale: &'a str,
}

/// The result of a walk, none of whose lookups waits.
pub(super) fn walked<T>(walk: impl Future<Output = rusqlite::Result<T>>) -> rusqlite::Result<T> {
    walk.now_or_never()
        .unwrap_or(Err(rusqlite::Error::InvalidQuery))
}

impl Tree<'_> {
    pub(super) fn nodes(&self, which: NodeSet, limit: usize) -> rusqlite::Result<Vec<Node>> {
        const NAMED: &str = "(SELECT value FROM json_each(?3))";
        let (tables, condition, slugs) = match which {
            NodeSet::Named(slugs) => (
                "articles LEFT JOIN placements USING (slug)",
                format!("slug IN {NAMED} AND state_revision > 0"),
                Some(slugs),
            ),
            NodeSet::ChildrenOf(parents) => {
                ("placements", format!("parent IN {NAMED}"), Some(parents))
            }
            NodeSet::WithAParent => (
                "placements",
                "parent IS NOT NULL AND ?3 IS NULL".into(),
                None,
            ),
        };
        let sql = format!("SELECT {COLUMNS} FROM {tables} {LIVE} WHERE {condition} LIMIT ?2");
        let values = params![self.locale, signed(limit), slugs.map(Json)];
        rows(self.db, &sql, values, |row| self.read(row))
    }

    fn read(&self, row: &Row<'_>) -> rusqlite::Result<Node> {
        let slug = word(row, "slug")?;
        let parent: Option<String> = row.get("parent")?;
        let link = match row.get("title")? {
            Some(title) => link(
                &slug,
                self.locale,
                title,
                row.get("description")?,
                &details(row)?,
            ),
            None => None,
        };
        Ok(Node {
            slug,
            parent: parent.as_deref().and_then(Slug::new),
            order: row.get::<_, Option<i32>>("sibling_order")?.unwrap_or(0),
            link,
        })
    }
}

impl NodesBySlug for Tree<'_> {
    type Error = rusqlite::Error;

    async fn node(&mut self, slug: Slug) -> rusqlite::Result<Option<Node>> {
        Ok(self.nodes(NodeSet::Named(vec![slug]), 1)?.pop())
    }
}

impl Nodes for Tree<'_> {
    async fn children(&mut self, range: Children) -> rusqlite::Result<Vec<Node>> {
        let (comparison, order, start) = match range.direction {
            Direction::Forward => (">", "ASC", i64::MIN),
            Direction::Backward => ("<", "DESC", i64::MAX),
        };
        let (past_order, past_slug) = range.past.as_ref().map_or((start, ""), |(order, slug)| {
            ((*order).into(), slug.as_str())
        });
        let sql = format!(
            "SELECT {COLUMNS} FROM placements {LIVE} WHERE parent = ?2 AND (sibling_order, slug) {comparison} (?3, ?4)
            ORDER BY sibling_order {order}, slug {order} LIMIT ?5"
        );
        let values = params![
            self.locale,
            range.parent.as_str(),
            past_order,
            past_slug,
            signed(range.limit)
        ];
        rows(self.db, &sql, values, |row| self.read(row))
    }

    async fn parents(
        &mut self,
        slugs: Vec<Slug>,
        child: Child,
    ) -> rusqlite::Result<BTreeSet<Slug>> {
        let shown = if child == Child::Shown {
            "AND is_shown"
        } else {
            ""
        };
        let sql = format!(
            "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM placements WHERE parent = value {shown})"
        );
        Ok(
            rows(self.db, &sql, [Json(slugs)], |row| word(row, "value"))?
                .into_iter()
                .collect(),
        )
    }
}

pub(super) fn children_of(
    db: &Connection,
    parents: Vec<Slug>,
    limit: usize,
) -> rusqlite::Result<Vec<Slug>> {
    let sql = format!("SELECT slug FROM placements WHERE parent IN {LIST} LIMIT ?");
    rows(db, &sql, params![Json(parents), signed(limit)], |row| {
        word(row, "slug")
    })
}
