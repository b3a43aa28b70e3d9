//! Private arrays that are indexed at run time, and so stay in memory.

use super::halves::{is_computed, only_feeds_arithmetic};
use crate::Result;
use crate::ir::{Builder, FastMath, Function, Opcode, PrivateArray, Type, Value};
use crate::model::Unit;

/// Drops the index of an array of one element, as specialization often leaves, so that it can be a
/// register.
pub fn drop_only_indices(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    for array in PrivateArray::all_in(function) {
        let is_whole = |access: &Value<'_>| u64::from(access.moved_type().bytes()) == array.bytes;
        array
            .accesses
            .into_iter()
            .filter(is_whole)
            .for_each(|access| access.set_address(array.alloca));
    }
    Ok(())
}

/// Gives each element of an array of 8 or 16 bits a word of its own, so that a store needs no
/// merging. Halves that are never just copied through the array are kept as floats, by conversions
/// that [`halves`](super::halves) may drop.
pub fn widen_elements(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for array in PrivateArray::all_in(function) {
        let Some(element) = narrow_element(&array) else { continue };
        let (stores, loads): (Vec<_>, Vec<_>) =
            array.accesses.iter().copied().partition(|access| access.is(Opcode::Store));
        let as_floats = element.is_float()
            && (is_computed(stores.iter().map(|store| store.operand(0)))
                || only_feeds_arithmetic(loads));
        widen(&b, &array, element, as_floats);
    }
    Ok(())
}

/// The one type of 8 or 16 bits that `array` is accessed as.
pub fn narrow_element<'c>(array: &PrivateArray<'c>) -> Option<Type<'c>> {
    let element = array.elements().next().filter(|first| matches!(first.bits(), 8 | 16))?;
    array.elements().all(|other| other == element).then_some(element)
}

/// From an element to its word, or back.
pub fn convert_element<'c>(
    b: &Builder<'c>,
    value: Value<'c>,
    to: Type<'c>,
    as_floats: bool,
) -> Value<'c> {
    match as_floats {
        _ if value.ty() == to => value,
        true => b.resize_float(value, to).with_fast_math(FastMath::CONTRACT),
        false => b.bitcast(b.resize(b.to_bits(value), to.as_int(), false), to),
    }
}

/// Replaces the `alloca` and the loads of `array`, and changes its steps and stores in place.
pub fn widen<'c>(b: &Builder<'c>, array: &PrivateArray<'c>, element: Type<'c>, as_floats: bool) {
    let factor = u64::from(4 / element.bytes());
    let word = if as_floats { b.f32() } else { b.i32() };
    let convert = |value, to| convert_element(b, value, to, as_floats);
    for &step in &array.steps {
        b.move_before(step);
        step.set_operand(1, b.with_constant(Opcode::Mul, step.operand(1), factor));
    }
    for &access in &array.accesses {
        b.move_before(access);
        let narrow = access.moved_type();
        match access.is(Opcode::Store) {
            true => access.set_operand(0, convert(access.operand(0), narrow.with_scalar(word))),
            false => access.replace_with(convert(
                b.load(narrow.with_scalar(word), access.operand(0), 4),
                narrow,
            )),
        }
    }
    b.move_before(array.alloca);
    array.alloca.replace_with(b.alloca(b.i8().array_of(array.bytes * factor), 4));
}
