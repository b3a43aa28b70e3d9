//! A view and a sampler as a GPU's runtime makes a texture of them.

use super::{Numeric, SamplerDescriptor, TexelFormat, ViewDescriptor};
use crate::model::{SamplerState, TextureShape};
use ash::vk::{self, SamplerAddressMode};

/// The texels of a view, in linear memory. Its channels are those in memory, in their order there:
/// the code swizzles them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextureImage {
    /// As in [`ViewDescriptor`], like the next three.
    pub address: u64,
    /// Of the first level.
    pub extent: [u32; 3],
    /// How many there are.
    pub levels: u32,
    /// In texels.
    pub layer_stride: u32,
    /// Those that its shape has.
    pub layers: u32,
    /// What the shader takes it for.
    pub shape: TextureShape,
    /// 1, 2 or 4.
    pub channels: u32,
    /// The bits of each: 8, 16 or 32.
    pub bits: u32,
    /// How they are read. It is never an integer.
    pub numeric: Numeric,
}

/// All that decides what a [`Texture`](crate::Texture) gives. The code biases and clamps the level of detail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextureDescription {
    /// What it reads.
    pub image: TextureImage,
    /// Whether it filters linearly within a level.
    pub is_linear: bool,
    /// Whether it does between levels.
    pub blends_levels: bool,
    /// Whether coordinates go from 0 to 1.
    pub is_normalized: bool,
    /// Along u, v and w. None mirrors once and then clamps.
    pub address_modes: [SamplerAddressMode; 3],
    /// The bits of the border's floats.
    pub border: [u32; 4],
}

impl TextureImage {
    /// `None` where texels are packed or are integers, or the view does not have that shape.
    fn new(view: &ViewDescriptor, format: TexelFormat, shape: TextureShape) -> Option<Self> {
        let stored = || format.channels.into_iter().filter(|channel| channel.bits != 0);
        let (channels, bits) = (stored().count() as u32, u32::from(stored().next()?.bits));
        let is_plain = stored().all(|channel| u32::from(channel.bits) == bits)
            && bits >= 8
            && channels * bits == 8 * format.bytes
            && !format.is_integer();
        // The hardware would decode a second channel of sRGB only beside a third.
        let is_decoded = format.numeric != Numeric::Srgb || channels == 4;
        let layers = match shape {
            TextureShape::Flat | TextureShape::Volume => 1,
            TextureShape::Layers => view.layers,
            TextureShape::Cube => 6,
            TextureShape::Cubes => view.layers / 6 * 6,
        };
        let &ViewDescriptor { address, extent, levels, layer_stride, samples, .. } = view;
        let has_shape = (1..=view.layers).contains(&layers)
            && samples == 1
            && (shape == TextureShape::Volume || extent[2] == 1);
        let numeric = format.numeric;
        let image =
            Self { address, extent, levels, layer_stride, layers, shape, channels, bits, numeric };
        (is_plain && is_decoded && has_shape).then_some(image)
    }

    /// The bytes of a texel.
    pub fn texel_bytes(&self) -> u64 {
        u64::from(self.channels * self.bits / 8)
    }

    /// The extent of each level, with the address of its first layer.
    pub fn level_places(&self) -> impl Iterator<Item = ([u32; 3], u64)> {
        let (mut address, bytes) = (self.address, self.texel_bytes());
        (0..self.levels).map(move |level| {
            let extent = self.extent.map(|size| (size >> level).max(1));
            let next = address + extent.into_iter().map(u64::from).product::<u64>() * bytes;
            (extent, std::mem::replace(&mut address, next))
        })
    }

    /// An address at or past the end of its texels.
    pub fn end(&self) -> u64 {
        let texels =
            |(extent, _): ([u32; 3], _)| extent.into_iter().map(u64::from).product::<u64>();
        let last_layer = u64::from(self.layers - 1) * u64::from(self.layer_stride);
        self.address
            + (last_layer + self.level_places().map(texels).sum::<u64>()) * self.texel_bytes()
    }
}

impl TextureDescription {
    /// `None` if the hardware cannot read the view, or filter it so.
    pub fn new(
        view: &ViewDescriptor,
        sampler: &SamplerDescriptor,
        shape: TextureShape,
    ) -> Option<Self> {
        let format = TexelFormat::of(view.state.format()?)?;
        let image = TextureImage::new(view, format, shape)?;
        let field = |position: i32, mask| sampler.state.0 >> position & mask;
        let is_linear = field(SamplerState::MAGNIFIES_LINEARLY, 1) != 0;
        let has_one_filter = is_linear == (field(SamplerState::MINIFIES_LINEARLY, 1) != 0);
        let mut address_modes = SamplerState::ADDRESS_MODES
            .map(|position| SamplerAddressMode::from_raw(field(position, 7) as i32));
        if shape != TextureShape::Volume {
            address_modes[2] = address_modes[1];
        }
        let wraps = !address_modes.contains(&SamplerAddressMode::MIRROR_CLAMP_TO_EDGE);
        let mut border = [sampler.border_color; 4];
        for alpha in format.channels.into_iter().filter(|it| it.bits != 0 && it.is_alpha != 0) {
            border[usize::from(alpha.position / alpha.bits)] = sampler.border_alpha;
        }
        let blends_levels = field(SamplerState::BLENDS_LEVELS, 1) != 0;
        // The code chooses a nearest texel itself, but only one, and not on a cube.
        let is_cube = matches!(shape, TextureShape::Cube | TextureShape::Cubes);
        let is_exact = is_linear || !(is_cube || (blends_levels && image.levels > 1));
        (has_one_filter && wraps && is_exact).then_some(Self {
            image,
            is_linear,
            blends_levels,
            is_normalized: field(SamplerState::UNNORMALIZED, 1) == 0,
            address_modes,
            border,
        })
    }

    /// For a [`Texture`](crate::Texture) with no sampler. `None` also where a plain load is faster,
    /// as it has nothing to convert.
    pub fn for_fetches(view: &ViewDescriptor) -> Option<Self> {
        let sampler = vk::SamplerCreateInfo::default()
            .address_mode_u(SamplerAddressMode::CLAMP_TO_BORDER)
            .address_mode_v(SamplerAddressMode::CLAMP_TO_BORDER)
            .unnormalized_coordinates(true);
        let first = ViewDescriptor { levels: view.levels.min(1), ..*view };
        Self::new(&first, &SamplerDescriptor::new(&sampler), TextureShape::Flat)
            .filter(|it| it.image.bits < 32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_is_described_or_left_to_software() {
        let describe = |format| {
            let view = ViewDescriptor::texel_buffer(512, 1536, format).unwrap();
            TextureDescription::new(
                &view,
                &SamplerDescriptor::new(&Default::default()),
                TextureShape::Flat,
            )
        };
        for description in TexelFormat::all().filter_map(describe) {
            assert_eq!(description.image.end(), 512 + 1536);
        }
        assert!(describe(vk::Format::B8G8R8A8_SRGB).is_some());
        assert!(describe(vk::Format::A1R5G5B5_UNORM_PACK16).is_none());
    }

    #[test]
    fn levels_and_layers_lie_where_the_layout_puts_them() {
        let format = vk::Format::R16G16_SFLOAT;
        let info = vk::ImageCreateInfo::default()
            .format(format)
            .extent(vk::Extent3D { width: 13, height: 5, depth: 1 })
            .mip_levels(4)
            .array_layers(3)
            .samples(vk::SampleCountFlags::TYPE_1);
        let layout = crate::abi::ImageLayout::new(&info).unwrap();
        let range =
            vk::ImageSubresourceRange::default().base_mip_level(1).level_count(3).layer_count(3);
        let view = vk::ImageViewCreateInfo::default().format(format).subresource_range(range);
        let (view, sampler) = (layout.view(0, &view).unwrap(), SamplerDescriptor::default());
        let image = TextureDescription::new(&view, &sampler, TextureShape::Layers).unwrap().image;
        let expected =
            (1..4).map(|level| (layout.extent(level), layout.subresource(level, 0).offset));
        assert!(image.level_places().eq(expected));
        assert_eq!(image.end(), layout.size());
        assert!(TextureDescription::new(&view, &sampler, TextureShape::Cube).is_none());
    }
}
