//! The BC formats.
//!
//! Compiled code reads only plain texels, so a compressed image that can be sampled keeps a decoded
//! copy behind its blocks, in its own memory. Whatever writes the blocks refreshes the copy.

use super::transfer::{Origin, Size, Window};
use crate::error::{Error, Result};
use crate::memory::Region;
use ash::vk::{self, Format};
use llpc::abi::{Block, IMAGE_ALIGNMENT, ImageLayout, ViewDescriptor};

/// The width and height of a block, in texels.
const SIDE: u32 = 4;

/// Decodes one block into its four rows, of `pitch` bytes each.
type Decoder = fn(block: &[u8], texels: &mut [u8], pitch: usize);

#[derive(Clone, Copy)]
pub struct Codec {
    block_bytes: u32,
    decoded_format: Format,
    decode: Decoder,
    signed: bool,
}

impl Codec {
    pub fn of(format: Format) -> Option<Self> {
        use bcdec_rs::{bc1, bc2, bc3, bc7};
        let (block_bytes, decoded_format, decode): (_, _, Decoder) = match format {
            Format::BC1_RGB_UNORM_BLOCK => (8, Format::R8G8B8A8_UNORM, opaque_bc1),
            Format::BC1_RGB_SRGB_BLOCK => (8, Format::R8G8B8A8_SRGB, opaque_bc1),
            Format::BC1_RGBA_UNORM_BLOCK => (8, Format::R8G8B8A8_UNORM, bc1),
            Format::BC1_RGBA_SRGB_BLOCK => (8, Format::R8G8B8A8_SRGB, bc1),
            Format::BC2_UNORM_BLOCK => (16, Format::R8G8B8A8_UNORM, bc2),
            Format::BC2_SRGB_BLOCK => (16, Format::R8G8B8A8_SRGB, bc2),
            Format::BC3_UNORM_BLOCK => (16, Format::R8G8B8A8_UNORM, bc3),
            Format::BC3_SRGB_BLOCK => (16, Format::R8G8B8A8_SRGB, bc3),
            Format::BC4_UNORM_BLOCK => (8, Format::R8_UNORM, bc4::<false>),
            Format::BC4_SNORM_BLOCK => (8, Format::R8_SNORM, bc4::<true>),
            Format::BC5_UNORM_BLOCK => (16, Format::R8G8_UNORM, bc5::<false>),
            Format::BC5_SNORM_BLOCK => (16, Format::R8G8_SNORM, bc5::<true>),
            Format::BC6H_UFLOAT_BLOCK => (16, Format::R16G16B16A16_SFLOAT, bc6h::<false>),
            Format::BC6H_SFLOAT_BLOCK => (16, Format::R16G16B16A16_SFLOAT, bc6h::<true>),
            Format::BC7_UNORM_BLOCK => (16, Format::R8G8B8A8_UNORM, bc7),
            Format::BC7_SRGB_BLOCK => (16, Format::R8G8B8A8_SRGB, bc7),
            _ => return None,
        };
        let signed = [Format::BC4_SNORM_BLOCK, Format::BC5_SNORM_BLOCK, Format::BC6H_SFLOAT_BLOCK]
            .contains(&format);
        Some(Self { block_bytes, decoded_format, decode, signed })
    }

    pub fn block(self) -> Block {
        Block { side: SIDE, bytes: self.block_bytes }
    }
}

/// Where the decoded copy of an image lies.
#[derive(Clone, Copy)]
pub struct Decoded {
    codec: Codec,
    blocks: ImageLayout,
    texels: ImageLayout,
}

impl Decoded {
    pub fn new(
        codec: Codec,
        info: &vk::ImageCreateInfo<'_>,
        blocks: ImageLayout,
    ) -> llpc::Result<Self> {
        Ok(Self { codec, blocks, texels: ImageLayout::new(&info.format(codec.decoded_format))? })
    }

    fn start(self) -> u64 {
        self.blocks.size().next_multiple_of(IMAGE_ALIGNMENT)
    }

    pub fn end(self) -> u64 {
        self.start() + self.texels.size()
    }

    /// A view in the format of `codec`, which may differ from the image's in being sRGB.
    pub fn view(
        self,
        memory: Region,
        codec: Codec,
        info: &vk::ImageViewCreateInfo<'_>,
    ) -> Result<ViewDescriptor> {
        if codec.signed != self.codec.signed {
            return Err(Error::new(
                vk::Result::ERROR_FORMAT_NOT_SUPPORTED,
                "a view changes the sign of a BC format",
            ));
        }
        Ok(self.texels.view(memory.address() + self.start(), &info.format(codec.decoded_format))?)
    }

    /// Decodes a box of blocks.
    pub fn refresh(self, memory: Region, origin: Origin, [width, height, depth]: Size) {
        let level = Origin { position: [0; 3], ..origin };
        let blocks = Window::new(memory, self.blocks, level);
        let texels = Window::new(memory.part(self.start(), u64::MAX), self.texels, level);
        let [columns, rows, _] = self.texels.extent(origin.level);
        let pitch = (SIDE * self.texels.block().bytes) as usize;
        let [x, y, z] = origin.position;
        let lines = (z..z + depth).flat_map(|z| (y..y + height).map(move |y| (y, z)));
        for [x, y, z] in lines.flat_map(|(y, z)| (x..x + width).map(move |x| [x, y, z])) {
            let (mut block, mut square) = ([0; 16], [0; 128]);
            blocks.row([x, y, z], 1).read(&mut block);
            (self.codec.decode)(&block, &mut square, pitch);
            // The last blocks reach past the edges of the level.
            for (row, bytes) in (SIDE * y..rows).zip(square.chunks(pitch).take(SIDE as usize)) {
                texels.row([SIDE * x, row, z], columns.saturating_sub(SIDE * x)).write(bytes);
            }
        }
    }
}

fn opaque_bc1(block: &[u8], texels: &mut [u8], pitch: usize) {
    bcdec_rs::bc1(block, texels, pitch);
    texels.iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = u8::MAX);
}

fn bc4<const SIGNED: bool>(block: &[u8], texels: &mut [u8], pitch: usize) {
    bcdec_rs::bc4(block, texels, pitch, SIGNED);
}

fn bc5<const SIGNED: bool>(block: &[u8], texels: &mut [u8], pitch: usize) {
    bcdec_rs::bc5(block, texels, pitch, SIGNED);
}

fn bc6h<const SIGNED: bool>(block: &[u8], texels: &mut [u8], _pitch: usize) {
    let mut colors = [[0; 3]; 16];
    bcdec_rs::bc6h_half(block, colors.as_flattened_mut(), 3 * SIDE as usize, SIGNED);
    let opaque = colors.map(|[red, green, blue]| [red, green, blue, half::f16::ONE.to_bits()]);
    texels.copy_from_slice(bytemuck::cast_slice(&opaque));
}
