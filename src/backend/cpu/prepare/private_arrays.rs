//! Private arrays that are indexed at run time, and so stay in memory.

use super::halves::{is_computed, only_feeds_arithmetic};
use crate::Result;
use crate::ir::{Builder, FastMath, FloatPredicate, Function, Opcode, PrivateArray, Type, Value};
use crate::model::Unit;
use rustc_hash::FxHashSet;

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
/// merging. Halves that the shader computes with are kept as floats, by conversions
/// that [`halves`](super::halves) may drop.
pub fn widen_elements(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for array in PrivateArray::all_in(function) {
        let Some(element) = narrow_element(&array) else { continue };
        let (stores, loads): (Vec<_>, Vec<_>) =
            array.accesses.iter().copied().partition(|access| access.is(Opcode::Store));
        let stored = stores.iter().map(|store| store.operand(0));
        let keeping = if !element.is_float() {
            Keeping::Bits
        } else if is_computed(stored.clone()) || only_feeds_arithmetic(loads.iter().copied()) {
            Keeping::Floats
        } else if stored.clone().any(|half| !half.is_constant() && is_computed([half])) {
            Keeping::ExactFloats
        } else {
            Keeping::Bits
        };
        widen(&b, &array, element, keeping);
    }
    Ok(())
}

/// How a word holds its element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    Bits,
    Floats,
    /// A half that is only copied stays a signalling NaN if it is one.
    ExactFloats,
}

/// A conversion between half and float that does not make a NaN quiet.
fn convert_exactly<'c>(b: &Builder<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let quiet_bit = |ty: Type<'c>| if ty.scalar().bits() == 16 { 1 << 9 } else { 1 << 22 };
    let is_quiet =
        b.is_nonzero(b.with_constant(Opcode::And, b.to_bits(value), quiet_bit(value.ty())));
    let is_signalling = b.and(b.fcmp(FloatPredicate::UNO, value, value), b.not(is_quiet));
    let converted = b.to_bits(b.resize_float(value, to));
    let signalling = b.with_constant(Opcode::And, converted, !quiet_bit(to));
    b.bitcast(b.select(is_signalling, signalling, converted), to)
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
pub fn widen<'c>(b: &Builder<'c>, array: &PrivateArray<'c>, element: Type<'c>, keeping: Keeping) {
    let as_floats = keeping != Keeping::Bits;
    let factor = u64::from(4 / element.bytes());
    let word = if as_floats { b.f32() } else { b.i32() };
    let is_copied = |access: &&Value<'c>| match access.is(Opcode::Store) {
        true => !is_computed([access.operand(0)]),
        false => !only_feeds_arithmetic([**access]),
    };
    let exact = array.accesses.iter().filter(|it| keeping == Keeping::ExactFloats && is_copied(it));
    let exact: FxHashSet<_> = exact.collect();
    for &step in &array.steps {
        b.move_before(step);
        step.set_operand(1, b.with_constant(Opcode::Mul, step.operand(1), factor));
    }
    for &access in &array.accesses {
        b.move_before(access);
        let narrow = access.moved_type();
        let convert = |value, to| match exact.contains(&access) {
            true => convert_exactly(b, value, to),
            false => convert_element(b, value, to, as_floats),
        };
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
