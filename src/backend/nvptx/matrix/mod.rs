//! Cooperative matrices on tensor cores.
//!
//! A matrix is tiles of 8 by 8. Of each, a lane holds two neighbours in one line: a row, or a column
//! of B. Bytes lie the same way, which permutes the terms of a product alike in A and B.

mod fields;
mod pairs;
mod tiles;
mod wait;
mod warpgroup;

pub use fields::run as share_fields;
pub use pairs::run as pair_halves;
pub use wait::run as wait_for_products;

use super::memory::MAX_WORKGROUP_BYTES;
use super::registers;
use super::{Settings, costs};
use crate::Result;
use crate::backend::common::matrix::{
    self as common, Bit, Factor, Hardware, Layout, STAGE_ALIGNMENT, component, position,
};
use crate::backend::common::variables::bytes_in;
use crate::ir::{
    Builder, Call, Function, MatrixAccess, MatrixProduct, MatrixRole, MatrixShape, Opcode, Space,
    TILE, TiledProduct, Type, Value,
};
use crate::model::{Component, MatrixKind, Unit};

const FIRST_WITH_HALVES: u32 = 75;
const FIRST_WITH_ALL: u32 = 80;
/// No later GPU has `wgmma`.
const WITH_WARPGROUPS: u32 = 90;

impl Settings {
    pub(super) fn has_warpgroups(&self) -> bool {
        self.sm == WITH_WARPGROUPS
    }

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

/// Replaces the calls of tiled matrices. Gives the workgroup memory that a launch has to add.
pub fn lower_tiles(unit: &Unit<'_>, function: Function<'_>, settings: &Settings) -> Result<u32> {
    tiles::lower_shuffles(function);
    let declared = bytes_in(function, Space::WORKGROUP).next_multiple_of(STAGE_ALIGNMENT.into());
    let mut added = 0;
    common::lower_tiles(unit, function, settings, |b, bytes| {
        if declared + u64::from(bytes) <= MAX_WORKGROUP_BYTES {
            return common::declare_stages(b, bytes);
        }
        // It starts wherever the declared memory ends.
        added = bytes + STAGE_ALIGNMENT;
        let start = b.declare_global(c"stage", Space::WORKGROUP, 16);
        let gap = b.and(b.neg(b.ptr_to_int(start, b.i32())), b.u32(STAGE_ALIGNMENT - 1));
        b.offset(start, gap)
    })?;
    Ok(added)
}

/// Code with `wgmma` runs on `sm_90` alone. Its loads come back for the rest of each line soon, so
/// the L2 cache fetches that at once.
pub fn finish_text(ptx: String) -> String {
    if !ptx.contains(warpgroup::PRODUCT) {
        return ptx;
    }
    let changes = [
        (".target sm_90", ".target sm_90a"),
        ("ld.global.b", "ld.global.L2::256B.b"),
        ("ld.global.v", "ld.global.L2::256B.v"),
    ];
    changes.into_iter().fold(ptx, |ptx, (old, new)| ptx.replace(old, new))
}

fn is_tiled(shape: MatrixShape) -> bool {
    shape.rows >= TILE && shape.columns >= TILE
}

impl Hardware for Settings {
    /// Pairs of 16-bit values stay one register.
    const SPLIT: &str = "function(scalarizer<min-bits=32>,instsimplify,dce)";
    const ACCESS_BITS: Option<u32> = Some(32);

    /// The tile below comes next, so that `ldmatrix` fills registers in the order that `mma` needs.
    fn first_bits(&self, shape: MatrixShape) -> &[Bit] {
        use Bit::{Column, Row};
        match shape.role {
            _ if !is_tiled(shape) => &[],
            MatrixRole::B => &[Row(1), Row(2), Column(0), Column(1), Column(2), Row(0), Row(3)],
            _ => &[Column(1), Column(2), Row(0), Row(1), Row(2), Column(0), Row(3)],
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
        let major = usize::from(access.is_column_major);
        let corner = |tile: u32, axis: usize| layout.coordinates(2 * tile * layout.lanes)[axis];
        // Each eight lanes name the lines of one tile.
        let line = layout.of_lane(b, lane, |lane| corner(lane / TILE % count, major) + lane % TILE);
        let along = layout.of_lane(b, lane, |lane| 2 * corner(lane / TILE % count, 1 - major));
        let mut components = Vec::new();
        for first in (0..tiles).step_by(count as usize) {
            let line = b.with_constant(Opcode::Add, line, corner(first, major).into());
            let bytes = b.with_constant(Opcode::Add, along, (2 * corner(first, 1 - major)).into());
            for register in load_tiles(b, position(b, access, line, bytes), count, is_transposed) {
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
        let instruction = self.mma(product)?;
        let depth = instruction.depth;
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
            b.vector(&picks.map(|at| from[at]).collect::<Vec<_>>())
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
                let [[w, x], [y, z]] = [m, m + TILE].map(|row| indices(of_c, [row, n]));
                let factors = of_rows.chain(of_columns).collect();
                [sums[w], sums[x], sums[y], sums[z]] =
                    instruction.apply(b, factors, [w, x, y, z].map(|at| sums[at]));
            }
        }
        Some(b.vector(&sums))
    }

    fn room_for_stages(&self) -> u32 {
        if self.has_warpgroups() { costs::STAGE_BYTES_WITH_WARPGROUPS } else { costs::STAGE_BYTES }
    }

    fn multiplies_tiles(&self, product: &TiledProduct<'_>) -> bool {
        let operands = &product.operands;
        let has_pairs = operands.a.value.ty().scalar().bits() == 16;
        has_pairs && product.spreads[2].grid().1 == 2 * TILE && self.mma(operands).is_some()
    }

    fn multiply_tiles<'c>(
        &self,
        b: &Builder<'c>,
        product: &TiledProduct<'c>,
        factors: [Factor<'c>; 2],
        meet: &dyn Fn(),
    ) -> Value<'c> {
        if let Some(plan) = warpgroup::Plan::new(product, factors).filter(|_| self.has_warpgroups())
        {
            return plan.build(b, meet);
        }
        meet();
        let instruction = self.mma(&product.operands).expect("it multiplies these tiles");
        tiles::multiply(b, &instruction, product, factors)
    }
}

/// `ldmatrix`, for which each eight lanes name the lines of one of `count` tiles.
fn load_tiles<'c>(
    b: &Builder<'c>,
    line: Value<'c>,
    count: u32,
    transposes: bool,
) -> Vec<Value<'c>> {
    let transposed = if transposes { ".trans" } else { "" };
    let name = format!("nvvm.ldmatrix.sync.aligned.m8n8.x{count}{transposed}.b16");
    registers(b, b.call_intrinsic(&name, &[line.ty()], &[line]))
}

/// An `mma` of 16 rows, 8 columns and `depth` terms.
struct Instruction<'c> {
    name: String,
    depth: u32,
    /// The type in which it takes its factors.
    register: Type<'c>,
}

impl<'c> Instruction<'c> {
    /// `factors` are the registers of A and then of B, in any type.
    fn apply(
        &self,
        b: &Builder<'c>,
        factors: Vec<Value<'c>>,
        sums: [Value<'c>; 4],
    ) -> [Value<'c>; 4] {
        let mut arguments: Vec<_> =
            factors.into_iter().map(|it| b.bitcast(it, self.register)).collect();
        match sums[0].ty().bits() {
            16 => arguments.extend(sums.chunks(2).map(|pair| b.vector(pair))),
            _ => arguments.extend(sums),
        }
        let result = registers(b, b.call_intrinsic(&self.name, &[], &arguments));
        let result: Vec<_> = result.into_iter().flat_map(|register| b.lanes(register)).collect();
        std::array::from_fn(|index| result[index])
    }
}

impl Settings {
    fn mma<'c>(&self, product: &MatrixProduct<'c>) -> Option<Instruction<'c>> {
        use Component::*;
        let factor = product.a.value.ty().scalar();
        let dword = factor.with_int(32);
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
                    factor.vector(2),
                ),
                [BFloat16, BFloat16, F32] if has_all => ("bf16".into(), [16, 8], dword),
                [x @ (I8 | U8), y @ (I8 | U8), I32 | U32] if has_all => {
                    let [x, y] = [x, y].map(name);
                    (if x == y { x.into() } else { format!("{x}.{y}") }, [32, 16], dword)
                }
                _ => return None,
            };
        let depth = depths.into_iter().find(|&it| product.a.shape.columns.is_multiple_of(it))?;
        let name = format!("nvvm.mma.m16n8k{depth}.row.col.{types}");
        let fits = product.c.shape.rows >= 16 && is_tiled(product.c.shape);
        fits.then_some(Instruction { name, depth, register })
    }
}
