//! Matrices of words in memory, and the loops that routines walk them with.

use crate::ir::{Builder, Opcode, Value};

/// A loop whose `body` gets each number below `count` and the carried values, and gives their next
/// values.
pub fn repeat<'c>(
    b: &Builder<'c>,
    count: u32,
    initial: &[Value<'c>],
    body: impl FnOnce(Value<'c>, &[Value<'c>]) -> Vec<Value<'c>>,
) -> Vec<Value<'c>> {
    if count == 1 {
        return body(b.u64(0), initial);
    }
    let last = b.do_while(&[&[b.u64(0)], initial].concat(), |carried| {
        let values = body(carried[0], &carried[1..]);
        let next = b.with_constant(Opcode::Add, carried[0], 1);
        ([vec![next], values].concat(), b.not(b.equal(next, b.u64(count.into()))))
    });
    last[1..].to_vec()
}

/// A loop over the tiles of a matrix, whose `body` gets the line and the place in it of a corner.
pub fn each_tile<'c>(
    b: &Builder<'c>,
    size: [u32; 2],
    tile: [u32; 2],
    body: impl FnOnce([Value<'c>; 2]),
) {
    let [down, across] = [0, 1].map(|axis| size[axis] / tile[axis]);
    repeat(b, down * across, &[], |index, _| {
        let line = b.with_constant(Opcode::LShr, index, across.ilog2().into());
        let place = b.with_constant(Opcode::And, index, (across - 1).into());
        let scaled = |value, by: u32| b.with_constant(Opcode::Mul, value, by.into());
        body([scaled(line, tile[0]), scaled(place, tile[1])]);
        Vec::new()
    });
}

/// A matrix of words in memory.
#[derive(Clone, Copy)]
pub struct Words<'c> {
    pub start: Value<'c>,
    /// The words to the next line, and to the next place in a line.
    strides: [u32; 2],
}

impl<'c> Words<'c> {
    /// Lines of `length`, one after another.
    pub fn new(start: Value<'c>, length: u32) -> Self {
        Self { start, strides: [length, 1] }
    }

    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    /// The same from a line and a place in it on.
    pub fn from(self, b: &Builder<'c>, corner: [Value<'c>; 2]) -> Self {
        let bytes = |axis: usize| {
            b.with_constant(Opcode::Mul, corner[axis], 4 * u64::from(self.strides[axis]))
        };
        Self { start: b.offset(self.start, b.add(bytes(0), bytes(1))), ..self }
    }

    pub fn at(self, b: &Builder<'c>, line: u32, place: u32) -> Value<'c> {
        self.from(b, [line, place].map(|known| b.u64(known.into()))).start
    }
}
