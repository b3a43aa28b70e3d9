//! Makes the control-flow graph say which invocations meet at each subgroup operation.
//!
//! SPIR-V counts the block before a `break` or `return` as part of its loop, so only the
//! invocations that leave in the same iteration run it together. LLVM's loops end earlier. This
//! pass pulls such blocks back in, with an edge to the latch that is never taken:
//!
//! ```text
//! header -> body -> latch -> header        header -> body -> latch -> header
//!            |                                        |       ^
//!          ballot -> merge                          ballot ---+ (opaque) -> merge
//! ```
//!
//! It also pins the places where invocations reconverge ahead of a subgroup operation.

use super::pins;
use crate::Result;
use crate::ir::{Builder, Call, Cfg, Function, Value};
use crate::model::Unit;
use crate::model::marks;
use rustc_hash::{FxHashMap, FxHashSet};

/// Needs the reader's marks, and leaves none behind.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    if [marks::JOIN, marks::LOOP].iter().all(|mark| function.module().function(mark).is_none()) {
        return Ok(());
    }
    let b = Builder::new(function.module());
    let mut cooperating = FxHashSet::default();
    // The reader puts callers first.
    for function in function
        .module()
        .functions()
        .into_iter()
        .rev()
        .filter(|function| function.entry().is_some())
    {
        let shape = Shape::of(function, &cooperating);
        if shape.cooperates.contains(&true) {
            cooperating.insert(function);
        }
        shape.rewrite(&b);
    }
    Ok(())
}

/// A function's blocks, as the reader marked them.
struct Shape<'c> {
    cfg: Cfg<'c>,
    /// Whether each block has a subgroup operation, or calls a function that has one.
    cooperates: Vec<bool>,
    /// The marks, each with its block and the label that it names.
    joins: Vec<(Value<'c>, usize, Value<'c>)>,
    loops: Vec<(Value<'c>, usize, Value<'c>)>,
}

impl<'c> Shape<'c> {
    fn of(function: Function<'c>, cooperating: &FxHashSet<Function<'c>>) -> Self {
        let cfg = Cfg::new(function);
        let mut cooperates = vec![false; cfg.blocks.len()];
        let (mut joins, mut loops) = (Vec::new(), Vec::new());
        for (index, block) in cfg.blocks.iter().enumerate() {
            for (call, callee) in
                block.instructions().filter_map(|call| Some((call, call.callee()?)))
            {
                match callee.name() {
                    marks::JOIN => joins.push((call, index, call.operand(0))),
                    marks::LOOP => loops.push((call, index, call.operand(0))),
                    _ => {
                        cooperates[index] |=
                            is_subgroup_call(callee) || cooperating.contains(&callee)
                    }
                }
            }
        }
        Self { cfg, cooperates, joins, loops }
    }

    fn rewrite(&self, b: &Builder<'c>) {
        let mut pinned = self.cooperates.clone();
        for block in (1..pinned.len()).rev() {
            pinned[self.cfg.dominator[block]] |= pinned[block];
        }
        let merges: FxHashMap<_, _> =
            self.joins.iter().map(|&(_, block, label)| (label, block)).collect();
        let mut pin_at = |mark: Value<'c>, block: usize| {
            if std::mem::take(&mut pinned[block]) {
                b.move_before(mark);
                pins::pin(b);
            }
        };
        let kept: Vec<_> = self
            .loops
            .iter()
            .filter_map(|&(mark, header, merge)| {
                let strays = self.strays(header, merges.get(&merge).copied())?;
                pin_at(mark, header);
                Some((header, strays))
            })
            .collect();
        self.joins.iter().for_each(|&(mark, block, _)| pin_at(mark, block));
        self.joins.iter().chain(&self.loops).for_each(|(mark, ..)| mark.erase());
        // All latches first, while the branches still stand in the blocks that the graph knows.
        let add_latch = |&(header, _): &(usize, _)| {
            let cycle = &self.cfg.loops[self.cfg.headed_by(header)?];
            Some(pins::add_latch(b, self.cfg.blocks[header], self.cfg.back_edges(cycle)))
        };
        let latches: Vec<_> = kept.iter().filter_map(add_latch).collect();
        for ((_, strays), latch) in kept.iter().zip(latches) {
            let ends = strays.iter().filter_map(|&stray| self.cfg.blocks[stray].terminator());
            ends.for_each(|end| pins::extend_loop(b, latch, end));
        }
    }

    /// The blocks with subgroup operations that lie in a loop construct but outside its natural
    /// loop. `None` if the construct never repeats, or has no subgroup operation at all.
    fn strays(&self, header: usize, merge: Option<usize>) -> Option<Vec<usize>> {
        let natural = &self.cfg.loops[self.cfg.headed_by(header)?].blocks;
        let (mut seen, mut pending) = (FxHashSet::from_iter([header]), vec![header]);
        let mut cooperating = Vec::new();
        while let Some(block) = pending.pop() {
            cooperating.extend(self.cooperates[block].then_some(block));
            let next = self.cfg.successors[block]
                .iter()
                .copied()
                .filter(|&next| next > header && Some(next) != merge);
            pending.extend(next.filter(|&next| seen.insert(next)));
        }
        let is_stray =
            |block: &usize| !natural.contains(block) && self.cfg.dominates(header, *block);
        (!cooperating.is_empty()).then(|| cooperating.into_iter().filter(is_stray).collect())
    }
}

fn is_subgroup_call(callee: Function<'_>) -> bool {
    Call::declared_by(callee).is_some_and(Call::is_subgroup_operation)
}
