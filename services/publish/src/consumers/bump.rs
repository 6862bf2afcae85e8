//! Repeats each commit's bump, so that one which failed or was never made heals by itself.

use std::sync::Arc;

use async_trait::async_trait;
use diptych_cache::Cache;
use diptych_store::Entry;

use super::{Consumer, Delivery, Holds, Refusal};

pub struct Bump(pub Arc<dyn Cache>);

#[async_trait]
impl Consumer for Bump {
    fn name(&self) -> &str {
        "cache"
    }

    fn holds(&self) -> Holds {
        Holds::OriginPages
    }

    async fn deliver(&self, entries: &[Entry]) -> Delivery {
        for (done, entry) in entries.iter().enumerate() {
            if let Err(error) = self.0.bump(&entry.event).await {
                return Delivery {
                    done,
                    refusal: Some(error.into()),
                };
            }
        }
        Delivery {
            done: entries.len(),
            refusal: None,
        }
    }

    async fn wipe(&self) -> Result<(), Refusal> {
        Ok(self.0.renew().await?)
    }
}
