//! Conversions and bit casts.

use super::integer::ints_like;
use super::rounding::zero_below;
use super::{Data, Flags, Instruction, Kind, Operand, Translator, Ty};
use crate::Result;
use crate::error::ensure;
use crate::ir::{Builder, MOST_COMPONENTS, Opcode, Type, Value};
use spirv::{FPRoundingMode, Op};

impl<'a> Translator<'a> {
    pub(super) fn conversion_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let b = self.b;
        let (int, float) = (|| self.int(inst.word(0)?), || self.float(inst.word(0)?));
        let value = match inst.op {
            Op::UConvert | Op::SConvert => self.resize_int(int()?, ty, inst.op == Op::SConvert)?,
            Op::ConvertFToU | Op::ConvertFToS => {
                let value = float()?;
                float_to_int(b, value, ints_like(value, ty)?, inst.op == Op::ConvertFToS)
            }
            Op::ConvertUToF | Op::ConvertSToF => self.convert_to_float(inst, int()?, ty)?,
            Op::FConvert => self.convert_to_float(inst, float()?, ty)?,
            Op::QuantizeToF16 => quantize(b, float()?)?,
            Op::ConvertPtrToU => {
                self.resize_int(self.bits(self.operand(inst.word(0)?)?)?, ty, false)?
            }
            Op::ConvertUToPtr => {
                return self
                    .bitcast(b.resize(self.scalar_int(inst.word(0)?)?, b.i64(), false), ty)
                    .map(Some);
            }
            Op::Bitcast if matches!(ty.kind, Kind::Pointer(..)) && !ty.is_address() => {
                let pointer = self.operand(inst.word(0)?)?.expect(ty)?;
                return Ok(Some(self.join_fields(ty, &self.fields(pointer)?)?.data));
            }
            Op::Bitcast => {
                return self.bitcast(self.bits(self.operand(inst.word(0)?)?)?, ty).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(value.into()))
    }

    /// Integers or floats as floats of type `ty`, rounded as `inst` asks.
    pub(super) fn convert_to_float(
        &self,
        inst: Instruction<'a>,
        value: Value<'a>,
        ty: Ty<'a>,
    ) -> Result<Value<'a>> {
        let (f, signed) = (self.floats(inst), inst.op == Op::ConvertSToF);
        let decorations = self.index.decorations(inst.id);
        let mode = decorations.rounding.and_then(FPRoundingMode::from_u32);
        Ok(match ty.small_float() {
            Some(encoding) => {
                let mode = mode.unwrap_or(FPRoundingMode::RTE);
                let saturates = decorations.flags.contains(Flags::SATURATED);
                encoding.narrow(self.b, f.round_to_odd(value, signed), mode, saturates)
            }
            None if value.ty().scalar().is_float() => {
                self.flush(f.convert(value, floats_like(value, ty)?, mode))
            }
            None => f.convert_int(value, signed, floats_like(value, ty)?, mode),
        })
    }

    /// A number, or the address in a physical pointer.
    pub(super) fn bits(&self, operand: Operand<'a>) -> Result<Value<'a>> {
        let value =
            if operand.ty.is_address() { self.fields(operand)?[0] } else { operand.value()? };
        ensure!(!value.ty().scalar().is_bool(), "a boolean has no bits");
        Ok(value)
    }

    fn bitcast(&self, value: Value<'a>, ty: Ty<'a>) -> Result<Data<'a>> {
        let to = if ty.is_address() { self.b.i64() } else { ty.numeric()? };
        ensure!(to.bits() == value.ty().bits(), "the widths of the operand and the result differ");
        Ok(self.join_fields(ty, &[reinterpret(self.b, value, to)])?.data)
    }
}

fn floats_like<'a>(value: Value<'a>, ty: Ty<'a>) -> Result<Type<'a>> {
    let ty = ty.numeric()?;
    let fits = ty.lanes() == value.ty().lanes() && ty.scalar().is_float();
    ensure!(fits, "the result type is not a float for each component");
    Ok(ty)
}

/// A bit cast. LLVM's builder would leave one that regroups a constant's lanes as an expression.
pub fn reinterpret<'a>(b: &Builder<'a>, value: Value<'a>, to: Type<'a>) -> Value<'a> {
    let (from, count) = (value.ty().lanes(), to.lanes());
    if from != count && from.max(count) > MOST_COMPONENTS {
        return b.vector(&b.repack(&b.lanes(value), to.scalar(), count));
    }
    let regroups = value.is_constant() && value.ty().lanes() != to.lanes();
    let lanes = regroups
        .then(|| b.lanes(value).into_iter().map(Value::as_bits).collect::<Option<Vec<_>>>());
    let Some(Some(lanes)) = lanes else { return b.bitcast(value, to) };
    let size = value.ty().scalar().bytes() as usize;
    let bytes: Vec<u8> =
        lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(size)).collect();
    let number = |chunk: &[u8]| chunk.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low));
    let parts = bytes
        .chunks(to.scalar().bytes() as usize)
        .map(|chunk| to.scalar().with_bits(number(chunk)));
    b.vector(&parts.collect::<Vec<_>>())
}

/// Out of range, LLVM's conversion gives poison. This gives some number.
pub fn float_to_int<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    to: Type<'a>,
    signed: bool,
) -> Value<'a> {
    let result = b.cast(if signed { Opcode::FPToSI } else { Opcode::FPToUI }, value, to);
    if !result.is_constant() {
        return b.freeze(result);
    }
    let defined = |lane: Value<'a>| if lane.is_undefined() { lane.ty().zero() } else { lane };
    b.vector(&b.lanes(result).into_iter().map(defined).collect::<Vec<_>>())
}

fn quantize<'a>(b: &Builder<'a>, value: Value<'a>) -> Result<Value<'a>> {
    ensure!(value.ty().scalar() == b.f32(), "the operand is not of 32 bits");
    let half = b.resize_float(value, value.ty().with_scalar(b.f16()));
    let least_normal = half::f16::MIN_POSITIVE.to_f32().to_bits();
    Ok(zero_below(b, b.resize_float(half, value.ty()), least_normal.into()))
}
