//! Comparisons, boolean operations and selection.

use super::operand::Fields;
use super::{Data, Instruction, Operand, Translator, Ty};
use crate::Result;
use crate::error::ensure;
use crate::ir::{FloatPredicate, IntPredicate, Opcode, Value};
use spirv::Op;

impl<'a> Translator<'a> {
    pub(super) fn logical_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let b = self.b;
        let combine = |opcode| self.alike(inst, Self::boolean).map(|[x, y]| b.binary(opcode, x, y));
        let reduce = |opcode| {
            let lanes = b.lanes(self.boolean(inst.word(0)?)?);
            Ok::<_, crate::Error>(
                lanes[1..].iter().fold(lanes[0], |all, &lane| b.binary(opcode, all, lane)),
            )
        };
        let value = match inst.op {
            Op::Select => return Ok(Some(self.select_instruction(inst, ty)?.data)),
            Op::LogicalAnd => combine(Opcode::And)?,
            Op::LogicalOr => combine(Opcode::Or)?,
            Op::LogicalNotEqual => combine(Opcode::Xor)?,
            Op::LogicalEqual => b.not(combine(Opcode::Xor)?),
            Op::LogicalNot => b.not(self.boolean(inst.word(0)?)?),
            Op::Any => reduce(Opcode::Or)?,
            Op::All => reduce(Opcode::And)?,
            Op::IsNan => {
                self.alike(inst, Self::float).map(|[x]| b.fcmp(FloatPredicate::UNO, x, x))?
            }
            Op::IsInf => self.alike(inst, Self::float).map(|[x]| {
                b.fcmp(FloatPredicate::OEQ, b.math("fabs", &[x]), x.ty().float(f64::INFINITY))
            })?,
            op => match (int_predicate(op), float_predicate(op)) {
                (Some(predicate), _) => {
                    self.alike(inst, Self::int).map(|[x, y]| b.icmp(predicate, x, y))?
                }
                (_, Some(predicate)) => {
                    self.alike(inst, Self::float).map(|[x, y]| b.fcmp(predicate, x, y))?
                }
                _ => return Ok(None),
            },
        };
        Ok(Some(value.into()))
    }

    fn select_instruction(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Operand<'a>> {
        self.check_variable_pointer(ty, "OpSelect")?;
        let condition = self.boolean(inst.word(0)?)?;
        let lanes = condition.ty().lanes();
        ensure!(lanes == 1 || lanes == ty.numeric()?.lanes(), "the condition has the wrong length");
        let yes = self.operand(inst.word(1)?)?.expect(ty)?;
        let no = self.operand(inst.word(2)?)?.expect(ty)?;
        match condition.as_u64() {
            Some(known) => Ok(if known != 0 { yes } else { no }),
            None if ty.is_large() => self.select_in_memory(condition, yes, no),
            None => {
                self.charge(ty.weight - 1)?;
                self.select(condition, yes, no)
            }
        }
    }

    fn select(
        &mut self,
        condition: Value<'a>,
        yes: Operand<'a>,
        no: Operand<'a>,
    ) -> Result<Operand<'a>> {
        let (ty, arena) = (yes.ty, self.arena);
        if ty.size == 0 {
            return Ok(yes);
        }
        if ty.is_aggregate() {
            let parts = arena.alloc_slice_try_fill_with(ty.part_count() as usize, |index| {
                let (yes, no) = (self.part(yes, index as u32)?, self.part(no, index as u32)?);
                self.select(condition, yes, no)
            });
            return Ok(Operand { ty, data: Data::Parts(parts?) });
        }
        let choose = |(yes, no)| if yes == no { yes } else { self.b.select(condition, yes, no) };
        let fields: Fields<_> =
            self.fields(yes)?.into_iter().zip(self.fields(no)?).map(choose).collect();
        self.join_fields(ty, &fields)
    }

    fn select_in_memory(
        &mut self,
        condition: Value<'a>,
        yes: Operand<'a>,
        no: Operand<'a>,
    ) -> Result<Operand<'a>> {
        let (b, result) = (self.b, self.copy_in_memory(no)?);
        let overwrite = b.block().append_after();
        let after = overwrite.append_after();
        b.branch(condition, overwrite, after);
        b.move_to_end(overwrite);
        self.store(&result, yes)?;
        b.jump(after);
        b.move_to_end(after);
        self.read(&result)
    }
}

fn int_predicate(op: Op) -> Option<IntPredicate> {
    Some(match op {
        Op::IEqual => IntPredicate::EQ,
        Op::INotEqual => IntPredicate::NE,
        Op::UGreaterThan => IntPredicate::UGT,
        Op::SGreaterThan => IntPredicate::SGT,
        Op::UGreaterThanEqual => IntPredicate::UGE,
        Op::SGreaterThanEqual => IntPredicate::SGE,
        Op::ULessThan => IntPredicate::ULT,
        Op::SLessThan => IntPredicate::SLT,
        Op::ULessThanEqual => IntPredicate::ULE,
        Op::SLessThanEqual => IntPredicate::SLE,
        _ => return None,
    })
}

fn float_predicate(op: Op) -> Option<FloatPredicate> {
    Some(match op {
        Op::FOrdEqual => FloatPredicate::OEQ,
        Op::FUnordEqual => FloatPredicate::UEQ,
        Op::FOrdNotEqual => FloatPredicate::ONE,
        Op::FUnordNotEqual => FloatPredicate::UNE,
        Op::FOrdLessThan => FloatPredicate::OLT,
        Op::FUnordLessThan => FloatPredicate::ULT,
        Op::FOrdGreaterThan => FloatPredicate::OGT,
        Op::FUnordGreaterThan => FloatPredicate::UGT,
        Op::FOrdLessThanEqual => FloatPredicate::OLE,
        Op::FUnordLessThanEqual => FloatPredicate::ULE,
        Op::FOrdGreaterThanEqual => FloatPredicate::OGE,
        Op::FUnordGreaterThanEqual => FloatPredicate::UGE,
        Op::Ordered => FloatPredicate::ORD,
        Op::Unordered => FloatPredicate::UNO,
        _ => return None,
    })
}
