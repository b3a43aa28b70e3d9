//! The `llpc.matrix.*` calls, for cooperative matrices. See `docs/matrices.md`.
//!
//! A matrix is a vector of the components that one invocation holds. Which those are is up to the
//! back end, so only the calls here know rows and columns.

use super::footprint::Touch;
use super::{Builder, Call, Footprint, Function, Handle, Region, Tiled, TiledProduct, Type, Value};

/// The operand of a product that a matrix can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MatrixRole {
    A,
    B,
    Accumulator,
}

/// What the bits of a component stand for, where its LLVM type does not say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// A float, or an unsigned integer.
    Plain,
    Signed,
    BFloat16,
    /// The 8-bit floats. Only the `spirv` target multiplies them as they are.
    E4M3,
    E5M2,
}

/// The type of a matrix, but for the width of its components.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MatrixShape {
    /// A power of two, as `columns` is.
    pub rows: u32,
    pub columns: u32,
    pub role: MatrixRole,
    pub encoding: Encoding,
}

impl MatrixShape {
    pub fn code(self) -> u32 {
        let [rows, columns] = [self.rows, self.columns].map(|size| size.ilog2() as u8);
        u32::from_le_bytes([rows, columns, self.role as u8, self.encoding as u8])
    }

    pub fn from_code(code: Value<'_>) -> Option<Self> {
        use {Encoding::*, MatrixRole::*};
        let [rows, columns, role, encoding, ..] = code.as_u64()?.to_le_bytes();
        let size = |log: u8| 1u16.checked_shl(log.into()).map(u32::from);
        Some(Self {
            rows: size(rows)?,
            columns: size(columns)?,
            role: *[A, B, Accumulator].get(usize::from(role))?,
            encoding: *[Plain, Signed, BFloat16, E4M3, E5M2].get(usize::from(encoding))?,
        })
    }
}

/// A matrix as one invocation holds it.
#[derive(Debug, Clone, Copy)]
pub struct Fragment<'c> {
    pub shape: MatrixShape,
    pub value: Value<'c>,
}

impl<'c> Fragment<'c> {
    fn of(shape: Value<'c>, value: Value<'c>) -> Option<Self> {
        Some(Self { shape: MatrixShape::from_code(shape)?, value })
    }
}

/// A load or a store of a matrix.
#[derive(Debug, Clone, Copy)]
pub struct MatrixAccess<'c> {
    pub shape: MatrixShape,
    /// `None` if `position` is a pointer.
    pub buffer: Option<Handle<'c>>,
    /// The offset in the buffer, or the pointer.
    pub position: Value<'c>,
    /// The bytes from one line to the next. A line is a row, or a column if `is_column_major`.
    pub stride: Value<'c>,
    pub is_column_major: bool,
    pub is_coherent: bool,
    /// What a store writes.
    pub value: Option<Value<'c>>,
}

impl<'c> MatrixAccess<'c> {
    pub fn build(&self, b: &Builder<'c>, result: Type<'c>) -> Value<'c> {
        let absent = b.flag(false);
        let mut arguments = vec![
            self.buffer.map_or(absent, |buffer| buffer.resource),
            self.buffer.map_or(absent, |buffer| buffer.element),
            self.position,
            self.stride,
            b.u32(self.shape.code()),
            b.flag(self.is_column_major),
            b.flag(self.is_coherent),
        ];
        arguments.extend(self.value);
        b.llpc(Call::MatrixAccess, result, &arguments)
    }

    pub fn of(instruction: Value<'c>) -> Option<Self> {
        Call::of(instruction).filter(|&call| call == Call::MatrixAccess)?;
        let operands = instruction.operands();
        let (&[resource, element, position, stride, shape, order, coherent], rest) =
            operands.split_first_chunk()?;
        Some(Self {
            shape: MatrixShape::from_code(shape)?,
            buffer: (!resource.ty().is_bool()).then_some(Handle { resource, element }),
            position,
            stride,
            is_column_major: !order.is_zero(),
            is_coherent: !coherent.is_zero(),
            value: rest.first().copied(),
        })
    }

    pub(super) fn footprint(self) -> Option<Footprint<'c>> {
        let pointed_to = || self.position.ty().space().map(Region::Space);
        Some(Footprint {
            region: self.buffer.map(Region::Buffer).or_else(pointed_to)?,
            position: self.position,
            touch: if self.value.is_some() { Touch::Write } else { Touch::Read },
            is_coherent: self.is_coherent,
            expected: None,
        })
    }

    /// What Vulkan has the address of each line be a multiple of.
    pub fn alignment(&self, component: Type<'c>) -> u32 {
        let line = if self.is_column_major { self.shape.rows } else { self.shape.columns };
        (line * component.bytes()).min(16)
    }
}

/// `a * b + c`, with the type of `c`.
#[derive(Debug, Clone, Copy)]
pub struct MatrixProduct<'c> {
    pub a: Fragment<'c>,
    pub b: Fragment<'c>,
    pub c: Fragment<'c>,
}

impl<'c> MatrixProduct<'c> {
    pub fn build(&self, b: &Builder<'c>) -> Value<'c> {
        let arguments = [self.a, self.b, self.c].map(|it| [b.u32(it.shape.code()), it.value]);
        b.llpc(Call::MatrixProduct, self.c.value.ty(), arguments.as_flattened())
    }

    pub fn of(instruction: Value<'c>) -> Option<Self> {
        Call::of(instruction).filter(|&call| call == Call::MatrixProduct)?;
        let operands = instruction.operands();
        let (&[a, b, c], []) = operands.as_chunks::<2>().0.split_first_chunk()? else {
            return None;
        };
        let fragment = |[shape, value]: [Value<'c>; 2]| Fragment::of(shape, value);
        Some(Self { a: fragment(a)?, b: fragment(b)?, c: fragment(c)? })
    }
}

/// A conversion that is left to a Vulkan device, which may lay each component type out differently.
#[derive(Debug, Clone, Copy)]
pub struct MatrixConversion<'c> {
    pub source: Fragment<'c>,
    /// Of the result.
    pub shape: MatrixShape,
    /// SPIR-V's.
    pub opcode: u32,
    /// Whether what is too large for an 8-bit float becomes the largest.
    pub saturates: bool,
}

impl<'c> MatrixConversion<'c> {
    pub fn build(&self, b: &Builder<'c>, result: Type<'c>) -> Value<'c> {
        let codes = [self.source.shape.code(), self.shape.code(), self.opcode];
        let [from, to, opcode] = codes.map(|code| b.u32(code));
        let arguments = [from, self.source.value, to, opcode, b.flag(self.saturates)];
        b.llpc(Call::MatrixConvert, result, &arguments)
    }

    pub fn of(instruction: Value<'c>) -> Option<Self> {
        Call::of(instruction).filter(|&call| call == Call::MatrixConvert)?;
        let [from, value, to, opcode, saturates] = instruction.operands()[..] else { return None };
        Some(Self {
            source: Fragment::of(from, value)?,
            shape: MatrixShape::from_code(to)?,
            opcode: opcode.as_u64()? as u32,
            saturates: !saturates.is_zero(),
        })
    }
}

/// Whether `instruction` has every argument of its matrix call, and known codes.
pub(super) fn is_complete(instruction: Value<'_>) -> bool {
    match (Call::of(instruction), &instruction.operands()[..]) {
        (Some(Call::MatrixLength), &[shape, _]) => MatrixShape::from_code(shape).is_some(),
        (Some(Call::MatrixRoutine), operands) => operands.len() == 5,
        (Some(Call::MatrixConvert), _) => MatrixConversion::of(instruction).is_some(),
        (Some(Call::TilesDeal), _) => Tiled::dealt_by(instruction).is_some(),
        (Some(Call::TilesProduct), _) => TiledProduct::of(instruction).is_some(),
        _ => MatrixAccess::of(instruction).is_some() || MatrixProduct::of(instruction).is_some(),
    }
}

impl Function<'_> {
    /// Whether its module loads, stores or multiplies a cooperative matrix.
    pub fn has_matrices(self) -> bool {
        self.module().functions().into_iter().any(|function| {
            matches!(Call::declared_by(function), Some(Call::MatrixAccess | Call::MatrixProduct))
                && function.value().is_used()
        })
    }
}
