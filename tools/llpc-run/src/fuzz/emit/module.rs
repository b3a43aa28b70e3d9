//! The global parts of a SPIR-V module, each declared when it is first needed.

use crate::fuzz::program::{Path, Scalar, Type, WORD};
use spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, Word,
};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const VERSION_1_5: Word = 0x0001_0500;

/// The id of the imported GLSL.std.450 instructions.
pub const EXTENDED: Word = 1;

const CAPABILITIES: &[Capability] = &[
    Capability::Shader,
    Capability::Int8,
    Capability::Int16,
    Capability::Int64,
    Capability::Int64Atomics,
    Capability::UniformAndStorageBuffer8BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
];

const SUBGROUP_CAPABILITIES: &[Capability] = &[
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformBallot,
    Capability::GroupNonUniformArithmetic,
    Capability::GroupNonUniformShuffle,
    Capability::GroupNonUniformClustered,
];

/// A run of instructions.
#[derive(Default)]
pub struct Code(pub Vec<Word>);

impl Code {
    pub fn push(&mut self, op: Op, parts: &[&[Word]]) {
        let length = 1 + parts.iter().map(|part| part.len() as Word).sum::<Word>();
        self.0.push(length << 16 | op as Word);
        self.0.extend(parts.iter().copied().flatten());
    }
}

fn string(text: &str) -> Vec<Word> {
    bytemuck::pod_collect_to_vec(&[text.as_bytes(), &[0]].concat())
}

#[derive(Default)]
pub struct Module {
    ids: Word,
    decorations: Code,
    globals: Code,
    pub functions: Code,
    /// Types and constants by their opcode, result type and operands.
    known: HashMap<(Op, Option<Word>, Vec<Word>), Word>,
    built_ins: BTreeMap<BuiltIn, Word>,
    /// Those that not every module has.
    pub capabilities: BTreeSet<Capability>,
    pub extensions: BTreeSet<&'static str>,
    /// Inputs and outputs, by their location and component.
    pub located: BTreeMap<(StorageClass, [Word; 2]), Word>,
    pub float_widths: BTreeSet<u32>,
    /// By the index of a memory.
    pub element_types: BTreeMap<usize, Word>,
    pub view_types: BTreeMap<Path, Word>,
    /// The global variables of the views that the code uses.
    pub resources: BTreeMap<Path, Word>,
}

impl Module {
    pub fn id(&mut self) -> Word {
        self.ids += 1;
        EXTENDED + self.ids
    }

    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Word {
        let id = self.id();
        self.globals.push(op, &[ty.as_slice(), &[id], operands]);
        id
    }

    /// Declares something that must be declared only once.
    pub fn intern(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Word {
        let key = (op, ty, operands.to_vec());
        let id = self.known.get(&key).copied().unwrap_or_else(|| self.declare(op, ty, operands));
        *self.known.entry(key).or_insert(id)
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, operands: &[Word]) {
        self.decorations.push(Op::Decorate, &[&[id, decoration as Word], operands]);
    }

    pub fn decorate_member(
        &mut self,
        id: Word,
        member: Word,
        decoration: Decoration,
        operands: &[Word],
    ) {
        self.decorations.push(Op::MemberDecorate, &[&[id, member, decoration as Word], operands]);
    }

    pub fn type_of(&mut self, ty: Type) -> Word {
        let scalar = match ty.scalar {
            Scalar::Bool => self.intern(Op::TypeBool, None, &[]),
            Scalar::Int(bits) => self.intern(Op::TypeInt, None, &[bits, 0]),
            Scalar::Float(bits) => {
                self.float_widths.insert(bits);
                self.capabilities.insert(Capability::RoundingModeRTE);
                self.capabilities.extend((bits == 16).then_some(Capability::Float16));
                self.capabilities.extend((bits == 64).then_some(Capability::Float64));
                self.intern(Op::TypeFloat, None, &[bits])
            }
        };
        match ty.length {
            1 => scalar,
            length => self.intern(Op::TypeVector, None, &[scalar, length as Word]),
        }
    }

    pub fn pointer(&mut self, class: StorageClass, target: Word) -> Word {
        self.intern(Op::TypePointer, None, &[class as Word, target])
    }

    pub fn constant(&mut self, ty: Type, value: u64) -> Word {
        let (op, operands) = match ty.scalar {
            _ if ty.length > 1 => {
                (Op::ConstantComposite, vec![self.constant(ty.with_length(1), value); ty.length])
            }
            Scalar::Bool => (if value == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, vec![]),
            _ if ty.bits() == 64 => (Op::Constant, vec![value as Word, (value >> 32) as Word]),
            _ => (Op::Constant, vec![value as Word]),
        };
        let ty = self.type_of(ty);
        self.intern(op, Some(ty), &operands)
    }

    pub fn word(&mut self, value: Word) -> Word {
        self.constant(WORD, value.into())
    }

    pub fn variable(&mut self, class: StorageClass, ty: Word) -> Word {
        let zeros =
            (class == StorageClass::Private).then(|| self.intern(Op::ConstantNull, Some(ty), &[]));
        let pointer = self.pointer(class, ty);
        self.declare(Op::Variable, Some(pointer), &[&[class as Word], zeros.as_slice()].concat())
    }

    pub fn built_in(&mut self, class: StorageClass, name: BuiltIn, ty: Word) -> Word {
        if !self.built_ins.contains_key(&name) {
            let variable = self.variable(class, ty);
            self.decorate(variable, Decoration::BuiltIn, &[name as Word]);
            self.built_ins.insert(name, variable);
        }
        self.built_ins[&name]
    }

    pub fn allow_subgroups(&mut self) {
        self.capabilities.extend(SUBGROUP_CAPABILITIES);
        self.extensions.insert("SPV_KHR_maximal_reconvergence");
    }

    /// The whole module. Each of `modes` is an execution mode with its operands.
    pub fn assemble(&self, stage: ExecutionModel, entry: Word, modes: &[Vec<Word>]) -> Vec<u8> {
        let mut head = Code(vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, EXTENDED + self.ids + 1, 0]);
        for &capability in CAPABILITIES.iter().chain(&self.capabilities) {
            head.push(Op::Capability, &[&[capability as Word]]);
        }
        for extension in &self.extensions {
            head.push(Op::Extension, &[&string(extension)]);
        }
        head.push(Op::ExtInstImport, &[&[EXTENDED], &string("GLSL.std.450")]);
        let addressing =
            match self.capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
                true => spirv::AddressingModel::PhysicalStorageBuffer64,
                false => spirv::AddressingModel::Logical,
            };
        let model = [addressing as Word, spirv::MemoryModel::GLSL450 as Word];
        head.push(Op::MemoryModel, &[&model]);
        let variables = self.resources.values().chain(self.built_ins.values());
        let interface: Vec<_> = variables.chain(self.located.values()).copied().collect();
        head.push(Op::EntryPoint, &[&[stage as Word, entry], &string("main"), &interface]);
        modes.iter().for_each(|mode| head.push(Op::ExecutionMode, &[&[entry], mode]));
        for &bits in &self.float_widths {
            head.push(Op::ExecutionMode, &[&[entry, ExecutionMode::RoundingModeRTE as Word, bits]]);
        }
        let sections = [&head, &self.decorations, &self.globals, &self.functions];
        sections.iter().flat_map(|code| &code.0).flat_map(|word| word.to_le_bytes()).collect()
    }
}
