//! The BC formats.
//!
//! Compiled code reads only plain texels, so a compressed image that can be sampled keeps a decoded
//! copy behind its blocks, in its own memory. Whatever writes the blocks refreshes the copy.
//! Signed and unsigned views decode the same blocks differently, so each kind has a copy.

use super::Mover;
use super::transfer::{Origin, Size, Window};
use crate::error::{Error, Result};
use crate::memory::Span;
use ash::vk::{self, Format};
use llpc::abi::{Block, IMAGE_ALIGNMENT, ImageLayout, ViewDescriptor};

/// The width and height of a block, in texels.
const SIDE: u32 = 4;

/// The formats of one compatibility class, which views of one image may choose from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6h,
    Bc7,
}

#[derive(Clone, Copy)]
pub struct Codec {
    class: Class,
    is_signed: bool,
    /// Whether alpha reads as 1, whatever the decoded texel holds.
    is_opaque: bool,
    decoded_format: Format,
}

impl Codec {
    pub fn of(format: Format) -> Option<Self> {
        use Class::*;
        let plain = |class, decoded_format| Self {
            class,
            is_signed: false,
            is_opaque: false,
            decoded_format,
        };
        let opaque =
            |class, decoded_format| Self { is_opaque: true, ..plain(class, decoded_format) };
        let signed = |codec| Self { is_signed: true, ..codec };
        Some(match format {
            Format::BC1_RGB_UNORM_BLOCK => opaque(Bc1, Format::R8G8B8A8_UNORM),
            Format::BC1_RGB_SRGB_BLOCK => opaque(Bc1, Format::R8G8B8A8_SRGB),
            Format::BC1_RGBA_UNORM_BLOCK => plain(Bc1, Format::R8G8B8A8_UNORM),
            Format::BC1_RGBA_SRGB_BLOCK => plain(Bc1, Format::R8G8B8A8_SRGB),
            Format::BC2_UNORM_BLOCK => plain(Bc2, Format::R8G8B8A8_UNORM),
            Format::BC2_SRGB_BLOCK => plain(Bc2, Format::R8G8B8A8_SRGB),
            Format::BC3_UNORM_BLOCK => plain(Bc3, Format::R8G8B8A8_UNORM),
            Format::BC3_SRGB_BLOCK => plain(Bc3, Format::R8G8B8A8_SRGB),
            Format::BC4_UNORM_BLOCK => plain(Bc4, Format::R8_UNORM),
            Format::BC4_SNORM_BLOCK => signed(plain(Bc4, Format::R8_SNORM)),
            Format::BC5_UNORM_BLOCK => plain(Bc5, Format::R8G8_UNORM),
            Format::BC5_SNORM_BLOCK => signed(plain(Bc5, Format::R8G8_SNORM)),
            Format::BC6H_UFLOAT_BLOCK => opaque(Bc6h, Format::R16G16B16A16_SFLOAT),
            Format::BC6H_SFLOAT_BLOCK => signed(opaque(Bc6h, Format::R16G16B16A16_SFLOAT)),
            Format::BC7_UNORM_BLOCK => plain(Bc7, Format::R8G8B8A8_UNORM),
            Format::BC7_SRGB_BLOCK => plain(Bc7, Format::R8G8B8A8_SRGB),
            _ => return None,
        })
    }

    pub fn block(self) -> Block {
        Block {
            side: SIDE,
            bytes: if matches!(self.class, Class::Bc1 | Class::Bc4) { 8 } else { 16 },
        }
    }
}

impl Class {
    fn has_sign(self) -> bool {
        matches!(self, Self::Bc4 | Self::Bc5 | Self::Bc6h)
    }

    /// Decodes one block into its four rows, of `pitch` bytes each.
    fn decode(self, block: &[u8], texels: &mut [u8], pitch: usize, is_signed: bool) {
        match self {
            Self::Bc1 => bcdec_rs::bc1(block, texels, pitch),
            Self::Bc2 => bcdec_rs::bc2(block, texels, pitch),
            Self::Bc3 => bcdec_rs::bc3(block, texels, pitch),
            Self::Bc4 => bcdec_rs::bc4(block, texels, pitch, is_signed),
            Self::Bc5 => bcdec_rs::bc5(block, texels, pitch, is_signed),
            Self::Bc6h => {
                let mut colors = [[0; 3]; 16];
                bcdec_rs::bc6h_half(block, colors.as_flattened_mut(), 3 * SIDE as usize, is_signed);
                let padded = colors.map(|[red, green, blue]| [red, green, blue, 0]);
                texels.copy_from_slice(bytemuck::cast_slice(&padded));
            }
            Self::Bc7 => bcdec_rs::bc7(block, texels, pitch),
        }
    }
}

/// Where the decoded copies of an image lie.
#[derive(Clone, Copy)]
pub struct Decoded {
    class: Class,
    /// Whether each copy is signed.
    copies: &'static [bool],
    blocks: ImageLayout,
    texels: ImageLayout,
}

impl Decoded {
    pub fn new(
        codec: Codec,
        info: &vk::ImageCreateInfo<'_>,
        blocks: ImageLayout,
    ) -> llpc::Result<Self> {
        let is_mutable = info.flags.contains(vk::ImageCreateFlags::MUTABLE_FORMAT);
        let copies: &[bool] = match codec.is_signed {
            _ if is_mutable && codec.class.has_sign() => &[false, true],
            true => &[true],
            false => &[false],
        };
        let texels = ImageLayout::new(&info.format(codec.decoded_format))?;
        Ok(Self { class: codec.class, copies, blocks, texels })
    }

    fn start(self, copy: usize) -> u64 {
        let aligned = |layout: ImageLayout| layout.size().next_multiple_of(IMAGE_ALIGNMENT);
        aligned(self.blocks) + copy as u64 * aligned(self.texels)
    }

    pub fn end(self) -> u64 {
        self.start(self.copies.len())
    }

    /// A view in the format of `codec`.
    pub fn view(
        self,
        memory: Span,
        codec: Codec,
        info: &vk::ImageViewCreateInfo<'_>,
    ) -> Result<ViewDescriptor> {
        let copy = self.copies.iter().position(|&is_signed| is_signed == codec.is_signed);
        let copy = copy.filter(|_| codec.class == self.class).ok_or_else(|| {
            Error::usage(format!("the image cannot have a view of format {:?}", info.format))
        })?;
        let address = memory.address().0 + self.start(copy);
        let mut info = info.format(codec.decoded_format);
        if codec.is_opaque {
            info.components = without_alpha(info.components);
        }
        Ok(self.texels.view(address, &info)?)
    }

    /// Decodes a box of blocks.
    pub fn refresh(
        self,
        memory: Span,
        origin: Origin,
        size: Size,
        mover: &mut dyn Mover,
    ) -> Result {
        (0..self.copies.len()).try_for_each(|copy| {
            mover.edit(memory, &|bytes| self.refresh_copy(copy, memory, bytes, origin, size))
        })
    }

    /// `contents` holds the bytes of `memory`.
    fn refresh_copy(
        self,
        copy: usize,
        memory: Span,
        contents: &mut [u8],
        origin: Origin,
        [width, height, depth]: Size,
    ) {
        let level = Origin { position: [0; 3], ..origin };
        let blocks = Window::new(memory, self.blocks, level);
        let texels = Window::new(memory.part(self.start(copy), u64::MAX), self.texels, level);
        let [columns, rows, _] = self.texels.extent(origin.level);
        let pitch = (SIDE * self.texels.block().bytes) as usize;
        let place = |row: Span| {
            let start = (row.address().0 - memory.address().0) as usize;
            start..start + row.bytes() as usize
        };
        let [x, y, z] = origin.position;
        let lines = (z..z + depth).flat_map(|z| (y..y + height).map(move |y| (y, z)));
        for [x, y, z] in lines.flat_map(|(y, z)| (x..x + width).map(move |x| [x, y, z])) {
            let (mut block, mut square) = ([0; 16], [0; 128]);
            let stored = &contents[place(blocks.row([x, y, z], 1))];
            block[..stored.len()].copy_from_slice(stored);
            self.class.decode(&block, &mut square, pitch, self.copies[copy]);
            // The last blocks reach past the edges of the level.
            for (row, bytes) in (SIDE * y..rows).zip(square.chunks(pitch).take(SIDE as usize)) {
                let count = columns.saturating_sub(SIDE * x).min(SIDE);
                let into = &mut contents[place(texels.row([SIDE * x, row, z], count))];
                into.copy_from_slice(&bytes[..into.len()]);
            }
        }
    }
}

/// The swizzle that gives 1 wherever `mapping` takes alpha.
fn without_alpha(mapping: vk::ComponentMapping) -> vk::ComponentMapping {
    use vk::ComponentSwizzle as Swizzle;
    let alpha = if mapping.a == Swizzle::IDENTITY { Swizzle::A } else { mapping.a };
    let [r, g, b, a] = [mapping.r, mapping.g, mapping.b, alpha]
        .map(|swizzle| if swizzle == Swizzle::A { Swizzle::ONE } else { swizzle });
    vk::ComponentMapping { r, g, b, a }
}
