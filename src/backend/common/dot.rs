//! Finds dot products of four bytes, for targets that have an instruction for them.

use crate::ir::{Builder, Function, Opcode, Value};

/// One side of a dot product: four bytes, as a vector or as a word.
#[derive(Clone, Copy, PartialEq)]
pub struct Factor<'c> {
    pub bytes: Value<'c>,
    pub is_signed: bool,
}

impl<'c> Factor<'c> {
    pub fn dword(self, b: &Builder<'c>) -> Value<'c> {
        b.bitcast(self.bytes, b.i32())
    }
}

/// Replaces the sums of products that the reader makes with what `build` gives for their factors and
/// an addend. Their terms are left dead.
pub fn replace<'c>(
    function: Function<'c>,
    build: impl Fn(&Builder<'c>, [Factor<'c>; 2], Value<'c>) -> Option<Value<'c>>,
) {
    let b = Builder::new(function.module());
    let sums = function.instructions().into_iter().filter(|sum| sum.ty() == b.i32());
    let products: Vec<_> = sums.filter_map(|sum| Some((sum, sum_up_to(sum, 3)?))).collect();
    for (sum, factors) in products {
        let (replaced, addend) = match sum.users()[..] {
            [total] if total.is(Opcode::Add) && total.block() == sum.block() => {
                (total, total.operand(u32::from(total.operand(0) == sum)))
            }
            _ => (sum, b.u32(0)),
        };
        b.move_before(replaced);
        build(&b, factors, addend).into_iter().for_each(|new| replaced.replace_with(new));
    }
}

/// The two vectors whose lanes from 0 to `last` `sum` multiplies and adds, in that order.
fn sum_up_to(sum: Value<'_>, last: u64) -> Option<[Factor<'_>; 2]> {
    let of_last = |term| product(term).filter(|&(_, lane)| lane == last).map(|(both, _)| both);
    if last == 0 {
        return of_last(sum);
    }
    let factors = of_last(sum.is(Opcode::Add).then(|| sum.operand(1))?)?;
    sum_up_to(sum.operand(0), last - 1).filter(|earlier| *earlier == factors)
}

/// The two vectors that `value` multiplies one lane of, and that lane.
pub fn product(value: Value<'_>) -> Option<([Factor<'_>; 2], u64)> {
    let operands = value.is(Opcode::Mul).then(|| value.operands())?;
    let ((left, lane), (right, other)) = (factor(operands[0])?, factor(operands[1])?);
    (lane == other).then_some(([left, right], lane))
}

fn factor(widened: Value<'_>) -> Option<(Factor<'_>, u64)> {
    let is_signed = widened.is(Opcode::SExt);
    let byte = (is_signed || widened.is(Opcode::ZExt)).then(|| widened.operand(0))?;
    let bytes = byte.is(Opcode::ExtractElement).then(|| byte.operand(0))?;
    let lane = byte.operand(1).as_u64().filter(|&lane| lane < 4)?;
    let has_four_bytes = bytes.ty().lanes() == 4 && bytes.ty().bits() == 32;
    has_four_bytes.then_some((Factor { bytes, is_signed }, lane))
}
