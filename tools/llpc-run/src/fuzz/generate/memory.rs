//! A program's arrays, their layouts, and accesses that seldom race.

use super::index::EDGES;
use super::{COUNTERS, DATA, Generator, PATTERNS, UNIFORMS};
use crate::fuzz::program::{
    Access, Action, Block, Class, Contents, Expression, Field, Memory, Operation, RESULT, Scalar,
    Statement, Type, WORD,
};
use spirv::{BuiltIn, Op};

pub const PUSH_CONSTANTS: usize = 0;
/// An input that is a plain array of words.
const WORDS: usize = 1;
/// The output that gets the entry point's variables.
const RESULTS: usize = 2;

pub const PUSHED_WORDS: u32 = 8;
/// The first pushed words are small, and the rest lie at an edge.
pub const SMALL_PUSHED_WORDS: u32 = 5;

const INPUT_LENGTH: u32 = 2048;

const ATOMICS: &[Op] = &[
    Op::AtomicIAdd,
    Op::AtomicIAdd,
    Op::AtomicISub,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicXor,
    Op::AtomicUMin,
    Op::AtomicUMax,
    Op::AtomicSMin,
    Op::AtomicSMax,
    Op::AtomicExchange,
];

/// Gives each invocation some elements of its own: `first`, and more at steps of `step`.
#[derive(Clone)]
pub struct Ownership {
    first: Expression,
    step: u32,
    elements: u32,
}

/// A variable's type as memory can hold it.
fn stored_type(ty: Type) -> Type {
    if matches!(ty.scalar, Scalar::Int(_)) { ty } else { ty.of(WORD.scalar) }
}

fn saved_variables() -> impl Iterator<Item = usize> {
    [RESULT, UNIFORMS.start, PATTERNS.start, COUNTERS.start].into_iter().chain(DATA)
}

impl Generator {
    pub(super) fn add_memories(&mut self) {
        self.add_array(Class::PushConstants, &[WORD], PUSHED_WORDS, None);
        let words = (0..PUSHED_WORDS).map(|index| match index {
            ..SMALL_PUSHED_WORDS => self.pick(&[0, 1, 1, 1, 2, 3, 4, 5, 8]),
            _ => self.pick(EDGES),
        });
        self.program.memories[PUSH_CONSTANTS].contents = Contents::Listed(words.collect());
        // A short input makes robust access matter.
        let length = if self.program.robust { 16 * self.random.u32(1..8) } else { INPUT_LENGTH };
        self.add_array(Class::Input, &[WORD], length, None);
        let saved: Vec<_> =
            saved_variables().map(|at| stored_type(self.program.variables[at])).collect();
        self.add_owned(Class::Output { coherent: false }, &saved, 1);

        let coherent = self.features.barriers && self.percent(30);
        let mut classes = vec![Class::Input, Class::Output { coherent }];
        classes.extend(self.percent(25).then_some(Class::Uniform));
        classes.extend([Class::Workgroup; 2].iter().filter(|_| self.features.barriers));
        classes.extend([Class::Private; 2].iter().filter(|_| self.features.private_arrays));
        for class in classes {
            let types: Vec<_> =
                (0..self.pick(&[1, 1, 2, 3])).map(|_| self.integer_type()).collect();
            let (short, few) = (self.random.u32(2..10), self.random.u32(1..4));
            match class {
                Class::Input => self.add_array(class, &types, length, None),
                Class::Uniform | Class::Private => self.add_array(class, &types, short, None),
                Class::Workgroup => self.add_owned(class, &types[..types.len().min(2)], few.min(2)),
                _ => self.add_owned(class, &types, few),
            }
        }
        if self.features.atomics {
            let wide = WORD.of(self.integer_type().scalar);
            let types = [WORD, WORD, if wide.bits() == 64 { wide } else { WORD }];
            self.add_array(Class::Output { coherent: true }, &types, 16, None);
        }
    }

    fn add_array(&mut self, class: Class, types: &[Type], length: u32, owner: Option<Ownership>) {
        // Atomics count on the order of their fields.
        let is_plain =
            types == [WORD] || (class == Class::Output { coherent: true } && owner.is_none());
        let is_scalar_layout = self.random.bool();
        let (mut fields, mut end, mut largest) = (Vec::new(), 0_usize, 1);
        for &ty in types {
            let components = if is_scalar_layout { 1 } else { ty.length.next_power_of_two() };
            let alignment = ty.component_size() * components;
            let gap = if types.len() > 1 && self.percent(15) { alignment } else { 0 };
            let offset = end.next_multiple_of(alignment) + gap;
            fields.extend((!is_plain && self.percent(12)).then_some(Field { ty: None, offset }));
            fields.push(Field { ty: Some(ty), offset });
            end = offset + ty.component_size() * ty.length;
            largest = largest.max(alignment);
        }
        fields.extend((!is_plain && self.percent(8)).then_some(Field { ty: None, offset: end }));
        let gap = if !is_plain && self.percent(15) { largest } else { 0 };
        let contents =
            Contents::Series { first: self.random.u32(..), step: self.random.u32(..) | 1 };
        let stride = end.next_multiple_of(largest) + gap;
        self.program.memories.push(Memory {
            class,
            fields,
            stride,
            length: length as usize,
            contents,
        });
        self.owners.push(owner);
    }

    /// Adds an array in which each invocation has `elements` of its own.
    fn add_owned(&mut self, class: Class, types: &[Type], elements: u32) {
        let (id, count) = match class {
            Class::Workgroup => (self.local_id(), self.program.invocations()),
            _ => (
                self.global_id(),
                self.program.invocations() * self.program.groups.iter().product::<u32>(),
            ),
        };
        let id = self.permute(id, count);
        let owner = match self.random.bool() {
            true => Ownership { first: id.by(Op::IMul, elements), step: 1, elements },
            false => Ownership { first: id, step: count, elements },
        };
        let mut length = count * elements;
        if class != Class::Workgroup {
            let overhang = if self.program.robust { self.random.u32(..=length / 3) } else { 0 };
            length = (length - overhang).next_multiple_of(16);
        }
        self.add_array(class, types, length, Some(owner));
    }

    /// Numbers the points of `extent` row by row.
    fn flatten(name: BuiltIn, extent: [u32; 3]) -> Expression {
        let axis = |axis| Expression::built_in(name, Some(axis));
        let (rows, planes) = (extent[0], extent[0] * extent[1]);
        [(1, rows), (2, planes)]
            .into_iter()
            .filter(|&(at, _)| extent[at as usize] > 1)
            .fold(axis(0), |sum, (at, step)| sum.with(Op::IAdd, axis(at).by(Op::IMul, step)))
    }

    fn local_id(&mut self) -> Expression {
        match self.random.bool() {
            true => Expression::built_in(BuiltIn::LocalInvocationIndex, None),
            false => Self::flatten(BuiltIn::LocalInvocationId, self.program.workgroup),
        }
    }

    fn global_id(&mut self) -> Expression {
        let (workgroup, groups) = (self.program.workgroup, self.program.groups);
        if self.random.bool() {
            let extent = [0, 1, 2].map(|axis| workgroup[axis] * groups[axis]);
            return Self::flatten(BuiltIn::GlobalInvocationId, extent);
        }
        let first =
            Self::flatten(BuiltIn::WorkgroupId, groups).by(Op::IMul, self.program.invocations());
        first.with(Op::IAdd, self.local_id())
    }

    /// Reverses, rotates, swaps or transposes the numbers below `count`, or leaves them.
    fn permute(&mut self, id: Expression, count: u32) -> Expression {
        let run = 1 << self.random.u32(..=count.trailing_zeros());
        match self.random.u32(..8) {
            0 => Expression::word(count - 1).with(Op::ISub, id),
            1 => id.by(Op::IAdd, self.random.u32(..count)).by(Op::UMod, count),
            2 => id.by(Op::BitwiseXor, self.random.u32(..run)),
            3 => {
                let row = id.clone().by(Op::UMod, run).by(Op::IMul, count / run);
                row.with(Op::IAdd, id.by(Op::UDiv, run))
            }
            _ => id,
        }
    }

    fn own_element(&self, memory: usize, which: Expression) -> Option<Expression> {
        let Ownership { first, step, .. } = self.owners[memory].clone()?;
        Some(first.with(Op::IAdd, which.by(Op::IMul, step)))
    }

    /// The index of an element that this invocation may write, or may read while others write.
    fn safe_index(&mut self, memory: usize, depth: u32) -> Expression {
        let Some(owner) = &self.owners[memory] else {
            let Memory { class, length, .. } = *self.memory(memory);
            let may_stray = self.program.robust && class.is_storage_buffer();
            return match may_stray && self.percent(20) {
                true => self.small_pattern(1).by(Op::ISub, self.random.u32(1..9)),
                false => self.index(if may_stray { INPUT_LENGTH } else { length as u32 }, depth),
            };
        };
        let elements = owner.elements;
        let which = match self.percent(70) {
            true => Expression::word(self.random.u32(..elements)),
            false => self.index(elements, 0),
        };
        self.own_element(memory, which.clone()).unwrap_or(which)
    }

    /// The fields of a memory that hold a value.
    fn accesses(&self, memory: usize) -> Vec<(Access, Type)> {
        let fields = self.memory(memory).fields.iter().enumerate();
        fields
            .filter_map(|(field, Field { ty, .. })| Some((Access { memory, field }, (*ty)?)))
            .collect()
    }

    pub(super) fn choose_memory(&mut self, suits: impl Fn(&Self, usize) -> bool) -> usize {
        let others = (WORDS..self.owners.len()).filter(|&memory| memory != RESULTS);
        let suitable: Vec<_> = others.filter(|&memory| suits(self, memory)).collect();
        self.pick(&suitable)
    }

    fn holds_counters(&self, memory: usize) -> bool {
        matches!(self.memory(memory).class, Class::Output { .. }) && self.owners[memory].is_none()
    }

    /// Whether others' elements of a memory are being read, so that none may be written.
    fn is_shared_now(&self, memory: usize) -> bool {
        self.is_sharing && self.memory(memory).class == Class::Workgroup
    }

    /// A field or one of its components, with the access's operands.
    fn part(&mut self, memory: usize, index: Expression) -> (Access, Type, Vec<Expression>) {
        let (access, ty) = self.pick(&self.accesses(memory));
        if ty.length > 1 && self.percent(30) {
            return (access, ty.with_length(1), vec![index, self.index(ty.length as u32, 0)]);
        }
        (access, ty, vec![index])
    }

    pub(super) fn uniform_load(&mut self, depth: u32) -> Expression {
        let index = self.uniform(depth);
        let index = self.confine(index, self.memory(WORDS).length as u32);
        Expression::new(WORD, Operation::Load(Access { memory: WORDS, field: 0 }), [index])
    }

    /// A load of whatever type it finds.
    pub(super) fn load(&mut self, depth: u32) -> Expression {
        let memory = self.choose_memory(|this, memory| !this.holds_counters(memory));
        self.load_from(memory, depth)
    }

    pub(super) fn load_from(&mut self, memory: usize, depth: u32) -> Expression {
        let Memory { class, length, .. } = *self.memory(memory);
        let index = match class {
            _ if self.is_shared_now(memory) => self.index(length as u32, depth),
            Class::Output { coherent: true } if self.is_sharing => {
                let neighbour = self.random.u32(1..4);
                self.safe_index(memory, depth).by(Op::BitwiseXor, neighbour)
            }
            _ => self.safe_index(memory, depth),
        };
        let (access, ty, operands) = self.part(memory, index);
        let is_unshared = self.owners[memory].is_none();
        let whole = is_unshared && operands.len() == 1 && self.percent(20);
        Expression::new(
            ty,
            if whole { Operation::LoadWhole(access) } else { Operation::Load(access) },
            operands,
        )
    }

    /// Loads of neighbouring elements or fields, which a compiler may merge.
    pub(super) fn neighbouring_loads(&mut self) -> Vec<Expression> {
        let memory = self.choose_memory(|this, memory| this.memory(memory).class == Class::Input);
        let (accesses, count) = (self.accesses(memory), self.random.u32(2..5));
        let first = self.small_pattern(1).by(Op::IMul, self.pick(&[1, count, count, count + 1]));
        let load = |_| {
            let (access, ty) = self.pick(&accesses);
            let index = first.clone().by(Op::IAdd, self.random.u32(..count));
            Expression::new(ty, Operation::Load(access), [index])
        };
        (0..count).map(load).collect()
    }

    pub(super) fn store(&mut self) -> Statement {
        let memory = self.choose_memory(|this, memory| {
            let is_private = this.memory(memory).class == Class::Private;
            is_private || (this.owners[memory].is_some() && !this.is_shared_now(memory))
        });
        self.store_to(memory)
    }

    pub(super) fn store_to(&mut self, memory: usize) -> Statement {
        let index = self.safe_index(memory, 1);
        let (access, ty, mut operands) = self.part(memory, index);
        operands.insert(0, self.expression(ty, 2));
        self.statement(Action::Store(access), operands, [])
    }

    /// A store to an element that is uniform, which only one invocation should reach.
    pub(super) fn lone_store(&mut self) -> Statement {
        let memory = self.choose_memory(|this, memory| this.owners[memory].is_some());
        let (access, ty) = self.pick(&self.accesses(memory));
        let index = match self.memory(memory).class {
            Class::Workgroup => Expression::word(0),
            _ => Self::flatten(BuiltIn::WorkgroupId, self.program.groups)
                .by(Op::IMul, self.program.invocations()),
        };
        let operands = [self.expression(ty, 1), index];
        self.statement(Action::Store(access), operands, [])
    }

    pub(super) fn atomic(&mut self) -> Statement {
        let can_be_atomic = |(_, ty): &(Access, Type)| ty.length == 1 && ty.bits() >= 32;
        let memory = self.choose_memory(|this, memory| {
            matches!(this.memory(memory).class, Class::Output { .. } | Class::Workgroup)
                && this.accesses(memory).iter().any(can_be_atomic)
        });
        let (is_contended, length) =
            (self.holds_counters(memory) || self.percent(30), self.memory(memory).length);
        let index =
            if is_contended { self.index(length as u32, 1) } else { self.safe_index(memory, 1) };
        if self.holds_counters(memory) && self.percent(30) {
            return self.statement(Action::Ticket(memory), [index], []);
        }
        let fields: Vec<_> = self.accesses(memory).into_iter().filter(can_be_atomic).collect();
        let (access, ty) = self.pick(&fields);
        let result = (!is_contended && ty == WORD).then_some(RESULT);
        let (action, value) =
            (Action::Atomic(access, self.pick(ATOMICS), result), self.expression(ty, 1));
        self.statement(action, [value, index], [])
    }

    /// Gives every element of workgroup memory a value.
    pub(super) fn set_shared_memory(&mut self) -> Block {
        let mut block = Block::new();
        for memory in 0..self.owners.len() {
            let is_shared = self.memory(memory).class == Class::Workgroup;
            let elements = self.owners[memory]
                .as_ref()
                .filter(|_| is_shared)
                .map_or(0, |owner| owner.elements);
            for which in 0..elements {
                for (access, ty) in self.accesses(memory) {
                    let value = self.invocation_id().by(Op::IAdd, self.random.u32(..));
                    let value = self.cast(value, ty);
                    let index = self.own_element(memory, Expression::word(which));
                    block.push(self.statement(
                        Action::Store(access),
                        Vec::from_iter([value].into_iter().chain(index)),
                        [],
                    ));
                }
            }
        }
        block
    }

    /// Stores the variables where the host sees them.
    pub(super) fn save_variables(&mut self) -> Block {
        let saved = self.accesses(RESULTS).into_iter().zip(saved_variables());
        let save = |((access, ty), variable)| {
            let value = self.cast(self.variable(variable), ty);
            let operands = [value, self.safe_index(RESULTS, 0)];
            self.statement(Action::Store(access), operands, [])
        };
        saved.map(save).collect()
    }
}
