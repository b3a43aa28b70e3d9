//! The VkScript parser, for compute shaders.
//!
//! VkScript declares nothing: a buffer exists once it is mentioned, and is as large as its furthest
//! write. So sizes are settled at the end, and every write is a command.

use super::lines::{Lines, Result};
use super::{
    Binding, Budget, Check, Command, DataType, Descriptor, Dispatch, Expectation, Language,
    Pipeline, Relation, Resource, Scalar, Script, Shader, Tolerance,
};
use ash::vk::DescriptorType as Kind;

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
    /// What the next `compute` command runs.
    pipeline: Pipeline,
    tolerances: Vec<Tolerance>,
    budget: Budget,
}

pub fn parse(text: &str) -> Result<Script> {
    let mut parser = Parser {
        lines: Lines::new(text),
        script: Script::default(),
        pipeline: Pipeline {
            name: "compute".into(),
            entry_point: "main".into(),
            ..Pipeline::default()
        },
        tolerances: Vec::new(),
        budget: Budget::default(),
    };
    let mut section = String::new();
    while let Some(word) = parser.lines.next_line()? {
        match section.as_str() {
            _ if word.starts_with('[') => section = parser.section(word)?,
            "[require]" => parser.requirement(word)?,
            "[test]" => parser.command(word)?,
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
        let language = match header.as_str() {
            "[require]" | "[test]" => return Ok(header),
            "[comment]" => return self.lines.text_before(is_header).map(|_| header),
            "[compute shader]" => Language::Glsl,
            "[compute shader spirv]" => Language::Assembly,
            "[compute shader spirv hex]" => Language::Hex,
            _ => return self.lines.error(format_args!("only compute is run, not `{header}`")),
        };
        self.lines.require(self.script.shaders.is_empty(), "there is already a compute shader")?;
        let text = self.lines.text_before(is_header)?;
        self.script.shaders.push(Shader {
            name: "compute".into(),
            language,
            environment: None,
            text,
        });
        Ok(header)
    }

    fn requirement(&mut self, name: &str) -> Result<()> {
        match name {
            "fence_timeout" => drop(self.lines.count()?),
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
            "probe" => self.probe()?,
            "compute" if self.lines.accept("entrypoint") => {
                self.pipeline.entry_point = self.lines.name()?.into();
            }
            "compute" => self.dispatch()?,
            _ => return self.lines.error(format_args!("`{keyword}` is not a compute command")),
        }
        Ok(())
    }

    fn dispatch(&mut self) -> Result<()> {
        self.lines
            .require(!self.script.shaders.is_empty(), "no compute shader comes before this")?;
        self.budget.spend(&self.lines, self.pipeline.footprint())?;
        let dispatch =
            Dispatch { pipeline: self.script.pipelines.len(), groups: self.lines.groups()? };
        self.script.pipelines.push(self.pipeline.clone());
        self.script.commands.push(Command::Run(dispatch));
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
        let data_type = DataType::new(Scalar::Unsigned(4), 1, 1);
        self.script.resources.push(Resource { name, data_type, bytes: Vec::new(), image: None });
        self.script.resources.len() - 1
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
        self.lines.keyword("ssbo")?;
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
