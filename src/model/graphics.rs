//! The state of a graphics pipeline that its shaders' code depends on.

use super::{Number, Reflection, Varying};
use ash::vk::Format;
use serde::{Serialize, Serializer};

/// What stands around the shaders of a graphics pipeline. The `spirv` target leaves it to the device.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct GraphicsState {
    /// Where vertices come from. `None` gives each location a binding of its own.
    pub vertex_input: Option<VertexInput>,
    /// The colour attachments, by location. `None` guesses them from the shader's outputs.
    pub color_targets: Option<Vec<ColorTarget>>,
    /// What the vertices form.
    pub topology: Topology,
    /// Whether flat inputs come from a primitive's last vertex instead of its first.
    pub provoking_last: bool,
    /// The samples of each pixel.
    pub samples: u32,
    /// Whether the fragment shader runs for each sample, even if it does not ask to.
    pub sample_shading: bool,
    /// How many of the samples it then runs for. 0 is all.
    pub shaded_samples: u32,
    /// Which of the driver's tables holds the samples' positions.
    pub sample_pattern: u32,
    /// Whether the alpha of location 0 masks samples.
    pub alpha_to_coverage: bool,
    /// Whether blending reads the output with index 1.
    pub dual_source_blend: bool,
    /// Whether a draw goes to several views. Otherwise `ViewIndex` is 0.
    pub multiview: bool,
    /// Whether the bindings' strides are given only when drawing.
    pub dynamic_vertex_stride: bool,
    /// Whether primitives are clipped to the range of depths.
    pub depth_clip: bool,
    /// Whether primitives are dropped before they are rasterised.
    pub rasterizer_discard: bool,
    /// A bit for each fixed clip plane that is on.
    pub user_clip_planes: u8,
    /// Whether the pipeline is whole, so that a missing fragment shader is an empty one.
    /// Otherwise a lone shader keeps all that its unknown partner may need.
    pub linked: bool,
}

impl Default for GraphicsState {
    fn default() -> Self {
        Self {
            vertex_input: None,
            color_targets: None,
            topology: Topology::default(),
            provoking_last: false,
            samples: 1,
            sample_shading: false,
            shaded_samples: 0,
            sample_pattern: 0,
            alpha_to_coverage: false,
            dual_source_blend: false,
            multiview: false,
            dynamic_vertex_stride: false,
            depth_clip: true,
            rasterizer_discard: false,
            user_clip_planes: 0,
            linked: true,
        }
    }
}

/// The kind of primitive, whether in a list, a strip or a fan.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    #[default]
    TriangleList,
    TriangleStrip,
    TriangleFan,
}

impl Topology {
    /// The vertices of one primitive.
    pub fn vertices(self) -> u32 {
        match self {
            Self::PointList => 1,
            Self::LineList | Self::LineStrip => 2,
            Self::TriangleList | Self::TriangleStrip | Self::TriangleFan => 3,
        }
    }
}

/// The vertex buffers, and what lies in them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct VertexInput {
    /// The buffers.
    pub bindings: Vec<VertexBinding>,
    /// The inputs of the vertex shader.
    pub attributes: Vec<VertexAttribute>,
}

/// One vertex buffer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct VertexBinding {
    /// Its number.
    pub binding: u32,
    /// The bytes from one element to the next.
    pub stride: u32,
    /// `None` has an element for each vertex. Otherwise so many instances share one; 0 is all.
    pub divisor: Option<u32>,
}

/// Where one location of a vertex shader's input comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct VertexAttribute {
    /// The location.
    pub location: u32,
    /// The buffer's number.
    pub binding: u32,
    /// How it is stored.
    #[serde(serialize_with = "by_number")]
    pub format: Format,
    /// Its first byte in an element.
    pub offset: u32,
}

/// One colour attachment. The default is none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct ColorTarget {
    /// `UNDEFINED` where there is no attachment.
    #[serde(serialize_with = "by_number")]
    pub format: Format,
    /// A bit for each channel that is written, from red up.
    pub write_mask: u8,
    /// Whether blending is on.
    pub blend: bool,
    /// Whether the colour channels are blended by the shader's alpha.
    pub blend_reads_alpha: bool,
}

impl ColorTarget {
    /// An attachment whose channels are all written, unblended.
    pub fn new(format: Format) -> Self {
        Self { format, write_mask: 0xf, ..Self::default() }
    }
}

fn by_number<S: Serializer>(format: &Format, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_i32(format.as_raw())
}

impl GraphicsState {
    /// The vertex input, or a guess from the vertex shader's inputs.
    pub fn vertex_input_for(&self, vertex: &Reflection) -> VertexInput {
        self.vertex_input.clone().unwrap_or_else(|| {
            let inputs = vertex.graphics.as_ref().map_or(&[][..], |it| &it.inputs);
            let guess = |(location, format, stride)| {
                let binding = VertexBinding { binding: location, stride, divisor: None };
                (binding, VertexAttribute { location, binding: location, format, offset: 0 })
            };
            let (bindings, attributes) = guessed_formats(inputs).map(guess).unzip();
            VertexInput { bindings, attributes }
        })
    }

    /// The colour attachments, or a guess from the fragment shader's outputs.
    pub fn color_targets_for(&self, fragment: &Reflection) -> Vec<ColorTarget> {
        self.color_targets.clone().unwrap_or_else(|| {
            let outputs = fragment.graphics.as_ref().map_or(&[][..], |it| &it.outputs);
            let mut targets = Vec::new();
            for (location, format, _) in guessed_formats(outputs) {
                targets.resize(location as usize, ColorTarget::default());
                targets.push(ColorTarget::new(format));
            }
            targets
        })
    }
}

/// For each location in ascending order, a format that holds its variables exactly, and its bytes.
fn guessed_formats(varyings: &[Varying]) -> impl Iterator<Item = (u32, Format, u32)> {
    let mut widest = std::collections::BTreeMap::<u32, &Varying>::new();
    for varying in varyings {
        let known = widest.entry(varying.location).or_insert(varying);
        if varying.component > known.component {
            *known = varying;
        }
    }
    widest.into_iter().map(|(location, varying)| {
        let (first, bytes) = match varying.bits {
            64 => (Format::R64_UINT, 8),
            _ => (Format::R32_UINT, 4),
        };
        let channels = (varying.component * 4 / bytes + varying.components).clamp(1, 4);
        // Vulkan numbers these formats by their channels, and then as unsigned, signed and float.
        let number = match varying.number {
            Number::Unsigned => 0,
            Number::Signed => 1,
            Number::Float => 2,
        };
        let format = Format::from_raw(first.as_raw() + 3 * (channels as i32 - 1) + number);
        (location, format, channels * bytes)
    })
}
