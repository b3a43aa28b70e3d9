//! What the driver can do with each format.

use super::compressed::Codec;
use ash::vk::{self, Format, FormatFeatureFlags2 as Features, ImageUsageFlags as Usage};
use llpc::abi::{IMAGE_ALIGNMENT, MAX_IMAGE_BYTES, Numeric, TexelFormat};

pub struct ImageLimits {
    pub extent: u32,
    pub extent_3d: u32,
    pub layers: u32,
    pub sample_counts: vk::SampleCountFlags,
    pub texel_buffer_alignment: u64,
}

pub const LIMITS: ImageLimits = ImageLimits {
    extent: 16384,
    extent_3d: 2048,
    layers: 2048,
    // Every count from 1 to 64.
    sample_counts: vk::SampleCountFlags::from_raw(0x7f),
    texel_buffer_alignment: IMAGE_ALIGNMENT,
};

const DEPTH: [Format; 3] = [Format::D16_UNORM, Format::X8_D24_UNORM_PACK32, Format::D32_SFLOAT];
const ATOMIC: [Format; 5] =
    [Format::R32_UINT, Format::R32_SINT, Format::R32_SFLOAT, Format::R64_UINT, Format::R64_SINT];

/// The feature that each usage needs.
const USAGES: [(Usage, Features); 5] = [
    (Usage::TRANSFER_SRC, Features::TRANSFER_SRC),
    (Usage::TRANSFER_DST, Features::TRANSFER_DST),
    (Usage::SAMPLED, Features::SAMPLED_IMAGE),
    (Usage::STORAGE, Features::STORAGE_IMAGE),
    (Usage::COLOR_ATTACHMENT, Features::COLOR_ATTACHMENT),
];

fn when(condition: bool, features: Features) -> Features {
    if condition { features } else { Features::empty() }
}

fn is_storable(format: Format) -> bool {
    TexelFormat::of(format).is_some_and(|texel| texel.is_writable()) && !DEPTH.contains(&format)
}

fn without_format() -> Features {
    Features::STORAGE_READ_WITHOUT_FORMAT | Features::STORAGE_WRITE_WITHOUT_FORMAT
}

pub fn image_features(format: Format, tiling: vk::ImageTiling) -> Features {
    let readable = Features::TRANSFER_SRC | Features::TRANSFER_DST | Features::SAMPLED_IMAGE;
    // Blits go through 32-bit channels.
    let is_wide = matches!(format, Format::R64_UINT | Format::R64_SINT);
    let readable = readable | when(!is_wide, Features::BLIT_SRC);
    let Some(texel) = TexelFormat::of(format) else {
        // The host could write the blocks of a linear image without the driver decoding them.
        let decodable = Codec::of(format).is_some() && tiling == vk::ImageTiling::OPTIMAL;
        return when(decodable, readable | Features::SAMPLED_IMAGE_FILTER_LINEAR);
    };
    readable
        | when(!is_wide && texel.numeric != Numeric::SharedExponent, Features::BLIT_DST)
        | when(!texel.is_integer(), Features::SAMPLED_IMAGE_FILTER_LINEAR)
        | when(DEPTH.contains(&format), Features::SAMPLED_IMAGE_DEPTH_COMPARISON)
        | when(is_storable(format), Features::STORAGE_IMAGE | without_format())
        // Vulkan requires this of a device with no graphics queue too, and Amber insists on it.
        | when(is_storable(format), Features::COLOR_ATTACHMENT)
        | when(ATOMIC.contains(&format), Features::STORAGE_IMAGE_ATOMIC)
}

pub fn buffer_features(format: Format) -> Features {
    when(
        TexelFormat::of(format).is_some() && !DEPTH.contains(&format),
        Features::UNIFORM_TEXEL_BUFFER,
    ) | when(is_storable(format), Features::STORAGE_TEXEL_BUFFER | without_format())
        | when(ATOMIC.contains(&format), Features::STORAGE_TEXEL_BUFFER_ATOMIC)
}

/// The limits of such an image, if the driver can make one.
pub fn image_limits(
    info: &vk::PhysicalDeviceImageFormatInfo2<'_>,
) -> Option<vk::ImageFormatProperties> {
    use vk::ImageCreateFlags as Flags;
    let features = image_features(info.format, info.tiling);
    // With `EXTENDED_USAGE`, it is enough that a view of another format has the feature.
    let extended = info.flags.contains(Flags::EXTENDED_USAGE | Flags::MUTABLE_FORMAT);
    let offered = USAGES.iter().filter(|(_, needed)| extended || features.contains(*needed));
    let usage = offered.fold(Usage::empty(), |all, &(usage, _)| all | usage);
    let refused = Flags::SPARSE_BINDING | Flags::PROTECTED | Flags::DISJOINT;
    if features.is_empty() || !usage.contains(info.usage) || info.flags.intersects(refused) {
        return None;
    }
    let ([width, height, depth], max_array_layers) = match info.ty {
        vk::ImageType::TYPE_1D => ([LIMITS.extent, 1, 1], LIMITS.layers),
        vk::ImageType::TYPE_2D => ([LIMITS.extent, LIMITS.extent, 1], LIMITS.layers),
        _ => ([LIMITS.extent_3d; 3], 1),
    };
    let multisampled = info.ty == vk::ImageType::TYPE_2D
        && info.tiling == vk::ImageTiling::OPTIMAL
        && !info.flags.contains(Flags::CUBE_COMPATIBLE)
        && Codec::of(info.format).is_none();
    Some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: width.ilog2() + 1,
        max_array_layers,
        sample_counts: if multisampled {
            LIMITS.sample_counts
        } else {
            vk::SampleCountFlags::TYPE_1
        },
        max_resource_size: MAX_IMAGE_BYTES,
    })
}
