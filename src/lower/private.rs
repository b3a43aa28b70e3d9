//! Turns the addresses of `Private` variables back into the entry function's `alloca`s.

use crate::Result;
use crate::ir::{Function, Opcode};
use crate::model::Unit;
use crate::model::marks::PRIVATE_ADDRESS;

/// Needs calls inlined, so that each load of an address follows its one store. Leaves no
/// [`PRIVATE_ADDRESS`] global behind, so that the variables can be promoted to values.
pub fn run(_: &mut Unit<'_>, entry: Function<'_>) -> Result<()> {
    for address in entry
        .module()
        .globals()
        .into_iter()
        .filter(|global| global.name().starts_with(PRIVATE_ADDRESS))
    {
        let users = address.users();
        let is_local =
            users.iter().all(|user| user.block().is_some_and(|block| block.function() == entry));
        let (stores, loads): (Vec<_>, Vec<_>) =
            users.into_iter().partition(|user| user.is(Opcode::Store));
        let (true, &[store]) = (is_local, &stores[..]) else {
            return Err(crate::Error::internal(
                "localize-private-variables",
                "a call is not inlined",
            ));
        };
        loads.into_iter().for_each(|load| load.replace_with(store.operand(0)));
        store.erase();
        address.erase();
    }
    Ok(())
}
