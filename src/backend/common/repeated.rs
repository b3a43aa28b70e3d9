//! Compiles in what [`Repeated`] says of every dispatch.

use super::built_ins::below;
use crate::Result;
use crate::ir::{Builder, Call, Function, Value};
use crate::model::{Repeated, Unit};

/// Needs float arithmetic fixed, so that nothing which now folds can change how it rounds.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    apply(unit, function, &constant_buffers(unit, function));
    Ok(())
}

/// For each resource, whether nothing writes it. Needs every write to be an instruction or a call of
/// the lowered IR.
pub fn constant_buffers(unit: &Unit<'_>, function: Function<'_>) -> Vec<bool> {
    let find = |it: &Repeated| crate::lower::constant_buffers(unit, function, &it.unwritten);
    unit.options.bound.repeated.as_ref().map(find).unwrap_or_default()
}

/// [`run`] with the [`constant_buffers`] that were found earlier.
pub fn apply(unit: &Unit<'_>, function: Function<'_>, is_constant: &[bool]) {
    let Some(repeated) = &unit.options.bound.repeated else { return };
    crate::lower::classify_buffer_accesses(unit, function, is_constant);
    let b = Builder::new(function.module());
    for (call, instruction) in Call::all_in(function) {
        let groups = || Some(*repeated.workgroups.get(instruction.operand(0).as_u64()? as usize)?);
        let buffer = || repeated.buffer(instruction.operand(0).as_u64()? as u32);
        let known = match call {
            Call::PushLoad => loaded(&b, &repeated.push_words, instruction, 0),
            Call::BufferLoadInvariant => buffer().and_then(|buffer| {
                let end = buffer.words.len().min(buffer.range? as usize / 4);
                loaded(&b, &buffer.words[..end], instruction, 2)
            }),
            Call::BufferRange => buffer().and_then(|buffer| Some(b.u32(buffer.range?))),
            Call::NumWorkgroups => groups().map(|count| b.u32(count)),
            Call::WorkgroupId => groups().and_then(|count| {
                below(&b, instruction, count.max(1));
                (count == 1).then(|| b.u32(0))
            }),
            _ => None,
        };
        known.into_iter().for_each(|known| instruction.replace_with(known));
    }
}

/// What a load from `words` gives, if all of its bytes are known. Its `operand` is the offset. A
/// float saves little as a constant.
fn loaded<'c>(
    b: &Builder<'c>,
    words: &[Option<u32>],
    load: Value<'c>,
    operand: u32,
) -> Option<Value<'c>> {
    let (ty, start) = (load.ty().scalar(), load.operand(operand).as_u64()? as usize);
    let byte = |at: usize| Some(words.get(at / 4)?.as_ref()?.to_le_bytes()[at % 4]);
    let lane = |lane: usize| {
        let bytes =
            (0..ty.bytes() as usize).map(|at| byte(start + lane * ty.bytes() as usize + at));
        let bits = bytes.rev().try_fold(0, |high, low| Some(high << 8 | u64::from(low?)))?;
        ty.is_int().then(|| ty.int(bits))
    };
    Some(b.vector(&(0..load.ty().lanes() as usize).map(lane).collect::<Option<Vec<_>>>()?))
}
