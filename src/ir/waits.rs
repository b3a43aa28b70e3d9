//! Loops in which an invocation may wait for another.

use super::{Cfg, Footprint, Loop, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

impl<'c> Cfg<'c> {
    /// The reads in a loop through which other invocations can decide its branches. A loop that
    /// only retries a compare-exchange has none: some invocation gets on in each round.
    pub fn polls(&self, cycle: &Loop) -> Vec<Value<'c>> {
        let is_poll = |read: Footprint<'c>| read.is_coherent && read.reads() && read.is_shared();
        let reads = self.instructions_in(cycle).filter(|&i| Footprint::of(i).is_some_and(is_poll));
        let mut reads: Vec<_> = reads.collect();
        if reads.is_empty() || reads.iter().any(|&read| self.is_retried(cycle, read)) {
            return Vec::new();
        }
        let mut deciding = FxHashSet::default();
        let mut pending: Vec<_> =
            self.instructions_in(cycle).filter_map(Value::condition).collect();
        while let Some(value) = pending.pop() {
            if self.holds(cycle, value) && deciding.insert(value) {
                pending.extend(value.operands());
            }
        }
        reads.retain(|read| deciding.contains(read));
        reads
    }

    /// Whether `read` is a compare-exchange that each round makes with the value last seen.
    fn is_retried(&self, cycle: &Loop, read: Value<'c>) -> bool {
        let Some(mut expected) = Footprint::of(read).and_then(|read| read.expected) else {
            return false;
        };
        while expected.is(Opcode::BitCast) {
            expected = expected.operand(0);
        }
        let is_seen = expected.is(Opcode::Phi) || Footprint::of(expected).is_some();
        let leads_to = |branch| {
            let blocks = self.block_of(read).zip(self.block_of(branch));
            blocks.is_some_and(|(read, latch)| self.dominates(read, latch))
        };
        is_seen && self.holds(cycle, expected) && self.back_edges(cycle).all(leads_to)
    }

    /// The polls that go to the same place in every round, as those of a lock do.
    pub fn steady_polls(&self, cycle: &Loop) -> Vec<Footprint<'c>> {
        let polls = self.polls(cycle);
        if polls.is_empty() {
            return Vec::new();
        }
        let mut changes = FxHashMap::default();
        for instruction in self.instructions_in(cycle) {
            let is_source = instruction.is(Opcode::Phi) || polls.contains(&instruction);
            let inherits = instruction.operands().iter().any(|o| changes.get(o) == Some(&true));
            changes.insert(instruction, is_source || inherits);
        }
        let polls = polls.into_iter().filter_map(Footprint::of);
        polls.filter(|poll| changes.get(&poll.position) != Some(&true)).collect()
    }
}
