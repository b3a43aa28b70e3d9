//! What the code and the host that launches it agree on: the parameter, and which kernel to take.

use super::costs;
use crate::abi::{BufferDescriptor, ImageDescriptor};
use crate::model::{KernelShape, Launch, Unit};
use crate::{Error, Result};

const MAX_PARAMETER_BYTES: u64 = 4096;
const MAX_DEPTH: u64 = 64;
const FIRST_TO_START_EARLY: u32 = 90;

/// The bytes that each resource has in the parameter.
pub(super) const SLOT_BYTES: u32 = size_of::<BufferDescriptor>() as u32;

pub(super) const TEXTURE_BYTES: u32 = size_of::<u64>() as u32;

/// The launch of the one kernel that has a thread for each invocation.
pub(super) fn plain(Unit { reflection, options, .. }: &Unit<'_>, sm: u32) -> Result<Launch> {
    let slot = u64::from(SLOT_BYTES);
    let push_offset = reflection.resources.len() as u64 * slot;
    let push_bytes = reflection.push_constants.as_ref().map_or(0, |block| block.size);
    let end = (push_offset + u64::from(push_bytes)).max(1).next_multiple_of(slot);
    // The assembler may move a read of a texture above the wait.
    let textures = options.bound.textures.len() as u64;
    let starts_early = options.early_launch && sm >= FIRST_TO_START_EARLY && textures == 0;
    let is_placed = starts_early || options.dispatch_base;
    let workgroups = options.bound.repeated.as_ref().map(|repeated| repeated.workgroups);
    let mut size = end;
    let mut slot_if = |is_needed: bool| {
        size += u64::from(is_needed) * slot;
        is_needed.then(|| (size - slot) as u32)
    };
    let placement_offset = slot_if(is_placed);
    let log_offset = slot_if(!reflection.printf_formats.is_empty());
    let texture_offset = (textures != 0).then_some(size as u32);
    size += (textures * u64::from(TEXTURE_BYTES)).next_multiple_of(slot);
    let mut image_offsets = Vec::new();
    for (index, resource) in
        (0..).zip(&reflection.resources).filter(|_| options.images_in_parameter)
    {
        let end = size + size_of::<ImageDescriptor>() as u64;
        if !resource.kind.is_buffer() && resource.count == Some(1) && end <= MAX_PARAMETER_BYTES {
            image_offsets.push((index, std::mem::replace(&mut size, end) as u32));
        }
    }
    within("bytes of descriptors and push constants", size, MAX_PARAMETER_BYTES)?;
    within("invocations along z", reflection.workgroup_size[2].into(), MAX_DEPTH)?;
    Ok(Launch {
        kernels: vec![KernelShape::plain(reflection.workgroup_size)],
        parameter_bytes: size as u32,
        push_constant_offset: push_offset as u32,
        placement_offset,
        starts_early,
        log_offset,
        image_offsets,
        texture_offset,
        workgroups,
        written: Vec::new(),
    })
}

/// The index of the coarsest kernel that a dispatch of `groups` can use, and that keeps so many
/// multiprocessors busy.
pub fn choose_kernel(launch: &Launch, groups: [u32; 3], multiprocessors: u32) -> usize {
    let workgroups = groups.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    let suits = |shape: &KernelShape| {
        let threads =
            (workgroups / u64::from(shape.workgroups)).saturating_mul(shape.thread_count().into());
        let needed =
            if shape.shares_loads { costs::THREADS_WHEN_SHARING } else { costs::THREADS_TO_FILL };
        groups[0].is_multiple_of(shape.workgroups) && threads >= needed * u64::from(multiprocessors)
    };
    launch.kernels.iter().rposition(suits).unwrap_or(0)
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

    #[test]
    fn merged_workgroups_need_a_large_dispatch_that_they_divide() {
        let plain = KernelShape::plain([16, 4, 1]);
        let kernels = vec![plain, KernelShape { workgroups: 4, shares_loads: true, ..plain }];
        let launch = Launch { kernels, ..Launch::default() };
        let choose = |groups| choose_kernel(&launch, groups, 100);
        assert_eq!([[4000, 1, 1], [4001, 1, 1], [400, 1, 1]].map(choose), [1, 0, 0]);
    }
}
