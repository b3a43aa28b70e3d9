//! Reads a vertex shader's inputs from the vertex buffers.
//!
//! Vulkan aligns an attribute only to its channels, and a typed load must be aligned to all that it
//! reads. So narrow channels are read one by one. Dwords need no conversion, and go four at a time.

use super::formats::Layout;
use crate::backend::amdgpu::calls::Lowering;
use crate::backend::amdgpu::inputs::Input;
use crate::ir::{Slot, Type, Value};
use crate::model::{VertexAttribute, VertexInput};
use crate::{Error, Result};
use std::collections::BTreeMap;

/// The bytes of a buffer's descriptor in the vertex table.
const DESCRIPTOR_BYTES: u64 = 16;

/// Where one component comes from. Neighbours in memory are neighbours in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    binding: u32,
    /// The hardware's format, unless the bits stay as they are.
    format: Option<u32>,
    offset: u32,
    /// Which of the channels that are packed there.
    channel: u32,
}

impl Piece {
    /// Its place in the result of a load that starts with `first`, if that can read it too.
    fn lane_after(self, first: Self) -> Option<u32> {
        let distance = self.offset.checked_sub(first.offset)?;
        match self.format {
            _ if (self.binding, self.format) != (first.binding, first.format) => None,
            Some(_) => (distance == 0).then_some(self.channel),
            None => (distance < 16 && distance % 4 == 0).then_some(distance / 4),
        }
    }
}

impl<'c> Lowering<'_, 'c> {
    /// Replaces each call in `reads` by loads where the builder stands.
    pub(super) fn fetch(&mut self, reads: &[(Slot, Value<'c>)]) -> Result<()> {
        let (b, input) = (self.b, self.state().vertex_input_for(self.reflection));
        let mut wanted = BTreeMap::<Piece, Vec<Value<'c>>>::new();
        let mut results = Vec::new();
        for &(slot, call) in reads {
            match self.piece(&input, slot)? {
                Some(piece) => wanted.entry(piece).or_default().push(call),
                None => results.push((call, missing_channel(call.ty(), slot))),
            }
        }
        let pieces = Vec::from_iter(wanted.keys().copied());
        let (mut rest, mut buffers) = (&pieces[..], BTreeMap::new());
        while let [first, ..] = *rest {
            let lanes = Vec::from_iter(rest.iter().map_while(|piece| piece.lane_after(first)));
            let count = lanes.last().map_or(1, |last| last + 1);
            let buffer = buffers
                .entry(first.binding)
                .or_insert_with(|| self.vertex_buffer(&input, first.binding));
            let loaded = self.load_attribute(*buffer, first, count);
            for (piece, &lane) in rest.iter().zip(&lanes) {
                let value = b.lane(loaded, lane);
                results
                    .extend(wanted[piece].iter().map(|&call| (call, b.bitcast(value, call.ty()))));
            }
            rest = &rest[lanes.len()..];
        }
        results.into_iter().for_each(|(call, value)| call.replace_with(value));
        Ok(())
    }

    /// `None` if no attribute has that component.
    fn piece(&self, input: &VertexInput, slot: Slot) -> Result<Option<Piece>> {
        let at = |location| input.attributes.iter().find(|it| it.location == location);
        let is_long = |it: &&VertexAttribute| {
            Layout::of(it.format).is_some_and(|layout| layout.bits * layout.channels > 128)
        };
        let before = || at(slot.location.checked_sub(1)?).filter(is_long);
        let found = at(slot.location).map(|attribute| (attribute, slot.component));
        let Some((attribute, component)) = found.or_else(|| Some((before()?, slot.component + 4)))
        else {
            return Ok(None);
        };
        let VertexAttribute { binding, format, offset, location } = *attribute;
        let refusal =
            || Error::unsupported(format!("the vertex format {format:?} at location {location}"));
        let layout = Layout::of(format).ok_or_else(refusal)?;
        if component >= layout.channels * layout.bits.div_ceil(32) {
            return Ok(None);
        }
        let stored = if layout.is_swapped && component < 3 { 2 - component } else { component };
        let converted = || layout.buffer_format(self.plan.gpu).ok_or_else(refusal);
        let format = (layout.bits < 32).then(converted).transpose()?;
        let (skipped, channel) =
            if layout.is_packed() { (0, stored) } else { (stored * layout.bits.min(32) / 8, 0) };
        Ok(Some(Piece { binding, format, offset: offset.wrapping_add(skipped), channel }))
    }

    /// The descriptor of a binding, and the index of this vertex's element. A binding
    /// that is not described has an element for each vertex.
    fn vertex_buffer(&mut self, input: &VertexInput, number: u32) -> [Value<'c>; 2] {
        let binding = input.bindings.iter().find(|it| it.binding == number);
        let b = self.b;
        let index = match binding.and_then(|binding| binding.divisor) {
            None => self.vertex_index(),
            Some(divisor) => self.instance_index(divisor),
        };
        [self.inputs.buffer_in(b, Input::VertexTable, u64::from(number) * DESCRIPTOR_BYTES), index]
    }

    fn load_attribute(&self, buffer: [Value<'c>; 2], first: Piece, count: u32) -> Value<'c> {
        let b = self.b;
        let ty = b.f32().times(count);
        let mut arguments = vec![buffer[0], buffer[1], b.u32(first.offset), b.u32(0)];
        // LLVM would merge the loads of channels, whatever their alignment, and read four for three.
        let policy = first.format.map_or(0, |_| self.plan.gpu.swizzled_policy());
        arguments.extend(first.format.into_iter().chain([policy]).map(|constant| b.u32(constant)));
        let family = if first.format.is_some() { "tbuffer" } else { "buffer" };
        b.call_intrinsic(&format!("amdgcn.struct.{family}.load"), &[ty], &arguments)
            .set_metadata("invariant.load", b.metadata_node(&[]))
    }
}

fn missing_channel(ty: Type<'_>, slot: Slot) -> Value<'_> {
    match slot.component {
        3 if ty.is_float() => ty.float(1.0),
        3 => ty.int(1),
        _ => ty.zero(),
    }
}
