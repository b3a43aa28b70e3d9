//! Cooperative matrices on the WMMA instructions of gfx11 and gfx12.
//!
//! A matrix is tiles of 16 by 16. Each row of 16 lanes spans a tile's columns, or the rows of A.

use super::{Gpu, Plan};
use crate::backend::common::matrix::{Bit, Hardware, Layout, component};
use crate::ir::{Builder, MatrixProduct, MatrixRole, MatrixShape, Value};
use crate::model::{Component, MatrixKind};

const TILE: u32 = 16;

impl Gpu {
    /// The products that are one instruction.
    pub(crate) fn matrix_kinds(self) -> Vec<MatrixKind> {
        use Component::*;
        let types = [(F16, F16), (F16, F32), (BFloat16, F32), (I8, I32), (U8, U32)];
        let offered = types.into_iter().filter(|_| self.has_wmma());
        offered.map(|(factor, sum)| MatrixKind { size: [TILE; 3], factor, sum }).collect()
    }

    /// The lanes that share A or B, where each such group of a wave needs a copy of its own.
    pub(crate) fn factor_lanes(self) -> Option<u32> {
        self.has_unpacked_wmma().then_some(TILE)
    }
}

fn is_tiled(shape: MatrixShape) -> bool {
    shape.rows >= TILE && shape.columns >= TILE
}

impl Hardware for Plan {
    /// Pairs of 16-bit values stay one register.
    const SPLIT: &str = "function(scalarizer<min-bits=32>,instsimplify,dce)";
    const ACCESS_BITS: Option<u32> = None;

    fn first_bits(&self, shape: MatrixShape) -> &[Bit] {
        use Bit::{Column as C, Row as R};
        match (shape.role == MatrixRole::A, self.gpu.has_unpacked_wmma(), self.wave_size) {
            _ if !self.gpu.has_wmma() || !is_tiled(shape) => &[],
            (true, true, _) => &[R(0), R(1), R(2), R(3), C(0), C(1), C(2), C(3)],
            (false, true, _) => &[C(0), C(1), C(2), C(3), R(0), R(1), R(2), R(3)],
            (true, false, 32) => &[R(0), R(1), R(2), R(3), C(3), C(0), C(1), C(2)],
            (false, false, 32) => &[C(0), C(1), C(2), C(3), R(3), R(0), R(1), R(2)],
            (true, false, _) => &[R(0), R(1), R(2), R(3), C(3), C(2), C(0), C(1)],
            (false, false, _) => &[C(0), C(1), C(2), C(3), R(3), R(2), R(0), R(1)],
        }
    }

    fn multiply<'c>(
        &self,
        b: &Builder<'c>,
        product: &MatrixProduct<'c>,
        [of_a, of_b, of_c]: &[Layout; 3],
    ) -> Option<Value<'c>> {
        let fits = self.gpu.has_wmma() && is_tiled(product.a.shape) && is_tiled(product.c.shape);
        let instruction = Instruction::of(product).filter(|_| fits)?;
        let indices = |layout: &Layout, corner| {
            let first = layout.slot(corner) / layout.lanes;
            first..first + TILE * TILE / layout.lanes
        };
        let starts = |size| (0..size).step_by(TILE as usize);
        let mut sums = b.lanes(product.c.value);
        for m in starts(of_c.shape.rows) {
            for n in starts(of_c.shape.columns) {
                let place = indices(of_c, [m, n]);
                let add = |sum, k| {
                    let x = b.swizzle(product.a.value, indices(of_a, [m, k]));
                    let y = b.swizzle(product.b.value, indices(of_b, [k, n]));
                    instruction.build(b, self.gpu, [x, y, sum])
                };
                let sum =
                    starts(of_a.shape.columns).fold(b.swizzle(product.c.value, place.clone()), add);
                sums[place.start as usize..place.end as usize].copy_from_slice(&b.lanes(sum));
            }
        }
        Some(b.vector(&sums))
    }
}

/// A product of tiles, by its component types.
#[derive(Clone, Copy)]
enum Instruction {
    /// Factors of this type, added up in 32-bit floats.
    Floats(&'static str),
    Halves,
    /// With whether each factor is signed.
    Bytes([bool; 2]),
}

impl Instruction {
    fn of(product: &MatrixProduct<'_>) -> Option<Self> {
        use Component::*;
        Some(match [component(product.a)?, component(product.b)?, component(product.c)?] {
            [F16, F16, F16] => Self::Halves,
            [F16, F16, F32] => Self::Floats("f16"),
            [BFloat16, BFloat16, F32] => Self::Floats("bf16"),
            [x @ (I8 | U8), y @ (I8 | U8), I32 | U32] => Self::Bytes([x == I8, y == I8]),
            _ => return None,
        })
    }

    fn build<'c>(self, b: &Builder<'c>, gpu: Gpu, [x, y, sum]: [Value<'c>; 3]) -> Value<'c> {
        let call = |result, factor, types: [Value<'c>; 2], arguments: &[Value<'c>]| {
            let name = format!("amdgcn.wmma.{result}.16x16x16.{factor}");
            b.call_intrinsic(&name, &types.map(Value::ty), arguments)
        };
        match self {
            Self::Floats(factor) => call("f32", factor, [sum, x], &[x, y, sum]),
            Self::Halves => {
                let (count, spacing) = (sum.ty().lanes(), 1 + u32::from(gpu.has_unpacked_wmma()));
                // A lane beyond the vector is poison, so the unused halves cost nothing.
                let source =
                    |at: u32| if at.is_multiple_of(spacing) { at / spacing } else { count };
                let (spread, in_high_halves) =
                    (b.swizzle(sum, (0..count * spacing).map(source)), b.flag(false));
                let result = call("f16", "f16", [spread, x], &[x, y, spread, in_high_halves]);
                b.swizzle(result, (0..count).map(|at| at * spacing))
            }
            Self::Bytes(signs) => {
                let dwords = |bytes: Value<'c>| match bytes.ty().lanes() / 4 {
                    1 => b.bitcast(bytes, b.i32()),
                    count => b.bitcast(bytes, b.i32().vector(count)),
                };
                let ([x, y], [of_x, of_y]) = ([x, y].map(dwords), signs.map(|sign| b.flag(sign)));
                let saturates = b.flag(false);
                call("i32", "iu8", [sum, x], &[of_x, x, of_y, y, sum, saturates])
            }
        }
    }
}
