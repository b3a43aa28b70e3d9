//! Device memory, which is host memory, and the buffers that name parts of it.
#![allow(unsafe_code, reason = "device memory is shared with the application and with kernels")]

use crate::error::{Error, Result};
use crate::heap::{Block, Heap};
use llpc::abi::{BufferDescriptor, MAX_BUFFER_RANGE};
use std::ops::Range;
use std::ptr;
use std::sync::{Arc, OnceLock};

/// The alignment of allocations and of buffers in them: a cache line, and the widest vector.
pub const ALIGNMENT: u64 = 64;

/// What an imported pointer needs. IREE imports arrays of any address and size.
pub const IMPORT_ALIGNMENT: u64 = 1;

pub struct Memory {
    region: Region,
    /// `None` if the application owns the memory.
    _block: Option<Block>,
}

impl Memory {
    pub fn allocate(heap: &Arc<Heap>, bytes: u64) -> Result<Self> {
        let block = heap.allocate(bytes)?;
        Ok(Self { region: Region { address: block.address as u64, bytes }, _block: Some(block) })
    }

    pub fn import(region: Region) -> Self {
        Self { region, _block: None }
    }

    pub fn region(&self) -> Region {
        self.region
    }
}

pub struct Buffer {
    bytes: u64,
    /// As much of the buffer as its memory holds.
    memory: OnceLock<Region>,
}

impl Buffer {
    pub fn new(bytes: u64) -> Self {
        Self { bytes, memory: OnceLock::new() }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn bind(&self, memory: &Memory, offset: u64) -> Result {
        let region = memory.region.part(offset, self.bytes);
        if region.bytes < self.bytes {
            log::warn!("a buffer of {} bytes has memory for only {}", self.bytes, region.bytes);
        }
        self.memory.set(region).map_err(|_| Error::usage("a buffer is bound to memory twice"))
    }

    /// The `bytes` from `offset`, cut to the buffer, which also resolves `VK_WHOLE_SIZE`. A buffer
    /// with no memory is empty.
    pub fn region(&self, offset: u64, bytes: u64) -> Region {
        self.memory.get().unwrap_or(&Region { address: 0, bytes: 0 }).part(offset, bytes)
    }

    /// A descriptor, and the bytes of the buffer that lie beyond its range.
    pub fn descriptor(&self, offset: u64, bytes: u64) -> (BufferDescriptor, u64) {
        let rest = self.region(offset, u64::MAX);
        let range = bytes.min(rest.bytes).min(MAX_BUFFER_RANGE.into());
        (
            BufferDescriptor { address: rest.address, range: range as u32, reserved: 0 },
            rest.bytes - range,
        )
    }
}

/// Bytes that a command reads or writes. Every access is cut to the region.
#[derive(Debug, Clone, Copy)]
pub struct Region {
    address: u64,
    bytes: u64,
}

impl Region {
    /// # Safety
    /// The bytes must be valid, and not be raced for, at every access through the region.
    pub unsafe fn new(address: u64, bytes: u64) -> Self {
        Self { address, bytes }
    }

    pub fn address(self) -> u64 {
        self.address
    }

    pub fn bytes(self) -> u64 {
        self.bytes
    }

    /// The `bytes` from `offset`, or as many of them as the region has.
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        let offset = offset.min(self.bytes);
        Self { address: self.address + offset, bytes: bytes.min(self.bytes - offset) }
    }

    /// The part that a range of blocks of `block_bytes` covers.
    pub fn blocks(self, blocks: &Range<u64>, block_bytes: u64) -> Self {
        self.part(blocks.start * block_bytes, (blocks.end - blocks.start) * block_bytes)
    }

    pub fn copy_from(self, source: Self) {
        // SAFETY: both regions are valid for their length, and `copy` allows an overlap.
        unsafe { ptr::copy(source.start(), self.start(), self.bytes.min(source.bytes) as usize) }
    }

    pub fn read(self, into: &mut [u8]) {
        let bytes = into.len().min(self.bytes as usize);
        // SAFETY: the region and the slice are both valid for `bytes`.
        unsafe { ptr::copy(self.start(), into.as_mut_ptr(), bytes) }
    }

    pub fn write(self, data: &[u8]) {
        // SAFETY: the region and the slice are both valid for the shorter length.
        unsafe { ptr::copy(data.as_ptr(), self.start(), data.len().min(self.bytes as usize)) }
    }

    /// Writes `word` as many times as it fits whole.
    pub fn fill(self, word: [u8; 4]) {
        let words @ 1.. = self.bytes as usize / word.len() else { return };
        // SAFETY: the region is valid and ours for now, and byte arrays need no alignment.
        unsafe { std::slice::from_raw_parts_mut(self.start().cast(), words) }.fill(word);
    }

    fn start(self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.address as usize)
    }
}
