//! Float arithmetic, where every device must give the same bits.
//!
//! Modules ask for rounding to nearest and forbid contraction. Results that overflow or are denormal
//! count as undefined. Vulkan also leaves open the sign of a zero that arithmetic gives: minus zero
//! stands for such a zero here, and its bits must not be looked at.

use super::{Result, Value, defined_if};
use crate::fuzz::program::{Operation, Type};
use spirv::{GlslStd450Op as Extended, Op};

/// Halves hold every multiple of a quarter up to this.
const EXACT_QUARTERS: f64 = 512.0;

/// Whether a component's bits are the same on every device.
pub fn has_known_bits(ty: Type, bits: u64) -> bool {
    !ty.is_float() || bits != ty.encode(-0.0)
}

/// A double holds enough bits that rounding a narrower sum or product twice does no harm.
fn rounded(ty: Type, value: f64) -> Result<u64> {
    if value == 0.0 {
        return Ok(ty.encode(-0.0));
    }
    let (bits, least) = (ty.encode(value), if ty.bits() == 16 { 0.5_f64.powi(14) } else { 1e-30 });
    defined_if(value.abs() >= least && ty.decode(bits).is_finite()).map(|()| bits)
}

/// One component of an instruction that takes or gives floats.
pub fn evaluate(operation: Operation, from: Type, to: Type, inputs: [u64; 3]) -> Result<u64> {
    use Operation::{Core, Extended as Glsl};
    match operation {
        Core(Op::Bitcast) if to.is_float() => return rounded(to, to.decode(inputs[0])),
        Core(Op::Bitcast) => {
            return defined_if(has_known_bits(from, inputs[0])).map(|()| inputs[0]);
        }
        Core(Op::ConvertUToF | Op::ConvertSToF) => {
            let is_signed = matches!(operation, Core(Op::ConvertSToF));
            let whole = if is_signed { from.signed(inputs[0]) as f64 } else { inputs[0] as f64 };
            defined_if(whole.abs() < f64::from(1 << 24))?;
            return if whole == 0.0 { Ok(0) } else { rounded(to, whole) };
        }
        _ => {}
    }
    let [x, y, z] = inputs.map(|bits| from.decode(bits));
    let value = match operation {
        Core(Op::FOrdEqual) => return Ok((x == y).into()),
        Core(Op::FUnordNotEqual) => return Ok((x != y).into()),
        Core(Op::FOrdLessThan) => return Ok((x < y).into()),
        Core(Op::FUnordGreaterThanEqual) => return Ok((x >= y).into()),
        Core(Op::ConvertFToS) => {
            return defined_if(x.abs() < (to.ones() / 2) as f64).map(|()| x as i64 as u64);
        }
        Glsl(Extended::Step) => return Ok(to.encode(if y < x { 0.0 } else { 1.0 })),
        Core(Op::FAdd) => x + y,
        Core(Op::FSub) => x - y,
        Core(Op::FMul) => x * y,
        Core(Op::FNegate) => -x,
        Core(Op::FConvert) => x,
        Glsl(Extended::FMin) => x.min(y),
        Glsl(Extended::FMax) => x.max(y),
        Glsl(Extended::FClamp) => defined_if(y <= z).map(|()| x.clamp(y, z))?,
        Glsl(Extended::FAbs) => x.abs(),
        Glsl(Extended::FSign) if x == 0.0 => x,
        Glsl(Extended::FSign) => x.signum(),
        Glsl(Extended::Floor) => x.floor(),
        Glsl(Extended::Ceil) => x.ceil(),
        Glsl(Extended::Trunc) => x.trunc(),
        Glsl(Extended::RoundEven) => x.round_ties_even(),
        _ => unreachable!("{operation:?} is never generated"),
    };
    rounded(to, value)
}

/// The sum of the first `count` products. Its order is open, so no partial sum may need rounding.
pub fn dot(ty: Type, left: Value, right: Value, count: usize) -> Result<u64> {
    let products = (0..count).map(|at| ty.decode(left[at]) * ty.decode(right[at]));
    defined_if(products.clone().all(|product| (4.0 * product).fract() == 0.0))?;
    defined_if(products.clone().map(f64::abs).sum::<f64>() <= EXACT_QUARTERS)?;
    rounded(ty, products.sum())
}
