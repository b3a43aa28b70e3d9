//! Float arithmetic under the module's float controls.
//!
//! LLVM's constant folder knows no rounding or flushing mode, and targets differ in which they
//! have. So both are spelled out here, in operations that round to nearest and keep denormals.

use super::{Flags, Instruction, Translator};
use crate::ir::{Builder, FastMath, FloatPredicate, IntPredicate, Opcode, Type, Value};
use crate::model::{Denormals, FloatControls, width_index};
use spirv::{FPFastMathMode, FPRoundingMode};

/// What Vulkan allows where a module says nothing, of all that the reader makes use of.
pub const DEFAULT_FREEDOM: FPFastMathMode =
    FPFastMathMode::ALLOW_CONTRACT.union(FPFastMathMode::ALLOW_REASSOC).union(FPFastMathMode::NSZ);

/// The bits after the binary point in a float type.
pub fn fraction_bits(ty: Type<'_>) -> u32 {
    [10, 23, 52][width_index(ty.scalar().bits())]
}

/// The exponent field of the number 1 in a float type.
pub fn exponent_bias(ty: Type<'_>) -> u32 {
    [15, 127, 1023][width_index(ty.scalar().bits())]
}

fn sign_bit(ty: Type<'_>) -> u64 {
    1 << (ty.scalar().bits() - 1)
}

/// Zero of the same sign for a float whose magnitude has bits below `least`.
pub fn zero_below<'a>(b: &Builder<'a>, value: Value<'a>, least: u64) -> Value<'a> {
    let (bits, sign) = (b.to_bits(value), sign_bit(value.ty()));
    let is_small =
        b.icmp(IntPredicate::ULT, b.with_constant(Opcode::And, bits, !sign), bits.ty().int(least));
    b.bitcast(b.select(is_small, b.with_constant(Opcode::And, bits, sign), bits), value.ty())
}

/// Builds the float operations of one instruction.
#[derive(Clone, Copy)]
pub struct Floats<'a> {
    pub b: &'a Builder<'a>,
    controls: [FloatControls; 3],
    freedom: [FPFastMathMode; 3],
    /// The flags of a minimum or maximum.
    extreme_flags: FastMath,
}

impl<'a> Translator<'a> {
    pub(super) fn floats(&self, inst: Instruction<'a>) -> Floats<'a> {
        let decorations = self.index.decorations(inst.id);
        let mut freedom = decorations
            .fast_math
            .map_or(self.freedom, |mask| [FPFastMathMode::from_bits_truncate(mask); 3]);
        if self.fuses_nothing || decorations.flags.contains(Flags::NO_CONTRACTION) {
            freedom =
                freedom.map(|mode| mode - FPFastMathMode::ALLOW_CONTRACT - FPFastMathMode::FAST);
        }
        Floats {
            b: self.b,
            controls: self.reflection.float_controls,
            freedom,
            extreme_flags: FastMath::empty(),
        }
    }

    /// Flushes denormals, if `value` is a float of a width that asks for it.
    pub(super) fn flush(&self, value: Value<'a>) -> Value<'a> {
        let ty = value.ty().scalar();
        let controls = self.reflection.controls_of(ty.bits());
        match controls.denormals {
            Some(Denormals::FlushToZero) if ty.is_float() => {
                zero_below(self.b, value, 1 << fraction_bits(ty))
            }
            _ => value,
        }
    }
}

impl<'a> Floats<'a> {
    fn controls(self, ty: Type<'a>) -> FloatControls {
        self.controls[width_index(ty.scalar().bits())]
    }

    fn allows(self, mode: FPFastMathMode, ty: Type<'a>) -> bool {
        self.freedom[width_index(ty.scalar().bits())].intersects(mode | FPFastMathMode::FAST)
    }

    /// Whether the order of sums and products is free.
    pub fn may_regroup(self, ty: Type<'a>) -> bool {
        let controls = self.controls(ty);
        !(controls.round_toward_zero || controls.preserves_specials)
            && ty.scalar().bits() == 32
            && self.allows(FPFastMathMode::ALLOW_CONTRACT, ty)
            && self.allows(FPFastMathMode::ALLOW_REASSOC, ty)
    }

    fn contraction(self, ty: Type<'a>) -> FastMath {
        // A target may contract whole chains of halves, which hides an overflow on the way.
        let may_chain = ty.scalar().bits() > 16 || self.allows(FPFastMathMode::ALLOW_REASSOC, ty);
        if may_chain && self.allows(FPFastMathMode::ALLOW_CONTRACT, ty) {
            FastMath::CONTRACT
        } else {
            FastMath::empty()
        }
    }

    pub fn keeps_denormals(self, ty: Type<'a>) -> bool {
        self.controls(ty).denormals == Some(Denormals::Preserve)
    }

    /// The flags that trade IEEE's precision for Vulkan's. Approximations lose denormals.
    fn approximation(self, ty: Type<'a>) -> FastMath {
        let is_exact = ty.scalar().bits() == 64 || self.keeps_denormals(ty);
        if is_exact { FastMath::empty() } else { FastMath::APPROXIMATE | FastMath::RECIPROCAL }
    }

    pub fn add(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        match self.controls(x.ty()).round_toward_zero {
            true => self.add_toward_zero(x, y),
            false => self.b.fadd(x, y).with_fast_math(self.contraction(x.ty())),
        }
    }

    pub fn sub(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        match self.controls(x.ty()).round_toward_zero {
            true => self.add_toward_zero(x, self.b.fneg(y)),
            false => self.b.fsub(x, y).with_fast_math(self.contraction(x.ty())),
        }
    }

    pub fn mul(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        match self.controls(x.ty()).round_toward_zero {
            true => self.mul_toward_zero(x, y),
            false => self.b.fmul(x, y).with_fast_math(self.contraction(x.ty())),
        }
    }

    /// `x * y + z`, fused or not.
    pub fn mul_add(self, x: Value<'a>, y: Value<'a>, z: Value<'a>) -> Value<'a> {
        match self.contraction(x.ty()) {
            _ if self.controls(x.ty()).round_toward_zero => self.add(self.mul(x, y), z),
            FastMath::CONTRACT => self.b.math("fmuladd", &[x, y, z]),
            _ => self.b.math("fma", &[x, y, z]),
        }
    }

    pub fn scale(self, x: Value<'a>, factor: f64) -> Value<'a> {
        self.mul(x, x.ty().float(factor))
    }

    pub fn div(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        self.b.fdiv(x, y).with_fast_math(self.approximation(x.ty()))
    }

    pub fn sqrt(self, x: Value<'a>) -> Value<'a> {
        self.b.math("sqrt", &[x]).with_fast_math(self.approximation(x.ty()))
    }

    /// Lets a minimum or maximum give either operand when one is a NaN.
    pub fn ignoring_nans(self) -> Self {
        Self { extreme_flags: FastMath::APPROXIMATE, ..self }
    }

    pub fn min(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        self.extreme("minnum", Opcode::Or, x, y)
    }

    pub fn max(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        self.extreme("maxnum", Opcode::And, x, y)
    }

    /// LLVM may pick either of two zeros. Where the sign matters, `merge` picks it from their bits.
    fn extreme(self, intrinsic: &str, merge: Opcode, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        let (b, extreme) =
            (self.b, self.b.math(intrinsic, &[x, y]).with_fast_math(self.extreme_flags));
        if self.allows(FPFastMathMode::NSZ, x.ty()) {
            return extreme;
        }
        let merged = b.bitcast(b.binary(merge, b.to_bits(x), b.to_bits(y)), x.ty());
        b.select(b.fcmp(FloatPredicate::OEQ, x, y), merged, extreme)
    }

    pub fn abs(self, x: Value<'a>) -> Value<'a> {
        self.b.math("fabs", &[x])
    }

    pub fn less(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        self.b.fcmp(FloatPredicate::OLT, x, y)
    }

    /// A scalar in each lane of `like`.
    pub fn spread(self, scalar: Value<'a>, like: Value<'a>) -> Value<'a> {
        if like.ty().is_vector() { self.b.splat(scalar, like.ty().lanes()) } else { scalar }
    }

    pub fn dot(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        let product = |lane| self.mul(self.b.lane(x, lane), self.b.lane(y, lane));
        (1..x.ty().lanes()).fold(product(0), |sum, lane| self.add(sum, product(lane)))
    }

    /// The neighbour of `value` that is nearer to zero, in the lanes where `condition` holds.
    fn shrink_if(self, condition: Value<'a>, value: Value<'a>) -> Value<'a> {
        let (b, bits) = (self.b, self.b.to_bits(value));
        b.bitcast(b.sub(bits, b.zext(condition, bits.ty())), value.ty())
    }

    /// The rounding error of a sum is exact when the larger operand is taken from it first.
    fn add_toward_zero(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        let (b, zero) = (self.b, x.ty().zero());
        let swap = self.less(self.abs(x), self.abs(y));
        let (large, small) = (b.select(swap, y, x), b.select(swap, x, y));
        let sum = b.fadd(x, y);
        let error = b.fsub(small, b.fsub(sum, large));
        let too_far =
            b.select(self.less(sum, zero), self.less(zero, error), self.less(error, zero));
        self.shrink_if(too_far, sum)
    }

    fn mul_toward_zero(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        let (b, ty) = (self.b, x.ty());
        if ty.scalar().bits() < 64 {
            let wide = ty.with_scalar(b.float(2 * ty.scalar().bits()));
            let exact = b.fmul(b.resize_float(x, wide), b.resize_float(y, wide));
            return self.narrow(exact, ty, FPRoundingMode::RTZ);
        }
        // An error that underflows still keeps its sign.
        let product = b.fmul(x, y);
        let error = b.math("fma", &[self.abs(x), self.abs(y), b.fneg(self.abs(product))]);
        let is_negative = b.icmp(IntPredicate::SLT, b.to_bits(error), ty.as_int().zero());
        self.shrink_if(b.and(is_negative, b.fcmp(FloatPredicate::ORD, error, error)), product)
    }

    fn rounding(self, ty: Type<'a>, decorated: Option<FPRoundingMode>) -> FPRoundingMode {
        let toward_zero = self.controls(ty).round_toward_zero;
        decorated.unwrap_or(if toward_zero { FPRoundingMode::RTZ } else { FPRoundingMode::RTE })
    }

    /// Converts between float widths. `mode` overrides the float controls.
    pub fn convert(
        self,
        value: Value<'a>,
        to: Type<'a>,
        mode: Option<FPRoundingMode>,
    ) -> Value<'a> {
        let b = self.b;
        match (value.ty().scalar().bits(), to.scalar().bits()) {
            // Few machines do this in one step.
            (64, 16) => self.narrow(self.round_to_odd(value, false), to, self.rounding(to, mode)),
            (from, bits) if from > bits => self.narrow(value, to, self.rounding(to, mode)),
            _ => b.resize_float(value, to),
        }
    }

    /// Floats or integers as 32-bit floats that round to a shorter fraction as the exact numbers
    /// would. One that is not exact gets the odd one of its two neighbours.
    pub fn round_to_odd(self, value: Value<'a>, signed: bool) -> Value<'a> {
        let (b, from) = (self.b, value.ty());
        let (to, toward_zero) = (from.with_scalar(b.f32()), Some(FPRoundingMode::RTZ));
        let (single, is_inexact) = match (from.scalar().is_float(), from.scalar().bits()) {
            (true, ..=32) => return b.resize_float(value, to),
            (false, ..=16) => return self.convert_int(value, signed, to, None),
            (true, _) => {
                let single = self.convert(value, to, toward_zero);
                (single, b.fcmp(FloatPredicate::ONE, b.resize_float(single, from), value))
            }
            (false, _) => {
                let single = self.convert_int(value, signed, to, toward_zero);
                let back =
                    b.cast(if signed { Opcode::FPToSI } else { Opcode::FPToUI }, single, from);
                (single, b.icmp(IntPredicate::NE, back, value))
            }
        };
        b.bitcast(b.or(b.to_bits(single), b.zext(is_inexact, to.as_int())), to)
    }

    fn narrow(self, value: Value<'a>, to: Type<'a>, mode: FPRoundingMode) -> Value<'a> {
        let b = self.b;
        let nearest = b.resize_float(value, to);
        if mode == FPRoundingMode::RTE {
            return nearest;
        }
        let back = b.resize_float(nearest, value.ty());
        let (too_low, too_high) = (self.less(back, value), self.less(value, back));
        let is_negative = self.less(value, value.ty().zero());
        let is_wrong = match mode {
            FPRoundingMode::RTP => too_low,
            FPRoundingMode::RTN => too_high,
            _ => b.select(is_negative, too_low, too_high),
        };
        let (bits, grows) = (b.to_bits(nearest), b.xor(too_low, is_negative));
        let step = b.select(grows, bits.ty().int(1), bits.ty().ones());
        b.bitcast(b.select(is_wrong, b.add(bits, step), bits), to)
    }

    /// Converts an integer. `mode` overrides the float controls.
    pub fn convert_int(
        self,
        value: Value<'a>,
        signed: bool,
        to: Type<'a>,
        mode: Option<FPRoundingMode>,
    ) -> Value<'a> {
        let (b, ty) = (self.b, value.ty());
        let (bits, precision) = (ty.scalar().bits(), fraction_bits(to) + 1);
        if self.rounding(to, mode) != FPRoundingMode::RTZ || bits <= precision {
            return if signed { b.sitofp(value, to) } else { b.uitofp(value, to) };
        }
        let mut magnitude = if signed { b.math("abs", &[value, b.flag(false)]) } else { value };
        if to.scalar().bits() == 16 {
            magnitude = b.math("umin", &[magnitude, ty.int(half::f16::MAX.to_f64() as u64)]);
        }
        let leading = b.math("ctlz", &[magnitude, b.flag(false)]);
        let excess = b.math("usub.sat", &[ty.int((bits - precision).into()), leading]);
        let exact = b.uitofp(b.and(magnitude, b.shl(ty.ones(), excess)), to);
        match signed {
            true => b.select(b.icmp(IntPredicate::SLT, value, ty.zero()), b.fneg(exact), exact),
            false => exact,
        }
    }
}
