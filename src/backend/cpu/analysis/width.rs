//! Chooses the vector width of a shader that cannot see it.
//!
//! Two registers for each value hide latency and halve the scalar work. But a vector that is wider
//! than a row of the workgroup has no pattern in two-dimensional addresses, so narrower may be
//! better. Where each invocation walks a range of its own, as in a sparse matrix, no vector may be.

use super::access::{Access, Memory, Operation};
use super::indices;
use super::shapes::Shapes;
use crate::backend::cpu::image::calls::Scalar;
use crate::backend::cpu::launch::Launch;
use crate::backend::cpu::{Isa, MIN_SUBGROUP_SIZE, costs};
use crate::ir::{Call, Cfg, Opcode, Value, dependents};
use rustc_hash::FxHashSet;
use std::cell::LazyCell;

/// `walks` says that a loop is known to gather from runs that one invocation could walk by itself.
pub fn choose<'c>(cfg: &Cfg<'c>, isa: Isa, invocations: u32, walks: bool) -> Shapes<'c> {
    let priced = |width| {
        let shapes = Shapes::new(cfg, width, invocations);
        (cost(cfg, &shapes, isa, invocations), shapes)
    };
    let better = |best: (f32, Shapes<'c>), next: (f32, Shapes<'c>)| {
        if next.0 < best.0 * costs::WORTH_WIDENING { next } else { best }
    };
    let widest = (2 * isa.lanes()).min(invocations.next_power_of_two()).max(MIN_SUBGROUP_SIZE);
    let mut best = priced(widest);
    if widest > isa.lanes() && size(cfg, &best.1) > costs::LARGEST_TO_DOUBLE {
        best = priced(isa.lanes());
    }
    let halved = |&width: &u32| {
        Some(width / 2).filter(|&half| half >= isa.lanes().min(costs::NARROWEST_HALF))
    };
    let narrower = std::iter::successors(halved(&best.1.width), halved);
    best = narrower.map(priced).fold(best, better);
    if (walks || walks_own_ranges(cfg, &best.1)) && needs_no_vector(cfg) {
        best = better(best, priced(1));
    }
    best.1
}

/// The code for images is as quick for any pattern, and needs many registers.
pub fn choose_with_images<'c>(cfg: &Cfg<'c>, isa: Isa, launch: Launch) -> Shapes<'c> {
    let calls = cfg.instructions().filter_map(Scalar::of).map(|call| call.arguments);
    // A read is a call for each channel.
    let calls: FxHashSet<_> = calls.collect();
    let is_light = launch.images.is_some_and(|images| images.are_light)
        && calls.len() <= costs::MOST_IMAGE_CALLS_TO_DOUBLE;
    let doubles = (is_light || !isa.has_mask_registers())
        && launch.row.is_some()
        && cfg.instructions().count() <= costs::LARGEST_TO_DOUBLE;
    let width = (isa.lanes() << u32::from(doubles)).min(launch.invocations().next_power_of_two());
    let shapes = Shapes::new(cfg, width.max(MIN_SUBGROUP_SIZE), launch.invocations());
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

fn is_irregular<'c>(shapes: &Shapes<'c>, access: &Access<'c>) -> bool {
    let shape = shapes.of_address(access);
    !shape
        .pattern()
        .is_some_and(|p| p.is_uniform() || p.is_compact(shapes.width, access.ty.bytes()))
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
            let steps = |next: Value<'c>| {
                next.is(Opcode::Add) && next.operand(0) == phi && is_outside(next.operand(1))
            };
            phi.operands().into_iter().all(|next| is_outside(next) || steps(next))
        };
        let phis = cfg.blocks[cycle.blocks.start].phis();
        cfg.exits(id).count() == 1 && phis.into_iter().all(|phi| phi.ty().is_float() || counts(phi))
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

/// An estimate of the time for a workgroup, in vector instructions.
fn cost<'c>(cfg: &Cfg<'c>, shapes: &Shapes<'c>, isa: Isa, invocations: u32) -> f32 {
    let vector = if shapes.width > isa.lanes() { costs::TWO_REGISTERS } else { 1.0 };
    // Loads from addresses that data decides wait side by side, unless one lane would overlap them.
    let overlaps = shapes.width > isa.lanes() && !walks_own_ranges(cfg, shapes);
    let is_data = |&it: &Value<'c>| Access::of(it).is_some() && !shapes.of(it).is_uniform();
    let from_data = LazyCell::new(|| dependents(cfg.instructions().filter(is_data)));
    let of_instruction = |instruction| match Access::of(instruction) {
        Some(access) if is_irregular(shapes, &access) => {
            let shape = shapes.of_address(&access);
            let lanes = match overlaps && access.is_load() && from_data.contains(&access.term) {
                true => costs::TWO_REGISTERS_OF_LOADS * isa.lanes() as f32,
                false => shapes.width as f32,
            };
            let apart = costs::IRREGULAR_LANE * lanes;
            // Lanes that share an address, as those of a tile's row do, share its load.
            let places = shape.pattern().map_or(shapes.width, |it| it.places(shapes.width));
            match 2 * places <= shapes.width && access.memory != Memory::Private {
                true => costs::VECTOR_ACCESS * vector + costs::SHARED_PLACE * places as f32,
                false => apart,
            }
        }
        Some(access) => match shapes.of_address(&access).pattern() {
            Some(pattern) if pattern.is_uniform() && access.memory != Memory::Private => {
                costs::SCALAR_ACCESS
            }
            _ => costs::VECTOR_ACCESS * vector,
        },
        None if indices::is_mark(instruction) => 0.0,
        None if shapes.of(instruction).is_exact() => costs::SCALAR_INSTRUCTION,
        None => vector,
    };
    let of_block = |(index, block): (usize, &crate::ir::Block<'c>)| {
        costs::repeats(cfg, index) * block.instructions().map(of_instruction).sum::<f32>()
    };
    invocations.div_ceil(shapes.width) as f32
        * cfg.blocks.iter().enumerate().map(of_block).sum::<f32>()
}
