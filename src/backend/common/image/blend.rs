//! Linear interpolation that never leaves the range of the texels that have weight.

use super::expression::Expr;
use super::format::Texel;

/// The greatest fraction. With it, rounding cannot carry a result past the second texel.
pub const NEARLY_ONE: f64 = 1.0 - f32::EPSILON as f64 / 2.0;

/// Gives equal texels exactly, but is right only if the result is finite.
fn quickly<'a>(first: Expr<'a>, second: Expr<'a>, fraction: Expr<'a>) -> Expr<'a> {
    if first.value == second.value { first } else { (second - first).mul_add(fraction, first) }
}

/// The same where that is finite, and right for infinities and beside the greatest float too.
pub fn carefully<'a>(first: Expr<'a>, second: Expr<'a>, fraction: Expr<'a>) -> Expr<'a> {
    let quick = quickly(first, second, fraction);
    let weighted = second.mul_add(fraction, first * (fraction.like(1.0) - fraction));
    quick.is_finite().select(quick, fraction.greater(0.0).select(weighted, first))
}

/// Interpolates between the corners of a box, whose index has a bit for each axis.
///
/// Texels that `may_be_huge` are interpolated again if one of the `wanted` channels is not finite.
pub fn corners<'a>(
    texels: &[Texel<'a>],
    fractions: &[Expr<'a>],
    may_be_huge: Expr<'a>,
    wanted: [bool; 4],
) -> Texel<'a> {
    let all = |between: fn(Expr<'a>, Expr<'a>, Expr<'a>) -> Expr<'a>| {
        std::array::from_fn(|channel| {
            let corners: Vec<_> = texels.iter().map(|texel| texel[channel]).collect();
            let halve = |corners: Vec<_>, &fraction| {
                corners.chunks(2).map(|pair| between(pair[0], pair[1], fraction)).collect()
            };
            match corners[0].value.is_constant() {
                true => corners[0],
                false => fractions.iter().fold(corners, halve)[0],
            }
        })
    };
    let quick: Texel<'a> = all(quickly);
    let checked = (0..4).filter(|&channel| wanted[channel] && !quick[channel].value.is_constant());
    let Some(sum) = checked.map(|channel| quick[channel]).reduce(|sum, next| sum + next) else {
        return quick;
    };
    (!may_be_huge | sum.is_finite().all()).usually(|| quick, || all(carefully))
}
