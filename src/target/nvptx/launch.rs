//! What the code and the host that launches it agree on: kernel names and the parameter block.

use super::WARP_SIZE;
use crate::abi::BufferDescriptor;
use crate::pipeline::passes::Unit;
use crate::{Error, Reflection, Resource, Result};
use std::cmp::Reverse;

const MAX_PARAMETER_BYTES: u64 = 4096;
const MAX_INVOCATIONS: u64 = 1024;
const MAX_DEPTH: u64 = 64;

/// The threads for each multiprocessor under which coarse kernels were measured to lose. The
/// first is a quarter more than one holds at once.
const THREADS_TO_FILL: u64 = 2560;
const THREADS_WHEN_SHARING: u64 = 384;

const SHARING_SUFFIX: &str = "_sharing";

/// The one parameter of a kernel: a slot for each resource, then the push constants.
#[derive(Debug, Clone, Copy)]
pub struct Parameters {
    pub push_offset: u32,
    pub size: u32,
}

impl Parameters {
    pub const SLOT_BYTES: u32 = size_of::<BufferDescriptor>() as u32;

    pub fn new(reflection: &Reflection) -> Result<Self> {
        let slot = u64::from(Self::SLOT_BYTES);
        let push_offset = reflection.resources.len() as u64 * slot;
        let push_bytes = reflection.push_constants.as_ref().map_or(0, |block| block.size);
        let size = (push_offset + u64::from(push_bytes)).max(1).next_multiple_of(slot);
        within("bytes of descriptors and push constants", size, MAX_PARAMETER_BYTES)?;
        Ok(Self { push_offset: push_offset as u32, size: size as u32 })
    }

    /// Whether the slot is the descriptor itself. Otherwise it begins with a table's address.
    pub fn holds_descriptor(resource: &Resource) -> bool {
        resource.kind.is_buffer() && resource.count == Some(1)
    }
}

/// One of the kernels of a module. Each gives the same results.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Variant {
    /// The threads of a block, along x, y and z.
    pub threads: [u32; 3],
    /// The neighbouring workgroups along x that one block runs.
    pub workgroups: u32,
    /// Whether it makes so many fewer loads that it pays even where it does not fill the GPU.
    pub shares_loads: bool,
}

impl Variant {
    pub(super) fn new(threads: [u32; 3]) -> Self {
        Self { threads, workgroups: 1, shares_loads: false }
    }
    /// A thread for each invocation.
    pub(super) fn plain(unit: &Unit<'_>) -> Result<Self> {
        if let Some(size) = unit.pipeline.options.subgroup_size.filter(|&size| size != WARP_SIZE) {
            return Err(Error::unsupported(format!("a subgroup size of {size} on nvptx")));
        }
        let threads = unit.reflection.workgroup_size;
        let invocations = threads.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        within("invocations in a workgroup", invocations, MAX_INVOCATIONS)?;
        within("invocations along z", threads[2].into(), MAX_DEPTH)?;
        Ok(Self::new(threads))
    }

    pub fn thread_count(self) -> u32 {
        self.threads.iter().product()
    }

    /// The kernel's name, which tells the host all of the above.
    pub fn name(self) -> String {
        let Self { threads: [x, y, z], workgroups, shares_loads } = self;
        format!("main_{x}x{y}x{z}x{workgroups}{}", if shares_loads { SHARING_SUFFIX } else { "" })
    }

    /// The kernels of a module, from the fewest invocations in a thread to the most.
    pub fn all_in(ptx: &str) -> Vec<Self> {
        let parse = |line: &str| {
            let (name, _) = line.strip_prefix(".visible .entry main_")?.split_once('(')?;
            let size = name.trim_end_matches(SHARING_SUFFIX).split('x');
            let size: Option<Vec<_>> = size.map(|length| length.parse().ok()).collect();
            let [x, y, z, workgroups] = size?.try_into().ok()?;
            Some(Self {
                threads: [x, y, z],
                workgroups,
                shares_loads: name.ends_with(SHARING_SUFFIX),
            })
        };
        let mut variants: Vec<_> = ptx.lines().filter_map(parse).collect();
        variants.sort_by_key(|variant| (Reverse(variant.thread_count()), variant.workgroups));
        variants
    }

    /// Whether a dispatch of `groups` can use this kernel, and keeps a GPU busy with it.
    pub fn suits(self, groups: [u32; 3], multiprocessors: u32) -> bool {
        let workgroups = groups.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let blocks = workgroups / u64::from(self.workgroups);
        let needed = if self.shares_loads { THREADS_WHEN_SHARING } else { THREADS_TO_FILL };
        groups[0].is_multiple_of(self.workgroups)
            && blocks.saturating_mul(self.thread_count().into())
                >= needed * u64::from(multiprocessors)
    }
}

/// Refuses what the hardware cannot hold.
pub(super) fn within(what: &str, amount: u64, limit: u64) -> Result<()> {
    if amount <= limit {
        return Ok(());
    }
    Err(Error::Limit { what: format!("on nvptx, the need for {amount} {what}"), limit })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Variant = Variant { threads: [16, 4, 1], workgroups: 1, shares_loads: false };
    const MERGED: Variant = Variant { workgroups: 4, shares_loads: true, ..PLAIN };

    #[test]
    fn the_host_finds_the_kernels_by_name() {
        let entries = [MERGED, PLAIN].map(|variant| format!(".visible .entry {}(", variant.name()));
        assert_eq!(Variant::all_in(&entries.join("\n")), [PLAIN, MERGED]);
    }

    #[test]
    fn merged_workgroups_need_a_large_dispatch_that_they_divide() {
        let suits = |groups| MERGED.suits(groups, 100);
        assert_eq!([[4000, 1, 1], [4001, 1, 1], [400, 1, 1]].map(suits), [true, false, false]);
    }
}
