//! The AMD back end: a PAL compute ELF for gfx9 to gfx12. See `docs/amdgpu.md`.
//!
//! The module is optimised while its `llpc.*` calls still say what they mean. Then each call
//! becomes AMDGPU intrinsics, which take what the hardware hands a wave from [`inputs::Inputs`].
//! Only then is it known which user data the shader reads, so the entry point and its metadata
//! come last, both from one [`inputs::Signature`].

mod atomic;
mod buffer;
mod builtin;
mod calls;
mod contraction;
mod costs;
mod descriptor;
mod dot;
mod entry;
mod gpu;
mod image;
mod inputs;
mod limits;
mod metadata;
mod private;
mod sample;
mod scalar_loads;
mod shield;
mod statistics;
mod subgroup;

pub use gpu::Gpu;

use crate::ir::{Architecture, CodegenLevel, Machine, OutputKind};
use crate::pipeline::passes::{Pass, Unit};
use crate::{Denormals, Emit, Error, Optimization, Reflection, ResourceLayout, Result};
use std::borrow::Cow;
use std::rc::Rc;

/// Which AMD GPU to compile for, and how.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Settings {
    /// The processor.
    pub gpu: Gpu,
    /// The hardware wave size, 32 or 64. `None` chooses as amdllpc does.
    pub wave_size: Option<u32>,
    /// Lets a workgroup span both compute units of a workgroup processor.
    pub wgp_mode: bool,
    /// The most vector registers to use.
    pub vgpr_limit: Option<u32>,
    /// The most scalar registers to use.
    pub sgpr_limit: Option<u32>,
    /// The most waves to plan for on one SIMD unit.
    pub waves_per_eu: Option<u32>,
    /// What happens to 32-bit denormals where the shader does not say. `None` flushes them.
    pub f32_denormals: Option<crate::Denormals>,
    /// Adds the LLVM IR to the ELF, in the section `.AMDGPU.comment.llvmir`.
    pub include_ir: bool,
    /// The high half of the address of the driver's shadow descriptor tables, which hold the FMASK
    /// of each multisampled image. `None` says that no image has one.
    pub shadow_table: Option<u32>,
    /// Widens every memory barrier of a narrower scope.
    pub least_barrier_scope: BarrierScope,
    /// Fuses no addition that depends on a `NoContraction` result.
    pub propagate_no_contraction: bool,
}

/// The invocations for which a memory barrier orders accesses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[allow(missing_docs, reason = "the names are SPIR-V's scopes")]
pub enum BarrierScope {
    #[default]
    Subgroup,
    Workgroup,
    Device,
}

/// Unrolling comes before the calls are lowered, so that indices into private arrays, push
/// constants and descriptor arrays become constants.
const BEFORE_CALLS: &[Pass] = &[
    Pass::llvm("unroll", "function(loop-mssa(loop-rotate,licm),loop(loop-unroll-full),sroa)"),
    Pass::rust("index-registers", private::run),
    Pass::llvm("fold", "function(mem2reg,early-cse,simplifycfg<no-simplify-cond-branch>)"),
];

/// Combining comes after, when LLVM knows the ranges of ids and the lanes of each load.
/// Jumps are never threaded, as that could part lanes before a subgroup operation.
const AFTER_CALLS: &[Pass] = &[Pass::llvm(
    "optimize",
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg<no-simplify-cond-branch>)",
)];

pub(crate) fn generate(unit: &mut Unit<'_>, settings: &Settings) -> Result<Vec<u8>> {
    let plan = Plan::new(unit, settings)?;
    let options = &unit.pipeline.options;
    unit.retarget(plan.machine()?);
    let if_optimizing = |passes| match options.optimization {
        Optimization::Full => passes,
        Optimization::Quick => &[][..],
    };
    unit.run(&[super::common::saturate::SATURATE_OFFSETS])?;
    unit.step("find-dot-products", |unit| unit.entry().map(|f| dot::run(f, settings.gpu)))?;
    if settings.propagate_no_contraction {
        unit.step("propagate-no-contraction", |unit| unit.entry().map(contraction::run))?;
    }
    unit.run(if_optimizing(BEFORE_CALLS))?;
    limits::check(unit, &plan)?;
    let entry_point = unit.step("lower-calls", |unit| {
        let inputs = calls::lower(unit, &plan)?;
        entry::build(unit, &plan, inputs)
    })?;
    unit.run(if_optimizing(AFTER_CALLS))?;
    if options.optimization == Optimization::Full {
        unit.step("choose-scalar-loads", |_| {
            scalar_loads::run(entry_point);
            Ok(())
        })?;
    }
    unit.step("shield", |_| {
        shield::run(entry_point);
        Ok(())
    })?;
    if settings.include_ir {
        entry::embed_ir(unit.module);
    }
    let code = unit.emit(OutputKind::Object)?;
    unit.statistics.subgroup_size = plan.wave_size;
    if options.emit == Emit::Binary {
        unit.statistics = statistics::read(&code, &plan, unit.reflection.invocations())?;
    }
    Ok(code)
}

/// The settings, with every open choice made.
struct Plan<'a> {
    settings: &'a Settings,
    gpu: Gpu,
    wave_size: u32,
    keeps_f32_denormals: bool,
    layout: Cow<'a, ResourceLayout>,
}

impl<'a> Plan<'a> {
    fn new<'c: 'a>(unit: &Unit<'c>, settings: &'a Settings) -> Result<Self> {
        let (pipeline, reflection) = (unit.pipeline, &unit.reflection);
        let controls = reflection.float_controls[1];
        let denormals = controls.denormals.or(settings.f32_denormals);
        let automatic = || Cow::Owned(ResourceLayout::automatic(reflection));
        Ok(Self {
            settings,
            gpu: settings.gpu,
            wave_size: wave_size(settings, pipeline.options.subgroup_size, reflection)?,
            keeps_f32_denormals: controls.round_toward_zero
                || denormals == Some(Denormals::Preserve),
            layout: pipeline.layout.as_ref().map_or_else(automatic, Cow::Borrowed),
        })
    }

    fn machine(&self) -> Result<Rc<Machine>> {
        // With 16-bit registers LLVM 22 loses a uniform half that it packs into a vector, and
        // lets a scan turn all lanes on for a load into a register's other half.
        let mut features = format!("+wavefrontsize{},-real-true16", self.wave_size);
        if !self.settings.wgp_mode {
            features += ",+cumode";
        }
        if self.gpu.opts_into_flat_scratch() {
            features += ",+enable-flat-scratch";
        }
        let processor = self.gpu.to_string();
        Machine::get(Architecture::Amdgpu, &processor, &features, CodegenLevel::Less)
    }
}

/// The wave is the subgroup, so a required subgroup size wins if the shader can see it.
fn wave_size(settings: &Settings, required: Option<u32>, reflection: &Reflection) -> Result<u32> {
    let (gpu, is_visible) = (settings.gpu, reflection.uses_subgroups);
    let has_wave32 = gpu.has_wave32();
    let prefers_wave32 = gpu.default_wave_size() == 32
        || reflection.invocations() <= costs::SMALL_WORKGROUP_INVOCATIONS;
    match required.filter(|_| is_visible).or(settings.wave_size).or(required) {
        None if has_wave32 && prefers_wave32 && !is_visible => Ok(32),
        None | Some(64) => Ok(64),
        Some(32) if has_wave32 => Ok(32),
        Some(size) => Err(Error::unsupported(format!("a wave size of {size} on {gpu}"))),
    }
}
