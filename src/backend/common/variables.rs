//! The variables of an address space, and the memory that they take.

use crate::ir::{Builder, Function, Space, Value};

/// The globals and `alloca`s of `space` that are in use.
pub fn variables_in(function: Function<'_>, space: Space) -> Vec<Value<'_>> {
    let locals = function.entry().into_iter().flat_map(|block| block.instructions());
    let is_variable = |value: &Value<'_>| {
        value.ty().space() == Some(space) && value.allocated_type().is_some() && value.is_used()
    };
    function.module().globals().into_iter().chain(locals).filter(is_variable).collect()
}

pub fn bytes_of<'c>(function: Function<'c>, variable: Value<'c>) -> u64 {
    variable.allocated_type().map_or(0, |ty| function.module().size_of(ty))
}

/// The bytes of all variables of `space`, laid out with the most aligned first.
pub fn bytes_in(function: Function<'_>, space: Space) -> u64 {
    let mut variables = variables_in(function, space);
    variables.sort_by_key(|variable| std::cmp::Reverse(variable.alignment()));
    variables.into_iter().fold(0, |end: u64, variable| {
        end.next_multiple_of(variable.alignment().max(1).into()) + bytes_of(function, variable)
    })
}

/// The global variable that a constant pointer lies in.
pub fn variable_of(pointer: Value<'_>) -> Option<Value<'_>> {
    let start = Some(pointer).filter(|it| it.is_constant() && it.ty().is_pointer());
    std::iter::successors(start, |at| at.opcode().map(|_| at.operand(0)))
        .find(|base| base.initializer().is_some())
}

/// A pointer into `variable` of workgroup memory, as the same place of a copy that starts at `copy`.
pub fn moved_to<'c>(
    b: &Builder<'c>,
    pointer: Value<'c>,
    variable: Value<'c>,
    copy: Value<'c>,
) -> Value<'c> {
    b.offset(copy, b.sub(b.ptr_to_int(pointer, b.i32()), b.ptr_to_int(variable, b.i32())))
}
