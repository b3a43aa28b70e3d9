//! Subgroup operations on partitions. Each is a loop over the lanes, which all invocations run together.

use super::subgroup::LaneMask;
use super::{Instruction, Translator};
use crate::Result;
use crate::ir::{Call, FloatPredicate, IntPredicate, Opcode, ReduceOp, Value};

impl<'a> Translator<'a> {
    /// The lanes that hold the same value.
    pub(super) fn partition(&self, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        if inst.op != spirv::Op::GroupNonUniformPartitionEXT {
            return Ok(None);
        }
        let (b, own) = (self.b, self.value(inst.word(0)?)?);
        let alike = self.fold_lanes(
            own,
            b.u64(u64::MAX),
            self.lane_mask(LaneMask::Own),
            |so_far, other, bit| {
                let same = match own.ty().scalar().is_float() {
                    true => b.fcmp(FloatPredicate::OEQ, own, other),
                    false => b.equal(own, other),
                };
                let all_same =
                    b.lanes(same).into_iter().fold(b.flag(true), |all, one| b.and(all, one));
                b.select(all_same, b.or(so_far, bit), so_far)
            },
        );
        Ok(Some(self.ballot_vector(alike)))
    }

    /// Combines the values of the active lanes among `members`.
    pub(super) fn reduce_partition(
        &self,
        op: ReduceOp,
        value: Value<'a>,
        members: Value<'a>,
    ) -> Value<'a> {
        self.fold_lanes(value, members, op.identity(value.ty()), |so_far, other, _| {
            op.combine(self.b, so_far, other)
        })
    }

    /// Gives `step` the result so far, the `value` of a lane and that lane's bit.
    fn fold_lanes(
        &self,
        value: Value<'a>,
        members: Value<'a>,
        first: Value<'a>,
        step: impl FnOnce(Value<'a>, Value<'a>, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let b = self.b;
        let members = b.and(members, self.ballot(b.flag(true)));
        b.do_while(&[b.u32(0), first], |carried| {
            let (lane, so_far) = (carried[0], carried[1]);
            let bit = b.shl(b.u64(1), b.zext(lane, b.i64()));
            let stepped = step(so_far, self.for_components(Call::Broadcast, value, &[lane]), bit);
            let result = b.select(b.is_nonzero(b.and(members, bit)), stepped, so_far);
            let next = b.with_constant(Opcode::Add, lane, 1);
            (vec![next, result], b.icmp(IntPredicate::ULT, next, self.subgroup_size()))
        })[1]
    }
}
