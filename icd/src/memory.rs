//! Device memory, which is host memory, and the buffers that name parts of it.
#![allow(unsafe_code, reason = "device memory is shared with the application and with kernels")]

use crate::error::{Error, Result};
use ash::vk;
use llpc::abi::{BufferDescriptor, MAX_BUFFER_RANGE};
use memmap2::{Advice, MmapMut, MmapRaw};
use std::ops::Range;
use std::ptr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The alignment of allocations and of buffers in them: a cache line, and the widest vector.
pub const ALIGNMENT: u64 = 64;

/// Kernels may read, but not use, this many bytes past the end of a buffer.
pub const READ_SLACK: usize = 64;

pub const PAGE_BYTES: u64 = 4096;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The bytes that all devices of this process have allocated.
static HEAP_USED: AtomicU64 = AtomicU64::new(0);

/// The size of the one heap: the machine's memory, or a container's share of it.
pub fn heap_bytes() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        // SAFETY: `sysconf` has no preconditions.
        let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
        let share = std::fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
        share.trim().parse().unwrap_or(u64::MAX).min(pages.unsigned_abs() * PAGE_BYTES)
    });
    *BYTES
}

pub fn heap_used_bytes() -> u64 {
    HEAP_USED.load(Relaxed)
}

pub struct Memory {
    address: u64,
    /// `None` if the application owns the memory.
    mapping: Option<MmapRaw>,
}

impl Memory {
    pub fn allocate(bytes: u64) -> Result<Self> {
        let exhausted = |cause: &dyn std::fmt::Display| {
            let reason = format!("cannot allocate {bytes} bytes: {cause}");
            Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, reason)
        };
        // The system would grant more than it has, and end the process when that is used.
        if bytes > heap_bytes().saturating_sub(heap_used_bytes()) {
            return Err(exhausted(&"the heap is full"));
        }
        let is_huge = bytes as usize >= HUGE_PAGE_BYTES;
        let alignment = if is_huge { HUGE_PAGE_BYTES } else { 1 };
        let mapping = MmapMut::map_anon(bytes as usize + READ_SLACK + alignment - 1);
        let mapping = MmapRaw::from(mapping.map_err(|error| exhausted(&error))?);
        let start = mapping.as_mut_ptr().expose_provenance();
        let address = start.next_multiple_of(alignment);
        if is_huge {
            // A system without huge pages refuses the advice, and is only slower.
            mapping.advise_range(Advice::HugePage, address - start, bytes as usize).ok();
        }
        HEAP_USED.fetch_add(mapping.len() as u64, Relaxed);
        Ok(Self { address: address as u64, mapping: Some(mapping) })
    }

    pub fn import(address: u64) -> Self {
        Self { address, mapping: None }
    }

    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        HEAP_USED.fetch_sub(self.mapping.as_ref().map_or(0, MmapRaw::len) as u64, Relaxed);
    }
}

pub struct Buffer {
    bytes: u64,
    address: AtomicU64,
}

impl Buffer {
    pub fn new(bytes: u64) -> Self {
        Self { bytes, address: AtomicU64::new(0) }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn bind(&self, memory: &Memory, offset: u64) {
        self.address.store(memory.address + offset, Relaxed);
    }

    pub fn address(&self) -> u64 {
        self.address.load(Relaxed)
    }

    /// The `bytes` from `offset`, cut to the buffer, which also resolves `VK_WHOLE_SIZE`.
    ///
    /// # Safety
    /// The buffer's memory must be bound, and outlive every access through the region.
    pub unsafe fn region(&self, offset: u64, bytes: u64) -> Region {
        Region { address: self.address(), bytes: self.bytes }.part(offset, bytes)
    }

    pub fn descriptor(&self, offset: u64, bytes: u64) -> BufferDescriptor {
        let range = bytes.min(self.bytes.saturating_sub(offset)).min(MAX_BUFFER_RANGE.into());
        BufferDescriptor { address: self.address() + offset, range: range as u32, reserved: 0 }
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
        let words = self.bytes as usize / word.len();
        // SAFETY: the region is valid and ours for now, and byte arrays need no alignment.
        unsafe { std::slice::from_raw_parts_mut(self.start().cast(), words) }.fill(word);
    }

    fn start(self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.address as usize)
    }
}
