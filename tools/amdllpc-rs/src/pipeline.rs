//! A pipeline of either kind, so that the rest of the tool sees only a list of stages.

use crate::load::{Loaded, Sources};
use llpc::{Compiled, ComputePipeline, Emit, GraphicsPipeline, GraphicsState, Stage, Stop};
use std::path::{Path, PathBuf};

/// Each shader is described as if it were alone.
#[derive(Clone)]
pub struct Pipeline<'a> {
    pub shaders: Vec<(Stage, ComputePipeline<'a>)>,
    graphics: Option<&'a GraphicsState>,
    stop: Stop,
}

/// What a [`Pipeline`] compiles to.
#[derive(Clone)]
pub struct Product {
    /// The code of all stages together, unless each has its own.
    joint_code: Vec<u8>,
    pub stages: Vec<Compiled>,
}

/// The contents of one output file, with their stage if there is a file for each.
pub type Piece = (Option<Stage>, Vec<u8>);

impl<'a> Pipeline<'a> {
    pub fn new(
        sources: &'a Sources,
        stop: Stop,
        describe: impl Fn(&'a Loaded) -> ComputePipeline<'a>,
    ) -> Self {
        let shaders = sources.shaders.iter().map(|shader| (shader.stage, describe(shader)));
        Self { shaders: shaders.collect(), graphics: sources.graphics.as_ref(), stop }
    }

    pub fn first(&self) -> &ComputePipeline<'a> {
        &self.shaders[0].1
    }

    pub fn compile(&self) -> llpc::Result<Product> {
        let Some(pipeline) = self.as_graphics()? else {
            return Ok(Product {
                joint_code: Vec::new(),
                stages: vec![llpc::compile_until(self.first(), &self.stop)?],
            });
        };
        let compiled = llpc::compile_graphics_until(&pipeline, &self.stop)?;
        let stages = compiled.vertex.into_iter().chain(compiled.fragment).collect();
        Ok(Product { joint_code: compiled.code, stages })
    }

    /// What it gave, or else what it gives in another form.
    pub fn in_form(&self, emit: Emit, own: &Product) -> llpc::Result<Product> {
        if self.first().options.emit == emit {
            return Ok(own.clone());
        }
        let mut pipeline = self.clone();
        pipeline.shaders.iter_mut().for_each(|(_, shader)| shader.options.emit = emit);
        pipeline.compile()
    }

    pub fn dump(&self, folder: &Path) -> llpc::Result<PathBuf> {
        self.as_graphics()?.map_or_else(|| self.first().dump(folder), |it| it.dump(folder))
    }

    fn as_graphics(&self) -> llpc::Result<Option<GraphicsPipeline<'a>>> {
        let shader = |wanted| {
            self.shaders.iter().find(|(stage, _)| *stage == wanted).map(|(_, own)| own.clone())
        };
        let join = |state| {
            GraphicsPipeline::of_stages(shader(Stage::Vertex), shader(Stage::Fragment), state)
        };
        self.graphics.cloned().map(join).transpose()
    }
}

impl Product {
    pub fn code(&self) -> Vec<Piece> {
        match self.joint_code.is_empty() {
            true => self.for_each_stage(|stage| Some(stage.code.clone())).unwrap_or_default(),
            false => vec![(None, self.joint_code.clone())],
        }
    }

    /// A piece for each stage that has `contents`, unless none has.
    pub fn for_each_stage(
        &self,
        contents: impl Fn(&Compiled) -> Option<Vec<u8>>,
    ) -> Option<Vec<Piece>> {
        let piece = |stage: &Compiled| {
            Some(((self.stages.len() > 1).then(|| stage.reflection.stage()), contents(stage)?))
        };
        let pieces: Vec<_> = self.stages.iter().filter_map(piece).collect();
        (!pieces.is_empty()).then_some(pieces)
    }

    /// The code as one text.
    pub fn text(&self) -> String {
        self.code().iter().map(|(_, code)| String::from_utf8_lossy(code)).collect()
    }
}
