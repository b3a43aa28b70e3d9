//! Layouts, descriptor sets, and the three ways to update them: writes, templates and pushes.

use super::entry::entry_points;
use super::ffi::{
    Handle, Out, RawHandle, Unused, create_default, destroy, find, find_mut, free, slice,
};
use super::properties::{MAX_DESCRIPTORS, MAX_INLINE_BYTES};
use crate::command::CommandBuffer;
use crate::descriptor::{
    Binding, Descriptor, DescriptorSet, Form, PipelineLayout, Position, SetLayout,
};
use crate::device::Pool;
use crate::error::Result;
use crate::image::View;
use ash::vk::{self, DescriptorType as Type};

type SetPool = Pool<DescriptorSet>;
type Template = Vec<vk::DescriptorUpdateTemplateEntry>;

entry_points! {
    vkCreateDescriptorSetLayout(4) => create_set_layout,
    vkDestroyDescriptorSetLayout(2) => destroy::<SetLayout>,
    vkGetDescriptorSetLayoutSupport(3) => set_layout_support,
    vkCreatePipelineLayout(4) => create_pipeline_layout,
    vkDestroyPipelineLayout(2) => destroy::<PipelineLayout>,
    vkCreateDescriptorPool(4) => create_default::<SetPool>,
    vkDestroyDescriptorPool(2) => destroy::<SetPool>,
    vkResetDescriptorPool(2) => reset_pool,
    vkAllocateDescriptorSets(3) => allocate_sets,
    vkFreeDescriptorSets(4) => free::<DescriptorSet>,
    vkUpdateDescriptorSets(5) => update_sets,
    vkCreateDescriptorUpdateTemplate(4) => create_template,
    vkDestroyDescriptorUpdateTemplate(2) => destroy::<Template>,
    vkUpdateDescriptorSetWithTemplate(4) => update_with_template,
    vkCmdBindDescriptorSets(8) => bind_sets,
    vkCmdPushDescriptorSetKHR(6) => push,
    vkCmdPushDescriptorSetWithTemplateKHR(5) => push_with_template,
}

unsafe fn bindings(info: &vk::DescriptorSetLayoutCreateInfo<'_>) -> Vec<Binding> {
    let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo<'_>>(info.p_next)
        .map_or(&[][..], |flags| slice(flags.p_binding_flags, flags.binding_count));
    let variable = vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT;
    let read = |(index, binding): (usize, &vk::DescriptorSetLayoutBinding<'_>)| {
        let (kind, count) = (binding.descriptor_type, binding.descriptor_count);
        let samplers =
            slice(binding.p_immutable_samplers, if has_sampler(kind) { count } else { 0 });
        Binding {
            number: binding.binding,
            kind,
            count,
            is_variable: flags.get(index).is_some_and(|flags| flags.contains(variable)),
            immutable_samplers: samplers.iter().map(|sampler| sampler.object().0).collect(),
        }
    };
    slice(info.p_bindings, info.binding_count).iter().enumerate().map(read).collect()
}

fn has_sampler(kind: Type) -> bool {
    matches!(kind, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER)
}

unsafe fn create_set_layout(
    _device: Unused,
    info: &vk::DescriptorSetLayoutCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<SetLayout>>,
) -> vk::Result {
    out.create(SetLayout::new(bindings(info)))
}

unsafe fn set_layout_support(
    _device: Unused,
    info: &vk::DescriptorSetLayoutCreateInfo<'_>,
    out: &mut vk::DescriptorSetLayoutSupport<'_>,
) {
    out.supported = vk::TRUE;
    if let Some(variable) =
        find_mut::<vk::DescriptorSetVariableDescriptorCountLayoutSupport<'_>>(out.p_next)
    {
        let binding = bindings(info).into_iter().find(|binding| binding.is_variable);
        variable.max_variable_descriptor_count = match binding.map(|binding| binding.kind) {
            Some(Type::INLINE_UNIFORM_BLOCK) => MAX_INLINE_BYTES,
            Some(_) => MAX_DESCRIPTORS,
            None => 0,
        };
    }
}

unsafe fn create_pipeline_layout(
    _device: Unused,
    info: &vk::PipelineLayoutCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<PipelineLayout>>,
) -> vk::Result {
    let sets = slice(info.p_set_layouts, info.set_layout_count).iter().map(|set| set.object());
    out.create(PipelineLayout { sets: sets.map(|set| set.get().map(|_| set.share())).collect() })
}

fn reset_pool(_device: Unused, pool: &SetPool) -> vk::Result {
    pool.clear();
    vk::Result::SUCCESS
}

unsafe fn allocate_sets(
    _device: Unused,
    info: &vk::DescriptorSetAllocateInfo<'_>,
    out: Out<Handle<DescriptorSet>>,
) -> Result {
    let counts = find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo<'_>>(info.p_next)
        .map_or(&[][..], |counts| slice(counts.p_descriptor_counts, counts.descriptor_set_count));
    let layouts = slice(info.p_set_layouts, info.descriptor_set_count);
    (0..layouts.len()).for_each(|index| out.at(index).set(Handle::NULL));
    let create = |(index, layout): (usize, &vk::DescriptorSetLayout)| {
        DescriptorSet::new(layout.object().share(), counts.get(index).copied().unwrap_or(0))
    };
    let sets: Vec<_> = layouts.iter().enumerate().map(create).collect::<Result<_>>()?;
    for (index, set) in sets.into_iter().enumerate() {
        out.at(index).allocate(&info.descriptor_pool.object(), set);
    }
    Ok(())
}

/// Reads the structure of type `kind` that describes one element of `binding`. Null handles give
/// null descriptors.
unsafe fn read_descriptor(source: *const u8, kind: Type, binding: &Binding) -> Descriptor {
    let view = |view: Handle<View>| view.get().map(|view| view.0).unwrap_or_default();
    if Form::of(kind) != Form::Image {
        let info = source.cast::<vk::DescriptorBufferInfo>().read_unaligned();
        let buffer =
            info.buffer.object().get().map(|buffer| buffer.descriptor(info.offset, info.range));
        let (descriptor, beyond) = buffer.unwrap_or_default();
        return Descriptor::Buffer(descriptor, beyond);
    }
    if matches!(kind, Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER) {
        let handle = source.cast::<vk::BufferView>().read_unaligned();
        return Descriptor::Image(view(handle.object()), Default::default());
    }
    // A handle that the binding does not use may hold anything.
    let info = source.cast::<vk::DescriptorImageInfo>().read_unaligned();
    let takes_sampler = has_sampler(kind) && binding.immutable_samplers.is_empty();
    let sampler = if takes_sampler { info.sampler.object() } else { Handle::NULL };
    let image = if kind == Type::SAMPLER { Handle::NULL } else { info.image_view.object() };
    Descriptor::Image(view(image), sampler.get().map(|sampler| sampler.0).unwrap_or_default())
}

unsafe fn apply_entry(
    set: &DescriptorSet,
    entry: &vk::DescriptorUpdateTemplateEntry,
    data: *const u8,
) {
    let start = Position { binding: entry.dst_binding, element: entry.dst_array_element };
    let first = data.wrapping_add(entry.offset);
    if entry.descriptor_type == Type::INLINE_UNIFORM_BLOCK {
        return set.write_inline(start, slice(first, entry.descriptor_count));
    }
    set.write(start, entry.descriptor_type, entry.descriptor_count, |index, binding| {
        read_descriptor(first.add(index * entry.stride), entry.descriptor_type, binding)
    });
}

/// A write is a template entry over the one array that its type uses.
unsafe fn apply_write(set: &DescriptorSet, write: &vk::WriteDescriptorSet<'_>) {
    fn array<T>(first: *const T) -> (*const u8, usize) {
        (first.cast(), size_of::<T>())
    }
    let (data, stride) = match write.descriptor_type {
        Type::INLINE_UNIFORM_BLOCK => {
            let block = find::<vk::WriteDescriptorSetInlineUniformBlock<'_>>(write.p_next);
            array(block.map_or(std::ptr::null(), |block| block.p_data))
        }
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => array(write.p_texel_buffer_view),
        Type::UNIFORM_BUFFER
        | Type::STORAGE_BUFFER
        | Type::UNIFORM_BUFFER_DYNAMIC
        | Type::STORAGE_BUFFER_DYNAMIC => array(write.p_buffer_info),
        _ => array(write.p_image_info),
    };
    let entry = vk::DescriptorUpdateTemplateEntry::default()
        .dst_binding(write.dst_binding)
        .dst_array_element(write.dst_array_element)
        .descriptor_count(write.descriptor_count)
        .descriptor_type(write.descriptor_type)
        .stride(stride);
    apply_entry(set, &entry, data);
}

unsafe fn update_sets(
    _device: Unused,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet<'_>,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet<'_>,
) {
    slice(writes, write_count).iter().for_each(|write| apply_write(&write.dst_set.object(), write));
    for copy in slice(copies, copy_count) {
        let from = Position { binding: copy.src_binding, element: copy.src_array_element };
        let to = Position { binding: copy.dst_binding, element: copy.dst_array_element };
        copy.dst_set.object().copy(to, &copy.src_set.object(), from, copy.descriptor_count);
    }
}

unsafe fn create_template(
    _device: Unused,
    info: &vk::DescriptorUpdateTemplateCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Template>>,
) -> vk::Result {
    out.create(slice(info.p_descriptor_update_entries, info.descriptor_update_entry_count).to_vec())
}

unsafe fn update_with_template(
    _device: Unused,
    set: &DescriptorSet,
    template: Handle<Template>,
    data: *const u8,
) {
    template.iter().for_each(|entry| apply_entry(set, entry, data));
}

#[allow(clippy::too_many_arguments, reason = "Vulkan's signature")]
unsafe fn bind_sets(
    commands: &CommandBuffer,
    bind_point: vk::PipelineBindPoint,
    _layout: Unused,
    first: u32,
    count: u32,
    sets: *const Handle<DescriptorSet>,
    offset_count: u32,
    offsets: *const u32,
) -> Result {
    // Programs that believe in the graphics bit bind their sets for it as well.
    if bind_point != vk::PipelineBindPoint::COMPUTE {
        return Ok(());
    }
    let mut offsets = slice(offsets, offset_count);
    commands.record(|recorder| {
        let mut sets = (first..).zip(slice(sets, count)).filter(|(_, set)| set.get().is_some());
        sets.try_for_each(|(index, set)| recorder.bind_set(index, set.share(), &mut offsets))
    })
}

unsafe fn push(
    commands: &CommandBuffer,
    _bind_point: Unused,
    layout: &PipelineLayout,
    index: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet<'_>,
) -> Result {
    commands.record(|recorder| {
        let set = recorder.pushed_set(index, layout.set(index)?)?;
        slice(writes, count).iter().for_each(|write| apply_write(set, write));
        Ok(())
    })
}

unsafe fn push_with_template(
    commands: &CommandBuffer,
    template: Handle<Template>,
    layout: &PipelineLayout,
    index: u32,
    data: *const u8,
) -> Result {
    commands.record(|recorder| {
        let set = recorder.pushed_set(index, layout.set(index)?)?;
        template.iter().for_each(|entry| apply_entry(set, entry, data));
        Ok(())
    })
}
