//! The NVIDIA back end: PTX for `VK_NVX_binary_import`. See `docs/nvidia.md`.
//!
//! Subgroup operations get their member masks first, so that no later pass can change who takes
//! part. The function is then optimised while buffer accesses are still calls with 32-bit offsets.
//! [`coarsen`] may add a second kernel, in which a thread runs several invocations, and last each
//! kernel's calls become NVVM intrinsics and accesses through its [`Parameters`].

mod buffer;
mod builtin;
mod calls;
mod coarsen;
mod convergence;
pub(crate) mod launch;
mod math;
mod memory;
mod subgroup;
mod unpack;
mod unroll;

use crate::ir::{Architecture, CodegenLevel, Machine, OutputKind};
use crate::pipeline::passes::{Pass, Unit};
use crate::{Emit, Error, Optimization, Result};
use launch::{Parameters, Variant};
use std::rc::Rc;

/// The threads of a warp, which is the only subgroup size.
pub const WARP_SIZE: u32 = 32;

/// Which NVIDIA GPU to compile for.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Settings {
    /// The compute capability times ten, as in `sm_90`. The code also runs on any later GPU.
    pub sm: u32,
}

impl Settings {
    fn machine(&self) -> Result<Rc<Machine>> {
        let version = match self.sm {
            70 | 72 | 75 | 80 | 86 | 87 | 89 | 90 => "+ptx80",
            100 | 103 | 120 | 121 => "+ptx88",
            sm => return Err(Error::unsupported(format!("the NVIDIA processor sm_{sm}"))),
        };
        let processor = format!("sm_{}", self.sm);
        Machine::get(Architecture::Nvptx, &processor, version, CodegenLevel::Default)
    }
}

/// Only pairs of 16-bit values are vectors to the hardware. Other vectors hide equal components.
const OPTIMIZE: &[Pass] = &[
    Pass::llvm(
        "canonicalize",
        "function(sroa,scalarizer<min-bits=32>,early-cse,instcombine<no-verify-fixpoint>,\
         simplifycfg,loop-mssa(loop-rotate,licm),instcombine<no-verify-fixpoint>)",
    ),
    Pass::rust("choose-unrolling", unroll::run),
    Pass::llvm(
        "optimize",
        "function(loop(indvars,loop-unroll-full),sroa,early-cse<memssa>,\
         instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-unroll-full),sroa,early-cse,\
         instcombine<no-verify-fixpoint>,simplifycfg,adce),globaldce",
    ),
];

const CLEAN_UP: Pass = Pass::llvm(
    "clean-up",
    "function(early-cse<memssa>,loop-mssa(licm),infer-alignment,gvn,sink,\
     simplifycfg<hoist-common-insts;sink-common-insts>,adce),globaldce",
);

pub(crate) fn generate(unit: &mut Unit<'_>, settings: &Settings) -> Result<Vec<u8>> {
    let machine = settings.machine()?;
    let parameters = Parameters::new(&unit.reflection)?;
    let plain = Variant::plain(unit)?;
    unit.run(&[super::common::saturate::SATURATE_OFFSETS])?;
    unit.run(&[buffer::SCALE_OFFSETS, super::common::image::LOWER_IMAGES, memory::PLACE_TABLES])?;
    unit.retarget(machine);
    let tracks_masks = unit.step("lower-subgroups", |unit| subgroup::run(unit, settings))?;
    unit.run(&[builtin::DERIVE])?;
    unit.run(OPTIMIZE)?;
    memory::measure(unit)?;

    let mut kernels = vec![(plain, unit.entry()?)];
    let options = &unit.pipeline.options;
    let needs_own_thread = tracks_masks || unit.reflection.may_wait;
    if options.optimization == Optimization::Full && !options.line_tables && !needs_own_thread {
        kernels.extend(unit.step("coarsen", coarsen::run)?);
    }
    unit.step("lower-calls", |unit| {
        let lower = |(variant, body)| calls::make_kernel(unit, body, variant, &parameters);
        kernels.into_iter().try_for_each(lower)
    })?;
    unit.run(&[CLEAN_UP])?;
    let mut code = unit.emit(OutputKind::Assembly)?;
    if matches!(options.emit, Emit::Binary | Emit::Assembly) {
        code = unpack::rewrite(&String::from_utf8_lossy(&code)).into_bytes();
    }
    unit.statistics.code_bytes = code.len() as u32;
    unit.statistics.subgroup_size = WARP_SIZE;
    Ok(code)
}

fn malformed(what: &str) -> Error {
    Error::internal("nvptx", format!("unexpected {what} in the lowered IR"))
}

/// An argument that the lowered IR promises to be a constant.
fn constant(call: crate::ir::Value<'_>, index: u32) -> Result<u32> {
    call.operand(index).as_u64().map(|value| value as u32).ok_or_else(|| malformed("argument"))
}
