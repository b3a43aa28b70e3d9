//! Phis where lanes meet, and the cases in which not every edge need blend its value in.
//!
//! Where most edges bring the same value, as after a switch, it is assigned to all lanes in advance.
//! Where a loop's result is what it carries, both are one variable, in which lanes that have left
//! keep their value.

use super::Vectorizer;
use super::storage::Variable;
use crate::backend::cpu::costs::EDGES_WITH_USUAL_VALUE;
use crate::ir::Value;
use rustc_hash::FxHashMap;

impl<'c> Vectorizer<'_, 'c> {
    /// The variable of the loop's own phi that holds the value of `phi`, a phi of its exit `block`.
    pub(super) fn share_with_loop(&mut self, block: usize, phi: Value<'c>) -> Option<Variable> {
        let cfg = self.cfg;
        let id = cfg.loop_of[*cfg.predecessors[block].first()?]?;
        let is_column = |phi| !self.shapes.of(phi).is_exact() && self.quads.part(phi).is_none();
        let cycle = &cfg.loops[id];
        let is_exit = cfg.loop_of[block] == cycle.parent && cfg.headed_by(block).is_none();
        (is_exit && self.shapes.divergence.loops[id] && is_column(phi)).then_some(())?;
        let (header, latch) = (cycle.blocks.start, cycle.blocks.end - 1);
        let holds_it = |own: Value<'c>| {
            let on_leaving = |from: usize| match from == latch {
                true => own.incoming_from(cfg.blocks[latch]),
                false => (cfg.loop_of[from] == Some(id)).then_some(own),
            };
            let agrees = |&from: &usize| on_leaving(from) == phi.incoming_from(cfg.blocks[from]);
            is_column(own) && cfg.predecessors[block].iter().all(agrees)
        };
        let (own, &variable) = cfg.blocks[header]
            .phis()
            .into_iter()
            .zip(&self.flow.phis[header])
            .find(|&(own, _)| holds_it(own))?;
        self.loop_results.extend([own, phi]);
        Some(variable)
    }

    /// Assigns the phi of `block` its usual value, if it has one among those of the blocks before
    /// `translated`.
    pub(super) fn assign_usual_value(
        &mut self,
        block: usize,
        phi: Value<'c>,
        variable: Variable,
        translated: usize,
    ) {
        let cfg = self.cfg;
        let is_blended = self.shapes.divergence.joins[block] && !self.shapes.of(phi).is_exact();
        if !is_blended || self.quads.part(phi).is_some() || cfg.headed_by(block).is_some() {
            return;
        }
        let mut counts = FxHashMap::<_, usize>::default();
        let mut values = phi.operands();
        values.retain(|value| cfg.block_of(*value).is_none_or(|made| made < translated));
        values.iter().for_each(|&value| *counts.entry(value).or_default() += 1);
        let most = values.into_iter().max_by_key(|value| counts[value]);
        if let Some(usual) = most.filter(|value| counts[value] >= EDGES_WITH_USUAL_VALUE) {
            let spread = self.operand(usual);
            self.storage.open_segment();
            self.storage.write(variable, self.simd.expand(&spread));
            self.usual_values.insert(phi, usual);
        }
    }
}
