//! How many bytes ahead of an access to prefetch, so as to hit what the same access will need.

use super::Vectorizer;
use crate::backend::cpu::analysis::access::{Access, Memory};
use crate::backend::cpu::analysis::prefetch::{Lead, Step};
use crate::backend::cpu::costs::{
    LONGEST_PREFETCHED_STEP, NEAREST_PREFETCH, PREFETCH_WORKGROUPS, USUAL_PREFETCH,
};
use crate::ir::{IntPredicate, Opcode, Value};

impl<'c> Vectorizer<'_, 'c> {
    /// Small workgroups look a few ahead, and larger ones look to the next. Where that is too far, it
    /// is whole rounds of the loop.
    pub(super) fn lead(&self, instruction: Value<'c>, access: &Access<'c>) -> Option<Value<'c>> {
        let b = &self.frame.prologue;
        let Lead { by_workgroup, by_round } = self.progress.lead(instruction, access)?;
        let in_whole_steps = |step: &Step<'c>, wanted: i64, otherwise| {
            let (step, wanted) = (self.bytes_of(step)?, b.u32(wanted as u32));
            let below = b.sub(wanted, b.urem(wanted, step));
            let lead = b.select(b.is_nonzero(below), below, step);
            let is_near = b.icmp(IntPredicate::ULE, step, b.u32(LONGEST_PREFETCHED_STEP));
            Some(b.select(is_near, lead, otherwise))
        };
        let mut lead = b.u32(USUAL_PREFETCH as u32);
        if let Some(step) = by_round {
            lead = in_whole_steps(&step, USUAL_PREFETCH, lead)?;
        }
        if let Some(step) = by_workgroup {
            let few = (step.constant as i64).saturating_mul(PREFETCH_WORKGROUPS);
            let wanted = if step.factors.is_empty() { few } else { USUAL_PREFETCH };
            lead = in_whole_steps(&step, wanted.clamp(NEAREST_PREFETCH, USUAL_PREFETCH), lead)?;
        }
        Some(b.zext(lead, b.i64()))
    }

    /// At least 1.
    fn bytes_of(&self, step: &Step<'c>) -> Option<Value<'c>> {
        let b = &self.frame.prologue;
        if step.factors.is_empty() {
            return Some(b.u32((step.constant as u32).max(1)));
        }
        let mut bytes = b.f32().float(step.constant);
        for factor in &step.factors {
            let offset = factor.operand(0).as_i64()?;
            let factor = self.load_in_prologue(Memory::PushConstants, factor.ty(), offset)?;
            bytes = b.fmul(bytes, b.cast(Opcode::UIToFP, factor, b.f32()));
        }
        let bytes = b.math("minnum", &[bytes, b.f32().float(i32::MAX.into())]);
        Some(b.math("umax", &[b.cast(Opcode::FPToUI, bytes, b.i32()), b.u32(1)]))
    }
}
