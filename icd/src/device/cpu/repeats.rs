//! Code for the dispatches that come again and again.
//!
//! The cores that would compile it also run the shaders, so a habit gets its code only once it has
//! taken about as long as that compilation will. The host can read descriptors and uniform buffers
//! at each dispatch, so the code knows those too.

use super::program::Program;
use super::table::Filled;
use crate::command::Grid;
use crate::config::Specialize;
use crate::device::habits::{Given, ResourceSet, Site, Worth};
use crate::device::own;
use crate::pipeline::{Code, Loaded};
use crate::sync::lock;
use llpc::{Bound, KnownBuffer, Repeated, Resource, ResourceKind};
use std::sync::Arc;

/// A dispatch of fewer invocations is over before its habit would be found.
const FEWEST_INVOCATIONS: u64 = 1024;

/// The nanoseconds that a habit must take for each byte of its general code, and at least.
const PRICE_OF_A_BYTE: u64 = 3000;
const LEAST_PRICE: u64 = 60_000_000;

/// The words of a uniform buffer that are watched.
const MOST_UNIFORM_WORDS: usize = 128;

/// A dispatch whose first workgroup is at zero.
pub struct Sighting<'a> {
    pub code: &'a Code,
    /// The code that suits it whatever its arguments, and what that was compiled for.
    pub general: &'a Loaded,
    pub bound: &'a Bound,
    pub workgroups: [u32; 3],
    pub push_words: &'a [u32],
    pub table: &'a Filled<'a>,
}

pub struct Repeats {
    specialize: Specialize,
    /// The push constants, and then each buffer's range and uniform words. Kept for its capacity.
    words: Vec<u32>,
}

impl Repeats {
    pub fn new(specialize: Specialize) -> Self {
        Self { specialize, words: Vec::new() }
    }

    /// Whether dispatches of so many invocations are to be [noted](Self::note) and timed.
    pub fn watches(&self, invocations: u64) -> bool {
        match self.specialize {
            Specialize::Never => false,
            Specialize::Repeated => invocations >= FEWEST_INVOCATIONS,
            Specialize::Always => invocations > 0,
        }
    }

    /// Counts a dispatch, and gives code that is made for it once there is some.
    pub fn note(&mut self, sighting: &Sighting<'_>) -> Option<Arc<Loaded>> {
        let &Sighting { code, general, bound, workgroups, push_words, table } = sighting;
        let (resources, program) = (&code.reflection.resources, own::<Program>(&*general.program));
        let buffers = ResourceSet::of(resources, |it| it.kind.is_buffer() && it.count == Some(1));
        let written = (0..resources.len()).filter(|&index| may_be_written(&resources[index]));
        let unwritten = buffers.apart_from(written, |index| {
            (resources[index].count == Some(1)).then(|| table.buffer(index))
        });
        self.words.clear();
        self.words.extend(push_words);
        for index in buffers.members().map(|index| index as usize) {
            self.words.push(table.buffer(index).range);
            let start = self.words.len();
            self.words.resize(start + uniform_words(&resources[index]), 0);
            table.read_buffer(index, &mut self.words[start..]);
        }

        let waits = self.specialize == Specialize::Always;
        let price = (u64::from(general.statistics.code_bytes) * PRICE_OF_A_BYTE).max(LEAST_PRICE);
        let time = program.pace.of(Grid::total(workgroups));
        let worth = if waits { Worth::AtOnce } else { Worth::Share(time as f32 / price as f32) };
        let site = Site { workgroups, unwritten, ..Site::default() };
        let given = Given { words: &self.words, ..Given::default() };
        lock(&program.habits).note(&site, given, worth, |mut repeated: Repeated| {
            let mut rest = repeated.push_words.split_off(push_words.len()).into_iter();
            let known = |resource: u32| KnownBuffer {
                resource,
                range: rest.next().flatten(),
                words: rest.by_ref().take(uniform_words(&resources[resource as usize])).collect(),
            };
            repeated.buffers = buffers.members().map(known).collect();
            code.variants.start(Bound { repeated: Some(repeated), ..bound.clone() }, waits)
        })
    }
}

fn may_be_written(resource: &Resource) -> bool {
    resource.kind == ResourceKind::StorageBuffer && !resource.qualifiers.read_only
}

fn uniform_words(resource: &Resource) -> usize {
    let block = resource.block.as_ref().filter(|_| resource.kind == ResourceKind::UniformBuffer);
    block.map_or(0, |block| (block.size as usize / 4).min(MOST_UNIFORM_WORDS))
}
