//! A backup: JSON records, one to a line, in one zstd frame with a checksum. It is the same for every store.
//! Whatever a record points to comes before it.

mod launches;
mod lock;
mod restore;
mod write;

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, bail, ensure};
use diptych_article::{
    Article, Digest, Media, Slug, Snapshot, audit::AuditEntry, erasure::Erasure, launch::Launch,
};
pub use launches::TornLaunch;
pub use lock::RestoreLock;
pub use restore::restore;
use serde::{Deserialize, Serialize};
pub use write::{audit, write};

use crate::{Entry, Progress, Store, history::Label};

const PAGE: usize = 200;

/// The consumers' names.
async fn consumers(store: &Store) -> crate::Result<Vec<String>> {
    Ok(store
        .transfer
        .consumer_names()
        .await?
        .into_iter()
        .filter(|name| name != lock::FORMAT_1_CONSUMER)
        .collect())
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Record {
    Start {
        format: u32,
        id: String,
    },
    Consumer {
        name: String,
        progress: Progress,
    },
    Snapshot {
        digest: Digest,
        snapshot: Box<Snapshot>,
    },
    Article {
        article: Box<Article>,
        #[serde(rename = "position")]
        sort_key: Option<String>,
    },
    /// An earlier draft or a basis, from format 2 on. `content` is base64.
    History {
        slug: Slug,
        label: Label,
        content: String,
    },
    Entry(Box<Entry>),
    /// From format 2 on, like the next two.
    Launch(Box<Launch>),
    Erasure(Box<Erasure>),
    Audit(Box<AuditEntry>),
    /// `content` is base64.
    Media {
        media: Media,
        released: bool,
        content: String,
    },
    End(Counts),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub articles: u64,
    pub releases: u64,
    pub snapshots: u64,
    pub media: u64,
}

impl Counts {
    fn add(&mut self, record: &Record) {
        match record {
            Record::Article { article, .. } => self.articles += u64::from(article.exists()),
            Record::Entry(_) => self.releases += 1,
            Record::Snapshot { .. } => self.snapshots += 1,
            Record::Media { .. } => self.media += 1,
            Record::Start { .. }
            | Record::Consumer { .. }
            | Record::History { .. }
            | Record::Launch(_)
            | Record::Erasure(_)
            | Record::Audit(_)
            | Record::End(_) => {}
        }
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} articles, {} releases and {} media files",
            self.articles, self.releases, self.media
        )
    }
}

fn records(path: &Path) -> anyhow::Result<impl Iterator<Item = anyhow::Result<Record>>> {
    // JSON can spell one byte of a snapshot with six.
    const MAX_LINE: u64 = 64 << 20;
    let mut lines = BufReader::new(zstd::Decoder::new(File::open(path)?)?);
    Ok(std::iter::from_fn(move || {
        let mut line = Vec::new();
        match (&mut lines).take(MAX_LINE).read_until(b'\n', &mut line) {
            Ok(0) => None,
            read => Some(
                read.map_err(Into::into)
                    .and_then(|_| Ok(serde_json::from_slice(&line)?)),
            ),
        }
    }))
}

/// A file that has been read to its end and found whole.
pub struct Backup<'a> {
    path: &'a Path,
    id: String,
    format: u32,
    pub counts: Counts,
}

impl<'a> Backup<'a> {
    pub fn verify(path: &'a Path) -> anyhow::Result<Self> {
        const DAMAGED: &str = "it is cut short or damaged, or is not a backup";
        let mut records = records(path)?;
        let mut counts = Counts::default();
        let mut stated = None;
        let Some(Record::Start { format, id }) = records.next().transpose().context(DAMAGED)?
        else {
            bail!(DAMAGED)
        };
        crate::migration::check_format(format)?;
        for record in records {
            let record = record.context(DAMAGED)?;
            ensure!(stated.is_none(), DAMAGED);
            counts.add(&record);
            if let Record::End(counts) = record {
                stated = Some(counts);
            }
        }
        ensure!(stated == Some(counts), DAMAGED);
        Ok(Self {
            path,
            id,
            format,
            counts,
        })
    }
}
