//! The AMD back end: a PAL ELF or an [`hsa`] code object, for gfx9 to gfx12. See `docs/amdgpu.md`.
//!
//! The module is optimised while its `llpc.*` calls still say what they mean. Then each call
//! becomes AMDGPU intrinsics, which take what the hardware hands a wave from [`inputs::Inputs`].
//! Only then is it known which user data the shader reads, so the entry point and its metadata
//! come last, both from one [`inputs::Signature`].

mod atomic;
mod bit_fields;
mod buffer;
mod builtin;
mod calls;
mod contraction;
mod costs;
mod descriptor;
mod dot;
mod entry;
mod flatten;
mod floats;
mod gpu;
pub(super) mod graphics;
mod hsa;
mod image;
mod inputs;
mod limits;
mod matrix;
mod message_pack;
mod metadata;
mod neighbours;
mod outline;
mod private;
mod sample;
mod scalar_loads;
mod shield;
mod statistics;
mod subgroup;
mod vectors;

pub use gpu::Gpu;

use super::common::saturate;
use super::{Code, Lowered, Passes, Stages, Target};
use crate::ir::{Architecture, CodegenLevel, Function, Machine, OutputKind};
use crate::model::{
    Denormals, Emit, Launch, Optimization, Pass, Reflection, ResourceLayout, Runner, Shader, Stage,
    Unit,
};
use crate::{Error, Result};
use std::rc::Rc;

/// Which AMD GPU to compile for, and how.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Settings {
    /// The processor.
    pub gpu: Gpu,
    /// Who loads the code.
    pub abi: Abi,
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
    pub f32_denormals: Option<Denormals>,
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

/// The runtime that code is made for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub enum Abi {
    /// That of AMD's Vulkan driver: a relocatable ELF, with the hardware's descriptors where a
    /// [`ResourceLayout`] puts them.
    #[default]
    Pal,
    /// ROCm's: a shared object with one kernel, which takes the descriptors of [`crate::abi`] as
    /// its [`Launch`] says. Images take the software path.
    Hsa,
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

impl Settings {
    /// The wave size of a shader that can see it. `None` is one that no GPU has.
    pub(super) fn visible_wave_size(&self, required: Option<u32>) -> Option<u32> {
        required.or(self.wave_size).or(Some(64)).filter(|size| [32, 64].contains(size))
    }
}

impl Passes for Plan {
    const PASSES: &[Pass<Self>] = &[
        Pass::with_state("lower-matrices", |unit, function, plan: &mut Self| super::common::matrix::run(unit, function, plan)),
        Pass::rust("lower-images", super::common::image::run_for_gpu).when(is_kernel),
        Pass::retarget(|_, plan: &Self| plan.machine()),
        Pass::with_state("link-varyings", graphics::varyings::link).when(|unit, plan| !is_compute(unit, plan)),
        Pass::rust("guard-helpers", graphics::helpers::guard).when(|unit, _| graphics::helpers::are_needed(&unit.reflection)),
        Pass::with_state("find-plain", graphics::find_plain).when(|unit, plan| !is_compute(unit, plan)),
        Pass::rust("saturate-offsets", saturate::run).when(|unit, _| unit.options.robust_buffer_access),
        Pass::with_state("find-dot-products", dot::run),
        Pass::rust("propagate-no-contraction", contraction::run).when(|_, plan: &Self| plan.settings.propagate_no_contraction),
        // Unrolling comes before the calls are lowered, so that indices into private arrays, push
        // constants and descriptor arrays become constants.
        // The exits that unrolling leaves dead would keep some of them variable.
        Pass::llvm(
            "unroll",
            "function(loop(loop-rotate),loop(loop-unroll-full),simplifycfg<no-simplify-cond-branch>,sroa)",
        ).when(optimizes_in_full),
        Pass::rust("index-registers", private::run).when(optimizes_in_full),
        // Hoisting comes after, as it would multiply an index's own factors into its stride.
        Pass::llvm("fold", "function(early-cse,loop-mssa(licm))").when(optimizes_in_full),
        Pass::rust("merge-loads", neighbours::run).when(|unit, plan| optimizes(unit, plan) && !unit.options.robust_buffer_access),
        Pass::with_state("lower-calls", lower_calls),
        Pass::rust("split-vectors", vectors::run).when(optimizes),
        Pass::with_state("shorten-floats", floats::run),
        Pass::rust("find-bit-fields", bit_fields::run).when(optimizes),
        // Combining comes after, when LLVM knows the ranges of ids and the lanes of each load.
        // Jumps are never threaded, as that could part lanes before a subgroup operation.
        Pass::llvm(
            "optimize",
            "function(adce,reassociate,instcombine<no-verify-fixpoint>,loop(loop-deletion),early-cse,simplifycfg<no-simplify-cond-branch>)",
        ).when(optimizes_in_full),
        Pass::llvm(
            "optimize-plain",
            "function(dce,instcombine<no-verify-fixpoint>,simplifycfg<no-simplify-cond-branch>)",
        ).when(|unit, plan| optimizes(unit, plan) && plan.is_plain),
        Pass::rust("flatten-branches", flatten::run).when(optimizes),
        Pass::llvm(
            "optimize-again",
            "function(simplifycfg<no-simplify-cond-branch>,load-store-vectorizer,dce)",
        ).when(optimizes_in_full),
        Pass::rust("prepare-outlining", outline::prepare).when(is_compute),
        // A callee could neither turn helper lanes on nor discard.
        Pass::rust("outline", outline::run).when(is_compute),
        Pass::rust("choose-scalar-loads", scalar_loads::run).when(optimizes),
        Pass::with_state("make-kernel", hsa::kernel::run).when(is_kernel),
        Pass::rust("pin-attributes", graphics::attributes::run).when(|_, plan: &Self| plan.stage == Stage::Fragment),
        Pass::rust("shield", shield::run),
        Pass::rust("embed-ir", entry::embed_ir).when(|unit, plan| plan.settings.include_ir && is_compute(unit, plan)),
    ];

    fn emit(&self, runner: &mut Runner<'_>) -> Result<Code> {
        let in_scratch =
            runner.step("explain-scratch", |_, module| Ok(private::explain(module)))?;
        let mut bytes = runner.emit(OutputKind::Object)?;
        statistics::record(&mut runner.unit, &bytes, self, in_scratch)?;
        match runner.unit.options.emit {
            Emit::Binary if self.launch.is_some() => bytes = hsa::link::run(&bytes)?,
            Emit::Assembly => self.name_assembler(&mut bytes)?,
            _ => {}
        }
        Ok(Code { bytes, launch: self.launch.clone() })
    }
}

fn optimizes(unit: &Unit<'_>, _: &Plan) -> bool {
    unit.options.optimization == Optimization::Full
}

fn optimizes_in_full(unit: &Unit<'_>, plan: &Plan) -> bool {
    optimizes(unit, plan) && !plan.is_plain
}

fn is_kernel(_: &Unit<'_>, plan: &Plan) -> bool {
    plan.launch.is_some()
}

fn is_compute(_: &Unit<'_>, plan: &Plan) -> bool {
    plan.stage == Stage::Compute
}

fn lower_calls(unit: &mut Unit<'_>, function: Function<'_>, plan: &mut Plan) -> Result<()> {
    limits::check(unit, function, plan)?;
    let (inputs, mut registers) = calls::lower(unit, function, plan)?;
    plan.parameters = std::mem::take(&mut registers.parameters);
    let module = function.module();
    plan.part = entry::build(unit, function, plan, inputs, registers)?;
    // That of a graphics pipeline waits for the other stage.
    let whole = plan.part.take_if(|_| plan.stage == Stage::Compute);
    whole.map_or(Ok(()), |part| metadata::attach(module, vec![part], None))
}

/// The settings, with every open choice made.
pub(crate) struct Plan {
    settings: Settings,
    gpu: Gpu,
    wave_size: u32,
    keeps_f32_denormals: bool,
    layout: ResourceLayout,
    /// Only a kernel has one.
    launch: Option<Launch>,
    shader_hash: metadata::Hash,
    stage: Stage,
    around: graphics::Surroundings,
    /// Whether it is a vertex or fragment shader with no loop and no pointer, as most are. Those need
    /// few passes, and are so small that setting the others up would show.
    is_plain: bool,
    /// What a fragment shader reads, once its calls are lowered.
    parameters: Vec<graphics::varyings::Parameter>,
    /// The metadata of a vertex or fragment shader, from then until the stages are linked.
    part: Option<metadata::Part>,
}

impl Plan {
    pub(super) fn new(
        unit: &Unit<'_>,
        settings: &Settings,
        shader: &Shader<'_>,
        layout: Option<&ResourceLayout>,
    ) -> Result<Self> {
        let reflection = &unit.reflection;
        let stage = reflection.stage();
        if stage != Stage::Compute && !settings.gpu.has_ngg() {
            return Err(Error::unsupported(format!("the {stage} stage on {}", settings.gpu)));
        }
        let controls = reflection.float_controls[1];
        let denormals = controls.denormals.or(settings.f32_denormals);
        let launch =
            (settings.abi == Abi::Hsa).then(|| hsa::launch(unit, settings.gpu)).transpose()?;
        let layout = launch.as_ref().map(|launch| hsa::layout(unit, launch)).or(layout.cloned());
        Ok(Self {
            settings: settings.clone(),
            gpu: settings.gpu,
            wave_size: wave_size(settings, unit.options.subgroup_size, reflection)?,
            keeps_f32_denormals: controls.round_toward_zero
                || denormals == Some(Denormals::Preserve),
            layout: layout.unwrap_or_else(|| ResourceLayout::automatic(reflection)),
            launch,
            shader_hash: metadata::shader_hash(shader, &reflection.entry_point)?,
            stage,
            around: graphics::Surroundings::default(),
            is_plain: false,
            parameters: Vec::new(),
            part: None,
        })
    }

    /// Whether the entry point gets all three local ids in one input.
    fn packs_local_ids(&self) -> bool {
        self.gpu.packs_local_ids() && self.launch.is_none()
    }

    /// The lanes that share LDS and barriers.
    fn group_size(&self, reflection: &Reflection) -> u32 {
        match self.stage {
            Stage::Compute => reflection.invocations(),
            Stage::Vertex => graphics::GROUP_THREADS,
            Stage::Fragment => self.wave_size,
        }
    }

    /// Starts assembly text with the command that assembles it.
    fn name_assembler(&self, text: &mut Vec<u8>) -> Result<()> {
        text.splice(..0, format!("; {}\n", self.machine()?.assembler_command()).into_bytes());
        Ok(())
    }

    fn features(&self) -> String {
        // With 16-bit registers LLVM 22 loses a uniform half that it packs into a vector, and
        // lets a scan turn all lanes on for a load into a register's other half.
        let mut features = format!("+wavefrontsize{},-real-true16", self.wave_size);
        if !self.settings.wgp_mode {
            features += ",+cumode";
        }
        if self.gpu.opts_into_flat_scratch() {
            features += ",+enable-flat-scratch";
        }
        features
    }

    fn machine(&self) -> Result<Rc<Machine>> {
        let (processor, features) = (self.gpu.to_string(), self.features());
        let architecture = match self.settings.abi {
            Abi::Pal => Architecture::Amdgpu,
            Abi::Hsa => Architecture::AmdgpuHsa,
        };
        Machine::get(architecture, &processor, &features, CodegenLevel::Less)
    }
}

/// The wave is the subgroup, so a required subgroup size wins if the shader can see it.
fn wave_size(settings: &Settings, required: Option<u32>, reflection: &Reflection) -> Result<u32> {
    let (gpu, is_visible) = (settings.gpu, reflection.uses_subgroups);
    let has_wave32 = gpu.has_wave32();
    let prefers_wave32 = match reflection.stage() {
        Stage::Compute => {
            gpu.default_wave_size() == 32
                || reflection.invocations() <= costs::SMALL_WORKGROUP_INVOCATIONS
        }
        Stage::Vertex => gpu.default_vertex_wave_size() == 32,
        Stage::Fragment => false,
    };
    match required.filter(|_| is_visible).or(settings.wave_size).or(required) {
        None if has_wave32 && prefers_wave32 && !is_visible => Ok(32),
        None | Some(64) => Ok(64),
        Some(32) if has_wave32 => Ok(32),
        Some(size) => Err(Error::unsupported(format!("a wave size of {size} on {gpu}"))),
    }
}
