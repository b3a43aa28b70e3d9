//! Copies between images and buffers. Each is a box of blocks.

use super::{Mover, Texels};
use crate::command::{BufferTexels, ImageCorner, ImageTransfer};
use crate::error::Result;
use crate::memory::Span;
use llpc::abi::ImageLayout;

/// The size of a box: blocks in a row, rows, and slices of a 3D image or layers of another.
pub type Size = [u32; 3];

/// Memory from the first block of a box on.
#[derive(Clone, Copy)]
pub struct Window {
    pub memory: Span,
    /// The bytes from one block, row and slice to the next.
    pub pitches: [u64; 3],
}

/// The first block of a box in an image.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub level: u32,
    pub position: [u32; 3],
    pub is_3d: bool,
}

impl Window {
    pub(super) fn new(memory: Span, layout: ImageLayout, origin: Origin) -> Self {
        let level = layout.subresource(origin.level, 0);
        let slice_pitch = if origin.is_3d { level.depth_pitch } else { level.array_pitch };
        let pitches =
            [u64::from(layout.block().bytes * layout.samples()), level.row_pitch, slice_pitch];
        let whole =
            Self { memory: memory.part(0, layout.size()).part(level.offset, u64::MAX), pitches };
        Self { memory: whole.row(origin.position, u32::MAX), pitches }
    }

    /// `blocks` from `position` on.
    pub fn row(self, position: [u32; 3], blocks: u32) -> Span {
        let offsets = position
            .into_iter()
            .zip(self.pitches)
            .map(|(index, pitch)| pitch.saturating_mul(index.into()));
        self.memory.part(offsets.fold(0, u64::saturating_add), self.pitches[0] * u64::from(blocks))
    }
}

pub fn transfer(transfer: &ImageTransfer, mover: &mut dyn Mover) -> Result {
    match transfer {
        ImageTransfer::Clear { image, subresources, color } => {
            Texels::of(image).clear(*color, subresources, mover)
        }
        ImageTransfer::Copy { from, into, extent } => {
            let from = Corner::new(from);
            Corner::new(into).write(from.window()?, from.size(*extent), mover)
        }
        ImageTransfer::Upload { from, into, extent } => {
            let into = Corner::new(into);
            into.write(into.window_in(from), into.size(*extent), mover)
        }
        ImageTransfer::Download { from, into, extent } => {
            let from = Corner::new(from);
            mover.copy_box(from.window_in(into), from.window()?, from.size(*extent))
        }
    }
}

/// An [`ImageCorner`] in blocks.
struct Corner<'a> {
    image: &'a Texels,
    origin: Origin,
    layers: u32,
}

impl<'a> Corner<'a> {
    fn new(ImageCorner { image, level, layers, offset: [x, y, z] }: &'a ImageCorner) -> Self {
        let image = Texels::of(image);
        let (side, is_3d) = (image.layout.block().side, image.is_3d);
        let position = [x / side, y / side, if is_3d { *z } else { layers.start }];
        Self {
            image,
            origin: Origin { level: *level, position, is_3d },
            layers: layers.len() as u32,
        }
    }

    fn size(&self, [width, height, depth]: [u32; 3]) -> Size {
        let side = self.image.layout.block().side;
        [
            width.div_ceil(side),
            height.div_ceil(side),
            if self.image.is_3d { depth } else { self.layers },
        ]
    }

    fn window(&self) -> Result<Window> {
        Ok(Window::new(self.image.memory()?, self.image.layout, self.origin))
    }

    /// Where a buffer holds the texels of this image.
    fn window_in(&self, texels: &BufferTexels) -> Window {
        let block = self.image.layout.block();
        let blocks = |texels: u32| u64::from(texels.div_ceil(block.side));
        let row = blocks(texels.row_length) * u64::from(block.bytes);
        Window {
            memory: texels.memory,
            pitches: [block.bytes.into(), row, blocks(texels.slice_height).saturating_mul(row)],
        }
    }

    fn write(&self, source: Window, size: Size, mover: &mut dyn Mover) -> Result {
        mover.copy_box(self.window()?, source, size)?;
        let (Some(decoded), memory) = (self.image.decoded, self.image.memory()?) else {
            return Ok(());
        };
        decoded.refresh(memory, self.origin, size, mover)
    }
}
