//! Takes out what a camera or an editor has written about a picture. Pixels, colours and orientation stay.

use std::{io::Cursor, sync::LazyLock};

use bytes::Bytes;
use img_parts::{
    jpeg::{Jpeg, JpegSegment, markers},
    png::{Png, PngChunk},
    riff::{RiffChunk, RiffContent},
    webp::{self, WebP},
};
use regex::bytes::Regex;

fn exif(content: &[u8]) -> Option<exif::Exif> {
    let mut reader = exif::Reader::new();
    let read = reader
        .continue_on_error(true)
        .read_from_container(&mut Cursor::new(content));
    read.or_else(|error| error.distill_partial_result(drop))
        .ok()
}

/// How the picture is to be turned or mirrored, from 2 to 8. `None` if it is stored upright.
pub(crate) fn orientation(content: &[u8]) -> Option<u8> {
    let stated = exif(content)?
        .get_field(exif::Tag::Orientation, exif::In::PRIMARY)?
        .value
        .get_uint(0)?;
    stated
        .try_into()
        .ok()
        .filter(|stated| (2..=8).contains(stated))
}

/// A phone stores an upright photograph on its side, with a note to turn it. Browsers heed that in a JPEG or a PNG.
pub fn is_on_its_side(extension: &str, content: &[u8]) -> bool {
    matches!(extension, "jpg" | "png") && matches!(orientation(content), Some(5..=8))
}

/// A big-endian TIFF structure whose one entry is the orientation.
fn exif_with(orientation: u8) -> Bytes {
    const HEADER: &[u8] = b"MM\0\x2a\0\0\0\x08";
    const ONE_SHORT_ORIENTATION: &[u8] = b"\0\x01\x01\x12\0\x03\0\0\0\x01";
    const NO_NEXT_DIRECTORY: &[u8] = &[0; 4];
    [
        HEADER,
        ONE_SHORT_ORIENTATION,
        &[0, orientation, 0, 0],
        NO_NEXT_DIRECTORY,
    ]
    .concat()
    .into()
}

pub fn without_metadata(extension: &str, content: Vec<u8>) -> Vec<u8> {
    if matches!(extension, "svg" | "pdf") {
        return content;
    }
    let kept = orientation(&content).map(exif_with);
    let content = Bytes::from(content);
    let rewritten = match extension {
        "jpg" => jpeg(content.clone(), kept),
        "png" => png(content.clone(), kept),
        "webp" => webp(content.clone(), kept),
        _ => None,
    };
    rewritten.map_or_else(|| blanked(content.into()), Into::into)
}

fn jpeg(content: Bytes, exif: Option<Bytes>) -> Option<Bytes> {
    let mut image = Jpeg::from_bytes(content).ok()?;
    let segments = image.segments_mut();
    segments.retain(|segment| match segment.marker() {
        markers::APP0 => segment.contents().starts_with(b"JFIF\0"),
        markers::APP2 => segment.contents().starts_with(b"ICC_PROFILE\0"),
        // It says how the colours are coded.
        markers::APP14 => true,
        marker => !matches!(marker, markers::APP1..=markers::APP15 | markers::COM),
    });
    if let Some(exif) = exif {
        let place = usize::from(segments.first()?.marker() == markers::APP0);
        let contents = [b"Exif\0\0", &exif[..]].concat();
        segments.insert(
            place,
            JpegSegment::new_with_contents(markers::APP1, contents.into()),
        );
    }
    // Phones append more pictures or a video, each with data of its own.
    let scan = segments.iter().position(JpegSegment::has_entropy)?;
    let before_scan = 2 + segments[..scan].iter().map(JpegSegment::len).sum::<usize>();
    let written = image.encoder().bytes();
    let end = written
        .get(before_scan..)?
        .windows(2)
        .position(|pair| pair == [0xff, markers::EOI])?;
    Some(written.slice(..before_scan + end + 2))
}

fn png(content: Bytes, exif: Option<Bytes>) -> Option<Bytes> {
    const DRAWN: [&[u8; 4]; 17] = [
        b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"cHRM", b"gAMA", b"iCCP", b"sBIT", b"sRGB",
        b"cICP", b"mDCV", b"cLLI", b"pHYs", b"acTL", b"fcTL", b"fdAT",
    ];
    let mut image = Png::from_bytes(content).ok()?;
    let chunks = image.chunks_mut();
    chunks.retain(|chunk| DRAWN.contains(&&chunk.kind()));
    chunks.truncate(chunks.iter().position(|chunk| chunk.kind() == *b"IEND")? + 1);
    if let Some(exif) = exif {
        chunks.insert(1, PngChunk::new(*b"eXIf", exif));
    }
    Some(image.encoder().bytes())
}

fn webp(content: Bytes, exif: Option<Bytes>) -> Option<Bytes> {
    const HAS_XMP: u8 = 0b100;
    const HAS_EXIF: u8 = 0b1000;
    let mut image = WebP::from_bytes(content).ok()?;
    let exif = exif.filter(|_| image.has_chunk(webp::CHUNK_EXIF));
    let chunks = image.chunks_mut();
    chunks.retain(|chunk| ![webp::CHUNK_EXIF, webp::CHUNK_XMP].contains(&chunk.id()));
    if let Some(header) = chunks
        .iter_mut()
        .find(|chunk| chunk.id() == webp::CHUNK_VP8X)
    {
        let mut fields = header.content().data()?.to_vec();
        *fields.first_mut()? &= !(HAS_XMP | if exif.is_some() { 0 } else { HAS_EXIF });
        *header.content_mut() = RiffContent::Data(fields.into());
    }
    chunks.extend(exif.map(|exif| RiffChunk::new(webp::CHUNK_EXIF, RiffContent::Data(exif))));
    Some(image.encoder().bytes())
}

/// Overwrites EXIF and XMP where they stand. An AVIF points to its parts by their offsets, so none may move.
fn blanked(mut content: Vec<u8>) -> Vec<u8> {
    static XMP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s-u)<rdf:RDF.*</rdf:RDF>").expect("the pattern is valid"));
    const TIFF_HEADER: usize = 8;
    if let Some(exif) = exif(&content)
        && let Some(start) = memchr::memmem::find(&content, exif.buf())
    {
        content[start..start + exif.buf().len()]
            .iter_mut()
            .skip(TIFF_HEADER)
            .for_each(|byte| *byte = 0);
    }
    if let Some(packet) = XMP.find(&content).map(|found| found.range()) {
        content[packet].fill(b' ');
    }
    content
}
