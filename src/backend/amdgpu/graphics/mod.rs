//! Vertex and fragment shaders: one PAL ELF with an entry point for each.
//!
//! Each stage goes through the passes of a compute shader. The fragment shader is first, as what it
//! reads decides what the vertex shader writes. Their modules are linked just before code generation.

pub mod attributes;
mod color;
mod export;
mod fetch;
mod formats;
mod fragment;
pub mod helpers;
mod interpolate;
mod registers;
pub mod varyings;
mod vertex;

pub use registers::Registers;

use super::calls::Lowering;
use super::entry::HardwareStage;
use super::inputs::Input;
use super::{
    Lowered, Passes, Plan, Settings, Stages, Target, entry, lower_calls, metadata, private,
    statistics,
};
use crate::ir::{Builder, Cfg, Function, Module, OutputKind, Value};
use crate::model::{
    Emit, GraphicsState, Interface, Reflection, ResourceLayout, Shader, Specialization, Stage, Unit,
};
use crate::{Error, Result};
use varyings::Partner;

/// The vertices, and the primitives, that a group of waves has at most.
pub const GROUP_THREADS: u32 = 128;

/// What stands around one stage.
#[derive(Default)]
pub struct Surroundings {
    pub state: GraphicsState,
    pub partner: Partner,
}

/// Gives the ELF, or the other form that is asked for, and sets the statistics of each stage.
pub fn generate(stages: &mut Stages<'_>) -> Result<Vec<u8>> {
    let Stages { vertex, fragment, state, layout } = stages;
    let layout = layout.cloned().unwrap_or_else(|| {
        let stages = vertex.iter().chain(&*fragment);
        ResourceLayout::automatic_for(&Vec::from_iter(stages.map(|it| &it.runner.unit.reflection)))
    });
    let plan = |stage: &mut Lowered<'_>, partner| -> Result<Plan> {
        let settings = settings_of(stage.target)?;
        let mut plan = Plan::new(&stage.runner.unit, settings, &stage.shader, Some(&layout))?;
        plan.around = Surroundings { state: (*state).clone(), partner };
        stage.runner.run(Plan::PASSES, &mut plan)?;
        Ok(plan)
    };

    let mut compiled = Vec::new();
    let mut parameters = state.linked.then(Vec::new);
    if let Some(fragment) = fragment {
        let offer = |vertex: &mut Lowered<'_>| {
            vertex.runner.step("list-varyings", |_, module| Ok(varyings::offered(module)))
        };
        let offered = vertex.as_mut().map(offer).transpose()?;
        let mut plan = plan(fragment, offered.map_or(Partner::Unknown, Partner::Writes))?;
        parameters = Some(std::mem::take(&mut plan.parameters));
        compiled.push((fragment, plan));
    }
    if let Some(vertex) = vertex {
        let plan = plan(vertex, parameters.map_or(Partner::Unknown, Partner::Reads))?;
        compiled.insert(0, (vertex, plan));
    }
    link(&mut compiled)
}

/// Notes whether the shader has neither loops nor pointers.
pub fn find_plain(_: &mut Unit<'_>, function: Function<'_>, plan: &mut Plan) -> Result<()> {
    let cfg = Cfg::new(function);
    plan.is_plain = cfg.loops.is_empty() && cfg.instructions().all(|it| it.address().is_none());
    Ok(())
}

fn settings_of(target: &Target) -> Result<&Settings> {
    let Target::Amdgpu(settings) = target else {
        return Err(Error::internal("link", "a stage is not for an AMD GPU"));
    };
    Ok(settings)
}

/// Generates the code of stages that have been through their passes, in the order that they run.
fn link(stages: &mut [(&mut Lowered<'_>, Plan)]) -> Result<Vec<u8>> {
    let mut in_scratch = Vec::new();
    for (stage, _) in stages.iter_mut() {
        in_scratch.push(stage.runner.step("explain-scratch", |_, it| Ok(private::explain(it)))?);
    }
    let mut parts: Vec<_> = stages.iter_mut().filter_map(|(_, plan)| plan.part.take()).collect();
    let embeds_ir = stages.iter().any(|(_, plan)| plan.settings.include_ir);
    let [(first, plan), others @ ..] = stages else { return Ok(Vec::new()) };
    let lacks_fragment = others.is_empty() && plan.stage == Stage::Vertex;
    for (other, _) in others {
        first.runner.absorb(&mut other.runner)?;
    }
    first.runner.step("link", |unit, module| {
        if lacks_fragment && plan.around.state.linked {
            parts.extend(add_empty_fragment_shader(unit, module, plan)?);
        }
        let pixel_shader = module.function(HardwareStage::of(Stage::Fragment).symbol);
        if let Some((entry, part)) = pixel_shader.zip(parts.last_mut()) {
            part.registers.graphics.append(registers::enable_pixel_inputs(entry));
        }
        metadata::attach(module, parts, Some(&plan.around.state))?;
        if embeds_ir {
            entry::add_text(module);
        }
        Ok(())
    })?;
    if first.runner.unit.options.emit == Emit::Binary {
        plan.machine()?.expect_pixel_shaders().map_err(|it| Error::internal("codegen", it))?;
    }
    let mut code = first.runner.emit(OutputKind::Object)?;
    if first.runner.unit.options.emit == Emit::Assembly {
        plan.name_assembler(&mut code)?;
    }
    for ((stage, plan), in_scratch) in stages.iter_mut().zip(in_scratch) {
        statistics::record(&mut stage.runner.unit, &code, plan, in_scratch)?;
    }
    Ok(code)
}

/// PAL wants both stages in a whole pipeline.
fn add_empty_fragment_shader(
    vertex: &Unit<'_>,
    module: Module<'_>,
    around: &Plan,
) -> Result<Option<metadata::Part>> {
    let (stage, specialization) = (Stage::Fragment, &Specialization::new());
    let graphics = Some(Interface { stage, ..Interface::default() });
    let mut unit = Unit::new(vertex.options);
    unit.reflection = Reflection { graphics, workgroup_size: [1; 3], ..Reflection::default() };
    let shader = Shader { spirv: &[], entry_point: None, stage, specialization };
    let mut plan = Plan::new(&unit, &around.settings, &shader, Some(&around.layout))?;
    let body = module.add_function("empty", module.void().function(&[], false));
    Builder::at_end(body.append_block()).ret(None);
    lower_calls(&mut unit, body, &mut plan)?;
    Ok(plan.part)
}

impl<'a, 'c> Lowering<'a, 'c> {
    /// Replaces the calls that only vertex and fragment shaders make. Needs all others lowered.
    pub fn lower_stage(&mut self, function: Function<'c>) -> Result<Registers> {
        let Some(interface) = &self.reflection.graphics else { return Ok(Registers::default()) };
        match interface.stage {
            Stage::Vertex => self.vertex_stage(function, interface),
            _ => self.fragment_stage(function, interface),
        }
    }

    fn state(&self) -> &'a GraphicsState {
        &self.plan.around.state
    }

    fn view_index(&mut self) -> Value<'c> {
        if self.state().multiview {
            self.inputs.read(self.b, Input::ViewIndex)
        } else {
            self.b.u32(0)
        }
    }

    /// The descriptor at a dword of the global table.
    fn driver_buffer(&mut self, dword: u32) -> Value<'c> {
        let prologue = self.inputs.prologue();
        self.inputs.buffer_in(&prologue, Input::GlobalTable, u64::from(dword) * 4)
    }

    fn lacks(&self, built_in: spirv::BuiltIn) -> Error {
        Error::unsupported(format!("the built-in {built_in:?} on {}", self.plan.gpu))
    }
}
