//! Subgroup operations, from ballots, shuffles, reductions and scans of scalars.

use super::convert::reinterpret;
use super::integer::{low_bits, shift};
use super::words::is_between;
use super::{Data, Id, Instruction, Translator, Ty};
use crate::error::{ensure, invalid};
use crate::ir::{Call, FloatPredicate, Opcode, ReduceOp, Value};
use crate::model::Stage;
use crate::{Error, Result};
use spirv::{GroupOperation, Op, Scope};

/// No subgroup is larger.
const MOST_LANES: u32 = 64;

/// A set of lanes, relative to an invocation's own.
#[derive(Clone, Copy)]
pub enum LaneMask {
    Own,
    Below,
    OwnAndBelow,
    Above,
    OwnAndAbove,
}

/// Whether the first operand is an execution scope.
fn has_scope(op: Op) -> bool {
    is_between(op, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
        || op == Op::GroupNonUniformRotateKHR
        || reduction(op).is_some()
}

pub fn is_subgroup_operation(op: Op) -> bool {
    has_scope(op)
        || matches!(
            op,
            Op::SubgroupBallotKHR | Op::SubgroupFirstInvocationKHR | Op::SubgroupReadInvocationKHR
        )
        || matches!(op, Op::SubgroupAllKHR | Op::SubgroupAnyKHR | Op::SubgroupAllEqualKHR)
        || matches!(
            op,
            Op::GroupNonUniformPartitionEXT
                | Op::GroupNonUniformQuadAllKHR
                | Op::GroupNonUniformQuadAnyKHR
        )
        || is_between(op, Op::CooperativeMatrixLoadKHR, Op::CooperativeMatrixLengthKHR)
        || is_between(op, Op::CooperativeMatrixReduceNV, Op::CooperativeMatrixPerElementOpNV)
}

type Getter<'a> = fn(&Translator<'a>, Id) -> Result<Value<'a>>;

/// The operation of an arithmetic instruction, and the check for its operand.
fn reduction<'a>(op: Op) -> Option<(ReduceOp, Getter<'a>)> {
    let (int, float, boolean): (Getter<'a>, Getter<'a>, Getter<'a>) =
        (Translator::int, Translator::float, Translator::boolean);
    Some(match op {
        Op::GroupNonUniformIAdd | Op::GroupIAdd | Op::GroupIAddNonUniformAMD => {
            (ReduceOp::Add, int)
        }
        Op::GroupNonUniformIMul => (ReduceOp::Mul, int),
        Op::GroupNonUniformSMin | Op::GroupSMin | Op::GroupSMinNonUniformAMD => {
            (ReduceOp::SMin, int)
        }
        Op::GroupNonUniformUMin | Op::GroupUMin | Op::GroupUMinNonUniformAMD => {
            (ReduceOp::UMin, int)
        }
        Op::GroupNonUniformSMax | Op::GroupSMax | Op::GroupSMaxNonUniformAMD => {
            (ReduceOp::SMax, int)
        }
        Op::GroupNonUniformUMax | Op::GroupUMax | Op::GroupUMaxNonUniformAMD => {
            (ReduceOp::UMax, int)
        }
        Op::GroupNonUniformBitwiseAnd => (ReduceOp::And, int),
        Op::GroupNonUniformBitwiseOr => (ReduceOp::Or, int),
        Op::GroupNonUniformBitwiseXor => (ReduceOp::Xor, int),
        Op::GroupNonUniformFAdd | Op::GroupFAdd | Op::GroupFAddNonUniformAMD => {
            (ReduceOp::FAdd, float)
        }
        Op::GroupNonUniformFMul => (ReduceOp::FMul, float),
        Op::GroupNonUniformFMin | Op::GroupFMin | Op::GroupFMinNonUniformAMD => {
            (ReduceOp::FMin, float)
        }
        Op::GroupNonUniformFMax | Op::GroupFMax | Op::GroupFMaxNonUniformAMD => {
            (ReduceOp::FMax, float)
        }
        Op::GroupNonUniformLogicalAnd => (ReduceOp::And, boolean),
        Op::GroupNonUniformLogicalOr => (ReduceOp::Or, boolean),
        Op::GroupNonUniformLogicalXor => (ReduceOp::Xor, boolean),
        _ => return None,
    })
}

impl<'a> Translator<'a> {
    pub(super) fn subgroup_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        if inst.op == Op::ReadClockKHR {
            return Ok(Some(self.clock(inst, ty)?.into()));
        }
        if !is_subgroup_operation(inst.op) {
            return Ok(None);
        }
        if has_scope(inst.op) {
            ensure!(self.scope(inst.word(0)?)? == Scope::Subgroup, "the scope is not Subgroup");
        }
        let inst = inst.skip(has_scope(inst.op).into());
        let groups =
            [Self::vote, Self::ballot_query, Self::exchange, Self::arithmetic, Self::partition];
        let found = groups.iter().find_map(|group| group(self, inst).transpose()).transpose()?;
        Ok(found.map(Data::Value))
    }

    fn clock(&self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let (b, ty) = (self.b, ty.numeric()?);
        ensure!(ty.bits() == 64, "a clock has 64 bits");
        let device = self.scope(inst.word(0)?)? == Scope::Device;
        Ok(b.bitcast(b.llpc(Call::Clock, b.i64(), &[b.u32(device.into())]), ty))
    }

    pub(super) fn lane(&self) -> Value<'a> {
        self.b.llpc(Call::Lane, self.b.i32(), &[])
    }

    pub(super) fn subgroup_size(&self) -> Value<'a> {
        match self.subgroup_size {
            Some(size) => self.b.u32(size),
            None => self.b.llpc(Call::SubgroupSize, self.b.i32(), &[]),
        }
    }

    pub(super) fn ballot(&self, condition: Value<'a>) -> Value<'a> {
        self.b.llpc(Call::Ballot, self.b.i64(), &[condition])
    }

    fn all_lanes(&self) -> Value<'a> {
        low_bits(self.b, self.b.zext(self.subgroup_size(), self.b.i64()))
    }

    pub(super) fn lane_mask(&self, kind: LaneMask) -> Value<'a> {
        let b = self.b;
        let from_own = |bits: u64| b.shl(b.u64(bits), b.zext(self.lane(), b.i64()));
        match kind {
            LaneMask::Own => from_own(1),
            LaneMask::Below => b.not(from_own(!0)),
            LaneMask::OwnAndBelow => b.not(from_own(!1)),
            LaneMask::Above => b.and(from_own(!1), self.all_lanes()),
            LaneMask::OwnAndAbove => b.and(from_own(!0), self.all_lanes()),
        }
    }

    /// A set of lanes as SPIR-V's four words.
    pub(super) fn ballot_vector(&self, lanes: Value<'a>) -> Value<'a> {
        let b = self.b;
        let high = b.with_constant(Opcode::LShr, lanes, 32);
        b.vector(&[b.trunc(lanes, b.i32()), b.trunc(high, b.i32()), b.u32(0), b.u32(0)])
    }

    fn ballot_operand(&self, id: Id) -> Result<Value<'a>> {
        let words = self.typed(id, self.b.i32().vector(4))?;
        Ok(reinterpret(self.b, self.b.swizzle(words, [0, 1]), self.b.i64()))
    }

    /// Makes `call` for each component of `value`, with `more` arguments after it.
    pub(super) fn for_components(
        &self,
        call: Call,
        value: Value<'a>,
        more: &[Value<'a>],
    ) -> Value<'a> {
        let b = self.b;
        let each = |component: Value<'a>| {
            let scalar =
                if component.ty().is_bool() { b.zext(component, b.i32()) } else { component };
            b.trunc(b.llpc(call, scalar.ty(), &[&[scalar], more].concat()), component.ty())
        };
        b.vector(&b.lanes(value).into_iter().map(each).collect::<Vec<_>>())
    }

    fn vote(&self, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        let b = self.b;
        let condition = || self.typed(inst.word(0)?, b.bool());
        let any = |condition| b.is_nonzero(self.ballot(condition));
        let any_in_quad = |condition| {
            if self.shader.stage == Stage::Fragment {
                let with = |so_far, mask| {
                    b.or(so_far, self.for_components(Call::QuadSwap, so_far, &[b.u32(mask)]))
                };
                return [1, 2].into_iter().fold(condition, with);
            }
            let first = b.zext(b.with_constant(Opcode::And, self.lane(), !3), b.i64());
            b.is_nonzero(b.with_constant(
                Opcode::And,
                b.lshr(self.ballot(condition), first),
                0b1111,
            ))
        };
        Ok(Some(match inst.op {
            Op::GroupNonUniformElect => {
                let first = b.math("cttz", &[self.ballot(b.flag(true)), b.flag(false)]);
                b.equal(self.lane(), b.trunc(first, b.i32()))
            }
            Op::GroupNonUniformAny | Op::SubgroupAnyKHR => any(condition()?),
            Op::GroupNonUniformAll | Op::SubgroupAllKHR => b.not(any(b.not(condition()?))),
            Op::GroupNonUniformQuadAnyKHR => any_in_quad(condition()?),
            Op::GroupNonUniformQuadAllKHR => b.not(any_in_quad(b.not(condition()?))),
            Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
                self.ballot_vector(self.ballot(condition()?))
            }
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                let value = self.value(inst.word(0)?)?;
                let first = self.for_components(Call::BroadcastFirst, value, &[]);
                let differs = match value.ty().scalar().is_float() {
                    true => b.fcmp(FloatPredicate::UNE, value, first),
                    false => b.not(b.equal(value, first)),
                };
                b.not(any(b
                    .lanes(differs)
                    .into_iter()
                    .fold(b.flag(false), |all, one| b.or(all, one))))
            }
            _ => return Ok(None),
        }))
    }

    fn ballot_query(&self, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        let (b, no_poison) = (self.b, self.b.flag(false));
        let lanes = |index| self.ballot_operand(inst.word(index)?);
        let has =
            |lanes, lane| b.trunc(shift(b, Opcode::LShr, lanes, b.zext(lane, b.i64())), b.bool());
        let count = match inst.op {
            Op::GroupNonUniformInverseBallot => return Ok(Some(has(lanes(0)?, self.lane()))),
            Op::GroupNonUniformBallotBitExtract => {
                return Ok(Some(has(lanes(0)?, self.int32(inst.word(1)?)?)));
            }
            Op::GroupNonUniformBallotFindLSB => b.math("cttz", &[lanes(0)?, no_poison]),
            Op::GroupNonUniformBallotFindMSB => {
                b.sub(b.u64(63), b.math("ctlz", &[b.and(lanes(0)?, self.all_lanes()), no_poison]))
            }
            Op::GroupNonUniformBallotBitCount => {
                let counted = match inst.enumerant(0, GroupOperation::from_u32)? {
                    GroupOperation::Reduce => self.all_lanes(),
                    GroupOperation::InclusiveScan => self.lane_mask(LaneMask::OwnAndBelow),
                    GroupOperation::ExclusiveScan => self.lane_mask(LaneMask::Below),
                    other => return Err(invalid!("bits cannot be counted by {other:?}")),
                };
                b.math("ctpop", &[b.and(lanes(1)?, counted)])
            }
            _ => return Ok(None),
        };
        self.resize_int(count, self.ty(inst.result_type)?, true).map(Some)
    }

    fn exchange(&self, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        let b = self.b;
        let other = || self.int32(inst.word(1)?);
        // The lane with the bits of `low` under `mask`, and the invocation's own elsewhere.
        let within = |mask, low| b.or(b.and(self.lane(), b.not(mask)), b.and(low, mask));
        let has_helpers = self.shader.stage == Stage::Fragment;
        let (call, lane) = match inst.op {
            Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => {
                (Call::BroadcastFirst, None)
            }
            Op::GroupNonUniformBroadcast | Op::SubgroupReadInvocationKHR => {
                (Call::Broadcast, Some(other()?))
            }
            Op::GroupNonUniformShuffle => (Call::Shuffle, Some(other()?)),
            Op::GroupNonUniformShuffleXor => (Call::ShuffleXor, Some(other()?)),
            Op::GroupNonUniformShuffleUp => (Call::Shuffle, Some(b.sub(self.lane(), other()?))),
            Op::GroupNonUniformShuffleDown => (Call::Shuffle, Some(b.add(self.lane(), other()?))),
            Op::GroupNonUniformQuadBroadcast if has_helpers => {
                (Call::QuadBroadcast, Some(b.with_constant(Opcode::And, other()?, 3)))
            }
            Op::GroupNonUniformQuadBroadcast => (Call::Shuffle, Some(within(b.u32(3), other()?))),
            Op::GroupNonUniformQuadSwap => {
                let direction = self.constant_u32(inst.word(1)?)?;
                ensure!(direction < 3, "{direction} is not a direction in a quad");
                (
                    if has_helpers { Call::QuadSwap } else { Call::ShuffleXor },
                    Some(b.u32(direction + 1)),
                )
            }
            Op::GroupNonUniformRotateKHR => {
                let cluster = inst.operands.get(2).map(|&id| self.cluster_size(id)).transpose()?;
                let size = cluster.map_or_else(|| self.subgroup_size(), |size| b.u32(size));
                (Call::Shuffle, Some(within(b.sub(size, b.u32(1)), b.add(self.lane(), other()?))))
            }
            _ => return Ok(None),
        };
        Ok(Some(self.for_components(call, self.value(inst.word(0)?)?, lane.as_slice())))
    }

    fn cluster_size(&self, id: Id) -> Result<u32> {
        let size = self.constant_u32(id)?;
        ensure!(size.is_power_of_two(), "the cluster size {size} is not a power of two");
        Ok(size)
    }

    fn arithmetic(&self, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        let Some((op, get)) = reduction(inst.op) else { return Ok(None) };
        let value = get(self, inst.word(1)?)?;
        let in_partition = |span| {
            let members = self.b.and(self.ballot_operand(inst.word(2)?)?, span);
            Ok::<_, Error>(self.reduce_partition(op, value, members))
        };
        let op = self.b.u32(op as u32);
        let reduce = |cluster| self.for_components(Call::Reduce, value, &[op, self.b.u32(cluster)]);
        Ok(Some(match inst.enumerant(0, GroupOperation::from_u32)? {
            GroupOperation::Reduce => reduce(0),
            GroupOperation::InclusiveScan => self.for_components(Call::ScanInclusive, value, &[op]),
            GroupOperation::ExclusiveScan => self.for_components(Call::ScanExclusive, value, &[op]),
            GroupOperation::ClusteredReduce => match self.cluster_size(inst.word(2)?)? {
                1 => value,
                MOST_LANES.. => reduce(0),
                size => reduce(size),
            },
            GroupOperation::PartitionedReduceEXT => in_partition(self.all_lanes())?,
            GroupOperation::PartitionedInclusiveScanEXT => {
                in_partition(self.lane_mask(LaneMask::OwnAndBelow))?
            }
            GroupOperation::PartitionedExclusiveScanEXT => {
                in_partition(self.lane_mask(LaneMask::Below))?
            }
        }))
    }
}
