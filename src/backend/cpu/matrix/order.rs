//! Whether the words of a matrix run along its rows or its columns.
//!
//! A product multiplies the lines of one factor, which must run as those of the sum do, by single
//! components of the other, which may lie either way. An access in the other order is transposed.

use crate::backend::cpu::costs;
use crate::ir::{Cfg, MatrixAccess, MatrixRole};

/// For A, B and accumulators, whether they lie by columns. It holds for a whole shader, since
/// arithmetic and conversions pair components by their places.
#[derive(Clone, Copy)]
pub struct Order([bool; 3]);

impl Order {
    /// The one that transposes least.
    pub fn choose(cfg: &Cfg<'_>) -> Self {
        // For each role, the components that are accessed by rows and by columns.
        let mut moved = [[0.0; 2]; 3];
        for (index, block) in cfg.blocks.iter().enumerate() {
            for access in block.instructions().filter_map(MatrixAccess::of) {
                let components = (access.shape.rows * access.shape.columns) as f32;
                moved[access.shape.role as usize][usize::from(access.is_column_major)] +=
                    components * costs::repeats(cfg, index);
            }
        }
        let transposed = |order: &[bool; 3]| -> f32 {
            moved.iter().zip(order).map(|(moved, by_columns)| moved[usize::from(!by_columns)]).sum()
        };
        let [a, b, _] = moved.map(|[by_rows, by_columns]| by_columns > by_rows);
        let (rows, columns) = ([a, false, false], [true, b, true]);
        Self(if transposed(&columns) < transposed(&rows) { columns } else { rows })
    }

    pub fn is_by_columns(self, role: MatrixRole) -> bool {
        self.0[role as usize]
    }
}
