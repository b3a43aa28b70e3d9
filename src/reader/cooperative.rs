//! Cooperative matrices.
//!
//! A matrix is a vector of the components that one invocation holds, so the other families already
//! compute with it and take it apart. Only what knows rows and columns is here.

use super::access::Location;
use super::pointer::Pointer;
use super::small_float::SmallFloat;
use super::words::is_between;
use super::{Data, Flags, Id, Instruction, Kind, Translator, Ty};
use crate::error::{ensure, invalid};
use crate::ir::{
    Call, Encoding, Fragment, Handle, MatrixAccess, MatrixConversion, MatrixProduct, MatrixRole,
    MatrixShape, Opcode, Spread, TiledProduct, Type, Value,
};
use crate::model::width_index;
use crate::{Error, Result};
use spirv::{
    CooperativeMatrixLayout, CooperativeMatrixOperands, CooperativeMatrixUse, FPRoundingMode, Op,
};
use std::ops::RangeInclusive;

/// The components that one invocation can hold.
const LENGTHS: RangeInclusive<u32> = 2..=256;

/// Where a Vulkan device chooses the subgroup size, there is room for any from this one on.
const LEAST_UNKNOWN_SUBGROUP_SIZE: u32 = 8;

impl<'a> Translator<'a> {
    pub(super) fn cooperative_type(&mut self, inst: Instruction<'a>) -> Result<Kind<'a>> {
        let (component, scope) = (self.ty(inst.word(0)?)?, self.scope(inst.word(1)?)?);
        let is_number = matches!(component.kind, Kind::Scalar { .. }) && component.size != 0;
        ensure!(is_number && !component.numeric()?.is_bool(), "a component is no number");
        let (rows, columns) =
            (self.constant_u32(inst.word(2)?)?, self.constant_u32(inst.word(3)?)?);
        let role = match CooperativeMatrixUse::from_u32(self.constant_u32(inst.word(4)?)?) {
            Some(CooperativeMatrixUse::MatrixAKHR) => MatrixRole::A,
            Some(CooperativeMatrixUse::MatrixBKHR) => MatrixRole::B,
            Some(CooperativeMatrixUse::MatrixAccumulatorKHR) => MatrixRole::Accumulator,
            _ => return Err(invalid!("the matrix has no known use")),
        };
        let encoding = match component.small_float() {
            Some(SmallFloat::BFloat16) => Encoding::BFloat16,
            Some(SmallFloat::E4M3) => Encoding::E4M3,
            Some(SmallFloat::E5M2) => Encoding::E5M2,
            None if component.is_signed() => Encoding::Signed,
            None => Encoding::Plain,
        };
        let shape = MatrixShape { rows, columns, role, encoding };
        if let Some(spread) = self.spread_for(scope, shape)? {
            return Ok(Kind::Cooperative(component, spread.count(), Some(spread), shape));
        }
        let sharers = self.factor_lanes.filter(|_| role != MatrixRole::Accumulator);
        let lanes = sharers.or(self.subgroup_size).unwrap_or(LEAST_UNKNOWN_SUBGROUP_SIZE);
        let components = rows.saturating_mul(columns);
        // The first lanes hold all of a small matrix, and the others hold copies.
        let length = (components / lanes).max(*LENGTHS.start()).min(components);
        if !components.is_power_of_two() || !LENGTHS.contains(&length) {
            return Err(refuse_size(shape, lanes));
        }
        Ok(Kind::Cooperative(component, length, None, shape))
    }

    /// Comes before the other families, to which it leaves what is done component by component.
    pub(super) fn cooperative_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let value = match (inst.op, ty.kind) {
            (Op::CooperativeMatrixLengthKHR, _) => self.length(self.ty(inst.word(0)?)?)?,
            (Op::CooperativeMatrixLoadKHR, _) => {
                let loaded = self.access_matrix(ty, inst.word(0)?, inst.skip(1), None)?;
                return Ok(loaded.map(Data::Value));
            }
            (Op::CooperativeMatrixMulAddKHR, _) => self.multiply_matrices(inst, ty)?,
            (Op::MatrixTimesScalar, Kind::Cooperative(..)) => self.scale_matrix(inst, ty)?,
            (op, Kind::Cooperative(.., Some(_), _)) if is_conversion(op) => {
                self.convert_tiled(inst, ty)?
            }
            (op, Kind::Cooperative(.., shape)) if is_conversion(op) => {
                let source = shape_of(self.operand(inst.word(0)?)?.ty)?;
                if (MatrixShape { encoding: shape.encoding, ..source }) != shape {
                    return Err(Error::unsupported("a conversion to another shape of matrix"));
                } else if self.subgroup_size.is_some() {
                    return Ok(None);
                }
                self.convert_on_device(inst, ty)?
            }
            _ => return Ok(None),
        };
        Ok(Some(value.into()))
    }

    pub(super) fn store_matrix(&mut self, inst: Instruction<'a>) -> Result<()> {
        let matrix = self.operand(inst.word(1)?)?;
        self.access_matrix(matrix.ty, inst.word(0)?, inst.skip(2), Some(matrix.value()?))?;
        Ok(())
    }

    /// A matrix with one value in every component.
    pub(super) fn fill_matrix(&self, ty: Ty<'a>, value: Id) -> Result<Value<'a>> {
        let component = self.operand(value)?.expect(ty.part(0)?)?.value()?;
        Ok(self.b.vector(&vec![component; ty.part_count() as usize]))
    }

    fn length(&self, ty: Ty<'a>) -> Result<Value<'a>> {
        let (b, shape) = (self.b, shape_of(ty)?);
        Ok(match self.subgroup_size {
            Some(_) => b.u32(ty.part_count()),
            None => {
                b.llpc(Call::MatrixLength, b.i32(), &[b.u32(shape.code()), ty.numeric()?.zero()])
            }
        })
    }

    fn convert_on_device(&self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let (operand, result) = (self.operand(inst.word(0)?)?, ty.numeric()?);
        let decorations = self.index.decorations(inst.id);
        let controls = self.reflection.float_controls[width_index(result.scalar().bits())];
        let is_directed = decorations
            .rounding
            .map_or(result.scalar().is_float() && controls.round_toward_zero, |mode| {
                mode != FPRoundingMode::RTE as u32
            });
        if is_directed {
            return Err(Error::unsupported("directed rounding of a matrix on the spirv target"));
        }
        let conversion = MatrixConversion {
            source: Fragment { shape: shape_of(operand.ty)?, value: operand.value()? },
            shape: shape_of(ty)?,
            opcode: inst.op as u32,
            saturates: decorations.flags.contains(Flags::SATURATED),
        };
        Ok(self.flush(conversion.build(self.b, result)))
    }

    /// The pointer that a matrix is loaded or stored through. `rest` starts with memory operands.
    pub(super) fn matrix_pointer(
        &mut self,
        ty: Ty<'a>,
        id: Id,
        rest: Instruction<'a>,
    ) -> Result<Pointer<'a>> {
        self.charge(ty.part_count().into())?;
        let pointer = self.with_memory_operands(self.pointer_to(id, ty.part(0)?)?, rest)?;
        ensure!(
            pointer.base.is_shared(),
            "a matrix can lie only in a buffer or in workgroup memory"
        );
        Ok(pointer)
    }

    /// Stores `value`, or loads. `rest` has the layout, and may have the stride and memory operands.
    fn access_matrix(
        &mut self,
        ty: Ty<'a>,
        pointer: Id,
        rest: Instruction<'a>,
        value: Option<Value<'a>>,
    ) -> Result<Option<Value<'a>>> {
        let (b, shape, component) = (self.b, shape_of(ty)?, ty.part(0)?);
        let layout = self.constant_u32(rest.word(0)?)?;
        let is_column_major = match CooperativeMatrixLayout::from_u32(layout) {
            Some(CooperativeMatrixLayout::RowMajorKHR) => false,
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => true,
            _ => return Err(Error::unsupported(format!("the matrix layout {layout}"))),
        };
        let pointer = self.matrix_pointer(ty, pointer, rest.skip(2))?;
        let elements = rest.word(1).map_or(Ok(b.u32(0)), |stride| self.int32(stride))?;
        let stride =
            b.with_constant(Opcode::Mul, elements, pointer.pointee.without_arrays().size.into());
        if ty.spread().is_some() {
            return self.transfer_tiled(ty, (pointer, stride, is_column_major), value);
        }
        let (buffer, position) = match self.place(&pointer, component.numeric()?) {
            Location::Buffer([resource, element, offset, _]) => {
                (Some(Handle { resource, element }), offset)
            }
            Location::Memory(position, _) | Location::PushConstants(position) => (None, position),
        };
        let is_coherent = pointer.coherent;
        let access =
            MatrixAccess { shape, buffer, position, stride, is_column_major, is_coherent, value };
        let result = access.build(b, if value.is_some() { b.void() } else { ty.numeric()? });
        Ok(value.is_none().then_some(result))
    }

    fn scale_matrix(&self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let matrix = self.operand(inst.word(0)?)?.expect(ty)?.value()?;
        let factor = self.fill_matrix(ty, inst.word(1)?)?;
        ensure!(ty.small_float().is_none(), "the components have no arithmetic");
        Ok(match matrix.ty().scalar().is_float() {
            true => self.flush(self.floats(inst).mul(self.flush(matrix), self.flush(factor))),
            false => self.b.mul(matrix, factor),
        })
    }

    fn multiply_matrices(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        use CooperativeMatrixOperands as Flags;
        let flags = Flags::from_bits_truncate(inst.word(3).unwrap_or(0));
        let operand =
            |index, role, signed| self.factor(inst.word(index)?, role, flags.contains(signed));
        let a = operand(0, MatrixRole::A, Flags::MATRIX_A_SIGNED_COMPONENTS_KHR)?;
        let b = operand(1, MatrixRole::B, Flags::MATRIX_B_SIGNED_COMPONENTS_KHR)?;
        let c = operand(2, MatrixRole::Accumulator, Flags::MATRIX_C_SIGNED_COMPONENTS_KHR)?;
        let sizes = [a.shape.rows, a.shape.columns, b.shape.columns];
        ensure!(sizes == [c.shape.rows, b.shape.rows, c.shape.columns], "the sizes do not match");
        let (shape, result) = (shape_of(ty)?, ty.numeric()?);
        ensure!(
            MatrixShape { encoding: shape.encoding, ..c.shape } == shape,
            "the result has another shape"
        );
        let floats = [a, b, c].map(|it| is_float(it.shape, it.value.ty()));
        // A device may lay out another type in another way.
        let is_converted = c.value.ty() != result
            || self.operand(inst.word(2)?)?.ty.small_float() != ty.small_float();
        if floats != [is_float(shape, result); 3] || (is_converted && self.subgroup_size.is_none())
        {
            return Err(Error::unsupported("a product of matrices with these component types"));
        }
        self.charge(u64::from(ty.part_count() * a.shape.columns).isqrt())?;
        let spread = |index| Ok::<_, Error>(self.operand(inst.word(index)?)?.ty.spread());
        let spreads = [spread(0)?, spread(1)?, spread(2)?];
        let scope = |spread: Option<Spread>| spread.map(|it| it.subgroups);
        ensure!(spreads.map(scope) == [scope(ty.spread()); 3], "the scopes differ");
        let build = |operands: MatrixProduct<'a>| match spreads {
            [Some(a), Some(b), Some(c)] => {
                TiledProduct { operands, spreads: [a, b, c] }.build(self.b)
            }
            _ => operands.build(self.b),
        };
        let product = MatrixProduct { a, b, c };
        if floats[0] {
            self.sum_floats(inst, product, ty, build)
        } else {
            self.sum_integers(product, flags, result, build)
        }
    }

    /// Adds up in the wider of the types of C and of the result.
    fn sum_floats(
        &self,
        inst: Instruction<'a>,
        mut product: MatrixProduct<'a>,
        ty: Ty<'a>,
        build: impl Fn(MatrixProduct<'a>) -> Value<'a>,
    ) -> Result<Value<'a>> {
        let (b, result) = (self.b, ty.numeric()?);
        if result.bits() > product.c.value.ty().bits() {
            product.c.value = b.resize_float(product.c.value, result);
        }
        let sum = build(product);
        if sum.ty() == result { Ok(sum) } else { self.convert_to_float(inst, sum, ty) }
    }

    fn sum_integers(
        &self,
        mut product: MatrixProduct<'a>,
        flags: CooperativeMatrixOperands,
        result: Type<'a>,
        build: impl Fn(MatrixProduct<'a>) -> Value<'a>,
    ) -> Result<Value<'a>> {
        let (b, Fragment { shape, value }) = (self.b, product.c);
        let is_signed = shape.encoding == Encoding::Signed;
        let addend = b.resize(value, result, is_signed);
        if !flags.contains(CooperativeMatrixOperands::SATURATING_ACCUMULATION_KHR) {
            product.c.value = addend;
            return Ok(build(product));
        }
        let to_signed =
            flags.contains(CooperativeMatrixOperands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR);
        if is_signed != to_signed || result.bits() < value.ty().bits() {
            return Err(Error::unsupported("a saturating product whose result cannot hold C"));
        }
        // Only the last addition saturates. A product that overflows by itself is undefined.
        product.c.value = result.zero();
        Ok(b.math(if is_signed { "sadd.sat" } else { "uadd.sat" }, &[build(product), addend]))
    }

    /// An operand of a product. Of the small floats, our own code generators get only factors of
    /// bfloat16.
    fn factor(&self, id: Id, role: MatrixRole, is_signed: bool) -> Result<Fragment<'a>> {
        let (b, operand) = (self.b, self.operand(id)?);
        let (shape, value) = (shape_of(operand.ty)?, operand.value()?);
        ensure!(shape.role == role, "%{id} has another use");
        let (value, encoding) = match operand.ty.small_float() {
            Some(_) if self.subgroup_size.is_none() => (value, shape.encoding),
            Some(small) if role == MatrixRole::Accumulator => {
                (small.widen(b, value), Encoding::Plain)
            }
            Some(SmallFloat::BFloat16) => (value, Encoding::BFloat16),
            Some(small) => {
                let halves = value.ty().with_scalar(b.f16());
                (b.resize_float(small.widen(b, value), halves), Encoding::Plain)
            }
            None if is_signed && value.ty().scalar().is_int() => (value, Encoding::Signed),
            None => (value, Encoding::Plain),
        };
        Ok(Fragment { shape: MatrixShape { encoding, ..shape }, value })
    }
}

pub(super) fn refuse_size(MatrixShape { rows, columns, .. }: MatrixShape, holders: u32) -> Error {
    let what = format!("a cooperative matrix of {rows} by {columns} in {holders} invocations");
    Error::unsupported(what)
}

pub(super) fn shape_of(ty: Ty<'_>) -> Result<MatrixShape> {
    match ty.kind {
        Kind::Cooperative(.., shape) => Ok(shape),
        _ => Err(invalid!("the type %{} is not a cooperative matrix", ty.id)),
    }
}

fn is_float(shape: MatrixShape, vector: Type<'_>) -> bool {
    vector.scalar().is_float() || !matches!(shape.encoding, Encoding::Plain | Encoding::Signed)
}

fn is_conversion(op: Op) -> bool {
    op == Op::Bitcast || is_between(op, Op::ConvertFToU, Op::FConvert)
}
