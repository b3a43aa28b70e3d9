//! Copies between images and buffers. Each is a box of blocks, copied row by row.

use super::{Image, span};
use crate::command::Command;
use crate::error::Result;
use crate::memory::Region;
use ash::vk;
use llpc::abi::ImageLayout;

/// The size of a box: blocks in a row, rows, and slices of a 3D image or layers of another.
pub(super) type Size = [u32; 3];

/// Memory from the first block of a box on.
#[derive(Clone, Copy)]
pub(super) struct Window {
    memory: Region,
    /// The bytes from one block, row and slice to the next.
    pitches: [u64; 3],
}

/// The first block of a box in an image.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub level: u32,
    pub position: [u32; 3],
    pub is_3d: bool,
}

impl Window {
    pub fn new(memory: Region, layout: ImageLayout, origin: Origin) -> Self {
        let level = layout.subresource(origin.level, 0);
        let slice_pitch = if origin.is_3d { level.depth_pitch } else { level.array_pitch };
        let pitches =
            [u64::from(layout.block().bytes * layout.samples()), level.row_pitch, slice_pitch];
        let whole =
            Self { memory: memory.part(0, layout.size()).part(level.offset, u64::MAX), pitches };
        Self { memory: whole.row(origin.position, u32::MAX), pitches }
    }

    /// `blocks` from `position` on.
    pub fn row(self, position: [u32; 3], blocks: u32) -> Region {
        let offsets = position
            .into_iter()
            .zip(self.pitches)
            .map(|(index, pitch)| pitch.saturating_mul(index.into()));
        self.memory.part(offsets.fold(0, u64::saturating_add), self.pitches[0] * u64::from(blocks))
    }

    fn copy_from(self, source: Self, [width, height, depth]: Size) {
        for start in (0..depth).flat_map(|z| (0..height).map(move |y| [0, y, z])) {
            self.row(start, width).copy_from(source.row(start, width));
        }
    }
}

impl Image {
    fn origin(&self, layers: vk::ImageSubresourceLayers, offset: vk::Offset3D) -> Origin {
        let [x, y] = [offset.x, offset.y].map(|texels| texels as u32 / self.layout.block().side);
        let slice = if self.is_3d { offset.z as u32 } else { layers.base_array_layer };
        Origin { level: layers.mip_level, position: [x, y, slice], is_3d: self.is_3d }
    }

    fn size(&self, layers: vk::ImageSubresourceLayers, extent: vk::Extent3D) -> Size {
        let [width, height] =
            [extent.width, extent.height].map(|texels| texels.div_ceil(self.layout.block().side));
        let layers = span(layers.base_array_layer, layers.layer_count, self.layout.layers());
        [width, height, if self.is_3d { extent.depth } else { layers.len() as u32 }]
    }

    fn window(&self, origin: Origin) -> Result<Window> {
        Ok(Window::new(self.memory()?, self.layout, origin))
    }

    /// Where a buffer holds the texels of this image.
    fn window_in(&self, buffer: Region, copy: &vk::BufferImageCopy) -> Window {
        let block = self.layout.block();
        let blocks = |given: u32, tight: u32| u64::from(given.max(tight).div_ceil(block.side));
        let row = blocks(copy.buffer_row_length, copy.image_extent.width) * u64::from(block.bytes);
        let slice = blocks(copy.buffer_image_height, copy.image_extent.height).saturating_mul(row);
        Window {
            memory: buffer.part(copy.buffer_offset, u64::MAX),
            pitches: [block.bytes.into(), row, slice],
        }
    }

    fn write(&self, origin: Origin, size: Size, source: Window) -> Result<Command> {
        let (target, memory, decoded) = (self.window(origin)?, self.memory()?, self.decoded);
        Ok(Command::Transfer(Box::new(move || {
            target.copy_from(source, size);
            decoded.inspect(|decoded| decoded.refresh(memory, origin, size));
        })))
    }
}

pub fn copy_buffer_to_image(
    buffer: Region,
    image: &Image,
    copy: &vk::BufferImageCopy,
) -> Result<Command> {
    let origin = image.origin(copy.image_subresource, copy.image_offset);
    image.write(
        origin,
        image.size(copy.image_subresource, copy.image_extent),
        image.window_in(buffer, copy),
    )
}

pub fn copy_image_to_buffer(
    image: &Image,
    buffer: Region,
    copy: &vk::BufferImageCopy,
) -> Result<Command> {
    let source = image.window(image.origin(copy.image_subresource, copy.image_offset))?;
    let (target, size) =
        (image.window_in(buffer, copy), image.size(copy.image_subresource, copy.image_extent));
    Ok(Command::Transfer(Box::new(move || target.copy_from(source, size))))
}

pub fn copy_image(from: &Image, into: &Image, copy: &vk::ImageCopy) -> Result<Command> {
    let source = from.window(from.origin(copy.src_subresource, copy.src_offset))?;
    let origin = into.origin(copy.dst_subresource, copy.dst_offset);
    into.write(origin, from.size(copy.src_subresource, copy.extent), source)
}
