//! Compiling in two parts, with bitcode in between.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::{ComputePipeline, cache, compile, compile_by};
use crate::backend::Target;
use crate::backend::amdgpu::{Abi, Settings};
use crate::ir::Program;
use crate::model::{Compiled, Emit, Runner};
use crate::{Error, Result, stack};

/// Compiles only as far as it takes to find every fault of a shader, so that a driver can put off
/// the rest until a pipeline is used. That is the bitcode of [`Emit::LlvmBitcode`].
///
/// For `cpu` and `nvptx` it is mostly far less. The result then has no code and no launch, and its statistics
/// are those before optimisation.
pub fn start(pipeline: &ComputePipeline<'_>) -> Result<Compiled> {
    let mut pipeline = pipeline.clone();
    pipeline.options.emit = Emit::LlvmBitcode;
    compile_by(&pipeline, |backend, runner| backend.start(runner))
}

/// Finishes a `cpu`, `nvptx` or HSA pipeline for which [`start`] or [`Emit::LlvmBitcode`] gave `started`.
///
/// `pipeline.spirv` is read only if that has no code. Bitcode that this build did not write for the
/// same target is refused.
pub fn finish(pipeline: &ComputePipeline<'_>, started: &Compiled) -> Result<Compiled> {
    if !matches!(
        pipeline.target,
        Target::Cpu(_) | Target::Nvptx(_) | Target::Amdgpu(Settings { abi: Abi::Hsa, .. })
    ) {
        return Err(Error::unsupported("finishing bitcode for this target"));
    } else if started.seal != Some(seal(&pipeline.target, &started.code)) {
        return Err(Error::Pipeline(
            "the code is not this compiler's bitcode for the target".into(),
        ));
    } else if started.code.is_empty() {
        return compile(pipeline);
    }
    stack::compile_on_own(&started.code, || {
        // SAFETY: the seal shows that `compile` wrote these bytes.
        let program = unsafe { Program::parse(&started.code) }.map_err(Error::Pipeline)?;
        let mut runner = Runner::new(program, &pipeline.options);
        runner.unit.reflection = started.reflection.clone();
        runner.unit.statistics = started.statistics.clone();
        runner.unit.remarks = started.remarks.clone();
        let mut backend = pipeline.target.backend(&runner, &pipeline.shader(), None)?;
        backend.run_named(&mut runner, "retarget").transpose()?;
        let code = backend.emit(&mut runner)?;
        Ok(sealed(pipeline, runner.finish(code.bytes, started.launch.clone())))
    })
}

/// Marks bitcode as the compiler's own.
pub(super) fn sealed(pipeline: &ComputePipeline<'_>, compiled: Compiled) -> Compiled {
    let is_bitcode = pipeline.options.emit == Emit::LlvmBitcode;
    Compiled { seal: is_bitcode.then(|| seal(&pipeline.target, &compiled.code)), ..compiled }
}

fn seal(target: &Target, bitcode: &[u8]) -> [u8; blake3::OUT_LEN] {
    cache::Key::new(&ComputePipeline::new(bitcode, target.clone())).0
}
