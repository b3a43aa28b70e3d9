//! Which component of a matrix each lane holds at each index of its vector.

use crate::ir::{Builder, MatrixShape, Opcode, Value};
use smallvec::SmallVec;

/// One bit of a component's row or column.
#[derive(Clone, Copy)]
pub enum Bit {
    Row(u32),
    Column(u32),
}

/// Deals out the bits of a *place*, which is `row * columns + column`, to those of a *slot*, which
/// is `index * lanes + lane`. The layouts of all matrix hardware have this form.
pub struct Layout {
    pub shape: MatrixShape,
    pub lanes: u32,
    /// For each bit of a slot, that of the place.
    bits: SmallVec<[u32; 16]>,
}

impl Layout {
    /// The lowest bits of a slot are `first`. The others follow in the order of the place's.
    pub fn new(shape: MatrixShape, lanes: u32, first: &[Bit]) -> Self {
        let (rows, columns) = (shape.rows.ilog2(), shape.columns.ilog2());
        let in_place = |&bit: &Bit| match bit {
            Bit::Row(bit) => (bit < rows).then_some(columns + bit),
            Bit::Column(bit) => (bit < columns).then_some(bit),
        };
        let first: SmallVec<[u32; 16]> = first.iter().filter_map(in_place).collect();
        let others = (0..rows + columns).filter(|bit| !first.contains(bit));
        Self { shape, lanes, bits: first.iter().copied().chain(others).collect() }
    }

    /// The components that a lane holds.
    pub fn length(&self) -> u32 {
        self.shape.rows * self.shape.columns / self.lanes
    }

    /// The row and the column in a slot. Those of a sum of slots with no common bit are sums too.
    pub fn coordinates(&self, slot: u32) -> [u32; 2] {
        let place: u32 = (0..).zip(&self.bits).map(|(from, to)| (slot >> from & 1) << to).sum();
        [place / self.shape.columns, place % self.shape.columns]
    }

    /// The reverse of [`coordinates`](Self::coordinates).
    pub fn slot(&self, [row, column]: [u32; 2]) -> u32 {
        let place = row * self.shape.columns + column;
        (0..).zip(&self.bits).map(|(to, from)| (place >> from & 1) << to).sum()
    }

    /// `map(lane)`, for a `map` that only moves and drops bits.
    pub fn of_lane<'c>(
        &self,
        b: &Builder<'c>,
        lane: Value<'c>,
        map: impl Fn(u32) -> u32,
    ) -> Value<'c> {
        let mut masks = std::collections::BTreeMap::<i32, u64>::new();
        for bit in (0..self.lanes.ilog2()).filter(|bit| map(1 << bit) != 0) {
            *masks.entry(map(1 << bit).ilog2() as i32 - bit as i32).or_default() |= 1 << bit;
        }
        let moved = masks.into_iter().map(|(distance, mask)| {
            let shift = if distance < 0 { Opcode::LShr } else { Opcode::Shl };
            let kept = b.with_constant(Opcode::And, lane, mask);
            b.with_constant(shift, kept, distance.unsigned_abs().into())
        });
        moved.reduce(|all, part| b.or(all, part)).unwrap_or(b.u32(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Encoding, MatrixRole};

    #[test]
    fn each_component_has_one_slot() {
        let shape =
            MatrixShape { rows: 16, columns: 8, role: MatrixRole::A, encoding: Encoding::Plain };
        let layout = Layout::new(shape, 32, &[Bit::Column(1), Bit::Column(3), Bit::Row(0)]);
        assert_eq!(
            [1, 2, 4, 8, 16].map(|slot| layout.coordinates(slot)),
            [[0, 2], [1, 0], [0, 1], [0, 4], [2, 0]]
        );
        assert!((0..128).all(|slot| layout.slot(layout.coordinates(slot)) == slot));
    }
}
