//! Converts small bit fields to floats, exactly, with no conversion instruction.

use crate::Result;
use crate::ir::{Builder, Function, Opcode, Type, Value};
use crate::model::Unit;

const FRACTION_BITS: u64 = 23;
const EXPONENT_BIAS: u64 = 127;

/// Needs to come after the last optimisation, which would not look past the assembly text.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    function.rewrite(scale_field);
    function.rewrite(|b, it| it.is_used().then(|| convert_field(b, it))?);
    unit.follow_up = Some("function(dce)");
    Ok(())
}

/// Some neighbouring bits of an integer.
#[derive(Clone, Copy)]
pub struct Field<'c> {
    pub source: Value<'c>,
    pub start: u64,
    pub bits: u64,
}

impl<'c> Field<'c> {
    /// The field that `value` equals, taken as unsigned.
    fn of(value: Value<'c>) -> Self {
        let whole = Self { source: value, start: 0, bits: value.ty().bits().into() };
        let part = |inner: Self, start: u64, bits: u64| {
            let bits = bits.min(inner.bits.saturating_sub(start));
            (bits != 0).then_some(Self { start: inner.start + start, bits, ..inner })
        };
        let inner = |opcode| {
            let (from, constant) = (value.operand(0), || value.operand(1).as_u64());
            let is_narrow = |value: Value<'c>| value.ty().is_int() && value.ty().bits() <= 32;
            match opcode {
                Opcode::ExtractElement
                    if from.is(Opcode::BitCast) && is_narrow(from.operand(0)) =>
                {
                    part(
                        Self::of(from.operand(0)),
                        constant()?.checked_mul(whole.bits)?,
                        whole.bits,
                    )
                }
                _ if !is_narrow(from) => None,
                Opcode::ZExt | Opcode::Trunc => part(Self::of(from), 0, whole.bits),
                Opcode::LShr => part(Self::of(from), constant()?, whole.bits),
                Opcode::And => {
                    let mask = constant().filter(|mask| (mask + 1).is_power_of_two())?;
                    part(Self::of(from), 0, mask.count_ones().into())
                }
                _ => None,
            }
        };
        let reads =
            [Opcode::ExtractElement, Opcode::ZExt, Opcode::Trunc, Opcode::LShr, Opcode::And];
        value.opcode().filter(|opcode| reads.contains(opcode)).and_then(inner).unwrap_or(whole)
    }
}

/// What a conversion to a float takes: a field, with `sign` as the value of its sign bit or else 0,
/// plus `offset`.
#[derive(Clone, Copy)]
pub struct SmallNumber<'c> {
    pub field: Field<'c>,
    pub sign: u64,
    pub offset: i64,
}

impl<'c> SmallNumber<'c> {
    pub fn of(conversion: Value<'c>) -> Option<Self> {
        let is_signed = conversion.is(Opcode::SIToFP);
        let mut number =
            (is_signed || conversion.is(Opcode::UIToFP)).then(|| conversion.operand(0))?;
        while is_signed && number.is(Opcode::SExt) {
            number = number.operand(0);
        }
        let width = u64::from(number.ty().bits());
        let (mut field, mut offset) = (Field::of(number), 0);
        if number.is(Opcode::Add) && is_signed && (2..=32).contains(&width) {
            let (inner, added) = (Field::of(number.operand(0)), number.operand(1).as_i64()?);
            let cannot_wrap =
                inner.bits + 2 <= width && added.unsigned_abs() < 1 << (width - 2).min(16);
            (field, offset) = cannot_wrap.then_some((inner, added))?;
        }
        let is_small = (2..=16).contains(&field.bits) && field.source.ty().bits() <= 32;
        let has_sign = is_signed && field.bits == width;
        is_small.then(|| Self { field, sign: u64::from(has_sign) << (field.bits - 1), offset })
    }

    /// `word & mask ^ flips`, as a `ty`. From two instructions, the assembler makes two.
    pub fn mask_and_flip(
        b: &Builder<'c>,
        word: Value<'c>,
        mask: u64,
        flips: u64,
        ty: Type<'c>,
    ) -> Value<'c> {
        let constraints = if ty.is_float() { "=f,r,n,n" } else { "=r,r,n,n" };
        let arguments = [word, b.u32(mask as u32), b.u32(flips as u32)];
        b.inline_assembly("lop3.b32 $0, $1, $2, $3, 0x6a;", constraints, ty, &arguments)
    }
}

/// Quantized weights and texels are small fields. Under an exponent that gives its lowest bit the
/// value 1, a field is a float already, but for a constant. That takes one logical operation and an
/// addition, where shifting, masking, offsetting and converting all wait for the slower integer units.
fn convert_field<'c>(b: &Builder<'c>, conversion: Value<'c>) -> Option<Value<'c>> {
    let (float, excess) = with_excess(b, number_in(conversion)?)?;
    Some(b.fadd(float, b.f32().float(-excess as f64)))
}

/// An excess that is a power of two scales exactly, so a multiply-add rounds as the product does.
fn scale_field<'c>(b: &Builder<'c>, product: Value<'c>) -> Option<Value<'c>> {
    let (conversion, scale) =
        product.is(Opcode::FMul).then(|| (product.operand(0), product.operand(1)))?;
    let number = number_in(conversion).filter(|it| it.sign == 0 && it.offset == 0)?;
    let factor =
        scale.as_f64().filter(|it| (1e-9..1e9).contains(it) && conversion.has_one_use())?;
    let (float, excess) = with_excess(b, number)?;
    Some(b.math("fma", &[float, scale, b.f32().float(-excess as f64 * factor)]))
}

fn number_in(conversion: Value<'_>) -> Option<SmallNumber<'_>> {
    let ty = conversion.ty();
    SmallNumber::of(conversion).filter(|_| ty.is_float() && ty.bits() == 32 && ty.lanes() == 1)
}

/// A float, and by how much it is greater than the number.
fn with_excess<'c>(
    b: &Builder<'c>,
    SmallNumber { field, sign, offset }: SmallNumber<'c>,
) -> Option<(Value<'c>, i64)> {
    let shift = [0, 16, field.start]
        .into_iter()
        .find(|&shift| shift <= field.start && field.start - shift + field.bits <= FRACTION_BITS)?;
    let (word, start) = (b.zext(field.source, b.i32()), field.start - shift);
    let exponent = |start| (EXPONENT_BIAS + FRACTION_BITS - start) << FRACTION_BITS;
    if shift != 0 && sign == 0 && (field.start | field.bits).is_multiple_of(8) {
        // A permutation of bytes needs no shift. Bytes 4 to 7 are those of the exponent.
        let first = field.start / 8;
        let selector = 0x7400 | (if field.bits == 16 { first + 1 } else { 4 }) << 4 | first;
        let arguments = [word, b.u32(exponent(0) as u32), b.u32(selector as u32)];
        let float = b.inline_assembly("prmt.b32 $0, $1, $2, $3;", "=f,r,n,n", b.f32(), &arguments);
        return Some((float, (1 << FRACTION_BITS) - offset));
    }
    let (mask, flips) = (((1 << field.bits) - 1) << start, exponent(start) | sign << start);
    let word = b.with_constant(Opcode::LShr, word, shift);
    let float = SmallNumber::mask_and_flip(b, word, mask, flips, b.f32());
    Some((float, (1 << (FRACTION_BITS - start)) + sign as i64 - offset))
}
