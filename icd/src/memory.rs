//! Device memory, the buffers that name parts of it, and the two kinds of address.

use crate::device::Allocation;
use crate::error::{Error, Result};
use ash::vk;
use llpc::abi::{BufferDescriptor, MAX_BUFFER_RANGE};
use std::ffi::c_void;
use std::sync::OnceLock;

/// An address as a device and its shaders see it. Only that device may follow it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct DeviceAddress(pub u64);

impl DeviceAddress {
    pub fn offset(self, bytes: u64) -> Self {
        Self(self.0 + bytes)
    }
}

/// An address as the application sees it.
#[derive(Debug, Clone, Copy)]
pub struct MappedAddress(pub *mut c_void);

/// A run of device memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    address: DeviceAddress,
    bytes: u64,
}

impl Span {
    pub fn address(self) -> DeviceAddress {
        self.address
    }

    pub fn bytes(self) -> u64 {
        self.bytes
    }

    /// Describes as much of it as a shader can reach.
    pub fn descriptor(self) -> BufferDescriptor {
        let range = self.bytes.min(MAX_BUFFER_RANGE.into()) as u32;
        BufferDescriptor { address: self.address.0, range, reserved: 0 }
    }

    pub fn addresses(self) -> std::ops::Range<u64> {
        self.address.0..self.address.0 + self.bytes
    }

    /// The `bytes` from `offset`, or as many of them as the span has.
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        let offset = offset.min(self.bytes);
        Self { address: self.address.offset(offset), bytes: bytes.min(self.bytes - offset) }
    }
}

pub struct Memory {
    allocation: Box<dyn Allocation>,
    bytes: u64,
}

impl Memory {
    pub fn new(allocation: Box<dyn Allocation>, bytes: u64) -> Self {
        Self { allocation, bytes }
    }

    /// The `bytes` from `offset`, cut to the memory. Every span but the empty one comes from here.
    pub fn span(&self, offset: u64, bytes: u64) -> Span {
        Span { address: self.allocation.address(), bytes: self.bytes }.part(offset, bytes)
    }

    pub fn map(&self, offset: u64) -> Result<MappedAddress> {
        let hidden =
            || Error::new(vk::Result::ERROR_MEMORY_MAP_FAILED, "the host cannot see this memory");
        let start = self.allocation.mapped().ok_or_else(hidden)?;
        Ok(MappedAddress(start.0.wrapping_byte_add(offset as usize)))
    }
}

pub struct Buffer {
    bytes: u64,
    /// As much of the buffer as its memory holds.
    memory: OnceLock<Span>,
}

impl Buffer {
    pub fn new(bytes: u64) -> Self {
        Self { bytes, memory: OnceLock::new() }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn bind(&self, memory: &Memory, offset: u64) -> Result {
        let span = memory.span(offset, self.bytes);
        if span.bytes < self.bytes {
            log::warn!("a buffer of {} bytes has memory for only {}", self.bytes, span.bytes);
        }
        self.memory.set(span).map_err(|_| Error::usage("a buffer is bound to memory twice"))
    }

    /// The `bytes` from `offset`, cut to the buffer, which also resolves `VK_WHOLE_SIZE`. A buffer
    /// with no memory is empty.
    pub fn span(&self, offset: u64, bytes: u64) -> Span {
        self.memory.get().copied().unwrap_or_default().part(offset, bytes)
    }

    /// A descriptor, and the bytes of the buffer that lie beyond its range.
    pub fn descriptor(&self, offset: u64, bytes: u64) -> (BufferDescriptor, u64) {
        let rest = self.span(offset, u64::MAX);
        let descriptor = rest.part(0, bytes).descriptor();
        (descriptor, rest.bytes - u64::from(descriptor.range))
    }
}
