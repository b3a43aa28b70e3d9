//! What a script expects of its resources.

use super::lines::{self, Lines};
use super::{DataType, Number};
use std::ops::Range;

/// A check of a resource's contents.
#[derive(Debug, Clone)]
pub struct Expectation {
    /// The line of the script that states it.
    pub line: usize,
    /// An index into [`Script::resources`](super::Script::resources).
    pub resource: usize,
    /// What must hold.
    pub check: Check,
}

/// What must hold for a resource.
#[derive(Debug, Clone)]
pub enum Check {
    /// Consecutive values compare with these.
    Values {
        /// The byte at which the first value lies.
        offset: usize,
        /// How the values lie in memory.
        data_type: DataType,
        /// How each actual value must relate to its expected one.
        relation: Relation,
        /// The expected values.
        values: Vec<Number>,
    },
    /// Every texel of a rectangle has one colour.
    Colour {
        /// The rectangle's columns.
        x: Range<u32>,
        /// The rectangle's rows.
        y: Range<u32>,
        /// Red, green, blue and perhaps alpha.
        colour: Vec<Number>,
        /// What stands for 1.0 in the colour, unless the image has integers.
        unit: f64,
        /// How far each channel may be off, where 1.0 stands for 1.0.
        tolerances: Vec<Tolerance>,
    },
    /// It has the same bytes as another resource.
    SameAs(usize),
    /// Its root mean square difference from another resource is at most a limit.
    CloseTo(usize, f64),
    /// In each channel, the earth mover's distance from another image's histogram is at most a limit.
    HistogramCloseTo(usize, f64),
    /// All of several checks hold.
    All(Vec<Check>),
}

impl Check {
    /// Takes the rest of the line as expected values.
    pub(super) fn parse_values(
        lines: &mut Lines<'_>,
        offset: usize,
        data_type: DataType,
        relation: Relation,
    ) -> lines::Result<Self> {
        let scalar = data_type.scalar.as_expected();
        let values = lines.values(scalar)?.into_iter().map(|bits| scalar.decode(bits)).collect();
        Ok(Self::Values { offset, data_type, relation, values })
    }
}

/// How an actual value must relate to an expected one.
#[derive(Debug, Clone, PartialEq)]
pub enum Relation {
    /// Equal, within one tolerance, or one for each component, if there are any.
    Equal(Vec<Tolerance>),
    /// Different.
    NotEqual,
    /// Less.
    Less,
    /// Less or equal.
    LessOrEqual,
    /// Greater.
    Greater,
    /// Greater or equal.
    GreaterOrEqual,
}

/// How far a value may be from the expected one.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Tolerance {
    /// By this much.
    Absolute(f64),
    /// By this percentage of the expected value.
    Percent(f64),
}

impl std::str::FromStr for Tolerance {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_suffix('%') {
            Some(percentage) => percentage.parse().map(Self::Percent),
            None => text.parse().map(Self::Absolute),
        }
    }
}

impl Tolerance {
    /// Whether `actual` is close enough. Any NaN matches any other.
    pub fn admits(self, actual: Number, expected: Number) -> bool {
        let distance = match (actual, expected) {
            (Number::Integer(actual), Number::Integer(expected)) => {
                actual.abs_diff(expected) as f64
            }
            _ => (actual.as_f64() - expected.as_f64()).abs(),
        };
        let limit = match self {
            Self::Absolute(limit) => limit,
            Self::Percent(percentage) => percentage / 100.0 * expected.as_f64().abs(),
        };
        actual == expected
            || (distance.is_finite() && distance <= limit)
            || (actual.as_f64().is_nan() && expected.as_f64().is_nan())
    }
}
