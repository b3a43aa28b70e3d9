//! Makes one load of those that read neighbouring bytes of a buffer.
//!
//! LLVM merges only whole dwords, and only if their offsets have one register in common. Bytes and
//! halves gain most: as a dword, those at a uniform address go to the scalar unit.

use super::calls::constant;
use crate::Result;
use crate::ir::{Affine, Builder, Call, Footprint, Function, Opcode, Value};
use crate::model::Unit;

/// The most that one vector load reads.
const MOST_BYTES: i64 = 16;

/// The groups that a load is compared with, which keeps the work linear.
const MOST_OPEN_GROUPS: usize = 32;

/// Loads of one buffer at constant distances from the first, with no change of memory between.
struct Group<'c> {
    kind: Call,
    origin: Affine<'c>,
    loads: Vec<Load<'c>>,
}

#[derive(Clone, Copy)]
struct Load<'c> {
    call: Value<'c>,
    /// Its place in the group, which is that in the program.
    order: usize,
    start: i64,
    end: i64,
    alignment: u32,
}

/// Not for robust access: a dword that is partly out of range reads as zero.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let mut closed = Vec::new();
    for block in function.blocks() {
        let mut open: Vec<Group<'_>> = Vec::new();
        for instruction in block.instructions() {
            match Call::of(instruction) {
                Some(kind @ (Call::BufferLoad | Call::BufferLoadInvariant)) => {
                    add(&mut open, kind, instruction)?
                }
                call if call == Some(Call::Fence)
                    || Footprint::of(instruction)
                        .is_some_and(|it| it.writes() && it.region.may_hold_buffers()) =>
                {
                    closed.extend(open.extract_if(.., |group| group.kind == Call::BufferLoad));
                }
                _ => {}
            }
            closed.extend(open.drain(..open.len().saturating_sub(MOST_OPEN_GROUPS)));
        }
        closed.append(&mut open);
    }
    let b = Builder::new(function.module());
    closed.into_iter().for_each(|group| group.merge(&b));
    Ok(())
}

fn add<'c>(open: &mut Vec<Group<'c>>, kind: Call, call: Value<'c>) -> Result<()> {
    let (offset, alignment) = (Affine::of(call.operand(2)), constant(call, 3)?);
    let load = |order, start| Load {
        call,
        order,
        start,
        end: start + i64::from(call.ty().bytes()),
        alignment,
    };
    for group in open.iter_mut().filter(|group| group.kind == kind) {
        let is_same_buffer = group.loads[0].call.operands()[..2] == call.operands()[..2];
        if let Some(distance) = group.origin.distance_to(&offset).filter(|_| is_same_buffer) {
            group.loads.push(load(group.loads.len(), (distance as i32).into()));
            return Ok(());
        }
    }
    open.push(Group { kind, origin: offset, loads: vec![load(0, 0)] });
    Ok(())
}

impl<'c> Group<'c> {
    fn merge(mut self, b: &Builder<'c>) {
        self.loads.sort_by_key(|load| (load.start, std::cmp::Reverse(load.alignment)));
        let mut rest = &self.loads[..];
        while !rest.is_empty() {
            let count = mergeable(rest);
            if count > 1 {
                replace(b, self.kind, &rest[..count]);
            }
            rest = &rest[count.max(1)..];
        }
    }
}

/// How many of the first loads fill whole dwords, but for gaps within those. The last byte is one
/// that the shader reads, so all are in range.
fn mergeable(loads: &[Load<'_>]) -> usize {
    let Load { start, alignment, .. } = loads[0];
    let (mut end, mut count) = (start, 0);
    for (index, load) in loads.iter().enumerate().filter(|_| alignment >= 4) {
        let is_natural = (load.start - start) % i64::from(load.call.ty().scalar().bytes()) == 0;
        if load.start >= end + 4 || load.end > start + MOST_BYTES || !is_natural {
            break;
        }
        end = end.max(load.end);
        if (end - start) % 4 == 0 {
            count = index + 1;
        }
    }
    count
}

/// `loads` are in the order of their offsets.
fn replace<'c>(b: &Builder<'c>, kind: Call, loads: &[Load<'c>]) {
    let Load { start, alignment, .. } = loads[0];
    let first = loads
        .iter()
        .fold(loads[0], |first, &load| if load.order < first.order { load } else { first });
    let dwords = (loads.iter().fold(start, |end, load| end.max(load.end)) - start) as u32 / 4;
    b.move_before(first.call);
    let mut arguments = first.call.operands();
    arguments[2] =
        b.with_constant(Opcode::Add, arguments[2], u64::from((start - first.start) as u32));
    arguments[3] = b.u32(alignment);
    let ty = b.i32().times(dwords);
    let dwords = b.lanes(b.llpc(kind, ty, &arguments));
    for load in loads {
        b.move_before(load.call);
        let scalar = load.call.ty().scalar();
        let lane = |byte: usize| match scalar.bits() {
            64 => b.bitcast(b.vector(&dwords[byte / 4..][..2]), scalar),
            _ => {
                let low = b.with_constant(Opcode::LShr, dwords[byte / 4], byte as u64 % 4 * 8);
                b.bitcast(b.trunc(low, scalar.as_int()), scalar)
            }
        };
        let bytes = ((load.start - start) as usize..(load.end - start) as usize)
            .step_by(scalar.bytes() as usize);
        load.call.replace_with(b.vector(&bytes.map(lane).collect::<Vec<_>>()));
    }
}
