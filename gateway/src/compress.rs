//! The codings in which a page is sent.

use std::io::{self, Write};

use flate2::{Compression, write::GzEncoder};

#[derive(Clone, Copy, PartialEq)]
pub enum Coding {
    Gzip,
    Brotli,
}

impl Coding {
    /// As in `Content-Encoding`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Brotli => "br",
        }
    }

    /// For a page that is kept. Empty if it fails.
    pub fn compress(self, plain: &[u8]) -> Vec<u8> {
        let compressed = match self {
            Self::Gzip => gzip(plain, Compression::default()),
            Self::Brotli => brotli(plain),
        };
        compressed.unwrap_or_default()
    }
}

pub fn is_worth_it(media_type: &str, plain: &[u8]) -> bool {
    const MIN_BYTES: usize = 256;
    let is_text = media_type.starts_with("text/")
        || media_type.contains("xml")
        || media_type.ends_with("json");
    is_text && plain.len() >= MIN_BYTES
}

/// For one answer. Compressing it well would take longer than sending the difference.
pub fn gzip_quickly(plain: &[u8]) -> Vec<u8> {
    gzip(plain, Compression::fast()).unwrap_or_default()
}

fn gzip(plain: &[u8], level: Compression) -> io::Result<Vec<u8>> {
    let mut gzip = GzEncoder::new(Vec::new(), level);
    gzip.write_all(plain)?;
    gzip.finish()
}

fn brotli(plain: &[u8]) -> io::Result<Vec<u8>> {
    // The encoder clears memory in proportion to its window, so a small page gets a small one. Below 17 bits
    // it falls back to a table of 32 MiB, which takes ten times as long as the rest of a miss.
    let lgwin = (plain.len().next_power_of_two().ilog2() as i32).clamp(17, 22);
    let options = brotli::enc::BrotliEncoderParams {
        quality: 5,
        lgwin,
        size_hint: plain.len(),
        ..Default::default()
    };
    let mut compressed = Vec::new();
    brotli::BrotliCompress(&mut &*plain, &mut compressed, &options)?;
    Ok(compressed)
}
