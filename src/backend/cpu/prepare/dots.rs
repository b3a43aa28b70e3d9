//! Finds dot products of the four bytes of two words, for which x86 has instructions.

use crate::Result;
use crate::backend::cpu::costs::MOST_JOINED_DOTS;
use crate::ir::{Builder, Effects, Function, Opcode, Value};
use crate::model::Unit;

/// `i32 (whether the first of a pair is signed, whether the second is, word, word, ...)` adds up the
/// dot products of one or more pairs.
const DOT: &str = "llpc.cpu.dot";

/// The four bytes of a word, as a vector or not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bytes<'c> {
    pub word: Value<'c>,
    pub signed: bool,
}

/// Needs vectors whole, and the arithmetic as the shader has it.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for sum in function.instructions() {
        let Some(pair) = summed_products(sum).filter(|_| sum.ty() == b.i32()) else { continue };
        b.move_before(sum);
        let pair = pair.map(|bytes| Bytes { word: b.bitcast(bytes.word, b.i32()), ..bytes });
        sum.replace_with(call(&b, &[pair]));
        // What is dead now would count against unrolling.
        unit.follow_up = Some("function(dce)");
    }
    Ok(())
}

/// Makes one call of dot products that are only added up, since the instruction has an addend.
pub fn join<'c>(_: &mut Unit<'_>, function: Function<'c>) -> Result<()> {
    if function.module().function(DOT).is_none() {
        return Ok(());
    }
    let b = Builder::new(function.module());
    for sum in function.instructions().into_iter().filter(|it| it.is(Opcode::Add)) {
        let is_own = |term: Value<'c>| term.has_one_use() && term.block() == sum.block();
        let mut terms = sum.operands().to_vec();
        let inner = terms.iter().position(|&term| term.is(Opcode::Add) && is_own(term));
        let inner = inner.map(|at| terms.swap_remove(at));
        terms.extend(inner.into_iter().flat_map(Value::operands));
        let (dots, rest): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|&term| pairs(term).is_some() && is_own(term));
        let all: Vec<_> = dots.iter().filter_map(|&dot| pairs(dot)).flatten().collect();
        let signs = |pair: &[Bytes<'c>; 2]| pair.map(|bytes| bytes.signed);
        if dots.len() > 1
            && all.len() <= MOST_JOINED_DOTS
            && all.iter().all(|it| signs(it) == signs(&all[0]))
        {
            b.move_before(sum);
            sum.replace_with(rest.into_iter().fold(call(&b, &all), |sum, term| b.add(term, sum)));
            inner.into_iter().chain(dots).for_each(Value::erase);
        }
    }
    Ok(())
}

fn call<'c>(b: &Builder<'c>, pairs: &[[Bytes<'c>; 2]]) -> Value<'c> {
    let dot = b.declare(DOT, Effects::Speculatable, || b.i32().function(&[b.bool(); 2], true));
    let (signs, words) = (pairs[0].map(|it| b.flag(it.signed)), pairs.as_flattened());
    b.call(dot, &signs.into_iter().chain(words.iter().map(|it| it.word)).collect::<Vec<_>>())
}

/// The factors of the dot products that a call of [`run`] or [`join`] adds up.
pub fn pairs(instruction: Value<'_>) -> Option<Vec<[Bytes<'_>; 2]>> {
    instruction.callee().filter(|callee| callee.name() == DOT)?;
    let operands = instruction.operands();
    let bytes = |at: usize| Bytes { word: operands[at], signed: !operands[at % 2].is_zero() };
    Some((2..operands.len()).step_by(2).map(|at| [bytes(at), bytes(at + 1)]).collect())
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
