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
    let products: Vec<_> = sums.filter_map(|sum| Some((sum, summed_products(sum)?))).collect();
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

/// The factors of `a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w`, with its products in any order.
pub fn summed_products(sum: Value<'_>) -> Option<[Factor<'_>; 2]> {
    let mut products = Vec::new();
    let mut rest = sum;
    for _ in 0..3 {
        rest.is(Opcode::Add).then_some(())?;
        products.push(product(rest.operand(1))?);
        rest = rest.operand(0);
    }
    let (factors, lane) = product(rest)?;
    let same = products.into_iter().filter(|&(others, _)| others == factors);
    (same.fold(1 << lane, |lanes, (_, lane)| lanes | 1 << lane) == 0b1111).then_some(factors)
}

/// The two vectors that `value` multiplies one lane of, and that lane.
fn product(value: Value<'_>) -> Option<([Factor<'_>; 2], u64)> {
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
