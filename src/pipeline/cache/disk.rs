//! A folder of cache entries that processes share without locks.
//!
//! An entry is a file, renamed into place when it is whole. Entries are spread over shards that
//! each get an equal part of the limit, so a write has to list only one small folder to stay
//! within it. The entries that were used longest ago go first.

use super::Key;
use crate::model::Compiled;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const SHARDS: u8 = 64;

/// Compiled pipelines on disk. Whatever goes wrong there is a miss.
#[derive(Debug, Clone)]
pub struct DiskCache {
    folder: PathBuf,
    shard_bytes: u64,
}

impl DiskCache {
    /// A cache of at most `limit_bytes` in `folder`, which the first write creates.
    /// An entry larger than a 64th of the limit is not kept.
    pub fn new(folder: impl Into<PathBuf>, limit_bytes: u64) -> Self {
        Self { folder: folder.into(), shard_bytes: limit_bytes / u64::from(SHARDS) }
    }

    /// What was stored under `key`.
    pub fn load(&self, key: &Key) -> Option<Compiled> {
        let file = File::open(self.shard(key).join(key.to_string())).ok()?;
        let mut entry = Vec::with_capacity(file.metadata().ok()?.len().min(self.shard_bytes) as _);
        (&file).take(self.shard_bytes).read_to_end(&mut entry).ok()?;
        // This fails in a read-only cache, which evicts nothing anyway.
        file.set_modified(SystemTime::now()).ok();
        key.open(&entry)
    }

    /// Stores `compiled` under `key`, if there is room.
    pub fn store(&self, key: &Key, compiled: &Compiled) {
        if let Err(error) = self.write(key, &key.seal(compiled)) {
            log::info!("cannot write to the cache in {}: {error}", self.folder.display());
        }
    }

    fn write(&self, key: &Key, entry: &[u8]) -> io::Result<()> {
        if entry.len() as u64 > self.shard_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let shard = self.shard(key);
        fs::create_dir_all(&shard)?;
        let mut file = tempfile::NamedTempFile::new_in(&shard)?;
        file.write_all(entry)?;
        file.persist(shard.join(key.to_string()))?;
        evict(&shard, self.shard_bytes)
    }

    fn shard(&self, key: &Key) -> PathBuf {
        self.folder.join(format!("shard-{:02}", key.0[0] % SHARDS))
    }
}

/// Keeps the newest files of `shard` that fit `limit_bytes`.
fn evict(shard: &Path, limit_bytes: u64) -> io::Result<()> {
    // Another process may remove any file at any time, so errors on single files are passed over.
    let describe = |file: fs::DirEntry| {
        let metadata = file.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), file.path()))
    };
    let mut files: Vec<_> = fs::read_dir(shard)?.flatten().filter_map(describe).collect();
    files.sort_unstable();
    let mut kept_bytes = 0;
    for (_, bytes, path) in files.into_iter().rev() {
        kept_bytes += bytes;
        if kept_bytes > limit_bytes {
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}
