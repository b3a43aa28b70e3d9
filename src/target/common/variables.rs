//! The variables of an address space, and the memory that they take.

use crate::Result;
use crate::ir::{Space, Value};
use crate::pipeline::passes::Unit;

/// The globals and `alloca`s of `space` that are in use.
pub fn variables_in<'c>(unit: &Unit<'c>, space: Space) -> Result<Vec<Value<'c>>> {
    let locals = unit.entry()?.entry().into_iter().flat_map(|block| block.instructions());
    let is_variable = |value: &Value<'c>| {
        value.ty().space() == Some(space) && value.allocated_type().is_some() && value.is_used()
    };
    Ok(unit.module.globals().into_iter().chain(locals).filter(is_variable).collect())
}

pub fn bytes_of<'c>(unit: &Unit<'c>, variable: Value<'c>) -> u64 {
    variable.allocated_type().map_or(0, |ty| unit.module.size_of(ty))
}

/// The bytes of all variables of `space`, laid out with the most aligned first.
pub fn bytes_in(unit: &Unit<'_>, space: Space) -> Result<u64> {
    let mut variables = variables_in(unit, space)?;
    variables.sort_by_key(|variable| std::cmp::Reverse(variable.alignment()));
    Ok(variables.into_iter().fold(0, |end: u64, variable| {
        end.next_multiple_of(variable.alignment().max(1).into()) + bytes_of(unit, variable)
    }))
}
