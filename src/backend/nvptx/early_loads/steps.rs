//! In a loop of products of tiled matrices, starts the loads for each before the one that comes first.
//!
//! A *step* ends at the barrier between the staging of factors and their product. The registers of
//! its loads are free by then, and the next step's loads overlap the barrier and the product.

use super::plan::{is_plain_load, may_change_memory};
use crate::backend::common::matrix::STAGE_BARRIER;
use crate::backend::nvptx::copier::{Copier, Reach};
use crate::backend::nvptx::costs;
use crate::backend::nvptx::occupancy::registers;
use crate::ir::{Builder, Call, Cfg, Loop, Opcode, Value};
use rustc_hash::FxHashSet;

#[derive(Default)]
struct Step<'c> {
    loads: Vec<Value<'c>>,
    registers: u32,
    barrier: Option<Value<'c>>,
}

/// A loop that is entered by a jump, and left only at its end.
struct Rounds<'c> {
    steps: Vec<Step<'c>>,
    /// The phis whose next values are known as a round starts.
    counters: Vec<Value<'c>>,
    entry: Value<'c>,
    back: Value<'c>,
    /// Its instructions, but for the phis of its header.
    body: FxHashSet<Value<'c>>,
}

/// Whether it has moved any. Does not change control flow.
pub fn run<'c>(b: &Builder<'c>, cfg: &Cfg<'c>) -> bool {
    let mut reach = Reach::new(cfg);
    let loops: Vec<_> =
        cfg.loops.iter().filter_map(|it| Rounds::find(cfg, it, &mut reach)).collect();
    let moved: Vec<_> = loops.iter().flat_map(|rounds| rounds.load_ahead(b)).collect();
    moved.iter().for_each(|&(load, early)| load.replace_with(early));
    !moved.is_empty()
}

impl<'c> Rounds<'c> {
    fn find(cfg: &Cfg<'c>, cycle: &Loop, reach: &mut Reach<'_, 'c>) -> Option<Self> {
        let (header, id) = (cycle.blocks.start, cfg.headed_by(cycle.blocks.start)?);
        let [before, latch] = cfg.predecessors[header][..] else { return None };
        let (entry, back) = (cfg.blocks[before].terminator()?, cfg.blocks[latch].terminator()?);
        let is_simple = entry.condition().is_none()
            && back.is(Opcode::Br)
            && cfg.exits(id).all(|(from, _)| from == latch)
            && !cfg.instructions_in(cycle).any(may_change_memory);
        let (phis, counters) = (cfg.blocks[header].phis(), reach.counters(header));
        let body = cfg.instructions_in(cycle).filter(|it| !phis.contains(it)).collect();
        let mut rounds = Self { steps: vec![Step::default()], counters, entry, back, body };
        if !is_simple || !reach.has(back.condition()?, header) {
            return None;
        }
        let in_each_round = |&block: &usize| cfg.runs_once_a_round(block, id, latch);
        for instruction in
            cycle.blocks.clone().filter(in_each_round).flat_map(|it| cfg.blocks[it].instructions())
        {
            let is_movable = is_plain_load(instruction)
                && instruction.operands().into_iter().all(|it| reach.follows_counters(it, header));
            let step = rounds.steps.last_mut()?;
            if is_movable
                && step.registers + registers(instruction) <= costs::REGISTERS_A_STEP_AHEAD
            {
                step.registers += registers(instruction);
                step.loads.push(instruction);
            } else if Call::of(instruction) == Some(Call::Barrier)
                && instruction.metadata(STAGE_BARRIER).is_some()
            {
                step.barrier = Some(instruction);
                rounds.steps.push(Step::default());
            }
        }
        rounds.steps.pop();
        (!rounds.steps.is_empty()).then_some(rounds)
    }

    /// Gives each load with what replaces it.
    fn load_ahead(&self, b: &Builder<'c>) -> Vec<(Value<'c>, Value<'c>)> {
        let is_known = |value| !self.body.contains(&value);
        let before = |step: &Step<'c>| step.barrier.into_iter().for_each(|it| b.move_before(it));
        let mut moved = Vec::new();
        for pair in self.steps.windows(2) {
            let mut copier = Copier::new(b, &is_known);
            before(&pair[0]);
            moved.extend(pair[1].loads.iter().map(|&load| (load, copier.copy(load))));
        }
        let (Some(header), Some(outside), Some(latch), Some(condition)) = (
            self.entry.successors().pop(),
            self.entry.block(),
            self.back.block(),
            self.back.condition(),
        ) else {
            return moved;
        };
        let [mut first, mut now, mut next] = [(); 3].map(|()| Copier::new(b, &is_known));
        before(&self.steps[self.steps.len() - 1]);
        let holds = now.get(condition);
        let goes_on = if self.back.successors()[0] == header { holds } else { b.not(holds) };
        for &phi in &self.counters {
            first.copies.extend(phi.incoming_from(outside).map(|start| (phi, start)));
            // The last round loads its own data again, which is cheaper than a branch.
            let later = phi.incoming_from(latch).map(|it| b.select(goes_on, now.get(it), phi));
            next.copies.extend(later.map(|later| (phi, later)));
        }
        let loads = &self.steps[0].loads;
        let ahead: Vec<_> = loads.iter().map(|&load| next.copy(load)).collect();
        for (&load, ahead) in loads.iter().zip(ahead) {
            b.move_before(self.entry);
            let at_first = first.copy(load);
            b.move_to_start(header);
            moved.push((load, b.phi(load.ty(), &[(at_first, outside), (ahead, latch)])));
        }
        moved
    }
}
