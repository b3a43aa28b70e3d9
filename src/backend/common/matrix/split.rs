//! Takes the vectors of matrices apart.

use super::Hardware;
use crate::ir::{Builder, Function, Opcode, Value};
use crate::model::Unit;

/// LLVM splits all but loads and stores. It would count their parts in elements, where every later
/// pass expects bytes.
pub fn run<H: Hardware>(unit: &mut Unit<'_>, function: Function<'_>) {
    unit.follow_up = Some(H::SPLIT);
    let Some(least_bits) = H::ACCESS_BITS else { return };
    let b = &Builder::new(function.module());
    for access in function.instructions() {
        let moves = matches!(access.opcode(), Some(Opcode::Load | Opcode::Store));
        if moves && access.moved_type().is_vector() && !access.is_volatile() {
            b.move_before(access);
            split(b, access, least_bits);
        }
    }
}

fn split<'c>(b: &Builder<'c>, access: Value<'c>, least_bits: u32) {
    let (ty, scalar) = (access.moved_type(), access.moved_type().scalar());
    let each = (least_bits / scalar.bits()).max(1);
    let Some(pointer) = access.address().filter(|_| each < ty.lanes()) else { return };
    let stored = access.is(Opcode::Store).then(|| b.lanes(access.operand(0)));
    let mut loaded = Vec::new();
    for first in (0..ty.lanes()).step_by(each as usize) {
        let (count, offset) = (each.min(ty.lanes() - first), first * scalar.bytes());
        let address = b.offset(pointer, b.u32(offset));
        let alignment = 1 << (access.alignment() | offset).trailing_zeros();
        if let Some(lanes) = &stored {
            b.store(b.vector(&lanes[first as usize..][..count as usize]), address, alignment);
        } else {
            loaded.extend(b.lanes(b.load(scalar.times(count), address, alignment)));
        }
    }
    if stored.is_some() { access.erase() } else { access.replace_with(b.vector(&loaded)) }
}
