//! Reduces several floats over a whole warp at once.
//!
//! In each step of a reduction, two lanes compute the same value. With two reductions, one lane can
//! go on with the first and its partner with the second, so that one shuffle serves both. The terms
//! pair up as they do alone, which keeps the bits.

use super::{WARP_SIZE, constant, malformed, subgroup};
use crate::Result;
use crate::ir::{Block, Builder, Call, Function, Opcode, ReduceOp, Value};
use crate::model::Unit;

/// Needs each `llpc.reduce` that is left to be one of all lanes. Gains most after coarsening.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = &Builder::new(function.module());
    for calls in function.blocks().into_iter().flat_map(independent_runs) {
        let Some(&last) = calls.last() else { continue };
        let op = ReduceOp::from_code(constant(last, 1)?.into()).ok_or_else(|| malformed("sum"))?;
        b.move_before(last);
        let results = reduce(b, op, calls.iter().map(|call| call.operand(0)).collect(), WARP_SIZE);
        calls.into_iter().zip(results).for_each(|(call, result)| call.replace_with(result));
    }
    Ok(())
}

/// Reductions of one kind, of which none is used before the last.
fn independent_runs(block: Block<'_>) -> Vec<Vec<Value<'_>>> {
    let (mut runs, mut open) = (Vec::new(), Vec::<Vec<Value<'_>>>::new());
    for instruction in block.instructions() {
        let is_used = |run: &mut Vec<_>| instruction.operands().iter().any(|it| run.contains(it));
        runs.extend(open.extract_if(.., |run| run.len() == WARP_SIZE as usize || is_used(run)));
        if Call::of(instruction) == Some(Call::Reduce) {
            let is_alike = |run: &&mut Vec<Value<'_>>| {
                run[0].ty() == instruction.ty() && run[0].operand(1) == instruction.operand(1)
            };
            match open.iter_mut().find(is_alike) {
                Some(run) => run.push(instruction),
                None => open.push(vec![instruction]),
            }
        }
    }
    runs.extend(open);
    runs
}

/// Takes a value for each lane at most, and only one for clusters that are smaller than the warp.
/// The lane of a value's index ends up with its result.
pub fn reduce<'c>(
    b: &Builder<'c>,
    op: ReduceOp,
    mut values: Vec<Value<'c>>,
    cluster: u32,
) -> Vec<Value<'c>> {
    let shuffle =
        |mode, value, lane| subgroup::shuffle(b, b.i32().ones(), mode, value, b.u32(lane));
    let count = values.len() as u32;
    let lane = if count == 1 { b.u32(0) } else { b.llpc(Call::Lane, b.i32(), &[]) };
    for distance in (0..cluster.ilog2()).map(|step| 1 << step) {
        let is_upper = b.is_nonzero(b.with_constant(Opcode::And, lane, distance.into()));
        let step = |pair: &[Value<'c>]| {
            let (kept, sent) = match *pair {
                [lower, upper] => {
                    (b.select(is_upper, upper, lower), b.select(is_upper, lower, upper))
                }
                _ => (pair[0], pair[0]),
            };
            op.combine(b, shuffle("bfly", sent, distance), kept)
        };
        values = values.chunks(2).map(step).collect();
    }
    if count == 1 {
        values
    } else {
        (0..count).map(|index| shuffle("idx", values[0], index)).collect()
    }
}
