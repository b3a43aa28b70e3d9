//! How a value differs across the lanes of a vector, and what arithmetic makes of that.
//!
//! An exact shape says that each lane is the first lane plus a constant, in wrapping arithmetic.
//! Such a value is computed once, for the first lane. The constants need not be evenly spaced: `i /
//! 4` is 0, 0, 0, 0, 1, 1, 1, 1 from the first lane, provided that its `i` is known to be a
//! multiple of 8. Where that is not known the pattern is only likely, and an access checks it at
//! run time.

mod demands;

use crate::ir::{IntPredicate, Opcode};
use std::rc::Rc;

/// A likely pattern that spreads wider than this is noise, as from a hash.
const WIDEST_GUESS: u64 = 1 << 16;

fn truncated(value: u64, bits: u32) -> u64 {
    if bits >= 64 { value } else { value & ((1 << bits) - 1) }
}

fn sign_extended(value: u64, bits: u32) -> i64 {
    ((value << (64 - bits)) as i64) >> (64 - bits)
}

/// Each lane's distance from the first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pattern(Option<Rc<[i64]>>);

impl Pattern {
    /// The pattern of `bits`-wide integers whose lanes have the given values.
    fn of(width: u32, bits: u32, lane: impl Fn(u32) -> u64) -> Self {
        let first = lane(0);
        let distance = |index| sign_extended(lane(index).wrapping_sub(first), bits);
        let distances: Rc<[i64]> = (0..width).map(distance).collect();
        Self(distances.iter().any(|&distance| distance != 0).then_some(distances))
    }

    pub fn stride(width: u32, stride: u32) -> Self {
        Self::of(width, 32, |lane| (lane * stride).into())
    }

    pub fn at(&self, lane: u32) -> i64 {
        self.0.as_ref().map_or(0, |distances| distances[lane as usize])
    }

    pub fn is_uniform(&self) -> bool {
        self.0.is_none()
    }

    pub fn has_stride(&self, stride: u32) -> bool {
        self.0
            .as_ref()
            .is_some_and(|all| (0..).zip(&**all).all(|(i, &at)| at == i * i64::from(stride)))
    }

    /// The lowest and the highest distance.
    pub fn bounds(&self) -> (i64, i64) {
        self.distances().fold((0, 0), |(low, high), at| (low.min(at), high.max(at)))
    }

    /// The largest power of two, up to `most`, that divides the distance between any two lanes.
    pub fn alignment(&self, most: u32) -> u32 {
        1 << self.distances().fold(most, |bits, distance| bits | distance as u32).trailing_zeros()
    }

    pub fn span(&self) -> u64 {
        let (low, high) = self.bounds();
        high.abs_diff(low)
    }

    /// The least distance between two lanes that differ, and 0 if none do.
    pub fn spacing(&self) -> u64 {
        let mut sorted: Vec<_> = self.distances().collect();
        sorted.sort_unstable();
        sorted
            .windows(2)
            .map(|pair| pair[1].abs_diff(pair[0]))
            .filter(|&gap| gap != 0)
            .min()
            .unwrap_or(0)
    }

    /// How many of `width` lanes differ from all before them.
    pub fn places(&self, width: u32) -> u32 {
        (0..width).filter(|&lane| (0..lane).all(|other| self.at(other) != self.at(lane))).count()
            as u32
    }

    /// Whether `bytes` from each of `width` lanes are bytes of its own.
    pub fn keeps_apart(&self, width: u32, bytes: u32) -> bool {
        let is_apart = |a: u32, b: u32| self.at(a).abs_diff(self.at(b)) >= bytes.into();
        (0..width).all(|lane| (0..lane).all(|other| is_apart(lane, other)))
    }

    /// Whether two vectors of `width` elements of `size` bytes cover the pattern.
    pub fn is_compact(&self, width: u32, size: u32) -> bool {
        self.distances().all(|distance| distance % i64::from(size) == 0)
            && self.span() < u64::from(2 * width * size)
    }

    fn distances(&self) -> impl Iterator<Item = i64> {
        self.0.iter().flat_map(|all| all.iter().copied())
    }
}

/// What is known of the first lane: its lowest `count` bits are `value`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LowBits {
    count: u32,
    value: u64,
}

impl LowBits {
    fn new(count: u32, value: u64, bits: u32) -> Self {
        let count = count.min(bits);
        Self { count, value: truncated(value, count) }
    }

    fn zeros(self) -> u32 {
        self.value.trailing_zeros().min(self.count)
    }

    fn meet(self, other: Self) -> Self {
        Self::new(
            (self.value ^ other.value).trailing_zeros(),
            self.value,
            self.count.min(other.count),
        )
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shape {
    Exact(Pattern, LowBits),
    Likely(Pattern),
    Varying,
}

impl Shape {
    pub const UNIFORM: Self = Self::Exact(Pattern(None), LowBits { count: 0, value: 0 });

    pub fn constant(value: u64, bits: u32) -> Self {
        Self::Exact(Pattern(None), LowBits::new(bits, value, bits))
    }

    /// Consecutive numbers that start at a multiple of `width`, or at 0 if `from_zero`.
    pub fn consecutive(width: u32, from_zero: bool) -> Self {
        let zeros = if from_zero { 32 } else { width.ilog2() };
        Self::Exact(Pattern::stride(width, 1), LowBits::new(zeros, 0, 32))
    }

    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Exact(pattern, _) if pattern.is_uniform())
    }

    /// Whether the lanes are certainly or likely the same.
    pub fn is_flat(&self) -> bool {
        self.pattern().is_some_and(Pattern::is_uniform)
    }

    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Exact(..))
    }

    /// The exact or likely pattern.
    pub fn pattern(&self) -> Option<&Pattern> {
        match self {
            Self::Exact(pattern, _) | Self::Likely(pattern) => Some(pattern),
            Self::Varying => None,
        }
    }

    /// The lowest `bits` of a lane, if they are known.
    pub fn known_bits(&self, lane: u32, bits: u32) -> Option<u64> {
        let Self::Exact(pattern, low) = self else { return None };
        (low.count >= bits)
            .then(|| truncated(low.value.wrapping_add_signed(pattern.at(lane)), bits))
    }

    fn low(&self) -> LowBits {
        if let Self::Exact(_, low) = self { *low } else { LowBits::default() }
    }

    /// The same pattern, no longer certain.
    pub fn doubted(&self) -> Self {
        self.pattern().cloned().map_or(Self::Varying, Self::likely)
    }

    fn likely(pattern: Pattern) -> Self {
        if pattern.span() <= WIDEST_GUESS { Self::Likely(pattern) } else { Self::Varying }
    }

    fn with(is_exact: bool, pattern: Pattern, low: LowBits) -> Self {
        if is_exact { Self::Exact(pattern, low) } else { Self::likely(pattern) }
    }

    /// The shape of a value that is either of two, by a choice that all lanes make alike.
    pub fn meet(&self, other: &Self) -> Self {
        match (self.pattern(), other.pattern()) {
            (Some(a), Some(b)) if a == b => Self::with(
                self.is_exact() && other.is_exact(),
                a.clone(),
                self.low().meet(other.low()),
            ),
            // As in a clamp: the uniform value is for the edges, and the other is the usual one.
            (Some(a), Some(b)) if a.is_uniform() => Self::likely(b.clone()),
            (Some(a), Some(b)) if b.is_uniform() => Self::likely(a.clone()),
            _ => Self::Varying,
        }
    }

    /// The shape of any function of `operands`.
    pub fn of_any_function<'a>(operands: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut shape = Self::UNIFORM;
        for operand in operands {
            match operand.pattern() {
                Some(pattern) if pattern.is_uniform() => shape = shape.meet(operand),
                _ => return Self::Varying,
            }
        }
        shape
    }
}

/// The rules for integers of `bits`, at most 64, in vectors of `width`.
#[derive(Clone, Copy)]
pub struct Rules {
    pub width: u32,
    pub bits: u32,
    /// Whether to guess what is often wrong.
    pub is_bold: bool,
}

impl Rules {
    pub fn binary(self, opcode: Opcode, left: &Shape, right: &Shape) -> Shape {
        let constant =
            |shape: &Shape| shape.known_bits(0, self.bits).filter(|_| shape.is_uniform());
        let commutes = matches!(opcode, Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor);
        let rule = match (constant(left), constant(right)) {
            _ if matches!(opcode, Opcode::Add | Opcode::Sub) => self.sum(opcode, left, right),
            (_, Some(constant)) => self.with_constant(opcode, left, constant),
            (Some(constant), _) if commutes => self.with_constant(opcode, right, constant),
            _ => self.with_unknown(opcode, left, right),
        };
        rule.unwrap_or_else(|| Shape::of_any_function([left, right]))
    }

    fn pattern(self, lane: impl Fn(u32) -> u64) -> Pattern {
        Pattern::of(self.width, self.bits, lane)
    }

    fn sum(self, opcode: Opcode, left: &Shape, right: &Shape) -> Option<Shape> {
        let combine = if opcode == Opcode::Add { u64::wrapping_add } else { u64::wrapping_sub };
        let (a, b) = (left.pattern()?, right.pattern()?);
        let pattern = match b.is_uniform() {
            true => a.clone(),
            false => self.pattern(|lane| combine(a.at(lane) as u64, b.at(lane) as u64)),
        };
        let (x, y) = (left.low(), right.low());
        let low = LowBits::new(x.count.min(y.count), combine(x.value, y.value), self.bits);
        Some(Shape::with(left.is_exact() && right.is_exact(), pattern, low))
    }

    fn with_constant(self, opcode: Opcode, shape: &Shape, constant: u64) -> Option<Shape> {
        let (pattern, low) = (shape.pattern()?, shape.low());
        let signed = sign_extended(constant, self.bits);
        let is_shift = constant < self.bits.into();
        let run = LowBits::new(low.count.min(constant.trailing_zeros()), low.value, self.bits);
        let in_run = Shape::with(shape.is_exact(), pattern.clone(), run);
        match opcode {
            Opcode::Mul => {
                let pattern = self.pattern(|lane| (pattern.at(lane) as u64).wrapping_mul(constant));
                let count = low.count + constant.trailing_zeros();
                let low = LowBits::new(count, low.value.wrapping_mul(constant), self.bits);
                Some(Shape::with(shape.is_exact(), pattern, low))
            }
            Opcode::Shl if is_shift => self.with_constant(Opcode::Mul, shape, 1 << constant),
            Opcode::And | Opcode::Or | Opcode::Xor => {
                // Where the constant's unknown part is all zeros or all ones, carries pass
                // unchanged.
                let above = signed.checked_shr(low.count).unwrap_or(0);
                let (count, operation): (_, fn(u64, u64) -> u64) = match opcode {
                    Opcode::And => (low.count + above.trailing_zeros(), |a, b| a & b),
                    Opcode::Or => (low.count, |a, b| a | b),
                    _ => (low.count, |a, b| a ^ b),
                };
                self.of_low_parts(shape, matches!(above, 0 | -1), count, |x| {
                    operation(x, signed as u64)
                })
            }
            Opcode::LShr | Opcode::AShr if is_shift => {
                let is_known = low.count == self.bits;
                let count =
                    if is_known { self.bits } else { low.count.saturating_sub(constant as u32) };
                self.of_low_parts(shape, false, count, |x| match (opcode, is_known) {
                    (Opcode::LShr, true) => x >> constant,
                    (_, true) => (sign_extended(x, self.bits) >> constant) as u64,
                    _ => (x as i64 >> constant) as u64,
                })
            }
            Opcode::UDiv if constant.is_power_of_two() => {
                self.with_constant(Opcode::LShr, shape, constant.ilog2().into())
            }
            Opcode::URem if constant.is_power_of_two() => {
                self.with_constant(Opcode::And, shape, constant - 1)
            }
            Opcode::UDiv | Opcode::URem if constant != 0 && low.count == self.bits => {
                let divide = |x| if opcode == Opcode::UDiv { x / constant } else { x % constant };
                self.of_low_parts(shape, false, self.bits, divide)
            }
            _ if pattern.is_uniform() => None,
            // The lanes lie in one aligned run, and the divisor is a multiple of its length.
            Opcode::UDiv | Opcode::URem if constant != 0 && self.stays_in_known_bits(&in_run) => {
                Some(if opcode == Opcode::UDiv { Shape::UNIFORM } else { in_run })
            }
            Opcode::SDiv | Opcode::SRem if signed > 0 => {
                let unsigned = if opcode == Opcode::SDiv { Opcode::UDiv } else { Opcode::URem };
                Some(self.with_constant(unsigned, shape, constant)?.doubted())
            }
            // Most vectors fall between two multiples of a large divisor.
            Opcode::UDiv if pattern.span() < constant => Some(Shape::Likely(Pattern::default())),
            Opcode::URem if pattern.span() < constant => Some(shape.doubted()),
            _ => None,
        }
    }

    /// The shape of a function that treats the known low bits apart from the bits above.
    ///
    /// It is exact if no lane carries into the unknown bits, or if `carries_pass`.
    fn of_low_parts(
        self,
        shape: &Shape,
        carries_pass: bool,
        known_after: u32,
        function: impl Fn(u64) -> u64,
    ) -> Option<Shape> {
        let (pattern, low) = (shape.pattern()?, shape.low());
        let part = |lane| {
            let sum = low.value.wrapping_add_signed(pattern.at(lane));
            shape.known_bits(lane, self.bits).unwrap_or(sum)
        };
        let is_exact = shape.is_exact() && (carries_pass || self.stays_in_known_bits(shape));
        let low = LowBits::new(known_after, function(low.value), self.bits);
        Some(Shape::with(is_exact, self.pattern(|lane| function(part(lane))), low))
    }

    /// Whether all lanes have the same unknown bits.
    fn stays_in_known_bits(self, shape: &Shape) -> bool {
        let Shape::Exact(pattern, low) = shape else { return false };
        let (lowest, highest) = pattern.bounds();
        let fits =
            |distance| low.value.checked_add_signed(distance).is_some_and(|x| x >> low.count == 0);
        low.count >= self.bits || (fits(lowest) && fits(highest))
    }

    fn with_unknown(self, opcode: Opcode, left: &Shape, right: &Shape) -> Option<Shape> {
        if left.is_uniform() && right.is_uniform() {
            let (a, b) = (left.low().zeros(), right.low().zeros());
            let zeros = match opcode {
                Opcode::Mul => a + b,
                Opcode::And => a.max(b),
                Opcode::Or | Opcode::Xor => a.min(b),
                Opcode::Shl => a,
                _ => 0,
            };
            return Some(Shape::Exact(Pattern::default(), LowBits::new(zeros, 0, self.bits)));
        }
        // With a large operand, these leave a run of neighbouring numbers a run.
        match (opcode, left.pattern()?.is_uniform(), right.pattern()?.is_uniform()) {
            (Opcode::And | Opcode::Or | Opcode::Xor | Opcode::URem | Opcode::SRem, _, true) => {
                Some(left.doubted())
            }
            (Opcode::And | Opcode::Or | Opcode::Xor, true, _) => Some(right.doubted()),
            (Opcode::UDiv | Opcode::SDiv | Opcode::LShr | Opcode::AShr, _, true) => {
                Some(Shape::Likely(Pattern::default()))
            }
            (Opcode::Mul, _, true) if self.has_unit_factor(left) => Some(left.doubted()),
            (Opcode::Mul, true, _) if self.has_unit_factor(right) => Some(right.doubted()),
            _ => None,
        }
    }

    /// Whether an unknown factor of `index` is taken to be 1. A remainder is usually a tensor's
    /// innermost index, whose stride is that. An invocation's own number is as often a row.
    fn has_unit_factor(self, index: &Shape) -> bool {
        index.pattern().is_some_and(|p| p.has_stride(1)) && (self.is_bold || !index.is_exact())
    }

    /// The shape after truncating or extending to `to` bits.
    pub fn resize(self, shape: &Shape, to: u32, signed: bool) -> Shape {
        let Some(pattern) = shape.pattern() else { return Shape::Varying };
        let (low, rules) = (shape.low(), Self { bits: to, ..self });
        let extend = |x| if signed { sign_extended(x, self.bits) as u64 } else { x };
        if let Some(first) = shape.known_bits(0, self.bits) {
            let pattern =
                rules.pattern(|lane| extend(shape.known_bits(lane, self.bits).unwrap_or(0)));
            return Shape::Exact(pattern, LowBits::new(to, extend(first), to));
        }
        let is_exact = shape.is_exact() && (to < self.bits || self.stays_in_known_bits(shape));
        Shape::with(
            is_exact,
            rules.pattern(|lane| pattern.at(lane) as u64),
            LowBits::new(low.count, low.value, to),
        )
    }

    /// The shape of a comparison. Most vectors lie on one side of a bound.
    pub fn compare(self, predicate: IntPredicate, left: &Shape, right: &Shape) -> Option<Shape> {
        if self.compares_alike(predicate, left, right) {
            return Some(Shape::UNIFORM);
        }
        let is_known = |shape: &Shape| shape.known_bits(0, self.bits).is_some();
        let (lanes, bound) = if left.is_uniform() { (right, left) } else { (left, right) };
        let has_repeats = !lanes.pattern()?.keeps_apart(self.width, 1);
        let is_often_met = matches!(predicate, IntPredicate::EQ | IntPredicate::NE) && has_repeats;
        (bound.is_uniform() && !is_often_met && !(is_known(left) && is_known(right)))
            .then(|| Shape::Likely(Pattern::default()))
    }

    /// Whether a comparison has the same outcome in all lanes.
    fn compares_alike(self, predicate: IntPredicate, left: &Shape, right: &Shape) -> bool {
        use IntPredicate::*;
        let (Shape::Exact(a, low), Shape::Exact(b, bound)) = (left, right) else { return false };
        if a == b && (a.is_uniform() || matches!(predicate, EQ | NE)) {
            return true;
        }
        // The lanes lie in one aligned run, so a bound at the edge of such runs cannot split them.
        let (lowest, highest) = a.bounds();
        let differing =
            low.value.wrapping_add_signed(lowest) ^ low.value.wrapping_add_signed(highest);
        let run_bits = 64 - differing.leading_zeros();
        let edge = match predicate {
            ULT | UGE | SLT | SGE => bound.value,
            UGT | ULE | SGT | SLE => bound.value.wrapping_add(1),
            EQ | NE => return false,
        };
        b.is_uniform()
            && run_bits <= low.count.min(bound.count).min(self.bits - 1)
            && self.stays_in_known_bits(left)
            && truncated(edge, run_bits) == 0
    }
}

#[cfg(test)]
mod tests;
