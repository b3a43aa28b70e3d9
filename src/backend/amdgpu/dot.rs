//! Finds dot products of four bytes, which are one instruction on most GPUs.

use super::Plan;
use crate::Result;
use crate::ir::{Builder, Function, Opcode, Value};
use crate::model::Unit;

/// One side of a dot product: a vector of four bytes.
#[derive(Clone, Copy, PartialEq)]
struct Factor<'c> {
    bytes: Value<'c>,
    is_signed: bool,
}

/// Replaces the sums of products that the reader makes. Their terms are left dead.
pub fn run<'c>(_: &mut Unit<'_>, function: Function<'c>, plan: &mut Plan) -> Result<()> {
    let gpu = plan.gpu;
    if !gpu.has_byte_dot_product() {
        return Ok(());
    }
    let b = Builder::new(function.module());
    for sum in function.instructions().into_iter().filter(|sum| sum.ty() == b.i32()) {
        let Some([x, y]) = sum_up_to(sum, 3) else { continue };
        b.move_before(sum);
        let dword = |factor: Factor<'c>| b.bitcast(factor.bytes, b.i32());
        let (name, mut arguments) = match (x.is_signed, y.is_signed) {
            (false, false) => ("amdgcn.udot4", vec![dword(x), dword(y)]),
            (of_x, of_y) if gpu.has_mixed_sign_dot_product() => {
                ("amdgcn.sudot4", vec![b.flag(of_x), dword(x), b.flag(of_y), dword(y)])
            }
            (true, true) => ("amdgcn.sdot4", vec![dword(x), dword(y)]),
            _ => continue,
        };
        let (addend, saturates) = (b.u32(0), b.flag(false));
        arguments.extend([addend, saturates]);
        sum.replace_with(b.call_intrinsic(name, &[], &arguments));
    }
    Ok(())
}

/// The two vectors whose lanes from 0 to `last` `sum` multiplies and adds, in that order.
fn sum_up_to(sum: Value<'_>, last: u64) -> Option<[Factor<'_>; 2]> {
    if last == 0 {
        return product(sum, 0);
    }
    let factors = product(sum.is(Opcode::Add).then(|| sum.operand(1))?, last)?;
    sum_up_to(sum.operand(0), last - 1).filter(|earlier| *earlier == factors)
}

fn product(value: Value<'_>, lane: u64) -> Option<[Factor<'_>; 2]> {
    let operands = value.is(Opcode::Mul).then(|| value.operands())?;
    Some([factor(operands[0], lane)?, factor(operands[1], lane)?])
}

fn factor(widened: Value<'_>, lane: u64) -> Option<Factor<'_>> {
    let is_signed = widened.is(Opcode::SExt);
    let byte = (is_signed || widened.is(Opcode::ZExt)).then(|| widened.operand(0))?;
    let bytes = byte.is(Opcode::ExtractElement).then(|| byte.operand(0))?;
    let has_four_bytes = bytes.ty().lanes() == 4 && bytes.ty().bits() == 32;
    (has_four_bytes && byte.operand(1).as_u64() == Some(lane))
        .then_some(Factor { bytes, is_signed })
}
