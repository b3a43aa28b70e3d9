//! Cooperative matrices on tensor cores.
//!
//! A matrix is tiles of 8 by 8. Of each, a lane holds two neighbours in one line: a row, or a column
//! of B. Bytes lie the same way, which permutes the terms of a product alike in A and B.

use super::Settings;
use crate::backend::common::matrix::{Bit, Hardware, Layout, component, position};
use crate::ir::{
    Builder, Call, MatrixAccess, MatrixProduct, MatrixRole, MatrixShape, Opcode, Space, Type, Value,
};
use crate::model::{Component, MatrixKind};

const TILE: u32 = 8;
const FIRST_WITH_HALVES: u32 = 75;
const FIRST_WITH_ALL: u32 = 80;

impl Settings {
    /// The products that its tensor cores do, the best first.
    pub(crate) fn matrix_kinds(&self) -> Vec<MatrixKind> {
        use Component::*;
        let halves = [(F16, F16), (F16, F32)].map(|types| (types, 16, FIRST_WITH_HALVES));
        let others = [((BFloat16, F32), 16), ((I8, I32), 32), ((U8, U32), 32)];
        let all = halves.into_iter().chain(others.map(|(types, k)| (types, k, FIRST_WITH_ALL)));
        let offered = all.filter(|&(.., first)| self.sm >= first);
        let sized = |(n, part): (u32, u32)| {
            let kind =
                move |((factor, sum), k, _)| MatrixKind { size: [16, n, k / part], factor, sum };
            offered.clone().map(kind)
        };
        [(16, 1), (8, 1), (8, 2)].into_iter().flat_map(sized).collect()
    }
}

fn is_tiled(shape: MatrixShape) -> bool {
    shape.rows >= TILE && shape.columns >= TILE
}

impl Hardware for Settings {
    /// Pairs of 16-bit values stay one register.
    const SPLIT: &str = "function(scalarizer<min-bits=32;load-store>,instsimplify,dce)";

    fn first_bits(&self, shape: MatrixShape) -> &[Bit] {
        use Bit::{Column, Row};
        match shape.role {
            _ if !is_tiled(shape) => &[],
            MatrixRole::B => &[Row(1), Row(2), Column(0), Column(1), Column(2), Row(0)],
            _ => &[Column(1), Column(2), Row(0), Row(1), Row(2), Column(0)],
        }
    }

    /// `ldmatrix` loads up to four tiles, and transposes them for free.
    fn load<'c>(
        &self,
        b: &Builder<'c>,
        access: &MatrixAccess<'c>,
        layout: &Layout,
        ty: Type<'c>,
    ) -> Option<Value<'c>> {
        let pointer = access.position.ty();
        let is_plain = pointer.space() == Some(Space::WORKGROUP) && !access.is_coherent;
        let fits = is_tiled(access.shape) && ty.scalar().bits() == 16;
        if !is_plain || !fits || self.sm < FIRST_WITH_HALVES {
            return None;
        }
        let (tiles, lane) = (ty.lanes() / 2, b.llpc(Call::Lane, b.i32(), &[]));
        let count = tiles.min(4);
        let is_transposed = access.is_column_major != (access.shape.role == MatrixRole::B);
        let transposed = if is_transposed { ".trans" } else { "" };
        let name = format!("nvvm.ldmatrix.sync.aligned.m8n8.x{count}{transposed}.b16");
        let major = usize::from(access.is_column_major);
        let corner = |tile: u32, axis: usize| layout.coordinates(2 * tile * layout.lanes)[axis];
        // Each eight lanes name the lines of one tile.
        let line = layout.of_lane(b, lane, |lane| corner(lane / TILE % count, major) + lane % TILE);
        let along = layout.of_lane(b, lane, |lane| 2 * corner(lane / TILE % count, 1 - major));
        let mut components = Vec::new();
        for first in (0..tiles).step_by(count as usize) {
            let line = b.with_constant(Opcode::Add, line, corner(first, major).into());
            let bytes = b.with_constant(Opcode::Add, along, (2 * corner(first, 1 - major)).into());
            let loaded = b.call_intrinsic(&name, &[pointer], &[position(b, access, line, bytes)]);
            for register in registers(b, loaded) {
                components.extend(b.lanes(b.bitcast(register, ty.scalar().vector(2))));
            }
        }
        Some(b.vector(&components))
    }

    fn multiply<'c>(
        &self,
        b: &Builder<'c>,
        product: &MatrixProduct<'c>,
        [of_a, of_b, of_c]: &[Layout; 3],
    ) -> Option<Value<'c>> {
        let Instruction { name, depth, register } = self.instruction(b, product)?;
        let (rows, columns) = (product.c.shape.rows, product.c.shape.columns);
        let indices = |layout: &Layout, corner| {
            let first = (layout.slot(corner) / layout.lanes) as usize;
            [first, first + 1]
        };
        let (x, y) = (b.lanes(product.a.value), b.lanes(product.b.value));
        let mut sums = b.lanes(product.c.value);
        // The terms that one register has a share of.
        let span = TILE * 16 / x[0].ty().bits();
        let pack = |from: &[Value<'c>], layout, corner: &dyn Fn(u32) -> [u32; 2]| {
            let picks = (0..span).step_by(TILE as usize).flat_map(|k| indices(layout, corner(k)));
            b.bitcast(b.vector(&picks.map(|at| from[at]).collect::<Vec<_>>()), register)
        };
        let corners =
            (0..rows).step_by(16).flat_map(|m| (0..columns).step_by(8).map(move |n| (m, n)));
        for start in (0..product.a.shape.columns).step_by(depth as usize) {
            for (m, n) in corners.clone() {
                let starts = (start..start + depth).step_by(span as usize);
                let of_rows = starts.clone().flat_map(|start| {
                    [m, m + TILE].map(|row| pack(&x, of_a, &|k| [row, start + k]))
                });
                let of_columns = starts.map(|start| pack(&y, of_b, &|k| [start + k, n]));
                let mut arguments: Vec<_> = of_rows.chain(of_columns).collect();
                let places = [m, m + TILE].map(|row| indices(of_c, [row, n]));
                for pair in places.map(|pair| pair.map(|at| sums[at])) {
                    match pair[0].ty().bits() {
                        16 => arguments.push(b.vector(&pair)),
                        _ => arguments.extend(pair),
                    }
                }
                let result = registers(b, b.call_intrinsic(&name, &[], &arguments));
                let result = result.into_iter().flat_map(|register| b.lanes(register));
                places.as_flattened().iter().zip(result).for_each(|(&at, sum)| sums[at] = sum);
            }
        }
        Some(b.vector(&sums))
    }
}

/// An `mma` of 16 rows, 8 columns and `depth` terms.
struct Instruction<'c> {
    name: String,
    depth: u32,
    /// The type in which it takes its factors.
    register: Type<'c>,
}

impl Settings {
    fn instruction<'c>(
        &self,
        b: &Builder<'c>,
        product: &MatrixProduct<'c>,
    ) -> Option<Instruction<'c>> {
        use Component::*;
        let name = |component| match component {
            F16 => "f16",
            I8 => "s8",
            U8 => "u8",
            _ => "f32",
        };
        let has_all = self.sm >= FIRST_WITH_ALL;
        let (types, depths, register) =
            match [component(product.a)?, component(product.b)?, component(product.c)?] {
                [F16, F16, sum @ (F16 | F32)] if self.sm >= FIRST_WITH_HALVES => (
                    format!("{0}.{0}", name(sum)),
                    [if has_all { 16 } else { 8 }, 8],
                    b.f16().vector(2),
                ),
                [BFloat16, BFloat16, F32] if has_all => ("bf16".into(), [16, 8], b.i32()),
                [x @ (I8 | U8), y @ (I8 | U8), I32 | U32] if has_all => {
                    let [x, y] = [x, y].map(name);
                    (if x == y { x.into() } else { format!("{x}.{y}") }, [32, 16], b.i32())
                }
                _ => return None,
            };
        let depth = depths.into_iter().find(|&depth| depth <= product.a.shape.columns)?;
        let name = format!("nvvm.mma.m16n8k{depth}.row.col.{types}");
        let fits = product.c.shape.rows >= 16 && is_tiled(product.c.shape);
        fits.then_some(Instruction { name, depth, register })
    }
}

/// The members of an intrinsic's result.
fn registers<'c>(b: &Builder<'c>, result: Value<'c>) -> Vec<Value<'c>> {
    match result.ty().members().len() as u32 {
        0 => vec![result],
        count => (0..count).map(|index| b.extract_value(result, index)).collect(),
    }
}
