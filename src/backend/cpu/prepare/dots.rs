//! Finds dot products of the four bytes of two words, for which x86 has instructions.

use crate::Result;
use crate::ir::{Builder, Effects, Function, Opcode, Value};
use crate::model::Unit;

/// `i32 (word, word, whether the first is signed, whether the second is)`.
const DOT: &str = "llpc.cpu.dot";

/// The four bytes of a word, as a vector or not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bytes<'c> {
    pub word: Value<'c>,
    pub signed: bool,
}

/// Needs vectors whole, and the arithmetic as the shader has it.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for sum in function.instructions() {
        let Some([left, right]) = summed_products(sum).filter(|_| sum.ty() == b.i32()) else {
            continue;
        };
        b.move_before(sum);
        let words = [left, right].map(|bytes| b.bitcast(bytes.word, b.i32()));
        let signature = || b.i32().function(&[b.i32(), b.i32(), b.bool(), b.bool()], false);
        let dot = b.declare(DOT, Effects::Speculatable, signature);
        sum.replace_with(
            b.call(dot, &[words[0], words[1], b.flag(left.signed), b.flag(right.signed)]),
        );
    }
    Ok(())
}

/// The factors of a dot product that [`run`] has found.
pub fn factors(instruction: Value<'_>) -> Option<[Bytes<'_>; 2]> {
    instruction.callee().filter(|callee| callee.name() == DOT)?;
    Some([0, 1].map(|side| Bytes {
        word: instruction.operand(side),
        signed: !instruction.operand(2 + side).is_zero(),
    }))
}

/// The factors of `a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w`, with its products in any order.
fn summed_products(sum: Value<'_>) -> Option<[Bytes<'_>; 2]> {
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

fn product(value: Value<'_>) -> Option<([Bytes<'_>; 2], u64)> {
    value.is(Opcode::Mul).then_some(())?;
    let ((left, lane), (right, other)) = (byte(value.operand(0))?, byte(value.operand(1))?);
    (lane == other).then_some(([left, right], lane))
}

/// An extended byte, and which one it is.
fn byte(value: Value<'_>) -> Option<(Bytes<'_>, u64)> {
    let signed = value.is(Opcode::SExt);
    let picked = (signed || value.is(Opcode::ZExt)).then(|| value.operand(0))?;
    let word = picked.is(Opcode::ExtractElement).then(|| picked.operand(0))?;
    let lane = picked.operand(1).as_u64().filter(|&lane| lane < 4)?;
    (picked.ty().bits() == 8 && word.ty().lanes() == 4).then_some((Bytes { word, signed }, lane))
}
