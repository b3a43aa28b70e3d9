//! Starts loads from global memory as early as their addresses are known.
//!
//! A load takes hundreds of cycles, and the assembler moves none across a branch, a barrier or a
//! store. So a short kernel spends most of its time in a row of loads that could have overlapped.
//! A load that moves takes along the conditions that it ran under, and never runs in vain.

mod overlaps;
mod plan;
pub mod rounds;
mod steps;

use super::copier::Copier;
use super::{Nvptx, costs};
use crate::Result;
use crate::ir::{Builder, Cfg, Function, Opcode, Value};
use crate::model::Unit;
use overlaps::Overlaps;
use plan::{Group, Plan, Site};
use rustc_hash::FxHashMap;

/// Needs loops rotated, and buffer accesses still as calls.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    let cfg = Cfg::new(function);
    if !cfg.is_reducible() {
        return Ok(());
    }
    let b = &Builder::new(function.module());
    if unit.has_tiles && steps::run(b, &cfg) {
        return Ok(());
    }
    // In a coarse kernel, another block is mostly another instance's copy, with loads in common.
    let is_plain = nvptx.kernel_index(function) == 0;
    let overlaps = match nvptx.has_matrices {
        true => Overlaps::default(),
        false => Overlaps::new(unit, function, !is_plain),
    };
    let has_rounds = is_plain && nvptx.has_unrolled_rounds;
    move_loads(b, &cfg, has_rounds || is_small(unit) == Some(true), &overlaps);
    if has_rounds {
        // The addresses of gathers are now known earlier too.
        move_loads(b, &Cfg::new(function), true, &Overlaps::default());
    }
    Ok(())
}

/// Whether the dispatch leaves the GPU too few other warps to run while one waits, if it is known.
fn is_small(unit: &Unit<'_>) -> Option<bool> {
    let workgroups = unit.options.bound.repeated.as_ref()?.workgroups;
    let sizes = workgroups.into_iter().chain([unit.reflection.invocations()]);
    Some(sizes.map(u64::from).fold(1, u64::saturating_mul) <= costs::FEW_INVOCATIONS)
}

fn move_loads<'c>(b: &Builder<'c>, cfg: &Cfg<'c>, is_eager: bool, overlaps: &Overlaps) {
    let Plan { sites, doubtful } = plan::plan(cfg, is_eager, overlaps);
    // Taken first, since guards split blocks.
    let blocks: FxHashMap<_, _> =
        cfg.instructions().filter_map(|it| Some((it, cfg.block_of(it)?))).collect();
    let places = |(block, site)| (block, Anchors::new(cfg, block), site);
    let sites: Vec<_> = sites.into_iter().map(places).collect();
    let mut moved = Vec::new();
    for (block, anchors, site) in sites {
        let is_known = |value| {
            blocks
                .get(&value)
                .is_none_or(|&own| own < block || (own == block && value.is(Opcode::Phi)))
        };
        let copier = || Copier::new(b, &is_known);
        let values = match site.round_ahead.zip(anchors.branches) {
            Some((place, branches)) => {
                load_a_round_ahead(b, &copier, &site, anchors.start, branches, place)
            }
            None => b.with_control_flow(anchors.start, || {
                load(b, &mut copier(), &site.groups, b.flag(true))
            }),
        };
        moved.extend(site.groups.into_iter().flat_map(|group| group.loads).zip(values));
    }
    let mut unconfirmed = FxHashMap::<_, FxHashMap<_, _>>::default();
    for (load, early) in moved {
        match load.block().filter(|_| doubtful.contains(&load)) {
            Some(block) => _ = unconfirmed.entry(block).or_default().insert(load, early),
            None => load.replace_with(early),
        }
    }
    for block in cfg.blocks[0].function().blocks() {
        unconfirmed.remove(&block).inspect(|early| overlaps.confirm(b, block, early));
    }
}

/// Instructions by which a block is found again after others have been split.
struct Anchors<'c> {
    /// The first after its phis.
    start: Value<'c>,
    /// If it has two sources, as the header of a loop has: their branches to it.
    branches: Option<[Value<'c>; 2]>,
}

impl<'c> Anchors<'c> {
    fn new(cfg: &Cfg<'c>, block: usize) -> Self {
        let branches: Vec<_> = cfg.predecessors[block]
            .iter()
            .filter_map(|&from| cfg.blocks[from].terminator())
            .collect();
        let start = cfg.blocks[block]
            .instructions()
            .find(|it| !it.is(Opcode::Phi) && !it.is(Opcode::Alloca));
        Self {
            start: start.expect("a block ends in a terminator"),
            branches: branches.try_into().ok(),
        }
    }
}

/// Makes the loads of all groups, each if `condition` and its own guards hold.
fn load<'c>(
    b: &Builder<'c>,
    copier: &mut Copier<'_, 'c>,
    groups: &[Group<'c>],
    condition: Value<'c>,
) -> Vec<Value<'c>> {
    let mut values = Vec::new();
    for Group { guards, loads } in groups {
        // Not `and`: an inner guard may be poison where an outer one fails.
        let runs = guards.iter().fold(condition, |so_far, &(guard, wanted)| {
            let holds = if wanted { copier.get(guard) } else { b.not(copier.get(guard)) };
            b.select(so_far, holds, b.flag(false))
        });
        // Addresses come before the branch, so that later groups can use their parts.
        loads.iter().flat_map(|load| load.operands()).for_each(|operand| _ = copier.get(operand));
        let made = || loads.iter().map(|&load| copier.copy(load)).collect();
        values
            .extend(b.if_else(runs, made, || loads.iter().map(|load| load.ty().undef()).collect()));
    }
    values
}

/// Loads before the loop for its first round, and at `place` for the next.
fn load_a_round_ahead<'a, 'c: 'a>(
    b: &Builder<'c>,
    copier: &dyn Fn() -> Copier<'a, 'c>,
    site: &Site<'c>,
    start: Value<'c>,
    [entry, back]: [Value<'c>; 2],
    place: Value<'c>,
) -> Vec<Value<'c>> {
    let block_of = |instruction: Value<'c>| instruction.block().expect("nothing has been erased");
    let load_for = |branch: Value<'c>, place| {
        b.with_control_flow(place, || {
            let (mut now, mut then) = (copier(), copier());
            let mut get = |value| if branch == back { now.get(value) } else { value };
            for &phi in &site.counters {
                then.copies
                    .extend(phi.incoming_from(block_of(branch)).map(|next| (phi, get(next))));
            }
            let enters = branch.condition().map_or(b.flag(true), |condition| {
                if branch.successors()[0] == block_of(start) {
                    get(condition)
                } else {
                    b.not(get(condition))
                }
            });
            load(b, &mut then, &site.groups, enters)
        })
    };
    let (first, next) = (load_for(entry, entry), load_for(back, place));
    b.move_to_start(block_of(start));
    let sources = [entry, back].map(block_of);
    first
        .into_iter()
        .zip(next)
        .map(|(first, next)| b.phi(first.ty(), &[(first, sources[0]), (next, sources[1])]))
        .collect()
}
