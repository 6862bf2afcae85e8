//! Earlier drafts and bases in MongoDB. `_id` begins with the slug, so no further index is needed.

use async_trait::async_trait;
use diptych_article::Slug;
use mongodb::bson::{Binary, doc, spec::BinarySubtype};
use serde::Deserialize;

use super::{Mongo, encode, fetch};
use crate::{
    Result, StoreError,
    history::{Label, MAX_LABELS, Records},
};

fn id(slug: &Slug, key: &str) -> String {
    format!("{slug}/{key}")
}

#[derive(Deserialize)]
struct Labelled {
    label: Label,
}

#[async_trait]
impl Records for Mongo {
    async fn put(&self, slug: &Slug, label: Label, content: Vec<u8>) -> Result<()> {
        let filter = doc! { "_id": id(slug, &label.key) };
        let content = Binary {
            subtype: BinarySubtype::Generic,
            bytes: content,
        };
        let record = doc! { "label": encode(&label)?, "content": content };
        self.write("keep draft", |db| async move {
            db.history()
                .replace_one(filter, record)
                .upsert(true)
                .await?;
            Ok(())
        })
        .await
    }

    async fn get(&self, slug: &Slug, key: String) -> Result<Option<Vec<u8>>> {
        let filter = doc! { "_id": id(slug, &key) };
        self.read("kept draft", |db| async move {
            let found = db.history().find_one(filter).await?;
            let content = found.map(|record| record.get_binary_generic("content").cloned());
            content.transpose().map_err(StoreError::corrupt)
        })
        .await
    }

    async fn labels(&self, slug: &Slug) -> Result<Vec<Label>> {
        let filter = doc! { "_id": { "$gt": id(slug, ""), "$lt": id(slug, "~") } };
        let found = self.read("kept drafts", |db| async move {
            let history = db.history();
            let find = history.find(filter).sort(doc! { "_id": -1 });
            fetch::<Labelled>(find.projection(doc! { "label": 1 }), MAX_LABELS).await
        });
        Ok(found
            .await?
            .into_iter()
            .map(|record| record.label)
            .collect())
    }

    async fn remove(&self, slug: &Slug, labels: Vec<Label>) -> Result<()> {
        let unchanged = |label: &Label| doc! { "_id": id(slug, &label.key), "label.revision.number": label.revision.number };
        let filter = doc! { "$or": Vec::from_iter(labels.iter().map(unchanged)) };
        self.write("prune drafts", |db| async move {
            db.history().delete_many(filter).await?;
            Ok(())
        })
        .await
    }
}
