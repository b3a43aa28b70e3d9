//! Private arrays that are indexed at run time, and so stay in memory.

use crate::Result;
use crate::ir::{Builder, FastMath, Function, Opcode, Type, Value};
use crate::pipeline::passes::Unit;

/// An `alloca` whose address goes nowhere but into loads and stores.
struct Array<'c> {
    alloca: Value<'c>,
    bytes: u64,
    /// The `getelementptr i8` instructions that lead to the accesses.
    steps: Vec<Value<'c>>,
    accesses: Vec<Value<'c>>,
}

fn accessed_type(access: Value<'_>) -> Type<'_> {
    if access.is(Opcode::Store) { access.operand(0).ty() } else { access.ty() }
}

fn array(alloca: Value<'_>) -> Option<Array<'_>> {
    let bytes = alloca.block()?.function().module().size_of(alloca.allocated_type()?);
    let (mut steps, mut accesses, mut pending) = (Vec::new(), Vec::new(), vec![alloca]);
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            match user.opcode()? {
                Opcode::Gep if user.gep_source_type().bits() == 8 => {
                    steps.push(user);
                    pending.push(user);
                }
                Opcode::Load | Opcode::Store if !accessed_type(user).is_pointer() => {
                    accesses.push(user)
                }
                _ => return None,
            }
        }
    }
    Some(Array { alloca, bytes, steps, accesses })
}

fn arrays(function: Function<'_>) -> Vec<Array<'_>> {
    let entry = function.entry().into_iter().flat_map(|entry| entry.instructions());
    entry.filter(|instruction| instruction.is(Opcode::Alloca)).filter_map(array).collect()
}

/// Drops the index of an array of one element, as specialization often leaves, so that it can be a
/// register.
pub fn drop_only_indices(unit: &mut Unit<'_>) -> Result<()> {
    let function = unit.entry()?;
    for array in arrays(function) {
        for access in array
            .accesses
            .iter()
            .filter(|&&access| u64::from(accessed_type(access).bytes()) == array.bytes)
        {
            access.set_operand(access.is(Opcode::Store).into(), array.alloca);
        }
    }
    Ok(())
}

/// Gives each element of an array of 8 or 16 bits a word of its own, so that a store needs no
/// merging. Halves are kept as floats, through conversions that [`halves`](super::halves) may drop.
pub fn widen_elements<'c>(unit: &mut Unit<'c>) -> Result<()> {
    let function = unit.entry()?;
    let b = Builder::new(function.module());
    for array in arrays(function) {
        let mut elements = array.accesses.iter().map(|&access| accessed_type(access).scalar());
        let Some(element) = elements.next().filter(|first| matches!(first.bits(), 8 | 16)) else {
            continue;
        };
        if elements.any(|other| other != element) {
            continue;
        }
        let (factor, word) =
            (u64::from(4 / element.bytes()), if element.is_float() { b.f32() } else { b.i32() });
        let convert = |value: Value<'c>, to| match element.is_float() {
            true => b.resize_float(value, to).with_fast_math(FastMath::CONTRACT),
            false => b.resize(value, to, false),
        };
        for step in array.steps {
            b.move_before(step);
            step.set_operand(1, b.with_constant(Opcode::Mul, step.operand(1), factor));
        }
        for access in array.accesses {
            b.move_before(access);
            let narrow = accessed_type(access);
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
    Ok(())
}
