//! Which loads start earlier, and where.

use super::overlaps::Overlaps;
use crate::backend::nvptx::copier::Reach;
use crate::backend::nvptx::costs;
use crate::backend::nvptx::occupancy::registers;
use crate::ir::{Call, Cfg, Footprint, Loop, Opcode, Region, Space, Value};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The most dominators that a load moves across.
const MOST_STEPS: usize = 64;

/// A branch's condition, and the value that leads to a load.
pub type Guard<'c> = (Value<'c>, bool);

/// Loads that run together, if all of `guards` hold. The outermost guard comes first.
pub struct Group<'c> {
    pub guards: Vec<Guard<'c>>,
    pub loads: Vec<Value<'c>>,
}

/// The loads that move to the start of one block.
#[derive(Default)]
pub struct Site<'c> {
    pub groups: Vec<Group<'c>>,
    /// If the block heads a loop whose loads are made one round ahead: the place for that.
    pub round_ahead: Option<Value<'c>>,
    /// The phis of that loop whose next values are known as a round starts.
    pub counters: Vec<Value<'c>>,
    registers: u32,
}

/// What moves.
#[derive(Default)]
pub struct Plan<'c> {
    /// By block.
    pub sites: BTreeMap<usize, Site<'c>>,
    /// The loads that follow a write, and so need [`Overlaps::confirm`].
    pub doubtful: FxHashSet<Value<'c>>,
}

/// `is_eager` also moves a load past other loads, where the GPU may have no other warp to run meanwhile.
pub fn plan<'c>(cfg: &Cfg<'c>, is_eager: bool, overlaps: &Overlaps) -> Plan<'c> {
    let has = |test: fn(Value<'_>) -> bool| -> Vec<bool> {
        cfg.blocks.iter().map(|block| block.instructions().any(test)).collect()
    };
    let changes = has(may_change_memory);
    let follows_change = cfg.reached_from(|block| changes[block]);
    let mut planner = Planner {
        cfg,
        reach: Reach::new(cfg),
        post_dominators: cfg.post_dominators(),
        stalls: has(if is_eager { stalls } else { holds_up }),
    };
    let mut plan = Plan::default();
    for (block, instructions) in cfg.blocks.iter().enumerate() {
        let (mut is_after_change, mut is_held_up) = (follows_change[block], false);
        for instruction in instructions.instructions() {
            let is_invariant = Call::of(instruction) == Some(Call::BufferLoadInvariant);
            let is_doubtful = is_after_change && !is_invariant;
            let may_pass = || (is_held_up || !overlaps.is_local) && overlaps.covers(instruction);
            if is_plain_load(instruction) && (!is_doubtful || may_pass()) {
                planner.place(instruction, block, is_held_up, &mut plan.sites);
                plan.doubtful.extend(is_doubtful.then_some(instruction));
            }
            is_after_change |= may_change_memory(instruction);
            is_held_up |= holds_up(instruction);
        }
    }
    plan
}

struct Planner<'a, 'c> {
    cfg: &'a Cfg<'c>,
    reach: Reach<'a, 'c>,
    post_dominators: Vec<usize>,
    /// For each block, whether it waits for something that a load could overlap.
    stalls: Vec<bool>,
}

impl<'c> Planner<'_, 'c> {
    /// `is_held_up` says that the assembler cannot move the load to the start of its own block.
    fn place(
        &mut self,
        load: Value<'c>,
        mut block: usize,
        is_held_up: bool,
        sites: &mut BTreeMap<usize, Site<'c>>,
    ) {
        let (cfg, mut guards, mut best) = (self.cfg, Vec::new(), None);
        let mut gains = is_held_up;
        for _ in 0..MOST_STEPS {
            let mut needed =
                load.operands().into_iter().chain(guards.iter().map(|guard: &Guard<'c>| guard.0));
            if !needed.all(|value| self.reach.has(value, block)) {
                break;
            }
            let heads = cfg.headed_by(block);
            let round_ahead =
                heads.and_then(|id| self.place_for_next_round(&cfg.loops[id], load, &guards));
            let room = if round_ahead.is_some() {
                costs::REGISTERS_A_ROUND_AHEAD
            } else {
                costs::EARLY_REGISTERS
            };
            let site = sites.get(&block);
            let fits = site.is_none_or(|site| {
                site.registers + registers(load) <= room
                    && site.round_ahead.is_some() == round_ahead.is_some()
            });
            if fits && (gains || round_ahead.is_some()) {
                (best, gains) = (Some((block, guards.clone(), round_ahead)), false);
            }
            let Some((above, guard)) = self.step_up(block).filter(|_| heads.is_none()) else {
                break;
            };
            guards.splice(..0, guard);
            // Under a guard, what lies between is the other arm.
            gains |= self.stalls[above]
                || (guard.is_none() && self.stalls[above..block].contains(&true));
            block = above;
        }
        let Some((block, guards, round_ahead)) = best else { return };
        let site = sites.entry(block).or_default();
        site.registers += registers(load);
        if round_ahead.is_some() {
            (site.round_ahead, site.counters) = (round_ahead, self.reach.counters(block));
        }
        match site.groups.iter_mut().find(|group| group.guards == guards) {
            Some(group) => group.loads.push(load),
            None => site.groups.push(Group { guards, loads: vec![load] }),
        }
    }

    /// The block's nearest dominator in its own loop, and when that leads to it.
    fn step_up(&self, block: usize) -> Option<(usize, Option<Guard<'c>>)> {
        let cfg = self.cfg;
        let mut dominators =
            std::iter::successors(Some(block), |&at| (at != 0).then(|| cfg.dominator[at]));
        let above =
            dominators.by_ref().skip(1).find(|&above| cfg.loop_of[above] == cfg.loop_of[block])?;
        let mut always =
            std::iter::successors(Some(above), |&at| self.post_dominators.get(at).copied());
        if always.find(|&at| at >= block) == Some(block) {
            return Some((above, None));
        }
        let branch = cfg.blocks[above].terminator().filter(|branch| branch.is(Opcode::Br))?;
        let guard = (branch.condition()?, branch.successors()[0] == cfg.blocks[block]);
        (cfg.predecessors[block][..] == [above]).then_some((above, Some(guard)))
    }

    /// In a loop that stages its data between barriers, what follows the first barrier after the
    /// load. Its registers are free by then, and the next round's load overlaps this round's work.
    fn place_for_next_round(
        &mut self,
        cycle: &Loop,
        load: Value<'c>,
        guards: &[Guard<'c>],
    ) -> Option<Value<'c>> {
        let (cfg, header) = (self.cfg, cycle.blocks.start);
        let (&[_, latch], id) = (&cfg.predecessors[header][..], cfg.loop_of[header]?) else {
            return None;
        };
        let again = cfg.blocks[latch].terminator()?.condition()?;
        if cfg.exits(id).any(|(from, _)| from != latch) || !self.reach.has(again, header) {
            return None;
        }
        let mut needed = load.operands().into_iter().chain(guards.iter().map(|guard| guard.0));
        needed.all(|value| self.reach.follows_counters(value, header)).then_some(())?;
        let in_each_round = |&block: &usize| cfg.runs_once_a_round(block, id, latch);
        let own = cfg.block_of(load)?;
        let later = (own + 1..=latch)
            .filter(in_each_round)
            .flat_map(|block| cfg.blocks[block].instructions());
        let rest =
            std::iter::successors(load.next(), |at| at.next()).filter(|_| in_each_round(&own));
        let barrier = rest.chain(later).find(|&it| is_barrier(it))?;
        std::iter::successors(barrier.next(), |at| at.next())
            .find(|&it| Call::of(it) != Some(Call::Fence))
    }
}

fn global_access(instruction: Value<'_>) -> Option<Footprint<'_>> {
    let is_global =
        |it: &Footprint<'_>| matches!(it.region, Region::Buffer(_) | Region::Space(Space::GLOBAL));
    Footprint::of(instruction).filter(is_global)
}

pub fn is_plain_load(instruction: Value<'_>) -> bool {
    global_access(instruction).is_some_and(|access| !access.writes() && !access.is_coherent)
        && instruction.ty().bits() != 0
}

/// Whether a later load may have to see a write: this one, or one that this learns of.
pub fn may_change_memory(instruction: Value<'_>) -> bool {
    global_access(instruction).is_some_and(|access| access.writes() || access.is_coherent)
}

pub fn is_barrier(instruction: Value<'_>) -> bool {
    Call::of(instruction) == Some(Call::Barrier)
}

fn holds_up(instruction: Value<'_>) -> bool {
    is_barrier(instruction) || may_change_memory(instruction)
}

fn stalls(instruction: Value<'_>) -> bool {
    is_barrier(instruction) || global_access(instruction).is_some()
}
