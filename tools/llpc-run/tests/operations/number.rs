//! Types and their values.

mod domain;
mod expected;

pub use domain::{Domain, EDGES};
pub use expected::{Expected, admits_all, ulps, within};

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

    /// The value in one row of a table, which has a column of `rows` cells for each scalar.
    pub fn read_row(&self, cells: &[u64], row: usize, rows: usize) -> Vec<Number> {
        let scalars = self.scalars().into_iter().zip(cells.iter().skip(row).step_by(rows));
        scalars.map(|(scalar, &bits)| Number { scalar, bits }).collect()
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
