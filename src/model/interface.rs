//! What a vertex or fragment shader exchanges with the stages around it.

use super::Stage;
pub use crate::ir::{Interpolation, Sampling};
use serde::{Deserialize, Serialize};

/// The inputs, outputs and modes of a vertex or fragment shader.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Interface {
    /// Which of the two it is.
    pub stage: Stage,
    /// The inputs that it uses, in declaration order.
    pub inputs: Vec<Varying>,
    /// The outputs that it declares, likewise.
    pub outputs: Vec<Varying>,
    /// The built-ins that it reads, by SPIR-V's names, such as `FragCoord`.
    pub built_in_inputs: Vec<String>,
    /// The built-ins that it writes.
    pub built_in_outputs: Vec<String>,
    /// The length of `ClipDistance`, if it is used.
    pub clip_distances: u32,
    /// The length of `CullDistance`, if it is used.
    pub cull_distances: u32,
    /// Whether some output must come out the same in every shader that computes it alike.
    pub invariant: bool,
    /// Each input attachment: its place in [`Reflection::resources`](crate::Reflection::resources),
    /// where it is a sampled image, and its `InputAttachmentIndex`.
    pub input_attachments: Vec<(u32, u32)>,
    /// Whether the depth and stencil tests must come before the shader.
    pub early_tests: bool,
    /// Whether the input `SampleMask` leaves out the samples that failed those tests.
    pub post_depth_coverage: bool,
    /// What the shader promises of the depth that it writes.
    pub depth: DepthBound,
    /// Whether it must run for each sample.
    pub per_sample: bool,
    /// Whether it may discard or demote a fragment.
    pub discards: bool,
    /// Whether it writes buffers or images.
    pub writes_memory: bool,
    /// Whether it reads the other fragments of its quad, and so needs helper invocations.
    pub uses_quads: bool,
    /// Whether it asks for whole quads, each of which takes its derivatives by itself.
    pub full_quads: bool,
    /// Whether it asks for maximal reconvergence, under which helpers live as long as their quad.
    pub maximal_reconvergence: bool,
}

/// A scalar or vector at a location. Arrays, matrices and structs are listed part by part.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Varying {
    /// Its debug name, such as `light.colour[1]`, or empty.
    pub name: String,
    /// Its first location.
    pub location: u32,
    /// Its first component there. A location has four, and a 64-bit number takes two.
    pub component: u32,
    /// How many numbers it has.
    pub components: u32,
    /// Their kind.
    pub number: Number,
    /// Their width.
    pub bits: u32,
    /// How a fragment's value comes from those of the vertices.
    pub interpolation: Interpolation,
    /// Where in the pixel it is taken.
    pub sampling: Sampling,
    /// 1 for the second source of blending.
    pub index: u32,
}

impl Varying {
    /// The location and the component of each 32 bits, or of each narrower number.
    pub fn slots(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let (location, first) = (self.location, self.component);
        let count = self.components * self.bits.div_ceil(32);
        (first..first + count).map(move |slot| (location + slot / 4, slot % 4))
    }

    /// Its type, as GLSL writes it.
    pub fn type_name(&self) -> String {
        let (scalar, prefix) = self.number.names(self.bits);
        if self.components == 1 { scalar } else { format!("{prefix}vec{}", self.components) }
    }
}

/// A kind of number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Number {
    #[default]
    Float,
    Signed,
    Unsigned,
}

impl Number {
    /// GLSL's name for a scalar of so many bits, and what the names of its vectors start with.
    pub(crate) fn names(self, bits: u32) -> (String, String) {
        let (name, letter) = match self {
            Self::Float => ("float", "f"),
            Self::Signed => ("int", "i"),
            Self::Unsigned => ("uint", "u"),
        };
        match (self, bits) {
            (_, 1) => ("bool".into(), "b".into()),
            (Self::Float, 32) => (name.into(), String::new()),
            (Self::Float, 64) => ("double".into(), "d".into()),
            (_, 32) => (name.into(), letter.into()),
            _ => (format!("{name}{bits}_t"), format!("{letter}{bits}")),
        }
    }
}

/// How a written depth compares with the primitive's own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DepthBound {
    /// In any way.
    #[default]
    Any,
    /// It is no less.
    Greater,
    /// It is no greater.
    Less,
    /// It is the same.
    Unchanged,
}
