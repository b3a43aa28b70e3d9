//! What a shader needs from its caller.

use super::{Interface, Stage};
use serde::{Deserialize, Serialize};

/// The interface of an entry point, after specialization.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reflection {
    /// The entry point's name.
    pub entry_point: String,
    /// Invocations in a workgroup along x, y and z. Only compute shaders have more than one.
    pub workgroup_size: [u32; 3],
    /// The descriptor variables that the entry point uses, in declaration order.
    /// Two may share a binding.
    pub resources: Vec<Resource>,
    /// The push constant block, if the entry point uses one.
    pub push_constants: Option<BlockLayout>,
    /// The structs inside those blocks, each once, and after those that it holds.
    pub structs: Vec<StructLayout>,
    /// The module's specialization constants, in declaration order.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// Whether the result can depend on the subgroup size.
    pub uses_subgroups: bool,
    /// Whether it asks which of an NVIDIA GPU's multiprocessors or warps it runs on.
    pub uses_multiprocessors: bool,
    /// Whether an invocation may wait in a loop for another, perhaps of another workgroup.
    pub may_wait: bool,
    /// The float controls for 16, 32 and 64 bits.
    pub float_controls: [FloatControls; 3],
    /// The format strings of `debugPrintfEXT` calls.
    pub printf_formats: Vec<String>,
    /// What only a vertex or fragment shader has.
    pub graphics: Option<Interface>,
}

impl Reflection {
    /// What the entry point runs as.
    pub fn stage(&self) -> Stage {
        self.graphics.as_ref().map_or(Stage::Compute, |interface| interface.stage)
    }

    /// The number of invocations in a workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// The float controls for a width of 16, 32 or 64 bits.
    pub fn controls_of(&self, bits: u32) -> FloatControls {
        self.float_controls[width_index(bits)]
    }
}

/// The index of a float width in [`Reflection::float_controls`].
pub fn width_index(bits: u32) -> usize {
    match bits {
        16 => 0,
        64 => 2,
        _ => 1,
    }
}

/// A variable that is bound through a descriptor set.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resource {
    /// Its debug name, or empty.
    pub name: String,
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// The kind of descriptor.
    pub kind: ResourceKind,
    /// The number of descriptors: 1 unless it is an array, and `None` for a runtime array.
    pub count: Option<u32>,
    /// The layout of a buffer's block.
    pub block: Option<BlockLayout>,
    /// The type of an image or a texel buffer.
    pub image: Option<ImageShape>,
    /// What the shader says of its memory.
    pub qualifiers: Qualifiers,
}

/// What a shader declares an image to be.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    /// SPIR-V's name: `1D`, `2D`, `3D`, `Cube`, `Rect`, `Buffer` or `SubpassData`.
    pub dimension: String,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples for each texel.
    pub multisampled: bool,
    /// SPIR-V's name, such as `Rgba16f`. `None` leaves it to the view.
    pub format: Option<String>,
}

/// A constant that a pipeline can set.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpecializationConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its debug name, or empty.
    pub name: String,
    /// Its type, as GLSL writes it.
    #[serde(rename = "type")]
    pub ty: String,
    /// The module's value, as a literal such as `-3`, `1.5` or `true`.
    pub default: String,
    /// The value that was compiled in.
    pub value: String,
}

/// What a shader's decorations say of the memory behind a [`Resource`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Qualifiers {
    /// It is `NonWritable`, or all of its members are.
    pub read_only: bool,
    /// It is `Coherent` or `Volatile`, or one of its members is.
    pub coherent: bool,
    /// It is `Aliased`: another resource may hold the same memory.
    pub aliased: bool,
    /// It is `Restrict`, or all of its members are: no other resource holds the same memory.
    pub restrict: bool,
}

/// The kind of descriptor behind a [`Resource`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are Vulkan's descriptor types")]
pub enum ResourceKind {
    UniformBuffer,
    StorageBuffer,
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
}

impl ResourceKind {
    /// Whether it is a uniform or storage buffer.
    #[inline]
    pub fn is_buffer(self) -> bool {
        matches!(self, Self::UniformBuffer | Self::StorageBuffer)
    }
}

/// The explicit layout of a block.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockLayout {
    /// Bytes up to the end of the last member. A runtime array counts as empty.
    pub size: u32,
    /// The block's own members, in declaration order.
    pub members: Vec<BlockMember>,
}

/// A struct inside a block.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StructLayout {
    /// Its debug name, or else its id, as in `%12`.
    pub name: String,
    /// Its members, with offsets from its own start.
    pub layout: BlockLayout,
}

/// A member of a block.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BlockMember {
    /// Its debug name, or empty.
    pub name: String,
    /// Its offset in bytes.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// Its type, as GLSL writes it: `vec4`, `mat4x3`, `Light[8]` or `float[]`.
    #[serde(rename = "type")]
    pub ty: String,
    /// The bytes between elements, for each level of arrays from the outermost.
    pub array_strides: Vec<u32>,
    /// For matrices, the bytes between columns, or between rows if it is `row_major`.
    pub matrix_stride: Option<u32>,
    /// Whether it holds matrices that are stored by rows.
    pub row_major: bool,
    /// For a struct or an array of structs, its place in [`Reflection::structs`].
    pub struct_index: Option<u32>,
}

/// The execution modes that govern one float width.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FloatControls {
    /// What happens to denormals. `None` leaves it to the target.
    pub denormals: Option<Denormals>,
    /// Whether results round toward zero instead of to the nearest even.
    pub round_toward_zero: bool,
    /// Whether some arithmetic has to keep infinities, NaNs and the sign of zero.
    #[serde(default)]
    pub preserves_specials: bool,
}

impl FloatControls {
    /// Whether hardware must keep denormals. The code that rounds toward zero computes with them.
    pub(crate) fn needs_denormals(self) -> bool {
        self.denormals == Some(Denormals::Preserve) || self.round_toward_zero
    }
}

/// What happens to denormal floats.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Denormals {
    /// They keep their value.
    Preserve,
    /// They become zero.
    FlushToZero,
}
