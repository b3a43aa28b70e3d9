//! Descriptors as the `cpu`, `nvptx` and `spirv` targets read them from memory.
//!
//! AMD code takes the hardware's own descriptors instead.

use crate::ResourceKind;
use bytemuck::{Pod, Zeroable};

/// The largest range that a [`BufferDescriptor`] may have, so that offsets fit signed 32 bits.
pub const MAX_BUFFER_RANGE: u32 = (1 << 31) - 256;

/// The least alignment of a [`BufferDescriptor`]'s address.
pub const BUFFER_ALIGNMENT: u32 = 16;

/// A uniform or storage buffer. All zeros is the null descriptor.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct BufferDescriptor {
    /// The address of the first byte, with any dynamic offset added.
    pub address: u64,
    /// The length in bytes.
    pub range: u32,
    /// Zero.
    pub reserved: u32,
}

/// The bytes from one descriptor of an array to the next.
pub fn descriptor_stride(_kind: ResourceKind) -> usize {
    size_of::<BufferDescriptor>()
}
