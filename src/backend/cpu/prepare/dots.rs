//! Finds dot products of the four bytes of two words, for which x86 has instructions.

use crate::Result;
use crate::backend::common::dot::{Factor, summed_products};
use crate::backend::cpu::costs::MOST_JOINED_DOTS;
use crate::ir::{Builder, Effects, Function, Opcode, Value};
use crate::model::Unit;

/// `i32 (whether the first of a pair is signed, whether the second is, word, word, ...)` adds up the
/// dot products of one or more pairs.
const DOT: &str = "llpc.cpu.dot";

/// Needs vectors whole, and the arithmetic as the shader has it.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for sum in function.instructions() {
        let Some(pair) = summed_products(sum).filter(|_| sum.ty() == b.i32()) else { continue };
        b.move_before(sum);
        let pair = pair.map(|factor| Factor { bytes: factor.dword(&b), ..factor });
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
        let signs = |pair: &[Factor<'c>; 2]| pair.map(|factor| factor.is_signed);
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

fn call<'c>(b: &Builder<'c>, pairs: &[[Factor<'c>; 2]]) -> Value<'c> {
    let dot = b.declare(DOT, Effects::Speculatable, || b.i32().function(&[b.bool(); 2], true));
    let (signs, words) = (pairs[0].map(|it| b.flag(it.is_signed)), pairs.as_flattened());
    b.call(dot, &signs.into_iter().chain(words.iter().map(|it| it.bytes)).collect::<Vec<_>>())
}

/// The factors of the dot products that a call of [`run`] or [`join`] adds up.
pub fn pairs(instruction: Value<'_>) -> Option<Vec<[Factor<'_>; 2]>> {
    instruction.callee().filter(|callee| callee.name() == DOT)?;
    let operands = instruction.operands();
    let factor = |at: usize| Factor { bytes: operands[at], is_signed: !operands[at % 2].is_zero() };
    Some((2..operands.len()).step_by(2).map(|at| [factor(at), factor(at + 1)]).collect())
}
