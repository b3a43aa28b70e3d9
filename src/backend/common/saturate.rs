//! `llpc.buffer.offset` as arithmetic that stops just short of 4 GiB, where no buffer reaches.

use crate::Result;
use crate::ir::{Builder, Call, Function, Opcode, Value};
use crate::model::Unit;

/// The column of a row-major matrix reaches further than its stride, but not this far.
const LEAST_ELEMENT_BYTES: u64 = 256;

/// The constant operands of an `llpc.buffer.offset`.
pub fn stride_and_start(call: Value<'_>) -> (u64, u64) {
    (call.operand(2).as_u64().unwrap_or(1), call.operand(3).as_u64().unwrap_or(0))
}

/// Replaces every `llpc.buffer.offset`.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    let calls = Call::all_in(function).into_iter();
    for (_, call) in calls.filter(|&(call, _)| call == Call::BufferOffset) {
        let (base, index, (stride, start)) =
            (call.operand(0), call.operand(1), stride_and_start(call));
        let last = (1u64 << 32).saturating_sub(start + stride.max(LEAST_ELEMENT_BYTES)) / stride;
        b.move_before(call);
        let index = match index.as_u64() {
            Some(known) => b.u32(known.min(last) as u32),
            None => b.math("umin", &[index, b.u32(last as u32)]),
        };
        let bytes = b.with_constant(Opcode::Mul, index, stride);
        call.replace_with(match base.is_zero() {
            true => bytes,
            false => {
                b.math("umin", &[b.math("uadd.sat", &[base, bytes]), b.u32((last * stride) as u32)])
            }
        });
    }
    Ok(())
}
