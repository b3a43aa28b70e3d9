//! The input of a compilation.

use super::ResourceLayout;
use crate::{Error, Result, Target};
use serde::Serialize;
use std::collections::BTreeMap;

/// Everything that decides the code of a compute pipeline.
#[derive(Debug, Clone, Serialize)]
pub struct ComputePipeline<'a> {
    /// The SPIR-V module, in either byte order.
    pub spirv: &'a [u8],
    /// The entry point's name. `None` takes the module's first.
    pub entry_point: Option<&'a str>,
    /// Values for specialization constants.
    pub specialization: Specialization,
    /// Where an AMD driver puts descriptors. `None` lays them out automatically.
    /// The other targets take resources in the order of [`Reflection`](crate::Reflection).
    pub layout: Option<ResourceLayout>,
    /// The machine to compile for.
    pub target: Target,
    /// Choices that apply to every target.
    pub options: Options,
}

impl<'a> ComputePipeline<'a> {
    /// Describes the first entry point of `spirv`, with default options.
    pub fn new(spirv: &'a [u8], target: Target) -> Self {
        Self {
            spirv,
            entry_point: None,
            specialization: Specialization::new(),
            layout: None,
            target,
            options: Options::default(),
        }
    }
}

/// Specialization constants by `SpecId`, each as its little-endian bits, zero-extended.
pub type Specialization = BTreeMap<u32, u64>;

/// The bits that a `VkSpecializationMapEntry` picks from `data`, for a [`Specialization`].
pub fn specialization_value(data: &[u8], offset: u32, size: usize) -> Result<u64> {
    let bytes = data.get(offset as usize..).and_then(|rest| rest.get(..size));
    let fault = match bytes {
        _ if ![1, 2, 4, 8].contains(&size) => format!("has {size} bytes, not 1, 2, 4 or 8"),
        Some(bytes) => return Ok(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))),
        None => format!("lies past the {} bytes of data", data.len()),
    };
    Err(Error::Pipeline(format!("the specialization constant at offset {offset} {fault}")))
}

/// Choices that apply to every target.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Options {
    /// Out-of-range buffer reads give zero and writes are dropped, as `robustBufferAccess2` asks.
    /// Null buffer descriptors need it too.
    pub robust_buffer_access: bool,
    /// The same for images and texel buffers, as `robustImageAccess2` asks.
    pub robust_image_access: bool,
    /// CPU code keeps each index into an array of descriptors below the count that its
    /// [`Dispatch`](crate::cpu::Dispatch) gives. The other targets ignore this.
    pub robust_descriptor_indices: bool,
    /// A promise that no resource which the shader writes overlaps another, as if each were
    /// `Restrict`. Loads may then move across stores.
    pub disjoint_resources: bool,
    /// The subgroup size that the shader must see. `None` is the target's default.
    pub subgroup_size: Option<u32>,
    /// Replaces the workgroup size that the module declares.
    pub workgroup_size: Option<[u32; 3]>,
    /// How much compile time to spend on faster code.
    pub optimization: Optimization,
    /// The form of [`Compiled::code`](crate::Compiled::code).
    pub emit: Emit,
    /// Carries the module's source lines into the code.
    pub line_tables: bool,
    /// Runs LLVM's verifier after each pass. Debug builds always do.
    pub verify: bool,
    /// Passes after which the IR goes into [`Compiled::dumps`](crate::Compiled::dumps).
    /// `all` names every pass.
    pub dump_after: Vec<String>,
}

/// How much compile time to spend on faster code. Results are the same bits at every level.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub enum Optimization {
    /// As little as possible.
    Quick,
    /// What it takes.
    #[default]
    Full,
}

/// The form of the output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub enum Emit {
    /// What the device loads: an ELF, PTX text or SPIR-V.
    #[default]
    Binary,
    /// Assembly text.
    Assembly,
    /// LLVM IR text, as the code generator would get it.
    LlvmIr,
    /// The same as bitcode.
    LlvmBitcode,
}
