//! The CPU back end: one vector lane for each invocation.
//!
//! [`prepare`] reduces the function to scalar numbers, [`analysis`] finds how each differs across
//! lanes, and [`vectorize`] writes a new function that runs a range of workgroups. [`Kernel`] loads
//! and calls the result. `docs/cpu.md` describes the method.

mod abilities;
mod analysis;
mod coarse;
mod costs;
mod elementwise;
mod float_mode;
mod image;
mod kernel;
mod launch;
mod loader;
mod matrix;
mod outline;
mod prepare;
mod runtime;
mod scratch;
mod settings;
mod sink;
mod stack;
mod tally;
mod transpose;
mod vectorize;

pub use kernel::{Dispatch, Kernel, READ_SLACK, Scratch};
pub use settings::{DEFAULT_SUBGROUP_SIZE, Isa, MAX_SUBGROUP_SIZE, MIN_SUBGROUP_SIZE, Settings};

use super::common::{coarsen, flatten, saturate, short_arrays, spine};
use super::{Code, Passes};
use crate::Result;
use crate::ir::{Architecture, CodegenLevel, Machine, OutputKind};
use crate::model::{Optimization, Pass, Runner, Unit};
use launch::Launch;
use prepare::{arenas::Arenas, repeated};
use std::rc::Rc;

pub(crate) struct Cpu {
    isa: Isa,
    launch: Launch,
    arenas: Arenas,
    has_spine: bool,
    is_huge: bool,
    /// Whether invocations walk runs of their own in a loop whose rounds cannot be done together.
    walks_by_gathers: bool,
    /// For each resource, whether a dispatch that repeats leaves it as it is.
    constant_buffers: Vec<bool>,
    routines: Vec<matrix::routine::Routine>,
}

impl Cpu {
    pub(super) fn new(unit: &Unit<'_>, isa: Isa, subgroup_size: u32) -> Self {
        let launch = Launch::new(unit.reflection.workgroup_size, subgroup_size);
        Self {
            isa,
            launch,
            arenas: Arenas::default(),
            has_spine: false,
            is_huge: false,
            walks_by_gathers: false,
            constant_buffers: Vec::new(),
            routines: Vec::new(),
        }
    }

    fn machine(unit: &Unit<'_>, this: &Self) -> Result<Rc<Machine>> {
        let level = match unit.options.optimization {
            Optimization::Quick => CodegenLevel::None,
            Optimization::Full => CodegenLevel::Default,
        };
        let (processor, features) = this.isa.llvm_names();
        Machine::get(Architecture::X86, processor, features, level)
    }

    fn is_coarse(unit: &Unit<'_>, _: &Self) -> bool {
        unit.options.coarse && !unit.reflection.may_wait
    }

    fn is_repeated(unit: &Unit<'_>, this: &Self) -> bool {
        unit.options.bound.repeated.is_some() && !Self::is_coarse(unit, this)
    }

    fn may_coarsen(unit: &Unit<'_>, this: &Self) -> bool {
        Self::is_coarse(unit, this) && !this.has_spine
    }
}

impl Passes for Cpu {
    /// Those before `vectorize` are the same at every optimisation level, since they may change how
    /// floats round.
    const PASSES: &[Pass<Self>] = &[
        Pass::with_state("survey-writes", repeated::survey).when(Self::is_repeated),
        Pass::with_state("lower-matrices", matrix::lower),
        Pass::with_state("lower-images", image::lower),
        Pass::rust("prepare-spine", spine::prepare).when(Self::is_coarse),
        Pass::with_state("build-spine", coarse::build_spine).when(Self::is_coarse),
        Pass::with_state("derive-built-ins", coarse::derive_built_ins).when(Self::may_coarsen),
        Pass::llvm("prepare-coarsening", coarsen::CANONICALIZE).when(Self::may_coarsen),
        Pass::with_state("coarsen", coarse::coarsen).when(Self::may_coarsen),
        Pass::with_state("lower-built-ins", prepare::builtins::run),
        Pass::rust("confine-descriptor-indices", prepare::descriptors::confine_indices)
            .when(|unit, _| unit.options.robust_descriptor_indices),
        Pass::rust("read-parameters-early", prepare::parameters::run),
        Pass::rust("find-dot-products", prepare::dots::run),
        Pass::rust("drop-only-indices", prepare::private_arrays::drop_only_indices),
        Pass::with_state("choose-unrolling", prepare::unroll::run),
        Pass::llvm(
            "optimize",
            "function(instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),\
             loop(loop-unroll-full),sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,\
             simplifycfg<no-simplify-cond-branch>)",
        ),
        Pass::rust("promote-short-arrays", |_, function| {
            short_arrays::run(function);
            Ok(())
        }),
        Pass::rust("flatten-choices", flatten::run),
        Pass::rust("widen-private-elements", prepare::private_arrays::widen_elements),
        Pass::rust("split-images", image::calls::split),
        Pass::with_state("scalarize", prepare::scalarize::run),
        Pass::with_state("unroll-runs", prepare::runs::run),
        Pass::rust("widen-halves", prepare::halves::run),
        Pass::with_state("fuse", |_, function, this: &mut Self| {
            super::common::fuse::products(function, this.isa.has_fma());
            Ok(())
        }),
        Pass::with_state("apply-repeated", repeated::apply).when(Self::is_repeated),
        Pass::llvm("propagate", repeated::PROPAGATE).when(Self::is_repeated),
        Pass::rust("unroll-repeated", repeated::unroll).when(Self::is_repeated),
        Pass::rust("unroll-repeated", repeated::unroll).when(Self::is_repeated),
        Pass::rust("unroll-repeated", repeated::unroll).when(Self::is_repeated),
        Pass::rust("scalarize-again", prepare::scalarize::again).when(Self::is_repeated),
        Pass::rust("join-dot-products", prepare::dots::join),
        Pass::rust("split-offsets", prepare::offsets::run),
        Pass::rust("saturate-offsets", saturate::run)
            .when(|unit, _| unit.options.robust_buffer_access),
        Pass::with_state("expand-math", prepare::math::run),
        // Gives each loop one entry, one latch and exits of its own, and each branch two ways.
        Pass::llvm("canonicalize", "function(early-cse,adce,lower-switch,loop-simplify)"),
        Pass::rust("delay-unpacking", prepare::unpacking::run),
        Pass::rust("repeat-addresses", prepare::addresses::run),
        Pass::llvm("close-loops", "function(lcssa)"),
        Pass::retarget(Self::machine),
        Pass::with_state("vectorize", vectorize::run),
        Pass::with_state("expand-images", image::expand::run),
        Pass::with_state("prepare-outlining", outline::prepare),
        Pass::rust("outline", |_, function| {
            super::common::outline::run(function, &costs::OUTLINING)
        })
        .when(|_, this: &Self| this.is_huge),
        // InstCombine is left out on purpose: it would turn lane-wide masks into vectors of `i1`.
        Pass::llvm(
            "clean-up",
            "strip-dead-prototypes,function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),adce)",
        ),
        Pass::llvm("drop-range-tests", repeated::DROP_RANGE_TESTS).when(Self::is_repeated),
        Pass::rust("sink-into-slow-forms", sink::run),
        Pass::rust("shape-frames", stack::run),
    ];

    const MEMORY_CHECK: Option<(usize, Pass<Self>)> = Some((
        2,
        Pass::rust("measure-memory", |_, function| prepare::arenas::allocate(function).map(drop)),
    ));

    fn emit(&self, runner: &mut Runner<'_>) -> Result<Code> {
        let bytes = runner.emit(OutputKind::Object)?;
        runner.unit.statistics.code_bytes = loader::code_bytes(&bytes).unwrap_or(0);
        Ok(Code { bytes, launch: None })
    }
}
