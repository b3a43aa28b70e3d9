//! The AmberScript parser, for compute pipelines.

mod commands;
mod pipeline;
mod resources;

use super::lines::{Lines, Result};
use super::{Language, Script, Shader};
use ash::vk;
use std::collections::HashMap;

const LANGUAGES: &[(&str, Language)] = &[
    ("GLSL", Language::Glsl),
    ("HLSL", Language::Hlsl),
    ("SPIRV-ASM", Language::Assembly),
    ("SPIRV-HEX", Language::Hex),
];

/// The indices of one kind of thing, by name.
struct Names<'t> {
    kind: &'static str,
    indices: HashMap<&'t str, usize>,
}

impl<'t> Names<'t> {
    fn new(kind: &'static str) -> Self {
        Self { kind, indices: HashMap::new() }
    }

    /// Takes a new name, which stands for the next index.
    fn define(&mut self, lines: &mut Lines<'t>) -> Result<String> {
        let name = lines.name()?;
        let is_new = self.indices.insert(name, self.indices.len()).is_none();
        lines.require(is_new, format_args!("there is already a {} `{name}`", self.kind))?;
        Ok(name.into())
    }

    /// Takes a known name.
    fn find(&self, lines: &mut Lines<'t>) -> Result<usize> {
        lines.parsed(format_args!("the name of a {}", self.kind), |name| {
            self.indices.get(name).copied()
        })
    }
}

struct Parser<'t> {
    lines: Lines<'t>,
    script: Script,
    samplers: Vec<vk::SamplerCreateInfo<'static>>,
    shader_names: Names<'t>,
    resource_names: Names<'t>,
    sampler_names: Names<'t>,
    pipeline_names: Names<'t>,
    budget: super::Budget,
}

pub fn parse(text: &str) -> Result<Script> {
    let mut parser = Parser {
        lines: Lines::new(text),
        script: Script::default(),
        samplers: Vec::new(),
        shader_names: Names::new("shader"),
        resource_names: Names::new("buffer"),
        sampler_names: Names::new("sampler"),
        pipeline_names: Names::new("pipeline"),
        budget: super::Budget::default(),
    };
    while let Some(keyword) = parser.lines.next_line()? {
        parser.statement(keyword)?;
    }
    Ok(parser.script)
}

impl Parser<'_> {
    fn statement(&mut self, keyword: &str) -> Result<()> {
        let requirements = &mut self.script.requirements;
        match keyword {
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" => requirements.add_feature(self.lines.name()?),
            "DEVICE_EXTENSION" => requirements.extensions.push(self.lines.name()?.into()),
            // Those that compute shaders depend on are part of Vulkan 1.1.
            "INSTANCE_EXTENSION" => drop(self.lines.name()?),
            // The only setting is a time limit, and the runner has its own.
            "SET" => {
                self.lines.keyword("ENGINE_DATA")?;
                self.lines.count_after("fence_timeout_ms")?;
            }
            "SHADER" => self.shader()?,
            "BUFFER" => self.buffer()?,
            "IMAGE" => self.image()?,
            "SAMPLER" => self.sampler()?,
            "PIPELINE" => self.pipeline()?,
            "DERIVE_PIPELINE" => self.derived_pipeline()?,
            _ => {
                let command =
                    if keyword == "REPEAT" { self.repeat() } else { self.command(keyword) };
                self.script.commands.push(command?);
            }
        }
        Ok(())
    }

    /// Takes the stage of a shader or the type of a pipeline.
    fn compute_stage(&mut self) -> Result<()> {
        let stage = self.lines.name()?;
        self.lines.require(stage == "compute", format_args!("only compute is run, not `{stage}`"))
    }

    fn shader(&mut self) -> Result<()> {
        self.compute_stage()?;
        let lines = &mut self.lines;
        let name = self.shader_names.define(lines)?;
        let language = lines.choice(LANGUAGES)?;
        let environment = lines.accept("TARGET_ENV").then(|| lines.name()).transpose()?;
        let text = lines.text_before(|line| line.split_whitespace().next() == Some("END"))?;
        lines.next_in_block()?;
        let environment = environment.map(String::from);
        self.script.shaders.push(Shader { name, language, environment, text });
        Ok(())
    }
}
