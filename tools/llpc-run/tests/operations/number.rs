//! Types, operands, and what a result may be.

use half::f16;
use rspirv::spirv::FPEncoding;
use std::fmt;

/// A scalar type, with its width.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int(u32),
    Uint(u32),
    Float(u32),
    /// A small float. Its operands are made, and its results compared, as plain bits.
    Encoded(FPEncoding),
}

pub const INTEGER_WIDTHS: [u32; 4] = [8, 16, 32, 64];
pub const FLOATS: [Scalar; 3] = [Scalar::Float(16), Scalar::Float(32), Scalar::Float(64)];

impl Scalar {
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Encoded(FPEncoding::BFloat16KHR) => 16,
            Self::Encoded(_) => 8,
            Self::Int(width) | Self::Uint(width) | Self::Float(width) => width,
        }
    }

    pub fn min(self) -> i128 {
        if let Self::Int(width) = self { -1 << (width - 1) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.width()) - 1
    }

    /// The distance from 1 to the next float.
    pub fn epsilon(self) -> f64 {
        self.by_width([f16::EPSILON.into(), f32::EPSILON.into(), f64::EPSILON])
    }

    pub fn least_normal(self) -> f64 {
        self.by_width([f16::MIN_POSITIVE.into(), f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE])
    }

    pub fn greatest(self) -> f64 {
        self.by_width([f16::MAX.into(), f32::MAX.into(), f64::MAX])
    }

    /// The distance between the floats around `value`.
    pub fn ulp(self, value: f64) -> f64 {
        let power_of_two = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
        power_of_two.max(self.least_normal()) * self.epsilon()
    }

    /// Picks among values for 16, 32 and 64 bits.
    pub fn by_width<T: Copy>(self, values: [T; 3]) -> T {
        values[self.width().ilog2() as usize - 4]
    }

    /// The number with the low bits of `value`.
    pub fn wrap(self, value: i128) -> Number {
        Number { scalar: self, bits: value as u64 & (u64::MAX >> (64 - self.width())) }
    }

    /// The float nearest to `value`.
    pub fn round(self, value: f64) -> Number {
        // Rounding here first leaves the conversions exact; `f16::from_f64` may round twice.
        let ulp = self.ulp(value);
        let value = if value.is_finite() { (value / ulp).round_ties_even() * ulp } else { value };
        let half = f16::from_f64(value).to_bits().into();
        let bits = self.by_width([half, (value as f32).to_bits().into(), value.to_bits()]);
        Number { scalar: self, bits }
    }

    /// The numbers that lie one after another in `bytes`.
    pub fn read_all(self, bytes: &[u8]) -> Vec<Number> {
        let bits =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes
            .chunks(self.width() as usize / 8)
            .map(|bytes| Number { scalar: self, bits: bits(bytes) })
            .collect()
    }

    pub fn vector(self, count: u32) -> Type {
        Type::Vector(self, count)
    }
}

/// The type of an operand or a result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    Vector(Scalar, u32),
    Matrix { scalar: Scalar, columns: u32, rows: u32 },
    Struct(Vec<Type>),
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Type {
    /// The components, columns or members; none for a scalar.
    pub fn parts(&self) -> Vec<Type> {
        match *self {
            Self::Scalar(_) => Vec::new(),
            Self::Vector(scalar, count) => vec![scalar.into(); count as usize],
            Self::Matrix { scalar, columns, rows } => vec![scalar.vector(rows); columns as usize],
            Self::Struct(ref members) => members.clone(),
        }
    }

    pub fn scalars(&self) -> Vec<Scalar> {
        match self {
            Self::Scalar(scalar) => vec![*scalar],
            _ => self.parts().iter().flat_map(Self::scalars).collect(),
        }
    }
}

/// An operation on two values.
pub type Binary<T> = fn(T, T) -> T;

/// A scalar value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Number {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Number {
    pub fn int(self) -> i128 {
        let value = i128::from(self.bits);
        if value > self.scalar.max() { value - (1 << self.scalar.width()) } else { value }
    }

    pub fn float(self) -> f64 {
        let (half, single) = (f16::from_bits(self.bits as u16), f32::from_bits(self.bits as u32));
        self.scalar.by_width([half.into(), single.into(), f64::from_bits(self.bits)])
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Float(_) => write!(formatter, "{:e} ({:#x})", self.float(), self.bits),
            _ => write!(formatter, "{}", self.int()),
        }
    }
}

/// What one scalar of a result may be.
#[derive(Debug, Clone, Copy)]
pub enum Expected {
    /// Vulkan leaves it undefined.
    Anything,
    /// The low bits of this.
    Bits(i128),
    /// A float within the larger of two errors, or the nearest float if both are zero.
    /// A denormal may be flushed, and zero may have either sign.
    Near { value: f64, ulps: f64, absolute: f64 },
}

pub fn ulps(value: f64, ulps: f64) -> Expected {
    Expected::Near { value, ulps, absolute: 0.0 }
}

pub fn within(value: f64, absolute: f64) -> Expected {
    Expected::Near { value, ulps: 0.0, absolute }
}

impl Expected {
    pub fn admits(self, actual: Number) -> bool {
        match self {
            Self::Anything => true,
            Self::Bits(bits) => actual == actual.scalar.wrap(bits),
            Self::Near { value, .. } if value.is_nan() => actual.float().is_nan(),
            Self::Near { value, ulps, absolute } => {
                let (scalar, actual) = (actual.scalar, actual.float());
                let error = absolute.max(ulps * scalar.ulp(value).min(f64::MAX));
                let flushed = actual == 0.0 && value.abs() - error < scalar.least_normal();
                let [low, high] = [-error, error].map(|by| scalar.round(value + by).float());
                flushed || actual == value || (low..=high).contains(&actual)
            }
        }
    }
}

impl From<i128> for Expected {
    fn from(value: i128) -> Self {
        Self::Bits(value)
    }
}

impl From<bool> for Expected {
    fn from(value: bool) -> Self {
        Self::Bits(value.into())
    }
}

impl From<f64> for Expected {
    fn from(value: f64) -> Self {
        ulps(value, 0.0)
    }
}

impl From<Number> for Expected {
    fn from(value: Number) -> Self {
        Self::Bits(value.bits.into())
    }
}

impl<T: Into<Expected>> From<Option<T>> for Expected {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Anything, Into::into)
    }
}

/// The values that an operand takes.
#[derive(Debug, Clone, Copy)]
pub enum Domain {
    /// Every integer; every float but denormals.
    All,
    /// Floats around and below the least normal one.
    Tiny,
    /// A closed range.
    Range(f64, f64),
    OneOf(&'static [f64]),
}

/// The number of edge values of each domain.
pub const EDGES: usize = 16;

impl Domain {
    pub fn edge(self, scalar: Scalar, index: usize) -> Number {
        let Scalar::Float(_) = scalar else {
            let (min, max, half) = (scalar.min(), scalar.max(), 1 << (scalar.width() / 2));
            let edges: [i128; EDGES] = [
                0,
                1,
                -1,
                2,
                -2,
                3,
                7,
                min,
                min + 1,
                max,
                max - 1,
                max / 2,
                max / 2 + 1,
                max / 3,
                half,
                half - 1,
            ];
            return self.confine(scalar.wrap(edges[index]));
        };
        let (least, epsilon) = (scalar.least_normal(), scalar.epsilon());
        let edges: [f64; EDGES] = [
            0.0,
            -0.0,
            1.0,
            -1.0,
            0.5,
            -1.5,
            2.5,
            1.0 + epsilon,
            0.5 - epsilon / 4.0,
            1.0 / epsilon + 1.0,
            least,
            -least,
            scalar.greatest(),
            f64::INFINITY,
            f64::NEG_INFINITY,
            f64::NAN,
        ];
        let scale = if let Self::Tiny = self { least } else { 1.0 };
        self.confine(scalar.round(edges[index] * scale))
    }

    pub fn random(self, scalar: Scalar, rng: &mut fastrand::Rng) -> Number {
        let Scalar::Float(_) = scalar else {
            let shift = if rng.bool() { 0 } else { 64 - rng.u32(1..=scalar.width()) };
            return self.confine(scalar.wrap((rng.i64(..) >> shift).into()));
        };
        let any = scalar.wrap(rng.u64(..).into());
        let signed = rng.f64() * 2.0 - 1.0;
        match self {
            Self::All if rng.bool() && any.float().abs() >= scalar.least_normal() => any,
            Self::All => self.confine(scalar.round(signed * 100.0)),
            Self::Tiny => scalar.round(signed * 2.0 * scalar.least_normal()),
            Self::Range(low, high) => self.confine(scalar.round(low + rng.f64() * (high - low))),
            Self::OneOf(_) => self.confine(any),
        }
    }

    fn confine(self, number: Number) -> Number {
        let scalar = number.scalar;
        match (self, scalar) {
            (Self::OneOf(values), _) => {
                let value = values[number.bits as usize % values.len()];
                if let Scalar::Float(_) = scalar {
                    scalar.round(value)
                } else {
                    scalar.wrap(value as i128)
                }
            }
            (Self::Range(low, high), Scalar::Float(_)) => {
                let value = number.float();
                Self::All.confine(scalar.round(if value.is_nan() {
                    low
                } else {
                    value.clamp(low, high)
                }))
            }
            (Self::Range(low, high), _) => {
                scalar.wrap(low as i128 + number.int().rem_euclid((high - low) as i128 + 1))
            }
            (Self::All, Scalar::Float(_)) if number.float().abs() < scalar.least_normal() => {
                scalar.round(number.float() * 0.0)
            }
            _ => number,
        }
    }
}
