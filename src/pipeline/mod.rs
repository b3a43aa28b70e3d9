//! What to compile, and the three steps that compile it: read, lower, generate code.

pub mod cache;
mod description;
pub mod device;
mod dump;
mod layout;
mod output;
pub(crate) mod passes;
mod reflection;

pub use description::*;
pub use layout::*;
pub use output::*;
pub use reflection::*;

use crate::{Result, ir, lower, reader};
use passes::Unit;

/// LLVM recurses as deep as its input nests, so it gets a stack of its own, whatever the caller's.
const STACK_BYTES: usize = 256 << 20;

/// Compiles one compute pipeline. Safe to call from many threads at once.
pub fn compile(pipeline: &ComputePipeline<'_>) -> Result<Compiled> {
    stacker::grow(STACK_BYTES, || {
        let context = ir::Context::new();
        let mut unit = Unit::new(ir::Module::new(&context), pipeline);
        unit.step("read", reader::read)?;
        unit.run(lower::LOWERING)?;
        let code = pipeline.target.generate(&mut unit)?;
        Ok(unit.finish(code))
    })
}
