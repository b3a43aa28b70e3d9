//! Compiles in what [`Repeated`] says of every dispatch.

use super::built_ins::below;
use crate::Result;
use crate::ir::{Builder, Call, Function, Value};
use crate::model::{Repeated, Unit};

/// Needs float arithmetic fixed, so that nothing which now folds can change how it rounds.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let Some(repeated) = &unit.options.bound.repeated else { return Ok(()) };
    let b = Builder::new(function.module());
    for (call, instruction) in Call::all_in(function) {
        let groups = || Some(*repeated.workgroups.get(instruction.operand(0).as_u64()? as usize)?);
        let known = match call {
            Call::PushLoad => push_constant(&b, repeated, instruction),
            Call::NumWorkgroups => groups().map(|count| b.u32(count)),
            Call::WorkgroupId => groups().and_then(|count| {
                below(&b, instruction, count.max(1));
                (count == 1).then(|| b.u32(0))
            }),
            _ => None,
        };
        known.into_iter().for_each(|known| instruction.replace_with(known));
    }
    crate::lower::classify_buffer_accesses(unit, function, &repeated.unwritten);
    Ok(())
}

/// What a load gives, if all of its bytes are known. A float saves little as a constant.
fn push_constant<'c>(b: &Builder<'c>, repeated: &Repeated, load: Value<'c>) -> Option<Value<'c>> {
    let (ty, start) = (load.ty().scalar(), load.operand(0).as_u64()? as usize);
    let byte = |at: usize| Some(repeated.push_words.get(at / 4)?.as_ref()?.to_le_bytes()[at % 4]);
    let lane = |lane: usize| {
        let bytes =
            (0..ty.bytes() as usize).map(|at| byte(start + lane * ty.bytes() as usize + at));
        let bits = bytes.rev().try_fold(0, |high, low| Some(high << 8 | u64::from(low?)))?;
        ty.is_int().then(|| ty.int(bits))
    };
    Some(b.vector(&(0..load.ty().lanes() as usize).map(lane).collect::<Option<Vec<_>>>()?))
}
