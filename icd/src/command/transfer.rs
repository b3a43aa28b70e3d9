//! Commands on images, in texels. Where those lie in memory is the device's affair.

use super::Shared;
use crate::image::{Image, Subresources};
use crate::memory::Span;
use std::ops::Range;

/// Each image is bound to memory. An extent is in texels of the image that is read, if one is.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum ImageTransfer {
    /// `color` holds the bits of four floats or integers. The image is not compressed.
    Clear {
        image: Shared<Image>,
        subresources: Subresources,
        color: [u32; 4],
    },
    Copy {
        from: ImageCorner,
        into: ImageCorner,
        extent: [u32; 3],
    },
    Upload {
        from: BufferTexels,
        into: ImageCorner,
        extent: [u32; 3],
    },
    Download {
        from: ImageCorner,
        into: BufferTexels,
        extent: [u32; 3],
    },
}

/// The first texel of a box, in each of some layers.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ImageCorner {
    pub image: Shared<Image>,
    pub level: u32,
    pub layers: Range<u32>,
    pub offset: [u32; 3],
}

/// A box of texels in a buffer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BufferTexels {
    /// From the first texel to the end of the buffer, which may come before the end of the box.
    pub memory: Span,
    /// The texels from one row to the next.
    pub row_length: u32,
    /// The rows from one slice or layer to the next.
    pub slice_height: u32,
}

impl BufferTexels {
    /// A row length or a slice height of 0 is that of the box, which has `extent`.
    pub fn new(memory: Span, [row_length, slice_height]: [u32; 2], extent: [u32; 3]) -> Self {
        Self {
            memory,
            row_length: row_length.max(extent[0]),
            slice_height: slice_height.max(extent[1]),
        }
    }
}
