//! Atomics on buffers, texel buffers and images. What the hardware lacks becomes a loop.

use super::calls::{Lowering, constant, malformed};
use crate::Result;
use crate::ir::{AtomicOp, Builder, Call, IntPredicate, Type, Value};

/// Where an atomic acts, as the parts of its intrinsic that do not depend on the operation.
pub struct Location<'c> {
    /// The name before `.atomic.OPERATION`.
    pub family: &'static str,
    /// The name after it.
    pub suffix: String,
    /// The overloaded types after that of the data.
    pub overloads: Vec<Type<'c>>,
    /// The arguments after the data.
    pub address: Vec<Value<'c>>,
}

impl<'c> Location<'c> {
    fn apply(&self, b: &Builder<'c>, operation: &str, data: &[Value<'c>]) -> Value<'c> {
        let name = format!("amdgcn.{}.atomic.{operation}{}", self.family, self.suffix);
        let overloads = [&[data[0].ty()], self.overloads.as_slice()].concat();
        b.call_intrinsic(&name, &overloads, &[data, &self.address].concat())
    }

    pub fn compare_exchange(&self, b: &Builder<'c>, old: Value<'c>, new: Value<'c>) -> Value<'c> {
        self.apply(b, "cmpswap", &[new, old])
    }

    /// Stores `update` of the old word, and returns the old word. The first try guesses zero, and
    /// so serves as the load.
    fn update(
        &self,
        b: &Builder<'c>,
        before: Value<'c>,
        word: Type<'c>,
        update: impl FnOnce(Value<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let attempt = |expected: &[Value<'c>]| {
            let seen = self.compare_exchange(b, expected[0], update(expected[0]));
            (vec![seen], b.icmp(IntPredicate::NE, seen, expected[0]))
        };
        b.with_control_flow(before, || b.do_while(&[word.zero()], attempt)[0])
    }
}

impl<'c> Lowering<'_, 'c> {
    pub fn buffer_atomic(&mut self, kind: Call, call: Value<'c>) -> Result<Value<'c>> {
        let (b, buffer, policy) = (self.b, self.buffer(call)?, self.store_policy(true));
        let (offset, value) = (call.operand(2), call.operand(5));
        let at = |offset| Location {
            family: "raw.buffer",
            suffix: String::new(),
            overloads: Vec::new(),
            address: vec![buffer, offset, b.u32(0), policy],
        };
        if kind == Call::BufferCompareExchange {
            return Ok(at(offset).compare_exchange(b, call.operand(4), value));
        }
        let op =
            AtomicOp::from_code(constant(call, 4)?.into()).ok_or_else(|| malformed("atomic"))?;
        if value.ty().bits() >= 32 {
            return Ok(self.atomic(call, &at(offset), op, value));
        }
        // A half is one lane of the dword around it.
        let halves = |word| b.bitcast(word, value.ty().vector(2));
        let half = b.lshr(b.and(offset, b.u32(2)), b.u32(1));
        let old = at(b.and(offset, b.u32(!3))).update(b, call, b.i32(), |word| {
            let new = float_operation(b, op, b.extract_element(halves(word), half), value);
            b.bitcast(b.insert_element(halves(word), new, half), b.i32())
        });
        Ok(b.extract_element(halves(old), half))
    }

    /// An atomic of 32 or 64 bits, which replaces `call`.
    pub fn atomic(
        &self,
        call: Value<'c>,
        at: &Location<'c>,
        op: AtomicOp,
        value: Value<'c>,
    ) -> Value<'c> {
        let (b, ty, word) = (self.b, value.ty(), self.b.int(value.ty().bits()));
        let is_buffer_f32 = ty == b.f32() && at.family != "image";
        let has_add = is_buffer_f32 && self.plan.gpu.has_buffer_atomic_f32_add();
        let has_min_max = is_buffer_f32 && self.plan.gpu.has_buffer_atomic_f32_min_max();
        let on_bits = |name| at.apply(b, name, &[b.bitcast(value, word)]);
        let old = match op {
            AtomicOp::Exchange => on_bits("swap"),
            AtomicOp::Add => on_bits("add"),
            AtomicOp::Sub => on_bits("sub"),
            AtomicOp::And => on_bits("and"),
            AtomicOp::Or => on_bits("or"),
            AtomicOp::Xor => on_bits("xor"),
            AtomicOp::SMax => on_bits("smax"),
            AtomicOp::SMin => on_bits("smin"),
            AtomicOp::UMax => on_bits("umax"),
            AtomicOp::UMin => on_bits("umin"),
            AtomicOp::FAdd if has_add => at.apply(b, "fadd", &[value]),
            AtomicOp::FMax if has_min_max => at.apply(b, "fmax", &[value]),
            AtomicOp::FMin if has_min_max => at.apply(b, "fmin", &[value]),
            AtomicOp::FAdd | AtomicOp::FMax | AtomicOp::FMin => at.update(b, call, word, |old| {
                b.bitcast(float_operation(b, op, b.bitcast(old, ty), value), word)
            }),
        };
        b.bitcast(old, ty)
    }
}

fn float_operation<'c>(b: &Builder<'c>, op: AtomicOp, old: Value<'c>, new: Value<'c>) -> Value<'c> {
    match op {
        AtomicOp::FAdd => b.fadd(old, new),
        AtomicOp::FMax => b.math("maxnum", &[old, new]),
        AtomicOp::FMin => b.math("minnum", &[old, new]),
        _ => new,
    }
}
