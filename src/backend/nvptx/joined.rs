//! What a function needs so that the threads of one block can belong to several workgroups.

use crate::backend::common::coarsen::may_poll;
use crate::backend::common::variables::{bytes_of, moved_to, variable_of};
use crate::ir::{Builder, Call, Function, Opcode, Space, Value};

pub fn can_join(instructions: &[Value<'_>]) -> bool {
    // It may hold the address of a variable, which would not move.
    let is_expression = |value: &Value<'_>| {
        value.is_constant() && value.opcode().is_some_and(|it| it != Opcode::Gep)
    };
    !instructions.iter().any(|&it| may_poll(it) || it.operands().iter().any(is_expression))
}

/// Those of workgroup memory.
pub fn variables<'c>(instructions: &[Value<'c>]) -> Vec<Value<'c>> {
    let mut variables = Vec::new();
    for variable in instructions.iter().flat_map(|it| it.operands()).filter_map(variable_of) {
        if variable.ty().space() == Some(Space::WORKGROUP) && !variables.contains(&variable) {
            variables.push(variable);
        }
    }
    variables
}

/// What one copy of a variable takes in a row of them.
pub fn bytes<'c>(function: Function<'c>, variable: Value<'c>) -> u64 {
    bytes_of(function, variable).next_multiple_of(variable.alignment().max(1).into())
}

/// Makes so many `copies` of each variable, `stride` bytes apart, and has `instructions` use their `own`.
pub fn copy_variables<'c>(
    b: &Builder<'c>,
    instructions: &[Value<'c>],
    own: Value<'c>,
    copies: u32,
    stride: impl Fn(Value<'c>) -> u64,
) {
    for variable in variables(instructions) {
        let contents = b.i8().array_of(stride(variable) * u64::from(copies)).undef();
        let all = b.add_global("data", contents, Space::WORKGROUP, variable.alignment());
        let start = b.offset(all, b.with_constant(Opcode::Mul, own, stride(variable)));
        for user in instructions {
            for (at, pointer) in (0..).zip(user.operands()) {
                if variable_of(pointer) == Some(variable) {
                    user.set_operand(at, moved_to(b, pointer, variable, start));
                }
            }
        }
    }
}

/// Has the users of those `instructions` that read an id along an axis take `new`. None is erased.
pub fn replace_id<'c>(instructions: &[Value<'c>], (call, axis): (Call, u32), new: Value<'c>) {
    let reads = |it: &&Value<'c>| {
        Call::of(**it) == Some(call) && it.operand(0).as_u64() == Some(axis.into())
    };
    instructions.iter().filter(reads).for_each(|it| it.replace_uses(new));
}
