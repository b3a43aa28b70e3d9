//! Keeps a private array of a few words in registers, though it is indexed at run time.
//!
//! Such an array is mostly a vector, as in `position[axis]`. Selects pick its component sooner than
//! a GPU's local memory does, or a CPU's masked loads, which can wait a hundred cycles for a store.

use crate::ir::{Builder, Function, Opcode, PrivateArray, Type};
use crate::lower::promote_whole_variables;

const MOST_BYTES: u64 = 16;

/// Needs loops unrolled, as those leave better code where they make an index constant. Leaves vectors
/// with run-time indices, and says whether it made any.
pub fn run(function: Function<'_>) -> bool {
    let b = Builder::new(function.module());
    let mut arrays = PrivateArray::all_in(function);
    arrays.retain(is_short);
    arrays.iter().for_each(|array| access_whole(&b, array));
    if !arrays.is_empty() {
        promote_whole_variables(function);
    }
    !arrays.is_empty()
}

pub fn is_short(array: &PrivateArray<'_>) -> bool {
    array.bytes <= MOST_BYTES && array.elements().all(|it| it.bits() == 32)
}

fn access_whole<'c>(b: &Builder<'c>, array: &PrivateArray<'c>) {
    // A vector of three is given room for four.
    let unpadded = array.alloca.allocated_type().filter(|ty| ty.is_vector()).map(Type::bytes);
    let words = b.i32().vector(unpadded.unwrap_or(array.bytes as u32).div_ceil(4).max(2));
    b.move_before(array.alloca);
    let whole = b.alloca(words, 4);
    for &access in &array.accesses {
        b.move_before(access);
        let steps = std::iter::successors(access.address(), |it| Some(it.as_byte_offset()?.0));
        let offsets = steps.filter_map(|step| Some(step.as_byte_offset()?.1));
        let offset = offsets.fold(b.u32(0), |sum, it| b.add(sum, b.resize(it, b.i32(), true)));
        let (first, ty) = (b.with_constant(Opcode::LShr, offset, 2), access.moved_type());
        let index = |lane: u32| b.with_constant(Opcode::Add, first, lane.into());
        let held = b.load(words, whole, 4);
        if access.is(Opcode::Store) {
            let stored = (0..).zip(b.lanes(b.to_bits(access.operand(0))));
            let put = |held, (lane, word)| b.insert_element(held, word, index(lane));
            b.store(stored.fold(held, put), whole, 4);
            access.erase();
        } else {
            let picked = (0..ty.lanes()).map(|lane| b.extract_element(held, index(lane)));
            access.replace_with(b.bitcast(b.vector(&picked.collect::<Vec<_>>()), ty));
        }
    }
    let unused = array.lifetime_markers.iter().chain(array.steps.iter().rev());
    unused.chain([&array.alloca]).for_each(|it| it.erase());
}
