//! One struct in several memories and layouts, with the copies between them and its matrix.

use super::Generator;
use super::float::small_whole;
use super::layout::Member;
use super::memory::{Role, SHORT_INPUT};
use crate::fuzz::program::{
    Access, Action, Block, Class, Expression, Manner, Operation, Statement, Transfer, Type, Usage,
};
use spirv::Op;

impl Generator {
    pub(super) fn add_records(&mut self) {
        let mut members: Vec<Member> =
            (0..self.pick(&[2, 2, 3])).map(|_| self.value_type().into()).collect();
        if self.features.matrices {
            let (rows, any, at) =
                (self.random.usize(2..5), self.random.usize(2..5), self.random.usize(..2));
            let ty = self.float_type().with_length(rows);
            members[at] = Member { ty, columns: self.pick(&[rows, any]) };
        }
        self.add_array(Class::Input, Role::Record, &members, SHORT_INPUT, None);
        self.add_owned(Class::Output { coherent: false }, Role::Record, &members, 2);
        if self.features.barriers {
            self.add_owned(Class::Workgroup, Role::Record, &members, 1);
        }
        let local = Class::Local(self.helpers);
        for (class, chance) in
            [(Class::Uniform, 30), (Class::Private, 40), (local, 100), (local, 60)]
        {
            if self.percent(chance) {
                let length = self.pick(&[1, 1, 2, 2, 3]);
                self.add_array(class, Role::Record, &members, length, None);
            }
        }
    }

    fn record(&mut self, suits: impl Fn(&Self, usize) -> bool) -> usize {
        self.choose_memory(|this, at| this.roles[at] == Role::Record && suits(this, at))
    }

    /// The field that is a matrix, or else the first.
    fn main_field(&mut self, memory: usize, usage: Usage) -> Access {
        let field = self.memory(memory).fields.iter().position(|field| field.matrix.is_some());
        self.through_any_view(Access::new(memory, field.unwrap_or(0)), usage)
    }

    fn column_and_row(&self, access: Access) -> [Type; 2] {
        let field = self.program.field(access);
        let column = field.ty.expect("records have no empty fields");
        [column, column.with_length(field.columns())]
    }

    pub(super) fn product(&mut self, depth: u32) -> Expression {
        let memory = self.record(|_, _| true);
        let access = self.main_field(memory, Usage::Read);
        let [column, row] = self.column_and_row(access);
        let (op, given, result) = self
            .pick(&[(Op::MatrixTimesVector, row, column), (Op::VectorTimesMatrix, column, row)]);
        let operands = [self.readable_index(memory, 0), small_whole(self.expression(given, depth))];
        Expression::new(result, Operation::Product(access, op), operands)
    }

    fn copy_between(&mut self, target: usize, index: Expression, source: usize) -> Statement {
        let manner = self.pick(&[Manner::Value, Manner::Memory]);
        self.transfer(target, index, source, manner)
    }

    fn transfer(
        &mut self,
        target: usize,
        index: Expression,
        source: usize,
        manner: Manner,
    ) -> Statement {
        let (to, from) =
            (self.main_field(target, Usage::Write), self.main_field(source, Usage::Read));
        let second = self.record(|_, _| true);
        let other = self.main_field(second, Usage::Read);
        let mut operands = vec![index, self.readable_index(source, 0)];
        if manner.chooses() {
            operands.extend([self.readable_index(second, 0), self.condition(0)]);
        }
        self.statement(Action::Copy(Transfer { to, from, other, manner }), operands, [])
    }

    pub(super) fn copy(&mut self) -> Statement {
        use Manner::{Call, Matrix, Memory, Phi, Select, Transpose, Value};
        let target = self.record(Self::is_writable_now);
        let [column, row] = {
            let access = self.main_field(target, Usage::Write);
            self.column_and_row(access)
        };
        let manner = match self.features.matrices && self.percent(35) {
            true if column == row && self.percent(70) => Transpose,
            true => Matrix,
            false => self.pick(&[Value, Memory, Select, Phi, Call]),
        };
        let is_internal = |this: &Self, at| !this.memory(at).class.is_external();
        let source = self.record(|this, at| {
            manner != Memory || at == target || is_internal(this, at) && is_internal(this, target)
        });
        let index = self.safe_index(target, 0);
        self.transfer(target, index, source, manner)
    }

    pub(super) fn record_store(&mut self) -> Statement {
        let memory = self.record(Self::is_writable_now);
        self.store_to(memory)
    }

    fn records_in(&self, suits: impl Fn(Class) -> bool) -> Vec<usize> {
        let is_wanted =
            |&at: &usize| self.roles[at] == Role::Record && suits(self.memory(at).class);
        (0..self.roles.len()).filter(is_wanted).collect()
    }

    /// Fills the records that start without a value.
    pub(super) fn set_records(&mut self) -> Block {
        let mut block = Block::new();
        for memory in self.records_in(|class| matches!(class, Class::Local(_) | Class::Workgroup)) {
            for index in self.own_elements(memory) {
                let source = self.record(|this, at| this.memory(at).class.is_external());
                block.push(self.copy_between(memory, index, source));
            }
        }
        block
    }

    /// Copies private records to where the host sees them.
    pub(super) fn save_records(&mut self) -> Block {
        let mut block = Block::new();
        for output in self.records_in(|class| matches!(class, Class::Output { .. })) {
            let mut sources = self.records_in(Class::is_private);
            self.random.shuffle(&mut sources);
            let most = self.random.usize(1..3);
            for (index, source) in self.own_elements(output).into_iter().zip(sources).take(most) {
                block.push(self.copy_between(output, index, source));
            }
        }
        block
    }
}
