//! The GPU's own memory, and pinned memory of the host.

use super::{Library, Open};
use crate::device::Allocation;
use crate::error::{Error, Result};
use crate::memory::{DeviceAddress, MappedAddress, Span};
use crate::sync::lock;
use ash::vk;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

pub struct Block<L: Library> {
    library: Arc<L>,
    pinned: Arc<Pinned>,
    address: DeviceAddress,
    origin: Origin,
}

/// With the host's address, where there is one.
#[derive(Clone, Copy)]
enum Origin {
    Device,
    Host(usize),
    Imported(usize),
}

/// The host's address and the length of each pinned block, by the GPU's address.
#[derive(Default)]
pub struct Pinned(Mutex<BTreeMap<u64, (usize, u64)>>);

impl Pinned {
    /// A copy of `span`, unless it is the GPU's own memory.
    pub fn peek(&self, span: Span) -> Option<Vec<u8>> {
        let (blocks, address) = (lock(&self.0), span.address().0);
        let (first, &(start, bytes)) = blocks.range(..=address).next_back()?;
        let offset = address - first;
        (offset < bytes && span.bytes() <= bytes - offset).then(|| {
            let start = pointer(start + offset as usize).cast();
            // SAFETY: the span lies within a block, which the lock keeps from being freed.
            unsafe { std::slice::from_raw_parts(start, span.bytes() as usize) }.to_vec()
        })
    }
}

impl<L: Library> Block<L> {
    fn new(open: &Open<L>, address: u64, origin: Origin) -> Self {
        let (library, pinned) = (open.library.clone(), open.pinned.clone());
        Self { library, pinned, address: DeviceAddress(address), origin }
    }

    pub(super) fn on_device(open: &Open<L>, bytes: u64) -> Result<Self> {
        // SAFETY: the call writes one address.
        let address = open.library.make(|new| unsafe { (L::CALLS.allocate)(new, bytes as usize) });
        Ok(Self::new(open, address?, Origin::Device))
    }

    pub(super) fn on_host(open: &Open<L>, bytes: u64) -> Result<Self> {
        // SAFETY: the call writes one address.
        let start =
            open.library.make(|new| unsafe { (L::CALLS.allocate_on_host)(new, bytes as usize) })?;
        Self::new(open, 0, Origin::Host(start.expose_provenance())).locate(start, bytes)
    }

    pub(super) fn imported(open: &Open<L>, start: MappedAddress, bytes: u64) -> Result<Self> {
        // SAFETY: the library checks that the pages are mapped, and the application keeps them so.
        let pinned = open.library.call(|| unsafe { (L::CALLS.pin)(start.0, bytes as usize) });
        pinned.map_err(|error| {
            Error::new(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE, error.reason())
        })?;
        Self::new(open, 0, Origin::Imported(start.0.expose_provenance())).locate(start.0, bytes)
    }

    /// Finds where the GPU sees a pinned block.
    fn locate(mut self, start: *mut c_void, bytes: u64) -> Result<Self> {
        // SAFETY: `start` is pinned, and the call writes one address.
        self.address.0 =
            self.library.make(|new| unsafe { (L::CALLS.address_of_pinned)(new, start) })?;
        lock(&self.pinned.0).insert(self.address.0, (start.addr(), bytes));
        Ok(self)
    }
}

impl<L: Library> Allocation for Block<L> {
    fn address(&self) -> DeviceAddress {
        self.address
    }

    fn mapped(&self) -> Option<MappedAddress> {
        let (Origin::Host(start) | Origin::Imported(start)) = self.origin else { return None };
        Some(MappedAddress(pointer(start)))
    }
}

impl<L: Library> Drop for Block<L> {
    fn drop(&mut self) {
        lock(&self.pinned.0).remove(&self.address.0);
        // SAFETY: each call undoes the one that made the block. It fails only on a lost device.
        _ = self.library.call(|| unsafe {
            match self.origin {
                Origin::Device => (L::CALLS.free)(self.address.0),
                Origin::Host(start) => (L::CALLS.free_on_host)(pointer(start)),
                Origin::Imported(start) => (L::CALLS.unpin)(pointer(start)),
            }
        });
    }
}

fn pointer(address: usize) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address)
}
