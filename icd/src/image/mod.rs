//! Images, views and samplers.
//!
//! An image is linear memory, laid out by [`ImageLayout`] whatever its tiling, so layout
//! transitions do nothing. Views and samplers are just the descriptors that compiled code reads.

mod clear;
mod compressed;
pub mod formats;
pub mod rewritable;
mod transfer;

pub use transfer::{copy_buffer_to_image, copy_image, copy_image_to_buffer};

use crate::error::{Error, Result};
use crate::memory::Region;
use ash::vk;
use compressed::{Codec, Decoded};
use llpc::abi::{ImageLayout, SamplerDescriptor, ViewDescriptor};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// An image view or a buffer view.
pub struct View(pub ViewDescriptor);

pub struct Sampler(pub SamplerDescriptor);

pub struct Image {
    format: vk::Format,
    is_3d: bool,
    is_storage: bool,
    layout: ImageLayout,
    /// The copy of a compressed image that shaders sample.
    decoded: Option<Decoded>,
    memory: OnceLock<Region>,
}

impl Image {
    pub fn new(info: &vk::ImageCreateInfo<'_>) -> Result<Self> {
        let too_large = |error| match error {
            llpc::Error::Limit { .. } => Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, error),
            _ => error.into(),
        };
        let codec = Codec::of(info.format);
        let layout = codec.map_or_else(
            || ImageLayout::new(info),
            |codec| ImageLayout::with_block(info, codec.block()),
        );
        let layout = layout.map_err(too_large)?;
        let sampled = codec.filter(|_| info.usage.contains(vk::ImageUsageFlags::SAMPLED));
        Ok(Self {
            format: info.format,
            is_3d: info.image_type == vk::ImageType::TYPE_3D,
            is_storage: info.usage.contains(vk::ImageUsageFlags::STORAGE),
            layout,
            decoded: sampled
                .map(|codec| Decoded::new(codec, info, layout))
                .transpose()
                .map_err(too_large)?,
            memory: OnceLock::new(),
        })
    }

    /// The memory that it needs.
    pub fn bytes(&self) -> u64 {
        self.decoded.map_or(self.layout.size(), |decoded| decoded.end())
    }

    pub fn bind(self: Arc<Self>, memory: Region) -> Result {
        if memory.bytes() < self.bytes() {
            let reason = format!(
                "an image of {} bytes has memory for only {}",
                self.bytes(),
                memory.bytes()
            );
            return Err(Error::usage(reason));
        }
        if self.is_storage && self.decoded.is_some() {
            rewritable::register(&self);
        }
        self.memory.set(memory).map_err(|_| Error::usage("an image is bound to memory twice"))
    }

    pub fn subresource(&self, which: vk::ImageSubresource) -> vk::SubresourceLayout {
        self.layout.subresource(which.mip_level, which.array_layer)
    }

    pub fn view(&self, info: &vk::ImageViewCreateInfo<'_>) -> Result<View> {
        let memory = self.memory()?;
        Ok(View(match (Codec::of(info.format), self.decoded) {
            (None, _) => self.layout.view(memory.address(), info)?,
            (Some(codec), Some(decoded)) => decoded.view(memory, codec, info)?,
            (Some(_), None) if Codec::of(self.format).is_none() => {
                return Err(Error::usage("a plain image cannot have a compressed view"));
            }
            // Without the usage `SAMPLED`, no shader may read through it.
            (Some(_), None) => ViewDescriptor::default(),
        }))
    }

    fn memory(&self) -> Result<Region> {
        self.memory.get().copied().ok_or_else(|| Error::usage("an image is not bound to memory"))
    }
}

/// `count` indices from `first`, cut to `total`, which also resolves `VK_REMAINING_*`.
fn span(first: u32, count: u32, total: u32) -> Range<u32> {
    first..first.saturating_add(count).min(total)
}
