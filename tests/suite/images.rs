//! Images as the public gets them, and ranges of files.

use std::io::Cursor;

use diptych_tests::*;
use image::{
    DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, Rgb, RgbImage, codecs,
    metadata::Orientation,
};
use serde_json::{Value, json};

const SECRET: &[u8] = b"where-I-live";

/// Orientation 6, and a camera's make.
fn exif() -> Vec<u8> {
    let make = b"\x01\x0f\0\x02\0\0\0\x0d\0\0\0\x26";
    let orientation = b"\x01\x12\0\x03\0\0\0\x01\0\x06\0\0";
    [
        &b"MM\0\x2a\0\0\0\x08\0\x02"[..],
        make,
        orientation,
        &[0; 4],
        SECRET,
        &[0],
    ]
    .concat()
}

fn profile() -> Vec<u8> {
    [&[0; 16][..], b"RGB ", &[7; 120]].concat()
}

/// Red on the left, so red at the top once it is upright.
fn photograph(format: ImageFormat) -> Vec<u8> {
    fn write(mut encoder: impl ImageEncoder) {
        let noise = |x: u32, y: u32| (x * 601 + y + 12_345).wrapping_pow(5).to_be_bytes()[0] / 8;
        let pixels = RgbImage::from_fn(900, 600, |x, y| {
            Rgb(if x < 450 {
                [220, noise(x, y), 0]
            } else {
                [0, noise(x, y), 220]
            })
        });
        encoder.set_exif_metadata(exif()).unwrap();
        encoder.set_icc_profile(profile()).unwrap();
        DynamicImage::from(pixels)
            .write_with_encoder(encoder)
            .unwrap();
    }
    let mut bytes = Vec::new();
    match format {
        ImageFormat::Jpeg => write(codecs::jpeg::JpegEncoder::new_with_quality(&mut bytes, 95)),
        ImageFormat::Png => write(codecs::png::PngEncoder::new(&mut bytes)),
        _ => write(codecs::webp::WebPEncoder::new_lossless(&mut bytes)),
    }
    bytes
}

fn has_secret(bytes: &[u8]) -> bool {
    bytes.windows(SECRET.len()).any(|window| window == SECRET)
}

async fn released(site: &Node, bytes: Vec<u8>) -> (String, Value) {
    let uploaded = Answer::to(site.request("POST", "media").body(bytes))
        .await
        .ok();
    let path = uploaded["path"].as_str().unwrap().to_owned();
    let mut illustrated = draft("one");
    illustrated["editions"]["en"]["markdown"] = json!(format!("![A photograph]({path})"));
    site.release("a", illustrated).await;
    (path, uploaded)
}

fn decoded(bytes: &[u8]) -> (Option<Vec<u8>>, Orientation, DynamicImage) {
    let mut decoder = ImageReader::new(Cursor::new(bytes))
        .with_guessed_format()
        .unwrap()
        .into_decoder()
        .unwrap();
    (
        decoder.icc_profile().unwrap(),
        decoder.orientation().unwrap(),
        DynamicImage::from_decoder(decoder).unwrap(),
    )
}

#[tokio::test]
async fn public_bytes_keep_pixels_colours_and_orientation_and_nothing_else() {
    let site = Site::embedded(&[]).await;
    for format in [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::WebP] {
        // Phones append more after the picture's end.
        let sent = [
            &photograph(format)[..],
            if format == ImageFormat::WebP {
                b""
            } else {
                SECRET
            },
        ]
        .concat();
        assert!(has_secret(&sent[..sent.len() - 1]));
        let (path, uploaded) = released(&site, sent.clone()).await;
        assert_eq!(
            site.get(&format!("media/{}", diptych_article::Digest::of(&sent)))
                .await
                .bytes,
            sent
        );
        let public = site.public.get(&path).await.bytes;
        assert!(!has_secret(&public), "{format:?}");
        assert!(
            decoded(&public) == (Some(profile()), Orientation::Rotate90, decoded(&sent).2),
            "{format:?}"
        );

        let narrow = site.public.get(&format!("{path}?w=480")).await;
        let (colours, orientation, pixels) = decoded(&narrow.bytes);
        assert!(!has_secret(&narrow.bytes) && narrow.header("cache-control").contains("immutable"));
        assert_eq!(
            (colours, orientation, pixels.width()),
            (Some(profile()), Orientation::NoTransforms, 480),
            "{format:?}"
        );
        if format != ImageFormat::WebP {
            assert_eq!(
                (&uploaded["width"], &uploaded["height"], pixels.height()),
                (&json!(600), &json!(900), 720)
            );
            assert!(pixels.to_rgb8()[(470, 10)][0] > 150, "it is upright");
            assert!(
                site.public
                    .page("en", "a")
                    .await
                    .shows(&format!(r#"srcset="{path}?w=480 480w, {path} 600w""#))
            );
        }
        for whole in ["w=1440", "w=481", "w=-1"] {
            assert_eq!(
                site.public.get(&format!("{path}?{whole}")).await.bytes,
                public,
                "{whole}"
            );
        }
    }
}

#[tokio::test]
async fn an_image_of_too_many_pixels_is_never_decoded() {
    let site = Site::embedded(&[]).await;
    let mut small = Vec::new();
    RgbImage::new(8, 8)
        .write_to(&mut Cursor::new(&mut small), ImageFormat::Png)
        .unwrap();
    let mut png = img_parts::png::Png::from_bytes(small.into()).unwrap();
    let header = [
        &60_000u32.to_be_bytes()[..],
        &60_000u32.to_be_bytes(),
        &[8, 2, 0, 0, 0],
    ]
    .concat();
    png.chunks_mut()[0] = img_parts::png::PngChunk::new(*b"IHDR", header.into());
    let sent = png.encoder().bytes().to_vec();
    let (path, _) = released(&site, sent.clone()).await;
    assert!(!site.public.page("en", "a").await.shows("srcset"));
    assert_eq!(site.public.get(&format!("{path}?w=480")).await.bytes, sent);
}

#[tokio::test]
async fn a_range_of_a_file_is_served() {
    let site = Site::embedded(&[]).await;
    for length in [1000, 400_000] {
        let filler: Vec<u8> = (0..length - 14).map(|at: usize| (at % 251) as u8).collect();
        let pdf = [&b"%PDF-1.4\n"[..], &filler, b"%%EOF"].concat();
        let (path, _) = released(&site, pdf.clone()).await;
        let ask = |range: &str| site.public.request("GET", &path).header("range", range);
        for (range, part) in [
            ("bytes=0-3", 0..4),
            ("bytes=900-", 900..length),
            ("bytes=-5", length - 5..length),
            ("bytes=5-9999999", 5..length),
        ] {
            let answer = Answer::to(ask(range)).await;
            assert_eq!(
                (answer.status, answer.header("content-range")),
                (
                    206,
                    &*format!("bytes {}-{}/{length}", part.start, part.end - 1)
                )
            );
            assert!(answer.bytes == pdf[part], "{range}");
        }
        assert_eq!(Answer::to(ask("bytes=9999999-")).await.status, 416);
        for request in [
            ask("bytes=9-1"),
            ask("bytes=0-1,5-6"),
            ask("bytes=0-1").header("if-range", "\"other\""),
        ] {
            assert_eq!(Answer::to(request).await.bytes.len(), length);
        }
    }
}

#[tokio::test]
async fn a_real_photograph_loses_its_position() {
    let Some(folder) = outside("cases/media/static") else {
        return;
    };
    let site = Site::embedded(&[]).await;
    let has_position = |bytes: &[u8]| {
        let read = exif::Reader::new().read_from_container(&mut Cursor::new(bytes));
        read.is_ok_and(|exif| {
            exif.fields()
                .any(|field| field.tag.context() == exif::Context::Gps)
        })
    };
    let sent = std::fs::read(folder.join("gps.jpg")).unwrap();
    let (path, _) = released(&site, sent.clone()).await;
    let public = site.public.get(&path).await.bytes;
    assert!(has_position(&sent) && !has_position(&public));
    assert!(decoded(&public) == decoded(&sent));
}
