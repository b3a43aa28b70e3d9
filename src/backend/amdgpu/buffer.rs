//! Uniform and storage buffers. The hardware checks every access against the descriptor's range,
//! so robust access costs nothing.

use super::calls::{Lowering, constant};
use super::descriptor::Part;
use super::scalar_loads;
use crate::Result;
use crate::ir::{Call, Handle, Opcode, Ordering, Type, Value};

/// How an access is cut into instructions: up to four dwords each, or single smaller units.
struct Pieces<'c> {
    unit: Type<'c>,
    count: u32,
}

impl<'c> Pieces<'c> {
    fn new(ty: Type<'c>, alignment: u32) -> Self {
        let alignment = alignment.max(ty.scalar().bytes());
        let bytes = 1 << (ty.bytes() | alignment | 4).trailing_zeros();
        let is_own_unit = ty.scalar().bytes() == bytes;
        let unit = if is_own_unit { ty.scalar() } else { ty.scalar().with_int(bytes * 8) };
        Self { unit, count: ty.bytes() / bytes }
    }

    fn vector(&self, count: u32) -> Type<'c> {
        self.unit.times(count)
    }

    /// The first unit and the number of units of each instruction.
    fn ranges(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let (most, count) = (if self.unit.bits() == 32 { 4 } else { 1 }, self.count);
        (0..count).step_by(most as usize).map(move |first| (first, most.min(count - first)))
    }
}

impl<'c> Lowering<'_, 'c> {
    /// The descriptor of the buffer that a call names.
    pub fn buffer(&mut self, call: Value<'c>) -> Result<Value<'c>> {
        let handle = Handle { resource: call.operand(0), element: call.operand(1) };
        self.descriptor(handle, Part::Buffer)
    }

    pub fn buffer_range(&mut self, call: Value<'c>) -> Result<Value<'c>> {
        Ok(self.b.lane(self.buffer(call)?, 2))
    }

    pub fn buffer_load(&mut self, kind: Call, call: Value<'c>) -> Result<Value<'c>> {
        let (b, buffer) = (self.b, self.buffer(call)?);
        let pieces = Pieces::new(call.ty(), constant(call, 3)?);
        let is_uniform = pieces.unit.bits() == 32 && self.uniform_loads.remove(&call);
        let policy = self.begin_load(kind == Call::BufferLoadCoherent);
        let load = |(first, count)| {
            let (ty, offset) = (pieces.vector(count), self.piece_offset(call, &pieces, first));
            if is_uniform && kind == Call::BufferLoadInvariant {
                return b.call_intrinsic("amdgcn.s.buffer.load", &[ty], &[buffer, offset, policy]);
            }
            let arguments = [buffer, offset, b.u32(0), policy];
            let load = b.call_intrinsic("amdgcn.raw.buffer.load", &[ty], &arguments);
            let is_constant = call.operand(1).is_constant() && offset.is_constant();
            let facts = [
                ("invariant.load", kind == Call::BufferLoadInvariant),
                (scalar_loads::UNIFORM, is_uniform),
                (scalar_loads::CONSTANT_ADDRESS, is_uniform && is_constant),
            ];
            for (fact, _) in facts.into_iter().filter(|(_, holds)| *holds) {
                load.set_metadata(fact, b.metadata_node(&[]));
            }
            load
        };
        let whole = match pieces.ranges().map(load).collect::<Vec<_>>()[..] {
            [only] => only,
            ref parts => b.vector(&parts.iter().flat_map(|&p| b.lanes(p)).collect::<Vec<_>>()),
        };
        Ok(b.bitcast(whole, call.ty()))
    }

    pub fn buffer_store(&mut self, kind: Call, call: Value<'c>) -> Result<()> {
        let (b, buffer, value) = (self.b, self.buffer(call)?, call.operand(4));
        let pieces = Pieces::new(value.ty(), constant(call, 3)?);
        let whole = b.bitcast(value, pieces.vector(pieces.count));
        let policy = self.store_policy(kind == Call::BufferStoreCoherent);
        for (first, count) in pieces.ranges() {
            let part = match count {
                _ if count == pieces.count => whole,
                1 => b.lane(whole, first),
                _ => b.swizzle(whole, first..first + count),
            };
            let offset = self.piece_offset(call, &pieces, first);
            b.math("amdgcn.raw.buffer.store", &[part, buffer, offset, b.u32(0), policy]);
        }
        Ok(())
    }

    fn piece_offset(&self, call: Value<'c>, pieces: &Pieces<'c>, first: u32) -> Value<'c> {
        self.b.with_constant(Opcode::Add, call.operand(2), (first * pieces.unit.bytes()).into())
    }

    /// The cache policy of a load that is about to be built.
    pub fn begin_load(&self, is_coherent: bool) -> Value<'c> {
        if !is_coherent {
            return self.b.u32(0);
        }
        // This fence is no instruction, but keeps LLVM from merging the load or hoisting it out
        // of a loop that waits for another wave.
        self.b.fence(Ordering::Acquire).set_sync_scope("wavefront");
        self.b.u32(self.plan.gpu.coherent_load_policy())
    }

    /// The cache policy of a store or an atomic.
    pub fn store_policy(&self, is_coherent: bool) -> Value<'c> {
        self.b.u32(if is_coherent { self.plan.gpu.coherent_store_policy() } else { 0 })
    }
}
