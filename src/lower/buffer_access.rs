//! Tells the targets which buffer accesses are coherent, and which read memory that cannot change.
//!
//! Any two resources may hold the same memory, as when a kernel runs in place, unless one of them
//! is `Restrict` or the caller says that none overlap.

use crate::Result;
use crate::ir::{Builder, Call, Footprint, Function, Region, Space, Writes};
use crate::model::{Resource, ResourceKind, Unit};

/// Needs constant resources. Changes only which `llpc.buffer` call an access makes.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    classify(unit, function, &constant_buffers(unit, function, &[]));
    Ok(())
}

/// For each resource, whether no write of the function can reach it, knowing that no buffer which is
/// written overlaps those of `unwritten`.
pub fn constant_buffers(unit: &Unit<'_>, function: Function<'_>, unwritten: &[u32]) -> Vec<bool> {
    let resources = &unit.reflection.resources;
    let Writes { resources: written, through_pointers } = Writes::of(function);
    let writes = Reach {
        resources: written.into_iter().filter_map(|at| resources.get(at as usize)).collect(),
        through_pointers,
        are_disjoint: unit.options.disjoint_resources,
    };
    (0..).zip(resources).map(|(at, it)| writes.spare(it, unwritten.contains(&at))).collect()
}

/// Changes the calls, given the [`constant_buffers`].
pub fn classify(unit: &Unit<'_>, function: Function<'_>, is_constant: &[bool]) {
    let resources = &unit.reflection.resources;
    let b = Builder::new(function.module());
    for (call, access) in Call::all_in(function).into_iter().filter(|(c, _)| c.accesses_buffer()) {
        let index = access.operand(0).as_u64().map(|index| index as usize);
        let Some(index) = index.filter(|&index| index < resources.len()) else { continue };
        let better = match (call, resources[index].qualifiers.coherent) {
            (Call::BufferLoad, true) => Call::BufferLoadCoherent,
            (Call::BufferLoad, false) if is_constant.get(index) == Some(&true) => {
                Call::BufferLoadInvariant
            }
            (Call::BufferStore, true) => Call::BufferStoreCoherent,
            _ => continue,
        };
        b.move_before(access);
        access.replace_with(b.llpc(better, access.ty(), &access.operands()));
    }
    // Some targets reach texel buffers through pointers too.
    let mut accesses = function.instructions().into_iter().filter_map(Footprint::of);
    let has_pointers = accesses.any(|access| access.region == Region::Space(Space::GLOBAL));
    if has_pointers || resources.iter().any(|resource| is_texel_buffer(resource.kind)) {
        function.module().alias_buffers();
    }
}

fn is_texel_buffer(kind: ResourceKind) -> bool {
    matches!(kind, ResourceKind::UniformTexelBuffer | ResourceKind::StorageTexelBuffer)
}

/// What the shader's writes can reach.
struct Reach<'a> {
    resources: Vec<&'a Resource>,
    through_pointers: bool,
    are_disjoint: bool,
}

impl Reach<'_> {
    /// Whether none of them can reach the buffer `read`.
    fn spare(&self, read: &Resource, is_apart_from_buffers: bool) -> bool {
        let may_overlap = |written: &&Resource| {
            // An image shares a buffer's memory only by a design that the shader has to declare.
            let is_image = written.kind == ResourceKind::StorageImage;
            let is_apart = self.are_disjoint
                || (is_apart_from_buffers && written.kind.is_buffer())
                || read.qualifiers.restrict
                || written.qualifiers.restrict
                || (is_image && !read.qualifiers.aliased);
            (written.set, written.binding) == (read.set, read.binding) || !is_apart
        };
        (read.qualifiers.restrict || !self.through_pointers)
            && !self.resources.iter().any(may_overlap)
    }
}
