//! One walk over the module that finds where everything is, so that later steps can look ahead.

use super::decorations::Decorations;
use super::words::{self, HEADER_WORDS, Id, Instruction};
use crate::error::{ensure, invalid};
use crate::model::Stage;
use crate::{Error, Result, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, Capability, ExecutionModel, Op};
use std::ops::Range;

/// An id, or one member of a struct type.
type Subject = (Id, Option<u32>);

/// An extended instruction set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExtendedSet {
    Glsl,
    AmdTrinaryMinMax,
    AmdExplicitVertex,
    AmdBallot,
    DebugPrintf,
    ShaderDebugInfo,
    /// Any other set that does not affect results.
    NonSemantic,
    Unknown,
}

impl ExtendedSet {
    fn named(name: &str) -> Self {
        match name {
            "GLSL.std.450" => Self::Glsl,
            "SPV_AMD_shader_trinary_minmax" => Self::AmdTrinaryMinMax,
            "SPV_AMD_shader_explicit_vertex_parameter" => Self::AmdExplicitVertex,
            "SPV_AMD_shader_ballot" => Self::AmdBallot,
            "NonSemantic.DebugPrintf" => Self::DebugPrintf,
            "NonSemantic.Shader.DebugInfo.100" => Self::ShaderDebugInfo,
            "DebugInfo" | "OpenCL.DebugInfo.100" => Self::NonSemantic,
            _ if name.starts_with("NonSemantic.") => Self::NonSemantic,
            _ => Self::Unknown,
        }
    }
}

/// A module in which every instruction decodes and every id has at most one definition.
#[derive(Default)]
pub struct Index<'a> {
    pub words: &'a [u32],
    /// Where the first function starts.
    pub declarations_end: usize,
    /// Whether any member is decorated `RowMajor`.
    pub has_row_major: bool,
    /// The position of each id's definition, or 0.
    definitions: Vec<u32>,
    capabilities: FxHashSet<u32>,
    sets: FxHashMap<Id, ExtendedSet>,
    decorations: FxHashMap<Subject, Decorations>,
    names: FxHashMap<Subject, Instruction<'a>>,
    functions: FxHashMap<Id, Range<usize>>,
    open_function: Option<Instruction<'a>>,
}

impl<'a> Index<'a> {
    /// Indexes `words`, whose header has been checked.
    pub fn new(words: &'a [u32]) -> Result<Self> {
        let definitions = vec![0; words[3] as usize];
        let mut index =
            Self { words, definitions, declarations_end: words.len(), ..Self::default() };
        let mut position = HEADER_WORDS;
        while position < words.len() {
            let step = Instruction::decode(words, position).and_then(|inst| index.add(inst));
            position = step.map_err(|error| error.at_word(position))?;
        }
        match index.open_function {
            Some(function) => Err(invalid!("a function has no end").at_word(function.position)),
            None => Ok(index),
        }
    }

    /// Records `inst`, and gives the position of the next instruction.
    fn add(&mut self, inst: Instruction<'a>) -> Result<usize> {
        if inst.id != 0 {
            let slot = self.definitions.get_mut(inst.id as usize);
            let slot = slot.ok_or_else(|| invalid!("%{} is not below the id bound", inst.id))?;
            ensure!(*slot == 0, "%{} is defined twice", inst.id);
            *slot = inst.position as u32;
        }
        match inst.op {
            Op::Capability => _ = self.capabilities.insert(inst.word(0)?),
            Op::ExtInstImport => {
                _ = self.sets.insert(inst.id, ExtendedSet::named(&inst.string(0)?))
            }
            Op::Name => _ = self.names.insert((inst.word(0)?, None), inst.skip(1)),
            Op::MemberName => {
                self.names.insert((inst.word(0)?, Some(inst.word(1)?)), inst.skip(2));
            }
            Op::Decorate | Op::MemberDecorate | Op::GroupDecorate | Op::GroupMemberDecorate => {
                self.add_decoration(inst)?;
            }
            Op::Function => {
                ensure!(self.open_function.replace(inst).is_none(), "functions may not nest");
                self.declarations_end = self.declarations_end.min(inst.position);
            }
            Op::FunctionEnd => {
                let start =
                    self.open_function.take().ok_or_else(|| invalid!("no function is open"))?;
                self.functions.insert(start.id, start.end..inst.position);
            }
            _ => return Ok(inst.end),
        }
        limits::DECLARATIONS.check(self.names.len().max(self.decorations.len()))?;
        Ok(inst.end)
    }

    fn add_decoration(&mut self, inst: Instruction<'a>) -> Result<()> {
        let first = inst.word(0)?;
        let group = self.decorations(first);
        let mut apply = |subject, decorations: Option<Decorations>| {
            if let Some(decorations) = decorations {
                self.has_row_major |= decorations.flags.contains(super::Flags::ROW_MAJOR);
                self.decorations.entry(subject).or_default().merge(decorations);
            }
        };
        match inst.op {
            Op::Decorate => apply((first, None), Decorations::parse(inst.skip(1))?),
            Op::MemberDecorate => {
                apply((first, Some(inst.word(1)?)), Decorations::parse(inst.skip(2))?);
            }
            Op::GroupDecorate => inst.rest(1).iter().for_each(|&id| apply((id, None), Some(group))),
            _ => {
                let members = inst.rest(1).chunks_exact(2);
                members.for_each(|pair| apply((pair[0], Some(pair[1])), Some(group)));
            }
        }
        Ok(())
    }

    pub fn instructions(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        words::instructions(self.words, range)
    }

    /// The instructions before the first function.
    pub fn declarations(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.instructions(HEADER_WORDS..self.declarations_end)
    }

    pub fn definition(&self, id: Id) -> Result<Instruction<'a>> {
        match self.definitions.get(id as usize) {
            Some(&position) if position != 0 => Instruction::decode(self.words, position as usize),
            _ => Err(invalid!("{} is never defined", self.describe(id))),
        }
    }

    /// Whether `id` is defined outside of functions.
    pub fn is_global(&self, id: Id) -> bool {
        let position = self.definitions.get(id as usize).map_or(0, |&position| position as usize);
        (1..self.declarations_end).contains(&position)
    }

    /// The words between a function's `OpFunction` and its `OpFunctionEnd`.
    pub fn body(&self, function: Id) -> Result<Range<usize>> {
        let body = self.functions.get(&function).cloned();
        body.ok_or_else(|| invalid!("{} is not a function", self.describe(function)))
    }

    pub fn declares(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub fn extended_set(&self, id: Id) -> Result<ExtendedSet> {
        self.sets.get(&id).copied().ok_or_else(|| invalid!("%{id} is not an instruction set"))
    }

    pub fn decorations(&self, id: Id) -> Decorations {
        self.decorations.get(&(id, None)).copied().unwrap_or_default()
    }

    pub fn member_decorations(&self, id: Id, member: u32) -> Decorations {
        self.decorations.get(&(id, Some(member))).copied().unwrap_or_default()
    }

    /// The debug name of an id or of one of its members, or nothing.
    pub fn name(&self, id: Id, member: Option<u32>) -> String {
        let name = self.names.get(&(id, member)).and_then(|inst| inst.string(0).ok());
        name.unwrap_or_default().into_owned()
    }

    /// An id as messages write it.
    pub fn describe(&self, id: Id) -> String {
        match self.name(id, None).as_str() {
            "" => format!("%{id}"),
            name => format!("%{id} ({name:.64})"),
        }
    }

    /// The text of an `OpString`.
    pub fn string(&self, id: Id) -> Result<String> {
        let inst = self.definition(id)?;
        ensure!(inst.op == Op::String, "%{id} is not a string");
        Ok(inst.string(0)?.into_owned())
    }

    /// The entry point of `stage` that is called `wanted`, or the first: its function and its name.
    pub fn entry_point(&self, stage: Stage, wanted: Option<&str>) -> Result<(Id, String)> {
        let model = stage.execution_model();
        let (mut other_stage, mut other_names) = (None, Vec::new());
        for inst in self.declarations().filter(|inst| inst.op == Op::EntryPoint) {
            let name = inst.string(2).map_err(|error| error.at_word(inst.position))?;
            if wanted.is_none_or(|wanted| wanted == name) {
                match inst.enumerant(0, ExecutionModel::from_u32)? {
                    stage if stage == model => return Ok((inst.word(1)?, name.into_owned())),
                    stage => other_stage = other_stage.or(Some(stage)),
                }
            } else if inst.word(0) == Ok(model as u32) {
                other_names.push(format!("`{:.256}`", name.escape_debug().to_string()));
            }
        }
        Err(match (other_stage, wanted) {
            (Some(ExecutionModel::Kernel), _) => Error::unsupported("an OpenCL kernel"),
            (Some(ExecutionModel::GLCompute), _) => {
                Error::Pipeline(format!("a compute shader is given as the {stage} stage"))
            }
            (Some(other @ (ExecutionModel::Vertex | ExecutionModel::Fragment)), _) => {
                Error::unsupported(format!("the {other:?} stage in the place of a {stage} shader"))
            }
            (Some(other), _) => Error::unsupported(format!("the {other:?} stage")),
            (None, Some(name)) => Error::Pipeline(format!(
                "no entry point is named `{name}`; the module has {}",
                if other_names.is_empty() {
                    format!("none for {stage}")
                } else {
                    other_names.join(", ")
                }
            )),
            (None, None) => Error::Pipeline("the module has no entry point".into()),
        })
    }

    /// The variables that the entry points of `function` list.
    pub fn interface(&self, function: Id) -> impl Iterator<Item = Id> {
        let entries = self
            .declarations()
            .filter(move |inst| inst.op == Op::EntryPoint && inst.word(1) == Ok(function));
        // The last byte of a string's last word is always zero.
        entries.flat_map(|inst| {
            inst.rest(2).iter().copied().skip_while(|word| word >> 24 != 0).skip(1)
        })
    }

    /// Refuses the addressing models of OpenCL.
    pub fn check_memory_model(&self) -> Result<()> {
        let model = self.declarations().find(|inst| inst.op == Op::MemoryModel);
        let model = model.ok_or_else(|| invalid!("the module has no OpMemoryModel"))?;
        match model.enumerant(0, AddressingModel::from_u32)? {
            AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64 => Ok(()),
            other => Err(Error::unsupported(format!("the {other:?} addressing model"))),
        }
    }
}
