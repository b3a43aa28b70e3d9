//! Cuts a huge function into many of bounded size.
//!
//! LLVM's code generators take time in proportion to values times blocks, and to the square of a
//! block's length. [`regions`] picks pieces with one entry each, and [`extract`] makes each a
//! function that takes what it uses and returns what is used after it.

mod extract;
mod hoisted;
mod regions;

use crate::Result;
use crate::ir::{Block, Builder, Cfg, Function, Opcode, Value};
use crate::model::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

/// What is left may be huge again, if it has a call for each of a thousand regions.
const MOST_ROUNDS: usize = 3;

pub struct Costs {
    /// A function past this is cut.
    pub huge: Size,
    /// The instructions to aim for in each new function.
    pub region: usize,
}

/// The ways in which a function can be large.
pub struct Size {
    pub instructions: usize,
    pub blocks: usize,
    pub longest_block: usize,
    /// The edges that lead to one block.
    pub widest_join: usize,
}

/// The call of a new function.
pub struct Outlined<'c> {
    pub call: Value<'c>,
    /// What each argument was before any outlining.
    pub origins: Vec<Value<'c>>,
}

impl Size {
    /// Whether `function` is larger in any way.
    pub fn is_passed_by(&self, function: Function<'_>) -> bool {
        let blocks = function.blocks();
        let lengths: Vec<_> = blocks.iter().map(|block| block.instructions().count()).collect();
        // Code generation gives each case of a switch a block of its own.
        let weight = |block: &Block<'_>| block.successors().len().saturating_sub(1).max(1);
        let total: usize = lengths.iter().sum();
        total > self.instructions
            || blocks.iter().map(weight).sum::<usize>() > self.blocks
            || lengths.iter().any(|&length| length > self.longest_block)
            || (total > self.widest_join
                && blocks.iter().any(|block| block.predecessors().len() > self.widest_join))
    }
}

/// Gives a huge function's switches the form of trees, and each of its loops one way in.
pub fn prepare(unit: &mut Unit<'_>, function: Function<'_>, costs: &Costs) -> Result<()> {
    if costs.huge.is_passed_by(function) {
        unit.follow_up = Some("function(lower-switch,loop-simplify)");
    }
    Ok(())
}

/// Needs [`prepare`]. The new functions have the attributes of the old one, but no line tables.
pub fn run(function: Function<'_>, costs: &Costs) -> Result<()> {
    run_keeping(function, costs, &FxHashSet::default());
    Ok(())
}

/// The same, where a value that is `glued` has to stay with its users, which are in its block.
pub fn run_keeping<'c>(
    function: Function<'c>,
    costs: &Costs,
    glued: &FxHashSet<Value<'c>>,
) -> Vec<Outlined<'c>> {
    let (mut outlined, mut origins) = (Vec::new(), FxHashMap::default());
    for _ in (0..MOST_ROUNDS).take_while(|_| costs.huge.is_passed_by(function)) {
        cut_long_blocks(function, costs.region, glued);
        let cfg = Cfg::new(function);
        if !cfg.is_reducible() {
            break;
        }
        hoisted::put_back(&cfg, costs.region);
        for region in regions::choose(&cfg, costs.region) {
            outlined.extend(extract::run(&cfg, &region, &mut origins));
        }
    }
    outlined
}

fn cut_long_blocks<'c>(function: Function<'c>, most: usize, glued: &FxHashSet<Value<'c>>) {
    for block in function.blocks() {
        let (mut length, mut open_uses) = (0, 0);
        let body = block.instructions().filter(|instruction| !instruction.is(Opcode::Phi));
        for instruction in body.collect::<Vec<_>>() {
            if length >= most && open_uses == 0 {
                Builder::at_end(block.split_before(instruction)).jump(block);
                length = 0;
            }
            length += 1;
            let closed = instruction.operands().iter().filter(|used| glued.contains(used)).count();
            let opened = if glued.contains(&instruction) { instruction.users().len() } else { 0 };
            open_uses = (open_uses + opened).saturating_sub(closed);
        }
    }
}
