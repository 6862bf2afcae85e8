//! Repeats each commit's bump, so that one which failed or was never made heals by itself.

use std::sync::Arc;

use async_trait::async_trait;
use diptych_cache::Cache;
use diptych_store::Entry;

use super::{CachedPages, Consumer, Delivery, DeliveryError};

pub const NAME: &str = "cache";

pub struct Bump(pub Arc<dyn Cache>);

#[async_trait]
impl Consumer for Bump {
    fn name(&self) -> &str {
        NAME
    }

    fn cached_pages(&self) -> CachedPages {
        CachedPages::Origin
    }

    async fn deliver(&self, entries: &[Entry]) -> Delivery {
        for (done, entry) in entries.iter().enumerate() {
            if let Err(error) = self.0.bump(&entry.event).await {
                return Delivery {
                    done,
                    error: Some(error.into()),
                };
            }
        }
        Delivery {
            done: entries.len(),
            error: None,
        }
    }

    async fn wipe(&self) -> Result<(), DeliveryError> {
        Ok(self.0.renew().await?)
    }
}
