//! Pipelines of a vertex and a fragment shader.

use super::{ComputePipeline, lowered};
use crate::backend::{Lowered, Stages, Target};
use crate::ir::Program;
use crate::model::{
    Compiled, GraphicsState, Options, ResourceLayout, Shader, Specialization, Stage,
};
use crate::{Error, Result, stack};
use serde::{Deserialize, Serialize};

/// Everything that decides the code of a graphics pipeline, or of one of its stages alone.
#[derive(Debug, Clone, Serialize)]
pub struct GraphicsPipeline<'a> {
    /// The vertex shader.
    pub vertex: Option<GraphicsShader<'a>>,
    /// The fragment shader.
    pub fragment: Option<GraphicsShader<'a>>,
    /// What stands around them.
    pub state: GraphicsState,
    /// Where an AMD driver puts descriptors. `None` lays them out
    /// [automatically](ResourceLayout::automatic_for).
    pub layout: Option<ResourceLayout>,
    /// The machine to compile for: an AMD GPU under PAL, or SPIR-V.
    pub target: Target,
    /// Choices that apply to every target.
    pub options: Options,
}

/// One shader of a [`GraphicsPipeline`].
#[derive(Debug, Clone, Serialize)]
pub struct GraphicsShader<'a> {
    /// The SPIR-V module, in either byte order.
    pub spirv: &'a [u8],
    /// The entry point's name. `None` takes the module's first of the stage.
    pub entry_point: Option<&'a str>,
    /// Values for specialization constants.
    pub specialization: Specialization,
    /// The pipeline's machine with other settings, such as a wave size, for this stage.
    pub target: Option<Target>,
    /// Replaces the pipeline's options for this stage. Both must emit the same form.
    pub options: Option<Options>,
}

/// A compiled graphics pipeline.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CompiledGraphics {
    /// The code of both stages, for an AMD GPU. It is empty for SPIR-V, where each stage has its own.
    pub code: Vec<u8>,
    /// The vertex shader's reflection and statistics.
    pub vertex: Option<Compiled>,
    /// Those of the fragment shader.
    pub fragment: Option<Compiled>,
}

impl CompiledGraphics {
    /// The stages that it has, in the order that they run.
    pub fn stages(&self) -> impl Iterator<Item = &Compiled> {
        self.vertex.iter().chain(&self.fragment)
    }
}

impl<'a> GraphicsShader<'a> {
    /// Describes the first entry point of `spirv` that is of the stage.
    pub fn new(spirv: &'a [u8]) -> Self {
        let specialization = Specialization::new();
        Self { spirv, entry_point: None, specialization, target: None, options: None }
    }
}

/// Takes all but the layout, which the stages share.
impl<'a> From<ComputePipeline<'a>> for GraphicsShader<'a> {
    fn from(alone: ComputePipeline<'a>) -> Self {
        let ComputePipeline { spirv, entry_point, specialization, target, options, .. } = alone;
        Self { spirv, entry_point, specialization, target: Some(target), options: Some(options) }
    }
}

impl<'s> GraphicsPipeline<'s> {
    /// A pipeline with no shaders yet, and the default state and options.
    pub fn new(target: Target) -> Self {
        let (state, options) = Default::default();
        Self { vertex: None, fragment: None, state, layout: None, target, options }
    }

    /// Joins shaders that are each described as if alone. The first gives the pipeline its target and
    /// options. If both have a layout, it must be the same.
    pub fn of_stages(
        vertex: Option<ComputePipeline<'s>>,
        fragment: Option<ComputePipeline<'s>>,
        state: GraphicsState,
    ) -> Result<Self> {
        let first = vertex.as_ref().or(fragment.as_ref()).ok_or_else(no_shader)?;
        let mut layouts = vertex.iter().chain(&fragment).filter_map(|stage| stage.layout.clone());
        let layout = layouts.next();
        if layouts.any(|other| Some(other) != layout) {
            return Err(Error::Pipeline("the stages have different layouts".into()));
        }
        let (target, options) = (first.target.clone(), first.options.clone());
        let (vertex, fragment) = (vertex.map(Into::into), fragment.map(Into::into));
        Ok(Self { vertex, fragment, state, layout, target, options })
    }

    /// Reads and lowers one stage, in the LLVM context of `first`.
    fn lower<'a>(
        &'a self,
        source: &'a GraphicsShader<'a>,
        stage: Stage,
        first: &Program,
    ) -> Result<Lowered<'a>> {
        let GraphicsShader { spirv, entry_point, ref specialization, .. } = *source;
        let shader = Shader { spirv, entry_point, stage, specialization };
        let target = source.target.as_ref().unwrap_or(&self.target);
        let options = source.options.as_ref().unwrap_or(&self.options);
        if !target.is_same_machine(&self.target) || options.emit != self.options.emit {
            let fault =
                format!("the {stage} shader's machine or form of code is not the pipeline's");
            return Err(Error::Pipeline(fault));
        }
        target.check_stage(stage)?;
        let runner = lowered(first.sibling(), &shader, target, options, self.state.multiview);
        let is_one_of_two = self.vertex.is_some() && self.fragment.is_some();
        let runner =
            runner.map_err(|error| if is_one_of_two { error.in_stage(stage) } else { error })?;
        Ok(Lowered { runner, shader, target, code: Vec::new() })
    }
}

fn no_shader() -> Error {
    Error::Pipeline("the pipeline has no shader".into())
}

/// Compiles one graphics pipeline. Safe to call from many threads at once.
pub fn compile_graphics(pipeline: &GraphicsPipeline<'_>) -> Result<CompiledGraphics> {
    let GraphicsPipeline { vertex, fragment, state, layout, target, .. } = pipeline;
    let largest =
        vertex.iter().chain(fragment).map(|shader| shader.spirv).max_by_key(|it| it.len());
    let largest = largest.ok_or_else(no_shader)?;
    stack::compile_on_own(largest, || {
        let first = Program::new();
        first.discard_names();
        let vertex =
            vertex.as_ref().map(|it| pipeline.lower(it, Stage::Vertex, &first)).transpose()?;
        let fragment =
            fragment.as_ref().map(|it| pipeline.lower(it, Stage::Fragment, &first)).transpose()?;
        let mut stages = Stages { vertex, fragment, state, layout: layout.as_ref() };
        let code = target.generate_graphics(&mut stages)?;
        let finish = |stage: Lowered<'_>| stage.runner.finish(stage.code, None);
        let (vertex, fragment) = (stages.vertex.map(finish), stages.fragment.map(finish));
        Ok(CompiledGraphics { code, vertex, fragment })
    })
}
