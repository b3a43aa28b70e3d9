//! Lets the calls of one block share a call site, so that what they expand to is built once.
//!
//! The code between them becomes the cases of a switch, in a loop that takes one case a round:
//!
//! ```text
//! a; f(x); b; f(y); c      a; for step in 0..2 { switch step { 0: t = x; 1: b; t = y }; f(t) }; c
//! ```
//!
//! All invocations that enter the loop take the same steps, so those that made a call together
//! still do.

use super::{Block, Builder, IntPredicate, KEEP_ROLLED, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most calls in one loop. Each case adds to every phi of the loop.
const MOST_STEPS: usize = 32;

/// A call, and the number of its class. Calls of one class have one callee and one signature, and
/// may differ in any other way.
pub type ClassedCall<'c> = (Value<'c>, usize);

/// `calls` are in one block, in order. Leaves the values that pass between the cases in variables.
pub fn share_calls(calls: &[ClassedCall<'_>]) {
    for run in calls.chunks(MOST_STEPS) {
        let classes: FxHashSet<_> = run.iter().map(|&(_, class)| class).collect();
        if classes.len() < run.len() && !passes_pointer(run) {
            Steps::cut(run).build();
        }
    }
}

/// Whether a pointer is made before one call and used after it. In a variable, its origin is lost.
fn passes_pointer(run: &[ClassedCall<'_>]) -> bool {
    run.windows(2).any(|pair| {
        let after = std::iter::successors(pair[0].0.next(), |instruction| instruction.next());
        let between: FxHashSet<_> = after.take_while(|&next| next != pair[1].0).collect();
        let mut pointers = between.iter().filter(|value| value.ty().is_pointer());
        pointers.any(|pointer| pointer.users().iter().any(|user| !between.contains(user)))
    })
}

/// A run of calls with a block for each, which ends in that call.
struct Steps<'r, 'c> {
    b: Builder<'c>,
    run: &'r [ClassedCall<'c>],
    before: Block<'c>,
    /// The block of each step, and then what follows the last call.
    blocks: Vec<Block<'c>>,
    /// Where each class leaves its result.
    results: FxHashMap<usize, Value<'c>>,
}

impl<'r, 'c> Steps<'r, 'c> {
    fn cut(run: &'r [ClassedCall<'c>]) -> Self {
        let b = Builder::before(run[0].0);
        let rest = b.block();
        let before = rest.split_before(run[0].0);
        let (mut blocks, mut results) = (Vec::new(), FxHashMap::default());
        for &(call, class) in run {
            let next = call.next().expect("a block ends in a terminator");
            blocks.push(rest.split_before(next));
            if !call.ty().is_void() {
                b.move_before(next);
                let result = *results.entry(class).or_insert_with(|| variable(&b, call.ty()));
                call.replace_uses(b.load(call.ty(), result, result.alignment()));
            }
        }
        blocks.push(rest);
        Self { b, run, before, blocks, results }
    }

    fn build(self) {
        self.carry_values();
        let (b, count) = (&self.b, self.run.len());
        let (header, latch) = (self.before.append_after(), self.blocks[count - 1].append_after());
        b.move_to_end(self.before);
        b.jump(header);
        b.move_to_end(header);
        let step = b.phi(b.i32(), &[(b.u32(0), self.before)]);
        let cases: Vec<_> = (1..count).map(|at| (b.u32(at as u32), self.blocks[at])).collect();
        b.switch(step, self.blocks[0], &cases);

        let mut built = FxHashSet::default();
        for &(_, class) in self.run.iter().filter(|&&(_, class)| built.insert(class)) {
            self.call_once(class);
            b.jump(latch);
        }

        b.move_to_end(latch);
        let next = b.add(step, b.u32(1));
        step.add_incoming(next, latch);
        let goes_on = b.icmp(IntPredicate::ULT, next, b.u32(count as u32));
        b.branch(goes_on, header, self.blocks[count])
            .set_metadata("llvm.loop", b.loop_metadata(&[KEEP_ROLLED]));
    }

    /// No step dominates another, so a value that a later one uses goes through a variable. Values
    /// take turns in these, as each variable is live in all steps.
    fn carry_values(&self) {
        let (b, last) = (&self.b, self.run.len());
        let step_of = |user: Value<'c>| {
            self.blocks.iter().position(|&block| Some(block) == user.block()).unwrap_or(last)
        };
        let made = self.blocks[..last].iter().map(|block| block.instructions().collect());
        let made: Vec<Vec<_>> = made.collect();
        // Each variable, with the last step that reads what it holds.
        let mut variables: Vec<(Value<'c>, usize)> = Vec::new();
        for (step, value) in
            (0..).zip(made).flat_map(|(step, all)| all.into_iter().map(move |v| (step, v)))
        {
            let mut users: Vec<_> = value.users().into_iter().map(|u| (step_of(u), u)).collect();
            users.retain(|&(at, _)| at != step);
            users.sort_by_key(|&(at, _)| at);
            let Some(&(end, _)) = users.last() else { continue };
            b.move_before(self.run[step].0);
            let is_free = |&(old, until): &(Value<'c>, usize)| {
                until <= step && old.allocated_type() == Some(value.ty())
            };
            let free = variables.iter().position(is_free).map(|at| variables.swap_remove(at).0);
            let memory = free.unwrap_or_else(|| variable(b, value.ty()));
            variables.push((memory, end));
            b.store(value, memory, memory.alignment());
            for users in users.chunk_by(|a, b| a.0 == b.0) {
                b.move_to_start(self.blocks[users[0].0]);
                let loaded = b.load(value.ty(), memory, memory.alignment());
                users.iter().for_each(|(_, user)| user.replace_operand(value, loaded));
            }
        }
    }

    /// Replaces the calls of a class by jumps to a new block that has one, and stays at its end.
    fn call_once(&self, class: usize) {
        let (b, site) = (&self.b, self.blocks[self.run.len() - 1].append_after());
        let steps = self.run.iter().zip(&self.blocks).filter(|((_, own), _)| *own == class);
        let calls: Vec<_> = steps.map(|(&(call, _), &block)| (call, block)).collect();
        let shared = calls[0].0.duplicate();
        b.move_to_end(site);
        for (index, first) in (0..).zip(shared.operands()) {
            let given: Vec<_> = calls.iter().map(|&(call, at)| (call.operand(index), at)).collect();
            if given.iter().any(|&(argument, _)| argument != first) {
                shared.set_operand(index, b.phi(first.ty(), &given));
            }
        }
        b.set_location(shared.location());
        b.insert(shared);
        if let Some(&result) = self.results.get(&class) {
            b.store(shared, result, result.alignment());
        }
        for (call, block) in calls {
            call.erase();
            Builder::at_end(block).jump(site);
        }
    }
}

fn variable<'c>(b: &Builder<'c>, ty: Type<'c>) -> Value<'c> {
    b.alloca(ty, ty.scalar().bytes().max(1))
}
