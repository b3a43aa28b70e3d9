//! Reflects what a graphics stage does that the hardware around it must allow for.

use crate::Result;
use crate::ir::{Call, Footprint, Function};
use crate::model::Unit;

/// Needs dead code removed. Changes no IR.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let Some(interface) = &mut unit.reflection.graphics else { return Ok(()) };
    for instruction in function.instructions() {
        let call = Call::of(instruction);
        interface.discards |= call == Some(Call::Discard);
        interface.uses_quads |= call.is_some_and(Call::reads_quad);
        interface.writes_memory |=
            Footprint::of(instruction).is_some_and(|it| it.writes() && it.is_shared());
    }
    Ok(())
}
