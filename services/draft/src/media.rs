//! Uploads. What a file is comes from its bytes, never from a name or a header.

use diptych_article::{
    Digest, Failure, Media, PreviewScope, Violation, erasure::Target, limits, media::TYPES,
};
use diptych_runtime::Lane;
use diptych_store::BlobKey;

use crate::Drafts;

impl Drafts {
    pub(crate) async fn upload(
        &self,
        content: Vec<u8>,
        expected: Option<Digest>,
        name: &str,
    ) -> Result<Media, Failure> {
        limits::MEDIA.check("content", content.len())?;
        limits::TITLE.check("name", name.chars().count())?;
        let identified = diptych_runtime::compute(Lane::Editors, move || {
            identify(&content).map(|media| (media, content))
        });
        let (mut media, content) = identified.await.map_err(Failure::internal)??;
        media.name = name.trim().replace(char::is_control, "");
        media.uploaded = Some(jiff::Timestamp::now());
        if expected.is_some_and(|expected| expected != media.digest) {
            return Err(
                Violation::new("sha256", "mismatch", "is not the hash of the content").into(),
            );
        }
        let erasure = Target::Media(media.digest.clone()).id();
        if self.erasures.erasure(&erasure).await?.is_some() {
            let why = "has been erased, and cannot be uploaded again";
            return Err(Violation::new("content", "erased", why).into());
        }
        // The bytes first, so that a record never lacks them.
        self.blobs
            .put(BlobKey::Media(&media.digest), content)
            .await?;
        self.articles.add_media(&media).await?;
        Ok(media)
    }

    /// The holder of a preview link gets the files that its revision shows, and learns of no other.
    pub(crate) async fn check_in_preview(
        &self,
        scope: &str,
        digest: &Digest,
    ) -> Result<(), Failure> {
        let scope = PreviewScope::parse(scope)?;
        scope.check(&self.articles.find(&scope.slug).await?)?;
        let is_shown = self
            .snapshot_media
            .of(&scope.snapshot)
            .await?
            .contains(digest);
        is_shown.then_some(()).ok_or(Failure::NotFound("file"))
    }

    pub(crate) async fn download(&self, digest: Digest) -> Result<(Media, Vec<u8>), Failure> {
        let media = self
            .articles
            .media(vec![digest])
            .await?
            .pop()
            .ok_or(Failure::NotFound("file"))?;
        let content = self.blobs.require(BlobKey::Media(&media.digest)).await?;
        Ok((media, content))
    }
}

/// Refuses a kind of file that may not be uploaded.
pub fn identify(content: &[u8]) -> Result<Media, Violation> {
    let binary = infer::get(content)
        .map(|kind| kind.extension())
        .filter(|found| TYPES.iter().any(|(known, _)| known == found));
    let (extension, (width, height)) = match binary {
        Some(extension) if !is_whole(extension, content) => {
            return Err(Violation::new(
                "content",
                "malformed",
                "is cut short or damaged",
            ));
        }
        Some(extension) => (extension, pixels(extension, content).unwrap_or_default()),
        None => {
            let why = "must be a PNG, JPEG, GIF, WebP, AVIF, SVG or PDF file";
            (
                "svg",
                svg_size(content).ok_or_else(|| Violation::new("content", "unsupported", why))?,
            )
        }
    };
    let size = content.len().try_into().unwrap_or(u32::MAX);
    Ok(Media {
        digest: Digest::of(content),
        extension: extension.into(),
        size,
        width,
        height,
        name: String::new(),
        uploaded: None,
    })
}

/// Whether the file gets as far as its format says that it must. Other bytes may follow that end.
fn is_whole(extension: &str, content: &[u8]) -> bool {
    let last = |marker: &[u8]| {
        content
            .windows(marker.len())
            .rposition(|window| window == marker)
    };
    let has_size = imagesize::blob_size(content).is_ok();
    match extension {
        "png" => has_size && last(b"IEND\xae\x42\x60\x82").is_some(),
        "jpg" => has_size && last(b"\xff\xd9").is_some(),
        "gif" => has_size && last(b"\0;").is_some(),
        "webp" => {
            let stated = content
                .get(4..)
                .and_then(<[u8]>::first_chunk)
                .map(|size| u32::from_le_bytes(*size));
            has_size && stated.is_some_and(|size| content.len() as u64 >= 8 + u64::from(size))
        }
        "pdf" => last(b"%%EOF").is_some(),
        _ => has_size,
    }
}

/// An image's size as a browser shows it.
fn pixels(extension: &str, content: &[u8]) -> Option<(u32, u32)> {
    let size = imagesize::blob_size(content).ok()?;
    let width = size.width.try_into().ok()?;
    let height = size.height.try_into().ok()?;
    Some(if diptych_images::is_on_its_side(extension, content) {
        (height, width)
    } else {
        (width, height)
    })
}

/// `None` unless the root element is `svg`.
fn svg_size(content: &[u8]) -> Option<(u32, u32)> {
    let root = html5gum::Tokenizer::new(content)
        .flatten()
        .find_map(|token| match token {
            html5gum::Token::StartTag(tag) => Some(tag),
            _ => None,
        });
    let root = root.filter(|root| {
        root.name.as_slice() == b"svg" && content.trim_ascii_end().ends_with(b">")
    })?;
    let attribute = |name: &str| str::from_utf8(root.attributes.get(name.as_bytes())?).ok();
    let number = |text: &str| {
        Some(
            text.trim()
                .trim_end_matches("px")
                .parse::<f64>()
                .ok()?
                .round() as u32,
        )
    };
    let stated = || Some((number(attribute("width")?)?, number(attribute("height")?)?));
    let view_box = || {
        let mut numbers = attribute("viewbox")?
            .split([' ', ','])
            .filter(|part| !part.is_empty())
            .skip(2);
        Some((number(numbers.next()?)?, number(numbers.next()?)?))
    };
    Some(stated().or_else(view_box).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &[u8]) -> Option<(String, u32, u32)> {
        identify(content)
            .ok()
            .map(|media| (media.extension, media.width, media.height))
    }

    #[test]
    fn the_type_and_size_come_from_the_bytes() {
        assert_eq!(
            read(b"GIF89a\x03\0\x02\0\0\0\0;"),
            Some(("gif".into(), 3, 2))
        );
        assert_eq!(read(b"%PDF-1.7\n%%EOF\n"), Some(("pdf".into(), 0, 0)));
        let svg = "\u{feff}<?xml version='1.0'?>\r\n<!-- x --><svg width='100%' viewBox='0,0 40.4 30'></svg>\r\n";
        assert_eq!(read(svg.as_bytes()), Some(("svg".into(), 40, 30)));
        assert_eq!(
            read(b"<svg width='8px' height='6'/>"),
            Some(("svg".into(), 8, 6))
        );
        for other in ["", "text", "<html><svg></svg></html>", "MZ\0\0"] {
            assert_eq!(read(other.as_bytes()), None, "{other}");
        }
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let png = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\0\x03\0\0\0\x02\x08\0\0\0\0crc.\0\0\0\0IEND\xae\x42\x60\x82";
        let webp = b"RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0\x02\0\0\x01\0\0";
        let jpeg = b"\xff\xd8\xff\xc0\0\x0b\x08\0\x03\0\x04\x01\x01\x11\0\xff\xd9";
        for whole in [
            &png[..],
            webp,
            jpeg,
            b"GIF89a\x03\0\x02\0\0\0\0;",
            b"%PDF-1.7\n%%EOF",
        ] {
            assert!(read(whole).is_some());
            for length in 0..whole.len() {
                assert_eq!(
                    read(&whole[..length]),
                    None,
                    "{:?}",
                    whole[..length].escape_ascii()
                );
            }
        }
    }

    #[test]
    fn a_turned_photograph_has_the_size_at_which_it_is_shown() {
        let jpeg = |orientation: u8| {
            let exif =
                b"\xff\xd8\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
            let frame = b"\0\0\0\0\0\0\xff\xc0\0\x0b\x08\0\x03\0\x04\x01\x01\x11\0\xff\xd9";
            [&exif[..], &[orientation], frame].concat()
        };
        assert_eq!(read(&jpeg(1)), Some(("jpg".into(), 4, 3)));
        assert_eq!(read(&jpeg(6)), Some(("jpg".into(), 3, 4)));
    }
}
