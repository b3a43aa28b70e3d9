//! A SPIR-V to LLVM compiler for Vulkan compute, vertex and fragment shaders.
//!
//! One reader and one lowering pipeline feed every back end. Describe a pipeline with
//! [`ComputePipeline`], and [`compile`] gives its code, [`Reflection`] and [`Statistics`].
//!
//! ```
//! use llpc::{ComputePipeline, Target, amdgpu};
//!
//! let spirv = llpc_source::glsl(
//!     "#version 450
//!     layout(local_size_x_id = 0) in;
//!     layout(binding = 3) buffer Data { float data[]; };
//!     void main() { data[gl_GlobalInvocationID.x] *= 2.0; }",
//! )?;
//! let gpu = amdgpu::Settings { gpu: "gfx1100".parse()?, ..Default::default() };
//! let mut pipeline = ComputePipeline::new(&spirv, Target::Amdgpu(gpu));
//! pipeline.specialization.insert(0, 64);
//!
//! let compiled = llpc::compile(&pipeline)?;
//! assert!(compiled.code.starts_with(b"\x7fELF"));
//! assert_eq!(compiled.reflection.workgroup_size, [64, 1, 1]);
//! assert_eq!(compiled.reflection.resources[0].binding, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | compile vertex and fragment shaders | [`GraphicsPipeline`] and [`compile_graphics`] |
//! | cancel a compilation, or limit its time | [`compile_until`] and [`Stop`] |
//! | run code on the CPU | [`cpu::Kernel`], with the descriptors of [`abi`] |
//! | hand code to a Vulkan device | [`device`] |
//! | keep code between runs | [`cache`] |

pub mod abi;
mod backend;
mod error;
mod features;
mod ir;
pub mod limits;
mod lower;
mod model;
mod pipeline;
mod reader;
mod stack;
mod stop;

pub use backend::{Target, amdgpu, cpu, nvptx};
pub use error::{Error, Result};
pub use features::{capabilities, extensions};
pub use model::{
    Awaited, BlockLayout, BlockMember, Bound, ColorTarget, Compiled, Component, Denormals,
    DepthBound, Emit, FloatControls, GraphicsState, ImageShape, Interface, Interpolation,
    KernelShape, KnownBuffer, Language, Launch, LayoutNode, MatrixKind, NodeContent, NodeKind,
    Number, OccupancyLimit, Optimization, Options, Order, Placement, Qualifiers, Reflection,
    Repeated, Resource, ResourceKind, ResourceLayout, SamplerState, Sampling, Shader,
    Specialization, SpecializationConstant, Stage, Statistics, StructLayout, Texture, TextureShape,
    Topology, Varying, VertexAttribute, VertexBinding, VertexInput, ViewState,
    specialization_value, stage_suffix,
};
pub use pipeline::{
    CompiledGraphics, ComputePipeline, GraphicsPipeline, GraphicsShader, cache, compile,
    compile_graphics, compile_graphics_until, compile_until, device, finish, finish_until,
    lowering_passes, pipe, run_passes, run_passes_for, start, warm_up,
};
pub use stop::{Canceller, Stop};
