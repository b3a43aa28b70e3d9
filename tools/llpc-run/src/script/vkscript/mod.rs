//! The VkScript parser.
//!
//! VkScript declares nothing: a buffer exists once it is mentioned, and is as large as its furthest
//! write. So sizes are settled at the end, and every write is a command.

mod graphics;

use super::lines::{Lines, Result};
use super::{
    Binding, Budget, Check, ClearValues, Command, DataType, Descriptor, Dispatch, Expectation,
    Graphics, Language, Pipeline, Relation, Scalar, Script, Shader, Stage, Step, Tolerance,
};
use ash::vk::{self, DescriptorType as Kind, ShaderStageFlags};

const STAGES: &[(&str, ShaderStageFlags)] = &[
    ("compute", ShaderStageFlags::COMPUTE),
    ("vertex", ShaderStageFlags::VERTEX),
    ("fragment", ShaderStageFlags::FRAGMENT),
];

fn stage_named(name: &str) -> Option<ShaderStageFlags> {
    STAGES.iter().find(|(known, _)| *known == name).map(|(_, stage)| *stage)
}

const VECTOR_PREFIXES: &[(&str, &str)] = &[
    ("", "float"),
    ("d", "double"),
    ("f16", "float16"),
    ("i", "int"),
    ("u", "uint"),
    ("i8", "int8"),
    ("u8", "uint8"),
    ("i16", "int16"),
    ("u16", "uint16"),
    ("i64", "int64"),
    ("u64", "uint64"),
];

/// Reads a GLSL type such as `uint8_t`, `ivec2` or `dmat3x2`.
fn data_type_named(name: &str) -> Option<DataType> {
    let Some(shape) = name.find("vec").or(name.find("mat")) else {
        return Scalar::parse(name).map(|scalar| DataType::new(scalar, 1, 1));
    };
    let (_, scalar) = VECTOR_PREFIXES.iter().find(|(prefix, _)| *prefix == &name[..shape])?;
    DataType::of_shape(&name[shape..], Scalar::parse(scalar)?)
}

fn is_header(line: &str) -> bool {
    let line = line.trim_end();
    line.starts_with('[') && line.ends_with(']') && !line.starts_with("[[") && !line.contains('(')
}

struct Parser<'t> {
    lines: Lines<'t>,
    script: Script,
    /// The bindings so far, and every shader.
    pipeline: Pipeline,
    /// The state of the next draw.
    graphics: Graphics,
    colour_type: DataType,
    depth_type: Option<DataType>,
    indices: Option<usize>,
    clear_values: ClearValues,
    tolerances: Vec<Tolerance>,
    budget: Budget,
}

pub fn parse(text: &str) -> Result<Script> {
    let mut parser = Parser {
        lines: Lines::new(text),
        script: Script::default(),
        pipeline: Pipeline { name: "compute".into(), ..Pipeline::default() },
        graphics: Graphics::default(),
        colour_type: DataType::default_target(),
        depth_type: None,
        indices: None,
        clear_values: ClearValues::new(1.0),
        tolerances: Vec::new(),
        budget: Budget::default(),
    };
    let mut section = String::new();
    while let Some(word) = parser.lines.next_line()? {
        match section.as_str() {
            _ if word.starts_with('[') => section = parser.section(word)?,
            "[require]" => parser.requirement(word)?,
            "[test]" => parser.command(word)?,
            "[vertex data]" => {
                parser.lines.put_back(word);
                parser.vertex_row()?;
            }
            "[indices]" => {
                parser.lines.put_back(word);
                parser.index_row()?;
            }
            _ => return parser.lines.error("expected a VkScript section, or `#!amber` on line 1"),
        }
    }
    let Script { pipelines, resources, .. } = &mut parser.script;
    for binding in pipelines.iter_mut().flat_map(|pipeline| &mut pipeline.bindings) {
        for descriptor in &mut binding.descriptors {
            descriptor.range.end =
                descriptor.resource.map_or(0, |index| resources[index].bytes.len());
        }
    }
    Ok(parser.script)
}

impl Parser<'_> {
    /// Reads a section's header, and its body if that is text. Gives the header.
    fn section(&mut self, first_word: &str) -> Result<String> {
        let rest = std::iter::from_fn(|| self.lines.next_word());
        let header = std::iter::once(first_word).chain(rest).collect::<Vec<_>>().join(" ");
        match header.as_str() {
            "[require]" | "[test]" | "[vertex data]" | "[indices]" => {}
            "[comment]" => drop(self.lines.text_before(is_header)?),
            _ => self.shader(&header)?,
        }
        Ok(header)
    }

    fn shader(&mut self, header: &str) -> Result<()> {
        let (name, form) = header[1..].split_once(" shader").unwrap_or_default();
        let language = match form {
            "]" => Some(Language::Glsl),
            " spirv]" => Some(Language::Assembly),
            " spirv hex]" => Some(Language::Hex),
            _ => None,
        };
        let shader = match (stage_named(name), language) {
            (Some(ShaderStageFlags::VERTEX), _) if form == " passthrough]" => {
                Shader::passthrough(name.into())
            }
            (Some(stage), Some(language)) => {
                let text = self.lines.text_before(is_header)?;
                Shader { name: name.into(), stage, language, environment: None, text }
            }
            _ => return self.lines.error(format_args!("`{header}` is not a section that is run")),
        };
        let is_new = self.script.shaders.iter().all(|other| other.stage != shader.stage);
        self.lines.require(is_new, format_args!("there is already a {name} shader"))?;
        self.pipeline.stages.push(Stage::new(shader.stage, self.script.shaders.len(), "main"));
        self.script.shaders.push(shader);
        Ok(())
    }

    fn requirement(&mut self, name: &str) -> Result<()> {
        let lines = &mut self.lines;
        let format = |is_colour: bool| {
            move |name| {
                let suits =
                    |it: &DataType| (it.aspects() == vk::ImageAspectFlags::COLOR) == is_colour;
                DataType::of_format(name).filter(suits)
            }
        };
        match name {
            "fence_timeout" => drop(lines.count()?),
            "fbsize" | "framebuffer" | "depthstencil" if !self.graphics.colours.is_empty() => {
                return lines.error(format_args!("`{name}` must come before [test]"));
            }
            "fbsize" => self.graphics.size = lines.size()?,
            "framebuffer" => self.colour_type = lines.parsed("a colour format", format(true))?,
            "depthstencil" => {
                self.depth_type = Some(lines.parsed("a depth format", format(false))?)
            }
            _ if name.starts_with("VK_") => self.script.requirements.extensions.push(name.into()),
            _ => self.script.requirements.add_feature(name),
        }
        Ok(())
    }

    fn command(&mut self, keyword: &str) -> Result<()> {
        match keyword {
            "ssbo" => self.storage_buffer()?,
            "uniform" => self.uniform()?,
            "tolerance" => self.tolerances = self.lines.tolerances()?,
            "probe" if self.lines.accept("ssbo") => self.probe()?,
            "probe" => self.probe_colour(false)?,
            "relative" => self.lines.keyword("probe").and_then(|()| self.probe_colour(true))?,
            _ if self.lines.accept("entrypoint") => {
                let mut stages = self.pipeline.stages.iter_mut();
                match stages.find(|stage| Some(stage.kind) == stage_named(keyword)) {
                    Some(stage) => stage.entry_point = self.lines.name()?.into(),
                    None => return self.lines.error(format_args!("there is no {keyword} shader")),
                }
            }
            "compute" => self.dispatch()?,
            "clear" => self.clear()?,
            "draw" => self.draw()?,
            _ => self.state(keyword)?,
        }
        Ok(())
    }

    /// The pipeline so far, with only its shader of the stage `needed`, and any of `optional`.
    fn pipeline_of(
        &self,
        needed: ShaderStageFlags,
        optional: ShaderStageFlags,
    ) -> Result<Pipeline> {
        let mut pipeline = self.pipeline.clone();
        pipeline.stages.retain(|stage| (needed | optional).contains(stage.kind));
        pipeline.stages.sort_by_key(|stage| stage.kind);
        let is_there = pipeline.stages.first().is_some_and(|stage| stage.kind == needed);
        let name = format!("{needed:?}").to_lowercase();
        self.lines.require(is_there, format_args!("no {name} shader comes before this"))?;
        Ok(pipeline)
    }

    fn dispatch(&mut self) -> Result<()> {
        let pipeline = self.pipeline_of(ShaderStageFlags::COMPUTE, ShaderStageFlags::empty())?;
        self.budget.spend(&self.lines, pipeline.footprint())?;
        let dispatch =
            Dispatch { pipeline: self.script.pipelines.len(), groups: self.lines.groups()? };
        self.script.pipelines.push(pipeline);
        self.script.commands.push(Command::Run(Step::Dispatch(dispatch)));
        Ok(())
    }

    fn data_type(&mut self) -> Result<DataType> {
        self.lines.parsed("a type", data_type_named)
    }

    /// `SET:BINDING`, or a binding of set 0.
    fn slot(&mut self) -> Result<(u32, u32)> {
        self.lines.parsed("a binding such as 0:1", |word| {
            let (set, binding) = word.split_once(':').unwrap_or(("0", word));
            Some((set.parse().ok()?, binding.parse().ok()?))
        })
    }

    fn new_resource(&mut self, name: String) -> usize {
        self.script.add(&name, DataType::new(Scalar::Unsigned(4), 1, 1), Vec::new())
    }

    /// Takes a slot, and gives the buffer there, which is made if need be.
    fn buffer(&mut self, kind: Kind) -> Result<usize> {
        let (set, binding) = self.slot()?;
        if let Some(bound) = self.pipeline.binding(set, binding) {
            self.lines.require(bound.kind == kind, "the binding holds another kind of buffer")?;
            return Ok(bound.descriptors[0].resource.unwrap_or_default());
        }
        let resource = self.new_resource(format!("{set}:{binding}"));
        let descriptors = vec![Descriptor { resource: Some(resource), ..Descriptor::default() }];
        self.pipeline.bind(Binding { set, binding, kind, descriptors });
        Ok(resource)
    }

    fn grow(&mut self, resource: usize, size: usize) -> Result<()> {
        self.lines.require(size > 0, "a buffer cannot be empty")?;
        let bytes = &mut self.script.resources[resource].bytes;
        self.budget.spend(&self.lines, size.saturating_sub(bytes.len()))?;
        bytes.resize(size.max(bytes.len()), 0);
        Ok(())
    }

    /// Takes an offset and values.
    fn write(&mut self, resource: usize, data_type: DataType) -> Result<()> {
        let offset = self.lines.count()? as usize;
        let bytes = data_type.pack(self.lines.values(data_type.scalar)?.into_iter());
        self.grow(resource, offset + bytes.len())?;
        self.script.resources[resource].data_type = DataType::new(data_type.scalar, 1, 1);
        self.script.commands.push(Command::Write { resource, offset, bytes });
        Ok(())
    }

    fn storage_buffer(&mut self) -> Result<()> {
        let resource = self.buffer(Kind::STORAGE_BUFFER)?;
        if self.lines.accept("subdata") {
            let data_type = self.data_type()?;
            return self.write(resource, data_type);
        }
        let size = self.lines.count()?;
        self.grow(resource, size as usize)
    }

    fn uniform(&mut self) -> Result<()> {
        if self.lines.accept("ubo") {
            let (resource, data_type) = (self.buffer(Kind::UNIFORM_BUFFER)?, self.data_type()?);
            let is_matrix = data_type.columns > 1;
            return self.write(resource, if is_matrix { data_type.padded() } else { data_type });
        }
        let existing = self.pipeline.push_constants;
        let resource = existing.unwrap_or_else(|| self.new_resource("push constants".into()));
        self.pipeline.push_constants = Some(resource);
        let data_type = self.data_type()?;
        self.write(resource, data_type)
    }

    fn probe(&mut self) -> Result<()> {
        let (data_type, (set, binding)) = (self.data_type()?, self.slot()?);
        let bound = self.pipeline.binding(set, binding);
        let Some(resource) = bound.and_then(|bound| bound.descriptors[0].resource) else {
            return self.lines.error(format_args!("there is no buffer at {set}:{binding}"));
        };
        let offset = self.lines.count()? as usize;
        let relation = self
            .lines
            .choice(&[
                ("==", &Relation::Equal(Vec::new())),
                ("~=", &Relation::Equal(self.tolerances.clone())),
                ("!=", &Relation::NotEqual),
                ("<", &Relation::Less),
                ("<=", &Relation::LessOrEqual),
                (">", &Relation::Greater),
                (">=", &Relation::GreaterOrEqual),
            ])?
            .clone();
        let check = Check::parse_values(&mut self.lines, offset, data_type, relation)?;
        let line = self.lines.number;
        self.script.commands.push(Command::Expect(Expectation { line, resource, check }));
        Ok(())
    }
}
