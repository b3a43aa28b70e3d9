//! Finds the buffers that a shader only counts in, such as a histogram.
//!
//! Nothing in the dispatch sees their sums, so each thread may keep [its own](crate::backend::cpu::tally).

use super::access::{Access, Memory, Operation};
use crate::ir::{AtomicOp, Cfg};
use crate::model::{Resource, ResourceKind};

/// A bit for each such resource. Only single buffers can be tested for overlap, so there is none if
/// the shader has other ways to a buffer.
pub fn find(cfg: &Cfg<'_>, resources: &[Resource]) -> u64 {
    use ResourceKind::{StorageTexelBuffer, UniformTexelBuffer};
    let is_hidden = |it: &Resource| {
        matches!(it.kind, StorageTexelBuffer | UniformTexelBuffer)
            || (it.kind.is_buffer() && it.count != Some(1))
    };
    if resources.len() > u64::BITS as usize || resources.iter().any(is_hidden) {
        return 0;
    }
    let (mut counted, mut seen) = (0, 0);
    for (instruction, access) in cfg.instructions().filter_map(|it| Some((it, Access::of(it)?))) {
        let counts =
            matches!(access.operation, Operation::Atomic(AtomicOp::Add | AtomicOp::Sub, _))
                && access.ty.bytes() == 4
                && !instruction.is_used();
        match access.memory {
            Memory::Global => return 0,
            Memory::Buffer { resource, .. } if counts => counted |= 1 << resource,
            Memory::Buffer { resource, .. } => seen |= 1 << resource,
            _ => {}
        }
    }
    counted & !seen
}
