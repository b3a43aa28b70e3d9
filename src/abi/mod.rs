//! Descriptors as the `cpu`, `nvptx` and `spirv` targets read them from memory.
//!
//! So does AMD code for HSA. That for PAL takes the hardware's own descriptors instead.

mod format;
mod image;
pub mod printf;
mod sampler;
mod texture;
mod view_state;

pub use format::{Channel, Numeric, TexelFormat};
pub use image::{
    Block, IMAGE_ALIGNMENT, ImageDescriptor, ImageLayout, MAX_IMAGE_BYTES, ViewDescriptor,
};
pub use sampler::SamplerDescriptor;
pub use texture::{TextureDescription, TextureImage};

use crate::model::ResourceKind;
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
pub fn descriptor_stride(kind: ResourceKind) -> usize {
    if kind.is_buffer() { size_of::<BufferDescriptor>() } else { size_of::<ImageDescriptor>() }
}
