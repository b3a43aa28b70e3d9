//! The GLSL.std.450 instructions.

use super::convert::{float_to_int, reinterpret};
use super::elementary::{self, one};
use super::rounding::Floats;
use super::{Data, Instruction, Operand, Translator, Ty};
use crate::error::ensure;
use crate::ir::{FloatPredicate, Opcode, Value};
use crate::{Error, Result};
use spirv::GlslStd450Op as Glsl;
use std::f64::consts::PI;

impl<'a> Translator<'a> {
    /// Translates `op`. The operands of `inst` start after the set and the opcode.
    pub(super) fn glsl(&mut self, op: Glsl, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Data<'a>> {
        let value = match op {
            Glsl::MatrixInverse => return self.inverse(inst, ty),
            Glsl::Determinant => self.determinant(inst)?,
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                self.interpolate_at(op, inst)?
            }
            Glsl::Modf | Glsl::Frexp | Glsl::ModfStruct | Glsl::FrexpStruct => {
                return self.split_float(op, inst, ty);
            }
            _ => {
                let groups = [
                    Self::glsl_common,
                    Self::glsl_integer,
                    Self::glsl_elementary,
                    Self::glsl_geometry,
                    Self::glsl_packing,
                ];
                let found = groups.iter().find_map(|group| group(self, op, inst).transpose());
                found.unwrap_or_else(|| Err(Error::unsupported(format!("GLSL.std.450 {op:?}"))))?
            }
        };
        Ok(match op {
            Glsl::FindILsb | Glsl::FindSMsb | Glsl::FindUMsb => {
                self.resize_int(value, ty, true)?.into()
            }
            Glsl::PackDouble2x32 => value.into(),
            _ => self.flush(value).into(),
        })
    }

    fn glsl_common(&self, op: Glsl, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        let (b, f) = (self.b, self.floats(inst));
        let x = || self.float(inst.word(0)?);
        let (two, three) =
            (|| self.alike::<2>(inst, Self::float), || self.alike::<3>(inst, Self::float));
        Ok(Some(match op {
            Glsl::Round | Glsl::RoundEven => b.math("roundeven", &[x()?]),
            Glsl::Trunc => b.math("trunc", &[x()?]),
            Glsl::Floor => b.math("floor", &[x()?]),
            Glsl::Ceil => b.math("ceil", &[x()?]),
            Glsl::Fract => x().map(|x| f.sub(x, b.math("floor", &[x])))?,
            Glsl::FAbs => f.abs(x()?),
            Glsl::FSign => x().map(|x| {
                let zero = x.ty().zero();
                f.copy_sign(b.select(b.fcmp(FloatPredicate::ONE, x, zero), one(x), zero), x)
            })?,
            Glsl::Radians => f.scale(x()?, PI / 180.0),
            Glsl::Degrees => f.scale(x()?, 180.0 / PI),
            Glsl::Sqrt => f.sqrt(x()?),
            Glsl::InverseSqrt => f.inverse_sqrt(x()?),
            Glsl::NMin => two().map(|[x, y]| f.min(x, y))?,
            Glsl::NMax => two().map(|[x, y]| f.max(x, y))?,
            Glsl::NClamp => three().map(|[x, low, high]| f.clamp(x, low, high))?,
            Glsl::FMin => two().map(|[x, y]| f.ignoring_nans().min(x, y))?,
            Glsl::FMax => two().map(|[x, y]| f.ignoring_nans().max(x, y))?,
            Glsl::FClamp => three().map(|[x, low, high]| f.ignoring_nans().clamp(x, low, high))?,
            Glsl::Fma => three().map(|[x, y, z]| f.mul_add(x, y, z))?,
            Glsl::FMix => {
                three().map(|[x, y, a]| f.add(f.mul(x, f.sub(one(a), a)), f.mul(y, a)))?
            }
            Glsl::Step => {
                two().map(|[edge, x]| b.select(f.less(x, edge), x.ty().zero(), one(x)))?
            }
            Glsl::SmoothStep => three().map(|[low, high, x]| {
                let t = f.clamp(f.div(f.sub(x, low), f.sub(high, low)), x.ty().zero(), one(x));
                f.mul(f.mul(t, t), f.sub(x.ty().float(3.0), f.scale(t, 2.0)))
            })?,
            Glsl::Ldexp => {
                let (x, exponent) = (x()?, self.int(inst.word(1)?)?);
                ensure!(x.ty().lanes() == exponent.ty().lanes(), "the operands' lengths differ");
                f.ldexp(x, exponent)
            }
            _ => return Ok(None),
        }))
    }

    fn glsl_integer(&self, op: Glsl, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        let (b, no_poison) = (self.b, self.b.flag(false));
        let x = || self.int(inst.word(0)?);
        let pick = |name| self.alike::<2>(inst, Self::int).map(|operands| b.math(name, &operands));
        let clamp =
            |max, min, [x, low, high]: [Value<'a>; 3]| b.math(min, &[b.math(max, &[x, low]), high]);
        let last_bit = |x: Value<'a>| u64::from(x.ty().scalar().bits() - 1);
        let highest =
            |x: Value<'a>| b.sub(x.ty().int(last_bit(x)), b.math("ctlz", &[x, no_poison]));
        Ok(Some(match op {
            Glsl::SAbs => b.math("abs", &[x()?, no_poison]),
            Glsl::SSign => x().map(|x| clamp("smax", "smin", [x, x.ty().ones(), x.ty().int(1)]))?,
            Glsl::UMin => pick("umin")?,
            Glsl::SMin => pick("smin")?,
            Glsl::UMax => pick("umax")?,
            Glsl::SMax => pick("smax")?,
            Glsl::UClamp => clamp("umax", "umin", self.alike(inst, Self::int)?),
            Glsl::SClamp => clamp("smax", "smin", self.alike(inst, Self::int)?),
            Glsl::FindILsb => x().map(|x| {
                b.select(b.is_nonzero(x), b.math("cttz", &[x, no_poison]), x.ty().ones())
            })?,
            Glsl::FindUMsb => highest(x()?),
            Glsl::FindSMsb => {
                x().map(|x| highest(b.xor(x, b.with_constant(Opcode::AShr, x, last_bit(x)))))?
            }
            _ => return Ok(None),
        }))
    }

    fn glsl_elementary(&self, op: Glsl, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        let f = self.floats(inst);
        Ok(Some(match (op, elementary::unary(op)) {
            (_, Some(compute)) => f.in_single(self.alike(inst, Self::float)?, |[x]| compute(f, x)),
            (Glsl::Pow, _) => f.in_single(self.alike(inst, Self::float)?, |[x, y]| f.pow(x, y)),
            (Glsl::Atan2, _) => f.in_single(self.alike(inst, Self::float)?, |[y, x]| f.atan2(y, x)),
            _ => return Ok(None),
        }))
    }

    fn glsl_geometry(&self, op: Glsl, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        let (b, f) = (self.b, self.floats(inst));
        let (x, two) = (|| self.float(inst.word(0)?), || self.alike::<2>(inst, Self::float));
        let length = |x: Value<'a>| match x.ty().scalar() {
            _ if !x.ty().is_vector() => f.abs(x),
            // The squares of halves leave their range too soon.
            half if half.bits() == 16 => {
                let wide = b.resize_float(x, x.ty().with_scalar(b.f32()));
                f.convert(f.sqrt(f.dot(wide, wide)), half, None)
            }
            _ => f.sqrt(f.dot(x, x)),
        };
        let times = |vector, scalar| f.mul(vector, f.spread(scalar, vector));
        Ok(Some(match op {
            Glsl::Length => length(x()?),
            Glsl::Distance => two().map(|[x, y]| length(f.sub(x, y)))?,
            Glsl::Normalize => x().map(|x| times(x, f.inverse_sqrt(f.dot(x, x))))?,
            Glsl::Cross => {
                let [x, y] = two()?;
                ensure!(x.ty().lanes() == 3, "the operands do not have three components");
                let term = |x, y| f.mul(b.swizzle(x, [1, 2, 0]), b.swizzle(y, [2, 0, 1]));
                f.sub(term(x, y), term(y, x))
            }
            Glsl::FaceForward => {
                let [normal, incident, reference] = self.alike(inst, Self::float)?;
                let facing = f.dot(reference, incident);
                b.select(f.less(facing, facing.ty().zero()), normal, b.fneg(normal))
            }
            Glsl::Reflect => two().map(|[incident, normal]| {
                f.sub(incident, times(normal, f.scale(f.dot(normal, incident), 2.0)))
            })?,
            Glsl::Refract => {
                let ([incident, normal], eta) = (two()?, self.float(inst.word(2)?)?);
                ensure!(!eta.ty().is_vector(), "the ratio of indices is not a scalar");
                let (eta, cosine) =
                    (f.convert(eta, normal.ty().scalar(), None), f.dot(normal, incident));
                let k =
                    f.sub(one(eta), f.mul(f.mul(eta, eta), f.sub(one(eta), f.mul(cosine, cosine))));
                let bent = f
                    .sub(times(incident, eta), times(normal, f.add(f.mul(eta, cosine), f.sqrt(k))));
                b.select(f.less(k, k.ty().zero()), bent.ty().zero(), bent)
            }
            _ => return Ok(None),
        }))
    }

    fn glsl_packing(&self, op: Glsl, inst: Instruction<'a>) -> Result<Option<Value<'a>>> {
        let (b, f) = (self.b, self.floats(inst));
        let operand = |ty| self.typed(inst.word(0)?, ty);
        let pack =
            |lanes, signed| operand(b.f32().vector(lanes)).map(|x| f.pack_normalized(x, signed));
        let unpack =
            |lanes, signed| operand(b.i32()).map(|x| f.unpack_normalized(x, lanes, signed));
        let (halves, words) = (b.f16().vector(2), b.i32().vector(2));
        Ok(Some(match op {
            Glsl::PackSnorm4x8 => pack(4, true)?,
            Glsl::PackUnorm4x8 => pack(4, false)?,
            Glsl::PackSnorm2x16 => pack(2, true)?,
            Glsl::PackUnorm2x16 => pack(2, false)?,
            Glsl::UnpackSnorm4x8 => unpack(4, true)?,
            Glsl::UnpackUnorm4x8 => unpack(4, false)?,
            Glsl::UnpackSnorm2x16 => unpack(2, true)?,
            Glsl::UnpackUnorm2x16 => unpack(2, false)?,
            Glsl::PackHalf2x16 => reinterpret(
                b,
                self.flush(f.convert(operand(b.f32().vector(2))?, halves, None)),
                b.i32(),
            ),
            Glsl::UnpackHalf2x16 => {
                let halves = reinterpret(b, operand(b.i32())?, halves);
                let flushes = self.reflection.float_controls[1].denormals
                    == Some(crate::model::Denormals::FlushToZero);
                let halves = if flushes {
                    super::rounding::zero_below(b, halves, 1 << 10)
                } else {
                    self.flush(halves)
                };
                b.resize_float(halves, b.f32().vector(2))
            }
            Glsl::PackDouble2x32 => reinterpret(b, operand(words)?, b.f64()),
            Glsl::UnpackDouble2x32 => reinterpret(b, operand(b.f64())?, words),
            _ => return Ok(None),
        }))
    }

    /// `Modf` and `Frexp`, whose second result is a member or goes through a pointer.
    fn split_float(&mut self, op: Glsl, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Data<'a>> {
        let (b, f, x) = (self.b, self.floats(inst), self.float(inst.word(0)?)?);
        let pointer = matches!(op, Glsl::Modf | Glsl::Frexp)
            .then(|| self.pointer(inst.word(1)?))
            .transpose()?;
        let second_type = pointer.map_or_else(|| ty.part(1), |pointer| Ok(pointer.pointee))?;
        let [first, second] = if matches!(op, Glsl::Modf | Glsl::ModfStruct) {
            let whole = b.math("trunc", &[x]);
            let fraction =
                b.select(b.fcmp(FloatPredicate::OEQ, x, whole), x.ty().zero(), b.fsub(x, whole));
            [f.copy_sign(fraction, x), whole]
        } else {
            let [significand, exponent] = f.frexp(x);
            [significand, self.resize_int(exponent, second_type, true)?]
        };
        let Some(pointer) = pointer else { return self.aggregate(ty, &[first, second]) };
        self.store(&pointer, Operand::new(second_type, second.into())?)?;
        Ok(first.into())
    }
}

/// The integer that stands for 1 in a normalized field, when `lanes` of them fill a word.
fn normalized_unit(lanes: u32, signed: bool) -> f64 {
    f64::from((1 << (32 / lanes - u32::from(signed))) - 1)
}

impl<'a> Floats<'a> {
    fn clamp(self, x: Value<'a>, low: Value<'a>, high: Value<'a>) -> Value<'a> {
        self.min(self.max(x, low), high)
    }

    fn pack_normalized(self, x: Value<'a>, signed: bool) -> Value<'a> {
        let (b, ty) = (self.b, x.ty());
        let clamped = self.clamp(x, ty.float(if signed { -1.0 } else { 0.0 }), one(x));
        let rounded =
            b.math("roundeven", &[self.scale(clamped, normalized_unit(ty.lanes(), signed))]);
        let fields =
            b.trunc(float_to_int(b, rounded, ty.as_int(), true), ty.with_int(32 / ty.lanes()));
        b.bitcast(fields, b.i32())
    }

    fn unpack_normalized(self, word: Value<'a>, lanes: u32, signed: bool) -> Value<'a> {
        let (b, ty) = (self.b, self.b.f32().vector(lanes));
        let fields = reinterpret(b, word, ty.with_int(32 / lanes));
        let value = b.fdiv(
            self.convert_int(fields, signed, ty, None),
            ty.float(normalized_unit(lanes, signed)),
        );
        if signed { b.math("maxnum", &[value, ty.float(-1.0)]) } else { value }
    }
}
