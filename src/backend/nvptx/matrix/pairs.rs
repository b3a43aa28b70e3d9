//! Decodes two halves of a factor at once.
//!
//! A decode function gives one component, and a register holds two. Where both are the same
//! arithmetic on small integers, one instruction does it for both, and gives the same bits.

use crate::Result;
use crate::backend::nvptx::small_numbers::SmallNumber;
use crate::ir::{Builder, Function, Opcode, Value};
use crate::model::Unit;

const FRACTION_BITS: u64 = 10;
const EXPONENT_BIAS: u64 = 15;

/// The most operations between a conversion and the factor.
const MOST_DEPTH: u32 = 4;

/// Needs float arithmetic fixed. Leaves no critical edge.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    function.rewrite(|b, pair| {
        let inserts = |it: Value<'_>, index| {
            it.is(Opcode::InsertElement) && it.operand(2).as_u64() == Some(index)
        };
        let is_pair =
            pair.ty() == b.f16().vector(2) && inserts(pair, 1) && inserts(pair.operand(0), 0);
        is_pair.then(|| together(b, [pair.operand(0).operand(1), pair.operand(1)], MOST_DEPTH))?
    });
    unit.follow_up = Some("function(early-cse,dce,break-crit-edges)");
    Ok(())
}

/// Both values as a vector, if some conversion on the way to them gains from that.
fn together<'c>(b: &Builder<'c>, [low, high]: [Value<'c>; 2], depth: u32) -> Option<Value<'c>> {
    let opcode = low.opcode().filter(|&it| high.is(it) && depth > 0)?;
    let is_fused = [low, high].map(Value::intrinsic) == [Some("fma"); 2];
    if !is_fused && !matches!(opcode, Opcode::FAdd | Opcode::FSub | Opcode::FMul) {
        return convert(b, [SmallNumber::of(low)?, SmallNumber::of(high)?]);
    }
    let pairs: Vec<_> =
        low.operands().into_iter().zip(high.operands()).map(<[_; 2]>::from).collect();
    let better: Vec<_> = pairs.iter().map(|&pair| together(b, pair, depth - 1)).collect();
    better.iter().flatten().next()?;
    let operands: Vec<_> =
        pairs.iter().zip(better).map(|(pair, it)| it.unwrap_or_else(|| b.vector(pair))).collect();
    Some(if is_fused {
        b.math("fma", &operands)
    } else {
        b.binary(opcode, operands[0], operands[1])
    })
}

/// Puts the bytes of each field under an exponent that gives its lowest bit the value 1.
fn convert<'c>(b: &Builder<'c>, numbers: [SmallNumber<'c>; 2]) -> Option<Value<'c>> {
    let fits = |it: &SmallNumber<'c>| {
        it.field.start % 8 + it.field.bits <= FRACTION_BITS && it.offset.abs() <= 512
    };
    numbers.iter().all(fits).then_some(())?;
    let (mut picks, mut mask, mut flips, mut excess) = (0, 0, 0, Vec::new());
    for (half, SmallNumber { field, sign, offset }) in (0..).zip(numbers) {
        let (byte, start) = (4 * half + field.start / 8, field.start % 8);
        picks |= (byte | ((byte + 1) % 8) << 4) << (8 * half);
        mask |= ((1 << field.bits) - 1) << start << (16 * half);
        flips |= ((EXPONENT_BIAS + FRACTION_BITS - start) << FRACTION_BITS | sign << start)
            << (16 * half);
        excess.push(b.f16().float((offset - (1 << (FRACTION_BITS - start)) - sign as i64) as f64));
    }
    let [low, high] = numbers.map(|it| b.zext(it.field.source, b.i32()));
    let bytes = b.call_intrinsic("nvvm.prmt", &[], &[low, high, b.u32(picks as u32)]);
    let floats = SmallNumber::mask_and_flip(b, bytes, mask, flips, b.i32());
    Some(b.fadd(b.bitcast(floats, b.f16().vector(2)), b.vector(&excess)))
}
