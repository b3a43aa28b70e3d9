//! Constants, specialization, and constant tables.

use super::pointer::{Base, Pointer};
use super::{Data, Instruction, Kind, Operand, Translator, Ty, words};
use crate::error::{ensure, invalid};
use crate::ir::{Space, Value};
use crate::{Error, Result, limits};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Op};

/// The aggregates that have been put in constant memory, by the address of their parts.
#[derive(Default)]
pub struct Tables<'a> {
    known: FxHashMap<*const Operand<'a>, Option<&'a Pointer<'a>>>,
    bytes: u64,
    parts: u64,
}

impl<'a> Translator<'a> {
    pub(super) fn declare_constant(&mut self, inst: Instruction<'a>) -> Result<()> {
        let ty = self.ty(inst.result_type)?;
        ensure!(ty.is_sized, "a constant's type has no size");
        let mut operand = Operand::new(ty, self.constant(inst, ty)?)?;
        if self.index.decorations(inst.id).built_in == Some(BuiltIn::WorkgroupSize as u32) {
            operand = Operand::new(ty, self.workgroup_size_constant(operand.value()?)?.into())?;
        }
        if let Some(id) = self.index.decorations(inst.id).spec_id {
            self.describe_constant(inst, id, ty);
        }
        self.define(inst.id, operand);
        Ok(())
    }

    fn constant(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Data<'a>> {
        let spec_id = self.index.decorations(inst.id).spec_id;
        let chosen = spec_id.and_then(|id| self.shader.specialization.get(&id)).copied();
        let truth = |default| self.b.flag(chosen.map_or(default, |bits| bits != 0)).into();
        Ok(match inst.op {
            Op::ConstantTrue | Op::ConstantFalse => self.b.flag(inst.op == Op::ConstantTrue).into(),
            Op::SpecConstantTrue | Op::SpecConstantFalse => truth(inst.op == Op::SpecConstantTrue),
            Op::Constant | Op::SpecConstant => {
                let llvm = ty.numeric()?;
                ensure!(!llvm.is_vector() && !llvm.is_bool(), "the type is not a number");
                ensure!(
                    inst.operands.len() as u32 == llvm.bits().div_ceil(32),
                    "the value's size is wrong"
                );
                let chosen = chosen.filter(|_| inst.op == Op::SpecConstant);
                llvm.with_bits(chosen.unwrap_or(words::literal(inst.operands))).into()
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.construct(ty, inst.operands)?
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                self.replicate(ty, inst.word(0)?)?
            }
            Op::ConstantNull => {
                if matches!(
                    ty.kind,
                    Kind::Pointer(
                        spirv::StorageClass::StorageBuffer | spirv::StorageClass::Workgroup,
                        _
                    )
                ) {
                    self.check_variable_pointer(ty, "OpConstantNull")?;
                }
                Operand::null(ty).data
            }
            Op::Undef => Operand::null(ty).data,
            Op::SpecConstantOp => self.fold(inst)?,
            _ => return Err(super::unsupported_instruction(self.index, inst)),
        })
    }

    /// Evaluates an `OpSpecConstantOp`, by translating its operation: constant operands fold.
    fn fold(&mut self, inst: Instruction<'a>) -> Result<Data<'a>> {
        let op = inst.enumerant(0, Op::from_u32)?;
        let within = |first, last| words::is_between(op, first, last);
        let is_pure = op == Op::CooperativeMatrixLengthKHR
            || within(Op::VectorShuffle, Op::CompositeInsert)
            || within(Op::ConvertFToU, Op::FMod)
            || within(Op::LogicalEqual, Op::Not);
        let refusal = || Error::unsupported(format!("Op{op:?} in a specialization constant"));
        if !is_pure {
            return Err(refusal());
        }
        let result = self.expression(Instruction { op, ..inst.skip(1) })?;
        if self.b.block().first().is_some() {
            self.b.move_to_end(self.b.block().append_after());
            return Err(refusal());
        }
        Ok(result.data)
    }

    /// The aggregate in constant memory, unless some part of it is not a constant number.
    pub(super) fn table(&mut self, operand: Operand<'a>) -> Result<Option<&'a Pointer<'a>>> {
        let (Data::Parts(parts), ty) = (operand.data, operand.ty) else { return Ok(None) };
        if ty.size == 0 {
            return Ok(None);
        }
        if let Some(&known) = self.tables.known.get(&parts.as_ptr()) {
            return Ok(known);
        }
        self.tables.bytes += u64::from(ty.size);
        self.tables.parts = self.tables.parts.saturating_add(ty.weight);
        limits::TABLE_BYTES.check(self.tables.bytes.max(self.tables.parts))?;
        let mut bytes = vec![0; ty.size as usize];
        let table = serialize(operand, &mut bytes).map(|()| {
            let global = self.b.add_constant("data", self.b.bytes(&bytes), Space::CONSTANT, 16);
            &*self.arena.alloc(Pointer::new(Base::Table(global), ty, 16))
        });
        self.tables.known.insert(parts.as_ptr(), table);
        Ok(table)
    }

    /// Records the constant decorated `WorkgroupSize`, and gives the value that the shader sees.
    fn workgroup_size_constant(&mut self, declared: Value<'a>) -> Result<Value<'a>> {
        ensure!(declared.ty() == self.b.i32().vector(3), "WorkgroupSize is not three integers");
        for (axis, size) in (0..).zip(&mut self.reflection.workgroup_size) {
            let value = declared.element(axis).and_then(Value::as_u64).filter(|&size| size != 0);
            *size = value.ok_or_else(|| invalid!("the workgroup size is zero"))? as u32;
        }
        let size = self.options.workgroup_size.unwrap_or(self.reflection.workgroup_size);
        Ok(Value::const_vector(&size.map(|size| self.b.u32(size))))
    }
}

/// Writes a constant in the natural layout, over zeros.
fn serialize(operand: Operand<'_>, bytes: &mut [u8]) -> Option<()> {
    let ty = operand.ty;
    match operand.data {
        Data::Value(value) => {
            let size = ty.innermost_scalar().size as usize;
            for (lane, target) in (0..value.ty().lanes()).zip(bytes.chunks_exact_mut(size)) {
                let scalar = if value.ty().is_vector() { value.element(lane)? } else { value };
                target.copy_from_slice(&scalar.as_bits()?.to_le_bytes()[..size]);
            }
            Some(())
        }
        _ if ty.size == 0 => Some(()),
        Data::Parts(parts) => parts.iter().enumerate().try_for_each(|(index, &part)| {
            let offset = match ty.kind {
                Kind::Struct(members) => members[index].natural_offset as usize,
                _ => index * part.ty.natural_stride() as usize,
            };
            serialize(part, &mut bytes[offset..])
        }),
        Data::Null if ty.only_scalar.is_some() => Some(()),
        _ => None,
    }
}
