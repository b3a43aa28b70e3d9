//! How often a loop repeats, as far as that shows without LLVM's analyses.

use super::{Cfg, Loop, Opcode, Value};

/// Asks LLVM to unroll a loop in full, up to 16,384 instructions. `unroll.full` has no such limit.
pub const UNROLL: &str = "llvm.loop.unroll.enable";

/// Keeps LLVM from unrolling a loop.
pub const KEEP_ROLLED: &str = "llvm.loop.unroll.disable";

/// The instructions that unrolling may add to a whole shader.
const MOST_GROWTH: u64 = 1 << 17;

/// A counter that doubles or halves spans about the invocations of a workgroup.
const GEOMETRIC_TRIPS: u64 = 10;

impl Value<'_> {
    /// For a phi that an operation advances in each round of its loop, that operation.
    fn next_round(self) -> Option<Self> {
        let advances =
            |next: &Self| next.opcode().is_some_and(Opcode::is_binary) && next.operand(0) == self;
        self.is(Opcode::Phi).then(|| self.operands().into_iter().find(advances))?
    }

    /// For a phi that counts, what each round adds to it.
    pub fn counter_step(self) -> Option<Self> {
        self.next_round().filter(|next| next.is(Opcode::Add)).map(|next| next.operand(1))
    }
}

impl<'c> Cfg<'c> {
    /// From a counter with a constant start that is compared with a constant.
    pub fn estimate_trips(&self, cycle: &Loop) -> Option<u64> {
        let trips = |phi: Value<'c>| {
            // InstCombine leaves a flag of a counter to two.
            if phi.ty().is_bool() && phi.operands().iter().all(|it| it.is_constant()) {
                let ends_loop = |branch: Value<'c>| branch.condition().is_some_and(|it| it == phi);
                return self.back_edges(cycle).any(ends_loop).then_some(2);
            }
            let start = phi.operands().into_iter().find_map(Value::as_i64)?;
            let next = phi.next_round()?;
            let step = next.operand(1).as_i64()?;
            let tests = [phi.users(), next.users()].concat();
            let tests = tests.into_iter().filter(|user| user.is(Opcode::ICmp));
            let distance =
                tests.filter_map(|t| Some(t.operand(1).as_i64()?.abs_diff(start))).max()?;
            match next.opcode()? {
                Opcode::Add | Opcode::Sub => {
                    Some(distance.checked_div(step.unsigned_abs())?.max(1))
                }
                Opcode::Shl
                | Opcode::LShr
                | Opcode::AShr
                | Opcode::Mul
                | Opcode::UDiv
                | Opcode::SDiv => Some(GEOMETRIC_TRIPS),
                _ => None,
            }
        };
        self.blocks[cycle.blocks.start].phis().into_iter().filter_map(trips).max()
    }

    /// The loops that fit their `budget` of instructions once they are unrolled, inner loops first.
    /// With each comes whether the shader still has room for it. The budget is asked with the
    /// loop's rounds.
    pub fn unrollable(
        &self,
        size_of: impl Fn(Value<'c>) -> u64,
        budget: impl Fn(&Loop, u64) -> u64,
    ) -> Vec<(&Loop, bool)> {
        let mut sizes: Vec<u64> =
            self.blocks.iter().map(|block| block.instructions().map(&size_of).sum()).collect();
        let (mut found, mut growth) = (Vec::new(), 0);
        for cycle in self.loops.iter().rev() {
            let Some(trips) = self.estimate_trips(cycle) else { continue };
            let sizes = &mut sizes[cycle.blocks.clone()];
            let size: u64 = sizes.iter().sum();
            if size.saturating_mul(trips) <= budget(cycle, trips) {
                sizes.iter_mut().for_each(|size| *size *= trips);
                growth += size * (trips - 1);
                found.push((cycle, growth <= MOST_GROWTH));
            }
        }
        found
    }

    pub fn has_hints(&self, cycle: &Loop) -> bool {
        self.back_edges(cycle).any(|branch| branch.metadata("llvm.loop").is_some())
    }

    /// Replaces a loop's hints with properties such as [`UNROLL`].
    pub fn hint(&self, cycle: &Loop, properties: &[&str]) {
        let node = self.blocks[0].function().module().loop_metadata(properties);
        self.back_edges(cycle).for_each(|branch| _ = branch.set_metadata("llvm.loop", node));
    }

    /// Replaces a loop's hints with one to do so many rounds at a time.
    pub fn hint_rounds(&self, cycle: &Loop, rounds: u32) {
        let module = self.blocks[0].function().module();
        let name = module.metadata_string(b"llvm.loop.unroll.count");
        let node = module
            .loop_metadata_of([module.metadata_node(&[name, module.u32(rounds).as_metadata()])]);
        self.back_edges(cycle).for_each(|branch| _ = branch.set_metadata("llvm.loop", node));
    }

    /// The branches that go back to a loop's header, which carry its hints.
    pub fn back_edges(&self, cycle: &Loop) -> impl Iterator<Item = Value<'c>> {
        let header = cycle.blocks.start;
        let latches = self.predecessors[header].iter().filter(move |&&from| from >= header);
        latches.filter_map(|&latch| self.blocks[latch].terminator())
    }
}
