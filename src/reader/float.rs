//! Float arithmetic on scalars and vectors.

use super::rounding::Floats;
use super::{Data, Instruction, Translator, Ty};
use crate::Result;
use crate::error::ensure;
use crate::ir::Value;
use spirv::Op;

impl<'a> Translator<'a> {
    pub(super) fn float_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let b = self.b;
        let binary = |build: fn(Floats<'a>, Value<'a>, Value<'a>) -> Value<'a>| {
            self.alike(inst, Self::float).map(|[x, y]| build(self.floats(inst), x, y))
        };
        let value = match inst.op {
            Op::FNegate => b.fneg(self.float(inst.word(0)?)?),
            Op::FAdd => binary(Floats::add)?,
            Op::FSub => binary(Floats::sub)?,
            Op::FMul => binary(Floats::mul)?,
            Op::FDiv => binary(Floats::div)?,
            Op::FRem => binary(|f, x, y| remainder(f, x, y, "trunc"))?,
            Op::FMod => binary(|f, x, y| remainder(f, x, y, "floor"))?,
            Op::Dot => binary(Floats::dot)?,
            Op::FmaKHR => b.math("fma", &self.alike::<3>(inst, Self::float)?),
            Op::VectorTimesScalar => {
                let (vector, scalar) = (self.float(inst.word(0)?)?, self.float(inst.word(1)?)?);
                ensure!(
                    vector.ty().scalar() == scalar.ty(),
                    "the scalar is not of the component type"
                );
                let f = self.floats(inst);
                f.mul(vector, f.spread(scalar, vector))
            }
            _ => return Ok(None),
        };
        Ok(Some(match ty.small_float() {
            Some(_) => self.convert_to_float(inst, value, ty)?.into(),
            None => self.flush(value).into(),
        }))
    }
}

/// The division is exact, because an approximate one would give `y` for some multiples of `y`.
fn remainder<'a>(f: Floats<'a>, x: Value<'a>, y: Value<'a>, round: &str) -> Value<'a> {
    f.sub(x, f.mul(y, f.b.math(round, &[f.b.fdiv(x, y)])))
}
