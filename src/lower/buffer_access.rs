//! Tells the targets which buffer accesses are coherent, and which read memory that cannot change.

use crate::ir::{Builder, Call, FenceSemantics, Opcode, Space, Value};
use crate::pipeline::passes::Unit;
use crate::{Resource, ResourceKind, Result};
use rustc_hash::FxHashSet;

/// Needs constant resources. Changes only which `llpc.buffer` call an access makes.
pub fn run(unit: &mut Unit<'_>) -> Result<()> {
    let (entry, resources) = (unit.entry()?, &unit.reflection.resources);
    let resource = |access: Value<'_>| resources.get(access.operand(0).as_u64()? as usize);
    let instructions = entry.instructions();
    let calls: Vec<_> =
        instructions.iter().filter_map(|&call| Some((Call::of(call)?, call))).collect();
    let mut writes = Writes::default();
    for &(call, instruction) in &calls {
        if call.accesses_buffer() && !call.loads_buffer() {
            writes
                .bindings
                .extend(resource(instruction).map(|resource| (resource.set, resource.binding)));
        }
        writes.elsewhere |= call == Call::ImageAccess;
        writes.are_fenced |= call == Call::Fence && fences_buffers(instruction);
    }
    let physical: Vec<_> = instructions.into_iter().filter(|&access| is_physical(access)).collect();
    writes.elsewhere |= physical.iter().any(|access| !access.is(Opcode::Load));
    let b = Builder::new(unit.module);
    for (call, access) in
        calls.into_iter().filter(|(call, _)| matches!(call, Call::BufferLoad | Call::BufferStore))
    {
        let better = match (call, resource(access)) {
            (Call::BufferLoad, Some(resource)) if writes.leave_alone(resource) => {
                Call::BufferLoadInvariant
            }
            (Call::BufferLoad, Some(resource)) if resource.qualifiers.coherent => {
                Call::BufferLoadCoherent
            }
            (Call::BufferStore, Some(resource)) if resource.qualifiers.coherent => {
                Call::BufferStoreCoherent
            }
            _ => continue,
        };
        b.move_before(access);
        access.replace_with(b.llpc(better, access.ty(), &access.operands()));
    }
    if !physical.is_empty() {
        unit.module.alias_buffers();
    }
    Ok(())
}

fn is_physical(instruction: Value<'_>) -> bool {
    instruction.address().is_some_and(|address| address.ty().space() == Some(Space::GLOBAL))
}

fn fences_buffers(fence: Value<'_>) -> bool {
    let semantics =
        FenceSemantics::from_bits_truncate(fence.operand(1).as_u64().unwrap_or(0) as u32);
    semantics.contains(FenceSemantics::GLOBAL_MEMORY)
}

/// What the shader writes.
#[derive(Default)]
struct Writes {
    /// The sets and bindings of buffers. Two resources may share one.
    bindings: FxHashSet<(u32, u32)>,
    /// Whether it may write images or physical addresses.
    elsewhere: bool,
    /// Whether it orders buffer accesses between invocations.
    are_fenced: bool,
}

impl Writes {
    /// SPIR-V lets a compiler assume that resources do not alias unless they say so. Where fences
    /// or physical pointers hint that they might, this also wants the shader's word that it only
    /// reads.
    fn leave_alone(&self, resource: &Resource) -> bool {
        let qualifiers = resource.qualifiers;
        if resource.kind == ResourceKind::UniformBuffer {
            return true;
        }
        if qualifiers.coherent || self.bindings.contains(&(resource.set, resource.binding)) {
            return false;
        }
        let is_unsuspected = qualifiers.read_only || !(self.are_fenced || self.elsewhere);
        (self.bindings.is_empty() && !self.elsewhere) || (!qualifiers.aliased && is_unsuspected)
    }
}
