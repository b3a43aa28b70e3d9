//! `VkPipelineCache`: sealed entries in memory, which the application may save and bring back.
//!
//! Its data is Vulkan's header, then each key with its entry. Entries are checked when they are
//! used, so damaged data can only miss.

use super::Code;
use crate::device::Properties;
use crate::error::Result;
use crate::sync::lock;
use ash::vk;
use llpc::Compiled;
use llpc::cache::Key;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const HEADER_BYTES: usize = size_of::<vk::PipelineCacheHeaderVersionOne>();

/// The `pipelineCacheUUID`, which differs from build to build.
pub fn cache_uuid() -> [u8; vk::UUID_SIZE] {
    std::array::from_fn(|index| llpc::cache::build_id()[index])
}

fn header(device: &Properties) -> Vec<u8> {
    let version = vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32;
    let words = [HEADER_BYTES as u32, version, device.vendor, device.id];
    words.into_iter().flat_map(u32::to_le_bytes).chain(cache_uuid()).collect()
}

#[derive(Clone)]
enum Entry {
    Sealed(Vec<u8>),
    /// Saving the cache has its code generated.
    Deferred(Arc<Code>),
    /// The same, but saving leaves it out.
    Unsaved(Arc<Code>),
}

impl Entry {
    fn sealed(&self) -> Option<&[u8]> {
        match self {
            Self::Sealed(entry) => Some(entry),
            Self::Deferred(code) => code.entry(),
            Self::Unsaved(_) => None,
        }
    }
}

pub struct PipelineCache {
    header: Vec<u8>,
    entries: Mutex<BTreeMap<Key, Entry>>,
}

impl PipelineCache {
    /// A cache with the entries of `data` that can be read.
    pub fn new(device: &Properties, data: &[u8]) -> Self {
        let (header, mut entries) = (header(device), BTreeMap::new());
        let mut rest = data.strip_prefix(header.as_slice()).unwrap_or_default();
        while let Ok(((key, entry), after)) = postcard::take_from_bytes::<(Key, &[u8])>(rest) {
            entries.insert(key, Entry::Sealed(entry.to_vec()));
            rest = after;
        }
        Self { header, entries: Mutex::new(entries) }
    }

    /// `load` makes code of a sealed entry.
    pub fn load(
        &self,
        key: Key,
        load: impl FnOnce(&Compiled) -> Result<Code>,
    ) -> Option<Arc<Code>> {
        let entry = lock(&self.entries).get(&key)?.clone();
        match entry {
            Entry::Sealed(entry) => load(&key.open(&entry)?).ok().map(Arc::new),
            Entry::Deferred(code) | Entry::Unsaved(code) => Some(code),
        }
    }

    pub fn store(&self, key: Key, compiled: &Compiled) {
        let entry = Entry::Sealed(key.seal(compiled));
        lock(&self.entries).insert(key, entry);
    }

    pub fn store_deferred(&self, code: Arc<Code>) {
        lock(&self.entries).insert(code.key, Entry::Deferred(code));
    }

    pub fn merge(&self, source: &Self) {
        let entries = lock(&source.entries).clone();
        lock(&self.entries).extend(entries);
    }

    /// Dawn saves a cache for each pipeline as soon as it has created it, and so would have them
    /// compiled one after another. `waits` counts such caches, and only the first gets the code.
    pub fn avoid_waiting(&self, waits: &AtomicUsize) {
        let mut entries = lock(&self.entries);
        if let [entry] = &mut Vec::from_iter(entries.values_mut().take(2))[..]
            && let Entry::Deferred(code) = &**entry
            && code.is_pending()
        {
            **entry = match waits.fetch_add(1, Relaxed) {
                0 => code.entry().map_or(entry.clone(), |sealed| Entry::Sealed(sealed.to_vec())),
                _ => Entry::Unsaved(code.clone()),
            };
        }
    }

    /// As much data as fits `limit_bytes` in whole entries, and whether that is all of it.
    pub fn data(&self, limit_bytes: usize) -> (Vec<u8>, bool) {
        let entries = lock(&self.entries);
        let records = entries
            .iter()
            .filter_map(|(key, entry)| postcard::to_stdvec(&(key, entry.sealed()?)).ok());
        let mut data = Vec::new();
        for record in std::iter::once(self.header.clone()).chain(records) {
            if data.len() + record.len() > limit_bytes {
                return (data, false);
            }
            data.extend(record);
        }
        (data, true)
    }
}
