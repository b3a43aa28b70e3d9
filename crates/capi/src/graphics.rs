//! Graphics pipelines.

use crate::error::create;
use crate::pointer::{items, required, wrong};
use crate::{LlpcCompiler, LlpcError, LlpcOutput, LlpcPipelineInfo, llpc_output_destroy, output};
use ash::vk::Format;
use llpc::cache::Key;
use llpc::{
    ColorTarget, CompiledGraphics, GraphicsPipeline, GraphicsState, Result, Target, Topology,
    VertexAttribute, VertexBinding, VertexInput,
};
use std::ffi::c_void;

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

/// A graphics pipeline to compile. SPIR-V output depends on none of its state.
#[repr(C)]
pub struct LlpcGraphicsInfo {
    /// The vertex shader and its options, or `NULL`.
    pub vertex: *const LlpcPipelineInfo,
    /// The fragment shader, or `NULL`. Both must agree on `assembly`, and on a layout if both give one.
    pub fragment: *const LlpcPipelineInfo,
    /// The vertex buffers.
    pub bindings: *const LlpcVertexBinding,
    /// Their number.
    pub binding_count: u32,
    /// The vertex shader's inputs, or `NULL` to give each location a buffer of its own.
    pub attributes: *const LlpcVertexAttribute,
    /// Their number.
    pub attribute_count: u32,
    /// The colour attachments by location, or `NULL` to guess them from the shader's outputs.
    pub color_targets: *const LlpcColorTarget,
    /// Their number.
    pub color_target_count: u32,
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
}

/// A compiled graphics pipeline. What it points to lives as long as it does.
#[repr(C)]
pub struct LlpcGraphicsOutput {
    /// The code of both stages for an AMD GPU, with a NUL after it. SPIR-V is with each stage.
    pub code: *const c_void,
    /// Its size in bytes, without that NUL.
    pub code_size: usize,
    /// What is known of the vertex shader, or `NULL`.
    pub vertex: *const LlpcOutput,
    /// What is known of the fragment shader, or `NULL`.
    pub fragment: *const LlpcOutput,
    /// Whether it came from the cache.
    pub from_cache: bool,
}

/// An output, followed by its code.
#[repr(C)]
struct Owner {
    output: LlpcGraphicsOutput,
    code: Vec<u8>,
}

impl LlpcGraphicsInfo {
    /// # Safety
    /// Each pointer is null or valid for its count.
    unsafe fn describe(&self, target: &Target) -> Result<GraphicsPipeline<'_>> {
        // SAFETY: the caller promises that for each of these pointers.
        let [vertex, fragment] = [self.vertex, self.fragment].map(|info| unsafe {
            info.as_ref().map(|info| info.describe(target.clone())).transpose()
        });
        let (vertex, fragment) = (vertex?, fragment?);
        let first = vertex.as_ref().or(fragment.as_ref());
        let first = first.ok_or_else(|| wrong("both `vertex` and `fragment` are NULL"))?;
        let mut layouts = vertex.iter().chain(&fragment).filter_map(|stage| stage.layout.clone());
        let layout = layouts.next();
        if layouts.any(|other| Some(other) != layout) {
            return Err(wrong("the stages have different layouts"));
        }
        let (target, options) = (target.clone(), first.options.clone());
        let (vertex, fragment) = (vertex.map(Into::into), fragment.map(Into::into));
        // SAFETY: as above.
        let state = unsafe { self.state() }?;
        Ok(GraphicsPipeline { vertex, fragment, state, layout, target, options })
    }

    /// # Safety
    /// Each pointer is null or valid for its count.
    unsafe fn state(&self) -> Result<GraphicsState> {
        use Topology::*;
        // SAFETY: the caller promises that for each of these pointers.
        let (bindings, attributes, colors) = unsafe {
            (
                items(self.bindings, self.binding_count as usize, "bindings")?,
                items(self.attributes, self.attribute_count as usize, "attributes")?,
                items(self.color_targets, self.color_target_count as usize, "color_targets")?,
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
        let topology = topologies.get(self.topology as usize).copied();
        Ok(GraphicsState {
            vertex_input: (!self.attributes.is_null()).then(|| VertexInput {
                bindings: bindings.iter().map(binding).collect(),
                attributes: attributes.iter().map(attribute).collect(),
            }),
            color_targets: (!self.color_targets.is_null())
                .then(|| colors.iter().map(color).collect()),
            topology: topology
                .ok_or_else(|| wrong(format!("{} is not an LlpcTopology", self.topology)))?,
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

/// Compiles a graphics pipeline, or finds it in the cache, into `*output`. Returns `NULL`, or an
/// error. The modules need not have been validated.
///
/// # Safety
/// Each pointer, also within `info`, is `NULL` or valid for its count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_compile_graphics(
    compiler: *const LlpcCompiler,
    info: *const LlpcGraphicsInfo,
    output: *mut *mut LlpcGraphicsOutput,
) -> *mut LlpcError {
    // SAFETY: the caller promises that the pointers are null or valid, and vouches for the cache.
    unsafe {
        create(output, || {
            let LlpcCompiler { target, cache } = required(compiler.as_ref(), "compiler")?;
            let pipeline = required(info.as_ref(), "info")?.describe(target)?;
            let (compiled, from_cache) = cache.get_or_make(
                || Key::of_graphics(&pipeline),
                || llpc::compile_graphics(&pipeline),
            )?;
            Ok(publish(compiled, from_cache))
        })
    }
}

fn publish(compiled: CompiledGraphics, from_cache: bool) -> *mut LlpcGraphicsOutput {
    let CompiledGraphics { mut code, vertex, fragment } = compiled;
    code.push(0);
    let [vertex, fragment] = [vertex, fragment].map(|stage| {
        stage.map_or(std::ptr::null(), |stage| output::publish(stage, from_cache).cast_const())
    });
    let (start, code_size) = (code.as_ptr().cast(), code.len() - 1);
    let output = LlpcGraphicsOutput { code: start, code_size, vertex, fragment, from_cache };
    Box::into_raw(Box::new(Owner { output, code })).cast()
}

/// Frees an output with its stages. `NULL` is allowed.
///
/// # Safety
/// The output came from this library, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_graphics_output_destroy(output: *mut LlpcGraphicsOutput) {
    if !output.is_null() {
        // SAFETY: `publish` boxed an `Owner`, which begins with the output and alone has its stages.
        unsafe {
            let owner = Box::from_raw(output.cast::<Owner>());
            llpc_output_destroy(owner.output.vertex.cast_mut());
            llpc_output_destroy(owner.output.fragment.cast_mut());
        }
    }
}
