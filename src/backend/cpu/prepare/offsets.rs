//! Rewrites the offset of each access as a term plus a constant.

use crate::Result;
use crate::backend::common::offsets::{Splitter, Sum};
use crate::backend::common::saturate::stride_and_start;
use crate::backend::cpu::analysis::access::Access;
use crate::backend::cpu::analysis::indices::{Index, Indices, MAX_SPREAD};
use crate::ir::{Builder, Call, Function, Linear, Opcode, Value};
use crate::model::Unit;

/// Needs a scalarized function. Leaves dead and repeated instructions behind, and those
/// `llpc.buffer.offset` calls that reach an access only through a variable pointer.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let (b, mut splitter) = (Builder::new(function.module()), Splitter::new(function.module()));
    for instruction in function.instructions() {
        let Some((user, operand)) = Access::offset_use(instruction) else { continue };
        let offset = user.operand(operand);
        b.move_before(user);
        let rewritten = match Indexed::of(offset, &mut splitter) {
            Some(indexed) if !offset.is_constant() => indexed.build(&b),
            _ => {
                let Sum { term, constant, .. } = splitter.split(offset);
                b.with_constant(Opcode::Add, term, constant)
            }
        };
        user.set_operand(operand, rewritten);
    }
    Ok(())
}

/// An offset that is made of nothing but indices and constants.
#[derive(Default)]
struct Indexed<'c> {
    indices: Indices<'c>,
    constant: u64,
}

impl<'c> Indexed<'c> {
    fn of(offset: Value<'c>, splitter: &mut Splitter<'c>) -> Option<Self> {
        if let Some(constant) = offset.as_u64() {
            return Some(Self { constant, ..Self::default() });
        }
        if Call::of(offset) == Some(Call::BufferOffset) {
            let mut indexed = Self::of(offset.operand(0), splitter)?;
            indexed.step(offset, splitter);
            return Some(indexed);
        }
        let Linear::Sum(inner, added) = Linear::of(offset)? else { return None };
        let (added, indexed) = (added.as_u64()?, Self::of(inner, splitter)?);
        Some(Self { constant: indexed.constant.wrapping_add(added), ..indexed })
    }

    /// Adds the index of an `llpc.buffer.offset`. A small constant in it goes to the constant.
    fn step(&mut self, call: Value<'c>, splitter: &mut Splitter<'c>) {
        let (mut value, (stride, start)) = (call.operand(1), stride_and_start(call));
        if self.indices.list.is_empty() {
            self.indices.floor = self.constant.wrapping_add(start) as u32;
        }
        let Sum { term, constant, .. } = splitter.split(value);
        let bytes = i64::from(constant as i32) * stride as i64;
        // What remains of a valid index must fit signed 32 bits, and of a negative one must remain.
        let lowest = if stride == 1 || term.is_zero() { 0 } else { -MAX_SPREAD };
        if (lowest..=MAX_SPREAD).contains(&bytes) {
            (value, self.constant) = (term, self.constant.wrapping_add(bytes as u64));
        }
        if !value.is_zero() {
            self.indices.list.push(Index { value, stride: stride as u32 });
        }
    }

    fn build(&self, b: &Builder<'c>) -> Value<'c> {
        let bytes =
            |index: &Index<'c>| b.with_constant(Opcode::Mul, index.value, index.stride.into());
        let term = self.indices.list.iter().map(bytes).reduce(|sum, next| b.add(sum, next));
        match term {
            Some(term) => self.indices.mark(b, term, self.constant as u32),
            None => b.u32(self.constant as u32),
        }
    }
}
