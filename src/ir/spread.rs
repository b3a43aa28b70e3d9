//! Tiled matrices, whose components lie in the same invocations on every target, and their calls.
//!
//! `SPV_NV_cooperative_matrix2` hands a shader rows and columns, so the reader has to know them.

use super::{Builder, Call, Fragment, MatrixProduct, MatrixShape, Opcode, Value};

/// The rows and the columns of a tile, of which each lane of a subgroup holds two neighbours.
pub const TILE: u32 = 8;

/// The only subgroup size with tiled matrices.
pub const TILE_LANES: u32 = 32;

/// The metadata of a shuffle that no lane of a subgroup can miss.
pub const WHOLE_SUBGROUP: &str = "llpc.whole";

/// How the lines of a matrix are dealt out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// As tensor cores keep their sums. A matrix has this pattern whenever a shader can see it.
    Tiles,
    /// The same for a matrix of half the size, whose components are squares of four.
    Squares,
    /// Neighbouring invocations hold neighbouring runs of so many components, as memory likes.
    Runs(u32),
}

/// Which components of a matrix each invocation holds. A *place* is a line and a position along it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spread {
    pub lines: u32,
    pub length: u32,
    /// Whether the lines are columns.
    pub is_transposed: bool,
    /// Those that hold the matrix together. More than one are a whole workgroup.
    pub subgroups: u32,
    pub pattern: Pattern,
}

/// One digit of a number: how many values it has, and how far each step moves a place.
type Digit = (u32, [u32; 2]);

/// The greatest common divisor.
pub fn common_divisor(one: u32, other: u32) -> u32 {
    if other == 0 { one } else { common_divisor(other, one % other) }
}

impl Spread {
    /// `size` is rows and columns. `None` unless each invocation gets as many components.
    pub fn new(
        size: [u32; 2],
        is_transposed: bool,
        subgroups: u32,
        pattern: Pattern,
    ) -> Option<Self> {
        let [lines, length] = if is_transposed { [size[1], size[0]] } else { size };
        let fits = |number: u32, bits: u32| (1..1 << bits).contains(&number);
        let spread = Self { lines, length, is_transposed, subgroups, pattern };
        let is_sized = fits(lines, 16) && fits(length, 16) && fits(subgroups, 8);
        let covers = || {
            let values: u32 = spread.index_digits().iter().map(|digit| digit.0).product();
            values.checked_mul(subgroups * TILE_LANES) == Some(lines * length)
        };
        (is_sized && pattern != Pattern::Runs(0) && covers()).then_some(spread)
    }

    /// The same matrix in the longest runs that are possible, of up to `longest` components.
    pub fn in_runs(self, is_transposed: bool, longest: u32) -> Self {
        let runs = (0..=longest.ilog2()).rev().map(|bits| Pattern::Runs(1 << bits));
        let mut spreads =
            runs.filter_map(|runs| Self::new(self.size(), is_transposed, self.subgroups, runs));
        spreads.next().unwrap_or(self)
    }

    /// Rows and columns.
    pub fn size(self) -> [u32; 2] {
        self.turn([self.lines, self.length])
    }

    /// A place as a row and a column, or the reverse.
    pub fn turn<T>(self, [first, second]: [T; 2]) -> [T; 2] {
        if self.is_transposed { [second, first] } else { [first, second] }
    }

    /// The components that an invocation holds.
    pub fn count(self) -> u32 {
        self.lines * self.length / (self.subgroups * TILE_LANES)
    }

    /// So many components in a row are neighbours in memory whose lines are columns, or else rows.
    pub fn run(self, is_column_major: bool) -> u32 {
        if is_column_major == self.is_transposed { self.index_digits()[0].0 } else { 1 }
    }

    /// Of tiles: the subgroups across the lines and along them, and the lines that one has in a row.
    pub fn grid(self) -> ([u32; 2], u32) {
        let with_height = |height: u32| {
            let across = common_divisor(self.subgroups, self.lines / height);
            ([across, self.subgroups / across], height)
        };
        let tall = with_height(2 * TILE);
        let fits =
            self.lines.is_multiple_of(tall.1) && self.length.is_multiple_of(TILE * tall.0[1]);
        if fits { tall } else { with_height(TILE) }
    }

    /// The digits of an index into an invocation's components, the lowest first.
    fn index_digits(self) -> Vec<Digit> {
        match self.pattern {
            Pattern::Tiles => {
                let ([across, along], height) = self.grid();
                vec![
                    (2, [0, 1]),
                    (height / TILE, [TILE, 0]),
                    (self.length / along / TILE, [0, TILE]),
                    (self.lines / across / height, [across * height, 0]),
                ]
            }
            Pattern::Squares => {
                [vec![(2, [0, 1]), (2, [1, 0])], self.doubled(Self::index_digits)].concat()
            }
            Pattern::Runs(run) => {
                let [(along, _), (across, _)] = self.holders_of_runs(run);
                let repeats = (self.length / run / along, [0, run * along]);
                vec![(run, [0, 1]), repeats, (self.lines / across, [across, 0])]
            }
        }
    }

    /// The same for an invocation's own number.
    fn holder_digits(self) -> Vec<Digit> {
        match self.pattern {
            Pattern::Tiles => {
                let ([across, along], height) = self.grid();
                let subgroups = [(across, [height, 0]), (along, [0, self.length / along])];
                [[(TILE / 2, [0, 2]), (TILE, [1, 0])], subgroups].concat()
            }
            Pattern::Squares => self.doubled(Self::holder_digits),
            Pattern::Runs(run) => self.holders_of_runs(run).into(),
        }
    }

    fn holders_of_runs(self, run: u32) -> [Digit; 2] {
        let holders = self.subgroups * TILE_LANES;
        let along = common_divisor(holders, self.length / run);
        [(along, [0, run]), (holders / along, [1, 0])]
    }

    fn doubled(self, digits: fn(Self) -> Vec<Digit>) -> Vec<Digit> {
        let (lines, length, pattern) = (self.lines / 2, self.length / 2, Pattern::Tiles);
        let of_half = digits(Self { lines, length, pattern, ..self }).into_iter();
        of_half.map(|(values, step)| (values, step.map(|step| 2 * step))).collect()
    }

    /// How far each component lies from an invocation's first.
    pub fn offsets(self) -> Vec<[u32; 2]> {
        self.index_digits().into_iter().fold(vec![[0, 0]], |lower, (values, [down, along])| {
            let moved = |by| lower.iter().map(move |at| [at[0] + by * down, at[1] + by * along]);
            (0..values).flat_map(moved).collect()
        })
    }

    /// The same for an index that is not known yet.
    pub fn offset<'c>(self, b: &Builder<'c>, index: Value<'c>) -> [Value<'c>; 2] {
        place(b, index, &self.index_digits())
    }

    /// The place of this invocation's first component.
    pub fn origin<'c>(self, b: &Builder<'c>) -> [Value<'c>; 2] {
        place(b, self.holder(b), &self.holder_digits())
    }

    /// The same for the first lane of this subgroup.
    pub fn corner<'c>(self, b: &Builder<'c>) -> [Value<'c>; 2] {
        let first = b.with_constant(Opcode::And, self.holder(b), TILE_LANES.wrapping_neg().into());
        place(b, first, &self.holder_digits())
    }

    /// This invocation's number among those that hold the matrix.
    pub fn holder<'c>(self, b: &Builder<'c>) -> Value<'c> {
        let index = b.llpc(Call::LocalIndex, b.i32(), &[]);
        b.with_constant(Opcode::URem, index, (self.subgroups * TILE_LANES).into())
    }

    pub fn code(self) -> u64 {
        let pattern = match self.pattern {
            Pattern::Tiles => 0,
            Pattern::Squares => 1,
            Pattern::Runs(run) => 2 * run,
        };
        let high = self.subgroups | pattern << 8 | u32::from(self.is_transposed) << 16;
        u64::from(high) << 32 | u64::from(self.lines << 16 | self.length)
    }

    fn from_code(code: Value<'_>) -> Option<Self> {
        let [a, b, c, d, subgroups, pattern, is_transposed, _] = code.as_u64()?.to_le_bytes();
        let [length, lines] = [[a, b], [c, d]].map(|it| u32::from(u16::from_le_bytes(it)));
        let pattern = match pattern {
            0 => Pattern::Tiles,
            1 => Pattern::Squares,
            twice => Pattern::Runs(u32::from(twice) / 2),
        };
        let spread = Self::new([lines, length], false, subgroups.into(), pattern)?;
        Some(Self { is_transposed: is_transposed != 0, ..spread })
    }
}

fn place<'c>(b: &Builder<'c>, number: Value<'c>, digits: &[Digit]) -> [Value<'c>; 2] {
    let (mut place, mut unit) = ([b.u32(0); 2], 1);
    for &(values, steps) in digits.iter().filter(|digit| digit.0 > 1) {
        let rest = b.with_constant(Opcode::UDiv, number, unit.into());
        let digit = b.with_constant(Opcode::URem, rest, values.into());
        for (sum, step) in place.iter_mut().zip(steps).filter(|&(_, step)| step != 0) {
            *sum = b.add(*sum, b.with_constant(Opcode::Mul, digit, step.into()));
        }
        unit *= values;
    }
    place
}

/// A tiled matrix as one invocation holds it.
#[derive(Debug, Clone, Copy)]
pub struct Tiled<'c> {
    pub spread: Spread,
    pub value: Value<'c>,
}

impl<'c> Tiled<'c> {
    fn of(spread: Value<'c>, value: Value<'c>) -> Option<Self> {
        let spread = Spread::from_code(spread).filter(|it| it.count() == value.ty().lanes())?;
        Some(Self { spread, value })
    }

    /// The components that `spread` gives this invocation of the same matrix.
    pub fn deal(self, b: &Builder<'c>, spread: Spread) -> Value<'c> {
        if spread == self.spread {
            return self.value;
        }
        let arguments = [b.u64(self.spread.code()), self.value, b.u64(spread.code())];
        b.llpc(Call::TilesDeal, self.value.ty(), &arguments)
    }

    /// The operands of a call that [`deal`](Self::deal) made.
    pub fn dealt_by(instruction: Value<'c>) -> Option<(Self, Spread)> {
        Call::of(instruction).filter(|&call| call == Call::TilesDeal)?;
        let [from, value, to] = instruction.operands()[..] else { return None };
        Some((Self::of(from, value)?, Tiled::of(to, instruction)?.spread))
    }
}

/// A product of tiled matrices.
#[derive(Debug, Clone, Copy)]
pub struct TiledProduct<'c> {
    pub operands: MatrixProduct<'c>,
    /// Of A, B and C.
    pub spreads: [Spread; 3],
}

impl<'c> TiledProduct<'c> {
    pub fn build(&self, b: &Builder<'c>) -> Value<'c> {
        let MatrixProduct { a, b: second, c } = self.operands;
        let of_operand = |(it, spread): (Fragment<'c>, Spread)| {
            [b.u32(it.shape.code()), b.u64(spread.code()), it.value]
        };
        let arguments: Vec<_> =
            [a, second, c].into_iter().zip(self.spreads).flat_map(of_operand).collect();
        b.llpc(Call::TilesProduct, c.value.ty(), &arguments)
    }

    pub fn of(instruction: Value<'c>) -> Option<Self> {
        Call::of(instruction).filter(|&call| call == Call::TilesProduct)?;
        let operands = instruction.operands();
        let (&[a, b, c], []) = operands.as_chunks::<3>().0.split_first_chunk()? else {
            return None;
        };
        let operand = |[shape, spread, value]: [Value<'c>; 3]| {
            let spread = Tiled::of(spread, value)?.spread;
            let [rows, columns] = spread.size();
            let shape = MatrixShape { rows, columns, ..MatrixShape::from_code(shape)? };
            Some((Fragment { shape, value }, spread))
        };
        let (a, b, c) = (operand(a)?, operand(b)?, operand(c)?);
        Some(Self { operands: MatrixProduct { a: a.0, b: b.0, c: c.0 }, spreads: [a.1, b.1, c.1] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_component_has_one_holder() {
        let patterns = [Pattern::Tiles, Pattern::Squares, Pattern::Runs(1), Pattern::Runs(8)];
        let sizes = (1..14).flat_map(|rows| (1..14).map(move |columns| [8 * rows, 8 * columns]));
        let cases = sizes.flat_map(|size| [1, 3, 4, 8].map(|subgroups| (size, subgroups)));
        let mut seen = 0;
        for (size, subgroups) in cases {
            for spread in patterns.iter().filter_map(|&it| Spread::new(size, false, subgroups, it))
            {
                let mut places = spread.offsets();
                for (values, [down, along]) in spread.holder_digits() {
                    let moved =
                        |by| places.iter().map(move |at| [at[0] + by * down, at[1] + by * along]);
                    places = (0..values).flat_map(moved).collect();
                }
                places.sort_unstable();
                let all = (0..size[0]).flat_map(|row| (0..size[1]).map(move |it| [row, it]));
                assert!(places.into_iter().eq(all), "{spread:?}");
                seen += 1;
            }
        }
        assert!(seen > 500);
    }
}
