//! Device memory as the host's: the one place where a device address becomes a pointer.
#![allow(unsafe_code, reason = "device memory is shared with the application and with kernels")]

use super::heap::Block;
use crate::device::Allocation;
use crate::memory::{DeviceAddress, MappedAddress, Span};
use std::ops::Range;
use std::ptr;

/// The alignment of allocations and of what lies in them: a cache line, and the widest vector.
pub const ALIGNMENT: u64 = 64;

/// The one memory type, as a mask.
pub const TYPES: u32 = 1;

pub fn pointer(address: DeviceAddress) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address.0 as usize)
}

pub struct HostMemory {
    address: DeviceAddress,
    /// `None` if the application owns the memory.
    _block: Option<Block>,
}

impl HostMemory {
    pub fn owning(block: Block) -> Self {
        Self { address: DeviceAddress(block.address as u64), _block: Some(block) }
    }

    pub fn borrowing(start: MappedAddress) -> Self {
        Self { address: DeviceAddress(start.0.expose_provenance() as u64), _block: None }
    }
}

impl Allocation for HostMemory {
    fn address(&self) -> DeviceAddress {
        self.address
    }

    fn mapped(&self) -> Option<MappedAddress> {
        Some(MappedAddress(pointer(self.address).cast()))
    }
}

/// A span that a command may read and write. Every access is cut to it.
#[derive(Debug, Clone, Copy)]
pub struct Region(Span);

impl Region {
    /// # Safety
    /// The span must be this device's, and be neither raced for nor taken back by the application
    /// at any access through the region.
    pub unsafe fn new(span: Span) -> Self {
        Self(span)
    }

    pub fn bytes(self) -> u64 {
        self.0.bytes()
    }

    /// The `bytes` from `offset`, or as many of them as the region has.
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        Self(self.0.part(offset, bytes))
    }

    /// The part that a range of blocks of `block_bytes` covers.
    pub fn blocks(self, blocks: &Range<u64>, block_bytes: u64) -> Self {
        self.part(blocks.start * block_bytes, (blocks.end - blocks.start) * block_bytes)
    }

    pub fn copy_from(self, source: Self) {
        // SAFETY: both regions are valid for their length, and `copy` allows an overlap.
        unsafe {
            ptr::copy(source.start(), self.start(), self.bytes().min(source.bytes()) as usize)
        }
    }

    pub fn read(self, into: &mut [u8]) {
        let bytes = into.len().min(self.bytes() as usize);
        // SAFETY: the region and the slice are both valid for `bytes`.
        unsafe { ptr::copy(self.start(), into.as_mut_ptr(), bytes) }
    }

    pub fn write(self, data: &[u8]) {
        // SAFETY: the region and the slice are both valid for the shorter length.
        unsafe { ptr::copy(data.as_ptr(), self.start(), data.len().min(self.bytes() as usize)) }
    }

    /// Repeats `pattern`, the last time only in part if it does not fit.
    pub fn fill<const N: usize>(self, pattern: [u8; N]) {
        self.edit(|bytes| {
            let (whole, rest) = bytes.as_chunks_mut();
            whole.fill(pattern);
            rest.copy_from_slice(&pattern[..rest.len()]);
        })
    }

    pub fn edit(self, change: impl FnOnce(&mut [u8])) {
        let length @ 1.. = self.bytes() as usize else { return };
        // SAFETY: the region is valid and ours for now.
        change(unsafe { std::slice::from_raw_parts_mut(self.start(), length) })
    }

    fn start(self) -> *mut u8 {
        pointer(self.0.address())
    }
}
