//! Vulkan's images, samplers and formats as the hardware has them.

use crate::executor::Unsupported;
use crate::script::{self, Encoding, ImageShape, Resource};
use amd_emulator::descriptor::{Image, ImageKind, Texels};
use amd_emulator::{Format, Numeric, Sampler, Wrap};
use anyhow::{Context, Result};
use ash::vk;

const MAX_SAMPLES: u32 = 8;

/// The first plane of a resource that lies at `address`.
pub fn image(resource: &Resource, address: u64) -> Result<Image> {
    let ImageShape { dimensions, extent, samples, levels } =
        resource.image.with_context(|| format!("`{}` is not an image", resource.name))?;
    let kind = match dimensions {
        _ if samples > MAX_SAMPLES => return Err(Unsupported(format!("{samples} samples")).into()),
        _ if samples > 1 => ImageKind::D2Multisample,
        vk::ImageType::TYPE_1D => ImageKind::D1,
        vk::ImageType::TYPE_2D => ImageKind::D2,
        _ => ImageKind::D3,
    };
    let (texels, extent) =
        (texels(resource.data_type.format)?, [extent.width, extent.height, extent.depth]);
    Ok(Image { address, kind, texels, extent, levels, samples })
}

pub fn sampler(info: &vk::SamplerCreateInfo<'_>) -> Sampler {
    let wrap = |mode| match mode {
        vk::SamplerAddressMode::REPEAT => Wrap::Repeat,
        vk::SamplerAddressMode::MIRRORED_REPEAT => Wrap::MirroredRepeat,
        vk::SamplerAddressMode::CLAMP_TO_EDGE => Wrap::ClampToEdge,
        vk::SamplerAddressMode::CLAMP_TO_BORDER => Wrap::ClampToBorder,
        _ => Wrap::MirrorClampToEdge,
    };
    Sampler {
        wraps: [info.address_mode_u, info.address_mode_v, info.address_mode_w].map(wrap),
        comparison: info.compare_op.as_raw() as u32,
        unnormalized: info.unnormalized_coordinates == vk::TRUE,
        truncate: [info.mag_filter, info.min_filter] == [vk::Filter::NEAREST; 2],
        lod_range: [info.min_lod, info.max_lod],
        lod_bias: info.mip_lod_bias,
        magnify_linearly: info.mag_filter == vk::Filter::LINEAR,
        minify_linearly: info.min_filter == vk::Filter::LINEAR,
        blend_levels: info.mipmap_mode == vk::SamplerMipmapMode::LINEAR,
        // Vulkan lists each colour twice, for floats and for integers.
        border: info.border_color.as_raw() as u32 / 2,
    }
}

pub fn texels(format: vk::Format) -> Result<Texels, Unsupported> {
    let translate = || {
        let script::Texels { channels, encoding, .. } = script::Texels::of(format)?;
        let is_scaled = format!("{format:?}").contains("SCALED");
        let numeric = match encoding {
            Encoding::Unorm => Numeric::Unorm,
            Encoding::Snorm => Numeric::Snorm,
            Encoding::Srgb => Numeric::Srgb,
            Encoding::Uint | Encoding::Sint if is_scaled => return None,
            Encoding::Uint => Numeric::Uint,
            Encoding::Sint => Numeric::Sint,
            Encoding::Float => Numeric::Float,
        };
        let widths: Vec<_> = channels.iter().map(|channel| channel.bits as u32).collect();
        let order: Vec<_> = channels.iter().map(|channel| channel.component).collect();
        match widths[..] {
            [64] => Format::new(&[32, 32], numeric).map(Texels::integer64),
            [24] => Some(Texels::ordered(Format::new(&[24, 8], numeric)?, &order)),
            _ => Some(Texels::ordered(Format::new(&widths, numeric)?, &order)),
        }
    };
    translate().ok_or_else(|| Unsupported(format!("the format {format:?}")))
}
