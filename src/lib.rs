//! A SPIR-V to LLVM compiler for Vulkan compute pipelines.
//!
//! One reader and one lowering pipeline feed every back end. Describe a pipeline with
//! [`ComputePipeline`], and [`compile`] gives its code, [`Reflection`] and [`Statistics`].

pub mod abi;
mod error;
mod features;
#[doc(hidden)]
pub mod ir;
pub mod limits;
mod lower;
mod pipeline;
mod reader;
mod target;

pub use error::{Error, Result};
pub use features::{capabilities, extensions};
pub use lower::{lowering_passes, run_passes};
pub use pipeline::*;
pub use target::{Target, amdgpu, cpu, nvptx};
