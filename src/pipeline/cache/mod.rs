//! Keeping compiled pipelines between runs.
//!
//! A [`Key`] names all that decides the code. [`Key::seal`] turns a result into an entry that can
//! be stored anywhere, and [`Key::open`] gives it back only if the entry is whole and was sealed
//! with that key. So no store has to be trusted to keep its data. [`DiskCache`] is one such store.

mod disk;

pub use disk::DiskCache;

use crate::model::Compiled;
use crate::pipeline::{CompiledGraphics, ComputePipeline, GraphicsPipeline};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

/// A hash of a pipeline's description, its target included, and of this build of the compiler.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub [u8; blake3::OUT_LEN]);

/// A compiled pipeline of either kind.
pub trait Entry: Serialize + DeserializeOwned {}

impl Entry for Compiled {}
impl Entry for CompiledGraphics {}

impl Key {
    /// The key of `pipeline`.
    pub fn new(pipeline: &ComputePipeline<'_>) -> Self {
        Self::of(&ComputePipeline { spirv: &[], ..pipeline.clone() }, &[pipeline.spirv])
    }

    /// The key of a graphics pipeline.
    pub fn of_graphics(pipeline: &GraphicsPipeline<'_>) -> Self {
        let mut rest = pipeline.clone();
        let shaders = rest.vertex.iter_mut().chain(&mut rest.fragment);
        let modules: Vec<_> = shaders.map(|shader| std::mem::take(&mut shader.spirv)).collect();
        let lengths: Vec<_> = modules.iter().map(|module| module.len()).collect();
        Self::of(&("graphics", lengths, rest), &modules)
    }

    /// Serde would walk the modules a byte at a time, so they are hashed apart.
    fn of(rest: &impl Serialize, modules: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new_keyed(build_id());
        hasher.update(&serialize(rest));
        modules.iter().for_each(|module| _ = hasher.update(module));
        Self(hasher.finalize().into())
    }

    /// The entry that stores `compiled` under this key. Timings and dumps are left out.
    pub fn seal(&self, compiled: &Compiled) -> Vec<u8> {
        self.seal_as(compiled)
    }

    /// The same for either kind of pipeline.
    pub fn seal_as(&self, compiled: &impl Entry) -> Vec<u8> {
        let mut entry = serialize(compiled);
        entry.extend(self.checksum(&entry));
        entry
    }

    /// What `entry` holds, unless it is damaged or belongs to another key.
    pub fn open(&self, entry: &[u8]) -> Option<Compiled> {
        self.open_as(entry)
    }

    /// The same for either kind of pipeline.
    pub fn open_as<T: Entry>(&self, entry: &[u8]) -> Option<T> {
        let (payload, checksum) = entry.split_last_chunk()?;
        (self.checksum(payload) == *checksum).then(|| postcard::from_bytes(payload).ok())?
    }

    fn checksum(&self, payload: &[u8]) -> [u8; blake3::OUT_LEN] {
        blake3::keyed_hash(&self.0, payload).into()
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

/// What tells this build of the compiler, with its LLVM, from every other.
///
/// It comes from the linker's build id. A program linked without one shares nothing between runs.
pub fn build_id() -> &'static [u8; blake3::OUT_LEN] {
    static ID: LazyLock<blake3::Hash> = LazyLock::new(|| {
        let unique = RandomState::new().hash_one(()).to_le_bytes();
        blake3::hash(buildid::build_id().unwrap_or(&unique))
    });
    ID.as_bytes()
}

fn serialize(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("derived serializers do not fail on a vector")
}
