//! What the reader, the lowering and the back ends all speak of: a shader, the options, what is
//! known about the code, and the passes that change it.

mod bound;
mod graphics;
mod interface;
mod launch;
mod layout;
pub mod marks;
mod matrix;
mod options;
mod output;
mod pass;
mod reflection;
mod runner;
mod shader;
mod source;

pub use bound::{
    Awaited, Bound, KnownBuffer, Repeated, SamplerState, Texture, TextureShape, ViewState,
};
pub use graphics::{
    ColorTarget, GraphicsState, Topology, VertexAttribute, VertexBinding, VertexInput,
};
pub use interface::{DepthBound, Interface, Interpolation, Number, Sampling, Varying};
pub use launch::{KernelShape, Launch, Order, Placement};
pub use layout::{LayoutNode, NodeContent, NodeKind, ResourceLayout};
pub use matrix::{Component, MatrixKind};
pub use options::{Emit, Optimization, Options};
pub use output::{Compiled, OccupancyLimit, Statistics};
pub use pass::{Pass, Unit};
pub use reflection::{
    BlockLayout, BlockMember, Denormals, FloatControls, ImageShape, Qualifiers, Reflection,
    Resource, ResourceKind, SpecializationConstant, StructLayout, width_index,
};
pub use runner::Runner;
pub use shader::{Shader, Specialization, Stage, specialization_value};
pub use source::{Language, stage_suffix};
