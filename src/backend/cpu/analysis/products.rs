//! Halves of 64-bit products, and the divisions that shaders make of them.

use crate::ir::{Opcode, Value};

/// The low or the high word of the product of two unsigned words.
pub struct Half<'c> {
    pub factors: [Value<'c>; 2],
    pub is_high: bool,
}

impl<'c> Half<'c> {
    pub fn of(half: Value<'c>) -> Option<Self> {
        let ty = half.ty();
        let wide = (half.is(Opcode::Trunc) && ty.bits() == 32).then(|| half.operand(0))?;
        let is_high = wide.is(Opcode::LShr) && wide.operand(1).as_u64() == Some(32);
        let product = if is_high { wide.operand(0) } else { wide };
        (product.is(Opcode::Mul) && product.ty().bits() == 64).then_some(())?;
        let word = |factor: Value<'c>| match factor.as_u64() {
            Some(constant) => u32::try_from(constant).ok().map(|_| ty.int(constant)),
            None => factor.is(Opcode::ZExt).then(|| factor.operand(0)).filter(|it| it.ty() == ty),
        };
        Some(Self { factors: [word(product.operand(0))?, word(product.operand(1))?], is_high })
    }
}

/// A division by multiplying: `(high(dividend * factor) + dividend) >> shift`, or the same with no
/// addition. Below 2^31 it never falls as the dividend rises, whatever the other two are.
pub struct Quotient<'c> {
    pub dividend: Value<'c>,
    pub factor: Value<'c>,
    pub shift: Value<'c>,
    pub adds_dividend: bool,
}

impl<'c> Quotient<'c> {
    /// `is_flat` tells the factor from the dividend.
    pub fn of(value: Value<'c>, is_flat: impl Fn(Value<'c>) -> bool) -> Option<Self> {
        let (shifted, shift) =
            value.is(Opcode::LShr).then(|| (value.operand(0), value.operand(1)))?;
        let with = |high: Value<'c>, added: Option<Value<'c>>| {
            let [mut dividend, mut factor] = Half::of(high).filter(|half| half.is_high)?.factors;
            if is_flat(dividend) {
                (dividend, factor) = (factor, dividend);
            }
            let fits = is_flat(factor) && is_flat(shift) && added.is_none_or(|it| it == dividend);
            (fits && !is_flat(dividend)).then_some(Self {
                dividend,
                factor,
                shift,
                adds_dividend: added.is_some(),
            })
        };
        match shifted.is(Opcode::Add) {
            true => (0..2).find_map(|at| with(shifted.operand(at), Some(shifted.operand(1 - at)))),
            false => with(shifted, None),
        }
    }
}
