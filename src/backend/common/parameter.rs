//! The one parameter of a kernel, which [`Launch`] describes: its layout, and how code reads it.

use crate::abi::{self, BufferDescriptor, ImageDescriptor};
use crate::ir::{Builder, Opcode, Space, Type, Value};
use crate::model::{KernelShape, Launch, Resource, Unit};

/// The bytes that each resource has in the parameter.
pub const SLOT_BYTES: u32 = size_of::<BufferDescriptor>() as u32;

pub const TEXTURE_BYTES: u32 = size_of::<u64>() as u32;

/// What a target can do with its parameter.
pub struct Abilities {
    pub most_bytes: u64,
    pub starts_early: bool,
    /// The number of texture handles.
    pub textures: u64,
}

/// The launch of the one kernel that has a thread for each invocation, or else the size of a
/// parameter that is too large.
pub fn lay_out(
    Unit { reflection, options, .. }: &Unit<'_>,
    Abilities { most_bytes, starts_early, textures }: Abilities,
) -> Result<Launch, u64> {
    let slot = u64::from(SLOT_BYTES);
    let push_offset = reflection.resources.len() as u64 * slot;
    let push_bytes = reflection.push_constants.as_ref().map_or(0, |block| block.size);
    let mut size = (push_offset + u64::from(push_bytes)).max(1).next_multiple_of(slot);
    let mut slot_if = |is_needed: bool| {
        size += u64::from(is_needed) * slot;
        is_needed.then(|| (size - slot) as u32)
    };
    let placement_offset = slot_if(starts_early || options.dispatch_base);
    let log_offset = slot_if(!reflection.printf_formats.is_empty());
    let texture_offset = (textures != 0).then_some(size as u32);
    size += (textures * u64::from(TEXTURE_BYTES)).next_multiple_of(slot);
    let mut image_offsets = Vec::new();
    for (index, resource) in
        (0..).zip(&reflection.resources).filter(|_| options.images_in_parameter)
    {
        let end = size + size_of::<ImageDescriptor>() as u64;
        if !resource.kind.is_buffer() && resource.count == Some(1) && end <= most_bytes {
            image_offsets.push((index, std::mem::replace(&mut size, end) as u32));
        }
    }
    if size > most_bytes {
        return Err(size);
    }
    Ok(Launch {
        kernels: vec![KernelShape::plain(reflection.workgroup_size)],
        parameter_bytes: size as u32,
        push_constant_offset: push_offset as u32,
        placement_offset,
        starts_early,
        log_offset,
        image_offsets,
        texture_offset,
        ..Launch::default()
    })
}

/// The parameter, as the code at `b` sees it.
pub struct Parameter<'a, 'c> {
    pub b: &'a Builder<'c>,
    pub launch: &'a Launch,
    pub pointer: Value<'c>,
    /// Where tables of descriptors are taken to lie.
    pub tables: Space,
}

/// Tells LLVM how the loaded address of a buffer or a table is aligned, so that it can merge accesses.
pub fn aligned<'c>(b: &Builder<'c>, pointer: Value<'c>) -> Value<'c> {
    let alignment = b.u64(abi::BUFFER_ALIGNMENT.into()).as_metadata();
    pointer.set_metadata("align", b.metadata_node(&[alignment]))
}

impl<'c> Parameter<'_, 'c> {
    /// A field of one descriptor of `resource`, which is at `index` among the resources.
    pub fn descriptor_field(
        &self,
        (index, resource): (u32, &Resource),
        element: Value<'c>,
        offset: u32,
        ty: Type<'c>,
    ) -> Value<'c> {
        let b = self.b;
        let slot = b.offset(self.pointer, b.u32(index * SLOT_BYTES));
        let descriptor = if Launch::holds_descriptor(resource) {
            slot
        } else if let Some(&(_, copy)) = self.launch.image_offsets.iter().find(|it| it.0 == index) {
            b.offset(self.pointer, b.u32(copy))
        } else {
            let table = aligned(b, b.load_invariant(b.pointer(self.tables), slot, 8));
            let stride = abi::descriptor_stride(resource.kind) as u64;
            b.offset(table, b.with_constant(Opcode::Mul, b.zext(element, b.i64()), stride))
        };
        let alignment = if ty.is_pointer() { 8 } else { ty.scalar().bytes() };
        b.load_invariant(ty, b.offset(descriptor, b.u32(offset)), alignment)
    }
}
