//! Runs of statements that chance alone would not bring together.

use super::memory::{PUSHED_WORDS, Role};
use super::statement::Surroundings;
use super::{Features, Generator};
use crate::fuzz::program::{Access, Action, Block, Expression, Operation, Spin, Statement, WORD};
use spirv::Op;

type Idiom = fn(&mut Generator) -> Block;

impl Generator {
    /// Statements of one of the program's rarer features, if it has any.
    pub(super) fn idiom(&mut self, around: Surroundings) -> Option<Block> {
        let Features { floats, halves, records, aliases, locks, large_locals, .. } = self.features;
        let may_end = self.program.returns_before_barriers && around.is_whole_entry_point();
        let idioms: [(bool, Idiom); 8] = [
            (floats, |this| vec![this.float_assignment()]),
            (halves, |this| vec![this.packed_assignment()]),
            (records, |this| vec![this.copy()]),
            (records, |this| vec![this.record_store()]),
            (aliases, Self::in_place),
            (locks, |this| vec![this.locked_sum()]),
            (large_locals, Self::scratch_work),
            (may_end && !self.is_sharing, Self::store_and_end),
        ];
        let idioms: Vec<_> =
            idioms.into_iter().filter_map(|(is_on, idiom)| is_on.then_some(idiom)).collect();
        let chance = (10 + 10 * idioms.len() as u32).min(45);
        (!idioms.is_empty() && self.percent(chance)).then(|| self.pick(&idioms)(self))
    }

    fn locked_sum(&mut self) -> Statement {
        let memory = self.memory_for(Role::Locks);
        let spin = self.pick(&[Spin::Break, Spin::Flag, Spin::Wait]);
        let operands = [self.expression(WORD, 1), self.index(self.memory(memory).length as u32, 0)];
        let sum = self.statement(Action::LockedSum(memory, spin), operands, []);
        if spin != Spin::Wait {
            return sum;
        }
        let condition = self.one_invocation();
        self.statement(Action::If, [condition], [vec![sum], Block::new()])
    }

    /// Writes two elements of the function's large array and reads one back, perhaps after calls,
    /// whose own arrays must then lie elsewhere.
    pub(super) fn scratch_work(&mut self) -> Block {
        let memory = self.memory_for(Role::Scratch);
        let (access, length) = (Access::new(memory, 0), self.memory(memory).length as u32);
        let [first, second] = [0, 1].map(|depth| {
            let index = self
                .invocation_id()
                .by(Op::IMul, 7 * depth + 1_u32)
                .with(Op::IAdd, self.pushed(PUSHED_WORDS));
            self.confine(index, length)
        });
        let mut block = Block::new();
        for index in [first.clone(), second.clone()] {
            let operands = [self.expression(WORD, 0), index];
            block.push(self.statement(Action::Store(access), operands, []));
        }
        if !self.program.functions.is_empty() {
            block.extend(self.random.bool().then(|| self.call()));
        }
        let index =
            Expression::new(WORD, Operation::Core(Op::Select), [self.condition(0), first, second]);
        block.push(self.mix_into_result(Expression::new(WORD, Operation::Load(access), [index])));
        block
    }

    /// Some invocations write workgroup memory and end. The others read it after a barrier.
    fn store_and_end(&mut self) -> Block {
        let [store, barrier, load] = self.exchange();
        let (condition, end) = (self.condition(0), self.statement(Action::Return, [], []));
        vec![
            self.statement(Action::If, [condition], [vec![store, end], Block::new()]),
            barrier,
            load,
        ]
    }
}
