//! bfloat16 and the 8-bit floats.
//!
//! A value is its bits, as an integer, so no back end knows these types. SPIR-V can only move and
//! convert them, and take a dot product. All of that goes through 32-bit floats, which hold each
//! of their values exactly.

use crate::Result;
use crate::error::ensure;
use crate::ir::{Builder, IntPredicate, Opcode, Value};
use spirv::{FPEncoding, FPRoundingMode};

const SINGLE_FRACTION_BITS: u64 = 23;
const SINGLE_BIAS: u64 = 127;
const SINGLE_INFINITY: u64 = 0xff << SINGLE_FRACTION_BITS;
const SINGLE_SIGN: u64 = 1 << 31;

/// A float encoding that LLVM is not told about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SmallFloat {
    BFloat16,
    /// It has no infinity, and only its last code is a NaN.
    E4M3,
    E5M2,
}

impl SmallFloat {
    /// The encoding of an `OpTypeFloat` with these operands.
    pub fn new(bits: u32, encoding: FPEncoding) -> Result<Self> {
        let small = match encoding {
            FPEncoding::BFloat16KHR => Self::BFloat16,
            FPEncoding::Float8E4M3EXT => Self::E4M3,
            FPEncoding::Float8E5M2EXT => Self::E5M2,
        };
        ensure!(bits == small.bits(), "{encoding:?} does not have {bits} bits");
        Ok(small)
    }

    pub fn bits(self) -> u32 {
        if self == Self::BFloat16 { 16 } else { 8 }
    }

    fn fraction_bits(self) -> u64 {
        match self {
            Self::BFloat16 => 7,
            Self::E4M3 => 3,
            Self::E5M2 => 2,
        }
    }

    fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    fn bias(self) -> u64 {
        (self.sign() >> (self.fraction_bits() + 1)) - 1
    }

    /// The code of the largest number. The next is an infinity, or else a NaN.
    fn largest(self) -> u64 {
        self.sign() - 1 - if self == Self::E4M3 { 1 } else { 1 << self.fraction_bits() }
    }

    /// The bits of a 32-bit float's fraction that this encoding lacks.
    fn dropped_bits(self) -> u64 {
        SINGLE_FRACTION_BITS - self.fraction_bits()
    }

    /// The same numbers as 32-bit floats.
    pub fn widen<'a>(self, b: &Builder<'a>, codes: Value<'a>) -> Value<'a> {
        let (ints, floats) = (codes.ty().with_int(32), codes.ty().with_scalar(b.f32()));
        let codes = b.zext(codes, ints);
        let at_top = b.with_constant(Opcode::Shl, codes, (32 - self.bits()).into());
        if self == Self::BFloat16 {
            return b.bitcast(at_top, floats);
        }
        let magnitude = b.with_constant(Opcode::And, codes, self.sign() - 1);
        let is_below = |code| b.icmp(IntPredicate::ULT, magnitude, ints.int(code));
        let aligned = b.with_constant(Opcode::Shl, magnitude, self.dropped_bits());
        let rebias = (SINGLE_BIAS - self.bias()) << SINGLE_FRACTION_BITS;
        let least = 0.5f64.powi((self.bias() + self.fraction_bits() - 1) as i32);
        let finite = b.select(
            is_below(1 << self.fraction_bits()),
            b.to_bits(b.fmul(b.sitofp(magnitude, floats), floats.float(least))),
            b.with_constant(Opcode::Add, aligned, rebias),
        );
        let other = b.with_constant(Opcode::Or, aligned, SINGLE_INFINITY);
        let unsigned = b.select(is_below(self.largest() + 1), finite, other);
        b.bitcast(b.or(unsigned, b.with_constant(Opcode::And, at_top, SINGLE_SIGN)), floats)
    }

    /// Rounds 32-bit floats. With `saturates`, all that is too large becomes the largest number.
    pub fn narrow<'a>(
        self,
        b: &Builder<'a>,
        singles: Value<'a>,
        mode: FPRoundingMode,
        saturates: bool,
    ) -> Value<'a> {
        let bits = b.to_bits(singles);
        let (ty, magnitude) = (bits.ty(), b.with_constant(Opcode::And, bits, !SINGLE_SIGN));
        let below = |x, y| b.icmp(IntPredicate::ULT, x, y);
        let least = |x, y| b.select(below(x, y), x, y);
        let (scaled, shift) = self.align(b, magnitude);
        let dropped = b.not(b.shl(ty.ones(), shift));
        let is_negative = || b.icmp(IntPredicate::SLT, bits, ty.zero());
        let increment = match mode {
            FPRoundingMode::RTE => {
                let is_odd = b.with_constant(Opcode::And, b.lshr(scaled, shift), 1);
                b.add(b.with_constant(Opcode::LShr, dropped, 1), is_odd)
            }
            FPRoundingMode::RTZ => ty.zero(),
            FPRoundingMode::RTP => b.select(is_negative(), ty.zero(), dropped),
            FPRoundingMode::RTN => b.select(is_negative(), dropped, ty.zero()),
        };
        let mut code = b.lshr(b.add(scaled, increment), shift);
        if self != Self::BFloat16 {
            let is_infinite = b.equal(magnitude, ty.int(SINGLE_INFINITY));
            let overflows = match mode {
                _ if saturates => ty.zero(),
                FPRoundingMode::RTE => ty.int(1),
                _ => b.zext(b.or(is_infinite, b.is_nonzero(increment)), ty),
            };
            code = least(code, b.with_constant(Opcode::Add, overflows, self.largest()));
        }
        let is_nan = below(ty.int(SINGLE_INFINITY), magnitude);
        let at_bottom = b.with_constant(Opcode::LShr, bits, (32 - self.bits()).into());
        let sign = b.with_constant(Opcode::And, at_bottom, self.sign());
        let code = b.or(b.select(is_nan, ty.int(self.sign() - 1), code), sign);
        b.trunc(code, ty.with_int(self.bits()))
    }

    /// A float's magnitude as a code in fixed point, and the number of bits after the point.
    fn align<'a>(self, b: &Builder<'a>, magnitude: Value<'a>) -> (Value<'a>, Value<'a>) {
        let ty = magnitude.ty();
        if self == Self::BFloat16 {
            return (magnitude, ty.int(self.dropped_bits()));
        }
        let at_most =
            |x, most| b.select(b.icmp(IntPredicate::ULT, x, ty.int(most)), x, ty.int(most));
        // Below the least normal number the exponent stays 1, and the fraction moves right instead.
        let least_normal = SINGLE_BIAS + 1 - self.bias();
        let exponent = b.with_constant(Opcode::LShr, magnitude, SINGLE_FRACTION_BITS);
        let exponent = at_most(exponent, least_normal);
        let excess = b.sub(exponent, b.zext(b.is_nonzero(exponent), ty));
        let scaled = b.sub(magnitude, b.with_constant(Opcode::Shl, excess, SINGLE_FRACTION_BITS));
        (scaled, at_most(b.sub(ty.int(self.dropped_bits() + least_normal), exponent), 31))
    }
}
