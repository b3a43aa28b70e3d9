//! Floats of all three widths, computed as `f64` and rounded once, as the mode register says.

use half::f16;
use std::cmp::Ordering;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// The low byte of the `MODE` register: two bits each for the rounding of 32-bit floats, that of
/// the other widths, and the denormals of the same two groups.
#[derive(Debug, Clone, Copy)]
pub struct Mode(pub u32);

impl Mode {
    pub const TOWARD_ZERO: u32 = 0x0f;
    pub const F32_DENORMALS: u32 = 0x30;
    pub const F16_TOWARD_ZERO: u32 = 0x0c;

    fn fields(self, width: u32) -> u32 {
        if width == 32 { self.0 } else { self.0 >> 2 }
    }

    /// The value of an operand.
    pub fn input(self, bits: u64, width: u32) -> f64 {
        widen(if self.fields(width) & 0x10 == 0 { flush(bits, width) } else { bits }, width)
    }

    /// The bits of a result.
    pub fn output(self, result: Unrounded, width: u32) -> u64 {
        use Rounding::*;
        let fields = self.fields(width);
        let bits = result.round(width, [NearestEven, Up, Down, TowardZero][fields as usize & 3]);
        if fields & 0x20 == 0 { flush(bits, width) } else { bits }
    }
}

pub fn mantissa_bits(width: u32) -> u32 {
    match width {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

fn flush(bits: u64, width: u32) -> u64 {
    let sign = 1 << (width - 1);
    if (bits & !sign) >> mantissa_bits(width) == 0 { bits & sign } else { bits }
}

pub fn widen(bits: u64, width: u32) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The nearest `f64` to a result, and enough of the remainder to round it another way.
#[derive(Debug, Clone, Copy)]
pub struct Unrounded {
    pub value: f64,
    remainder: f64,
}

impl From<f64> for Unrounded {
    fn from(value: f64) -> Self {
        Self { value, remainder: 0.0 }
    }
}

impl Unrounded {
    /// `a * b + c`, with Boldo and Muller's exact error term.
    pub fn fused([a, b, c]: [f64; 3]) -> Self {
        let value = a.mul_add(b, c);
        let product = a * b;
        let (addend, low) = two_sum(c, a.mul_add(b, -product));
        let (sum, middle) = two_sum(product, addend);
        let remainder = (sum - value) + middle + low;
        Self { value, remainder: if remainder.is_nan() { 0.0 } else { remainder } }
    }

    pub fn round(self, width: u32, rounding: Rounding) -> u64 {
        let nearest = match width {
            16 => f16::from_f32(self.to_odd_f32()).to_bits().into(),
            32 => (self.to_odd() as f32).to_bits().into(),
            _ => self.value.to_bits(),
        };
        if rounding == Rounding::NearestEven || !self.value.is_finite() {
            return nearest;
        }
        let shortfall = (self.value - widen(nearest, width)) + self.remainder;
        let negative = self.value.is_sign_negative();
        let away = rounding == if negative { Rounding::Down } else { Rounding::Up };
        match (shortfall != 0.0, (shortfall < 0.0) == negative, away) {
            (true, true, true) => nearest + 1,
            (true, false, false) => nearest - 1,
            _ => nearest,
        }
    }

    /// Rounds to the neighbour with an odd last bit, which a second rounding cannot spoil.
    fn to_odd(self) -> f64 {
        match self.remainder {
            _ if self.value.to_bits() & 1 == 1 => self.value,
            remainder if remainder > 0.0 => self.value.next_up(),
            remainder if remainder < 0.0 => self.value.next_down(),
            _ => self.value,
        }
    }

    fn to_odd_f32(self) -> f32 {
        let truncated = self.round(32, Rounding::TowardZero);
        let inexact = self.value.is_finite() && widen(truncated, 32) != self.to_odd();
        f32::from_bits(truncated as u32 | u32::from(inexact))
    }
}

fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_share = sum - a;
    (sum, (a - (sum - b_share)) + (b - b_share))
}

/// Whether `order` is among `relations`: 1 less, 2 equal, 4 greater and 8 unordered.
pub fn is_among(order: Option<Ordering>, relations: u32) -> bool {
    relations >> order.map_or(3, |order| order as i32 + 1) & 1 == 1
}

/// Ignores a NaN, and orders the zeros.
pub fn minimum(a: f64, b: f64) -> f64 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_le()) { a } else { b }
}

pub fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}

/// A mantissa from a half up to one, and the exponent that goes with it.
pub fn frexp(value: f64) -> (f64, f64) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0.0);
    }
    let boost = if value.is_subnormal() { 64.0 } else { 0.0 };
    let exponent = (ldexp(value, boost).to_bits() >> 52 & 0x7ff) as f64 - 1022.0 - boost;
    (ldexp(value, -exponent), exponent)
}

pub fn ldexp(value: f64, exponent: f64) -> f64 {
    // In three steps, since the whole power may not fit. The small step goes first, so that only
    // the last can round.
    let exponent = exponent.clamp(-3000.0, 3000.0) as i32;
    let last = exponent.clamp(-1000, 1000);
    let middle = (exponent - last).clamp(-1000, 1000);
    value * 2_f64.powi(exponent - last - middle) * 2_f64.powi(middle) * 2_f64.powi(last)
}

/// The bit that `v_cmp_class` tests for this float.
pub fn class(bits: u64, width: u32) -> u32 {
    let value = widen(bits, width);
    if value.is_nan() {
        return (bits >> (mantissa_bits(width) - 1) & 1) as u32;
    }
    let magnitude = match value.abs() {
        0.0 => 0,
        f64::INFINITY => 3,
        _ if flush(bits, width) != bits => 1,
        _ => 2,
    };
    if value.is_sign_negative() { 5 - magnitude } else { 6 + magnitude }
}
