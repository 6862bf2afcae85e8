//! Where the index is kept: in a folder that one process has to itself, or in memory.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::Context;
use diptych_article::Site;

use super::index::Index;

const FOLDER: &str = "search-index";

pub enum Home {
    Memory,
    Folder { path: PathBuf, _lock: File },
}

impl Home {
    /// The index gets a folder of its own inside `parent`, so that starting anew deletes nothing else.
    pub fn inside(parent: &Path) -> anyhow::Result<Self> {
        fs::create_dir_all(parent)?;
        let lock = File::create(parent.join(format!("{FOLDER}.lock")))?;
        lock.try_lock().context("another process uses the folder")?;
        Ok(Self::Folder {
            path: parent.join(FOLDER),
            _lock: lock,
        })
    }

    /// The index that an earlier process left, if any did.
    pub fn kept(&self, site: &Site) -> anyhow::Result<Option<Index>> {
        match self {
            Self::Folder { path, .. } if path.exists() => Index::open(site, path).map(Some),
            _ => Ok(None),
        }
    }

    /// An empty index, in the place of any other.
    pub fn empty(&self, site: &Site) -> anyhow::Result<Index> {
        let Self::Folder { path, .. } = self else {
            return Index::in_memory(site);
        };
        if path.exists() {
            fs::remove_dir_all(path)?;
        }
        fs::create_dir(path)?;
        Index::create(site, path)
    }
}
