//! The host's pages that stand for device memory.
//!
//! A freed block loses its pages, but its addresses stay with the device for later blocks. So a
//! descriptor that has outlived its memory finds zeros or other device memory, as it would on a
//! GPU, and never what the program has mapped since.
#![allow(unsafe_code, reason = "maps and unmaps pages")]

use crate::device::host::{PAGE_BYTES, total_bytes};
use crate::error::{Error, Result};
use crate::sync::lock;
use ash::vk;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The bytes that all devices of this process have allocated.
static USED: AtomicU64 = AtomicU64::new(0);

pub fn used_bytes() -> u64 {
    USED.load(Relaxed)
}

/// The addresses that one device has freed: the end of each run, by its start.
#[derive(Default)]
pub struct Heap(Mutex<BTreeMap<usize, usize>>);

/// Zeroed pages.
pub struct Block {
    pub address: usize,
    pages: Range<usize>,
    heap: Arc<Heap>,
}

impl Heap {
    pub fn allocate(self: &Arc<Self>, bytes: u64) -> Result<Block> {
        let exhausted = |cause: &dyn std::fmt::Display| {
            let reason = format!("cannot allocate {bytes} bytes: {cause}");
            Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, reason)
        };
        // The system would grant more than it has, and end the process when that is used.
        if bytes > total_bytes().saturating_sub(used_bytes()) {
            return Err(exhausted(&"the heap is full"));
        }
        let bytes = bytes as usize;
        let alignment = if bytes >= HUGE_PAGE_BYTES { HUGE_PAGE_BYTES } else { PAGE_BYTES };
        let length =
            (bytes + llpc::cpu::READ_SLACK).next_multiple_of(PAGE_BYTES) + alignment - PAGE_BYTES;
        let start = self.reuse(length).map_or_else(|| self.grow(length), Ok);
        let start = start.map_err(|error| exhausted(&error))?;
        let address = start.next_multiple_of(alignment);
        if alignment == HUGE_PAGE_BYTES {
            // SAFETY: the advice changes no contents. A system that refuses it is only slower.
            unsafe { libc::madvise(pointer(address), bytes, libc::MADV_HUGEPAGE) };
        }
        USED.fetch_add(length as u64, Relaxed);
        Ok(Block { address, pages: start..start + length, heap: self.clone() })
    }

    fn reuse(&self, length: usize) -> Option<usize> {
        let mut runs = lock(&self.0);
        let (&start, &end) = runs.iter().find(|&(start, end)| end - start >= length)?;
        runs.remove(&start);
        runs.extend((start + length < end).then_some((start + length, end)));
        Some(start)
    }

    fn grow(&self, length: usize) -> io::Result<usize> {
        // SAFETY: the system chooses addresses that are not in use.
        let fresh = || unsafe { map(0, length, 0) };
        // Where addresses run out, a valid allocation matters more than a stale descriptor.
        fresh().or_else(|_| {
            self.give_back();
            fresh()
        })
    }

    fn keep(&self, Range { mut start, end }: Range<usize>) {
        let mut runs = lock(&self.0);
        let end = runs.remove(&end).unwrap_or(end);
        if let Some((&before, _)) = runs.range(..start).next_back().filter(|run| *run.1 == start) {
            start = before;
        }
        runs.insert(start, end);
    }

    fn give_back(&self) {
        for (start, end) in std::mem::take(&mut *lock(&self.0)) {
            // SAFETY: the run is this heap's, and part of no block.
            unsafe { libc::munmap(pointer(start), end - start) };
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.give_back();
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        USED.fetch_sub(self.pages.len() as u64, Relaxed);
        // SAFETY: the pages are this block's own.
        if unsafe { map(self.pages.start, self.pages.len(), libc::MAP_FIXED) }.is_ok() {
            self.heap.keep(self.pages.clone());
        }
    }
}

/// # Safety
/// With `MAP_FIXED`, nothing may need the pages at `address` any more.
unsafe fn map(address: usize, length: usize, flags: c_int) -> io::Result<usize> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the caller's promise.
    match unsafe { libc::mmap(pointer(address), length, access, flags, -1, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start.expose_provenance()),
    }
}

fn pointer(address: usize) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address)
}
