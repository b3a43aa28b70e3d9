//! `1 / sqrt(x)` from the hardware's estimate, which spares the slow divider.

use super::simd::Simd;
use crate::ir::{FloatPredicate, Value};

impl<'c> Simd<'c> {
    /// For a scalar or a vector of floats, to within one unit in the last place.
    pub fn reciprocal_root(&self, x: Value<'c>) -> Value<'c> {
        let float = |value| x.ty().float(value);
        if !self.isa.has_fma() {
            // Without a fused multiply-add the refinement would not be precise enough.
            return self.fdiv(float(1.0), self.math("sqrt", &[x]));
        }
        let fma = |a, b, c| self.math("fma", &[a, b, c]);
        let estimate = self.estimate(x);
        // With e = 1 - x * y * y, the result is y * (1 + e / 2 + 3 * e * e / 8 + ...).
        let error = fma(self.fneg(self.fmul(x, estimate)), estimate, float(1.0));
        let series = if self.isa.has_fine_estimates() {
            float(0.5)
        } else {
            fma(error, float(0.375), float(0.5))
        };
        let refined = fma(self.fmul(estimate, error), series, estimate);
        // For zero and infinity the estimate is exact, and the error is not a number.
        self.select(self.fcmp(FloatPredicate::ORD, error, error), refined, estimate)
    }

    /// 12 bits with AVX2 and 14 with AVX-512. Any length goes through whole registers.
    fn estimate(&self, x: Value<'c>) -> Value<'c> {
        let (length, lanes) = (x.ty().lanes(), self.isa.lanes());
        let vector = if length == 1 { self.splat(x, lanes) } else { x };
        let register = |start: u32| {
            let part = self.swizzle(vector, (start..start + lanes).map(|lane| lane % length));
            match self.isa.has_fine_estimates() {
                true => self.call_intrinsic(
                    "x86.avx512.rsqrt14.ps.512",
                    &[],
                    &[part, part, self.i16().ones()],
                ),
                false => self.call_intrinsic("x86.avx.rsqrt.ps.256", &[], &[part]),
            }
        };
        let all = self.concatenate((0..length).step_by(lanes as usize).map(register).collect());
        if length == 1 { self.lane(all, 0) } else { self.swizzle(all, 0..length) }
    }
}
