//! The NVIDIA back end: PTX for `VK_NVX_binary_import`. See `docs/nvidia.md`.
//!
//! Subgroup operations get their member masks first, so that no later pass can change who takes
//! part. The function is then optimised while buffer accesses are still calls with 32-bit offsets.
//! [`coarsen`] may add further kernels, in which a thread runs several invocations, and last each
//! kernel's calls become NVVM intrinsics and accesses through its parameter.

mod arrays;
mod assembler_faults;
mod buffer;
mod calls;
mod clamped_sums;
mod copier;
mod costs;
mod divisions;
mod dots;
mod early_launch;
mod early_loads;
mod floats;
mod image_sharing;
mod invariants;
mod joined;
mod kernels;
mod lanes;
mod launch;
mod matrix;
mod memory;
mod occupancy;
mod pack;
mod products;
mod quads;
mod reductions;
mod small_numbers;
mod subgroup;
mod tables;
mod texel_loads;
mod texture;
mod unroll;

pub use costs::FEWEST_PACKED_BLOCKS;
pub use launch::choose_kernel;

use super::common::{
    built_ins, coarsen, flatten, image, outline, repeated, saturate, short_arrays, spine,
};
use super::{Code, Passes};
use crate::ir::{
    Architecture, Builder, CodegenLevel, Function, Machine, OutputKind, Value, Writes,
};
use crate::model::{Emit, KernelShape, Launch, Optimization, Pass, Reflection, Runner, Unit};
use crate::{Error, Result};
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
    /// The best choice for a GPU of this compute capability, unless it is too old.
    pub fn for_capability(capability: u32) -> Option<Self> {
        // Each of these runs on all later GPUs.
        [90, 89, 86, 80, 75, 70].into_iter().find(|&sm| sm <= capability).map(|sm| Self { sm })
    }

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

pub(crate) struct Nvptx {
    settings: Settings,
    launch: Launch,
    /// Whether member masks are found at run time.
    has_spine: bool,
    has_matrices: bool,
    /// Whether the plain kernel has loops that are unrolled for the sake of their loads.
    has_unrolled_rounds: bool,
    /// Whether the further kernels [interleave](lanes::interleave) workgroups.
    interleaves: bool,
    /// Whether its invariant loads are of [streamed](crate::Repeated::is_streamed) buffers.
    streams_settled: bool,
}

impl Nvptx {
    pub(super) fn new(unit: &Unit<'_>, settings: &Settings) -> Result<Self> {
        settings.machine()?;
        Ok(Self {
            settings: settings.clone(),
            launch: launch::plain(unit, settings.sm)?,
            has_spine: false,
            has_matrices: false,
            has_unrolled_rounds: false,
            interleaves: false,
            streams_settled: false,
        })
    }

    fn lower_matrices(unit: &mut Unit<'_>, function: Function<'_>, this: &mut Self) -> Result<()> {
        let Writes { resources, through_pointers } = Writes::of(function);
        (this.launch.written, this.launch.writes_through_addresses) = (resources, through_pointers);
        this.has_matrices = function.has_matrices() || unit.has_tiles;
        if unit.has_tiles {
            this.launch.added_workgroup_bytes =
                matrix::lower_tiles(unit, function, &this.settings)?;
        }
        super::common::matrix::run(unit, function, &this.settings)
    }

    /// The code generator would index a vector in memory.
    fn promote_short_arrays(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
        let selects = "function(scalarizer<min-bits=32>,early-cse,instcombine<no-verify-fixpoint>)";
        unit.follow_up = short_arrays::run(function).then_some(selects);
        Ok(())
    }

    fn has_tiles(unit: &Unit<'_>, _: &Self) -> bool {
        unit.has_tiles
    }

    /// The place in [`Launch::kernels`] of what `body` will become.
    fn kernel_index(&self, body: Function<'_>) -> usize {
        let is_its = |&shape: &KernelShape| coarsen::body_name(shape) == body.name();
        self.launch.kernels.iter().position(is_its).unwrap_or(0)
    }

    /// Kernels with matrices manage their own registers and shared memory.
    fn is_ordinary(unit: &Unit<'_>, this: &Self) -> bool {
        unit.options.optimization == Optimization::Full && !this.has_matrices
    }

    fn may_pack(unit: &Unit<'_>, this: &Self) -> bool {
        Self::is_ordinary(unit, this) && !unit.reflection.may_wait
    }

    fn is_repeated(unit: &Unit<'_>, _: &Self) -> bool {
        unit.options.bound.repeated.is_some()
    }

    fn may_coarsen(unit: &Unit<'_>, this: &Self) -> bool {
        let Reflection { may_wait, uses_multiprocessors, .. } = unit.reflection;
        let needs_own_thread =
            this.has_spine || this.has_matrices || may_wait || uses_multiprocessors;
        unit.options.optimization == Optimization::Full
            && !unit.options.line_tables
            && !needs_own_thread
    }
}

const OPTIMIZE: &str = "function(loop(indvars,loop-unroll-full),sroa,early-cse<memssa>,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-unroll-full),sroa,early-cse,\
    instcombine<no-verify-fixpoint>,simplifycfg,adce),globaldce";

const MEASURE_MEMORY: Pass<Nvptx> = Pass::with_state("measure-memory", memory::measure);

impl Passes for Nvptx {
    const PASSES: &[Pass<Self>] = &[
        Pass::with_state("lower-matrices", Self::lower_matrices),
        Pass::rust("find-dot-products", dots::run),
        Pass::rust("saturate-offsets", saturate::run)
            .when(|unit, _| unit.options.robust_buffer_access),
        Pass::rust("scale-offsets", buffer::scale_offsets)
            .when(|unit, _| !unit.options.robust_buffer_access),
        Pass::rust("use-textures", texture::run),
        Pass::rust("share-image-calls", image_sharing::run),
        Pass::rust("lower-images", image::run_for_gpu),
        Pass::rust("place-tables", tables::run),
        Pass::retarget(|_, this: &Self| this.settings.machine()),
        Pass::rust("prepare-spine", spine::prepare),
        Pass::with_state("lower-subgroups", subgroup::run),
        Pass::rust("derive-built-ins", |unit, function| {
            built_ins::derive(function, unit.reflection.workgroup_size, WARP_SIZE);
            Ok(())
        }),
        // Only pairs of 16-bit values are vectors to the hardware. Other vectors hide equal components.
        Pass::llvm(
            "canonicalize",
            "function(sroa,scalarizer<min-bits=32>,early-cse,instcombine<no-verify-fixpoint>,\
             simplifycfg,loop-mssa(loop-rotate,licm),instcombine<no-verify-fixpoint>)",
        ),
        Pass::rust("share-fields", matrix::share_fields).when(Self::has_tiles),
        Pass::rust("choose-unrolling", unroll::run),
        Pass::llvm("optimize", OPTIMIZE),
        Pass::rust("unroll-inner-loops", unroll::again),
        Pass::rust("fix-floats", floats::run),
        Pass::rust("apply-repeated", |unit, f| repeated::run(unit, f).and_then(|()| invariants::run(unit, f)))
            .when(Self::is_repeated),
        Pass::llvm(
            "propagate",
            "function(sccp,instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg,\
             instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion))",
        ).when(Self::is_repeated),
        Pass::rust("choose-more-unrolling", unroll::run).when(Self::is_repeated),
        Pass::llvm("optimize-again", OPTIMIZE).when(Self::is_repeated),
        Pass::rust("unroll-bounded", unroll::bounded).when(Self::is_ordinary),
        Pass::rust("promote-short-arrays", Self::promote_short_arrays),
        Pass::rust("flatten-choices", flatten::run),
        MEASURE_MEMORY,
        Pass::llvm("close-loops", coarsen::CANONICALIZE).when(Self::may_coarsen),
        Pass::with_state("coarsen", kernels::run).when(Self::may_coarsen),
        Pass::rust("split-clamped-sums", clamped_sums::run).when(|_, this| this.launch.kernels.len() > 1),
        Pass::llvm("add-preheaders", "function(loop-simplify)").when(Self::has_tiles),
        Pass::with_state("unroll-for-loads", early_loads::rounds::run).when(Self::is_ordinary),
        Pass::with_state("start-loads-early", early_loads::run).when(|unit, _| unit.options.optimization == Optimization::Full),
        Pass::with_state("form-quads", quads::run).when(quads::pay),
        Pass::with_state("pack-workgroups", pack::run).when(Self::may_pack),
        Pass::with_state("share-arrays", arrays::run).when(|unit, this| unit.options.arrays_in_shared_memory && Self::is_ordinary(unit, this)),
        Pass::rust("keep-loads-in-loops", invariants::run),
        Pass::rust("reduce-together", reductions::run),
        Pass::rust("expand-divisions", divisions::run),
        Pass::with_state("lower-calls", calls::make_kernel),
        Pass::llvm(
            "clean-up",
            "function(early-cse<memssa>,loop-mssa(licm),infer-alignment,gvn,sink,\
             simplifycfg<hoist-common-insts;sink-common-insts>,adce),globaldce",
        ),
        Pass::rust("pair-halves", matrix::pair_halves).when(Self::has_tiles),
        Pass::rust("wait-for-products", matrix::wait_for_products).when(Self::has_tiles),
        Pass::rust("convert-fields", small_numbers::run),
        Pass::rust("multiply-wide", products::run),
        Pass::rust("hide-constants", floats::hide_constants),
        Pass::with_state("wait-for-earlier-kernels", early_launch::run)
            .when(|_, this| this.launch.starts_early),
        Pass::rust("predicate-texel-loads", texel_loads::run),
        Pass::rust("prepare-outlining", |unit, f| outline::prepare(unit, f, &costs::OUTLINING)),
        Pass::rust("outline", |_, function| outline::run(function, &costs::OUTLINING)),
        Pass::with_state("bound-registers", occupancy::run),
    ];

    const MEMORY_CHECK: Option<(usize, Pass<Self>)> = Some((1, MEASURE_MEMORY));

    fn emit(&self, runner: &mut Runner<'_>) -> Result<Code> {
        let mut bytes = runner.emit(OutputKind::Assembly)?;
        let unit = &mut runner.unit;
        if matches!(unit.options.emit, Emit::Binary | Emit::Assembly) {
            let mut text = assembler_faults::avoid(&String::from_utf8_lossy(&bytes));
            if self.streams_settled {
                // They would push the results of earlier kernels out of the caches.
                text = text.replace("ld.global.nc.", "ld.global.nc.L1::evict_first.");
            }
            bytes = matrix::finish_text(text).into_bytes();
        }
        unit.statistics.code_bytes = bytes.len() as u32;
        unit.statistics.subgroup_size = WARP_SIZE;
        Ok(Code { bytes, launch: Some(self.launch.clone()) })
    }
}

/// Reads one of PTX's special registers, such as `tid.x`.
fn special_register<'c>(b: &Builder<'c>, name: &str) -> Value<'c> {
    b.call_intrinsic(&format!("nvvm.read.ptx.sreg.{name}"), &[], &[])
}

/// The members of what an intrinsic or assembly text gives.
fn registers<'c>(b: &Builder<'c>, result: Value<'c>) -> Vec<Value<'c>> {
    match result.ty().members().len() as u32 {
        0 => vec![result],
        count => (0..count).map(|index| b.extract_value(result, index)).collect(),
    }
}

fn malformed(what: &str) -> Error {
    Error::internal("nvptx", format!("unexpected {what} in the lowered IR"))
}

/// An argument that the lowered IR promises to be a constant.
fn constant(call: Value<'_>, index: u32) -> Result<u32> {
    call.operand(index).as_u64().map(|value| value as u32).ok_or_else(|| malformed("argument"))
}
