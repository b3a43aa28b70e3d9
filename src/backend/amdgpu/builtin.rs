//! Built-in variables, the clocks and push constants.

use super::calls::Lowering;
use super::inputs::{Input, constant_pointer};
use crate::ir::{Opcode, Type, Value};
use crate::model::NodeContent;
use crate::{Error, Result};

/// The width of each local id in `v0`, from gfx11 on.
pub const PACKED_ID_BITS: u32 = 10;

impl<'c> Lowering<'_, 'c> {
    pub fn local_id(&mut self, axis: u32) -> Value<'c> {
        let (b, size) = (self.b, self.reflection.workgroup_size);
        if size[axis as usize] == 1 {
            return b.u32(0);
        }
        if !self.plan.packs_local_ids() {
            return self.inputs.read(b, Input::LocalId(axis));
        }
        let packed = self.inputs.read(b, Input::LocalId(0));
        let id = b.with_constant(Opcode::LShr, packed, (axis * PACKED_ID_BITS).into());
        let is_last = size[axis as usize + 1..].iter().all(|&size| size == 1);
        let mask = size[axis as usize].next_power_of_two() - 1;
        if is_last { id } else { b.and(id, b.u32(mask)) }
    }

    pub fn local_index(&mut self) -> Value<'c> {
        let (b, size) = (self.b, self.reflection.workgroup_size);
        (0..3).rev().fold(b.u32(0), |outer, axis| {
            let (id, size) = (self.local_id(axis), size[axis as usize]);
            let start = b.with_constant(Opcode::Mul, outer, size.into());
            if start.is_zero() || id.is_zero() {
                return if id.is_zero() { start } else { id };
            }
            b.add(start, id)
        })
    }

    pub fn workgroup_id(&mut self, axis: u32) -> Value<'c> {
        self.inputs.read(self.b, Input::WorkgroupId(axis))
    }

    pub fn num_workgroups(&mut self, axis: u32) -> Value<'c> {
        let b = self.b;
        let halves = [0, 1].map(|half| self.inputs.read(b, Input::NumWorkgroups(half)));
        let counts = constant_pointer(b, b.vector(&halves));
        b.load_invariant(b.i32(), b.offset(counts, b.u32(axis * 4)), 4)
    }

    /// The hardware fills waves in the order of the local index.
    pub fn subgroup_id(&mut self) -> Value<'c> {
        let (b, wave_size) = (self.b, self.plan.wave_size);
        if self.reflection.invocations() <= wave_size {
            return b.u32(0);
        }
        let index = self.local_index();
        b.lshr(self.broadcast_first(index), b.u32(wave_size.ilog2()))
    }

    pub fn lane(&self) -> Value<'c> {
        let b = self.b;
        let count_below = |half, start| b.call_intrinsic(half, &[], &[b.i32().ones(), start]);
        let low = count_below("amdgcn.mbcnt.lo", b.u32(0));
        if self.plan.wave_size == 32 { low } else { count_below("amdgcn.mbcnt.hi", low) }
    }

    pub fn clock(&self, of_device: bool) -> Value<'c> {
        let counter = if of_device { "readsteadycounter" } else { "readcyclecounter" };
        self.b.call_intrinsic(counter, &[], &[])
    }

    /// Push constants are root dwords. A variable index can only reach them in the spill table.
    pub fn push_load(&mut self, ty: Type<'c>, offset: Value<'c>) -> Result<Value<'c>> {
        let b = self.b;
        let mut root = self.plan.layout.root.iter();
        let node =
            root.find(|node| node.content == NodeContent::PushConstants).ok_or_else(|| {
                Error::Pipeline(
                    "the shader reads push constants, but the layout has none".to_owned(),
                )
            })?;
        let Some(offset) = offset.as_u64() else {
            let start = self.inputs.root_address(b, node.offset);
            let address = b.offset(start, b.zext(offset, b.i64()));
            return Ok(b.load_invariant(ty, address, ty.scalar().bytes().min(4)));
        };
        let end = offset + u64::from(ty.bytes());
        if end > u64::from(node.size) * 4 {
            let block = self.reflection.push_constants.as_ref();
            if block.is_none_or(|block| end > block.size.into()) {
                // An index past an array's end, which a valid shader never reaches.
                return Ok(ty.zero());
            }
            return Err(Error::Pipeline(format!(
                "the shader reads push constants up to byte {end}, but the layout has {} dwords",
                node.size
            )));
        }
        let piece = b.int(ty.scalar().bits().min(32));
        let pieces = (offset as u32..end as u32).step_by(piece.bytes() as usize).map(|byte| {
            let dword = self.inputs.read(b, Input::Root(node.offset.saturating_add(byte / 4)));
            b.trunc(b.with_constant(Opcode::LShr, dword, (byte % 4 * 8).into()), piece)
        });
        Ok(b.bitcast(b.vector(&pieces.collect::<Vec<_>>()), ty))
    }
}
