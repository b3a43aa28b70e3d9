//! Checks a script's expectations. A failure names the buffer, the index and both values.

use crate::script::{
    Check, DataType, Expectation, Number, Relation, Resource, Scalar, Texels, Tolerance,
};
use anyhow::{Context, Result, bail, ensure};
use std::cmp::Ordering;
use std::ops::Range;

/// Amber's tolerance where a script states none. Integers must be equal.
const FLOAT_TOLERANCE: Tolerance = Tolerance::Percent(1e-6);

/// Amber's tolerance for a colour from 0 to 1: just over half a step of eight bits.
const COLOUR_TOLERANCE: f64 = 0.002;

/// Checks one expectation against the script's resources.
///
/// Amber takes `TOLERANCE 1` on a colour as the whole range, where scripts mean one step of 255. What
/// passes only for that reason fails if `is_strict`, and otherwise gives a warning.
pub fn check(
    expectation: &Expectation,
    resources: &[Resource],
    is_strict: bool,
) -> Result<Option<String>> {
    let Expectation { line, resource, check } = expectation;
    let attempt = |check| {
        verify(check, &resources[*resource], resources).with_context(|| format!("line {line}"))
    };
    let strict = in_steps(check, &resources[*resource]);
    match attempt(strict.as_ref().unwrap_or(check)) {
        Err(error) if strict.is_some() && !is_strict => attempt(check).map(|()| {
            Some(format!("{error:#}; in Amber, a TOLERANCE of 1 or more admits any colour"))
        }),
        outcome => outcome.map(|()| None),
    }
}

/// A check of colours with its tolerances of 1 or more taken as steps, if it has any.
fn in_steps(check: &Check, resource: &Resource) -> Option<Check> {
    let Check::Colour { .. } = check else { return None };
    let (mut strict, mut differs) = (check.clone(), false);
    if let Check::Colour { unit, tolerances, .. } = &mut strict {
        let scale = Texels::of(resource.data_type.format)?.scale(*unit);
        for tolerance in tolerances {
            if let Tolerance::Absolute(limit @ 1.0..) = tolerance {
                (*limit, differs) = (*limit / scale, scale != 1.0);
            }
        }
    }
    differs.then_some(strict)
}

fn verify(check: &Check, resource: &Resource, resources: &[Resource]) -> Result<()> {
    match check {
        Check::Values { offset, data_type, relation, values } => {
            let offsets = (0..).map(|index| offset + data_type.offset(index));
            compare(resource, *data_type, relation, offsets.zip(values.iter().copied()))
        }
        Check::SameAs(other) => same_bytes(resource, &resources[*other]),
        Check::CloseTo(other, limit) => close(resource, &resources[*other], *limit),
        Check::HistogramCloseTo(other, limit) => histograms(resource, &resources[*other], *limit),
        Check::Colour { x, y, colour, unit, tolerances } => {
            rectangle(resource, [x, y], colour, *unit, tolerances)
        }
        Check::All(checks) => checks.iter().try_for_each(|one| verify(one, resource, resources)),
    }
}

/// Checks that the values of `resource` relate to those `expected` at each offset.
pub fn compare(
    resource: &Resource,
    data_type: DataType,
    relation: &Relation,
    expected: impl Iterator<Item = (usize, Number)>,
) -> Result<()> {
    let Resource { name, bytes, .. } = resource;
    let (mut first, mut wrong, mut total) = (None, 0, 0);
    for (offset, expected) in expected {
        let Some(actual) = data_type.scalar.read(bytes, offset) else {
            bail!("byte {offset} is past the end of `{name}`, which has {}", bytes.len());
        };
        if !holds(relation, total % data_type.rows, actual, expected) {
            first.get_or_insert((offset, expected, actual));
            wrong += 1;
        }
        total += 1;
    }
    let Some((offset, expected, actual)) = first else { return Ok(()) };
    let (index, relation) = (offset / data_type.scalar.size(), describe(relation));
    bail!(
        "{name}[{index}] (byte {offset}): expected {relation}{expected}, actual {actual} \
         ({wrong} of {total} values differ)"
    )
}

fn holds(relation: &Relation, component: usize, actual: Number, expected: Number) -> bool {
    let order = match (actual, expected) {
        (Number::Integer(actual), Number::Integer(expected)) => Some(actual.cmp(&expected)),
        _ => actual.as_f64().partial_cmp(&expected.as_f64()),
    };
    match relation {
        Relation::Equal(tolerances) => {
            match (tolerances.get(component).or(tolerances.last()), actual) {
                (Some(tolerance), _) => tolerance.admits(actual, expected),
                (None, Number::Float(_)) => FLOAT_TOLERANCE.admits(actual, expected),
                (None, Number::Integer(_)) => actual == expected,
            }
        }
        Relation::NotEqual => order != Some(Ordering::Equal),
        Relation::Less => order.is_some_and(Ordering::is_lt),
        Relation::LessOrEqual => order.is_some_and(Ordering::is_le),
        Relation::Greater => order.is_some_and(Ordering::is_gt),
        Relation::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
    }
}

fn describe(relation: &Relation) -> &'static str {
    match relation {
        Relation::Equal(_) => "",
        Relation::NotEqual => "anything but ",
        Relation::Less => "less than ",
        Relation::LessOrEqual => "at most ",
        Relation::Greater => "more than ",
        Relation::GreaterOrEqual => "at least ",
    }
}

fn same_bytes(resource: &Resource, other: &Resource) -> Result<()> {
    if resource.bytes == other.bytes {
        return Ok(());
    }
    let exact = Relation::Equal(vec![Tolerance::Absolute(0.0)]);
    // Equal values may differ in their bits, or in the padding between them.
    for data_type in [resource.data_type, DataType::new(Scalar::Unsigned(1), 1, 1)] {
        compare(resource, data_type, &exact, data_type.read(&other.bytes))?;
    }
    Ok(())
}

fn close(resource: &Resource, other: &Resource, limit: f64) -> Result<()> {
    let pairs = resource.data_type.read(&resource.bytes).zip(other.data_type.read(&other.bytes));
    let squares: Vec<_> = pairs.map(|((_, a), (_, b))| (a.as_f64() - b.as_f64()).powi(2)).collect();
    let error = (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt();
    let (name, other) = (&resource.name, &other.name);
    ensure!(
        error <= limit,
        "`{name}` against `{other}`: expected a root mean square error of at most {limit}, \
         actual {error:.6}"
    );
    Ok(())
}

/// The earth mover's distance, as a fraction of the farthest that all texels could move.
fn histograms(resource: &Resource, other: &Resource, limit: f64) -> Result<()> {
    let (name, channels) = (&resource.name, resource.data_type.size());
    let is_bytes = |it: &Resource| it.data_type.scalar == Scalar::Unsigned(1);
    ensure!(is_bytes(resource) && is_bytes(other), "histograms need channels of eight bits");
    for channel in 0..channels {
        let mut excess = [0_i64; 256];
        for (left, right) in resource.bytes.iter().zip(&other.bytes).skip(channel).step_by(channels)
        {
            excess[usize::from(*left)] += 1;
            excess[usize::from(*right)] -= 1;
        }
        let carried = excess.iter().scan(0, |carried, more| {
            *carried += more;
            Some(carried.abs())
        });
        let distance = carried.sum::<i64>() as f64 / (256 * resource.bytes.len() / channels) as f64;
        ensure!(
            distance <= limit,
            "`{name}` against `{}`: expected histograms at most {limit} apart, actual {distance:.6}",
            other.name
        );
    }
    Ok(())
}

fn rectangle(
    resource: &Resource,
    [columns, rows]: [&Range<u32>; 2],
    colour: &[Number],
    unit: f64,
    tolerances: &[Tolerance],
) -> Result<()> {
    let Resource { name, data_type, bytes, image } = resource;
    let shape = image.filter(|shape| shape.samples == 1);
    let extent = shape.with_context(|| format!("`{name}` is not an image of one sample"))?.extent;
    ensure!(columns.end <= extent.width && rows.end <= extent.height, "`{name}` is too small");
    let texels =
        Texels::of(data_type.format).with_context(|| format!("`{name}` has no colours"))?;
    let scale = texels.scale(unit);
    let usual = Tolerance::Absolute(COLOUR_TOLERANCE);
    // Rounding in the scaling must not tip a value that lies just at its tolerance.
    let scaled = |value: f64| if scale == 1.0 { value } else { ((value * scale) as f32).into() };
    let mut last_good: &[u8] = &[];
    for (y, x) in rows.clone().flat_map(|y| columns.clone().map(move |x| (y, x))) {
        let texel = &bytes[(y as usize * extent.width as usize + x as usize) * texels.size..]
            [..texels.size];
        if std::mem::replace(&mut last_good, texel) == texel {
            continue;
        }
        for (channel, actual) in texels.decode(texel) {
            let Some(&expected) = colour.get(channel) else { continue };
            let actual = Number::Float(scaled(actual));
            let tolerance = match *tolerances.get(channel).or(tolerances.last()).unwrap_or(&usual) {
                Tolerance::Absolute(limit) => Tolerance::Absolute(scaled(limit)),
                percentage => percentage,
            };
            let letter = ['R', 'G', 'B', 'A'][channel];
            ensure!(
                tolerance.admits(actual, expected),
                "{name}[{x}, {y}].{letter}: expected {expected}, actual {actual}"
            );
        }
    }
    Ok(())
}
