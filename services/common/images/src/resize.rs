//! Narrower copies of an image, for `srcset`.

use std::io::Cursor;

use diptych_article::media::MAX_RESIZED_PIXELS;
use image::{
    DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, Limits,
    codecs::{
        jpeg::JpegEncoder,
        png::{CompressionType, FilterType, PngDecoder, PngEncoder},
        webp::WebPDecoder,
    },
    metadata::Orientation,
};

use crate::metadata::orientation;

/// The most memory that the pixels of one decoded image may take.
const MAX_DECODED_BYTES: u64 = 160 << 20;
const JPEG_QUALITY: u8 = 82;

pub struct Resized {
    pub media_type: &'static str,
    pub content: Vec<u8>,
}

/// The image upright, at this width. `None` if the original serves as well, or it is animated, or past a limit.
pub fn resized(content: &[u8], width: u32) -> Option<Resized> {
    let mut reader = ImageReader::new(Cursor::new(content))
        .with_guessed_format()
        .ok()?;
    let format = reader.format()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().ok()?;

    // The header has been read, and no pixel yet.
    let (stored_width, stored_height) = decoder.dimensions();
    let pixels = u64::from(stored_width) * u64::from(stored_height);
    if pixels > MAX_RESIZED_PIXELS
        || decoder.total_bytes() > MAX_DECODED_BYTES
        || is_animated(format, content)?
    {
        return None;
    }
    let profile = decoder.icc_profile().ok()?;
    // The decoder gives RGB, which such a profile does not describe.
    if profile
        .as_ref()
        .is_some_and(|profile| profile.get(16..20) == Some(b"CMYK"))
    {
        return None;
    }
    let turn = orientation(content).filter(|_| format != ImageFormat::WebP);
    let is_on_its_side = matches!(turn, Some(5..=8));
    if width
        >= if is_on_its_side {
            stored_height
        } else {
            stored_width
        }
    {
        return None;
    }

    let whole = DynamicImage::from_decoder(decoder).ok()?;
    let mut image = if is_on_its_side {
        whole.thumbnail(stored_width, width)
    } else {
        whole.thumbnail(width, stored_height)
    };
    drop(whole);
    image.apply_orientation(
        turn.and_then(Orientation::from_exif)
            .unwrap_or(Orientation::NoTransforms),
    );

    // The library writes no lossy WebP, so a photograph in that format becomes a JPEG.
    let mut written = Vec::new();
    let media_type = if format == ImageFormat::Png || image.color().has_alpha() {
        encode(
            &image,
            PngEncoder::new_with_quality(
                &mut written,
                CompressionType::Default,
                FilterType::Adaptive,
            ),
            profile,
        )?;
        "image/png"
    } else {
        encode(
            &image,
            JpegEncoder::new_with_quality(&mut written, JPEG_QUALITY),
            profile,
        )?;
        "image/jpeg"
    };
    (written.len() < content.len()).then_some(Resized {
        media_type,
        content: written,
    })
}

fn is_animated(format: ImageFormat, content: &[u8]) -> Option<bool> {
    match format {
        ImageFormat::Png => PngDecoder::new(Cursor::new(content)).ok()?.is_apng().ok(),
        ImageFormat::WebP => Some(WebPDecoder::new(Cursor::new(content)).ok()?.has_animation()),
        _ => Some(false),
    }
}

fn encode(
    image: &DynamicImage,
    mut encoder: impl ImageEncoder,
    profile: Option<Vec<u8>>,
) -> Option<()> {
    if let Some(profile) = profile {
        encoder.set_icc_profile(profile).ok()?;
    }
    image.write_with_encoder(encoder).ok()
}
