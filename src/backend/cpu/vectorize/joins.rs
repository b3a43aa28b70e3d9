//! Joins of many divergent edges, as after a switch, where most edges bring a phi the same value.
//!
//! That value is assigned to all lanes in advance, and only the other edges blend theirs in.

use super::Vectorizer;
use super::storage::Variable;
use crate::backend::cpu::costs::EDGES_WITH_USUAL_VALUE;
use crate::ir::Value;
use rustc_hash::FxHashMap;

impl<'c> Vectorizer<'_, 'c> {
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
        if !is_blended || cfg.headed_by(block).is_some() {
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
