//! Covers the bytes that a register's worth of lanes access with a few vector accesses.
//!
//! The accesses, or *pieces*, all have one size, and are laid side by side in registers. Each word
//! of those is a *cell*. What remains is to shuffle cells into columns, or columns into cells.

use crate::backend::cpu::costs;
use std::ops::RangeInclusive;

/// Some bytes from the first lane of one cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub cluster: u32,
    pub offset: i64,
}

/// Where an element is: so many bits into a word of the pieces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub word: usize,
    pub shift: u32,
}

#[derive(Debug)]
pub struct Cover {
    pub piece_words: u32,
    pub pieces: Vec<Place>,
    /// One for each element, in their order.
    pub cells: Vec<Cell>,
}

impl Cover {
    /// The cheapest cover of elements of `size` bytes, at most 4, by pieces that stay `within`.
    pub fn new(
        elements: &[Place],
        size: u32,
        within: &RangeInclusive<i64>,
        register_words: u32,
    ) -> Option<Self> {
        let mut order: Vec<_> = (0..elements.len()).collect();
        order.sort_by_key(|&index| elements[index]);
        let of_words = |words| Self::with_pieces_of(words, elements, &order, size.into(), within);
        let covers = (0..=register_words.ilog2()).filter_map(|power| of_words(1 << power));
        covers.min_by_key(|cover| {
            cover.pieces.len() + costs::REGISTER_OF_PIECES * cover.registers(register_words)
        })
    }

    pub fn words(&self) -> usize {
        self.pieces.len() * self.piece_words as usize
    }

    pub fn registers(&self, register_words: u32) -> usize {
        self.words().div_ceil(register_words as usize)
    }

    fn with_pieces_of(
        piece_words: u32,
        elements: &[Place],
        order: &[usize],
        size: i64,
        within: &RangeInclusive<i64>,
    ) -> Option<Self> {
        let bytes = 4 * i64::from(piece_words);
        let mut pieces = Vec::<Place>::new();
        let mut cells = vec![Cell { word: 0, shift: 0 }; elements.len()];
        for &index in order {
            let element = elements[index];
            let holds = |piece: &Place| {
                let into = element.offset - piece.offset;
                piece.cluster == element.cluster
                    && (0..bytes).contains(&into)
                    && into % 4 + size <= 4
            };
            if !pieces.last().is_some_and(holds) {
                let excess = (element.offset + bytes - 1 - within.end()).max(0) as u64;
                let offset = element.offset - excess.next_multiple_of(size as u64) as i64;
                within.contains(&offset).then_some(())?;
                pieces.push(Place { offset, ..element });
            }
            let into = (element.offset - pieces.last()?.offset) as usize;
            let word = (pieces.len() - 1) * piece_words as usize + into / 4;
            cells[index] = Cell { word, shift: 8 * (into % 4) as u32 };
        }
        Some(Self { piece_words, pieces, cells })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(offsets: impl Iterator<Item = i64>) -> Vec<Place> {
        offsets.map(|offset| Place { cluster: 0, offset }).collect()
    }

    #[test]
    fn blocks_at_an_odd_distance_get_a_piece_each() {
        let words = places((0..32).map(|word| word / 8 * 34 + word % 8 * 4));
        let cover = Cover::new(&words, 4, &(0..=133), 16).unwrap();
        assert_eq!((cover.piece_words, cover.pieces), (8, places([0, 34, 68, 102].into_iter())));
    }

    #[test]
    fn each_element_is_in_its_cell_and_no_piece_strays() {
        for (size, stride, group) in sizes_strides_and_groups() {
            let elements = places((0..16).map(|lane| lane / group * stride + lane % group * size));
            let last = elements.iter().map(|place| place.offset).max().unwrap() + size - 1;
            let Some(cover) = Cover::new(&elements, size as u32, &(0..=last), 16) else {
                assert!(last < 3, "no cover of {elements:?}");
                continue;
            };
            let words = cover.piece_words as usize;
            for (element, cell) in elements.iter().zip(&cover.cells) {
                let start = cover.pieces[cell.word / words].offset;
                let into = 4 * (cell.word % words) as i64 + i64::from(cell.shift / 8);
                assert_eq!(start + into, element.offset);
                assert!(i64::from(cell.shift / 8) + size <= 4);
                assert!(start >= 0 && start + 4 * words as i64 <= last + 1);
            }
        }
    }

    fn sizes_strides_and_groups() -> impl Iterator<Item = (i64, i64, i64)> {
        let strides = |size: i64| (0..70).map(move |stride| (size, stride));
        let groups = |(size, stride)| [1, 4, 16].map(|group| (size, stride, group));
        [1, 2, 4].into_iter().flat_map(strides).flat_map(groups)
    }
}
