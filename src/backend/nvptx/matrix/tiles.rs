//! Products of tiled matrices by `mma`, for which each subgroup loads the tiles that it needs.

use super::{Instruction, TILE, load_tiles};
use crate::backend::common::dwords::map_dwords;
use crate::backend::common::matrix::Factor;
use crate::backend::nvptx::WARP_SIZE;
use crate::ir::{
    Builder, Call, Function, Opcode, Tiled, TiledProduct, Value, WHOLE_SUBGROUP, common_divisor,
};
use rustc_hash::FxHashMap;

/// The most tiles of one `ldmatrix`.
const TILES_AT_ONCE: u32 = 4;

/// Needs factors of 16 bits, and sums in tiles of 16 rows.
pub fn multiply<'c>(
    b: &Builder<'c>,
    instruction: &Instruction<'c>,
    product: &TiledProduct<'c>,
    factors: [Factor<'c>; 2],
) -> Value<'c> {
    let (spread, terms) = (product.spreads[2], product.operands.a.shape.columns);
    let (corner, offsets) = (spread.corner(b), spread.offsets());
    let count = common_divisor(terms / TILE, TILES_AT_ONCE);
    let mut sums = b.lanes(product.operands.c.value);
    let held = factors.map(|it| {
        if let Factor::Held(matrix) = it { pairs(b, matrix) } else { FxHashMap::default() }
    });
    for start in (0..terms).step_by((count * TILE) as usize) {
        let mut fetched = FxHashMap::default();
        // The tiles of 8 rows of A or columns of B, from the term `start` on.
        let mut tiles = |axis: usize, distance: u32| -> Vec<Value<'c>> {
            let fetch = || match factors[axis] {
                Factor::Same(component) => vec![b.vector(&[component; 2]); count as usize],
                Factor::Held(_) => {
                    (0..count).map(|tile| held[axis][&[distance, start + tile * TILE]]).collect()
                }
                Factor::Staged(stage) => {
                    let lane = b.llpc(Call::Lane, b.i32(), &[]);
                    let line = b.with_constant(Opcode::URem, lane, TILE.into());
                    let tile = b.with_constant(Opcode::And, lane, ((count - 1) * TILE).into());
                    let is_turned = stage.spread.is_transposed != (axis == 1);
                    let (mut origin, mut offset) = match is_turned {
                        true => ([corner[axis], b.add(tile, line)], [distance, start]),
                        false => ([b.add(corner[axis], line), tile], [distance, start]),
                    };
                    origin.rotate_left(axis);
                    offset.rotate_left(axis);
                    load_tiles(b, stage.address(b, origin, offset), count, is_turned)
                }
            };
            fetched.entry((axis, distance)).or_insert_with(fetch).clone()
        };
        let step = (instruction.depth / TILE) as usize;
        for first in (0..count as usize).step_by(step) {
            for (four, &[row, column]) in
                sums.as_chunks_mut().0.iter_mut().zip(offsets.iter().step_by(4))
            {
                let (upper, lower, right) = (tiles(0, row), tiles(0, row + TILE), tiles(1, column));
                let of_rows = (first..first + step).flat_map(|tile| [upper[tile], lower[tile]]);
                let factors = of_rows.chain(right[first..first + step].iter().copied());
                *four = instruction.apply(b, factors.collect(), *four);
            }
        }
    }
    b.vector(&sums)
}

/// The registers of a matrix of 16-bit components, by their distance from the invocation's first.
pub fn pairs<'c>(b: &Builder<'c>, matrix: Tiled<'c>) -> FxHashMap<[u32; 2], Value<'c>> {
    let (lanes, offsets) = (b.lanes(matrix.value), matrix.spread.offsets());
    offsets.into_iter().step_by(2).zip(lanes.chunks(2).map(|pair| b.vector(pair))).collect()
}

/// A reduction's shuffles need no search for the lanes that take part, whatever branches lead there.
pub fn lower_shuffles(function: Function<'_>) {
    function.rewrite(|b, call| {
        let is_whole =
            Call::of(call)? == Call::ShuffleXor && call.metadata(WHOLE_SUBGROUP).is_some();
        let shuffle = |dword| {
            let arguments = [b.i32().ones(), dword, call.operand(1), b.u32(WARP_SIZE - 1)];
            b.call_intrinsic("nvvm.shfl.sync.bfly.i32", &[], &arguments)
        };
        is_whole.then(|| map_dwords(b, call.operand(0), shuffle))
    });
}
