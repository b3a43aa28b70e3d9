//! Types, with their two layouts.
//!
//! The natural layout is ours, for memory that only the shader sees. The explicit layout follows
//! the module's decorations. Lengths are specialized constants, so every size is final.

use super::decorations::Decorations;
use super::small_float::SmallFloat;
use super::tiled::tensor::TensorType;
use super::{Flags, Id, Instruction, Translator};
use crate::error::{ensure, invalid};
use crate::ir::{MOST_COMPONENTS, MatrixShape, Spread, Type};
use crate::{Error, Result, limits};
use rustc_hash::FxHashMap;
use spirv::{Dim, ImageFormat, Op, StorageClass};

/// An aggregate with more parts than this stays in memory, and is copied by loops.
const MOST_PARTS_IN_REGISTERS: u64 = 80;

/// The pointee of an untyped pointer: a void type under an id that no module can use.
pub const UNTYPED: Id = 0;

pub type Ty<'a> = &'a TypeInfo<'a>;

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Void,
    Function(Instruction<'a>),
    Scalar {
        signed: bool,
    },
    Vector(Ty<'a>, u32),
    Matrix(Ty<'a>, u32),
    /// A cooperative matrix, with the number of components that one invocation holds.
    Cooperative(Ty<'a>, u32, Option<Spread>, MatrixShape),
    /// A tensor layout or view.
    Tensor(TensorType),
    Array(Ty<'a>, u32),
    RuntimeArray(Ty<'a>),
    Struct(&'a [Member<'a>]),
    /// The pointee is an id because it may be declared later, and may contain this pointer.
    Pointer(StorageClass, Id),
    Image(ImageType),
    SampledImage(ImageType),
    Sampler,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub ty: Ty<'a>,
    pub natural_offset: u32,
    pub decorations: Decorations,
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy)]
pub struct ImageType {
    /// Whether the sampled type is a signed integer.
    pub signed: bool,
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    /// 1 for use with a sampler, 2 for storage.
    pub sampled: u32,
    pub format: ImageFormat,
}

/// Why a type has no explicit layout.
#[derive(Clone, Copy)]
pub struct LayoutFault {
    ty: Id,
    member: Option<u32>,
    problem: &'static str,
}

#[derive(Clone, Copy)]
pub struct TypeInfo<'a> {
    pub id: Id,
    pub kind: Kind<'a>,
    pub flags: Flags,
    /// Its `ArrayStride`.
    pub stride: Option<u32>,
    /// Equal for types that differ only in signedness and decorations.
    pub shape: usize,
    /// The LLVM type of a scalar or vector.
    pub llvm: Option<Type<'a>>,
    /// The encoding of a scalar whose LLVM type only holds its bits.
    encoding: Option<SmallFloat>,
    /// The LLVM type of all scalars inside, if they have just one.
    pub only_scalar: Option<Type<'a>>,
    /// Whether it has values: it is not void or a function, and holds no runtime array.
    pub is_sized: bool,
    /// Whether a member at any depth is `Volatile`.
    pub has_volatile_member: bool,
    /// Bytes in the natural layout.
    pub size: u32,
    pub alignment: u32,
    /// The number of parts at all levels, itself included.
    pub weight: u64,
    /// The same, with an array that is copied by a loop counted as one element.
    pub copy_cost: u64,
    depth: u32,
    /// A struct's bytes in the explicit layout.
    block_size: Result<u64, LayoutFault>,
}

impl<'a> TypeInfo<'a> {
    /// The LLVM type of what has to be a scalar or a vector.
    pub fn numeric(&self) -> Result<Type<'a>> {
        self.llvm.ok_or_else(|| invalid!("the type %{} is not a scalar or a vector", self.id))
    }

    pub fn check_fits_variable(&self) -> Result<()> {
        ensure!(self.is_sized, "the type %{} has no size, so a variable cannot hold it", self.id);
        Ok(())
    }

    /// Whether it is a physical pointer.
    pub fn is_address(&self) -> bool {
        matches!(self.kind, Kind::Pointer(StorageClass::PhysicalStorageBuffer, _))
    }

    pub fn is_signed(&self) -> bool {
        matches!(self.innermost_scalar().kind, Kind::Scalar { signed: true })
    }

    /// The encoding of its scalars, if they are bfloat16 or 8-bit floats.
    pub fn small_float(&self) -> Option<SmallFloat> {
        self.innermost_scalar().encoding
    }

    /// Whether it is a vector that lowering has to split.
    pub fn is_long_vector(&self) -> bool {
        matches!(self.kind, Kind::Vector(_, count) if count > MOST_COMPONENTS)
    }

    /// That of a tiled matrix.
    pub fn spread(&self) -> Option<Spread> {
        if let Kind::Cooperative(_, _, spread, _) = self.kind { spread } else { None }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Matrix(..) | Kind::Array(..) | Kind::Struct(_))
    }

    pub fn is_large(&self) -> bool {
        self.weight > MOST_PARTS_IN_REGISTERS && self.llvm.is_none()
    }

    pub fn is_block(&self) -> bool {
        self.flags.intersects(Flags::BLOCK | Flags::BUFFER_BLOCK)
    }

    /// The number of direct parts of a composite.
    pub fn part_count(&self) -> u32 {
        match self.kind {
            Kind::Vector(_, count) | Kind::Matrix(_, count) | Kind::Array(_, count) => count,
            Kind::Cooperative(_, count, ..) => count,
            Kind::Struct(members) => members.len() as u32,
            _ => 0,
        }
    }

    pub fn part(&self, index: u32) -> Result<Ty<'a>> {
        match self.kind {
            _ if index >= self.part_count() => Err(invalid!("%{} has no part {index}", self.id)),
            Kind::Struct(members) => Ok(members[index as usize].ty),
            _ => self.element().ok_or_else(|| invalid!("%{} is not a composite", self.id)),
        }
    }

    /// The element of a vector, matrix or array.
    pub fn element(&self) -> Option<Ty<'a>> {
        match self.kind {
            Kind::Vector(element, _) | Kind::Matrix(element, _) => Some(element),
            Kind::Cooperative(component, ..) => Some(component),
            Kind::Array(element, _) | Kind::RuntimeArray(element) => Some(element),
            _ => None,
        }
    }

    /// The type inside all levels of arrays.
    pub fn without_arrays(&self) -> &Self {
        match self.kind {
            Kind::Array(element, _) | Kind::RuntimeArray(element) => element.without_arrays(),
            _ => self,
        }
    }

    /// The type inside all levels of arrays, matrices and vectors.
    pub fn innermost_scalar(&self) -> &Self {
        self.element().map_or(self, |element| element.innermost_scalar())
    }

    /// The number of elements in all levels of arrays. `None` if one is a runtime array.
    pub fn flat_length(&self) -> Option<u32> {
        match self.kind {
            Kind::Array(element, length) => Some(element.flat_length()?.saturating_mul(length)),
            Kind::RuntimeArray(_) => None,
            _ => Some(1),
        }
    }

    /// The distance between two of these in an array, in the natural layout.
    pub fn natural_stride(&self) -> u32 {
        self.size.wrapping_add(self.alignment - 1) & !(self.alignment - 1)
    }

    /// Bytes in the explicit layout. `matrix` is the stride and order of the enclosing member.
    fn explicit_size(&self, matrix: Option<(u32, bool)>) -> Result<u64, LayoutFault> {
        let fault = |problem| LayoutFault { ty: self.id, member: None, problem };
        match (self.kind, matrix) {
            (Kind::Struct(_), _) => self.block_size,
            (Kind::Array(element, _) | Kind::RuntimeArray(element), _) => {
                let stride = self.stride.ok_or(fault("has no ArrayStride decoration"))?;
                let is_empty = element.explicit_size(matrix)? == 0;
                Ok(if is_empty { 0 } else { u64::from(stride) * u64::from(self.part_count()) })
            }
            (Kind::Matrix(column, columns), Some((stride, row_major))) => Ok(u64::from(stride)
                * u64::from(if row_major { column.part_count() } else { columns })),
            (Kind::Scalar { .. } | Kind::Vector(..) | Kind::Matrix(..), _)
            | (Kind::Pointer(StorageClass::PhysicalStorageBuffer, _), _) => Ok(self.size.into()),
            _ => Err(fault("cannot be stored in a block")),
        }
    }

    /// Works out sizes and costs from the parts.
    fn measure(&mut self) -> Result<()> {
        let mut size = u64::from(self.size);
        if let Kind::Struct(members) = self.kind {
            members.iter().for_each(|member| self.include(member.ty, 1));
            self.has_volatile_member |=
                members.iter().any(|member| member.decorations.flags.contains(Flags::VOLATILE));
            let mut scalars = members.iter().filter(|m| m.ty.size != 0).map(|m| m.ty.only_scalar);
            self.only_scalar = scalars.next().flatten();
            self.only_scalar.take_if(|first| scalars.any(|other| other != Some(*first)));
            size = members.last().map_or(0, |m| u64::from(m.natural_offset) + u64::from(m.ty.size));
            self.block_size = block_size(self.id, members);
        } else if let Some(element) = self.element() {
            let count = u64::from(self.part_count());
            self.include(element, count);
            self.only_scalar = element.only_scalar;
            size = u64::from(element.size).next_multiple_of(element.alignment.into()) * count;
            if self.is_large() {
                self.copy_cost = element.copy_cost.saturating_add(1);
            }
        }
        limits::TYPE_DEPTH.check(self.depth)?;
        limits::TYPE_BYTES.check(size)?;
        self.size = size as u32;
        if (self.llvm.is_some() && !self.is_long_vector()) || size == 0 {
            (self.weight, self.copy_cost) = (1, 1);
        }
        if self.llvm.is_some() && size.is_power_of_two() {
            self.alignment = self.size.min(16);
        }
        Ok(())
    }

    fn include(&mut self, part: Ty<'a>, count: u64) {
        self.is_sized &= part.is_sized;
        self.has_volatile_member |= part.has_volatile_member;
        self.alignment = self.alignment.max(part.alignment);
        self.depth = self.depth.max(part.depth + 1);
        self.weight = self.weight.saturating_add(part.weight.saturating_mul(count));
        self.copy_cost = self.copy_cost.saturating_add(part.copy_cost.saturating_mul(count));
    }
}

impl Member<'_> {
    /// Its offset and size in the explicit layout, as member `index` of the struct `owner`.
    pub fn explicit_extent(&self, owner: Id, index: u32) -> Result<(u32, u64), LayoutFault> {
        let fault = |problem| LayoutFault { ty: owner, member: Some(index), problem };
        let offset = self.decorations.offset.ok_or(fault("has no Offset decoration"))?;
        let row_major = self.decorations.flags.contains(Flags::ROW_MAJOR);
        let matrix = self.decorations.stride.map(|stride| (stride, row_major));
        if matrix.is_none() && matches!(self.ty.without_arrays().kind, Kind::Matrix(..)) {
            return Err(fault("has no MatrixStride decoration"));
        }
        Ok((offset, self.ty.explicit_size(matrix)?))
    }
}

fn block_size(id: Id, members: &[Member<'_>]) -> Result<u64, LayoutFault> {
    (0..).zip(members).try_fold(0, |end, (index, member)| {
        let (offset, size) = member.explicit_extent(id, index)?;
        Ok(size.saturating_add(offset.into()).max(end))
    })
}

/// The declared types.
#[derive(Default)]
pub struct Types<'a> {
    by_id: FxHashMap<Id, Ty<'a>>,
    shapes: FxHashMap<Vec<usize>, usize>,
}

impl<'a> Types<'a> {
    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    fn shape(&mut self, op: Op, ty: &TypeInfo<'a>) -> usize {
        let mut key = vec![op as usize, ty.size as usize, ty.part_count() as usize];
        key.extend(ty.encoding.map(|encoding| encoding as usize));
        match ty.kind {
            Kind::Struct(members) => key.extend(members.iter().map(|member| member.ty.shape)),
            Kind::Cooperative(component, _, spread, shape) => {
                let spread = spread.map_or(0, Spread::code);
                key.extend([component.shape, shape.code() as usize, spread as usize])
            }
            Kind::Pointer(class, _) => key.push(class as usize),
            _ => key.extend(ty.element().map(|element| element.shape)),
        }
        let next = self.shapes.len();
        *self.shapes.entry(key).or_insert(next)
    }
}

impl<'a> Translator<'a> {
    pub(super) fn ty(&self, id: Id) -> Result<Ty<'a>> {
        self.types.by_id.get(&id).copied().ok_or_else(|| self.undefined(id, "type"))
    }

    /// The bytes of `ty` in the explicit layout, which it must have.
    pub(super) fn explicit_size(&self, ty: Ty<'a>) -> Result<u32> {
        let size = ty.explicit_size(None).map_err(|fault| self.layout_error(fault))?;
        limits::TYPE_BYTES.check(size)?;
        Ok(size as u32)
    }

    pub(super) fn layout_error(&self, LayoutFault { ty, member, problem }: LayoutFault) -> Error {
        let name = self.index.describe(ty);
        match member.map(|member| (member, self.index.name(ty, Some(member)))) {
            None => invalid!("the type {name} {problem}"),
            Some((member, label)) if label.is_empty() => {
                invalid!("member {member} of the struct {name} {problem}")
            }
            Some((member, label)) => {
                invalid!("member {member} ({label}) of the struct {name} {problem}")
            }
        }
    }

    /// Declares the pointer now, from its later definition. Its pointee can wait.
    pub(super) fn forward_pointer(&mut self, inst: Instruction<'a>) -> Result<()> {
        let id = inst.word(0)?;
        match self.index.definition(id) {
            Ok(pointer) if matches!(pointer.op, Op::TypePointer | Op::TypeUntypedPointerKHR) => {
                self.declare_type(pointer)
            }
            _ => Err(invalid!("the forward pointer {} is never defined", self.index.describe(id))),
        }
    }

    pub(super) fn declare_type(&mut self, inst: Instruction<'a>) -> Result<()> {
        let kind = self.type_kind(inst)?;
        let encoding = match (inst.op, inst.operands) {
            (Op::TypeFloat, &[bits, _]) => {
                Some(SmallFloat::new(bits, inst.enumerant(1, spirv::FPEncoding::from_u32)?)?)
            }
            _ => None,
        };
        let llvm = match kind {
            Kind::Scalar { .. } => Some(self.scalar_type(inst)?),
            Kind::Vector(component, 1) => component.llvm,
            Kind::Vector(component, count) | Kind::Cooperative(component, count, ..) => {
                Some(component.numeric()?.vector(count))
            }
            _ => None,
        };
        let (size, alignment) = match (kind, llvm) {
            (Kind::Scalar { .. }, Some(ty)) if !ty.is_bool() => (ty.bytes(), ty.bytes()),
            (Kind::Scalar { .. }, _) => (4, 4),
            (Kind::Pointer(StorageClass::PhysicalStorageBuffer, _), _) => (8, 8),
            _ => match self.opaque_fields(kind).len() as u32 {
                0 => (0, 1),
                fields => (4 * fields, 4),
            },
        };
        let Decorations { flags, stride, .. } = self.index.decorations(inst.id);
        let mut ty = TypeInfo {
            id: inst.id,
            kind,
            flags,
            stride,
            shape: 0,
            llvm,
            encoding,
            has_volatile_member: false,
            only_scalar: llvm.filter(|ty| !ty.is_bool()),
            is_sized: !matches!(kind, Kind::Void | Kind::Function(_) | Kind::RuntimeArray(_)),
            size,
            alignment,
            weight: 1,
            copy_cost: 1,
            depth: 0,
            block_size: Ok(0),
        };
        ty.measure()?;
        ty.shape = self
            .types
            .shape(if matches!(kind, Kind::Pointer(..)) { Op::TypePointer } else { inst.op }, &ty);
        self.types.by_id.insert(inst.id, self.arena.alloc(ty));
        Ok(())
    }

    fn scalar_type(&self, inst: Instruction<'a>) -> Result<Type<'a>> {
        match (inst.op, inst.operands) {
            (Op::TypeBool, _) => Ok(self.b.bool()),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => Ok(self.b.int(bits)),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => Ok(self.b.float(bits)),
            (Op::TypeFloat, &[bits, _]) => Ok(self.b.int(bits)),
            _ => Err(Error::unsupported(format!("a number of {} bits", inst.word(0)?))),
        }
    }

    fn type_kind(&mut self, inst: Instruction<'a>) -> Result<Kind<'a>> {
        let inner = || self.part_type(inst.word(0)?);
        Ok(match inst.op {
            Op::TypeVoid => Kind::Void,
            Op::TypeFunction => Kind::Function(inst),
            Op::TypeBool | Op::TypeFloat => Kind::Scalar { signed: false },
            Op::TypeInt => Kind::Scalar { signed: inst.word(1)? != 0 },
            Op::TypeVector | Op::TypeVectorIdEXT => {
                let count = inst.word(1)?;
                let count =
                    if inst.op == Op::TypeVector { count } else { self.constant_u32(count)? };
                ensure!(matches!(inner()?.kind, Kind::Scalar { .. }), "a component is no scalar");
                ensure!(count != 0, "a vector has no components");
                limits::COMPONENTS.check(count)?;
                Kind::Vector(inner()?, count)
            }
            Op::TypeMatrix => {
                let (column, count) = (inner()?.numeric()?, inst.word(1)?);
                ensure!(
                    (2..=MOST_COMPONENTS).contains(&column.lanes()) && column.scalar().is_float(),
                    "a column is no float vector"
                );
                ensure!((2..=4).contains(&count), "a matrix cannot have {count} columns");
                Kind::Matrix(inner()?, count)
            }
            Op::TypeCooperativeMatrixKHR if self.reflection.graphics.is_some() => {
                return Err(Error::unsupported("a cooperative matrix outside of a compute shader"));
            }
            Op::TypeCooperativeMatrixKHR => self.cooperative_type(inst)?,
            Op::TypeTensorLayoutNV | Op::TypeTensorViewNV => self.tensor_type(inst)?,
            Op::TypeArray => {
                let length = self.constant_u32(inst.word(1)?)?;
                Kind::Array(inner()?, length)
            }
            Op::TypeRuntimeArray => Kind::RuntimeArray(inner()?),
            Op::TypeStruct => Kind::Struct(self.members(inst)?),
            Op::TypePointer => {
                Kind::Pointer(inst.enumerant(0, StorageClass::from_u32)?, inst.word(1)?)
            }
            Op::TypeUntypedPointerKHR => {
                self.declare_type(Instruction { op: Op::TypeVoid, id: UNTYPED, ..inst })?;
                Kind::Pointer(inst.enumerant(0, StorageClass::from_u32)?, UNTYPED)
            }
            Op::TypeSampler => Kind::Sampler,
            Op::TypeImage => Kind::Image(ImageType {
                signed: inner()?.is_signed(),
                dim: inst.enumerant(1, Dim::from_u32)?,
                arrayed: inst.word(3)? != 0,
                multisampled: inst.word(4)? != 0,
                sampled: inst.word(5)?,
                format: inst.enumerant(6, ImageFormat::from_u32)?,
            }),
            Op::TypeSampledImage => match inner()?.kind {
                Kind::Image(image) => Kind::SampledImage(image),
                _ => return Err(invalid!("the operand is not an image type")),
            },
            _ => return Err(super::unsupported_instruction(self.index, inst)),
        })
    }

    fn part_type(&self, id: Id) -> Result<Ty<'a>> {
        let ty = self.ty(id)?;
        ensure!(
            !matches!(ty.kind, Kind::Void | Kind::Function(_)),
            "%{id} cannot be part of a type"
        );
        Ok(ty)
    }

    fn members(&self, inst: Instruction<'a>) -> Result<&'a [Member<'a>]> {
        let mut end = 0u64;
        let members = self.arena.alloc_slice_try_fill_with(inst.operands.len(), |index| {
            let ty = self.part_type(inst.operands[index])?;
            let offset = end.next_multiple_of(ty.alignment.into());
            end = offset + u64::from(ty.size);
            limits::TYPE_BYTES.check(end)?;
            let decorations = self.index.member_decorations(inst.id, index as u32);
            Ok::<_, Error>(Member { ty, natural_offset: offset as u32, decorations })
        });
        Ok(members?)
    }
}
