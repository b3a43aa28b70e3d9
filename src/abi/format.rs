//! Vulkan's texel formats, as data: where each channel lies and how its bits are read.

use ash::vk::Format;
use bytemuck::{Pod, Zeroable};
use spirv::ImageFormat;

/// How the bits of a channel stand for a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Numeric {
    /// An unsigned fraction from 0 to 1.
    Unorm,
    /// The same, with the colour channels on the sRGB curve.
    Srgb,
    /// A signed fraction from -1 to 1.
    Snorm,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// A 32-bit float.
    Float,
    /// A float with five exponent bits: a half, or the top of an unsigned half.
    SmallFloat,
    /// Mantissas that share the exponent in the texel's top five bits.
    SharedExponent,
}

/// Where one of red, green, blue and alpha lies in a texel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Channel {
    /// Its lowest bit in the little-endian texel.
    pub position: u8,
    /// Its width, or 0 if it is not stored.
    pub bits: u8,
    /// What it reads as if it is not stored: 0 or 1.
    pub fill: u8,
    /// 1 if it is the format's alpha, wherever a swizzle has put it.
    pub is_alpha: u8,
}

impl Channel {
    pub(super) const fn constant(fill: u8) -> Self {
        Self { position: 0, bits: 0, fill, is_alpha: 0 }
    }
}

/// The layout of one texel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TexelFormat {
    /// Its size: 1, 2, 4, 8 or 16.
    pub bytes: u32,
    /// How its channels are read.
    pub numeric: Numeric,
    /// Red, green, blue and alpha. Depth and stencil count as red.
    pub channels: [Channel; 4],
}

/// Formats that differ only in how their bits are read.
struct Family {
    /// The channels from the lowest bit up, with `x` for padding.
    order: &'static str,
    widths: &'static [u8],
    members: &'static [Member],
}

type Member = (Format, Numeric, &'static [ImageFormat]);

macro_rules! families {
    ($($order:literal $widths:tt: $($format:ident $numeric:ident $(as $name:ident)?),+;)+) => {
        &[$(Family {
            order: $order,
            widths: &$widths,
            members: &[$((Format::$format, Numeric::$numeric, &[$(ImageFormat::$name)?])),+],
        }),+]
    };
}

/// Each format has its numeric class, and the name that SPIR-V has for it, if any.
const FAMILIES: &[Family] = families! {
    "r" [8]: R8_UNORM Unorm as R8, R8_SNORM Snorm as R8Snorm, R8_UINT Uint as R8ui,
        R8_SINT Sint as R8i, R8_SRGB Srgb;
    "a" [8]: A8_UNORM_KHR Unorm;
    "rg" [8, 8]: R8G8_UNORM Unorm as Rg8, R8G8_SNORM Snorm as Rg8Snorm, R8G8_UINT Uint as Rg8ui,
        R8G8_SINT Sint as Rg8i, R8G8_SRGB Srgb;
    "rgba" [8, 8, 8, 8]: R8G8B8A8_UNORM Unorm as Rgba8, R8G8B8A8_SNORM Snorm as Rgba8Snorm,
        R8G8B8A8_UINT Uint as Rgba8ui, R8G8B8A8_SINT Sint as Rgba8i, R8G8B8A8_SRGB Srgb,
        A8B8G8R8_UNORM_PACK32 Unorm, A8B8G8R8_SNORM_PACK32 Snorm, A8B8G8R8_UINT_PACK32 Uint,
        A8B8G8R8_SINT_PACK32 Sint, A8B8G8R8_SRGB_PACK32 Srgb;
    "bgra" [8, 8, 8, 8]: B8G8R8A8_UNORM Unorm, B8G8R8A8_SNORM Snorm, B8G8R8A8_UINT Uint,
        B8G8R8A8_SINT Sint, B8G8R8A8_SRGB Srgb;
    "r" [16]: R16_UNORM Unorm as R16, R16_SNORM Snorm as R16Snorm, R16_UINT Uint as R16ui,
        R16_SINT Sint as R16i, R16_SFLOAT SmallFloat as R16f, D16_UNORM Unorm;
    "rg" [16, 16]: R16G16_UNORM Unorm as Rg16, R16G16_SNORM Snorm as Rg16Snorm,
        R16G16_UINT Uint as Rg16ui, R16G16_SINT Sint as Rg16i, R16G16_SFLOAT SmallFloat as Rg16f;
    "rgba" [16, 16, 16, 16]: R16G16B16A16_UNORM Unorm as Rgba16,
        R16G16B16A16_SNORM Snorm as Rgba16Snorm, R16G16B16A16_UINT Uint as Rgba16ui,
        R16G16B16A16_SINT Sint as Rgba16i, R16G16B16A16_SFLOAT SmallFloat as Rgba16f;
    "r" [32]: R32_UINT Uint as R32ui, R32_SINT Sint as R32i, R32_SFLOAT Float as R32f,
        D32_SFLOAT Float;
    "rg" [32, 32]: R32G32_UINT Uint as Rg32ui, R32G32_SINT Sint as Rg32i,
        R32G32_SFLOAT Float as Rg32f;
    "rgba" [32, 32, 32, 32]: R32G32B32A32_UINT Uint as Rgba32ui, R32G32B32A32_SINT Sint as Rgba32i,
        R32G32B32A32_SFLOAT Float as Rgba32f;
    "r" [64]: R64_UINT Uint as R64ui, R64_SINT Sint as R64i;
    "abgr" [4, 4, 4, 4]: R4G4B4A4_UNORM_PACK16 Unorm;
    "argb" [4, 4, 4, 4]: B4G4R4A4_UNORM_PACK16 Unorm;
    "bgra" [4, 4, 4, 4]: A4R4G4B4_UNORM_PACK16 Unorm;
    "rgba" [4, 4, 4, 4]: A4B4G4R4_UNORM_PACK16 Unorm;
    "bgr" [5, 6, 5]: R5G6B5_UNORM_PACK16 Unorm;
    "rgb" [5, 6, 5]: B5G6R5_UNORM_PACK16 Unorm;
    "abgr" [1, 5, 5, 5]: R5G5B5A1_UNORM_PACK16 Unorm;
    "argb" [1, 5, 5, 5]: B5G5R5A1_UNORM_PACK16 Unorm;
    "bgra" [5, 5, 5, 1]: A1R5G5B5_UNORM_PACK16 Unorm;
    "rgba" [5, 5, 5, 1]: A1B5G5R5_UNORM_PACK16_KHR Unorm;
    "rgba" [10, 10, 10, 2]: A2B10G10R10_UNORM_PACK32 Unorm as Rgb10A2,
        A2B10G10R10_UINT_PACK32 Uint as Rgb10a2ui;
    "bgra" [10, 10, 10, 2]: A2R10G10B10_UNORM_PACK32 Unorm, A2R10G10B10_UINT_PACK32 Uint;
    "rgb" [11, 11, 10]: B10G11R11_UFLOAT_PACK32 SmallFloat as R11fG11fB10f;
    "rgbx" [9, 9, 9, 5]: E5B9G9R9_UFLOAT_PACK32 SharedExponent;
    "xr" [6, 10]: R10X6_UNORM_PACK16 Unorm;
    "xrxg" [6, 10, 6, 10]: R10X6G10X6_UNORM_2PACK16 Unorm;
    "xr" [4, 12]: R12X4_UNORM_PACK16 Unorm;
    "xrxg" [4, 12, 4, 12]: R12X4G12X4_UNORM_2PACK16 Unorm;
    "rx" [24, 8]: X8_D24_UNORM_PACK32 Unorm;
};

impl TexelFormat {
    /// That of a null view, which stores nothing.
    pub(crate) const NULL: Self =
        Self { bytes: 0, numeric: Numeric::Unorm, channels: [Channel::constant(0); 4] };

    /// The layout of `format`, if compiled code can read it.
    pub fn of(format: Format) -> Option<Self> {
        Self::find(|member| member.0 == format)
    }

    /// The layout of a format that a shader names.
    pub(crate) fn of_shader(format: ImageFormat) -> Option<Self> {
        Self::find(|member| member.2.contains(&format))
    }

    fn find(wanted: impl Fn(&&Member) -> bool) -> Option<Self> {
        FAMILIES
            .iter()
            .find_map(|family| Some(family.layout(family.members.iter().find(&wanted)?.1)))
    }

    /// Every format that [`TexelFormat::of`] knows.
    pub fn all() -> impl Iterator<Item = Format> {
        FAMILIES.iter().flat_map(|family| family.members).map(|member| member.0)
    }

    /// Whether shaders see integers rather than floats.
    pub fn is_integer(&self) -> bool {
        matches!(self.numeric, Numeric::Uint | Numeric::Sint)
    }

    /// Whether compiled code can write it.
    pub fn is_writable(&self) -> bool {
        !matches!(self.numeric, Numeric::Srgb | Numeric::SharedExponent)
    }
}

impl Family {
    fn layout(&self, numeric: Numeric) -> TexelFormat {
        let mut channels = [0, 0, 0, 1].map(Channel::constant);
        let mut position = 0;
        for (name, &bits) in self.order.chars().zip(self.widths) {
            if let Some(index) = "rgba".find(name) {
                channels[index] =
                    Channel { position, bits, fill: 0, is_alpha: (name == 'a').into() };
            }
            position += bits;
        }
        TexelFormat { bytes: u32::from(position / 8), numeric, channels }
    }
}
