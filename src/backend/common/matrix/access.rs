//! Loads and stores of matrices, as each lane's ordinary accesses.

use super::Layout;
use crate::ir::{Builder, Call, MOST_COMPONENTS, MatrixAccess, Opcode, Space, Type, Value};

/// Gives what a load loads. `ty` is the type of the lane's vector.
pub fn expand<'c>(
    b: &Builder<'c>,
    access: &MatrixAccess<'c>,
    layout: &Layout,
    ty: Type<'c>,
) -> Option<Value<'c>> {
    let (component, lane) = (ty.scalar(), b.llpc(Call::Lane, b.i32(), &[]));
    let in_memory = |slot| {
        let [row, column] = layout.coordinates(slot);
        if access.is_column_major { [column, row] } else { [row, column] }
    };
    let is_next = |&bit: &u32| in_memory(layout.lanes << bit) == [0, 1 << bit];
    let longest = MOST_COMPONENTS * (4 / component.bytes()).max(1);
    let run = 1 << (0..longest.min(ty.lanes()).ilog2()).take_while(is_next).count();
    let moved = component.run_of(run);
    let alignment = (run * component.bytes()).min(access.alignment(component));
    let [line, along] = [0, 1].map(|axis| layout.of_lane(b, lane, |lane| in_memory(lane)[axis]));
    let mut loaded = Vec::new();
    for first in (0..ty.lanes()).step_by(run as usize) {
        let [further_lines, further] = in_memory(first * layout.lanes);
        let line = b.with_constant(Opcode::Add, line, further_lines.into());
        let along = b.with_constant(Opcode::Add, along, further.into());
        let bytes = b.with_constant(Opcode::Mul, along, component.bytes().into());
        let part = Part { access, position: position(b, access, line, bytes), alignment };
        match access.value {
            Some(whole) => {
                let lanes: Vec<_> = (first..first + run).map(|at| b.lane(whole, at)).collect();
                part.store(b, b.bitcast(b.vector(&lanes), moved));
            }

            None => loaded.extend(b.lanes(b.bitcast(part.load(b, moved), component.times(run)))),
        }
    }
    access.value.is_none().then(|| b.vector(&loaded))
}

/// The offset or the pointer of what lies `bytes` into a line.
pub fn position<'c>(
    b: &Builder<'c>,
    access: &MatrixAccess<'c>,
    line: Value<'c>,
    bytes: Value<'c>,
) -> Value<'c> {
    let is_wide = access.position.ty().space() == Some(Space::GLOBAL);
    let widened = |value| if is_wide { b.zext(value, b.i64()) } else { value };
    let distance = b.add(b.mul(widened(line), widened(access.stride)), widened(bytes));
    match access.buffer {
        Some(_) => b.add(access.position, distance),
        None => b.offset(access.position, distance),
    }
}

/// Components that lie next to each other.
struct Part<'a, 'c> {
    access: &'a MatrixAccess<'c>,
    position: Value<'c>,
    alignment: u32,
}

impl<'c> Part<'_, 'c> {
    fn load(&self, b: &Builder<'c>, ty: Type<'c>) -> Value<'c> {
        let Self { access: &MatrixAccess { buffer, is_coherent, .. }, position, alignment } = *self;
        let Some(buffer) = buffer else {
            return b.load(ty, position, alignment).set_volatile(is_coherent);
        };
        let call = if is_coherent { Call::BufferLoadCoherent } else { Call::BufferLoad };
        b.llpc(call, ty, &[buffer.resource, buffer.element, position, b.u32(alignment)])
    }

    fn store(&self, b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
        let Self { access: &MatrixAccess { buffer, is_coherent, .. }, position, alignment } = *self;
        let Some(buffer) = buffer else {
            return b.store(value, position, alignment).set_volatile(is_coherent);
        };
        let call = if is_coherent { Call::BufferStoreCoherent } else { Call::BufferStore };
        b.llpc(
            call,
            b.void(),
            &[buffer.resource, buffer.element, position, b.u32(alignment), value],
        )
    }
}
