//! What to compile, and the three steps that compile it: read, lower, generate code.

mod alone;
mod awaited;
pub mod cache;
mod deferred;
pub mod device;
mod graphics;
pub mod pipe;
mod stoppable;
mod warm_up;

pub use alone::{lowering_passes, run_passes, run_passes_for};
pub use deferred::{finish, start};
pub use graphics::{CompiledGraphics, GraphicsPipeline, GraphicsShader, compile_graphics};
pub use stoppable::{compile_graphics_until, compile_until, finish_until};
pub use warm_up::warm_up;

use crate::backend::{Backend, Code, Target};
use crate::ir::Program;
use crate::model::{Compiled, Options, ResourceLayout, Runner, Shader, Specialization, Stage};
use crate::{Result, lower, reader, stack};
use serde::Serialize;

/// Everything that decides the code of a compute pipeline.
#[derive(Debug, Clone, Serialize)]
pub struct ComputePipeline<'a> {
    /// The SPIR-V module, in either byte order.
    pub spirv: &'a [u8],
    /// The entry point's name. `None` takes the module's first.
    pub entry_point: Option<&'a str>,
    /// Values for specialization constants.
    pub specialization: Specialization,
    /// Where an AMD driver puts descriptors. `None` lays them out automatically.
    /// The other targets take resources in the order of [`Reflection`](crate::Reflection).
    pub layout: Option<ResourceLayout>,
    /// The machine to compile for.
    pub target: Target,
    /// Choices that apply to every target.
    pub options: Options,
}

impl<'a> ComputePipeline<'a> {
    /// Describes the first entry point of `spirv`, with default options.
    pub fn new(spirv: &'a [u8], target: Target) -> Self {
        Self {
            spirv,
            entry_point: None,
            specialization: Specialization::new(),
            layout: None,
            target,
            options: Options::default(),
        }
    }

    /// Its one shader.
    pub fn shader(&self) -> Shader<'_> {
        let Self { spirv, entry_point, ref specialization, .. } = *self;
        Shader { spirv, entry_point, stage: Stage::Compute, specialization }
    }
}

/// Compiles one compute pipeline. Safe to call from many threads at once.
pub fn compile(pipeline: &ComputePipeline<'_>) -> Result<Compiled> {
    compile_by(pipeline, |backend, runner| backend.generate(runner))
}

fn compile_by(
    pipeline: &ComputePipeline<'_>,
    generate: fn(&mut dyn Backend, &mut Runner<'_>) -> Result<Code>,
) -> Result<Compiled> {
    let ComputePipeline { target, options, layout, .. } = pipeline;
    let shader = pipeline.shader();
    stack::compile_on_own(shader.spirv, || {
        let mut runner = lowered(Program::new(), &shader, target, options, false)?;
        if options.await_bound {
            let awaited = runner.step("find-awaited", |unit, module| {
                Ok(awaited::find(module, &unit.reflection.resources))
            })?;
            if !awaited.is_empty() {
                return Ok(Compiled { awaited, ..runner.finish(Vec::new(), None) });
            }
        }
        let code = generate(&mut *target.backend(&runner, &shader, layout.as_ref())?, &mut runner)?;
        Ok(deferred::sealed(pipeline, runner.finish(code.bytes, code.launch)))
    })
}

/// Reads a shader of any stage into `program`, and lowers it.
fn lowered<'a>(
    program: Program,
    shader: &Shader<'_>,
    target: &Target,
    options: &'a Options,
    multiview: bool,
) -> Result<Runner<'a>> {
    let subgroup_size = target.subgroup_size(options)?;
    let setting = reader::Setting { subgroup_size, factor_lanes: target.factor_lanes(), multiview };
    let mut runner = Runner::new(program, options);
    runner.step("read", |unit, module| reader::read(unit, module, shader, setting))?;
    runner.run(lower::LOWERING, &mut ())?;
    Ok(runner)
}
