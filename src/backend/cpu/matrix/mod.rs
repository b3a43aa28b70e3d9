//! Cooperative matrices, as calls of small routines on private memory. See `docs/matrices.md`.
//!
//! Private memory is interleaved by lane. So where each lane has a word for each of its components,
//! a subgroup's matrix is one dense array of words, which a routine can take whatever the width of
//! the subgroup. The shader's own code is then a call for each load, store and product.
//!
//! | Module | Job |
//! |---|---|
//! | [`order`] | Chooses whether those words run along rows or columns |
//! | [`homes`] | Finds the private memory of each operand and result |
//! | [`routine`] | What a call names, until the vectoriser has it built |
//! | [`transfer`], [`product`], [`method`], [`words`] | The code of the routines |

mod homes;
mod method;
mod order;
mod product;
pub mod routine;
mod transfer;
mod words;

use super::{Cpu, Isa};
use crate::Result;
use crate::abi::BufferDescriptor;
use crate::backend::common::matrix as expansion;
use crate::ir::{
    Builder, Call, Cfg, Fragment, Function, MatrixAccess, MatrixProduct, MatrixRole, MatrixShape,
    Space, Type, Value,
};
use crate::model::{Component, MatrixKind, Unit};
use homes::Homes;
use order::Order;
use product::Product;
use routine::{Element, Routine};
use std::ops::RangeInclusive;
use transfer::{Reach, Transfer};

/// The rows and the columns that routines take: at least a register of any level, and few enough
/// for the margins of an arena.
const SIDES: RangeInclusive<u32> = 4..=256;

impl Isa {
    /// Programs take the first size. In a larger one, more products share each converted factor.
    pub(crate) fn matrix_kinds(self) -> Vec<MatrixKind> {
        use Component::*;
        let types = [(F16, F32), (F16, F16), (BFloat16, F32), (I8, I32), (U8, U32)];
        let sizes = [[32, 32, 16], [16, 16, 16]].into_iter().filter(|_| self.converts_halves());
        let sized = |size| types.map(|(factor, sum)| MatrixKind { size, factor, sum });
        // Given this one, programs multiply quantized weights as floats. Their own dot products of
        // bytes are faster at every level.
        let is_slower =
            |kind: &MatrixKind| (kind.size, kind.factor, kind.sum) == ([32, 32, 16], F16, F32);
        sizes.flat_map(sized).filter(|kind| !is_slower(kind)).collect()
    }
}

/// Must come first, as the lowering leaves the vectors of matrices whole. One matrix that no routine
/// takes leaves all to the expansion, so that they have one layout.
pub fn lower(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    if unit.has_tiles || !function.has_matrices() {
        expansion::lower_tiles(unit, function, &(), expansion::declare_stages)?;
        return expansion::run(unit, function, &());
    }
    let calls = Call::all_in(function).into_iter().map(|(_, instruction)| instruction);
    let calls: Vec<_> = calls.filter(|&call| !matrices(call).is_empty()).collect();
    let fits = |(shape, ty): (MatrixShape, Type<'_>)| {
        let has_no_copies = shape.rows * shape.columns == ty.lanes() * cpu.launch.subgroup_size;
        SIDES.contains(&shape.rows)
            && SIDES.contains(&shape.columns)
            && ty.scalar().bits() <= 32
            && has_no_copies
    };
    if Cpu::is_coarse(unit, cpu) || !calls.iter().flat_map(|&call| matrices(call)).all(fits) {
        return expansion::run(unit, function, &());
    }
    let b = &Builder::new(function.module());
    let mut lowering = Lowering {
        b,
        order: Order::choose(&Cfg::new(function)),
        homes: Homes::new(b, function),
        routines: &mut cpu.routines,
        is_robust: unit.options.robust_buffer_access,
    };
    for call in calls {
        if let Some(access) = MatrixAccess::of(call) {
            lowering.transfer(call, &access);
        } else if let Some(product) = MatrixProduct::of(call) {
            lowering.multiply(call, &product);
        }
    }
    lowering.homes.finish();
    expansion::split::<()>(unit, function);
    Ok(())
}

/// The shape and the vector type of each matrix that an instruction loads, stores or multiplies.
fn matrices(instruction: Value<'_>) -> Vec<(MatrixShape, Type<'_>)> {
    if let Some(MatrixProduct { a, b, c }) = MatrixProduct::of(instruction) {
        return [a, b, c].map(|operand| (operand.shape, operand.value.ty())).into();
    }
    let access = MatrixAccess::of(instruction);
    Vec::from_iter(access.map(|access| (access.shape, access.value.unwrap_or(instruction).ty())))
}

struct Lowering<'a, 'c> {
    b: &'a Builder<'c>,
    order: Order,
    homes: Homes<'a, 'c>,
    routines: &'a mut Vec<Routine>,
    is_robust: bool,
}

impl<'c> Lowering<'_, 'c> {
    fn transfer(&mut self, call: Value<'c>, access: &MatrixAccess<'c>) {
        let (b, shape) = (self.b, access.shape);
        let home = match access.value {
            Some(value) => self.homes.of_stored(call, value),
            None => self.homes.of_result(call).pointer,
        };
        let (reach, start, room) = self.locate(access);
        let [lines, length] = match access.is_column_major {
            true => [shape.columns, shape.rows],
            false => [shape.rows, shape.columns],
        };
        let transfer = Transfer {
            element: Element::of(Fragment { shape, value: access.value.unwrap_or(call) }),
            lines,
            length,
            is_transposed: access.is_column_major != self.order.is_by_columns(shape.role),
            is_store: access.value.is_some(),
            reach,
        };
        self.call(Routine::Transfer(transfer), [home, start, b.zext(access.stride, b.i64()), room]);
    }

    /// Where an access starts, and the bytes from there to the end of a buffer that is checked.
    fn locate(&self, access: &MatrixAccess<'c>) -> (Reach, Value<'c>, Value<'c>) {
        let b = self.b;
        let Some(buffer) = access.buffer else {
            let is_shared = access.position.ty().space() == Some(Space::WORKGROUP);
            let reach = if is_shared { Reach::Workgroup } else { Reach::Trusted };
            return (reach, access.position, b.u64(0));
        };
        let address = buffer.field(b, b.i64(), std::mem::offset_of!(BufferDescriptor, address));
        let offset = b.zext(access.position, b.i64());
        let start = b.add(address, offset);
        if !self.is_robust {
            return (Reach::Trusted, start, b.u64(0));
        }
        (Reach::Checked, start, b.sub(b.zext(buffer.range(b), b.i64()), offset))
    }

    fn multiply(&mut self, call: Value<'c>, &MatrixProduct { a, b, c }: &MatrixProduct<'c>) {
        let (rows, columns) = (c.shape.rows, c.shape.columns);
        let (scalars, vectors, lines, length) =
            match self.order.is_by_columns(MatrixRole::Accumulator) {
                true => (b, a, columns, rows),
                false => (a, b, rows, columns),
            };
        let role = scalars.shape.role;
        let product = Product {
            factors: [scalars, vectors].map(Element::of),
            lines,
            length,
            depth: a.shape.columns,
            has_adjacent_terms: self.order.is_by_columns(role) == (role == MatrixRole::B),
        };
        let homes = self.homes.of_product(call, [scalars.value, vectors.value, c.value]);
        self.call(Routine::Product(product), homes);
    }

    fn call(&mut self, routine: Routine, operands: [Value<'c>; 4]) {
        let index = self.routines.iter().position(|&known| known == routine).unwrap_or_else(|| {
            self.routines.push(routine);
            self.routines.len() - 1
        });
        let arguments = [&[self.b.u32(index as u32)], &operands[..]].concat();
        self.b.llpc(Call::MatrixRoutine, self.b.void(), &arguments);
    }
}
