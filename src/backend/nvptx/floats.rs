//! Fixes how each float operation rounds, in the cheapest form that Vulkan allows.
//!
//! All later passes keep every bit of every result, so all kernels of a pipeline agree.
//!
//! Ordinary arithmetic always keeps denormals, which costs nothing. The special functions take
//! several more instructions to keep them, so they do only where the shader asks.

use crate::Result;
use crate::backend::common::{fuse, zeros};
use crate::ir::{Builder, Call, FastMath, FloatPredicate, Function, Opcode, Value};
use crate::model::Unit;

/// Leaves no fast-math flag that could change a result, and no call of a special function.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let may_flush = !unit.reflection.controls_of(32).needs_denormals();
    function.rewrite(|b, it| convert_lane(b, it).or_else(|| evaluate(b, it)));
    function.rewrite(|b, it| zeros::may_drop(unit, it).then(|| zeros::without(b, it))?);
    function.rewrite(|b, instruction| Floats { b, may_flush }.cheapen(instruction));
    fuse::products(function, true);
    fuse::drop_flags(function, |_| false);
    unit.follow_up = Some("function(early-cse,adce)");
    Ok(())
}

/// The assembler folds a special function of a constant, and not to the bits that the GPU gives.
/// Needs to come after the last optimisation.
pub fn hide_constants(unit: &mut Unit<'_>, kernel: Function<'_>) -> Result<()> {
    let b = Builder::new(kernel.module());
    let is_special = |name: &str| name.starts_with("nvvm.") && name.contains(".approx");
    for call in kernel.instructions() {
        if call.intrinsic().is_some_and(is_special) && call.operand(0).is_constant() {
            b.move_before(call);
            let zero = b.inline_assembly("mov.u32 $0, %dynamic_smem_size;", "=r", b.i32(), &[]);
            // Only tiled matrices have such memory.
            let zero = b.with_constant(Opcode::LShr, zero, if unit.has_tiles { 31 } else { 0 });
            call.set_operand(0, b.bitcast(b.or(zero, b.to_bits(call.operand(0))), b.f32()));
        }
    }
    Ok(())
}

/// A special function of a constant, such as a weight of an unrolled filter.
fn evaluate<'c>(b: &Builder<'c>, call: Value<'c>) -> Option<Value<'c>> {
    let function = match Call::of(call)? {
        Call::Exp2 => f64::exp2,
        Call::Log2 => f64::log2,
        Call::Sin => f64::sin,
        Call::Cos => f64::cos,
        Call::Rsqrt => |x: f64| x.sqrt().recip(),
        _ => return None,
    };
    let result = function(call.operand(0).as_f64()?) as f32;
    (result.is_normal() || result == 0.0).then(|| b.f32().float(result.into()))
}

/// The bytes or halves of a word count as one vector, but become floats one by one.
fn convert_lane<'c>(b: &Builder<'c>, lane: Value<'c>) -> Option<Value<'c>> {
    let all = (lane.is(Opcode::ExtractElement) && lane.ty() == b.f32()).then(|| lane.operand(0))?;
    let opcode = all.opcode().filter(|it| matches!(it, Opcode::UIToFP | Opcode::SIToFP))?;
    Some(b.cast(opcode, b.extract_element(all.operand(0), lane.operand(1)), lane.ty()))
}

struct Floats<'a, 'c> {
    b: &'a Builder<'c>,
    may_flush: bool,
}

impl<'c> Floats<'_, 'c> {
    /// PTX's `{function}.approx`.
    fn approximate(&self, function: &str, value: Value<'c>) -> Value<'c> {
        let name = format!("nvvm.{function}.approx{}", if self.may_flush { ".ftz" } else { "" });
        self.map(value, |lane| match function {
            "ex2" => self.b.math(&name, &[lane]),
            _ => self.b.call_intrinsic(&format!("{name}.f"), &[], &[lane]),
        })
    }

    fn cheapen(&self, instruction: Value<'c>) -> Option<Value<'c>> {
        let (b, ty) = (self.b, instruction.ty());
        let is_approximate = instruction.fast_math().contains(FastMath::APPROXIMATE);
        let operand = |index| instruction.operand(index);
        match Call::of(instruction) {
            Some(Call::Exp2) => return Some(self.approximate("ex2", operand(0))),
            Some(Call::Log2) => return Some(self.approximate("lg2", operand(0))),
            Some(call @ (Call::Sin | Call::Cos | Call::Rsqrt)) => {
                return Some(self.approximate(call.name(), operand(0)));
            }
            _ if !self.may_flush => return None,
            _ => {}
        }
        // Halves have no such instructions, and lose nothing on their way through floats.
        let is_single = ty.scalar() == b.f32();
        let is_open = is_single || (ty.scalar() == b.f16() && is_approximate);
        let single = |index| b.resize_float(operand(index), ty.with_scalar(b.f32()));
        let cheaper = match instruction.intrinsic() {
            _ if !is_open => return None,
            Some("sqrt") if is_approximate => self.approximate("sqrt", single(0)),
            _ if instruction.is(Opcode::FDiv) => {
                self.divide(instruction, [single(0), single(1)], is_approximate)
            }
            _ if !is_single => return None,
            Some("minnum") if clamps_to_unit(instruction) => {
                let saturate = |x| b.call_intrinsic("nvvm.saturate.f", &[], &[x]);
                self.map(operand(0).operand(0), saturate)
            }
            _ if instruction.is(Opcode::FMul) => {
                // LLVM made an approximate product from a division, and fusing only improves it.
                let flags = if is_approximate { FastMath::CONTRACT } else { FastMath::empty() };
                self.merge_scalings(instruction.with_fast_math(flags))?
            }
            _ => return None,
        };
        Some(b.resize_float(cheaper, ty))
    }

    /// `x * c * d` as one product, which rounds the same if `c` is a power of two.
    fn merge_scalings(&self, outer: Value<'c>) -> Option<Value<'c>> {
        let inner = Some(outer.operand(0)).filter(|inner| inner.is(Opcode::FMul))?;
        let (first, second) = (inner.operand(1).as_f64()?, outer.operand(1).as_f64()?);
        let is_power_of_two = first.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
        let flags = inner.fast_math() & outer.fast_math();
        let is_allowed =
            flags.contains(FastMath::CONTRACT) && ((first * second) as f32).is_normal();
        (is_power_of_two && is_allowed).then(|| {
            self.b.fmul(inner.operand(0), outer.ty().float(first * second)).with_fast_math(flags)
        })
    }

    fn map(&self, value: Value<'c>, action: impl Fn(Value<'c>) -> Value<'c>) -> Value<'c> {
        self.b.vector(&self.b.lanes(value).into_iter().map(action).collect::<Vec<_>>())
    }

    /// Lowering asks for an exact division where a whole quotient must come out whole, as in
    /// `mod`. One correction by the remainder gives that, without IEEE's slow path.
    fn divide(
        &self,
        division: Value<'c>,
        [dividend, divisor]: [Value<'c>; 2],
        is_approximate: bool,
    ) -> Value<'c> {
        let b = self.b;
        let is_root = divisor.intrinsic().is_some_and(|name| name.starts_with("nvvm.sqrt.approx"));
        let reciprocal = match divisor.is_constant() {
            true => b.fdiv(divisor.ty().float(1.0), divisor),
            false if is_approximate && is_root => self.approximate("rsqrt", divisor.operand(0)),
            false => self.approximate("rcp", divisor),
        };
        let estimate = b.fmul(dividend, reciprocal);
        if is_approximate {
            return estimate.with_fast_math(FastMath::CONTRACT);
        }
        let remainder = b.math("fma", &[b.fneg(estimate), divisor, dividend]);
        let corrected = b.math("fma", &[remainder, reciprocal, estimate]);
        let is_floored = division.users().iter().all(|user| user.intrinsic() == Some("floor"));
        let scales_integer = (dividend.is(Opcode::UIToFP) || dividend.is(Opcode::SIToFP))
            && divisor.as_f64().is_some_and(|it| (1.0..1e10).contains(&it));
        if scales_integer || (is_floored && divisor.is_constant()) {
            return corrected;
        }
        // Zeros keep their sign, and infinities do not become NaN.
        let is_off = b.fcmp(FloatPredicate::ONE, corrected, estimate);
        b.select(is_off, corrected, estimate)
    }
}

/// Whether a `minnum` is `min(max(x, 0), 1)`.
fn clamps_to_unit(minimum: Value<'_>) -> bool {
    let inner = minimum.operand(0);
    minimum.operand(1) == minimum.ty().float(1.0)
        && inner.intrinsic() == Some("maxnum")
        && inner.operand(1).is_zero()
}
