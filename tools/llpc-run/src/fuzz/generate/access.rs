//! Loads, stores and atomics that seldom race.

use super::Generator;
use super::float::small_whole;
use super::memory::{INPUT_LENGTH, Role, WORDS};
use crate::fuzz::program::{
    Access, Action, Class, Expression, Field, Memory, Operation, RESULT, Statement, Type, Usage,
    WORD,
};
use spirv::Op;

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

impl Generator {
    /// The index of an element that this invocation may write, or may read while others write.
    pub(super) fn safe_index(&mut self, memory: usize, depth: u32) -> Expression {
        let Some(owner) = &self.owners[memory] else {
            let length = self.memory(memory).length;
            let may_stray = self.program.is_robust(self.memory(memory));
            // With constant indices alone, private records become plain values.
            if self.roles[memory] == Role::Record && length < 4 && self.percent(75) {
                return Expression::word(self.random.u32(..length as u32));
            }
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
    pub(super) fn accesses(&self, memory: usize) -> Vec<(Access, Type)> {
        let fields = self.memory(memory).fields.iter().enumerate();
        fields
            .filter_map(|(field, Field { ty, .. })| Some((Access::new(memory, field), (*ty)?)))
            .collect()
    }

    fn holds_counters(&self, memory: usize) -> bool {
        self.roles[memory] == Role::Counters
    }

    /// Whether others' elements of a memory are being read, so that none may be written.
    fn is_shared_now(&self, memory: usize) -> bool {
        self.is_sharing && self.memory(memory).class == Class::Workgroup
    }

    pub(super) fn is_writable_now(&self, memory: usize) -> bool {
        let is_private = self.memory(memory).class.is_private();
        is_private || (self.owners[memory].is_some() && !self.is_shared_now(memory))
    }

    /// A field, a column or a component, with the access's operands.
    fn part(
        &mut self,
        memory: usize,
        index: Expression,
        usage: Usage,
    ) -> (Access, Type, Vec<Expression>) {
        let (access, mut ty) = self.pick(&self.accesses(memory));
        let mut operands = vec![index];
        if let Some(matrix) = self.program.field(access).matrix {
            operands.push(self.index(matrix.columns as u32, 0));
        }
        if ty.length > 1 && self.roles[memory] != Role::Texels && self.percent(30) {
            operands.push(self.index(ty.length as u32, 0));
            ty.length = 1;
        }
        (self.through_any_view(access, usage), ty, operands)
    }

    pub(super) fn uniform_load(&mut self, depth: u32) -> Expression {
        let index = self.uniform(depth);
        let index = self.confine(index, self.memory(WORDS).length as u32);
        Expression::new(WORD, Operation::Load(Access::new(WORDS, 0)), [index])
    }

    /// A load of whatever type it finds.
    pub(super) fn load(&mut self, depth: u32) -> Expression {
        let memory = self.choose_memory(|this, memory| !this.holds_counters(memory));
        self.load_from(memory, depth)
    }

    /// The index of an element that no other invocation is writing.
    pub(super) fn readable_index(&mut self, memory: usize, depth: u32) -> Expression {
        let Memory { class, length, .. } = *self.memory(memory);
        match class {
            _ if self.is_shared_now(memory) => self.index(length as u32, depth),
            Class::Output { coherent: true } if self.is_sharing => {
                let neighbour = self.random.u32(1..4);
                self.safe_index(memory, depth).by(Op::BitwiseXor, neighbour)
            }
            _ => self.safe_index(memory, depth),
        }
    }

    pub(super) fn load_from(&mut self, memory: usize, depth: u32) -> Expression {
        let index = self.readable_index(memory, depth);
        self.load_element(memory, index)
    }

    pub(super) fn load_element(&mut self, memory: usize, index: Expression) -> Expression {
        let (access, ty, operands) = self.part(memory, index, Usage::Read);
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
        let memory = self.choose_memory(|this, at| {
            let Memory { class, length, .. } = *this.memory(at);
            class == Class::Input
                && this.roles[at] == Role::General
                && length >= this.memory(WORDS).length
        });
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
        let memory = self.choose_memory(Self::is_writable_now);
        self.store_to(memory)
    }

    pub(super) fn store_to(&mut self, memory: usize) -> Statement {
        let index = self.safe_index(memory, 1);
        self.store_element(memory, index)
    }

    fn store_element(&mut self, memory: usize, index: Expression) -> Statement {
        let (access, ty, mut operands) = self.part(memory, index, Usage::Write);
        let depth = if ty.is_float() { self.random.u32(..4) } else { 2 };
        let value = self.expression(ty, depth);
        let value = match self.program.field(access).matrix {
            Some(_) => small_whole(value).with(Op::FAdd, Expression::number(ty, 0.25)),
            None => self.storable(value),
        };
        operands.insert(0, value);
        self.statement(Action::Store(access), operands, [])
    }

    /// A store to an element that is uniform, which only one invocation should reach.
    pub(super) fn lone_store(&mut self) -> Statement {
        let memory = self.choose_memory(|this, memory| this.owners[memory].is_some());
        let index = match self.memory(memory).class {
            Class::Workgroup => Expression::word(0),
            _ => self.first_of_workgroup(),
        };
        self.store_element(memory, index)
    }

    pub(super) fn atomic(&mut self) -> Statement {
        let can_be_atomic =
            |(_, ty): &(Access, Type)| ty.length == 1 && ty.bits() >= 32 && !ty.is_float();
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
}
