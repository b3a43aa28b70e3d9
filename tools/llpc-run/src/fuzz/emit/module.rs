//! The global parts of a SPIR-V module, each declared when it is first needed.

use crate::fuzz::program::{Class, Memory, Program, Scalar, Type, WORD};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass, Word};
use std::collections::{BTreeMap, HashMap};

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

pub fn storage_class(class: Class) -> StorageClass {
    match class {
        Class::PushConstants => StorageClass::PushConstant,
        Class::Uniform => StorageClass::Uniform,
        Class::Input | Class::Output { .. } => StorageClass::StorageBuffer,
        Class::Workgroup => StorageClass::Workgroup,
        Class::Private => StorageClass::Private,
    }
}

/// The ids of a [`Memory`].
#[derive(Clone, Copy)]
pub struct Array {
    pub variable: Word,
    pub element_type: Word,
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
    /// The memories that the code uses, by their index, which is also their binding.
    pub arrays: BTreeMap<usize, Array>,
}

impl Module {
    pub fn id(&mut self) -> Word {
        self.ids += 1;
        EXTENDED + self.ids
    }

    fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Word {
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

    fn decorate(&mut self, id: Word, decoration: Decoration, operands: &[Word]) {
        self.decorations.push(Op::Decorate, &[&[id, decoration as Word], operands]);
    }

    fn decorate_member(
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
            Scalar::Float => self.intern(Op::TypeFloat, None, &[32]),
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
            Scalar::Float => (Op::Constant, vec![(value as i32 as f32).to_bits()]),
            Scalar::Int(64) => (Op::Constant, vec![value as Word, (value >> 32) as Word]),
            Scalar::Int(_) => (Op::Constant, vec![value as Word]),
        };
        let ty = self.type_of(ty);
        self.intern(op, Some(ty), &operands)
    }

    pub fn word(&mut self, value: Word) -> Word {
        self.constant(WORD, value.into())
    }

    fn variable(&mut self, class: StorageClass, ty: Word) -> Word {
        let zeros =
            (class == StorageClass::Private).then(|| self.intern(Op::ConstantNull, Some(ty), &[]));
        let pointer = self.pointer(class, ty);
        self.declare(Op::Variable, Some(pointer), &[&[class as Word], zeros.as_slice()].concat())
    }

    pub fn built_in(&mut self, name: BuiltIn, ty: Word) -> Word {
        if !self.built_ins.contains_key(&name) {
            let variable = self.variable(StorageClass::Input, ty);
            self.decorate(variable, Decoration::BuiltIn, &[name as Word]);
            self.built_ins.insert(name, variable);
        }
        self.built_ins[&name]
    }

    pub fn array(&mut self, index: usize, memory: &Memory) -> Array {
        if !self.arrays.contains_key(&index) {
            let array = self.declare_array(index as Word, memory);
            self.arrays.insert(index, array);
        }
        self.arrays[&index]
    }

    fn element_type(&mut self, memory: &Memory) -> Word {
        let members: Vec<_> = (memory.fields.iter())
            .map(|field| match field.ty {
                Some(ty) => self.type_of(ty),
                None => self.declare(Op::TypeStruct, None, &[]),
            })
            .collect();
        if let [only] = members[..] {
            return only;
        }
        let id = self.declare(Op::TypeStruct, None, &members);
        for (member, field) in (0..).zip(&memory.fields).filter(|_| memory.class.is_external()) {
            self.decorate_member(id, member, Decoration::Offset, &[field.offset as Word]);
        }
        id
    }

    fn declare_array(&mut self, binding: Word, memory: &Memory) -> Array {
        let (class, element_type) = (memory.class, self.element_type(memory));
        let array = if class.is_storage_buffer() {
            self.declare(Op::TypeRuntimeArray, None, &[element_type])
        } else {
            let length = self.word(memory.length as Word);
            self.declare(Op::TypeArray, None, &[element_type, length])
        };
        let block = self.declare(Op::TypeStruct, None, &[array]);
        let variable = self.variable(storage_class(class), block);
        if class.is_external() {
            self.decorate(array, Decoration::ArrayStride, &[memory.stride as Word]);
            self.decorate(block, Decoration::Block, &[]);
            self.decorate_member(block, 0, Decoration::Offset, &[0]);
        }
        if class.is_external() && class != Class::PushConstants {
            self.decorate(variable, Decoration::DescriptorSet, &[0]);
            self.decorate(variable, Decoration::Binding, &[binding]);
        }
        match class {
            Class::Input => self.decorate_member(block, 0, Decoration::NonWritable, &[]),
            Class::Output { coherent: true } => {
                self.decorate_member(block, 0, Decoration::Coherent, &[])
            }
            _ => {}
        }
        Array { variable, element_type }
    }

    /// The whole module.
    pub fn assemble(&self, program: &Program, entry: Word) -> Vec<u8> {
        let mut head = Code(vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, EXTENDED + self.ids + 1, 0]);
        let more = if program.uses_subgroups { SUBGROUP_CAPABILITIES } else { &[] };
        for &capability in CAPABILITIES.iter().chain(more) {
            head.push(Op::Capability, &[&[capability as Word]]);
        }
        if program.uses_subgroups {
            head.push(Op::Extension, &[&string("SPV_KHR_maximal_reconvergence")]);
        }
        head.push(Op::ExtInstImport, &[&[EXTENDED], &string("GLSL.std.450")]);
        let model = [spirv::AddressingModel::Logical as Word, spirv::MemoryModel::GLSL450 as Word];
        head.push(Op::MemoryModel, &[&model]);
        let arrays = self.arrays.values().map(|array| array.variable);
        let interface: Vec<_> = arrays.chain(self.built_ins.values().copied()).collect();
        let stage = spirv::ExecutionModel::GLCompute as Word;
        head.push(Op::EntryPoint, &[&[stage, entry], &string("main"), &interface]);
        head.push(
            Op::ExecutionMode,
            &[&[entry, ExecutionMode::LocalSize as Word], &program.workgroup],
        );
        if program.uses_subgroups {
            head.push(
                Op::ExecutionMode,
                &[&[entry, ExecutionMode::MaximallyReconvergesKHR as Word]],
            );
        }
        let sections = [&head, &self.decorations, &self.globals, &self.functions];
        sections.iter().flat_map(|code| &code.0).flat_map(|word| word.to_le_bytes()).collect()
    }
}
