//! Images in linear memory, and the descriptor that compiled code finds them by.
//!
//! An image is its array layers one after another. A layer is its mip levels, largest first, and a
//! level is its slices, rows, texels and samples, with no padding anywhere. So a view needs no
//! table of offsets: its first texel, its extent and the distance between layers give the rest.

use super::{Channel, SamplerDescriptor, TexelFormat};
use crate::model::ViewState;
use crate::{Error, Result};
use ash::vk;
use bytemuck::{Pod, Zeroable};

/// The largest image or texel buffer, so that offsets fit signed 32 bits.
pub const MAX_IMAGE_BYTES: u64 = 1 << 31;

/// The alignment that suits every image and texel buffer. A texel's own size is enough.
pub const IMAGE_ALIGNMENT: u64 = 16;

/// The descriptor of every [`ResourceKind`](crate::ResourceKind) but buffers.
///
/// A kind that has only one half ignores the other. All zeros is the null descriptor.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ImageDescriptor {
    /// The image view or texel buffer.
    pub view: ViewDescriptor,
    /// The sampler.
    pub sampler: SamplerDescriptor,
}

/// An image view or a texel buffer.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ViewDescriptor {
    /// The address of the first texel of the view's first level and layer.
    pub address: u64,
    /// The width, height and depth of the first level.
    pub extent: [u32; 3],
    /// The number of layers. Each face of a cube is one.
    pub layers: u32,
    /// The distance between layers, in texels.
    pub layer_stride: u32,
    /// The number of mip levels.
    pub levels: u32,
    /// The number of samples of a texel.
    pub samples: u32,
    /// The bytes from `address` to the end of the image or texel buffer.
    pub reach: u32,
    /// [`TexelFormat::bytes`].
    pub texel_bytes: u16,
    /// [`TexelFormat::numeric`].
    pub numeric: u16,
    /// The format, the swizzle and whether there are mip levels, for choosing code.
    pub state: ViewState,
    /// [`TexelFormat::channels`], swizzled.
    pub channels: [Channel; 4],
}

impl ViewDescriptor {
    /// Describes the `range` bytes at `address` as a texel buffer.
    pub fn texel_buffer(address: u64, range: u64, format: vk::Format) -> Result<Self> {
        let texels = range.min(MAX_IMAGE_BYTES) / u64::from(texel_format(format)?.bytes);
        let state = ViewState::new(format, vk::ComponentMapping::default(), 1);
        Ok(Self::single(address, [texels as u32, 1, 1], state))
    }

    /// One level of one layer.
    fn single(address: u64, extent: [u32; 3], state: ViewState) -> Self {
        let format = state.texel_format();
        Self {
            address,
            extent,
            layers: 1,
            layer_stride: 0,
            levels: 1,
            samples: 1,
            reach: extent.into_iter().product::<u32>() * format.bytes,
            texel_bytes: format.bytes as u16,
            numeric: format.numeric as u16,
            state,
            channels: format.channels,
        }
    }
}

/// Where the texels of an image lie in its memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImageLayout {
    extent: [u32; 3],
    levels: u32,
    layers: u32,
    samples: u32,
    block: Block,
}

/// The unit that an image is stored in: a texel, or a square of compressed texels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    /// Its width and height in texels.
    pub side: u32,
    /// Its size.
    pub bytes: u32,
}

impl ImageLayout {
    /// Lays out an image of a format that [`TexelFormat::of`] knows. Tiling makes no difference.
    pub fn new(info: &vk::ImageCreateInfo<'_>) -> Result<Self> {
        Self::with_block(info, Block { side: 1, bytes: texel_format(info.format)?.bytes })
    }

    /// Lays out an image in units of `block`, whatever its format.
    pub fn with_block(info: &vk::ImageCreateInfo<'_>, block: Block) -> Result<Self> {
        let extent = [info.extent.width, info.extent.height, info.extent.depth];
        let (levels, layers, samples) = (info.mip_levels, info.array_layers, info.samples.as_raw());
        let factors = [extent[0], extent[1], extent[2], layers, samples];
        if factors.contains(&0)
            || !(1..=u32::BITS).contains(&levels)
            || block.side * block.bytes == 0
        {
            return Err(Error::Pipeline("an image is empty or has over 32 levels".into()));
        }
        // Bounding the texel count first keeps the sums below from overflowing.
        let texels = factors.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let layout = Self { extent, levels, layers, samples, block };
        if texels > MAX_IMAGE_BYTES * 16 || layout.size() > MAX_IMAGE_BYTES {
            return Err(Error::Limit {
                what: "the size of an image".into(),
                limit: MAX_IMAGE_BYTES,
            });
        }
        Ok(layout)
    }

    /// The bytes of memory that the image needs.
    pub fn size(&self) -> u64 {
        self.level_offset(self.levels) * u64::from(self.layers)
    }

    /// The number of mip levels.
    pub fn levels(&self) -> u32 {
        self.levels
    }

    /// The number of array layers.
    pub fn layers(&self) -> u32 {
        self.layers
    }

    /// The number of samples of a texel.
    pub fn samples(&self) -> u32 {
        self.samples
    }

    /// The unit of storage.
    pub fn block(&self) -> Block {
        self.block
    }

    /// The width, height and depth of a level, in blocks.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.extent.map(|size| size.unbounded_shr(level).max(1));
        [width.div_ceil(self.block.side), height.div_ceil(self.block.side), depth]
    }

    /// Where one level of one layer lies.
    pub fn subresource(&self, level: u32, layer: u32) -> vk::SubresourceLayout {
        let [row_pitch, depth_pitch, size] = self.pitches(level);
        let array_pitch = self.level_offset(self.levels);
        let offset = array_pitch * u64::from(layer) + self.level_offset(level);
        vk::SubresourceLayout { offset, size, row_pitch, array_pitch, depth_pitch }
    }

    /// Describes a view of this image, whose memory starts at `address`. `info.image` is not read.
    pub fn view(&self, address: u64, info: &vk::ImageViewCreateInfo<'_>) -> Result<ViewDescriptor> {
        let format = texel_format(info.format)?;
        let range = info.subresource_range;
        let (level, layer) = (range.base_mip_level, range.base_array_layer);
        if format.bytes != self.block.bytes || level >= self.levels || layer >= self.layers {
            return Err(Error::Pipeline("a view's format or range does not fit its image".into()));
        }
        let first = self.subresource(level, layer);
        // Extents in blocks do not halve from level to level, so such a view has one level.
        let levels_left = if self.block.side == 1 { self.levels - level } else { 1 };
        // `min` also resolves `REMAINING_MIP_LEVELS` and `REMAINING_ARRAY_LAYERS`.
        let levels = range.level_count.min(levels_left);
        let state = ViewState::new(info.format, info.components, levels);
        Ok(ViewDescriptor {
            layers: range.layer_count.min(self.layers - layer),
            levels,
            layer_stride: (first.array_pitch / u64::from(format.bytes)) as u32,
            samples: self.samples,
            reach: (self.size() - first.offset) as u32,
            ..ViewDescriptor::single(address + first.offset, self.extent(level), state)
        })
    }

    /// The bytes of a row, a slice and the whole of a level.
    fn pitches(&self, level: u32) -> [u64; 3] {
        let mut bytes = u64::from(self.block.bytes) * u64::from(self.samples);
        self.extent(level).map(|size| {
            bytes *= u64::from(size);
            bytes
        })
    }

    fn level_offset(&self, level: u32) -> u64 {
        (0..level.min(self.levels)).map(|larger| self.pitches(larger)[2]).sum()
    }
}

fn texel_format(format: vk::Format) -> Result<TexelFormat> {
    TexelFormat::of(format).ok_or_else(|| Error::unsupported(format!("the format {format:?}")))
}
