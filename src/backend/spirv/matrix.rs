//! Cooperative matrices, passed on as SPIR-V's own.
//!
//! In the IR a matrix is a vector with room for any device's components. They move in and out of a
//! variable of the matrix type, by indices that the device's compiler folds once it knows the length.

use super::access::Access;
use super::emitter::{Emitter, unexpected};
use super::memory::{Memory, Site};
use super::scalar::{Kind, Scalar, U32, operands};
use super::writer::{Writer, ids};
use crate::ir::{
    Encoding, Fragment, MatrixAccess, MatrixConversion, MatrixProduct, MatrixRole, MatrixShape,
    Type, Value,
};
use crate::{Error, Result};
use rustc_hash::FxHashMap;
use spirv::{
    Capability, CooperativeMatrixOperands, CooperativeMatrixUse, Decoration, FPEncoding,
    GlslStd450Op, MemoryAccess, Op, Scope, StorageClass, Word,
};

/// Each matrix that has been taken apart, by its type and its components, so that it need not be
/// put together again.
pub type Wholes = FxHashMap<(Word, Vec<Word>), Word>;

#[derive(Clone, Copy)]
struct MatrixType {
    id: Word,
    component: Word,
    /// How the IR holds a component.
    kind: Kind,
    /// The lanes of the IR's vector.
    room: u32,
}

impl<'c> Emitter<'_, 'c> {
    /// Any `llpc.matrix.*` call.
    pub fn matrix(&mut self, call: Value<'c>) -> Result<Vec<Scalar>> {
        if let Some(access) = MatrixAccess::of(call) {
            self.access_matrix(&access, call)
        } else if let Some(product) = MatrixProduct::of(call) {
            self.multiply_matrices(&product)
        } else if let Some(conversion) = MatrixConversion::of(call) {
            self.convert_matrix(&conversion, call)
        } else {
            let shape = MatrixShape::from_code(call.operand(0)).ok_or_else(|| unexpected(call))?;
            Ok(vec![self.w.length(self.w.matrix_type(shape, call.operand(1).ty()))])
        }
    }

    /// Goes through the memory's view as words, whatever the components are.
    fn access_matrix(&mut self, access: &MatrixAccess<'c>, call: Value<'c>) -> Result<Vec<Scalar>> {
        let (w, vector) = (self.w, access.value.unwrap_or(call).ty());
        let alignment = access.alignment(vector.scalar());
        if alignment < 4 {
            return Err(Error::unsupported("a matrix with lines of under 4 bytes on this target"));
        }
        let (offset, mut coherent) = (self.scalar(access.position)?, access.is_coherent);
        let place = match access.buffer {
            Some(buffer) => {
                let index = buffer.resource.as_u64().ok_or_else(|| unexpected(call))? as usize;
                coherent |= self.memories.reflection.resources[index].qualifiers.coherent;
                let element = Some(self.element(buffer.element)?);
                Site { memory: Memory::Buffer(index), element, offset }
            }
            None => {
                let space = access.position.ty().space().ok_or_else(|| unexpected(call))?;
                Site { memory: Memory::Space(space), element: None, offset }
            }
        };
        let pointer = self.memories.pointer(place, U32);
        let stride = w.with_constant(Op::ShiftRightLogical, self.scalar(access.stride)?, 2);
        let lines = operands(&[w.u32(access.is_column_major.into()), stride]);
        let flags =
            |publish| self.memory_operands(Access { place, alignment, coherent }, U32, publish);
        let Some(value) = access.value else {
            let ty = w.matrix_type(access.shape, vector);
            let arguments = [ids(&[pointer]), lines, flags(MemoryAccess::MAKE_POINTER_VISIBLE)];
            let matrix = w.compute(Op::CooperativeMatrixLoadKHR, ty.id, arguments.concat());
            return Ok(self.take_apart(ty, matrix));
        };
        let flags = flags(MemoryAccess::MAKE_POINTER_AVAILABLE);
        let matrix = self.put_together(Fragment { shape: access.shape, value })?;
        w.perform(Op::CooperativeMatrixStoreKHR, [ids(&[pointer, matrix]), lines, flags].concat());
        Ok(Vec::new())
    }

    fn multiply_matrices(
        &mut self,
        &MatrixProduct { a, b, c }: &MatrixProduct<'c>,
    ) -> Result<Vec<Scalar>> {
        use CooperativeMatrixOperands as Flags;
        let of_sum =
            Flags::MATRIX_C_SIGNED_COMPONENTS_KHR | Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR;
        let signs = [
            (a, Flags::MATRIX_A_SIGNED_COMPONENTS_KHR),
            (b, Flags::MATRIX_B_SIGNED_COMPONENTS_KHR),
            (c, of_sum),
        ];
        let (mut arguments, mut flags) = (Vec::new(), Flags::empty());
        for (operand, sign) in signs {
            arguments.extend(ids(&[self.put_together(operand)?]));
            flags.set(sign, operand.shape.encoding == Encoding::Signed);
        }
        arguments.extend((!flags.is_empty()).then_some(flags.into()));
        let ty = self.w.matrix_type(c.shape, c.value.ty());
        Ok(self.take_apart(ty, self.w.compute(Op::CooperativeMatrixMulAddKHR, ty.id, arguments)))
    }

    fn convert_matrix(
        &mut self,
        conversion: &MatrixConversion<'c>,
        call: Value<'c>,
    ) -> Result<Vec<Scalar>> {
        let (w, source) = (self.w, self.put_together(conversion.source)?);
        let op = Op::from_u32(conversion.opcode).ok_or_else(|| unexpected(call))?;
        let ty = w.matrix_type(conversion.shape, call.ty());
        let matrix = w.compute(op, ty.id, ids(&[source]));
        if conversion.saturates {
            w.decorate(matrix, Decoration::SaturatedToLargestFloat8NormalConversionEXT, None);
        }
        Ok(self.take_apart(ty, matrix))
    }

    fn take_apart(&mut self, ty: MatrixType, matrix: Word) -> Vec<Scalar> {
        let w = self.w;
        let (variable, pointers) = w.matrix_variable(ty);
        w.perform(Op::Store, ids(&[variable, matrix]));
        let read =
            |pointer| w.unwrap_component(ty, w.compute(Op::Load, ty.component, ids(&[pointer])));
        let lanes: Vec<_> = pointers.into_iter().map(read).collect();
        self.matrices.insert((ty.id, lanes.iter().map(|lane| lane.id).collect()), matrix);
        lanes
    }

    fn put_together(&mut self, Fragment { shape, value }: Fragment<'c>) -> Result<Word> {
        let (w, lanes) = (self.w, self.scalars(value)?);
        let ty = w.matrix_type(shape, value.ty());
        if let Some(&whole) =
            self.matrices.get(&(ty.id, lanes.iter().map(|lane| lane.id).collect()))
        {
            return Ok(whole);
        }
        let (variable, pointers) = w.matrix_variable(ty);
        // Backwards, so that the last component is written after the lanes beyond it.
        for (pointer, lane) in pointers.into_iter().zip(lanes).rev() {
            w.perform(Op::Store, ids(&[pointer, w.wrap_component(ty, lane)]));
        }
        Ok(w.compute(Op::Load, ty.id, ids(&[variable])))
    }
}

impl Writer {
    fn matrix_type(&self, shape: MatrixShape, vector: Type<'_>) -> MatrixType {
        self.require(Capability::CooperativeMatrixKHR);
        let (kind, room) = (Kind::of(vector), vector.lanes());
        let component = self.component_type(kind, shape.encoding);
        let role = match shape.role {
            MatrixRole::A => CooperativeMatrixUse::MatrixAKHR,
            MatrixRole::B => CooperativeMatrixUse::MatrixBKHR,
            MatrixRole::Accumulator => CooperativeMatrixUse::MatrixAccumulatorKHR,
        };
        let rest = [Scope::Subgroup as u32, shape.rows, shape.columns, role as u32];
        let arguments = [ids(&[component]), operands(&rest.map(|number| self.u32(number)))];
        let id = self.declare(Op::TypeCooperativeMatrixKHR, None, arguments.concat());
        MatrixType { id, component, kind, room }
    }

    fn component_type(&self, kind: Kind, encoding: Encoding) -> Word {
        use Capability::*;
        let small_float = |encoding: FPEncoding, capabilities: [Capability; 2]| {
            capabilities.into_iter().for_each(|capability| self.require(capability));
            self.declare(Op::TypeFloat, None, vec![kind.bits().into(), encoding.into()])
        };
        let of_bytes = [Float8EXT, Float8CooperativeMatrixEXT];
        match (encoding, kind) {
            (Encoding::BFloat16, _) => small_float(
                FPEncoding::BFloat16KHR,
                [BFloat16TypeKHR, BFloat16CooperativeMatrixKHR],
            ),
            (Encoding::E4M3, _) => small_float(FPEncoding::Float8E4M3EXT, of_bytes),
            (Encoding::E5M2, _) => small_float(FPEncoding::Float8E5M2EXT, of_bytes),
            (_, Kind::Int(bits)) => {
                match bits {
                    8 => self.require(Int8),
                    16 => self.require(Int16),
                    _ => {}
                }
                self.integer_type(bits, encoding == Encoding::Signed)
            }
            _ => self.ty(kind),
        }
    }

    fn length(&self, ty: MatrixType) -> Scalar {
        let id = self.compute(Op::CooperativeMatrixLengthKHR, self.ty(U32), ids(&[ty.id]));
        Scalar { id, kind: U32 }
    }

    /// A new variable, and a pointer for each lane. Lanes beyond the length get the last component.
    fn matrix_variable(&self, ty: MatrixType) -> (Word, Vec<Word>) {
        let variable = self.variable(StorageClass::Function, ty.id, None);
        let pointer_type = self.pointer_type(StorageClass::Function, ty.component);
        let last = self.with_constant(Op::ISub, self.length(ty), 1);
        let pointer = |lane| {
            let index = self.glsl(GlslStd450Op::UMin, &[self.u32(lane), last]);
            self.compute(Op::AccessChain, pointer_type, ids(&[variable, index.id]))
        };
        (variable, (0..ty.room).map(pointer).collect())
    }

    /// The vector of components that fills the container of one, and how many it has.
    fn packed_type(&self, ty: MatrixType) -> (Word, usize) {
        let count = (ty.kind.container().bits() / ty.kind.bits()) as usize;
        (self.vector_type(ty.component, count), count)
    }

    fn wrap_component(&self, ty: MatrixType, lane: Scalar) -> Word {
        if ty.component == self.ty(ty.kind) {
            return lane.id;
        }
        let (packed, count) = self.packed_type(ty);
        let all = self.compute(Op::Bitcast, packed, ids(&[lane.id]));
        let first = [ids(&[all]), vec![0_u32.into()]].concat();
        if count == 1 { all } else { self.compute(Op::CompositeExtract, ty.component, first) }
    }

    fn unwrap_component(&self, ty: MatrixType, id: Word) -> Scalar {
        let component = Scalar { id, kind: ty.kind };
        if ty.component == self.ty(ty.kind) {
            return component;
        }
        let id = match self.packed_type(ty) {
            (_, 1) => id,
            (packed, count) => self.compute(Op::CompositeConstruct, packed, ids(&vec![id; count])),
        };
        self.wrap(self.op(Op::Bitcast, ty.kind, &[Scalar { id, ..component }]))
    }
}
