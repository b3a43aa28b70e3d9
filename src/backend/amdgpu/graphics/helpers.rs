//! Keeps helper lanes out of the loops that stand for float atomics.
//!
//! A helper's compare-exchange does nothing, so it would try again for ever.

use crate::Result;
use crate::ir::{Builder, Call, Function, ImageCall, ImageOp, Opcode, StageCall, Value};
use crate::model::Unit;

pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for atomic in function.instructions().into_iter().filter(|&it| is_float_atomic(it)) {
        let old = b.with_control_flow(atomic, || {
            let is_helper = StageCall::IsHelper.build(&b, b.int(1));
            b.if_else(is_helper, || vec![atomic.ty().zero()], || vec![b.insert(atomic.duplicate())])
        });
        atomic.replace_with(old[0]);
    }
    Ok(())
}

fn is_float_atomic(value: Value<'_>) -> bool {
    value.ty().scalar().is_float()
        && (value.is(Opcode::AtomicRmw)
            || Call::of(value) == Some(Call::BufferAtomic)
            || ImageCall::of(value).is_some_and(|image| matches!(image.op, ImageOp::Atomic(_))))
}
