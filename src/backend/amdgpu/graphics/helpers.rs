//! Keeps helper lanes from the accesses that LLVM would let them make.
//!
//! LLVM turns helpers off for stores and atomics through a descriptor, but not through an address.
//! And the loop that stands for a float atomic would never end for a helper, whose compare-exchange
//! does nothing.

use crate::Result;
use crate::ir::{Builder, Call, Function, ImageCall, ImageOp, Opcode, Space, StageCall, Value};
use crate::model::{Reflection, Stage, Unit};

/// Whether the shader has helper lanes on at any time.
pub fn are_needed(reflection: &Reflection) -> bool {
    reflection.graphics.as_ref().is_some_and(|it| {
        it.stage == Stage::Fragment && (it.uses_quads || it.full_quads || it.maximal_reconvergence)
    })
}

pub fn guard(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for access in function.instructions().into_iter().filter(|&it| is_exposed(it)) {
        let result = |value| Vec::from_iter((!access.ty().is_void()).then_some(value));
        let old = b.with_control_flow(access, || {
            let is_helper = StageCall::IsHelper.build(&b, b.int(1));
            let nothing = || Vec::from_iter((!access.ty().is_void()).then(|| access.ty().zero()));
            b.if_else(is_helper, nothing, || result(b.insert(access.duplicate())))
        });
        match old[..] {
            [old] => access.replace_with(old),
            _ => access.erase(),
        }
    }
    Ok(())
}

fn is_exposed(value: Value<'_>) -> bool {
    let is_global = |address: Value<'_>| address.ty().space() == Some(Space::GLOBAL);
    let is_atomic = || {
        Call::of(value) == Some(Call::BufferAtomic)
            || ImageCall::of(value).is_some_and(|image| matches!(image.op, ImageOp::Atomic(_)))
    };
    (!value.is(Opcode::Load) && value.address().is_some_and(is_global))
        || (value.ty().scalar().is_float() && is_atomic())
}
