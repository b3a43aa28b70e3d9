//! Images, views and samplers.
//!
//! An image is linear memory, laid out by [`ImageLayout`] whatever its tiling. Views and samplers
//! are just the descriptors that compiled code reads.
#![allow(unsafe_code, reason = "takes over the memory that an image is bound to")]

mod clear;
mod compressed;
pub mod formats;
mod rewritable;
mod transfer;

pub use rewritable::Rewritable;
pub use transfer::transfer;

use super::memory::{self, Region};
use crate::device::{self, Described, Description};
use crate::error::{Error, Result};
use crate::memory::Span;
use ash::vk;
use compressed::{Codec, Decoded};
use llpc::abi::{ImageLayout, SamplerDescriptor, ViewDescriptor};
use std::sync::{Arc, OnceLock};

impl Described for ViewDescriptor {
    fn description(&self) -> Description {
        bytemuck::cast(*self)
    }
}

impl Described for SamplerDescriptor {
    fn description(&self) -> Description {
        bytemuck::cast(*self)
    }
}

pub struct Image {
    texels: Arc<Texels>,
    /// Where it is listed once it is bound, if shaders both sample and write its blocks.
    rewritable: Option<Arc<Rewritable>>,
}

/// An image's contents.
struct Texels {
    format: vk::Format,
    is_3d: bool,
    layout: ImageLayout,
    /// The copies of a compressed image that shaders sample.
    decoded: Option<Decoded>,
    memory: OnceLock<Region>,
}

impl Image {
    pub fn new(info: &vk::ImageCreateInfo<'_>, rewritable: &Arc<Rewritable>) -> Result<Self> {
        let texels = Texels::new(info).map_err(|error| match error {
            llpc::Error::Limit { .. } => Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, error),
            _ => error.into(),
        })?;
        let is_rewritable =
            texels.decoded.is_some() && info.usage.contains(vk::ImageUsageFlags::STORAGE);
        Ok(Self { texels: Arc::new(texels), rewritable: is_rewritable.then(|| rewritable.clone()) })
    }
}

impl device::Image for Image {
    fn requirements(&self) -> vk::MemoryRequirements {
        let size = self.texels.decoded.map_or(self.texels.layout.size(), |decoded| decoded.end());
        vk::MemoryRequirements {
            size,
            alignment: memory::ALIGNMENT,
            memory_type_bits: memory::TYPES,
        }
    }

    fn bind(&self, memory: Span) -> Result {
        // SAFETY: only commands go through the region, and Vulkan has the application keep an
        // image's memory alive and leave it alone while they do.
        self.texels.memory.get_or_init(|| unsafe { Region::new(memory) });
        self.rewritable.iter().for_each(|list| list.register(&self.texels));
        Ok(())
    }

    fn subresource_layout(&self, level: u32, layer: u32) -> vk::SubresourceLayout {
        self.texels.layout.subresource(level, layer)
    }

    fn create_view(&self, info: &vk::ImageViewCreateInfo<'_>) -> Result<Box<dyn Described>> {
        let (texels, memory) = (&self.texels, self.texels.memory()?);
        Ok(Box::new(match (Codec::of(info.format), texels.decoded) {
            (None, _) => texels.layout.view(memory.address(), info)?,
            (Some(codec), Some(decoded)) => decoded.view(memory, codec, info)?,
            (Some(_), None) if Codec::of(texels.format).is_none() => {
                return Err(Error::usage("a plain image cannot have a compressed view"));
            }
            // Without the usage `SAMPLED`, no shader may read through it.
            (Some(_), None) => ViewDescriptor::default(),
        }))
    }
}

impl Texels {
    fn new(info: &vk::ImageCreateInfo<'_>) -> llpc::Result<Self> {
        let codec = Codec::of(info.format);
        let layout = match codec {
            Some(codec) => ImageLayout::with_block(info, codec.block())?,
            None => ImageLayout::new(info)?,
        };
        let sampled = codec.filter(|_| info.usage.contains(vk::ImageUsageFlags::SAMPLED));
        Ok(Self {
            format: info.format,
            is_3d: info.image_type == vk::ImageType::TYPE_3D,
            layout,
            decoded: sampled.map(|codec| Decoded::new(codec, info, layout)).transpose()?,
            memory: OnceLock::new(),
        })
    }

    fn of(image: &crate::image::Image) -> &Self {
        &super::own::<Image>(&*image.on_device).texels
    }

    fn memory(&self) -> Result<Region> {
        self.memory.get().copied().ok_or_else(|| Error::usage("an image is not bound to memory"))
    }
}
