//! Finds the hardware descriptor of a resource in the layout, and reads or makes it.

use super::calls::{Lowering, malformed};
use super::costs::HELD_DESCRIPTOR_DWORDS;
use super::inputs::{Input, constant_pointer};
use crate::ir::{Builder, Handle, IntPredicate, Opcode, Value};
use crate::model::{LayoutNode, NodeContent, NodeKind, Resource, ResourceKind, ResourceLayout};
use crate::{Error, Result};
use rustc_hash::FxHashMap;

/// The dword of an image descriptor that has its type. An image's has the top bit set.
const TYPE_DWORD: u32 = 3;
const TYPE_BITS: u32 = 0xf << 28;

/// Which descriptor of a binding is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    /// That of a buffer or a texel buffer.
    Buffer,
    Image,
    /// That of a multisampled image's FMASK, which lies where the image's does, in a shadow table.
    Fmask,
    Sampler,
}

impl Part {
    fn dwords(self) -> u32 {
        if matches!(self, Self::Image | Self::Fmask) { 8 } else { 4 }
    }

    fn is_in(self, kind: NodeKind) -> bool {
        match kind {
            NodeKind::Mutable => true,
            NodeKind::CombinedImageSampler => self != Self::Buffer,
            NodeKind::Image => matches!(self, Self::Image | Self::Fmask),
            NodeKind::Sampler => self == Self::Sampler,
            _ => self == Self::Buffer,
        }
    }
}

/// The descriptors that the prologue has read, by set, binding, element and part.
#[derive(Default)]
pub struct Descriptors<'c> {
    held: FxHashMap<(u32, u32, u64, Part), Value<'c>>,
    dwords: u32,
}

/// Where the descriptors of a binding lie.
struct Slot<'a> {
    /// The root dword that points to their table, unless they lie in the root.
    table: Option<u32>,
    /// The high half of that table's address, unless it is the program counter's.
    table_high: Option<u32>,
    /// The first dword of the wanted part of element 0.
    start: u32,
    size: u32,
    stride: u32,
    kind: NodeKind,
    immutable_samplers: &'a [[u32; 4]],
}

impl<'a> Slot<'a> {
    /// Takes the first node of the binding that can hold `part`, or else the first of any kind.
    fn find(layout: &'a ResourceLayout, resource: &Resource, part: Part) -> Result<Self> {
        let nodes = layout.root.iter().flat_map(|node| match &node.content {
            NodeContent::Table(children) => {
                children.iter().map(|child| (Some(node.offset), child)).collect()
            }
            _ => vec![(None, node)],
        });
        let places = nodes.filter_map(|(table, node)| Self::of(table, node, resource, part));
        places.min_by_key(|place| !part.is_in(place.kind)).ok_or_else(|| {
            let Resource { set, binding, name, .. } = resource;
            Error::Pipeline(format!("the layout has no set {set}, binding {binding} for `{name}`"))
        })
    }

    fn of(table: Option<u32>, node: &'a LayoutNode, wanted: &Resource, part: Part) -> Option<Self> {
        let NodeContent::Binding { set, binding, kind, stride, ref immutable_samplers } =
            node.content
        else {
            return None;
        };
        let is_combined = kind == NodeKind::CombinedImageSampler
            || NodeKind::of(wanted.kind) == NodeKind::CombinedImageSampler
                && kind == NodeKind::Mutable;
        let skipped = if is_combined && part == Part::Sampler { Part::Image.dwords() } else { 0 };
        ((set, binding) == (wanted.set, wanted.binding)).then(|| Self {
            table,
            table_high: None,
            start: node.offset.saturating_add(skipped),
            size: node.size,
            stride: if stride == 0 { kind.stride() } else { stride },
            kind,
            immutable_samplers,
        })
    }
}

impl<'a, 'c> Lowering<'a, 'c> {
    pub fn resource(&self, handle: Handle<'c>) -> Result<&'a Resource> {
        let index = handle.resource.as_u64().ok_or_else(|| malformed("variable resource"))?;
        Ok(&self.reflection.resources[index as usize])
    }

    /// The descriptor of a multisampled image's FMASK, if it can have one. Drivers expand storage
    /// images, and only tables have shadows.
    pub fn fmask_descriptor(&mut self, image: Handle<'c>) -> Result<Option<Value<'c>>> {
        let (settings, resource) = (&self.plan.settings, self.resource(image)?);
        let can_have_one = settings.gpu.has_fmask()
            && settings.shadow_table.is_some()
            && resource.kind != ResourceKind::StorageImage
            && Slot::find(&self.plan.layout, resource, Part::Fmask)?.table.is_some();
        can_have_one.then(|| self.descriptor(image, Part::Fmask)).transpose()
    }

    /// A descriptor as a vector of dwords. If it differs between lanes, LLVM loops over its values.
    pub fn descriptor(&mut self, handle: Handle<'c>, part: Part) -> Result<Value<'c>> {
        let resource = self.resource(handle)?;
        let key = handle.element.as_u64().map(|at| (resource.set, resource.binding, at, part));
        if let Some(&held) = key.and_then(|key| self.descriptors.held.get(&key)) {
            return Ok(held);
        }
        let has_room = self.descriptors.dwords + part.dwords() <= HELD_DESCRIPTOR_DWORDS;
        let (b, prologue) = (self.b, self.inputs.prologue());
        let builder = |key: Option<_>| if key.is_some() { &prologue } else { b };
        let (key, descriptor) = if let Some(launch) = &self.plan.launch {
            // The table of a runtime array may end anywhere.
            let key = key.filter(|key| has_room && key.2 < resource.count.unwrap_or(0).into());
            (key, self.buffer_of_parameter(builder(key), launch, handle)?)
        } else {
            let mut place = Slot::find(&self.plan.layout, resource, part)?;
            place.table_high = self.plan.settings.shadow_table.filter(|_| part == Part::Fmask);
            let is_in_range = |element| element * u64::from(place.stride) < u64::from(place.size);
            let key = key.filter(|key| has_room && is_in_range(key.2));
            (key, self.make_descriptor(builder(key), &place, handle.element, part))
        };
        let Some(key) = key else { return Ok(descriptor) };
        self.descriptors.held.insert(key, descriptor);
        self.descriptors.dwords += part.dwords();
        Ok(descriptor)
    }

    fn make_descriptor(
        &mut self,
        b: &Builder<'c>,
        place: &Slot<'_>,
        element: Value<'c>,
        part: Part,
    ) -> Value<'c> {
        match (part, place.kind, place.immutable_samplers) {
            (Part::Sampler, _, [first, others @ ..]) => {
                let constant = |dwords: &[u32; 4]| b.vector(&dwords.map(|dword| b.u32(dword)));
                (1..).zip(others).fold(constant(first), |chosen, (index, sampler)| {
                    b.select(b.equal(element, b.u32(index)), constant(sampler), chosen)
                })
            }
            (Part::Buffer, NodeKind::CompactBuffer, _) => {
                let address = self.read_dwords(b, place, element, 2);
                self.raw_buffer(b, address, None)
            }
            (Part::Buffer, NodeKind::InlineBuffer, _) => {
                let address = b.ptr_to_int(self.address_of(b, place), b.i64());
                let address = b.bitcast(address, b.i32().vector(2));
                self.raw_buffer(b, address, Some(b.u32(place.size.saturating_mul(4))))
            }
            (Part::Image | Part::Fmask, ..) if self.plan.gpu.has_descriptor_type_bug() => {
                without_buffer_type(b, self.read_dwords(b, place, element, part.dwords()))
            }
            _ => self.read_dwords(b, place, element, part.dwords()),
        }
    }

    fn read_dwords(
        &mut self,
        b: &Builder<'c>,
        place: &Slot<'_>,
        element: Value<'c>,
        count: u32,
    ) -> Value<'c> {
        let within = element.as_u64().map(|element| element * u64::from(place.stride));
        if let (None, Some(within)) = (place.table, within.filter(|&at| at < place.size.into())) {
            let first = place.start.saturating_add(within as u32);
            let read = |i| self.inputs.read(b, Input::Root(first.saturating_add(i)));
            return b.vector(&(0..count).map(read).collect::<Vec<_>>());
        }
        let bytes = b.with_constant(Opcode::Mul, element, u64::from(place.stride) * 4);
        let address = b.offset(self.address_of(b, place), b.zext(bytes, b.i64()));
        b.load_invariant(b.i32().vector(count), address, 4)
    }

    fn address_of(&mut self, b: &Builder<'c>, place: &Slot<'_>) -> Value<'c> {
        let Some(table) = place.table else { return self.inputs.root_address(b, place.start) };
        let table = self.inputs.read(b, Input::Root(table));
        let table = match place.table_high {
            Some(high) => constant_pointer(b, b.vector(&[table, b.u32(high)])),
            None => self.inputs.table_address(b, table),
        };
        b.offset(table, b.u64(u64::from(place.start) * 4))
    }

    /// The descriptor of memory at an address of two dwords. Given a size, it checks the range.
    pub fn raw_buffer(
        &self,
        b: &Builder<'c>,
        address: Value<'c>,
        bytes: Option<Value<'c>>,
    ) -> Value<'c> {
        let format = self.plan.gpu.raw_buffer_format(bytes.is_some());
        let bytes = bytes.unwrap_or(b.u32(u32::MAX));
        let high_without_stride = b.and(b.lane(address, 1), b.u32(0xffff));
        b.vector(&[b.lane(address, 0), high_without_stride, bytes, b.u32(format)])
    }
}

/// Makes the hardware ignore a buffer that a faulty program has bound in place of an image.
fn without_buffer_type<'c>(b: &Builder<'c>, descriptor: Value<'c>) -> Value<'c> {
    let dword = b.lane(descriptor, TYPE_DWORD);
    let is_image = b.icmp(IntPredicate::SLT, dword, b.u32(0));
    let mended = b.select(is_image, dword, b.and(dword, b.u32(!TYPE_BITS)));
    b.insert_element(descriptor, mended, b.u32(TYPE_DWORD))
}

/// One bit of a descriptor.
#[derive(Clone, Copy)]
pub struct Flag {
    pub dword: u32,
    pub bit: u32,
}

impl Flag {
    pub fn cleared_in<'c>(self, b: &Builder<'c>, descriptor: Value<'c>) -> Value<'c> {
        let dword = b.and(b.lane(descriptor, self.dword), b.u32(!(1 << self.bit)));
        b.insert_element(descriptor, dword, b.u32(self.dword))
    }
}
