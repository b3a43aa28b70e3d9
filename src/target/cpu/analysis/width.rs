//! Chooses the vector width of a shader that cannot see it.
//!
//! Two registers for each value hide latency and halve the scalar work. But a vector that is wider
//! than a row of the workgroup has no pattern in two-dimensional addresses, so narrower may be
//! better.

use super::access::{Access, Memory};
use super::shapes::Shapes;
use crate::ir::Cfg;
use crate::target::cpu::{Isa, MIN_SUBGROUP_SIZE};

/// Beyond this many instructions the code is slow to compile, and has work enough to overlap.
const LARGEST_TO_DOUBLE: usize = 600;

/// How many times a loop is taken to repeat.
const ITERATIONS: f32 = 8.0;

pub fn choose<'c>(cfg: &Cfg<'c>, isa: Isa, invocations: u32) -> Shapes<'c> {
    let size: usize = cfg.blocks.iter().map(|block| block.instructions().count()).sum();
    let widest = if size <= LARGEST_TO_DOUBLE { 2 * isa.lanes() } else { isa.lanes() };
    let widest = widest.min(invocations.next_power_of_two()).max(MIN_SUBGROUP_SIZE);
    let mut best = Shapes::new(cfg, widest, invocations);
    while best.width > isa.lanes().min(8) {
        let narrower = Shapes::new(cfg, best.width / 2, invocations);
        if cost(cfg, &narrower, isa, invocations) >= cost(cfg, &best, isa, invocations) {
            break;
        }
        best = narrower;
    }
    best
}

/// An estimate of the time for a workgroup, in vector instructions.
fn cost<'c>(cfg: &Cfg<'c>, shapes: &Shapes<'c>, isa: Isa, invocations: u32) -> f32 {
    let vector = if shapes.width > isa.lanes() { 1.7 } else { 1.0 };
    let of_instruction = |instruction| match Access::of(instruction) {
        Some(access) => match shapes.of_address(&access).pattern() {
            Some(pattern) if pattern.is_uniform() && access.memory != Memory::Private => 1.0,
            Some(pattern)
                if pattern.is_compact(shapes.width, access.ty.bytes()) || pattern.is_uniform() =>
            {
                2.0 * vector
            }
            _ => 2.0 * shapes.width as f32,
        },
        None if shapes.of(instruction).is_exact() => 0.3,
        None => vector,
    };
    let of_block = |(index, block): (usize, &crate::ir::Block<'c>)| {
        let repeats = ITERATIONS.powi(cfg.loops_around(index).take(8).count() as i32);
        repeats * block.instructions().map(of_instruction).sum::<f32>()
    };
    invocations.div_ceil(shapes.width) as f32
        * cfg.blocks.iter().enumerate().map(of_block).sum::<f32>()
}
