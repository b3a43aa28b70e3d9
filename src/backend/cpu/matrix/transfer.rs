//! Loads and stores of a matrix, a square tile of one register's width at a time.

use super::routine::Element;
use super::words::{Words, each_tile};
use crate::backend::cpu::{Isa, transpose};
use crate::ir::{Builder, IntPredicate, Opcode, Value};

/// What keeps a transfer within its memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The arena's margins, once the caller has cut the offset and the stride.
    Workgroup,
    Trusted,
    /// A test of the whole, and if that fails of each component. One that does not fit reads as zero,
    /// and is not written. llama.cpp loads lines that end past their buffer, and uses the rest.
    Checked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Transfer {
    pub element: Element,
    /// The lines in the shared memory, and the components of each.
    pub lines: u32,
    pub length: u32,
    /// Whether the lines in private memory run the other way.
    pub is_transposed: bool,
    pub is_store: bool,
    pub reach: Reach,
}

impl Transfer {
    /// `room` is the bytes from `start` on that a checked transfer may touch, and may be negative.
    pub fn build<'c>(&self, b: &Builder<'c>, isa: Isa, arguments: [Value<'c>; 4]) {
        let [.., stride, room] = arguments;
        let last_line = b.with_constant(Opcode::Mul, stride, (self.lines - 1).into());
        let end =
            b.with_constant(Opcode::Add, last_line, (self.length * self.element.bits / 8).into());
        let fits = match self.reach {
            Reach::Checked => b.icmp(IntPredicate::SLE, end, room),
            _ => b.flag(true),
        };
        let in_tiles = |side, is_checked| {
            self.move_tiles(b, side, is_checked, arguments);
            Vec::new()
        };
        let side = isa.lanes().min(self.lines).min(self.length);
        b.if_else(fits, || in_tiles(side, false), || in_tiles(1, true));
    }

    fn move_tiles<'c>(
        &self,
        b: &Builder<'c>,
        side: u32,
        is_checked: bool,
        [home, start, stride, room]: [Value<'c>; 4],
    ) {
        let (part, words) = (self.element.scalar(b).vector(side), b.f32().vector(side));
        let outside = is_checked.then(|| {
            let spare = b.alloca(part, 4);
            b.store(part.zero(), spare, 4);
            spare
        });
        let last = b.with_constant(Opcode::Sub, room, part.bytes().into());
        each_tile(b, [self.lines, self.length], [side; 2], |[line, place]| {
            let along = b.with_constant(Opcode::Mul, place, part.scalar().bytes().into());
            let corner = b.add(b.mul(line, stride), along);
            let offsets =
                std::iter::successors(Some(corner), |&offset| Some(b.add(offset, stride)));
            let in_shared = offsets.take(side as usize).map(|offset| {
                let checked = |outside| {
                    b.select(
                        b.icmp(IntPredicate::SLE, offset, last),
                        b.offset(start, offset),
                        outside,
                    )
                };
                outside.map_or_else(|| b.offset(start, offset), checked)
            });
            let tile = match self.is_transposed {
                true => Words::new(home, self.lines).from(b, [place, line]),
                false => Words::new(home, self.length).from(b, [line, place]),
            };
            let in_private = (0..side).map(|line| tile.at(b, line, 0));
            let turn = |lines: Vec<_>| {
                if self.is_transposed && side > 1 { transpose::square(b, &lines) } else { lines }
            };
            if self.is_store {
                let lines = turn(in_private.map(|pointer| b.load(words, pointer, 4)).collect());
                in_shared
                    .zip(lines)
                    .for_each(|(to, line)| _ = b.store(self.narrow(b, line), to, 1));
            } else {
                let lines =
                    turn(in_shared.map(|from| self.widen(b, b.load(part, from, 1))).collect());
                in_private.zip(lines).for_each(|(to, line)| _ = b.store(line, to, 4));
            }
        });
    }

    /// Words are floats here, whose shuffles are the better ones.
    fn widen<'c>(&self, b: &Builder<'c>, line: Value<'c>) -> Value<'c> {
        let words = line.ty().with_scalar(b.f32());
        match self.element.is_float {
            true => b.resize_float(line, words),
            false => b.bitcast(b.zext(line, words.as_int()), words),
        }
    }

    fn narrow<'c>(&self, b: &Builder<'c>, words: Value<'c>) -> Value<'c> {
        let line = words.ty().with_scalar(self.element.scalar(b));
        if self.element.is_float {
            b.resize_float(words, line)
        } else {
            b.trunc(b.to_bits(words), line)
        }
    }
}
