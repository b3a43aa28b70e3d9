//! Statements and control flow.

use super::{COUNTERS, DATA, Generator, PATTERNS, UNIFORMS};
use crate::fuzz::program::{
    Action, Block, Case, Class, Expression, RESULT, Scalar, Statement, WORD,
};
use spirv::{BuiltIn, Op};

/// What encloses a statement.
#[derive(Clone, Copy)]
pub struct Surroundings {
    loops: usize,
    can_break: bool,
    pub is_entry_point: bool,
    /// Whether the whole workgroup should be here.
    is_uniform: bool,
}

impl Surroundings {
    pub const ENTRY_POINT: Self =
        Self { loops: 0, can_break: false, is_entry_point: true, is_uniform: true };
    pub const FUNCTION: Self = Self { is_entry_point: false, ..Self::ENTRY_POINT };

    /// Whether the whole workgroup is here, and a return ends the invocation.
    pub fn is_whole_entry_point(self) -> bool {
        self.is_entry_point && self.is_uniform
    }

    pub fn under(self, is_uniform: bool) -> Self {
        Self { is_uniform: self.is_uniform && is_uniform, ..self }
    }
}

impl Generator {
    pub(super) fn statement(
        &mut self,
        action: Action,
        operands: impl Into<Vec<Expression>>,
        blocks: impl Into<Vec<Block>>,
    ) -> Statement {
        self.last_id += 1;
        Statement { id: self.last_id, action, operands: operands.into(), blocks: blocks.into() }
    }

    pub(super) fn assign(&mut self, variable: usize, value: Expression) -> Statement {
        self.statement(Action::Assign(variable), [value], [])
    }

    pub(super) fn mix_into_result(&mut self, value: Expression) -> Statement {
        let sum = self.variable(RESULT).by(Op::IMul, 3_u32).with(Op::IAdd, self.cast(value, WORD));
        self.assign(RESULT, sum)
    }

    /// Up to `most` statements, and at least one. Barriers come in pairs.
    pub(super) fn block(&mut self, around: Surroundings, most: u32) -> Block {
        let (mut block, was_sharing) = (Block::new(), self.is_sharing);
        let was_uniform = std::mem::replace(&mut self.is_uniform_here, around.is_uniform);
        for _ in 0..most {
            self.budget = self.budget.saturating_sub(1);
            self.add_statement(&mut block, around);
            if self.budget == 0 {
                break;
            }
        }
        self.is_uniform_here = was_uniform;
        if self.is_sharing != was_sharing {
            block.push(self.barrier());
        }
        block
    }

    fn short_block(&mut self, around: Surroundings) -> Block {
        let most = self.random.u32(1..5);
        self.block(around, most)
    }

    fn add_statement(&mut self, block: &mut Block, around: Surroundings) {
        if let Some(statements) = self.fragment_idiom(around).or_else(|| self.idiom(around)) {
            return block.extend(statements);
        }
        let can_nest = self.budget > 0;
        let statement = match self.random.u32(..26) {
            0..4 if can_nest => self.branch(around),
            4..8 if can_nest && around.loops < COUNTERS.len() => {
                return block.extend(self.repetition(around));
            }
            8 if can_nest => self.switch(around),
            9..11 if around.can_break || !around.is_entry_point || self.percent(20) => {
                self.exit(around)
            }
            11..13 if !self.program.functions.is_empty() => self.call(),
            13..17 if self.features.barriers && around.is_uniform => {
                return block.extend(self.exchange());
            }
            17..19 if self.features.atomics => self.atomic(),
            19..22 => self.store(),
            22 => self.guarded_statement(),
            23 if self.features.subgroups => self.meeting(),
            _ => self.assignment(),
        };
        block.push(statement);
    }

    fn barrier(&mut self) -> Statement {
        self.is_sharing = !self.is_sharing;
        self.statement(Action::Barrier, [], [])
    }

    /// A barrier between a shared store and a load of what others stored, or the reverse.
    pub(super) fn exchange(&mut self) -> [Statement; 3] {
        let memory = self.choose_memory(|this, at| this.memory(at).class == Class::Workgroup);
        let access = |this: &mut Self| {
            if !this.is_sharing {
                return this.store_to(memory);
            }
            let loaded = this.load_from(memory, 0);
            this.mix_into_result(loaded)
        };
        [access(self), self.barrier(), access(self)]
    }

    /// Mostly keeps a trace of the old value, so that earlier mistakes stay visible.
    fn assignment(&mut self) -> Statement {
        let roles = [
            UNIFORMS,
            PATTERNS,
            PATTERNS,
            RESULT..RESULT + 1,
            RESULT..RESULT + 1,
            DATA,
            DATA,
            DATA,
        ];
        let role = self.random.usize(..roles.len());
        let variable = self.random.usize(roles[role].clone());
        let (old, depth) = (self.variable(variable), self.random.u32(1..4));
        let ty = old.ty;
        let value = if PATTERNS.contains(&variable) && self.percent(50) {
            old.with(Op::IAdd, self.uniform(0))
        } else if !matches!(ty.scalar, Scalar::Int(_)) || self.percent(20) {
            self.value_for(variable, depth)
        } else if !UNIFORMS.contains(&variable) && self.percent(15) {
            let loads = self.neighbouring_loads().into_iter();
            loads.fold(old, |sum, load| sum.by(Op::IMul, 3_u32).with(Op::IAdd, self.cast(load, ty)))
        } else {
            old.by(Op::IMul, self.pick(&[1, 1, 3, 5_u32]))
                .with(Op::IAdd, self.value_for(variable, depth))
        };
        self.assign(variable, value)
    }

    /// A condition that holds for one invocation of each workgroup.
    pub(super) fn one_invocation(&mut self) -> Expression {
        let chosen = Expression::word(self.random.u32(..self.program.invocations()));
        Expression::built_in(BuiltIn::LocalInvocationIndex, None).compare(Op::IEqual, chosen)
    }

    /// A statement that would be wrong for the invocations that its condition leaves out.
    fn guarded_statement(&mut self) -> Statement {
        let (condition, inner) = if self.random.bool() {
            (self.one_invocation(), self.lone_store())
        } else {
            let divisor = self.expression(WORD, 0).by(Op::BitwiseAnd, 3_u32);
            let quotient = self
                .expression(WORD, 1)
                .with(self.pick(&[Op::UDiv, Op::SDiv, Op::UMod]), divisor.clone());
            let sum = self.variable(RESULT).with(Op::IAdd, quotient);
            (divisor.compare(Op::INotEqual, Expression::word(0)), self.assign(RESULT, sum))
        };
        self.statement(Action::If, [condition], [vec![inner], Block::new()])
    }

    fn prefers_uniform(&mut self, around: Surroundings) -> bool {
        let needs_all = self.features.barriers || self.program.fragment.is_some();
        self.percent(if needs_all && around.is_uniform { 60 } else { 25 })
    }

    fn condition_for(&mut self, is_uniform: bool) -> Expression {
        let depth = self.random.u32(..3);
        if is_uniform { self.uniform_condition() } else { self.condition(depth) }
    }

    fn branch(&mut self, around: Surroundings) -> Statement {
        let is_uniform = self.prefers_uniform(around);
        let (condition, inside) = (self.condition_for(is_uniform), around.under(is_uniform));
        let then = self.short_block(inside);
        let otherwise = if self.random.bool() { self.short_block(inside) } else { Block::new() };
        self.statement(Action::If, [condition], [then, otherwise])
    }

    fn exit(&mut self, around: Surroundings) -> Statement {
        let action = match self.random.u32(..7) {
            0..3 if around.loops > 0 => Action::Continue,
            0..6 if around.can_break => Action::Break,
            _ => Action::Return,
        };
        let is_uniform = self.prefers_uniform(around);
        let condition = self.condition_for(is_uniform);
        let was_uniform = std::mem::replace(&mut self.is_uniform_here, false);
        let mut block = Block::from_iter(self.random.bool().then(|| self.assignment()));
        if self.features.subgroups && self.percent(60) {
            block.push(self.meeting());
        }
        if around.is_entry_point && matches!(action, Action::Return) {
            block.extend(self.save_variables().into_iter().take(2));
        }
        block.push(self.statement(action, [], []));
        self.is_uniform_here = was_uniform;
        self.statement(Action::If, [condition], [block, Block::new()])
    }

    /// A statement whose result shows which invocations run it together.
    fn meeting(&mut self) -> Statement {
        let seen = self.subgroup_operation(WORD, 0);
        self.mix_into_result(seen)
    }

    /// The first value of a counter, and the loop that it counts.
    fn repetition(&mut self, around: Surroundings) -> [Statement; 2] {
        let (counter, is_uniform) = (COUNTERS.start + around.loops, self.prefers_uniform(around));
        let invocations = self.program.invocations();
        let (first, step, limit) = match self.random.u32(if is_uniform { 0..2 } else { 1..5 }) {
            0 => (self.small_uniform().by(Op::IAdd, 2_u32), u32::MAX, Expression::word(1)),
            1 => (
                Expression::word(0),
                self.pick(&[1, 1, 2]),
                self.small_uniform().by(Op::IAdd, 1_u32),
            ),
            2 => {
                let first = Expression::built_in(BuiltIn::LocalInvocationIndex, None);
                (
                    first,
                    invocations,
                    self.small_uniform().by(Op::IAdd, self.random.u32(..3 * invocations)),
                )
            }
            3 => (self.pattern(1).by(Op::BitwiseAnd, 3_u32), 1, self.small_uniform()),
            _ => (
                Expression::word(0),
                1,
                self.expression(WORD, 1).by(Op::UMod, self.random.u32(2..7)),
            ),
        };
        let comparison = if step == u32::MAX { Op::SGreaterThanEqual } else { Op::ULessThan };
        let mut condition = self.variable(counter).compare(comparison, limit);
        let inside =
            Surroundings { loops: around.loops + 1, can_break: true, ..around.under(is_uniform) };
        let mut body = self.short_block(inside);
        body.extend(self.features.halves.then(|| self.packed_assignment()));
        if self.percent(20) {
            let always = Expression::word(0).compare(Op::IEqual, Expression::word(0));
            body.insert(0, self.break_unless(std::mem::replace(&mut condition, always)));
        }
        let advance = vec![self.assign(counter, self.variable(counter).by(Op::IAdd, step))];
        let action = Action::Loop { tests_first: self.percent(70) };
        [self.assign(counter, first), self.statement(action, [condition], [body, advance])]
    }

    /// Stands for a loop's own test, so that a `break` can be its only way out.
    fn break_unless(&mut self, condition: Expression) -> Statement {
        let mut leaving = Block::from_iter(self.features.subgroups.then(|| self.meeting()));
        leaving.push(self.statement(Action::Break, [], []));
        self.statement(Action::If, [condition], [Block::new(), leaving])
    }

    fn switch(&mut self, around: Surroundings) -> Statement {
        let is_uniform = self.prefers_uniform(around);
        let selector = if is_uniform { self.uniform(1) } else { self.expression(WORD, 1) };
        let mut labels = [None, Some(0), Some(1), Some(2), Some(3), Some(4)];
        self.random.shuffle(&mut labels);
        let cases: Vec<_> = (labels[..self.random.usize(1..5)].iter())
            .map(|&label| Case { label, falls_through: self.percent(30) })
            .collect();
        let inside = Surroundings { can_break: true, ..around.under(is_uniform) };
        let blocks: Vec<_> = cases.iter().map(|_| self.block(inside, 2)).collect();
        self.statement(Action::Switch(cases), [selector.by(Op::UMod, 5_u32)], blocks)
    }

    pub(super) fn call(&mut self) -> Statement {
        let function = self.random.usize(..self.program.functions.len());
        let callee = &self.program.functions[function];
        let (by_value, mut references) = (callee.by_value.clone(), callee.by_reference.clone());
        // No two pointers may alias, so the arguments are the same variables in another order.
        if let [first, .., last] = &mut references[..]
            && self.program.variables[*first] == self.program.variables[*last]
            && self.random.bool()
        {
            std::mem::swap(first, last);
        }
        let values: Vec<_> =
            by_value.into_iter().map(|variable| self.value_for(variable, 0)).collect();
        let result = self.pick(&[RESULT, RESULT, PATTERNS.start]);
        self.statement(Action::Call { function, references, result }, values, [])
    }
}
