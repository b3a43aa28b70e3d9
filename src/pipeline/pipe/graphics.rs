//! `[GraphicsPipelineState]` and `[VertexInputState]`.

use super::Result;
use super::options::{Choice, Value};
use super::syntax::Entry;
use crate::model::{
    ColorTarget, GraphicsState, Topology, VertexAttribute, VertexBinding, VertexInput,
};
use ash::vk::Format;
use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

const MOST_COLOR_TARGETS: u32 = 8;

/// The keys of one struct, each with how it is read and written.
type Fields<T> =
    &'static [(&'static str, fn(&mut T, &Entry<'_>) -> Result<()>, fn(&T) -> String)];

macro_rules! fields {
    ($($name:literal => $($field:ident).+;)*) => {
        &[$((
            $name,
            |it, entry| Value::read(entry).map(|value| it.$($field).+ = value),
            |it| it.$($field).+.write(),
        )),*]
    };
}

const STATE: Fields<Draft> = fields! {
    "topology" => state.topology;
    "provokingVertexMode" => provoking;
    "numSamples" => state.samples;
    "perSampleShading" => state.sample_shading;
    "pixelShaderSamples" => state.shaded_samples;
    "samplePatternIdx" => state.sample_pattern;
    "alphaToCoverageEnable" => state.alpha_to_coverage;
    "dualSourceBlendEnable" => state.dual_source_blend;
    "enableMultiView" => state.multiview;
    "dynamicVertexStride" => state.dynamic_vertex_stride;
    "depthClipEnable" => state.depth_clip;
    "rasterizerDiscardEnable" => state.rasterizer_discard;
    "usrClipPlaneMask" => state.user_clip_planes;
    "unlinked" => is_unlinked;
    "guessColorBuffers" => guesses_colors;
};

const COLOR: Fields<ColorTarget> = fields! {
    "format" => format;
    "channelWriteMask" => write_mask;
    "blendEnable" => blend;
    "blendSrcAlphaToColor" => blend_reads_alpha;
};

const ATTRIBUTE: Fields<VertexAttribute> = fields! {
    "location" => location;
    "binding" => binding;
    "format" => format;
    "offset" => offset;
};

const BINDING: Fields<Binding> = fields! {
    "binding" => binding;
    "stride" => stride;
    "inputRate" => rate;
};

const DIVISOR: Fields<Divisor> = fields! {
    "binding" => binding;
    "divisor" => divisor;
};

#[derive(Default)]
struct Binding {
    binding: u32,
    stride: u32,
    rate: Rate,
}

#[derive(Default)]
struct Divisor {
    binding: u32,
    divisor: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Rate {
    #[default]
    Vertex,
    Instance,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Provoking {
    #[default]
    First,
    Last,
}

/// A [`GraphicsState`] as a file gives it. Maps, since a file may give any index in any order.
#[derive(Default)]
pub struct Draft {
    state: GraphicsState,
    provoking: Provoking,
    is_unlinked: bool,
    guesses_colors: bool,
    has_state: bool,
    has_vertex_input: bool,
    colors: BTreeMap<u32, ColorTarget>,
    attributes: BTreeMap<u32, VertexAttribute>,
    bindings: BTreeMap<u32, Binding>,
    divisors: BTreeMap<u32, Divisor>,
}

impl Draft {
    /// Takes note of a section, even if it is empty.
    pub fn open(&mut self, is_vertex_input: bool) {
        self.has_state |= !is_vertex_input;
        self.has_vertex_input |= is_vertex_input;
    }

    pub fn is_unlinked(&self) -> bool {
        self.is_unlinked
    }

    /// Takes the entry if its key is known.
    pub fn read(&mut self, entry: &Entry<'_>) -> Result<bool> {
        if entry.element_of("colorBuffer")?.is_some_and(|(index, _)| index >= MOST_COLOR_TARGETS) {
            return Err(entry.error(format!("there are only {MOST_COLOR_TARGETS} colour buffers")));
        }
        Ok(read_field(STATE, self, entry)?
            || read_element("colorBuffer", COLOR, &mut self.colors, entry)?
            || read_element("attribute", ATTRIBUTE, &mut self.attributes, entry)?
            || read_element("binding", BINDING, &mut self.bindings, entry)?
            || read_element("divisor", DIVISOR, &mut self.divisors, entry)?)
    }

    pub fn finish(self) -> GraphicsState {
        let binding = |&Binding { binding, stride, rate }: &Binding| {
            let own = self.divisors.values().find(|it| it.binding == binding);
            let divisor = (rate == Rate::Instance).then(|| own.map_or(1, |it| it.divisor));
            VertexBinding { binding, stride, divisor }
        };
        let vertex_input = self.has_vertex_input.then(|| VertexInput {
            bindings: self.bindings.values().map(binding).collect(),
            attributes: self.attributes.into_values().collect(),
        });
        let count = self.colors.keys().last().map_or(0, |last| last + 1);
        let colors = (0..count).map(|at| self.colors.get(&at).copied().unwrap_or_default());
        GraphicsState {
            vertex_input,
            color_targets: (self.has_state && !self.guesses_colors).then(|| colors.collect()),
            provoking_last: self.provoking == Provoking::Last,
            samples: self.state.samples.max(1),
            linked: !self.is_unlinked,
            ..self.state
        }
    }
}

fn read_field<T>(fields: Fields<T>, target: &mut T, entry: &Entry<'_>) -> Result<bool> {
    let field = fields.iter().find(|(name, ..)| *name == entry.key);
    field.map_or(Ok(false), |(_, read, _)| read(target, entry).map(|()| true))
}

fn read_element<T: Default>(
    array: &str,
    fields: Fields<T>,
    all: &mut BTreeMap<u32, T>,
    entry: &Entry<'_>,
) -> Result<bool> {
    match entry.element_of(array)? {
        Some((index, field)) => read_field(fields, all.entry(index).or_default(), &field),
        None => Ok(false),
    }
}

/// Writes the keys of `[GraphicsPipelineState]`, and then the vertex input as a section of its own.
pub fn write(out: &mut Formatter<'_>, state: &GraphicsState) -> fmt::Result {
    let draft = Draft {
        state: state.clone(),
        provoking: if state.provoking_last { Provoking::Last } else { Provoking::First },
        is_unlinked: !state.linked,
        guesses_colors: state.color_targets.is_none(),
        ..Draft::default()
    };
    STATE.iter().try_for_each(|(name, _, value)| writeln!(out, "{name} = {}", value(&draft)))?;
    write_elements(out, "colorBuffer", COLOR, state.color_targets.iter().flatten().copied())?;
    let Some(VertexInput { bindings, attributes }) = &state.vertex_input else { return Ok(()) };
    let binding = |&VertexBinding { binding, stride, divisor }| Binding {
        binding,
        stride,
        rate: if divisor.is_some() { Rate::Instance } else { Rate::Vertex },
    };
    let divisor = |it: &VertexBinding| Some(Divisor { binding: it.binding, divisor: it.divisor? });
    writeln!(out, "\n[VertexInputState]")?;
    write_elements(out, "binding", BINDING, bindings.iter().map(binding))?;
    write_elements(out, "attribute", ATTRIBUTE, attributes.iter().copied())?;
    write_elements(out, "divisor", DIVISOR, bindings.iter().filter_map(divisor))
}

fn write_elements<T>(
    out: &mut Formatter<'_>,
    array: &str,
    fields: Fields<T>,
    all: impl Iterator<Item = T>,
) -> fmt::Result {
    for (index, element) in all.enumerate() {
        for (name, _, value) in fields {
            writeln!(out, "{array}[{index}].{name} = {}", value(&element))?;
        }
    }
    Ok(())
}

impl Value for u8 {
    fn read(entry: &Entry<'_>) -> Result<Self> {
        entry.number()?.try_into().map_err(|_| entry.error("expected an 8-bit mask"))
    }

    fn write(&self) -> String {
        self.to_string()
    }
}

/// By Vulkan's name or number.
impl Value for Format {
    fn read(entry: &Entry<'_>) -> Result<Self> {
        let core = (0..=Format::ASTC_12X12_SRGB_BLOCK.as_raw()).map(Format::from_raw);
        let mut known = core.chain(crate::abi::TexelFormat::all());
        let is_named = |format: &Format| {
            format.write().trim_end_matches("_KHR") == entry.value.trim_end_matches("_KHR")
        };
        let numbered = entry.number().ok().map(|number| Format::from_raw(number as i32));
        numbered
            .or_else(|| known.find(is_named))
            .ok_or_else(|| entry.error("expected a format such as VK_FORMAT_R8G8B8A8_UNORM"))
    }

    fn write(&self) -> String {
        let name = format!("{self:?}");
        if name.parse::<i32>().is_ok() { name } else { format!("VK_FORMAT_{name}") }
    }
}

/// Without a geometry shader, adjacent vertices are only passed over.
impl Choice for Topology {
    const NAMES: &[(&str, Self)] = &[
        ("VK_PRIMITIVE_TOPOLOGY_POINT_LIST", Self::PointList),
        ("VK_PRIMITIVE_TOPOLOGY_LINE_LIST", Self::LineList),
        ("VK_PRIMITIVE_TOPOLOGY_LINE_STRIP", Self::LineStrip),
        ("VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST", Self::TriangleList),
        ("VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP", Self::TriangleStrip),
        ("VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN", Self::TriangleFan),
        ("VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY", Self::LineList),
        ("VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY", Self::LineStrip),
        ("VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY", Self::TriangleList),
        ("VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY", Self::TriangleStrip),
    ];
}

impl Choice for Rate {
    const NAMES: &[(&str, Self)] = &[
        ("VK_VERTEX_INPUT_RATE_VERTEX", Self::Vertex),
        ("VK_VERTEX_INPUT_RATE_INSTANCE", Self::Instance),
    ];
}

impl Choice for Provoking {
    const NAMES: &[(&str, Self)] = &[
        ("VK_PROVOKING_VERTEX_MODE_FIRST_VERTEX_EXT", Self::First),
        ("VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT", Self::Last),
    ];
}
