//! Atomics. Those on workgroup memory or a tally need no lock, since only one thread uses these.

use super::Vectorizer;
use super::addresses::Addresses;
use super::counting;
use super::simd::{Mask, Shelved, Simd};
use crate::backend::cpu::analysis::access::{Access, Memory, Operation};
use crate::ir::{AtomicOp, ReduceOp, Value};

/// How several lanes' operands combine into one. A subtraction's are added up.
fn combination(op: AtomicOp) -> Option<ReduceOp> {
    Some(match op {
        AtomicOp::Exchange => return None,
        AtomicOp::Add | AtomicOp::Sub => ReduceOp::Add,
        AtomicOp::And => ReduceOp::And,
        AtomicOp::Or => ReduceOp::Or,
        AtomicOp::Xor => ReduceOp::Xor,
        AtomicOp::SMax => ReduceOp::SMax,
        AtomicOp::SMin => ReduceOp::SMin,
        AtomicOp::UMax => ReduceOp::UMax,
        AtomicOp::UMin => ReduceOp::UMin,
        AtomicOp::FAdd => ReduceOp::FAdd,
        AtomicOp::FMax => ReduceOp::FMax,
        AtomicOp::FMin => ReduceOp::FMin,
    })
}

fn apply<'c>(b: &Simd<'c>, op: AtomicOp, old: Value<'c>, operand: Value<'c>) -> Value<'c> {
    match combination(op) {
        _ if op == AtomicOp::Sub => b.sub(old, operand),
        Some(combination) => combination.combine(b, old, operand),
        None => operand,
    }
}

/// Changes one value in memory, and gives the old one. Without an `op` it compares and exchanges.
fn update<'c>(
    b: &Simd<'c>,
    op: Option<AtomicOp>,
    pointer: Value<'c>,
    operands: &[Value<'c>],
    is_shared: Value<'c>,
) -> Value<'c> {
    let form = |locked| move || vec![update_as(b, op, pointer, operands, locked)];
    b.if_else(is_shared, form(true), form(false))[0]
}

fn update_as<'c>(
    b: &Simd<'c>,
    op: Option<AtomicOp>,
    pointer: Value<'c>,
    operands: &[Value<'c>],
    locked: bool,
) -> Value<'c> {
    match op {
        // These mostly change nothing, and then need no lock.
        Some(
            op @ (AtomicOp::SMax | AtomicOp::SMin | AtomicOp::UMax | AtomicOp::UMin | AtomicOp::Or),
        ) if locked => {
            let old = b.load(operands[0].ty(), pointer, 1).set_volatile(true);
            let stays = b.equal(apply(b, op, old, operands[0]), old);
            b.if_else(stays, || vec![old], || vec![b.atomic(op, pointer, operands[0])])[0]
        }
        Some(op) if locked => b.atomic(op, pointer, operands[0]),
        None if locked => b.extract_value(b.compare_exchange(pointer, operands[0], operands[1]), 0),
        _ => {
            let old = b.load(operands[0].ty(), pointer, 1);
            let new = match op {
                Some(op) => apply(b, op, old, operands[0]),
                None => b.select(b.equal(old, operands[0]), operands[1], old),
            };
            b.store(new, pointer, 1);
            old
        }
    }
}

/// Applies the active lanes to one float, one after another, and gives what each saw. Combining
/// the lanes first would round and overflow as no order of the atomics does.
fn update_in_turn<'c>(
    b: &Simd<'c>,
    op: ReduceOp,
    pointer: Value<'c>,
    operands: Value<'c>,
    mask: Mask<'c>,
    locked: bool,
) -> Value<'c> {
    let ty = operands.ty().scalar();
    let fold = |first: Value<'c>| {
        let step = |lane, carried: &[Value<'c>]| {
            let (value, seen) = (carried[0], carried[1]);
            let next = op.combine(b, value, b.extract_element(operands, lane));
            vec![next, b.insert_element(seen, value, lane)]
        };
        let ends = b.for_each_active(mask, &[first, operands.ty().zero()], step);
        (ends[0], ends[1])
    };
    if !locked {
        let (last, seen) = fold(b.load(ty, pointer, 1));
        b.store(last, pointer, 1);
        return seen;
    }
    let attempt = |carried: &[Value<'c>]| {
        let (last, seen) = fold(b.bitcast(carried[0], ty));
        let outcome = b.compare_exchange(pointer, carried[0], b.to_bits(last));
        (vec![b.extract_value(outcome, 0), seen], b.not(b.extract_value(outcome, 1)))
    };
    let guess = b.load(ty.as_int(), pointer, 1).set_volatile(true);
    b.do_while(&[guess, operands.ty().zero()], attempt)[1]
}

/// Updates the word of each of `lanes`, and gives the old ones if they are used. Unrolled, updates
/// that meet in workgroup memory are four times as slow on AMD's cores.
fn update_each<'c>(
    addresses: &Addresses<'_, 'c>,
    op: Option<AtomicOp>,
    operands: &[Value<'c>],
    lanes: Value<'c>,
    is_used: bool,
    is_shared: Value<'c>,
) -> Value<'c> {
    let b = addresses.simd;
    let shelved = b.shelve(&[&[addresses.offsets(), operands[0].ty().zero()], operands].concat());
    let (offsets, olds) = (shelved[0], shelved[1]);
    b.for_each_bit(lanes, &[], |lane, _| {
        let own = |(vector, shelved): (&Value<'c>, &Shelved<'c>)| {
            let constant = vector.element(0).filter(|&first| b.splat(first, b.width) == *vector);
            constant.unwrap_or_else(|| shelved.lane(b, lane))
        };
        let own: Vec<_> = operands.iter().zip(&shelved[2..]).map(own).collect();
        let old = update(b, op, addresses.pointer(offsets.lane(b, lane)), &own, is_shared);
        if is_used {
            b.store(old, olds.pointer(b, lane), 1);
        }
        Vec::new()
    });
    b.load(olds.ty, olds.start, 1)
}

impl<'a, 'c> Vectorizer<'a, 'c> {
    pub(super) fn atomic(
        &mut self,
        access: &Access<'c>,
        addresses: &Addresses<'a, 'c>,
        is_used: bool,
    ) -> Value<'c> {
        let (op, sources) = match access.operation {
            Operation::Atomic(op, operand) => (Some(op), vec![operand]),
            Operation::CompareExchange { expected, new } => (None, vec![expected, new]),
            Operation::Load | Operation::Store(_) => (None, Vec::new()),
        };
        let (b, mask, ty) = (self.simd, self.storage.mask, access.ty);
        let operands: Vec<_> =
            sources.iter().map(|&source| b.expand(&self.operand(source))).collect();
        let locked = !addresses.is_arena();
        let tally = match access.memory {
            Memory::Buffer { resource, .. } => self.frame.tally(resource),
            _ => None,
        };
        let is_shared = tally.map_or(b.flag(locked), |tally| b.not(b.is_nonzero(tally)));

        if let Some((op, combination)) = op.and_then(|op| Some((op, combination(op)?)))
            && let Some(pointer) = addresses.single(ty.bytes(), || b.sink())
        {
            if ty.is_float() {
                return update_in_turn(b, combination, pointer, operands[0], mask, locked);
            }
            let all = b.reduce(combination, operands[0], mask);
            let old = b.splat(update(b, Some(op), pointer, &[all], is_shared), b.width);
            return apply(b, op, old, b.exclusive_scan(combination, operands[0], mask));
        }
        let mut lanes = b.lane_word(addresses.admitted(mask, ty.bytes()));
        let is_step = !is_used && self.shapes.of(sources[0]).is_uniform();
        match (op, is_step.then(|| self.operand(sources[0]).value)) {
            (Some(op @ (AtomicOp::Add | AtomicOp::Sub)), Some(step)) if locked => {
                lanes = counting::by_place(addresses, lanes, |pointer, count| {
                    update(
                        b,
                        Some(op),
                        pointer,
                        &[b.mul(b.resize(count, ty, false), step)],
                        is_shared,
                    );
                });
            }
            (Some(AtomicOp::Add), Some(step))
                if ty == b.i32() && counting::may_fit_registers(b, access) =>
            {
                lanes = counting::in_registers(addresses, lanes, step);
            }
            _ => {}
        }
        let each = || vec![update_each(addresses, op, &operands, lanes, is_used, is_shared)];
        b.if_else(b.is_nonzero(lanes), each, || vec![ty.vector(b.width).zero()])[0]
    }
}
