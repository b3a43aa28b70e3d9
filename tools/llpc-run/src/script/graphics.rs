//! What a pipeline that draws has beyond its shaders and bindings.

use super::{DataType, Resource};
use ash::vk;

/// The targets, vertex inputs and fixed-function state of a pipeline.
#[derive(Debug, Clone)]
pub struct Graphics {
    /// The size of every target.
    pub size: vk::Extent2D,
    /// The colour target at each location.
    pub colours: Vec<Option<ColourTarget>>,
    /// The resource that holds depth, stencil values or both.
    pub depth_stencil: Option<usize>,
    /// The vertex inputs. Each has a binding of its own, numbered by its place in this list.
    pub attributes: Vec<Attribute>,
    /// The topology, and primitive restart.
    pub assembly: vk::PipelineInputAssemblyStateCreateInfo<'static>,
    /// A viewport other than the whole target. See [`Self::viewport`].
    pub own_viewport: Option<vk::Viewport>,
    /// Culling, the polygon mode, and depth's bias and clamp.
    pub raster: vk::PipelineRasterizationStateCreateInfo<'static>,
    /// The depth and stencil tests. They do nothing without [`Self::depth_stencil`].
    pub tests: vk::PipelineDepthStencilStateCreateInfo<'static>,
    /// Blending and the write mask, for every colour target.
    pub blend: vk::PipelineColorBlendAttachmentState,
    /// The logic operation. Its list of attachments is empty.
    pub logic: vk::PipelineColorBlendStateCreateInfo<'static>,
}

/// An image that receives colours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ColourTarget {
    /// An index into [`Script::resources`](super::Script::resources).
    pub resource: usize,
    /// The mip level that is drawn into.
    pub level: u32,
    /// The resource that its samples are resolved into after each draw.
    pub resolve: Option<usize>,
}

/// A vertex input, and the buffer that feeds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attribute {
    /// The shader's location.
    pub location: u32,
    /// An index into [`Script::resources`](super::Script::resources).
    pub resource: usize,
    /// The format of a value.
    pub format: vk::Format,
    /// The byte of the buffer at which the first value lies.
    pub offset: u32,
    /// Bytes from one value to the next.
    pub stride: u32,
    /// Whether there is a value for each vertex or for each instance.
    pub rate: vk::VertexInputRate,
}

impl Default for Graphics {
    /// Amber's defaults.
    fn default() -> Self {
        let always = vk::CompareOp::ALWAYS;
        let stencil = vk::StencilOpState::default().compare_op(always);
        let stencil = stencil.compare_mask(u32::MAX).write_mask(u32::MAX);
        let tests = vk::PipelineDepthStencilStateCreateInfo::default().depth_compare_op(always);
        Self {
            size: vk::Extent2D { width: 250, height: 250 },
            colours: Vec::new(),
            depth_stencil: None,
            attributes: Vec::new(),
            assembly: Default::default(),
            own_viewport: None,
            raster: vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0),
            tests: tests.front(stencil).back(stencil),
            blend: vk::PipelineColorBlendAttachmentState::default()
                .src_color_blend_factor(vk::BlendFactor::ONE)
                .src_alpha_blend_factor(vk::BlendFactor::ONE)
                .color_write_mask(vk::ColorComponentFlags::RGBA),
            logic: Default::default(),
        }
    }
}

impl Graphics {
    /// The viewport. The scissor is always the whole target.
    pub fn viewport(&self) -> vk::Viewport {
        let (width, height) = (self.size.width as f32, self.size.height as f32);
        self.own_viewport.unwrap_or(vk::Viewport {
            width,
            height,
            max_depth: 1.0,
            ..Default::default()
        })
    }

    /// The resource and level of each image that is drawn into, the depth target last.
    pub fn drawn(&self) -> impl Iterator<Item = (usize, u32)> {
        let colours = self.colours.iter().flatten().map(|target| (target.resource, target.level));
        colours.chain(self.depth_stencil.map(|resource| (resource, 0)))
    }

    /// The same, and the images that samples are resolved into.
    pub fn targets(&self) -> impl Iterator<Item = (usize, u32)> {
        let resolved = self.colours.iter().flatten().filter_map(|target| target.resolve);
        self.drawn().chain(resolved.map(|resource| (resource, 0)))
    }

    /// The format of the colour target at each location, or `UNDEFINED`.
    pub fn colour_formats(&self, resources: &[Resource]) -> Vec<vk::Format> {
        let format = |target: ColourTarget| resources[target.resource].data_type.format;
        self.colours.iter().map(|target| target.map(format).unwrap_or_default()).collect()
    }

    /// Whether blending reads the fragment shader's second output.
    pub fn blends_two_sources(&self) -> bool {
        let blend = &self.blend;
        let factors = [
            blend.src_color_blend_factor,
            blend.dst_color_blend_factor,
            blend.src_alpha_blend_factor,
            blend.dst_alpha_blend_factor,
        ];
        blend.blend_enable != 0 && factors.iter().any(|&it| it >= vk::BlendFactor::SRC1_COLOR)
    }

    /// The samples in each pixel, on which all that is drawn into agrees.
    pub fn samples(&self, resources: &[Resource]) -> u32 {
        let first = self.drawn().find_map(|(resource, _)| resources[resource].image);
        first.map_or(1, |shape| shape.samples)
    }

    /// A rectangle `[x, y, width, height]` of pixels in clip coordinates.
    pub(super) fn in_clip_space(&self, [x, y, width, height]: [f32; 4]) -> [f32; 4] {
        let across = |length: f32| length / self.size.width as f32 * 2.0;
        let down = |length: f32| length / self.size.height as f32 * 2.0;
        [across(x) - 1.0, down(y) - 1.0, across(width), down(height)]
    }
}

/// The values that `CLEAR` writes.
#[derive(Debug, Clone, Copy)]
pub struct ClearValues {
    /// Red, green, blue and alpha.
    pub colour: [f64; 4],
    /// What stands for 1.0 in `colour`. A target of integers takes the numbers as they are.
    pub unit: f64,
    /// The depth, which is brought between 0 and 1.
    pub depth: f64,
    /// The stencil value.
    pub stencil: u8,
}

impl ClearValues {
    pub(super) fn new(unit: f64) -> Self {
        Self { colour: [0.0; 4], unit, depth: 1.0, stencil: 0 }
    }
}

impl Attribute {
    /// A value of `data_type` for each vertex.
    pub(super) fn new(location: u32, resource: usize, data_type: DataType) -> Self {
        let (format, stride) = (data_type.vertex_format(), data_type.size() as u32);
        Self { location, resource, format, offset: 0, stride, rate: vk::VertexInputRate::VERTEX }
    }

    /// The values that `resource` has for it.
    pub(super) fn count(&self, resource: &Resource) -> u32 {
        let size = DataType::of_format(&format!("{:?}", self.format)).map_or(1, DataType::size);
        let after_first = resource.bytes.len().checked_sub(self.offset as usize + size);
        after_first.map_or(0, |bytes| (bytes / self.stride.max(1) as usize) as u32 + 1)
    }
}
