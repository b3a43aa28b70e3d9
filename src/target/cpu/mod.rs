//! The CPU back end: one vector lane for each invocation.
//!
//! [`prepare`] reduces the function to scalar numbers, [`analysis`] finds how each differs across
//! lanes, and [`vectorize`] writes a new function that runs a range of workgroups. [`Kernel`] loads
//! and calls the result. `docs/cpu.md` describes the method.

mod abilities;
mod analysis;
mod elementwise;
mod kernel;
mod launch;
mod loader;
mod prepare;
mod printf;
mod runtime;
mod settings;
mod vectorize;

pub use kernel::{Dispatch, Kernel, READ_SLACK, Scratch};
pub use settings::{DEFAULT_SUBGROUP_SIZE, Isa, MAX_SUBGROUP_SIZE, MIN_SUBGROUP_SIZE, Settings};

use crate::ir::{Architecture, CodegenLevel, Machine, OutputKind};
use crate::pipeline::passes::{Pass, Unit};
use crate::{Optimization, Result};
use launch::Launch;

/// The same at every optimisation level, since these passes may change how floats round.
const OPTIMIZE: &[Pass] = &[
    Pass::rust("confine-descriptor-indices", prepare::descriptors::confine_indices),
    Pass::rust("drop-only-indices", prepare::private_arrays::drop_only_indices),
    Pass::rust("choose-unrolling", prepare::unroll::run),
    Pass::llvm(
        "optimize",
        "function(instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),\
         loop(loop-unroll-full),sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,\
         simplifycfg<no-simplify-cond-branch>)",
    ),
    Pass::rust("widen-private-elements", prepare::private_arrays::widen_elements),
];

const SCALAR_ARITHMETIC: &[Pass] = &[
    Pass::rust("split-offsets", prepare::offsets::run),
    super::common::saturate::SATURATE_OFFSETS,
    Pass::rust("expand-math", prepare::math::run),
    Pass::rust("widen-halves", prepare::halves::run),
];

/// Gives each loop one entry, one latch and exits of its own, and each branch two ways.
const CANONICALIZE: &[Pass] = &[
    Pass::llvm("canonicalize", "function(early-cse,adce,lower-switch,loop-simplify)"),
    Pass::rust("repeat-addresses", prepare::addresses::run),
    Pass::llvm("close-loops", "function(lcssa)"),
];

/// InstCombine is left out on purpose: it would turn lane-wide masks into vectors of `i1`.
const CLEAN_UP: &[Pass] =
    &[Pass::llvm("clean-up", "function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),adce)")];

pub(crate) fn generate(unit: &mut Unit<'_>, settings: &Settings) -> Result<Vec<u8>> {
    let isa = settings.isa;
    let launch = Launch::new(unit, isa)?;
    unit.run(&[super::common::image::LOWER_IMAGES])?;
    let function = unit.entry()?;
    unit.step("lower-built-ins", |unit| prepare::builtins::run(unit, launch))?;
    unit.run(OPTIMIZE)?;
    let arenas = unit.step("allocate-arenas", |_| prepare::arenas::allocate(function))?;
    unit.step("scalarize", |_| prepare::scalarize::run(function, &arenas))?;
    unit.run(SCALAR_ARITHMETIC)?;
    unit.step("fuse", |unit| prepare::fuse::run(unit, isa))?;
    unit.run(CANONICALIZE)?;
    retarget(unit, isa)?;
    unit.step("vectorize", |unit| vectorize::run(unit, launch, &arenas, isa))?;
    unit.run(CLEAN_UP)?;
    emit(unit)
}

fn retarget(unit: &mut Unit<'_>, isa: Isa) -> Result<()> {
    let level = match unit.pipeline.options.optimization {
        Optimization::Quick => CodegenLevel::None,
        Optimization::Full => CodegenLevel::Default,
    };
    let (processor, features) = isa.llvm_names();
    unit.retarget(Machine::get(Architecture::X86, processor, features, level)?);
    Ok(())
}

fn emit(unit: &mut Unit<'_>) -> Result<Vec<u8>> {
    let code = unit.emit(OutputKind::Object)?;
    unit.statistics.code_bytes = loader::code_bytes(&code).unwrap_or(0);
    Ok(code)
}

/// The last step of [`generate`] alone, for a module that has been through the others.
pub(crate) fn generate_code(unit: &mut Unit<'_>, settings: &Settings) -> Result<Vec<u8>> {
    retarget(unit, settings.isa)?;
    emit(unit)
}
