//! The AmberScript parser.

mod commands;
mod graphics;
mod pipeline;
mod resources;
mod structs;

use super::lines::{Lines, Result};
use super::{ClearValues, Language, Script, Shader};
use ash::vk;
use std::collections::{HashMap, HashSet};

const LANGUAGES: &[(&str, Language)] = &[
    ("GLSL", Language::Glsl),
    ("HLSL", Language::Hlsl),
    ("SPIRV-ASM", Language::Assembly),
    ("SPIRV-HEX", Language::Hex),
];

const STAGES: &[(&str, vk::ShaderStageFlags)] = &[
    ("compute", vk::ShaderStageFlags::COMPUTE),
    ("vertex", vk::ShaderStageFlags::VERTEX),
    ("fragment", vk::ShaderStageFlags::FRAGMENT),
    ("multi", vk::ShaderStageFlags::ALL),
];

/// What stands for 1.0 in a colour.
const UNIT: f64 = 255.0;

/// The indices of one kind of thing, by name.
struct Names<'t> {
    kind: &'static str,
    indices: HashMap<&'t str, usize>,
}

impl<'t> Names<'t> {
    fn new(kind: &'static str) -> Self {
        Self { kind, indices: HashMap::new() }
    }

    /// Takes a new name, which stands for `index`.
    fn define(&mut self, lines: &mut Lines<'t>, index: usize) -> Result<String> {
        let name = lines.name()?;
        let is_new = self.indices.insert(name, index).is_none();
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
    virtual_files: HashMap<&'t str, String>,
    /// Each struct in the std430 and the std140 layout.
    structs: HashMap<&'t str, [structs::Layout; 2]>,
    /// The resources that hold structs.
    struct_buffers: HashMap<usize, structs::Layout>,
    /// The images that were declared with no size.
    unsized_images: HashSet<usize>,
    /// The images that a pipeline or a copy has given their size.
    sized_targets: HashSet<usize>,
    /// What the pipeline that is being read resolves into.
    resolves: Vec<usize>,
    /// The index buffer of each pipeline that has one.
    indices: HashMap<usize, usize>,
    clear_values: HashMap<usize, ClearValues>,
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
        virtual_files: HashMap::new(),
        structs: HashMap::new(),
        struct_buffers: HashMap::new(),
        unsized_images: HashSet::new(),
        sized_targets: HashSet::new(),
        resolves: Vec::new(),
        indices: HashMap::new(),
        clear_values: HashMap::new(),
    };
    while let Some(keyword) = parser.lines.next_line()? {
        parser.statement(keyword)?;
    }
    parser.check_sizes()?;
    Ok(parser.script)
}

impl Parser<'_> {
    fn statement(&mut self, keyword: &str) -> Result<()> {
        let requirements = &mut self.script.requirements;
        match keyword {
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" => requirements.add_feature(self.lines.name()?),
            "DEVICE_EXTENSION" => requirements.extensions.push(self.lines.name()?.into()),
            // Those that shaders depend on are part of Vulkan 1.1.
            "INSTANCE_EXTENSION" => drop(self.lines.name()?),
            // The only setting is a time limit, and the runner has its own.
            "SET" => {
                self.lines.keyword("ENGINE_DATA")?;
                self.lines.count_after("fence_timeout_ms")?;
            }
            "SHADER" => self.shader()?,
            "VIRTUAL_FILE" => {
                let path = self.lines.name()?.trim_matches('"');
                let text = self.text_block()?;
                let is_new = self.virtual_files.insert(path, text).is_none();
                self.lines.require(is_new, format_args!("there is already a file `{path}`"))?;
            }
            "STRUCT" => self.structure()?,
            "BUFFER" => self.buffer()?,
            "IMAGE" => self.image()?,
            "SAMPLER" => self.sampler()?,
            "PIPELINE" => self.pipeline()?,
            "DERIVE_PIPELINE" => self.derived_pipeline()?,
            "REPEAT" => {
                let command = self.repeat()?;
                self.script.commands.push(command);
            }
            _ => {
                let command = self.command(keyword)?;
                self.script.commands.extend(command);
            }
        }
        Ok(())
    }

    /// Takes the lines before the next `END` as they are.
    fn text_block(&mut self) -> Result<String> {
        let text = self.lines.text_before(|line| line.split_whitespace().next() == Some("END"))?;
        self.lines.next_in_block().map(|_| text)
    }

    fn shader(&mut self) -> Result<()> {
        let lines = &mut self.lines;
        let stage = lines.choice(STAGES)?;
        let name = self.shader_names.define(lines, self.script.shaders.len())?;
        if stage == vk::ShaderStageFlags::VERTEX && lines.accept("PASSTHROUGH") {
            self.script.shaders.push(Shader::passthrough(name));
            return Ok(());
        }
        let language = lines.choice(LANGUAGES)?;
        let is_spirv = matches!(language, Language::Assembly | Language::Hex);
        lines.require(is_spirv || stage != vk::ShaderStageFlags::ALL, "`multi` needs SPIR-V")?;
        let environment = lines.accept("TARGET_ENV").then(|| lines.name()).transpose()?;
        let text = if lines.accept("VIRTUAL_FILE") {
            let find = |path: &str| self.virtual_files.get(path.trim_matches('"')).cloned();
            let text = lines.parsed("the path of a VIRTUAL_FILE", find)?;
            self.budget.spend(lines, text.len()).map(|()| text)?
        } else {
            self.text_block()?
        };
        let environment = environment.map(String::from);
        self.script.shaders.push(Shader { name, stage, language, environment, text });
        Ok(())
    }

    /// A pipeline may size a target after another has bound it, or after a command has named it.
    fn check_sizes(&mut self) -> Result<()> {
        let Script { pipelines, resources, .. } = &mut self.script;
        let bindings = pipelines.iter_mut().flat_map(|pipeline| &mut pipeline.bindings);
        for descriptor in bindings.flat_map(|binding| &mut binding.descriptors) {
            let Some(index) = descriptor.resource else { continue };
            let super::Resource { name, bytes, .. } = &resources[index];
            if descriptor.range.end == usize::MAX {
                descriptor.range.end = bytes.len();
            }
            let fits = !descriptor.range.is_empty() && descriptor.range.end <= bytes.len();
            self.lines.require(fits, format_args!("`{name}` does not have the bound range"))?;
        }
        Ok(())
    }
}
