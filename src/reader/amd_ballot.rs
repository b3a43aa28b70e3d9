//! The instruction set `SPV_AMD_shader_ballot`.

use super::subgroup::LaneMask;
use super::{Instruction, Translator};
use crate::Result;
use crate::error::ensure;
use crate::ir::{Call, Opcode, Value};
use spirv::SpvAmdShaderBallotOp as Ballot;

impl<'a> Translator<'a> {
    pub(super) fn amd_ballot(&self, op: Ballot, inst: Instruction<'a>) -> Result<Value<'a>> {
        let (b, own) = (self.b, self.lane());
        let pattern = |count| self.typed(inst.word(1)?, b.i32().vector(count));
        let masked = |value, mask: u32| b.with_constant(Opcode::And, value, mask.into());
        let source = match op {
            Ballot::MbcntAMD => {
                let lanes = b.resize(self.scalar_int(inst.word(0)?)?, b.i64(), false);
                return Ok(b.trunc(
                    b.math("ctpop", &[b.and(lanes, self.lane_mask(LaneMask::Below))]),
                    b.i32(),
                ));
            }
            Ballot::WriteInvocationAMD => {
                let [kept, written] = self.alike(inst, Self::value)?;
                return Ok(b.select(b.equal(own, self.int32(inst.word(2)?)?), written, kept));
            }
            Ballot::SwizzleInvocationsAMD => {
                let picks = (0..).zip(b.lanes(pattern(4)?));
                let pick = picks.fold(own, |other, (at, pick)| {
                    b.select(b.equal(masked(own, 3), b.u32(at)), pick, other)
                });
                b.or(masked(own, !3), masked(pick, 3))
            }
            Ballot::SwizzleInvocationsMaskedAMD => {
                let masks = pattern(3)?;
                let [and, or, xor] = [0, 1, 2].map(|at| b.lane(masks, at));
                b.or(masked(own, !31), masked(b.xor(b.or(b.and(own, and), or), xor), 31))
            }
        };
        let value = self.value(inst.word(0)?)?;
        ensure!(!value.ty().scalar().is_bool(), "booleans cannot be swizzled");
        let active = b.lshr(self.ballot(b.flag(true)), b.zext(masked(source, 63), b.i64()));
        let other = self.for_components(Call::Shuffle, value, &[source]);
        Ok(b.select(b.trunc(active, b.bool()), other, value.ty().zero()))
    }
}
