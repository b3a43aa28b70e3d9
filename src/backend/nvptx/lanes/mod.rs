//! Chooses which invocations share a warp, so that its accesses fall into few sectors.
//!
//! Lanes that walk down a column of an image or a matrix each touch another sector. Only subgroup
//! operations can tell which invocations share a warp, so any other shader may have another order.

pub mod interleave;
mod steps;
mod traffic;

use super::joined::replace_id;
use super::{WARP_SIZE, costs};
use crate::backend::common::built_ins::local_id;
use crate::ir::{Builder, Call, Cfg, Function, Opcode};
use crate::model::{KernelShape, Unit};
use traffic::Traffic;

/// The invocations of a warp, along x and y, where some accesses go along each.
const TILE: [u32; 2] = [4, 8];

pub enum Order {
    AsDeclared,
    /// Neighbouring lanes differ in y.
    Swapped,
    Tiles,
    /// The plain kernel stays as it is, beside these.
    Interleaved(Vec<KernelShape>),
}

/// Needs built-ins derived, and images lowered.
pub fn choose(unit: &Unit<'_>, cfg: &Cfg<'_>) -> Order {
    let [width, height, depth] = unit.reflection.workgroup_size;
    if unit.reflection.uses_subgroups || depth > 1 || !cfg.is_reducible() {
        return Order::AsDeclared;
    }
    let [x, y] = [0, 1].map(|axis| (Call::LocalId, axis));
    let (fastest, length) = if width > 1 { (x, width) } else { (y, height) };
    let mut traffic = Traffic::new(cfg, fastest, unit.options.robust_buffer_access);
    if !traffic.is_scattered() {
        return Order::AsDeclared;
    }
    let warp = |(first, length): (_, u32), (second, other): (_, u32)| {
        let length = length.min(WARP_SIZE);
        [(first, length), (second, other.min(WARP_SIZE / length))]
    };
    let mut others = Vec::new();
    // Workgroup memory is laid out for the shader's own order.
    if unit.statistics.workgroup_bytes == 0 && width > 1 && height > 1 {
        others.push((warp((y, height), (x, width)), Order::Swapped));
        if width.is_multiple_of(TILE[0]) && height.is_multiple_of(TILE[1]) {
            others.push(([(x, TILE[0]), (y, TILE[1])], Order::Tiles));
        }
    }
    // A smaller workgroup would only fill its warp, which packing does too.
    let axes = usize::from(length >= WARP_SIZE) << u32::from(unit.options.merge_along_y);
    for axis in 0..axes {
        let shapes = interleave::shapes(unit, cfg, axis == 1);
        if let Some(widest) = shapes.last() {
            let across = ((Call::WorkgroupId, axis), widest.workgroups);
            others.push((warp(across, (fastest, length)), Order::Interleaved(shapes)));
        }
    }
    let declared = traffic.sectors(warp((x, width), (y, height)));
    let best = others
        .into_iter()
        .map(|(warp, order)| (traffic.sectors(warp), order))
        .min_by_key(|it| it.0);
    let arithmetic = traffic.arithmetic();
    let time = |sectors| (sectors + arithmetic) as f32;
    best.filter(|&(sectors, _)| time(sectors) * costs::LEAST_GAIN_OF_AN_ORDER <= time(declared))
        .map_or(Order::AsDeclared, |(_, order)| order)
}

/// Gives the threads of a block, for a workgroup of this size.
pub fn swap(function: Function<'_>, [width, height, depth]: [u32; 3]) -> [u32; 3] {
    let (b, instructions) = (&Builder::new(function.module()), function.instructions());
    function.start().inspect(|&start| b.move_before(start));
    replace_id(&instructions, (Call::LocalId, 0), local_id(b, 1, width));
    replace_id(&instructions, (Call::LocalId, 1), local_id(b, 0, height));
    [height, width, depth]
}

pub fn tile(function: Function<'_>, [width, height, _]: [u32; 3]) {
    let (b, instructions) = (&Builder::new(function.module()), function.instructions());
    function.start().inspect(|&start| b.move_before(start));
    let split = |value, by: u32| {
        [Opcode::URem, Opcode::UDiv].map(|it| b.with_constant(it, value, by.into()))
    };
    let index = b.add(b.mul(local_id(b, 1, height), b.u32(width)), local_id(b, 0, width));
    let [lane, warp] = split(index, WARP_SIZE);
    let (within, tiles) = (split(lane, TILE[0]), split(warp, width / TILE[0]));
    for axis in 0..2 {
        let id = b.add(b.mul(tiles[axis], b.u32(TILE[axis])), within[axis]);
        replace_id(&instructions, (Call::LocalId, axis as u32), id);
    }
}
