//! Integer arithmetic, bit operations and integer dot products.
//!
//! Where SPIR-V leaves a result undefined and LLVM would have undefined behaviour or poison, the
//! operand is made safe first. For a constant operand that costs nothing.

use super::{Data, Id, Instruction, Translator, Ty};
use crate::Result;
use crate::error::ensure;
use crate::ir::{Builder, IntPredicate, Opcode, Type, Value};
use spirv::Op;

impl<'a> Translator<'a> {
    pub(super) fn integer_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let b = self.b;
        let (one, two) = (|| self.int(inst.word(0)?), || self.alike::<2>(inst, Self::int));
        let plain = |opcode| two().map(|[x, y]| b.binary(opcode, x, y));
        let value = match inst.op {
            Op::IAdd => plain(Opcode::Add)?,
            Op::ISub => plain(Opcode::Sub)?,
            Op::IMul => plain(Opcode::Mul)?,
            Op::BitwiseAnd => plain(Opcode::And)?,
            Op::BitwiseOr => plain(Opcode::Or)?,
            Op::BitwiseXor => plain(Opcode::Xor)?,
            Op::SNegate => b.neg(one()?),
            Op::Not => b.not(one()?),
            Op::UDiv => two().map(|[x, y]| b.udiv(x, unsigned_divisor(b, y)))?,
            Op::UMod => two().map(|[x, y]| b.urem(x, unsigned_divisor(b, y)))?,
            Op::SDiv => two().map(|[x, y]| signed_quotient(b, x, y))?,
            Op::SRem => two().map(|[x, y]| b.srem(x, signed_divisor(b, y)))?,
            Op::SMod => two().map(|[x, y]| signed_modulo(b, x, y))?,
            Op::ShiftLeftLogical => self.shift_instruction(inst, Opcode::Shl)?,
            Op::ShiftRightLogical => self.shift_instruction(inst, Opcode::LShr)?,
            Op::ShiftRightArithmetic => self.shift_instruction(inst, Opcode::AShr)?,
            Op::BitReverse => b.math("bitreverse", &[one()?]),
            Op::BitCount => self.resize_int(b.math("ctpop", &[one()?]), ty, false)?,
            Op::BitFieldInsert => self.insert_bits(inst)?,
            Op::BitFieldUExtract | Op::BitFieldSExtract => self.extract_bits(inst)?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let halves = two().map(|[x, y]| double_width(b, inst.op, x, y))?;
                return self.aggregate(ty, &halves).map(Some);
            }
            Op::SDot | Op::SDotAccSat => self.integer_dot(inst, ty, [true, true])?,
            Op::UDot | Op::UDotAccSat => self.integer_dot(inst, ty, [false, false])?,
            Op::SUDot | Op::SUDotAccSat => self.integer_dot(inst, ty, [true, false])?,
            _ => return Ok(None),
        };
        Ok(Some(value.into()))
    }

    /// An integer at the width of the result type `ty`.
    pub(super) fn resize_int(
        &self,
        value: Value<'a>,
        ty: Ty<'a>,
        signed: bool,
    ) -> Result<Value<'a>> {
        Ok(self.b.resize(value, ints_like(value, ty)?, signed))
    }

    fn shift_instruction(&self, inst: Instruction<'a>, opcode: Opcode) -> Result<Value<'a>> {
        let (value, amount) = (self.int(inst.word(0)?)?, self.int(inst.word(1)?)?);
        ensure!(value.ty().lanes() == amount.ty().lanes(), "the operands' lengths differ");
        Ok(shift(self.b, opcode, value, self.b.resize(amount, value.ty(), false)))
    }

    /// The offset or the count of a bit field, in each lane of `ty`.
    fn field_bound(&self, id: Id, ty: Type<'a>) -> Result<Value<'a>> {
        let bound = self.b.resize(self.scalar_int(id)?, ty.scalar(), false);
        Ok(if ty.is_vector() { self.b.splat(bound, ty.lanes()) } else { bound })
    }

    fn insert_bits(&self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let (b, [base, new]) = (self.b, self.alike(inst, Self::int)?);
        let offset = self.field_bound(inst.word(2)?, base.ty())?;
        let count = self.field_bound(inst.word(3)?, base.ty())?;
        let field = shift(b, Opcode::Shl, low_bits(b, count), offset);
        Ok(b.or(b.and(base, b.not(field)), b.and(shift(b, Opcode::Shl, new, offset), field)))
    }

    fn extract_bits(&self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let (b, base) = (self.b, self.int(inst.word(0)?)?);
        let ty = base.ty();
        let (offset, count) =
            (self.field_bound(inst.word(1)?, ty)?, self.field_bound(inst.word(2)?, ty)?);
        if inst.op == Op::BitFieldUExtract {
            return Ok(b.and(shift(b, Opcode::LShr, base, offset), low_bits(b, count)));
        }
        let unused = b.sub(ty.int(ty.scalar().bits().into()), count);
        let at_top = shift(b, Opcode::Shl, base, b.sub(unused, offset));
        Ok(b.select(b.is_nonzero(count), shift(b, Opcode::AShr, at_top, unused), ty.zero()))
    }

    fn integer_dot(
        &self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
        signed: [bool; 2],
    ) -> Result<Value<'a>> {
        let (b, operands) = (self.b, self.alike::<2>(inst, Self::int)?);
        let result = ints_like(b.u32(0), ty)?;
        let is_packed = self.vector(inst.word(0)?).is_err();
        ensure!(!is_packed || operands[0].ty() == b.i32(), "a packed vector is not 32 bits wide");
        let [x, y] = operands.map(|v| if is_packed { b.bitcast(v, b.i8().vector(4)) } else { v });
        let widen = |vector, lane, signed| b.resize(b.lane(vector, lane), result, signed);
        let product = |lane| b.mul(widen(x, lane, signed[0]), widen(y, lane, signed[1]));
        let sum = (1..x.ty().lanes()).fold(product(0), |sum, lane| b.add(sum, product(lane)));
        if matches!(inst.op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(sum);
        }
        let add = if signed[0] { "sadd.sat" } else { "uadd.sat" };
        Ok(b.math(add, &[sum, self.typed(inst.word(2)?, result)?]))
    }
}

/// The result type `ty`, which must be as many integers as `value` has lanes.
pub fn ints_like<'a>(value: Value<'a>, ty: Ty<'a>) -> Result<Type<'a>> {
    let ty = ty.numeric()?;
    let fits = ty.lanes() == value.ty().lanes() && ty.scalar().is_int() && !ty.scalar().is_bool();
    ensure!(fits, "the result type is not an integer for each component");
    Ok(ty)
}

/// A shift whose amount wraps at the width, as in hardware.
pub fn shift<'a>(
    b: &Builder<'a>,
    opcode: Opcode,
    value: Value<'a>,
    amount: Value<'a>,
) -> Value<'a> {
    let mask = value.ty().scalar().bits() - 1;
    b.binary(opcode, value, b.with_constant(Opcode::And, amount, mask.into()))
}

/// The number whose lowest `count` bits are set. `count` may be the whole width.
pub fn low_bits<'a>(b: &Builder<'a>, count: Value<'a>) -> Value<'a> {
    let ty = count.ty();
    let is_partial = b.icmp(IntPredicate::ULT, count, ty.int(ty.scalar().bits().into()));
    b.select(is_partial, b.not(shift(b, Opcode::Shl, ty.ones(), count)), ty.ones())
}

fn unsigned_divisor<'a>(b: &Builder<'a>, divisor: Value<'a>) -> Value<'a> {
    let one = divisor.ty().int(1);
    match divisor.is_constant() {
        true => b.select(b.is_nonzero(divisor), divisor, one),
        false => b.math("umax", &[divisor, one]),
    }
}

/// Neither 0 nor -1, which can trap. It does not depend on the dividend, so that divisions by one
/// value can share their reciprocal.
fn signed_divisor<'a>(b: &Builder<'a>, divisor: Value<'a>) -> Value<'a> {
    let ty = divisor.ty();
    b.select(b.or(b.equal(divisor, ty.zero()), b.equal(divisor, ty.ones())), ty.int(1), divisor)
}

fn signed_quotient<'a>(b: &Builder<'a>, dividend: Value<'a>, divisor: Value<'a>) -> Value<'a> {
    let is_minus_one = b.equal(divisor, divisor.ty().ones());
    let dividend = if is_minus_one.is_zero() {
        dividend
    } else {
        b.select(is_minus_one, b.neg(dividend), dividend)
    };
    b.sdiv(dividend, signed_divisor(b, divisor))
}

/// The remainder that has the sign of the divisor.
fn signed_modulo<'a>(b: &Builder<'a>, dividend: Value<'a>, divisor: Value<'a>) -> Value<'a> {
    let ty = divisor.ty();
    let power_of_two = divisor.as_i64().filter(|&known| known > 0 && known.count_ones() == 1);
    if let Some(known) = power_of_two {
        return b.with_constant(Opcode::And, dividend, known as u64 - 1);
    }
    let remainder = b.srem(dividend, signed_divisor(b, divisor));
    let signs_differ = b.icmp(IntPredicate::SLT, b.xor(remainder, divisor), ty.zero());
    b.select(b.and(signs_differ, b.is_nonzero(remainder)), b.add(remainder, divisor), remainder)
}

/// The low and high halves of an operation whose result is wider than its operands.
fn double_width<'a>(b: &Builder<'a>, op: Op, x: Value<'a>, y: Value<'a>) -> [Value<'a>; 2] {
    let below = |left, right| b.zext(b.icmp(IntPredicate::ULT, left, right), x.ty());
    match op {
        Op::IAddCarry => {
            let sum = b.add(x, y);
            [sum, below(sum, x)]
        }
        Op::ISubBorrow => [b.sub(x, y), below(x, y)],
        _ => whole_product(b, x, y, op == Op::SMulExtended),
    }
}

fn whole_product<'a>(b: &Builder<'a>, x: Value<'a>, y: Value<'a>, signed: bool) -> [Value<'a>; 2] {
    let (ty, bits) = (x.ty(), x.ty().scalar().bits());
    if bits == 64 {
        return [b.mul(x, y), high_product(b, x, y, signed)];
    }
    let wide = ty.with_int(2 * bits);
    let product = b.mul(b.resize(x, wide, signed), b.resize(y, wide, signed));
    [product, b.with_constant(Opcode::LShr, product, bits.into())].map(|half| b.trunc(half, ty))
}

fn high_product<'a>(b: &Builder<'a>, x: Value<'a>, y: Value<'a>, signed: bool) -> Value<'a> {
    // The lowered IR has no 128-bit integers, so this is long multiplication in 32-bit digits.
    let low = |value| b.with_constant(Opcode::And, value, u32::MAX.into());
    let high = |value| b.with_constant(Opcode::LShr, value, 32);
    let first = b.add(b.mul(high(x), low(y)), high(b.mul(low(x), low(y))));
    let second = b.add(b.mul(low(x), high(y)), low(first));
    let unsigned = b.add(b.add(b.mul(high(x), high(y)), high(first)), high(second));
    if !signed {
        return unsigned;
    }
    let if_negative = |test, value| b.and(b.with_constant(Opcode::AShr, test, 63), value);
    b.sub(b.sub(unsigned, if_negative(x, y)), if_negative(y, x))
}
