//! Lanes exchange 32 bits at a time, so other widths travel as one or two dwords.

use crate::ir::{Builder, Type, Value};

/// The bits of a scalar as `i32` values, lowest first.
pub fn split_dwords<'c>(b: &Builder<'c>, value: Value<'c>) -> Vec<Value<'c>> {
    match value.ty().bits() {
        64 => b.lanes(b.bitcast(value, b.i32().vector(2))),
        _ => vec![b.zext(b.to_bits(value), b.i32())],
    }
}

/// The inverse of [`split_dwords`].
pub fn join_dwords<'c>(b: &Builder<'c>, dwords: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
    match *dwords {
        [only] => b.bitcast(b.trunc(only, ty.as_int()), ty),
        _ => b.bitcast(b.vector(dwords), ty),
    }
}

/// Passes each dword of a scalar through `action`.
pub fn map_dwords<'c>(
    b: &Builder<'c>,
    value: Value<'c>,
    action: impl FnMut(Value<'c>) -> Value<'c>,
) -> Value<'c> {
    let dwords: Vec<_> = split_dwords(b, value).into_iter().map(action).collect();
    join_dwords(b, &dwords, value.ty())
}
