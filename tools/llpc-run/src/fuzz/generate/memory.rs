//! A program's arrays, what each is for, and how those inside the shader begin and end.

use super::float::away_from_zero;
use super::index::EDGES;
use super::layout::Member;
use super::ownership::Ownership;
use super::{COUNTERS, DATA, Generator, PATTERNS, UNIFORMS};
use crate::fuzz::program::{
    Action, Block, Class, Contents, Memory, PUSH_CONSTANTS, RESULT, Scalar, Type, WORD,
};
use spirv::Op;

/// An input that is a plain array of words.
pub const WORDS: usize = 1;
/// The output that gets the entry point's variables.
const RESULTS: usize = 2;

pub const PUSHED_WORDS: u32 = 8;
/// The first pushed words are small, and the rest lie at an edge.
pub const SMALL_PUSHED_WORDS: u32 = 5;

pub const INPUT_LENGTH: u32 = 2048;
/// The length of inputs whose contents a script lists, and of images.
pub const SHORT_INPUT: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    General,
    Results,
    /// Only atomics touch it.
    Counters,
    /// Each element is a lock and the sum that it protects.
    Locks,
    /// It has the same fields as every other record.
    Record,
    Texels,
    /// A function's large array, most of which is never written.
    Scratch,
}

/// A variable's type as memory can hold it.
fn stored_type(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { ty.of(WORD.scalar) } else { ty }
}

pub fn saved_variables() -> impl Iterator<Item = usize> {
    [RESULT, UNIFORMS.start, PATTERNS.start, COUNTERS.start].into_iter().chain(DATA)
}

impl Generator {
    pub(super) fn add_memories(&mut self) {
        self.add_array(Class::PushConstants, Role::General, &[WORD.into()], PUSHED_WORDS, None);
        let words = (0..PUSHED_WORDS).map(|index| match index {
            ..SMALL_PUSHED_WORDS => self.pick(&[0, 1, 1, 1, 2, 3, 4, 5, 8]),
            _ => self.pick(EDGES),
        });
        self.program.memories[PUSH_CONSTANTS].contents = Contents::Listed(words.collect());
        // A short input makes robust access matter.
        let length = if self.program.robust { 16 * self.random.u32(1..8) } else { INPUT_LENGTH };
        self.add_array(Class::Input, Role::General, &[WORD.into()], length, None);
        let saved: Vec<_> =
            saved_variables().map(|at| stored_type(self.program.variables[at]).into()).collect();
        self.add_owned(Class::Output { coherent: false }, Role::Results, &saved, 1);
        self.add_general_memories(length);
        self.add_special_memories();
        (0..self.roles.len()).for_each(|memory| self.add_views(memory));
    }

    fn add_general_memories(&mut self, input_length: u32) {
        let coherent = self.features.barriers && self.percent(30);
        let mut classes = vec![Class::Input, Class::Output { coherent }];
        classes.extend(self.percent(25).then_some(Class::Uniform));
        let count = if self.features.records { 1 } else { 2 };
        classes.extend([Class::Workgroup].repeat(count).iter().filter(|_| self.features.barriers));
        classes
            .extend([Class::Private].repeat(count).iter().filter(|_| self.features.private_arrays));
        for class in classes {
            let members: Vec<Member> =
                (0..self.pick(&[1, 1, 2, 3])).map(|_| self.value_type().into()).collect();
            let (short, few) = (self.random.u32(2..10), self.random.u32(1..4));
            let has_floats = members.iter().any(|member| member.ty.is_float());
            let (role, length) =
                (Role::General, if has_floats { SHORT_INPUT } else { input_length });
            match class {
                Class::Input => self.add_array(class, role, &members, length, None),
                Class::Uniform | Class::Private => {
                    self.add_array(class, role, &members, short, None)
                }
                Class::Workgroup => {
                    self.add_owned(class, role, &members[..members.len().min(2)], few.min(2))
                }
                _ => self.add_owned(class, role, &members, few),
            };
        }
    }

    fn add_special_memories(&mut self) {
        let coherent = Class::Output { coherent: true };
        if self.features.atomics {
            let wide = WORD.of(self.integer_type().scalar);
            let types = [WORD, WORD, if wide.bits() == 64 { wide } else { WORD }];
            self.add_array(coherent, Role::Counters, &types.map(Member::from), 16, None);
        }
        if self.features.locks {
            let memory = self.add_array(coherent, Role::Locks, &[WORD.into(); 2], 4, None);
            self.program.memories[memory].contents = Contents::Series { first: 0, step: 0 };
        }
        if self.features.records {
            self.add_records();
        }
        if self.features.images {
            self.add_images();
        }
        if self.features.large_locals {
            for function in 0..=self.helpers {
                let length = self.pick(&[40, 256, 1024]);
                self.add_array(Class::Local(function), Role::Scratch, &[WORD.into()], length, None);
            }
        }
    }

    /// Gives the new memory's index. It has no views yet.
    pub(super) fn add_array(
        &mut self,
        class: Class,
        role: Role,
        members: &[Member],
        length: u32,
        owner: Option<Ownership>,
    ) -> usize {
        let (fields, stride) = self.lay_out(members, role);
        let contents =
            Contents::Series { first: self.random.u32(..), step: self.random.u32(..) | 1 };
        let length = length as usize;
        let mut memory =
            Memory { class, fields, stride, length, contents, views: Vec::new(), image: None };
        if class.is_external()
            && role != Role::Results
            && members.iter().any(|member| member.ty.is_float())
        {
            memory.contents = self.contents_with_floats(&memory);
        }
        self.program.memories.push(memory);
        self.roles.push(role);
        self.owners.push(owner);
        self.roles.len() - 1
    }

    /// The memories that the function being made can name.
    fn memories_in_reach(&self) -> impl Iterator<Item = usize> {
        (WORDS..self.roles.len()).filter(|&at| match self.memory(at).class {
            Class::Local(function) => function == self.program.functions.len(),
            _ => true,
        })
    }

    /// The one memory that has this role.
    pub(super) fn memory_for(&self, role: Role) -> usize {
        self.memories_in_reach().find(|&at| self.roles[at] == role).expect("its feature adds one")
    }

    /// Any memory that suits, of those that are open to all statements.
    pub(super) fn choose_memory(&mut self, suits: impl Fn(&Self, usize) -> bool) -> usize {
        let is_open =
            |at: usize| !matches!(self.roles[at], Role::Results | Role::Locks | Role::Scratch);
        let suitable: Vec<_> =
            self.memories_in_reach().filter(|&at| is_open(at) && suits(self, at)).collect();
        self.pick(&suitable)
    }

    /// Gives every element of workgroup memory a value, but for records.
    pub(super) fn set_shared_memory(&mut self) -> Block {
        let mut block = Block::new();
        for memory in 0..self.owners.len() {
            if self.memory(memory).class != Class::Workgroup || self.roles[memory] == Role::Record {
                continue;
            }
            for index in self.own_elements(memory) {
                for (access, ty) in self.accesses(memory) {
                    let value = self.invocation_id().by(Op::IAdd, self.random.u32(..));
                    let operands = [self.cast(value, ty), index.clone()];
                    block.push(self.statement(Action::Store(access), operands, []));
                }
            }
        }
        block
    }

    /// Stores the variables where the host sees them.
    pub(super) fn save_variables(&mut self) -> Block {
        if self.program.fragment.is_some() {
            return self.export_variables();
        }
        let saved = self.accesses(RESULTS).into_iter().zip(saved_variables());
        let save = |((access, ty), variable)| {
            let value = self.cast(self.variable(variable), ty);
            let value = if value.ty.is_float() { away_from_zero(value) } else { value };
            let operands = [value, self.safe_index(RESULTS, 0)];
            self.statement(Action::Store(access), operands, [])
        };
        saved.map(save).collect()
    }
}
