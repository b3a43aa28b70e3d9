//! Atomic additions of one step whose results nobody wants, as in a histogram.
//!
//! Lanes are the bits of a word here. Each function takes some, and gives those that are left.

use super::addresses::Addresses;
use super::registers::Dot;
use super::simd::Simd;
use crate::backend::cpu::analysis::{access::Access, bits};
use crate::backend::cpu::costs;
use crate::ir::{IntPredicate, Opcode, Value};

/// The counters that [`in_registers`] takes.
const WORDS: u32 = 32;

/// An offset that is known to stay below this is taken to use all of its bits.
const LARGEST_KNOWN_TABLE: u64 = 1 << 16;

/// Whether [`in_registers`] is worth its code.
pub fn may_fit_registers(b: &Simd<'_>, access: &Access<'_>) -> bool {
    let is_larger =
        (4 * u64::from(WORDS)..LARGEST_KNOWN_TABLE).contains(&bits::possible(access.term));
    b.isa.has_mask_registers() && b.width <= 32 && !is_larger
}

/// Gives `add` the pointer of the first lane and how many have it, and goes on while those are many.
pub fn by_place<'c>(
    addresses: &Addresses<'_, 'c>,
    lanes: Value<'c>,
    add: impl FnOnce(Value<'c>, Value<'c>),
) -> Value<'c> {
    let (b, offsets) = (addresses.simd, addresses.offsets());
    let shelved = b.shelve(&[offsets])[0];
    let round = |carried: &[Value<'c>]| {
        let offset = shelved.lane(b, b.lowest_bit(carried[0]));
        let alike = b.lane_word(Some(b.equal(offsets, b.splat(offset, b.width))));
        let together = b.and(carried[0], alike);
        let (count, rest) = (b.math("ctpop", &[together]), b.xor(carried[0], together));
        add(addresses.pointer(offset), count);
        let are_many =
            b.icmp(IntPredicate::UGE, count, count.ty().int(costs::FEWEST_COUNTED_TOGETHER.into()));
        (vec![rest], b.and(are_many, b.is_nonzero(rest)))
    };
    b.if_else(b.is_nonzero(lanes), || b.do_while(&[lanes], round), || vec![lanes])[0]
}

/// Adds `step` for all lanes at once, if their words of workgroup memory are among the first of an
/// array. Each word starts with all lanes, and each bit of the index rules out those that differ.
pub fn in_registers<'c>(
    addresses: &Addresses<'_, 'c>,
    lanes: Value<'c>,
    step: Value<'c>,
) -> Value<'c> {
    let (b, terms) = (addresses.simd, addresses.simd.expand(&addresses.term));
    let having = |values, bits: u64| {
        b.zext(b.bits(Some(b.is_nonzero(b.with_constant(Opcode::And, values, bits)))), b.i32())
    };
    let count = || {
        let bytes = b.trunc(terms, terms.ty().with_int(8));
        let rule_out = |members, bit: u32| {
            let flip = |word: u32| b.u32(if word >> bit & 1 == 1 { 0 } else { u32::MAX });
            let flips = Value::const_vector(&(0..WORDS).map(flip).collect::<Vec<_>>());
            b.and(members, b.xor(b.splat(having(bytes, 4 << bit), WORDS), flips))
        };
        let members = (0..WORDS.ilog2()).fold(b.splat(lanes, WORDS), rule_out);
        let ty = members.ty();
        let by_byte = b.math("ctpop", &[b.bitcast(members, b.i8().vector(4 * WORDS))]);
        let words = [b.bitcast(by_byte, ty), ty.int(0x0101_0101)];
        let counts = b.add_dots(&[Dot { words, signed: [false, true], is_small: true }]);
        let first = b.offset(addresses.base, b.u64(addresses.displacement as u64));
        b.store(b.add(b.load(ty, first, 1), b.mul(counts, b.splat(step, WORDS))), first, 1);
        vec![b.u32(0)]
    };
    let beyond = b.and(lanes, having(terms, !u64::from(4 * (WORDS - 1))));
    b.if_else(b.is_nonzero(beyond), || vec![lanes], count)[0]
}
