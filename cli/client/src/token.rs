//! The token that embedded mode keeps in its data folder, where client commands find it.

use std::{fs, io::Write, path::Path};

use anyhow::Context;
use diptych_runtime::settings::Secret;

const FILE: &str = "token";

pub fn read(data_dir: &Path) -> Option<Secret> {
    fs::read_to_string(data_dir.join(FILE))
        .ok()
        .map(Secret::from)
}

/// The caller holds the folder's lock.
pub fn read_or_make(data_dir: &Path) -> anyhow::Result<Secret> {
    if let Some(token) = read(data_dir).filter(|token| !token.reveal().is_empty()) {
        return Ok(token);
    }
    let token = format!("{:032x}", rand::random::<u128>());
    let path = data_dir.join(FILE);
    let mut file = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    let written = file
        .write(true)
        .create(true)
        .truncate(true)
        .open(&path)
        .and_then(|mut file| writeln!(file, "{token}"));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(token.into())
}
