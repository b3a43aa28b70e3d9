//! Which lanes take part in each subgroup operation, on hardware whose lanes run freely.
//!
//! The lanes of a warp need not reconverge, so PTX has each operation name its members. Where
//! control flow cannot diverge, they are the whole warp. Elsewhere they have to be found by a
//! ballot, at a place that the whole warp passes. So the function gets a *spine*: a list of
//! *stops*, in block order, which all lanes walk together. At each stop, those that wait for it
//! run the original blocks freely until they come to another stop, note its number and go back to
//! the spine. A loop of stops repeats until no lane waits for its header. A lane that has no
//! subgroup operation or barrier ahead runs to its end. PTX leaves it out of later ballots, and it
//! must not wait at one for lanes that wait for it at a barrier.

use crate::Result;
use crate::ir::{Block, Builder, Call, Cfg, Divergence, Edge, Function, Uniformity, Value};
use crate::model::Unit;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Metadata of a subgroup operation that only some lanes may reach. Those with the same node have the
/// same members, and the first comes before the others.
const PARTIAL: &str = "llpc.partial";

/// The member mask of each block with such operations.
pub type Masks<'c> = FxHashMap<Block<'c>, Value<'c>>;

/// Marks the operations that need a spine. If there are any, values that cross blocks go to memory,
/// so that blocks can be entered from anywhere.
pub fn prepare(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    if !function.instructions().into_iter().any(is_subgroup_operation) {
        return Ok(());
    }
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    let divergence =
        Uniformity::of_subgroup_given(&cfg, &branches_around_barriers(&cfg)).divergence;
    for (top, blocks) in companies(&cfg, &divergence) {
        let all = blocks.iter().flat_map(|&block| cfg.blocks[block].instructions());
        let mut operations: Vec<_> = all.filter(|&it| is_subgroup_operation(it)).collect();
        if move_to_start_of_company(&b, &cfg, &divergence, top, &blocks) {
            operations.push(b.llpc(Call::Ballot, b.i64(), &[b.flag(true)]));
        }
        let node = b.metadata_node(&[b.u32(top as u32).as_metadata()]);
        operations.iter().for_each(|operation| _ = operation.set_metadata(PARTIAL, node));
        unit.follow_up = Some("function(reg2mem)");
    }
    Ok(())
}

/// The blocks with subgroup operations that only some lanes may reach, by the first dominator from
/// which the same lanes come to them. One stop serves such a *company*.
fn companies(cfg: &Cfg<'_>, divergence: &Divergence) -> BTreeMap<usize, Vec<usize>> {
    let cause = |block: usize| {
        (divergence.parted_at[block], cfg.loops_around(block).find(|&id| divergence.loops[id]))
    };
    let (mut tops, mut companies) = (vec![0], BTreeMap::<_, Vec<_>>::new());
    for block in 1..cfg.blocks.len() {
        let above = cfg.dominator[block];
        tops.push(if cause(above) == cause(block) { tops[above] } else { block });
        if cause(block) != (None, None)
            && cfg.blocks[block].instructions().any(is_subgroup_operation)
        {
            companies.entry(tops[block]).or_default().push(block);
        }
    }
    companies
}

/// Finds a place before all `blocks` of a company and outside their uniform loops, unless the first
/// block is one.
fn move_to_start_of_company<'c>(
    b: &Builder<'c>,
    cfg: &Cfg<'c>,
    divergence: &Divergence,
    top: usize,
    blocks: &[usize],
) -> bool {
    let is_repeated = |block: usize| cfg.loop_of[block].is_some_and(|id| !divergence.loops[id]);
    let mut start = blocks.iter().fold(blocks[0], |one, &other| cfg.common_dominator(one, other));
    while start != top && is_repeated(start) {
        start = cfg.dominator[start];
    }
    if is_repeated(start) && cfg.headed_by(start).is_some() {
        let (to, sources) = (cfg.blocks[start], cfg.predecessors[start].iter());
        let entries =
            sources.filter(|&&from| from < start).map(|&from| Edge { from: cfg.blocks[from], to });
        b.move_before(b.funnel(&entries.collect::<Vec<_>>()));
    } else if let Some(end) = cfg.blocks[start].terminator().filter(|_| start != blocks[0]) {
        b.move_before(end);
    } else {
        return false;
    }
    true
}

/// Builds the spine, if [`prepare`] has found that the function needs one. `ballot` gives the lanes
/// for which a condition holds, at a place that all pass.
pub fn build<'c>(
    function: Function<'c>,
    ballot: impl Fn(&Builder<'c>, Value<'c>) -> Value<'c>,
) -> Masks<'c> {
    let company =
        |block: Block<'c>| Some((block, block.instructions().find_map(|it| it.metadata(PARTIAL))?));
    if function.blocks().into_iter().all(|block| company(block).is_none()) {
        return Masks::default();
    }
    let (cfg, mut firsts) = (Cfg::new(function), FxHashMap::default());
    let members = cfg.blocks.iter().copied().filter_map(company);
    let members: Vec<_> =
        members.map(|(block, node)| (block, *firsts.entry(node).or_insert(block))).collect();
    let partial: FxHashSet<_> = firsts.into_values().collect();
    let owners = owners(&cfg, &partial);
    let meets_others = |i| is_subgroup_operation(i) || Call::of(i) == Some(Call::Barrier);
    let is_bound = cfg.reaching(|block| cfg.blocks[block].instructions().any(meets_others));
    let b = Builder::at_end(cfg.blocks[0]);
    let next = b.alloca(b.i32(), 4);
    b.move_after(next);
    b.store(b.u32(0), next, 4);
    let masks = Spine { b, cfg: &cfg, owners, is_bound, next }.build(&partial, ballot);
    members.into_iter().map(|(block, first)| (block, masks[&first])).collect()
}

fn is_subgroup_operation(instruction: Value<'_>) -> bool {
    Call::of(instruction).is_some_and(Call::is_subgroup_operation)
}

/// The branches that skip a barrier on their way to the next round of a loop with another barrier.
/// Invocations that parted there would meet at different barriers, so no valid shader lets them.
fn branches_around_barriers<'c>(cfg: &Cfg<'c>) -> Vec<Value<'c>> {
    let has_barrier = |&block: &usize| {
        cfg.blocks[block].instructions().any(|it| Call::of(it) == Some(Call::Barrier))
    };
    let barriers: Vec<_> =
        (0..cfg.blocks.len()).filter(|&it| cfg.loop_of[it].is_some() && has_barrier(&it)).collect();
    let post_dominators = cfg.post_dominators();
    let is_around_barrier = |&block: &usize| {
        let (join, is_alike) =
            (post_dominators[block], |at: usize| cfg.loop_of.get(at) == Some(&cfg.loop_of[block]));
        let meets_barrier = |&arm: &usize| {
            let always = std::iter::successors(Some(arm), |&at| post_dominators.get(at).copied());
            arm > block
                && always.take_while(|&at| at < join).any(|at| barriers.binary_search(&at).is_ok())
        };
        is_alike(join)
            && cfg.successors[block].iter().any(meets_barrier)
            && barriers.iter().any(|&earlier| is_alike(earlier) && cfg.dominates(earlier, block))
    };
    (0..cfg.blocks.len())
        .filter(is_around_barrier)
        .filter_map(|block| cfg.blocks[block].terminator())
        .collect()
}

/// For each block, the stop from which lanes come to it. A stop is its own owner.
fn owners<'c>(cfg: &Cfg<'c>, partial: &FxHashSet<Block<'c>>) -> Vec<usize> {
    let mut is_stop: Vec<_> = cfg.blocks.iter().map(|block| partial.contains(block)).collect();
    for (id, cycle) in cfg.loops.iter().enumerate() {
        if cfg.blocks[cycle.blocks.clone()].iter().any(|block| partial.contains(block)) {
            is_stop[cycle.blocks.start] = true;
            cfg.exits(id).for_each(|(_, to)| is_stop[to] = true);
        }
    }
    let mut owners = Vec::<usize>::with_capacity(is_stop.len());
    for (block, is_stop) in is_stop.into_iter().enumerate() {
        let forward = cfg.predecessors[block].iter().filter(|&&from| from < block);
        let mut sources = forward.map(|&from| owners[from]);
        let shared = sources.next().filter(|&first| sources.all(|other| other == first));
        owners.push(shared.filter(|_| !is_stop).unwrap_or(block));
    }
    owners
}

struct Spine<'a, 'c> {
    b: Builder<'c>,
    cfg: &'a Cfg<'c>,
    owners: Vec<usize>,
    /// For each block, whether a lane there may still meet others.
    is_bound: Vec<bool>,
    /// The variable with the stop that the lane waits for.
    next: Value<'c>,
}

impl<'c> Spine<'_, 'c> {
    fn build(
        &self,
        partial: &FxHashSet<Block<'c>>,
        ballot: impl Fn(&Builder<'c>, Value<'c>) -> Value<'c>,
    ) -> Masks<'c> {
        let (b, cfg) = (&self.b, self.cfg);
        let function = cfg.blocks[0].function();
        let mut masks = Masks::default();
        // For each stop, where lanes come back to the spine.
        let mut returns = FxHashMap::default();
        // The loops that are open: where each ends, its header, and the spine's test for that.
        let mut open: Vec<(usize, usize, Block<'c>)> = Vec::new();
        b.move_to_end(*returns.entry(0).or_insert(function.append_block()));
        for (index, &block) in cfg.blocks.iter().enumerate().skip(1) {
            if self.is_stop(index) {
                let (test, after) = (function.append_block(), function.append_block());
                b.jump(test);
                b.move_to_end(test);
                let is_due = self.waits_for(index);
                if partial.contains(&block) {
                    masks.insert(block, ballot(b, is_due));
                }
                b.branch(is_due, block, after);
                b.move_to_end(after);
                returns.insert(index, after);
                open.extend(cfg.headed_by(index).map(|id| (cfg.loops[id].blocks.end, index, test)));
            }
            while let Some((_, header, test)) = open.pop_if(|(end, ..)| *end == index + 1) {
                let waiting = ballot(b, self.waits_for(header));
                let after = function.append_block();
                b.branch(b.is_nonzero(waiting), test, after);
                b.move_to_end(after);
            }
        }
        b.ret(None);
        for from in (0..cfg.blocks.len()).filter(|&block| self.is_bound[block]) {
            self.divert(from, returns[&self.owners[from]]);
        }
        masks
    }

    fn is_stop(&self, block: usize) -> bool {
        self.owners[block] == block && self.is_bound[block]
    }

    fn waits_for(&self, stop: usize) -> Value<'c> {
        let b = &self.b;
        b.equal(b.load(b.i32(), self.next, 4), b.u32(stop as u32))
    }

    /// Sends the edges from a block to stops back to the spine.
    fn divert(&self, from: usize, spine: Block<'c>) {
        let (b, block) = (&self.b, self.cfg.blocks[from]);
        let Some(branch) = block.terminator() else { return };
        for (edge, target) in (0..).zip(branch.successors()) {
            let Some(stop) = self.cfg.index(target).filter(|&to| self.is_stop(to)) else {
                continue;
            };
            b.move_to_end(block.append_after());
            b.store(b.u32(stop as u32), self.next, 4);
            b.jump(spine);
            branch.set_successor(edge, b.block());
        }
    }
}
