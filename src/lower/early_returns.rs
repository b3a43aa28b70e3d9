//! Lets invocations that return early finish their stores before the others reach a barrier.
//!
//! Vulkan leaves such a barrier undefined, but programs pad a tile and return. The two arms of a
//! branch run in any order, so this pass has them meet once more, after the one that returns:
//!
//! ```text
//! test -> store -> return        test -> store -> meet -> return
//!   '---> barrier                  '---------------^ '--> barrier
//! ```

use super::pins;
use crate::Result;
use crate::ir::{Block, Builder, Call, Cfg, Footprint, Function, Region, Space, Uniformity, Value};
use crate::model::Unit;

/// Needs calls inlined and variables promoted.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    if !Call::all_in(function).iter().any(|&(call, _)| call == Call::Barrier) {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let mut branches = returning_arms(&cfg);
    if !branches.is_empty() {
        let diverges = Uniformity::of_workgroup(&cfg).divergence.branches;
        branches.retain(|&(branch, _)| diverges[branch]);
    }
    let b = Builder::new(function.module());
    for (branch, arms) in &branches {
        let arms: Vec<_> = arms.iter().map(|&block| cfg.blocks[block]).collect();
        arms.iter().for_each(|&block| move_return_out(&b, block));
        let sources = [cfg.blocks[*branch]].into_iter().chain(arms.iter().copied());
        let edges: Vec<_> =
            sources.flat_map(Block::edges).filter(|e| !arms.contains(&e.to)).collect();
        pins::meet(&b, &edges);
    }
    unit.returns_before_barrier = !branches.is_empty();
    Ok(())
}

/// Each branch that leads to a barrier or past it, with the blocks that only the way past it has,
/// if they store what others can see.
fn returning_arms(cfg: &Cfg<'_>) -> Vec<(usize, Vec<usize>)> {
    let is_barrier = |instruction| Call::of(instruction) == Some(Call::Barrier);
    let meets_barrier = cfg.reaching(|block| cfg.blocks[block].instructions().any(is_barrier));
    let mut arms = vec![Vec::new(); cfg.blocks.len()];
    let mut branch_of = vec![None; cfg.blocks.len()];
    for block in (1..cfg.blocks.len()).filter(|&block| !meets_barrier[block]) {
        let above = cfg.dominator[block];
        let is_arm = cfg.predecessors[block].iter().all(|&from| from == above || from >= block)
            && cfg.successors[above].iter().any(|&other| meets_barrier[other]);
        branch_of[block] = if is_arm { Some(above) } else { branch_of[above] };
        branch_of[block].inspect(|&branch| arms[branch].push(block));
    }
    let returns_early = |(branch, blocks): &(usize, Vec<usize>)| {
        let all = || blocks.iter().flat_map(|&block| cfg.blocks[block].instructions());
        let follows_loop = cfg.loop_of[*branch].is_some() && all().any(needs_the_others);
        !follows_loop && all().filter_map(Footprint::of).any(|a| a.writes() && a.is_shared())
    };
    arms.into_iter().enumerate().filter(returns_early).collect()
}

/// What stands after a loop and uses its results must wait until all have left it.
fn needs_the_others(instruction: Value<'_>) -> bool {
    let reads_tile = |at: Footprint<'_>| at.reads() && at.region == Region::Space(Space::WORKGROUP);
    Call::of(instruction).is_some_and(Call::is_subgroup_operation)
        || Footprint::of(instruction).is_some_and(reads_tile)
}

/// Makes a return an edge like any other.
fn move_return_out<'c>(b: &Builder<'c>, block: Block<'c>) {
    let Some(end) = block.terminator().filter(|_| block.successors().is_empty()) else { return };
    let outside = block.append_after();
    b.move_to_end(outside);
    b.insert(end.detach());
    b.move_to_end(block);
    b.jump(outside);
}
