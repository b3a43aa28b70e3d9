//! Keeps each interpolation in one block with the load of its attribute.
//!
//! From gfx11 on an attribute lies in three lanes of a quad, and is read whether or not they are on.
//! But LLVM lets the first arm of a branch overwrite, in its own lanes, what only the second arm reads.

use crate::Result;
use crate::backend::amdgpu::costs::ATTRIBUTES_IN_FLIGHT;
use crate::backend::amdgpu::shield::held;
use crate::ir::{Block, Builder, Function, Opcode, Value};
use crate::model::Unit;
use rustc_hash::FxHashMap;

const LOAD: &str = "amdgcn.lds.param.load";
/// Both steps, whose names end as if in a type.
const STEP: &str = "amdgcn.interp.inreg";

/// Needs to come after the last optimisation.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for block in function.blocks() {
        let steps = Vec::from_iter(block.instructions().filter(|it| it.intrinsic() == Some(STEP)));
        load_again(&b, block);
        // Each load in flight takes a register from the whole shader, and LLVM crashes if none is left.
        let loads = Vec::from_iter(block.instructions().filter(|it| it.intrinsic() == Some(LOAD)));
        for &load in loads.iter().step_by(ATTRIBUTES_IN_FLIGHT).skip(1) {
            b.move_before(load);
            b.call_intrinsic("amdgcn.sched.barrier", &[], &[b.u32(0)]);
        }
        if let Some(&last) = steps.last().filter(|_| !block.successors().is_empty()) {
            // Code generation moves nothing to a later block that this text needs here.
            b.move_after(last);
            let is_partial = |step: &&Value<'_>| step.users().iter().all(|it| steps.contains(it));
            let results = Vec::from_iter(steps.iter().filter(|it| !is_partial(it)).copied());
            for some in results.chunks(16) {
                b.inline_assembly("", &vec!["v"; some.len()].join(","), b.void(), some);
            }
        }
    }
    Ok(())
}

/// Gives a block loads of its own, which LLVM cannot tell to be the same as the others.
fn load_again<'c>(b: &Builder<'c>, block: Block<'c>) {
    let mut copies = FxHashMap::default();
    for user in Vec::from_iter(block.instructions().filter(|it| it.is(Opcode::Call))) {
        let is_foreign = |it: &Value<'c>| it.intrinsic() == Some(LOAD) && it.block() != Some(block);
        if let Some(load) = user.operands().into_iter().find(is_foreign) {
            b.move_before(user);
            let copy = *copies.entry(load).or_insert_with(|| {
                let mask = held(b, load.operand(2));
                b.call_intrinsic(LOAD, &[], &[load.operand(0), load.operand(1), mask])
            });
            user.replace_operand(load, copy);
        }
    }
}
