//! Spin locks, in the three shapes that people write.

use super::{NO_CONTROL, Writer};
use crate::fuzz::program::{Access, BOOL, Spin, WORD};
use spirv::{MemorySemantics, Op, Scope, Word};

impl Writer<'_> {
    pub(super) fn locked_sum(&mut self, memory: usize, spin: Spin, addend: Word, index: Word) {
        let [before, header, attempt, owning, tried, next_round, merge, taken] = self.labels();
        self.push(Op::Branch, &[before]);
        self.push(Op::Label, &[before]);
        self.push(Op::Branch, &[header]);
        self.push(Op::Label, &[header]);
        let no = self.module.constant(BOOL, 0);
        let flag = (spin == Spin::Flag)
            .then(|| self.value(Op::Phi, BOOL, &[no, before, taken, next_round]));
        self.push(Op::LoopMerge, &[merge, next_round, NO_CONTROL]);
        match flag {
            Some(is_done) => self.push(Op::BranchConditional, &[is_done, merge, attempt]),
            None => self.push(Op::Branch, &[attempt]),
        }

        self.push(Op::Label, &[attempt]);
        let [lock, scope] = self.atomic_place(Access::new(memory, 0), index);
        let (zero, one, truth) =
            (self.module.word(0), self.module.word(1), self.module.type_of(BOOL));
        let old =
            self.value(Op::AtomicCompareExchange, WORD, &[lock, scope, zero, zero, one, zero]);
        self.push(Op::IEqual, &[truth, taken, old, zero]);
        if spin == Spin::Wait {
            self.push(Op::BranchConditional, &[taken, merge, next_round]);
        } else {
            self.push(Op::SelectionMerge, &[tried, NO_CONTROL]);
            self.push(Op::BranchConditional, &[taken, owning, tried]);
            self.push(Op::Label, &[owning]);
            self.add_and_release(memory, addend, index);
            self.push(Op::Branch, &[if spin == Spin::Break { merge } else { tried }]);
            self.push(Op::Label, &[tried]);
            self.push(Op::Branch, &[next_round]);
        }
        self.push(Op::Label, &[next_round]);
        self.push(Op::Branch, &[header]);
        self.push(Op::Label, &[merge]);
        if spin == Spin::Wait {
            self.add_and_release(memory, addend, index);
        }
    }

    fn add_and_release(&mut self, memory: usize, addend: Word, index: Word) {
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::UNIFORM_MEMORY;
        let fence = [Scope::Device as Word, semantics.bits()].map(|word| self.module.word(word));
        let (total, free) = (Access::new(memory, 1), self.module.word(0));
        self.push(Op::MemoryBarrier, &fence);
        let old = self.load(total, WORD, &[index]);
        let sum = self.value(Op::IAdd, WORD, &[old, addend]);
        self.store(total, WORD, sum, &[index]);
        self.push(Op::MemoryBarrier, &fence);
        self.atomic(Access::new(memory, 0), Op::AtomicExchange, WORD, [free, index]);
    }
}
