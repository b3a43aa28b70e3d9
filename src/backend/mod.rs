//! The back ends. Each implements the `llpc.*` calls of [`crate::ir::Call`], and nothing else.

pub mod amdgpu;
mod common;
pub mod cpu;
pub mod nvptx;
mod spirv;

use crate::model::{
    GraphicsState, Launch, MatrixKind, Options, Pass, ResourceLayout, Runner, Shader, Stage,
};
use crate::{Error, Result};
use serde::Serialize;

/// The machine to compile for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum Target {
    /// An AMD GPU. The code is a PAL ELF or an HSA code object.
    Amdgpu(amdgpu::Settings),
    /// An NVIDIA GPU. The code is PTX.
    Nvptx(nvptx::Settings),
    /// An x86-64 CPU. The code is an ELF object for [`cpu::Kernel`].
    Cpu(cpu::Settings),
    /// Any Vulkan device. The code is SPIR-V.
    Spirv,
}

/// One back end at work on one shader: its settings, and what its passes keep between them.
trait Passes: Sized + 'static {
    /// From the lowered IR to what the code generator takes.
    const PASSES: &[Pass<Self>];

    /// Writes the code.
    fn emit(&self, runner: &mut Runner<'_>) -> Result<Code>;

    /// For a target where only the need for memory can be a fault: how many passes may add much to
    /// it, and a pass that measures it.
    const MEMORY_CHECK: Option<(usize, Pass<Self>)> = None;
}

/// What a back end gives.
#[derive(Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    pub launch: Option<Launch>,
}

/// The lowered shaders of a graphics pipeline. Their modules share one LLVM context.
pub struct Stages<'a> {
    pub vertex: Option<Lowered<'a>>,
    pub fragment: Option<Lowered<'a>>,
    pub state: &'a GraphicsState,
    pub layout: Option<&'a ResourceLayout>,
}

/// One of those shaders.
pub struct Lowered<'a> {
    pub runner: Runner<'a>,
    pub shader: Shader<'a>,
    /// The pipeline's machine, with this stage's settings.
    pub target: &'a Target,
    /// Its own code, on a target that does not join the stages.
    pub code: Vec<u8>,
}

/// Any of the back ends.
pub trait Backend {
    fn generate(&mut self, runner: &mut Runner<'_>) -> Result<Code>;

    /// The same, but with no code if every fault shows before the last pass.
    fn start(&mut self, runner: &mut Runner<'_>) -> Result<Code>;

    /// Runs one pass alone. `None` if it has none of that name.
    fn run_named(&mut self, runner: &mut Runner<'_>, name: &str) -> Option<Result<()>>;

    /// Writes the code for IR that has been through its passes.
    fn emit(&self, runner: &mut Runner<'_>) -> Result<Code>;
}

impl<B: Passes> Backend for B {
    fn generate(&mut self, runner: &mut Runner<'_>) -> Result<Code> {
        runner.run(B::PASSES, self)?;
        Passes::emit(self, runner)
    }

    fn start(&mut self, runner: &mut Runner<'_>) -> Result<Code> {
        let Some((count, measure)) = B::MEMORY_CHECK else { return self.generate(runner) };
        let (first, rest) = B::PASSES.split_at(count);
        runner.run(first, self)?;
        match runner.run_one(&measure, self) {
            // Optimisation may yet remove a variable.
            Err(Error::Limit { .. }) => {
                runner.run(rest, self).and_then(|()| Passes::emit(self, runner))
            }
            outcome => outcome.map(|()| Code::default()),
        }
    }

    fn run_named(&mut self, runner: &mut Runner<'_>, name: &str) -> Option<Result<()>> {
        B::PASSES.iter().find(|pass| pass.name == name).map(|pass| runner.run_one(pass, self))
    }

    fn emit(&self, runner: &mut Runner<'_>) -> Result<Code> {
        Passes::emit(self, runner)
    }
}

impl Target {
    /// The names of the back end's passes, in the order that they run.
    pub fn passes(&self) -> Vec<&'static str> {
        fn names<B: Passes>() -> Vec<&'static str> {
            B::PASSES.iter().map(|pass| pass.name).collect()
        }
        match self {
            Self::Amdgpu(_) => names::<amdgpu::Plan>(),
            Self::Nvptx(_) => names::<nvptx::Nvptx>(),
            Self::Cpu(_) => names::<cpu::Cpu>(),
            Self::Spirv => names::<spirv::Spirv>(),
        }
    }

    /// The products of cooperative matrices that are worth using, the best first. Others are right
    /// too, but slower than a shader's own loops.
    pub fn matrix_kinds(&self) -> Vec<MatrixKind> {
        match self {
            Self::Amdgpu(settings) => settings.gpu.matrix_kinds(),
            Self::Nvptx(settings) => settings.matrix_kinds(),
            Self::Cpu(settings) => settings.isa.matrix_kinds(),
            Self::Spirv => Vec::new(),
        }
    }

    /// The lanes that share a factor of such a product, if the rest of a subgroup holds copies.
    pub(crate) fn factor_lanes(&self) -> Option<u32> {
        match self {
            Self::Amdgpu(settings) => settings.gpu.factor_lanes(),
            _ => None,
        }
    }

    /// The subgroup size that a shader sees if it looks. `None` is up to a Vulkan device.
    pub(crate) fn subgroup_size(&self, options: &Options) -> Result<Option<u32>> {
        let required = options.subgroup_size;
        let (size, sizes, name) = match self {
            Self::Amdgpu(settings) => return Ok(settings.visible_wave_size(required)),
            Self::Nvptx(_) => (nvptx::WARP_SIZE, nvptx::WARP_SIZE..=nvptx::WARP_SIZE, "nvptx"),
            Self::Cpu(_) => (
                cpu::DEFAULT_SUBGROUP_SIZE,
                cpu::MIN_SUBGROUP_SIZE..=cpu::MAX_SUBGROUP_SIZE,
                "the cpu target",
            ),
            Self::Spirv => return Ok(None),
        };
        match required.unwrap_or(size) {
            size if size.is_power_of_two() && sizes.contains(&size) => Ok(Some(size)),
            size => Err(Error::unsupported(format!("a subgroup size of {size} on {name}"))),
        }
    }

    /// Refuses a stage that the target has no place for.
    pub fn check_stage(&self, stage: Stage) -> Result<()> {
        let name = match self {
            _ if stage == Stage::Compute => return Ok(()),
            Self::Spirv | Self::Amdgpu(amdgpu::Settings { abi: amdgpu::Abi::Pal, .. }) => {
                return Ok(());
            }
            Self::Amdgpu(_) => "the HSA ABI",
            Self::Nvptx(_) => "nvptx",
            Self::Cpu(_) => "the cpu target",
        };
        Err(Error::unsupported(format!("the {stage} stage on {name}")))
    }

    /// Whether code for both can be parts of one pipeline.
    pub(crate) fn is_same_machine(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Amdgpu(one), Self::Amdgpu(other)) => {
                (one.gpu, one.abi) == (other.gpu, other.abi)
            }
            _ => self == other,
        }
    }

    /// Gives the code of all stages together, or else leaves each with its own.
    pub(crate) fn generate_graphics(&self, stages: &mut Stages<'_>) -> Result<Vec<u8>> {
        let Stages { vertex, fragment, layout, .. } = stages;
        for Lowered { runner, shader, target, code } in vertex.iter_mut().chain(fragment) {
            match self {
                Self::Amdgpu(_) => self.check_features(runner)?,
                _ => *code = target.backend(runner, shader, *layout)?.generate(runner)?.bytes,
            }
        }
        match self {
            Self::Amdgpu(_) => amdgpu::graphics::generate(stages),
            _ => Ok(Vec::new()),
        }
    }

    fn check_features(&self, Runner { unit, .. }: &Runner<'_>) -> Result<()> {
        if unit.reflection.uses_multiprocessors && !matches!(self, Self::Nvptx(_)) {
            return Err(Error::unsupported("the capability ShaderSMBuiltinsNV on this target"));
        }
        if unit.has_tiles && !matches!(self, Self::Nvptx(_) | Self::Cpu(_)) {
            return Err(Error::unsupported("SPV_NV_cooperative_matrix2 on this target"));
        }
        self.check_stage(unit.reflection.stage())
    }

    /// The back end for a shader that `runner` has read.
    pub(crate) fn backend(
        &self,
        runner: &Runner<'_>,
        shader: &Shader<'_>,
        layout: Option<&ResourceLayout>,
    ) -> Result<Box<dyn Backend>> {
        let unit = &runner.unit;
        let subgroup_size = self.subgroup_size(unit.options)?.unwrap_or_default();
        self.check_features(runner)?;
        Ok(match self {
            Self::Amdgpu(settings) => Box::new(amdgpu::Plan::new(unit, settings, shader, layout)?),
            Self::Nvptx(settings) => Box::new(nvptx::Nvptx::new(unit, settings)?),
            Self::Cpu(settings) => Box::new(cpu::Cpu::new(unit, settings.isa, subgroup_size)),
            Self::Spirv => Box::new(spirv::Spirv),
        })
    }
}
