//! Edge and random operands.

use super::{Number, Scalar};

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
