//! Subgroup operations as warp instructions, each with its member mask.

use super::{Nvptx, WARP_SIZE, constant, malformed};
use crate::Result;
use crate::backend::common::{dwords::map_dwords, spine};
use crate::ir::{Builder, Call, Function, IntPredicate, Opcode, ReduceOp, Value};
use crate::model::Unit;

/// Replaces `llpc.opaque`, and every subgroup call but those that are left to [`reductions`](super::reductions).
/// Needs the spine prepared.
pub fn run<'c>(unit: &mut Unit<'_>, function: Function<'c>, nvptx: &mut Nvptx) -> Result<()> {
    let masks = spine::build(function, |b, condition| ballot(b, b.i32().ones(), condition));
    nvptx.has_spine = !masks.is_empty();
    let b = &Builder::new(function.module());
    // Looked up first, since lowering a reduction splits its block.
    let with_mask = |(call, instruction): (Call, Value<'c>)| {
        (call, instruction, instruction.block().and_then(|block| masks.get(&block).copied()))
    };
    let calls: Vec<_> = Call::all_in(function).into_iter().map(with_mask).collect();
    for (call, instruction, mask) in calls {
        if call == Call::Opaque {
            instruction.replace_with(instruction.operand(0));
        } else if call.is_subgroup_operation() {
            b.move_before(instruction);
            let mask = mask.unwrap_or_else(|| whole_subgroup(b, unit.reflection.invocations()));
            let warp = Warp { b, mask, has_redux: nvptx.settings.sm >= 80 };
            if !warp.reduces_floats_of_all_lanes(call, instruction) {
                instruction.replace_with(warp.lower(call, instruction)?);
            }
        }
    }
    Ok(())
}

fn ballot<'c>(b: &Builder<'c>, mask: Value<'c>, condition: Value<'c>) -> Value<'c> {
    b.call_intrinsic("nvvm.vote.ballot.sync", &[], &[mask, condition])
}

pub fn shuffle<'c>(
    b: &Builder<'c>,
    mask: Value<'c>,
    mode: &str,
    value: Value<'c>,
    lane: Value<'c>,
) -> Value<'c> {
    let farthest_source = b.u32(if mode == "up" { 0 } else { WARP_SIZE - 1 });
    let name = format!("nvvm.shfl.sync.{mode}.i32");
    map_dwords(b, value, |dword| {
        b.call_intrinsic(&name, &[], &[mask, dword, lane, farthest_source])
    })
}

/// The lanes that exist. The last subgroup of a workgroup may lack some.
fn whole_subgroup<'c>(b: &Builder<'c>, invocations: u32) -> Value<'c> {
    match invocations % WARP_SIZE {
        0 => b.i32().ones(),
        rest => {
            let id = b.llpc(Call::SubgroupId, b.i32(), &[]);
            let is_last = b.equal(id, b.u32(invocations / WARP_SIZE));
            b.select(is_last, b.u32((1 << rest) - 1), b.i32().ones())
        }
    }
}

/// The lanes that run one operation together.
struct Warp<'a, 'c> {
    b: &'a Builder<'c>,
    mask: Value<'c>,
    has_redux: bool,
}

/// A reduction or a scan.
#[derive(Clone, Copy)]
struct Combination<'c> {
    kind: Call,
    op: ReduceOp,
    value: Value<'c>,
    cluster: u32,
}

impl<'c> Warp<'_, 'c> {
    fn lower(&self, call: Call, instruction: Value<'c>) -> Result<Value<'c>> {
        let b = self.b;
        let operand = |index| instruction.operand(index);
        Ok(match call {
            Call::SubgroupBarrier => b.call_intrinsic("nvvm.bar.warp.sync", &[], &[self.mask]),
            Call::Ballot => b.zext(ballot(b, self.mask, operand(0)), b.i64()),
            Call::Broadcast | Call::Shuffle => self.shuffle("idx", operand(0), operand(1)),
            Call::ShuffleXor => self.shuffle("bfly", operand(0), operand(1)),
            Call::BroadcastFirst => {
                self.shuffle("idx", operand(0), b.math("cttz", &[self.mask, b.flag(true)]))
            }
            _ => self.combine(call, instruction)?,
        })
    }

    fn reduces_floats_of_all_lanes(&self, call: Call, instruction: Value<'c>) -> bool {
        call == Call::Reduce
            && self.mask == self.b.i32().ones()
            && instruction.ty().is_float()
            && instruction.operand(2).as_u64().is_some_and(|it| it == 0 || it >= WARP_SIZE.into())
    }

    fn shuffle(&self, mode: &str, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        shuffle(self.b, self.mask, mode, value, lane)
    }

    fn lane(&self) -> Value<'c> {
        self.b.llpc(Call::Lane, self.b.i32(), &[])
    }

    fn combine(&self, kind: Call, call: Value<'c>) -> Result<Value<'c>> {
        let b = self.b;
        let op = ReduceOp::from_code(constant(call, 1)?.into()).ok_or_else(|| malformed("scan"))?;
        let cluster = if kind == Call::Reduce { constant(call, 2)? } else { 0 };
        let cluster = if (1..WARP_SIZE).contains(&cluster) { cluster } else { WARP_SIZE };
        let task = Combination { kind, op, value: call.operand(0), cluster };
        if let Some(result) = self.redux(task) {
            return Ok(result);
        }
        let full = Self { mask: b.i32().ones(), ..*self };
        if self.mask == full.mask {
            return Ok(full.combine_all(task));
        }
        let is_full = b.equal(self.mask, full.mask);
        let (all, some) = (|| vec![full.combine_all(task)], || vec![self.combine_some(task)]);
        Ok(b.with_control_flow(call, || b.if_else(is_full, all, some)[0]))
    }

    /// The one instruction that reduces 32-bit integers.
    fn redux(
        &self,
        Combination { kind, op, value, cluster }: Combination<'c>,
    ) -> Option<Value<'c>> {
        let name = match op {
            ReduceOp::Add => "add",
            ReduceOp::SMin => "min",
            ReduceOp::SMax => "max",
            ReduceOp::UMin => "umin",
            ReduceOp::UMax => "umax",
            ReduceOp::And => "and",
            ReduceOp::Or => "or",
            ReduceOp::Xor => "xor",
            _ => return None,
        };
        let fits = kind == Call::Reduce && cluster == WARP_SIZE && value.ty().bits() == 32;
        (fits && self.has_redux).then(|| {
            self.b.call_intrinsic(&format!("nvvm.redux.sync.{name}"), &[], &[value, self.mask])
        })
    }

    /// With every lane active, partners are at fixed distances.
    fn combine_all(&self, Combination { kind, op, value, cluster }: Combination<'c>) -> Value<'c> {
        let b = self.b;
        if kind == Call::Reduce {
            return super::reductions::reduce(b, op, vec![value], cluster)[0];
        }
        let distances = (0..cluster.ilog2()).map(|step| b.u32(1 << step));
        let reaches = |distance| b.icmp(IntPredicate::UGE, self.lane(), distance);
        let inclusive = distances.fold(value, |sum, by| {
            b.select(reaches(by), op.combine(b, self.shuffle("up", sum, by), sum), sum)
        });
        if kind == Call::ScanInclusive {
            return inclusive;
        }
        let shifted = self.shuffle("up", inclusive, b.u32(1));
        b.select(reaches(b.u32(1)), shifted, op.identity(value.ty()))
    }

    /// The active lanes of a cluster form a list, and each step doubles how far a link reaches.
    fn combine_some(&self, Combination { kind, op, value, cluster }: Combination<'c>) -> Value<'c> {
        let b = self.b;
        let cluster_start = b.with_constant(Opcode::And, self.lane(), (WARP_SIZE - cluster).into());
        let cluster_bits = b.shl(b.u32(u32::MAX >> (WARP_SIZE - cluster)), cluster_start);
        let members = b.and(self.mask, cluster_bits);
        let lower_lanes = b.not(b.shl(b.i32().ones(), self.lane()));
        // The highest lane of a set, or -1 for none.
        let highest = |set| b.sub(b.u32(WARP_SIZE - 1), b.math("ctlz", &[set, b.flag(false)]));
        let exists = |lane| b.icmp(IntPredicate::SGE, lane, b.u32(0));
        let previous = highest(b.and(members, lower_lanes));
        let (inclusive, _) = (0..cluster.ilog2()).fold((value, previous), |(sum, link), _| {
            let longer = op.combine(b, self.shuffle("idx", sum, link), sum);
            let farther = self.shuffle("idx", link, link);
            (b.select(exists(link), longer, sum), b.select(exists(link), farther, link))
        });
        match kind {
            Call::Reduce => self.shuffle("idx", inclusive, highest(members)),
            Call::ScanInclusive => inclusive,
            _ => {
                let before = self.shuffle("idx", inclusive, previous);
                b.select(exists(previous), before, op.identity(value.ty()))
            }
        }
    }
}
