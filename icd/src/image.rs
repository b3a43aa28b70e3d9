//! Images, views and samplers, as far as they are the same on every device.

use crate::device::{self, Described, Device};
use crate::error::{Error, Result};
use crate::memory::Memory;
use ash::vk;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// An image view or a buffer view.
pub struct View(pub Box<dyn Described>);

pub struct Sampler(pub Box<dyn Described>);

pub struct Image {
    pub on_device: Box<dyn device::Image>,
    pub format: vk::Format,
    pub is_3d: bool,
    extent: vk::Extent3D,
    levels: u32,
    layers: u32,
    is_bound: AtomicBool,
}

/// Levels and layers that an image has.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Subresources {
    pub levels: Range<u32>,
    pub layers: Range<u32>,
}

impl Image {
    pub fn new(device: &dyn Device, info: &vk::ImageCreateInfo<'_>) -> Result<Self> {
        Ok(Self {
            on_device: device.create_image(info)?,
            format: info.format,
            is_3d: info.image_type == vk::ImageType::TYPE_3D,
            extent: info.extent,
            levels: info.mip_levels,
            layers: info.array_layers,
            is_bound: false.into(),
        })
    }

    pub fn bind(&self, memory: &Memory, offset: u64) -> Result {
        let bytes = self.on_device.requirements().size;
        let span = memory.span(offset, bytes);
        if span.bytes() < bytes {
            return Err(Error::usage(format!(
                "an image of {bytes} bytes has memory for only {}",
                span.bytes()
            )));
        } else if self.is_bound.swap(true, Relaxed) {
            return Err(Error::usage("an image is bound to memory twice"));
        }
        self.on_device.bind(span)
    }

    pub fn check_bound(&self) -> Result {
        let is_bound = self.is_bound.load(Relaxed);
        is_bound.then_some(()).ok_or_else(|| Error::usage("an image is not bound to memory"))
    }

    /// The width, height and depth of a level, in texels.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        let vk::Extent3D { width, height, depth } = self.extent;
        [width, height, depth].map(|size| size.unbounded_shr(level).max(1))
    }

    pub fn subresources(&self, range: &vk::ImageSubresourceRange) -> Subresources {
        Subresources {
            levels: within(range.base_mip_level, range.level_count, self.levels),
            layers: self.layers(range.base_array_layer, range.layer_count),
        }
    }

    pub fn layers(&self, first: u32, count: u32) -> Range<u32> {
        within(first, count, self.layers)
    }
}

/// `count` indices from `first`, cut to `total`, which also resolves `VK_REMAINING_*`.
fn within(first: u32, count: u32, total: u32) -> Range<u32> {
    first.min(total)..first.saturating_add(count).min(total)
}
