//! The GPU's own memory, and pinned memory of the host.

use super::context::Context;
use crate::device::Allocation;
use crate::error::{Error, Result};
use crate::memory::{DeviceAddress, MappedAddress, Span};
use ash::vk;
use cudarc::driver::sys;
use std::ffi::c_void;
use std::sync::Arc;

pub struct Block {
    context: Arc<Context>,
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

impl Block {
    pub fn on_device(context: &Arc<Context>, bytes: u64) -> Result<Self> {
        // SAFETY: the call writes one address.
        let address = context.make(|new| unsafe { sys::cuMemAlloc_v2(new, bytes as usize) })?;
        Ok(Self {
            context: context.clone(),
            address: DeviceAddress(address),
            origin: Origin::Device,
        })
    }

    pub fn on_host(context: &Arc<Context>, bytes: u64) -> Result<Self> {
        let flags = sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the call writes one address.
        let start =
            context.make(|new| unsafe { sys::cuMemHostAlloc(new, bytes as usize, flags) })?;
        Self::pinned(context, start, Origin::Host(start.expose_provenance()))
    }

    pub fn imported(context: &Arc<Context>, start: MappedAddress, bytes: u64) -> Result<Self> {
        let flags = sys::CU_MEMHOSTREGISTER_DEVICEMAP;
        // SAFETY: CUDA checks that the pages are mapped, and Vulkan has the application keep them so.
        let pinned =
            context.call(|| unsafe { sys::cuMemHostRegister_v2(start.0, bytes as usize, flags) });
        pinned.map_err(|error| {
            Error::new(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE, error.reason())
        })?;
        Self::pinned(context, start.0, Origin::Imported(start.0.expose_provenance()))
    }

    fn pinned(context: &Arc<Context>, start: *mut c_void, origin: Origin) -> Result<Self> {
        let mut block = Self { context: context.clone(), address: DeviceAddress(0), origin };
        // SAFETY: `start` is pinned, and the call writes one address.
        block.address.0 =
            context.make(|new| unsafe { sys::cuMemHostGetDevicePointer_v2(new, start, 0) })?;
        Ok(block)
    }
}

impl Allocation for Block {
    fn address(&self) -> DeviceAddress {
        self.address
    }

    fn mapped(&self) -> Option<MappedAddress> {
        let (Origin::Host(start) | Origin::Imported(start)) = self.origin else { return None };
        Some(MappedAddress(pointer(start)))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: each call undoes the one that made the block. It fails only on a lost device.
        _ = self.context.call(|| unsafe {
            match self.origin {
                Origin::Device => sys::cuMemFree_v2(self.address.0),
                Origin::Host(start) => sys::cuMemFreeHost(pointer(start)),
                Origin::Imported(start) => sys::cuMemHostUnregister(pointer(start)),
            }
        });
    }
}

/// Pinned memory is copied, and the GPU's own has no address on the host.
pub fn peek(context: &Context, span: Span) -> Option<Vec<u8>> {
    let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_HOST_POINTER;
    // SAFETY: the call writes one pointer.
    let start = context.make(|start: &mut *mut u8| unsafe {
        sys::cuPointerGetAttribute(std::ptr::from_mut(start).cast(), attribute, span.address().0)
    });
    // SAFETY: a span lies within one block, which CUDA has just found pinned.
    Some(unsafe { std::slice::from_raw_parts(start.ok()?, span.bytes() as usize) }.to_vec())
}

fn pointer(address: usize) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address)
}
