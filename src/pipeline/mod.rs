//! What to compile, and the three steps that compile it: read, lower, generate code.

pub mod cache;
mod description;
pub mod device;
mod layout;
mod output;
pub(crate) mod passes;
pub mod pipe;
mod reflection;

pub use description::*;
pub use layout::*;
pub use output::*;
pub use reflection::*;

use crate::{Error, Result, Target, cpu, ir, lower, reader, stack};
use passes::Unit;

/// Compiles one compute pipeline. Safe to call from many threads at once.
pub fn compile(pipeline: &ComputePipeline<'_>) -> Result<Compiled> {
    stack::compile_on_own(pipeline.spirv, || {
        let context = ir::Context::new();
        let mut unit = Unit::new(ir::Module::new(&context), pipeline);
        unit.step("read", reader::read)?;
        unit.run(lower::LOWERING)?;
        let code = pipeline.target.generate(&mut unit)?;
        Ok(unit.finish(code))
    })
}

/// Finishes a CPU pipeline that was compiled as far as [`Emit::LlvmBitcode`], which gave `started`.
///
/// Every fault of a shader shows before that point, and most of the time is spent after it. So a
/// driver can put this off until a pipeline is used. `pipeline.spirv` is not read.
pub fn finish(pipeline: &ComputePipeline<'_>, started: &Compiled) -> Result<Compiled> {
    let Target::Cpu(settings) = &pipeline.target else {
        return Err(Error::unsupported("finishing bitcode for a GPU"));
    };
    stack::compile_on_own(&started.code, || {
        let context = ir::Context::new();
        let module = ir::Module::parse(&context, &started.code).map_err(Error::Pipeline)?;
        let mut unit = Unit::new(module, pipeline);
        unit.reflection = started.reflection.clone();
        unit.statistics = started.statistics.clone();
        unit.remarks = started.remarks.clone();
        let code = cpu::generate_code(&mut unit, settings)?;
        Ok(unit.finish(code))
    })
}
