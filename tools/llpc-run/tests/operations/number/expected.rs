//! What a result may be.

use super::Number;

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

/// Whether a whole result is right.
pub fn admits_all(expected: &[Expected], actual: &[Number]) -> bool {
    assert_eq!(expected.len(), actual.len(), "a reference gives another number of scalars");
    expected.iter().zip(actual).all(|(expected, &actual)| expected.admits(actual))
}
