//! Chooses the vector width of a shader that cannot see it.
//!
//! Several registers for each value hide latency and share the scalar work. But a vector that is wider
//! than a row of the workgroup has no pattern in two-dimensional addresses, so narrower may be
//! better. Where each invocation walks a range of its own, as in a sparse matrix, no vector may be.

use super::access::{Access, Memory, Operation};
use super::indices;
use super::price::{self, is_irregular};
use super::shape::Shape;
use super::shapes::Shapes;
use crate::backend::cpu::image::calls::Scalar;
use crate::backend::cpu::launch::Launch;
use crate::backend::cpu::{Isa, MIN_SUBGROUP_SIZE, costs};
use crate::ir::{Call, Cfg, Opcode, Value};
use rustc_hash::FxHashSet;

/// `walks` says that a loop is known to gather from runs that one invocation could walk by itself.
pub fn choose<'c>(cfg: &Cfg<'c>, isa: Isa, invocations: u32, walks: bool) -> Shapes<'c> {
    let priced = |width: u32| {
        let shapes = Shapes::new(cfg, width, invocations);
        let doublings = width.ilog2().abs_diff(isa.lanes().ilog2()) as i32;
        let time = price::of_workgroup(cfg, &shapes, isa, invocations);
        (time * costs::WORTH_DOUBLING.powi(doublings), shapes)
    };
    let mut best = priced(fitted(isa.lanes().min(costs::NARROWEST_HALF), invocations));
    let may_take = |shapes: &Shapes<'c>| {
        let doublings = shapes.width.div_ceil(isa.lanes()).ilog2() as usize;
        (doublings == 0 || size(cfg, shapes) <= costs::LARGEST_TO_DOUBLE[doublings - 1])
            && (doublings < 2 || !guesses_addresses(cfg, shapes))
    };
    let widest = fitted(isa.lanes() << costs::LARGEST_TO_DOUBLE.len(), invocations);
    let wider = (best.1.width.ilog2() + 1..=widest.ilog2()).map(|power| priced(1 << power));
    for next in wider.take_while(|next| may_take(&next.1)) {
        best = if next.0 < best.0 { next } else { best };
    }
    if (walks || walks_own_ranges(cfg, &best.1)) && needs_no_vector(cfg) {
        let alone = Shapes::new(cfg, 1, invocations);
        let alone = (price::of_workgroup(cfg, &alone, isa, invocations), alone);
        best = if alone.0 < best.0 { alone } else { best };
    }
    best.1
}

/// `width`, or less if so many invocations would not fill half of it.
pub fn fitted(width: u32, invocations: u32) -> u32 {
    width.min(invocations.next_power_of_two()).max(MIN_SUBGROUP_SIZE)
}

/// The code for images is as quick for any pattern, and needs many registers.
pub fn choose_with_images<'c>(cfg: &Cfg<'c>, isa: Isa, launch: Launch) -> Shapes<'c> {
    let calls = cfg.instructions().filter_map(Scalar::of).map(|call| call.arguments);
    // A read is a call for each channel.
    let calls: FxHashSet<_> = calls.collect();
    let is_light = launch.images.is_some_and(|images| images.are_light);
    let most_calls = costs::MOST_IMAGE_CALLS_TO_DOUBLE[usize::from(is_light)];
    let doubles = (calls.len() <= most_calls || !isa.has_mask_registers())
        && launch.row.is_some()
        && cfg.instructions().count() <= costs::LARGEST_TO_DOUBLE[0];
    let width = fitted(isa.lanes() << u32::from(doubles), launch.invocations());
    let shapes = Shapes::new(cfg, width, launch.invocations());
    match walks_own_rows(cfg, &shapes) {
        true => {
            Shapes::new(cfg, costs::ROWS_WALKED_TOGETHER.min(shapes.width), launch.invocations())
        }
        false => shapes,
    }
}

/// Whether a loop stores to a row of its own in each lane. Many rows push each other out of the cache.
fn walks_own_rows<'c>(cfg: &Cfg<'c>, shapes: &Shapes<'c>) -> bool {
    let outermost = cfg.loops.iter().filter(|cycle| cycle.parent.is_none());
    let in_loops = outermost.flat_map(|cycle| cfg.instructions_in(cycle));
    let stores = in_loops.filter(|it| it.ty().is_void()).filter_map(|it| Scalar::of(it)?.listed());
    stores.filter_map(|store| store.operands.coordinates).any(|at| {
        matches!(at[..], [x, y, ..] if shapes.of(x).is_uniform() && !shapes.of(y).is_uniform())
    })
}

/// A guess such as that `i % n` is consecutive fails for a vector that is wider than `n`.
fn guesses_addresses<'c>(cfg: &Cfg<'c>, shapes: &Shapes<'c>) -> bool {
    let mut addresses = cfg.instructions().filter_map(Access::of).map(|it| shapes.of_address(&it));
    addresses.any(|shape| matches!(shape, Shape::Likely(pattern) if !pattern.is_uniform()))
}

fn size<'c>(cfg: &Cfg<'c>, shapes: &Shapes<'c>) -> usize {
    let of_instruction = |instruction| match Access::of(instruction) {
        Some(access) if is_irregular(shapes, &access) => costs::IRREGULAR_ACCESS_SIZE,
        _ => usize::from(!indices::is_mark(instruction)),
    };
    cfg.instructions().map(of_instruction).sum()
}

/// Whether lanes leave some loop at different times, and every such loop only counts. One
/// invocation can then overlap its own loads, which it cannot when it searches or follows links.
fn walks_own_ranges<'c>(cfg: &Cfg<'c>, shapes: &Shapes<'c>) -> bool {
    let only_counts = |id: usize| {
        let cycle = &cfg.loops[id];
        let is_outside = |value| !cfg.holds(cycle, value);
        let counts = |phi: Value<'c>| {
            let from_inside = phi.operands().into_iter().filter(|&it| !is_outside(it));
            from_inside.count() == usize::from(phi.counter_step().is_some_and(is_outside))
        };
        let phis = cfg.blocks[cycle.blocks.start].phis();
        let ends_by_count = |(from, _): (usize, usize)| {
            cfg.blocks[from]
                .terminator()
                .and_then(Value::condition)
                .is_some_and(|it| it.is(Opcode::ICmp))
        };
        cfg.exits(id).map(ends_by_count).eq([true])
            && phis.into_iter().all(|phi| phi.ty().is_float() || counts(phi))
    };
    let mut divergent = (0..cfg.loops.len()).filter(|&id| shapes.divergence.loops[id]).peekable();
    divergent.peek().is_some() && divergent.all(only_counts)
}

/// Barriers, atomics, printing and private arrays are written for vectors only.
fn needs_no_vector(cfg: &Cfg<'_>) -> bool {
    cfg.instructions().all(|instruction| match Access::of(instruction) {
        Some(Access { operation: Operation::Load | Operation::Store(_), memory, .. }) => {
            memory != Memory::Private
        }
        Some(_) => false,
        None => !matches!(Call::of(instruction), Some(Call::Barrier | Call::Printf)),
    })
}
