//! Moves private arrays into shared memory.
//!
//! In local memory, lanes with different indices each touch another cache line, and every store goes
//! on to the second-level cache. Here the same word of all threads forms a row, so each lane has a
//! bank of its own at any index.

use super::memory::MAX_WORKGROUP_BYTES;
use super::{Nvptx, costs, special_register};
use crate::Result;
use crate::backend::common::built_ins::below;
use crate::backend::common::coarsen::reads_global_memory;
use crate::backend::common::variables::{bytes_of, variables_in};
use crate::ir::{
    Builder, Cfg, Footprint, Function, Opcode, Space, Uniformity, Value, Varies, dependents,
};
use crate::model::Unit;

const WORD: u64 = size_of::<u32>() as u64;

/// Moves all or none, as one pointer may lead into several. Needs the size of a block settled.
pub fn run<'c>(unit: &mut Unit<'_>, function: Function<'c>, nvptx: &mut Nvptx) -> Result<()> {
    let arrays = variables_in(function, Space::PRIVATE);
    let size = |&array: &Value<'c>| bytes_of(function, array).next_multiple_of(WORD);
    let bytes: u64 = arrays.iter().map(size).sum();
    let shape = nvptx.launch.kernels[nvptx.kernel_index(function)];
    let threads = u64::from(shape.thread_count() * shape.most_packed);
    let copies = u64::from(shape.workgroups * shape.most_packed);
    let declared = u64::from(unit.statistics.workgroup_bytes) * copies;
    let all = bytes * threads + declared;
    // The assembler's padding is less than the variables that need it.
    let fits = all + declared <= MAX_WORKGROUP_BYTES
        && all <= threads * costs::shared_bytes_a_thread(nvptx.settings.sm);
    let is_private = |value: &Value<'_>| value.ty().space() == Some(Space::PRIVATE);
    let mut users = if bytes == 0 || !fits { Vec::new() } else { function.instructions() };
    users.retain(|it| it.operands().iter().any(is_private));
    if users.is_empty() || !users.iter().all(|&user| can_move(user)) {
        return Ok(());
    }

    let loads = users.iter().copied().filter(|it| it.is(Opcode::Load));
    if bytes > costs::STACK_BYTES_BESIDE_TREE
        && dependents(loads).into_iter().any(reads_global_memory)
    {
        return Ok(());
    }
    let is_data =
        |it: Value<'c>| Footprint::of(it).is_some() || it.varies() != Varies::WithOperands;
    let counted = Uniformity::new(&Cfg::new(function), |it| is_data(it).then_some(false));

    let b = &Builder::new(function.module());
    function.start().inspect(|&start| b.move_before(start));
    let [width, height, depth] = shape.threads;
    let axes = [("tid.z", depth * shape.most_packed), ("tid.y", height), ("tid.x", width)];
    let thread = axes.into_iter().fold(b.u32(0), |outer, (name, length)| {
        b.add(b.mul(outer, b.u32(length)), below(b, special_register(b, name), length))
    });
    let contents = b.i8().array_of(bytes * threads).undef();
    let rows = b.add_global("arrays", contents, Space::WORKGROUP, WORD as u32);
    let column = b.offset(rows, b.with_constant(Opcode::Mul, thread, WORD));
    for user in users {
        if user.is_lifetime_marker() {
            user.erase();
        } else if let Some(pointer) = user.address() {
            b.move_before(user);
            let mut offset = b.ptr_to_int(pointer, b.i32());
            // Shaders let a stack run over, which local memory forgives. A plain counter stays in
            // range, and its accesses merge only if nothing hides it.
            if !counted.is_uniform(pointer) {
                let last = (bytes as u32).saturating_sub(user.moved_type().bytes());
                offset = b.math("umin", &[offset, b.u32(last)]);
            }
            let first = b.offset(column, b.with_constant(Opcode::Mul, offset, threads));
            access_words(b, user, |lane| b.offset(first, b.u32(lane * (WORD * threads) as u32)));
        }
    }
    // A private pointer is now a place in the column.
    arrays.iter().fold(0, |start, array| {
        let end = start + size(array);
        array.replace_with(b.cast(Opcode::IntToPtr, b.u32(start as u32), array.ty()));
        end
    });
    unit.follow_up = Some("function(early-cse,instcombine<no-verify-fixpoint>)");
    Ok(())
}

fn can_move(user: Value<'_>) -> bool {
    match user.opcode() {
        Some(Opcode::Gep | Opcode::Select | Opcode::Phi | Opcode::Freeze | Opcode::ICmp) => true,
        Some(Opcode::Load | Opcode::Store) => {
            let ty = user.moved_type().scalar();
            ty.bits() == 32 && !ty.is_pointer() && u64::from(user.alignment()) >= WORD
        }
        _ => user.is_lifetime_marker(),
    }
}

fn access_words<'c>(b: &Builder<'c>, access: Value<'c>, word: impl Fn(u32) -> Value<'c>) {
    let ty = access.moved_type();
    if access.is(Opcode::Store) {
        for (lane, value) in (0..).zip(b.lanes(access.operand(0))) {
            b.store(value, word(lane), WORD as u32);
        }
        access.erase();
    } else {
        let words = (0..ty.lanes()).map(|lane| b.load(ty.scalar(), word(lane), WORD as u32));
        access.replace_with(b.vector(&words.collect::<Vec<_>>()));
    }
}
