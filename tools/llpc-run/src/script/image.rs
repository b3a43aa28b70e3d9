//! The shapes of images, and where their levels and planes lie in a resource's bytes.

use super::{ClearValues, DataType, Resource, Texels};
use ash::vk;
use std::ops::Range;

/// The shape of an image, which has one layer.
///
/// Its bytes are tightly packed: samples, then x, y and z, then levels. An image of depth and
/// stencil values has all depths first, in 16 or 32 bits each, and then a byte for each stencil value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImageShape {
    /// 1D, 2D or 3D.
    pub dimensions: vk::ImageType,
    /// Width, height and depth of the first level, each at least 1.
    pub extent: vk::Extent3D,
    /// Samples in each texel.
    pub samples: u32,
    /// Mip levels.
    pub levels: u32,
}

/// One aspect of one level of an image.
#[derive(Debug, Clone)]
pub struct Plane {
    /// Colour, depth or stencil.
    pub aspect: vk::ImageAspectFlags,
    /// The mip level.
    pub level: u32,
    /// The size of that level.
    pub extent: vk::Extent3D,
    /// Where it lies in [`Resource::bytes`].
    pub bytes: Range<usize>,
}

impl ImageShape {
    /// An image of one level and one sample.
    pub fn new(dimensions: vk::ImageType, extent: vk::Extent3D) -> Self {
        Self { dimensions, extent, samples: 1, levels: 1 }
    }

    /// The planes of an image of `data_type`, in the order of their bytes.
    pub fn planes(self, data_type: DataType) -> impl Iterator<Item = Plane> {
        use vk::ImageAspectFlags as Aspect;
        let sizes = [(Aspect::COLOR, data_type.size()), (Aspect::DEPTH, data_type.size())];
        let aspects = sizes.into_iter().chain([(Aspect::STENCIL, 1)]);
        let aspects = aspects.filter(move |&(aspect, _)| data_type.aspects().contains(aspect));
        let planes = aspects.flat_map(move |aspect| (0..self.levels).map(move |at| (aspect, at)));
        planes.scan(0_usize, move |start, ((aspect, size), level)| {
            let vk::Extent3D { width, height, depth } = self.extent;
            let [width, height, depth] = [width, height, depth].map(|all| (all >> level).max(1));
            let size = [width, height, depth, self.samples]
                .into_iter()
                .fold(size, |product, factor| product.saturating_mul(factor as usize));
            let bytes = *start..start.saturating_add(size);
            *start = bytes.end;
            Some(Plane { aspect, level, extent: vk::Extent3D { width, height, depth }, bytes })
        })
    }

    /// The bytes of all planes.
    pub fn size(self, data_type: DataType) -> usize {
        self.planes(data_type).last().map_or(0, |plane| plane.bytes.end)
    }

    /// Says why there can be no such image.
    pub(super) fn check(self, data_type: DataType) -> Result<(), &'static str> {
        let vk::Extent3D { width, height, depth } = self.extent;
        let is_colour = data_type.aspects() == vk::ImageAspectFlags::COLOR;
        if width.min(height).min(depth) == 0 {
            Err("an image must be at least 1 long on each side")
        } else if !self.samples.is_power_of_two() {
            Err("SAMPLES must be a power of two")
        } else if !(1..=1 + width.max(height).max(depth).ilog2()).contains(&self.levels) {
            Err("an image of this size cannot have that many MIP_LEVELS")
        } else if self.levels > 1 && (self.samples > 1 || !is_colour) {
            Err("only a colour image of one sample can have MIP_LEVELS")
        } else {
            Ok(())
        }
    }
}

impl Resource {
    /// The planes, if it is an image.
    pub fn planes(&self) -> impl Iterator<Item = Plane> + use<> {
        let data_type = self.data_type;
        self.image.into_iter().flat_map(move |shape| shape.planes(data_type))
    }

    /// Fills one level of an image.
    pub fn clear(&mut self, level: u32, values: &ClearValues) {
        let Some(texels) = Texels::of(self.data_type.format) else { return };
        for plane in self.planes().filter(|plane| plane.level == level) {
            let texel = match plane.aspect {
                vk::ImageAspectFlags::STENCIL => vec![values.stencil],
                vk::ImageAspectFlags::DEPTH => texels.encode([values.depth.clamp(0.0, 1.0); 4]),
                _ => texels.encode(values.colour.map(|value| value / texels.scale(values.unit))),
            };
            for place in self.bytes[plane.bytes].chunks_exact_mut(texel.len()) {
                place.copy_from_slice(&texel);
            }
        }
    }
}
