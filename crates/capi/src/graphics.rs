//! The state around the shaders of a graphics pipeline.

use crate::growth::growing;
use crate::pointer::{chosen, items};
use ash::vk::Format;
use llpc::{
    ColorTarget, GraphicsState, Result, Topology, VertexAttribute, VertexBinding, VertexInput,
};

/// What a draw's vertices form.
pub type LlpcTopology = u32;
/// Separate triangles.
pub const LLPC_TOPOLOGY_TRIANGLE_LIST: LlpcTopology = 0;
/// A strip of triangles.
pub const LLPC_TOPOLOGY_TRIANGLE_STRIP: LlpcTopology = 1;
/// A fan of triangles.
pub const LLPC_TOPOLOGY_TRIANGLE_FAN: LlpcTopology = 2;
/// Separate lines.
pub const LLPC_TOPOLOGY_LINE_LIST: LlpcTopology = 3;
/// A strip of lines.
pub const LLPC_TOPOLOGY_LINE_STRIP: LlpcTopology = 4;
/// Points.
pub const LLPC_TOPOLOGY_POINT_LIST: LlpcTopology = 5;

/// One vertex buffer.
#[repr(C)]
pub struct LlpcVertexBinding {
    /// Its number.
    pub binding: u32,
    /// The bytes from one element to the next.
    pub stride: u32,
    /// Whether its elements belong to instances instead of vertices.
    pub per_instance: bool,
    /// Then, how many instances share one. As in Vulkan, 0 is all of them.
    pub divisor: u32,
}

/// One location of the vertex input. Laid out as `VkVertexInputAttributeDescription`.
#[repr(C)]
pub struct LlpcVertexAttribute {
    /// The location.
    pub location: u32,
    /// The buffer's number.
    pub binding: u32,
    /// A `VkFormat`.
    pub format: u32,
    /// Its first byte in an element.
    pub offset: u32,
}

/// One colour attachment.
#[repr(C)]
pub struct LlpcColorTarget {
    /// A `VkFormat`, or 0 where there is no attachment.
    pub format: u32,
    /// A bit for each channel that is written, from red up.
    pub write_mask: u8,
    /// Whether blending is on.
    pub blend: bool,
    /// Whether the colour channels are blended by the shader's alpha.
    pub blend_reads_alpha: bool,
}

/// What stands around the shaders of a graphics pipeline. SPIR-V output depends on none of it.
#[repr(C)]
pub struct LlpcGraphicsState {
    /// `sizeof(LlpcGraphicsState)`.
    pub struct_size: usize,
    /// One of `LLPC_TOPOLOGY_*`.
    pub topology: LlpcTopology,
    /// The samples of each pixel, or 0 for one.
    pub samples: u32,
    /// With `sample_shading`, how many of them the fragment shader runs for, or 0 for all.
    pub shaded_samples: u32,
    /// Which of the driver's tables holds their positions.
    pub sample_pattern: u32,
    /// The fragment shader runs for each sample, even if it does not ask to.
    pub sample_shading: bool,
    /// Flat inputs come from a primitive's last vertex.
    pub provoking_last: bool,
    /// The alpha of location 0 masks samples.
    pub alpha_to_coverage: bool,
    /// Blending reads the output with index 1.
    pub dual_source_blend: bool,
    /// A draw goes to several views.
    pub multiview: bool,
    /// The buffers' strides are given only when drawing.
    pub dynamic_vertex_stride: bool,
    /// Primitives are not clipped to the range of depths.
    pub no_depth_clip: bool,
    /// Primitives are dropped before they are rasterised.
    pub rasterizer_discard: bool,
    /// A bit for each fixed clip plane that is on.
    pub user_clip_planes: u8,
    /// A lone shader keeps all that its unknown partner may need. Otherwise a missing fragment
    /// shader is an empty one.
    pub unlinked: bool,
    /// The vertex buffers.
    pub bindings: *const LlpcVertexBinding,
    /// Their number.
    pub binding_count: usize,
    /// The vertex shader's inputs, or `NULL` to give each location a buffer of its own.
    pub attributes: *const LlpcVertexAttribute,
    /// Their number.
    pub attribute_count: usize,
    /// The colour attachments by location, or `NULL` to guess them from the shader's outputs.
    pub color_targets: *const LlpcColorTarget,
    /// Their number.
    pub color_target_count: usize,
}

growing!(LlpcGraphicsState, ends with color_target_count: usize);

impl LlpcGraphicsState {
    /// # Safety
    /// Each pointer is null or valid for its count.
    pub(crate) unsafe fn describe(&self) -> Result<GraphicsState> {
        use Topology::*;
        // SAFETY: the caller promises that for each of these pointers.
        let (bindings, attributes, colors) = unsafe {
            (
                items(self.bindings, self.binding_count, "bindings")?,
                items(self.attributes, self.attribute_count, "attributes")?,
                items(self.color_targets, self.color_target_count, "color_targets")?,
            )
        };
        let binding = |&LlpcVertexBinding { binding, stride, per_instance, divisor }| {
            VertexBinding { binding, stride, divisor: per_instance.then_some(divisor) }
        };
        let attribute = |&LlpcVertexAttribute { location, binding, format, offset }| {
            VertexAttribute { location, binding, format: Format::from_raw(format as i32), offset }
        };
        let color =
            |&LlpcColorTarget { format, write_mask, blend, blend_reads_alpha }| ColorTarget {
                format: Format::from_raw(format as i32),
                write_mask,
                blend,
                blend_reads_alpha,
            };
        let topologies = [TriangleList, TriangleStrip, TriangleFan, LineList, LineStrip, PointList];
        Ok(GraphicsState {
            vertex_input: (!self.attributes.is_null()).then(|| VertexInput {
                bindings: bindings.iter().map(binding).collect(),
                attributes: attributes.iter().map(attribute).collect(),
            }),
            color_targets: (!self.color_targets.is_null())
                .then(|| colors.iter().map(color).collect()),
            topology: chosen(self.topology, topologies, "LlpcTopology")?,
            provoking_last: self.provoking_last,
            samples: self.samples.max(1),
            sample_shading: self.sample_shading,
            shaded_samples: self.shaded_samples,
            sample_pattern: self.sample_pattern,
            alpha_to_coverage: self.alpha_to_coverage,
            dual_source_blend: self.dual_source_blend,
            multiview: self.multiview,
            dynamic_vertex_stride: self.dynamic_vertex_stride,
            depth_clip: !self.no_depth_clip,
            rasterizer_discard: self.rasterizer_discard,
            user_clip_planes: self.user_clip_planes,
            linked: !self.unlinked,
        })
    }
}
