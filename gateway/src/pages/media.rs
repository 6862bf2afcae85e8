//! Uploads, whole or at a narrower width.

use diptych_article::Digest;
use diptych_proto as pb;
use diptych_runtime::client::call;
use http::StatusCode;

use super::{PageError, Pages, work};
use crate::page::Content;

const MIB: u32 = 1 << 20;

impl Pages {
    /// A file is in memory several times over while it arrives, so large ones are fetched only a few at a time.
    pub(super) async fn media(
        &self,
        digest: &Digest,
        extension: &str,
        width: Option<u32>,
    ) -> Result<Content, PageError> {
        // First, so that no file waits in memory for it.
        let _resizing = match width {
            Some(_) => Some(self.queues.resizes.turn().await?),
            None => None,
        };
        let fetch = async |max_size| {
            let request = pb::GetMediaRequest {
                sha256: digest.to_string(),
                max_size,
            };
            call(self.reader.clone().get_media(request)).await
        };
        let mut turn = self.queues.media.turn().await?;
        let pb::GetMediaResponse { media, mut content } = fetch(Some(MIB)).await?;
        let media = media
            .filter(|media| media.path.ends_with(extension))
            .ok_or(PageError::NotFound)?;
        if content.is_empty() {
            // Small files must not wait behind this one.
            drop(turn);
            turn = self
                .queues
                .large_media
                .turn_for(media.size.div_ceil(MIB))
                .await?;
            content = fetch(None).await?.content;
        }
        let _turn = turn;
        work(move || {
            Ok(
                match width.and_then(|width| diptych_images::resized(&content, width)) {
                    Some(copy) => Content::new(StatusCode::OK, copy.media_type, copy.content),
                    None => Content::new(StatusCode::OK, &media.media_type, content),
                },
            )
        })
        .await
    }
}
