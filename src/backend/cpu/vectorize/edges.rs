//! Terminators. An edge notes that lanes have reached its target, and assigns the target's phis.

use super::Vectorizer;
use super::simd::{Mask, Spread};
use super::storage::Variable;
use crate::backend::cpu::costs;
use crate::ir::Value;

/// A way out of the block that is being translated.
struct Edge<'c> {
    target: usize,
    /// The lanes that take it. `None` is all that are active.
    taken: Option<Spread<'c>>,
}

/// What edges will write once all have read, since a phi may be the value of another.
type Writes<'c> = Vec<(Variable, Value<'c>)>;

impl<'c> Vectorizer<'_, 'c> {
    pub(super) fn read_phis(&mut self, block: usize) {
        let phis = self.cfg.blocks[block].phis();
        for (phi, &variable) in phis.into_iter().zip(&self.flow.phis[block]) {
            self.storage.define_phi(phi, variable);
        }
    }

    pub(super) fn leave(&mut self, block: usize) {
        let Some(branch) = self.cfg.blocks[block].terminator() else { return };
        let targets = &self.cfg.successors[block];
        let (Some(condition), &[first, second]) = (branch.condition(), &targets[..]) else {
            let edges: Vec<_> =
                targets.iter().map(|&target| Edge { target, taken: None }).collect();
            return self.take_edges(block, &edges);
        };
        let condition = self.operand(condition);
        let is_first_on_true = self.cfg.blocks[first] == branch.successors()[0];
        let (yes, no) = if is_first_on_true { (first, second) } else { (second, first) };
        let joins = &self.shapes.divergence.joins;
        let saves_many = |target: usize| {
            self.schedule.loops_over_barrier[target]
                && self.flow.phis[target].len() >= costs::MANY_PHIS
        };
        let is_costly = |target: usize| joins[target] || (target <= block && saves_many(target));
        if condition.shape.is_uniform() && (is_costly(yes) || is_costly(no)) {
            return self.branch_as_one(block, condition.value, yes, no);
        }
        let opposite = Spread { value: self.simd.not(condition.value), ..condition.clone() };
        let mut edges = [
            Edge { target: yes, taken: Some(condition) },
            Edge { target: no, taken: Some(opposite) },
        ];
        edges.sort_by_key(|edge| edge.target);
        self.take_edges(block, &edges);
    }

    /// A scalar branch is cheaper than spreading the condition where a target keeps masks, and
    /// than taking both edges where each saves many values.
    fn branch_as_one(&mut self, block: usize, condition: Value<'c>, yes: usize, no: usize) {
        let b = self.simd;
        self.storage.open_segment();
        let [on_true, on_false] = [(); 2].map(|()| b.block().append_after());
        let after = on_true.append_after();
        b.branch(condition, on_true, on_false);
        for (arm, target) in [(on_true, yes), (on_false, no)] {
            b.move_to_end(arm);
            self.take_edges(block, &[Edge { target, taken: None }]);
            b.jump(after);
        }
        b.move_to_end(after);
    }

    fn take_edges(&mut self, block: usize, edges: &[Edge<'c>]) {
        let mut writes = Writes::new();
        self.guesses.recent.clear();
        for edge in edges {
            let goes_back = edge.target <= block;
            let arrivals =
                if goes_back { &self.flow.repeated } else { &self.flow.reached }[edge.target];
            writes.extend(arrivals.map(|arrivals| (arrivals, self.arrive(arrivals, edge))));
            let taken = edge.taken.as_ref().and_then(|taken| self.simd.constant_lanes(taken));
            self.flow.possible[edge.target] |= taken.unwrap_or(u64::MAX);
            self.assign_phis(block, edge, &mut writes);
        }
        writes.into_iter().for_each(|(variable, value)| self.storage.write(variable, value));
    }

    fn lanes_on(&mut self, edge: &Edge<'c>) -> Mask<'c> {
        self.storage.open_segment();
        self.simd
            .narrow(self.storage.mask, edge.taken.as_ref().map(|taken| self.simd.expand(taken)))
    }

    /// The new value of a target's flag or mask.
    fn arrive(&mut self, arrivals: Variable, edge: &Edge<'c>) -> Value<'c> {
        let b = self.simd;
        let arrived = match &edge.taken {
            _ if self.is_mask(arrivals) => b.mask_truths(self.lanes_on(edge)),
            Some(taken) if taken.shape.is_uniform() => taken.value,
            // The target loses no lanes, so those that do not take this edge get there later.
            _ => b.flag(true),
        };
        b.or(self.storage.read(arrivals), arrived)
    }

    /// Where all lanes take the same edge, the last assignment is that edge's, so none needs a
    /// test.
    fn assign_phis(&mut self, block: usize, edge: &Edge<'c>, writes: &mut Writes<'c>) {
        let (cfg, target) = (self.cfg, edge.target);
        // The first edge has no other lanes' values to keep, unless it is taken again by a loop.
        let is_first = !std::mem::replace(&mut self.flow.assigned[target], true);
        let leaves_loop =
            cfg.loop_of[block].is_some_and(|id| !cfg.loops[id].blocks.contains(&target));
        let keeps_others = self.shapes.divergence.joins[target] && (!is_first || leaves_loop);
        for (phi, variable) in
            cfg.blocks[target].phis().into_iter().zip(self.flow.phis[target].clone())
        {
            let Some(incoming) = phi.incoming_from(cfg.blocks[block]) else { continue };
            let usual = self.usual_values.get(&phi).copied();
            if usual == Some(incoming) {
                continue;
            }
            writes.extend(self.carry_guess(phi, incoming).into_iter().flatten());
            let from = cfg.blocks[block];
            let incoming = self.operand_of(phi, |phi| phi.incoming_from(from).unwrap_or(phi));
            let mut value = match self.shapes.of(phi).is_exact() {
                true => incoming.value,
                false => self.simd.expand(&incoming),
            };
            if self.loop_results.contains(&phi) && (target <= block || leaves_loop) {
                self.storage.open_segment();
                value = self.simd.blend(self.storage.mask, value, self.storage.read(variable));
            } else if keeps_others || usual.is_some() {
                let lanes = self.lanes_on(edge);
                let lanes = self.lanes_of(phi, lanes);
                value = self.simd.blend(lanes, value, self.storage.read(variable));
            }
            writes.push((variable, value));
        }
    }
}
