//! What the code and the host that launches it agree on: kernel names and the parameter block.

use super::WARP_SIZE;
use crate::abi::BufferDescriptor;
use crate::pipeline::passes::Unit;
use crate::{Error, Reflection, Resource, Result};

const MAX_PARAMETER_BYTES: u64 = 4096;
const MAX_INVOCATIONS: u64 = 1024;
const MAX_DEPTH: u64 = 64;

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
    /// The threads that run one workgroup, along x, y and z.
    pub threads: [u32; 3],
}

impl Variant {
    /// A thread for each invocation.
    pub(super) fn plain(unit: &Unit<'_>) -> Result<Self> {
        if let Some(size) = unit.pipeline.options.subgroup_size.filter(|&size| size != WARP_SIZE) {
            return Err(Error::unsupported(format!("a subgroup size of {size} on nvptx")));
        }
        let threads = unit.reflection.workgroup_size;
        let invocations = threads.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        within("invocations in a workgroup", invocations, MAX_INVOCATIONS)?;
        within("invocations along z", threads[2].into(), MAX_DEPTH)?;
        Ok(Self { threads })
    }

    pub fn thread_count(self) -> u32 {
        self.threads.iter().product()
    }

    /// The kernel's name, which tells the host its block size.
    pub fn name(self) -> String {
        let [x, y, z] = self.threads;
        format!("main_{x}x{y}x{z}")
    }

    /// The kernels of a module, the one with the most threads first.
    pub fn all_in(ptx: &str) -> Vec<Self> {
        let parse = |line: &str| {
            let (size, _) = line.strip_prefix(".visible .entry main_")?.split_once('(')?;
            let size: Option<Vec<_>> = size.split('x').map(|length| length.parse().ok()).collect();
            Some(Self { threads: size?.try_into().ok()? })
        };
        let mut variants: Vec<_> = ptx.lines().filter_map(parse).collect();
        variants.sort_by_key(|variant| std::cmp::Reverse(variant.thread_count()));
        variants
    }
}

/// Refuses what the hardware cannot hold.
pub(super) fn within(what: &str, amount: u64, limit: u64) -> Result<()> {
    if amount <= limit {
        return Ok(());
    }
    Err(Error::Limit { what: format!("on nvptx, the need for {amount} {what}"), limit })
}
