//! What a driver sets for a draw, beside the pipeline's ELF. The types are Vulkan's.

use crate::descriptor::Image;
use crate::{Error, Memory};
use ash::vk;

const MAX_SIZE: u32 = 16384;

/// One draw.
#[derive(Debug, Clone, Copy)]
pub struct Draw<'d> {
    /// The fixed state.
    pub state: &'d State,
    /// The pipeline's user data.
    pub root: &'d [u32],
    /// The descriptor of each vertex binding, by its number.
    pub vertex_buffers: &'d [[u32; 4]],
    /// How vertices form primitives.
    pub topology: vk::PrimitiveTopology,
    /// The ids of the vertices.
    pub vertices: Vertices<'d>,
    /// What the shader adds to each of those.
    pub base_vertex: u32,
    /// The number of instances.
    pub instances: u32,
    /// What the shader adds to an instance's id.
    pub base_instance: u32,
}

/// The ids of a draw's vertices.
#[derive(Debug, Clone, Copy)]
pub enum Vertices<'v> {
    /// This many, from 0 up.
    Count(u32),
    /// Those of an index buffer.
    Indices(&'v [u32]),
}

/// The targets, and the state of the fixed stages.
#[derive(Debug, Clone, Default)]
pub struct State {
    /// The width and height of the area that is drawn in.
    pub extent: [u32; 2],
    /// Samples in a pixel: 1, 2, 4 or 8, at Vulkan's standard positions.
    pub samples: u32,
    /// The viewport.
    pub viewport: vk::Viewport,
    /// Culling, the polygon mode, the width of lines, and the clamp and bias of depth.
    pub rasterization: vk::PipelineRasterizationStateCreateInfo<'static>,
    /// The tests of depth and stencil.
    pub tests: vk::PipelineDepthStencilStateCreateInfo<'static>,
    /// The colour targets.
    pub colours: Vec<ColourTarget>,
    /// The target whose first channel is depth.
    pub depth: Option<Image>,
    /// The target whose first channel, of 8 unsigned bits, is the stencil.
    pub stencil: Option<Image>,
}

/// A target with the location that the shader knows it by.
#[derive(Debug, Clone, Copy)]
pub struct ColourTarget {
    /// The location.
    pub location: usize,
    /// The image, whose first level is drawn into.
    pub image: Image,
    /// The image that gets the mean of each pixel's samples after a draw.
    pub resolved: Option<Image>,
    /// Blending, and the channels that are written.
    pub blend: vk::PipelineColorBlendAttachmentState,
    /// The constant colour of blending.
    pub constant: [f32; 4],
}

/// One sample of one pixel.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub pixel: [u32; 2],
    pub sample: u32,
}

impl Image {
    pub(super) fn texel<'m>(
        &self,
        memory: &'m mut Memory,
        spot: Spot,
    ) -> Result<&'m mut [u8], Error> {
        let Spot { pixel: [x, y], sample } = spot;
        let address = self.locate([x, y, 0], sample, 0);
        let bytes = self.texels.format.bytes();
        address
            .and_then(|address| memory.bytes(address, bytes).ok())
            .ok_or_else(|| Error::Draw(format!("a target has no sample {sample} at ({x}, {y})")))
    }
}

impl State {
    /// Names what the rasteriser lacks of it.
    pub fn check(&self) -> Result<(), Error> {
        if !matches!(self.samples, 1 | 2 | 4 | 8) {
            return Err(Error::State(format!("{} samples", self.samples)));
        } else if self.extent.iter().any(|&size| size > MAX_SIZE) {
            return Err(Error::State(format!("targets of more than {MAX_SIZE} pixels a side")));
        }
        self.colours.iter().try_for_each(ColourTarget::check)
    }
}
