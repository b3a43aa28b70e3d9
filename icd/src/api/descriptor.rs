//! Layouts, descriptor sets, and the three ways to update them: writes, templates and pushes.

use super::command::{bind_point_of, record_at};
use super::entry::entry_points;
use super::ffi::{Out, find, find_mut, slice};
use super::handle::{Handle, RawHandle, create_default, destroy, free, null_handles};
use super::properties::{MAX_DESCRIPTORS, MAX_INLINE_BYTES};
use crate::command::CommandBuffer;
use crate::descriptor::{
    Binding, Descriptor, DescriptorSet, Form, PipelineLayout, Position, SetLayout,
};
use crate::device::Description;
use crate::error::Result;
use crate::image::View;
use crate::pool::Pool;
use ash::vk::{self, DescriptorType as Type};
use std::ffi::c_void;

type SetPool = Pool<DescriptorSet>;

pub struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Where it pushes. A template that updates sets may have any value here.
    bind_point: vk::PipelineBindPoint,
}

entry_points! {
    PFN_vkCreateDescriptorSetLayout(_, info, _, out) => create_set_layout,
    PFN_vkDestroyDescriptorSetLayout(_, object, _) => destroy::<SetLayout>,
    PFN_vkGetDescriptorSetLayoutSupport(_, info, out) => set_layout_support,
    PFN_vkCreatePipelineLayout(_, info, _, out) => create_pipeline_layout,
    PFN_vkDestroyPipelineLayout(_, object, _) => destroy::<PipelineLayout>,
    PFN_vkCreateDescriptorPool(_, _, _, out) => create_default::<vk::DescriptorPool>,
    PFN_vkDestroyDescriptorPool(_, object, _) => destroy::<SetPool>,
    PFN_vkResetDescriptorPool(_, pool, _) => reset_pool,
    PFN_vkAllocateDescriptorSets(_, info, out) => allocate_sets,
    PFN_vkFreeDescriptorSets(_, pool, count, members) => free::<vk::DescriptorSet>,
    PFN_vkUpdateDescriptorSets(_, write_count, writes, copy_count, copies) => update_sets,
    PFN_vkCreateDescriptorUpdateTemplate(_, info, _, out) => create_template,
    PFN_vkDestroyDescriptorUpdateTemplate(_, object, _) => destroy::<Template>,
    PFN_vkUpdateDescriptorSetWithTemplate(_, set, template, data) => update_with_template,
    PFN_vkCmdBindDescriptorSets(commands, bind_point, _, first, count, sets, offset_count, offsets) => bind_sets,
    PFN_vkCmdBindDescriptorSets2KHR(commands, info) => bind_sets2,
    PFN_vkCmdPushDescriptorSet2KHR(commands, info) => push2,
    PFN_vkCmdPushDescriptorSetWithTemplate2KHR(commands, info) => push_with_template2,
    PFN_vkCmdPushDescriptorSetKHR(commands, bind_point, layout, index, count, writes) => push,
    PFN_vkCmdPushDescriptorSetWithTemplateKHR(commands, template, layout, index, data) => push_with_template,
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
            immutable_samplers: samplers.iter().map(|&sampler| describe_sampler(sampler)).collect(),
        }
    };
    slice(info.p_bindings, info.binding_count).iter().enumerate().map(read).collect()
}

unsafe fn describe_sampler(sampler: vk::Sampler) -> Description {
    sampler.object().get().map(|sampler| sampler.0.description()).unwrap_or_default()
}

fn has_sampler(kind: Type) -> bool {
    matches!(kind, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER)
}

unsafe fn create_set_layout(
    info: &vk::DescriptorSetLayoutCreateInfo<'_>,
    out: Out<'_, vk::DescriptorSetLayout>,
) -> vk::Result {
    out.create(SetLayout::new(bindings(info)))
}

unsafe fn set_layout_support(
    info: &vk::DescriptorSetLayoutCreateInfo<'_>,
    out: &mut vk::DescriptorSetLayoutSupport<'_>,
) {
    let lists = find::<vk::MutableDescriptorTypeCreateInfoEXT<'_>>(info.p_next)
        .map_or(&[][..], |it| {
            slice(it.p_mutable_descriptor_type_lists, it.mutable_descriptor_type_list_count)
        });
    let mut kinds =
        lists.iter().flat_map(|list| slice(list.p_descriptor_types, list.descriptor_type_count));
    out.supported = kinds.all(|&kind| Form::Mutable.holds(Form::of(kind))).into();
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
    info: &vk::PipelineLayoutCreateInfo<'_>,
    out: Out<'_, vk::PipelineLayout>,
) -> vk::Result {
    let sets = slice(info.p_set_layouts, info.set_layout_count).iter().map(|set| set.object());
    out.create(PipelineLayout { sets: sets.map(|set| set.get().map(|_| set.share())).collect() })
}

fn reset_pool(pool: &SetPool) -> vk::Result {
    pool.clear();
    vk::Result::SUCCESS
}

unsafe fn allocate_sets(
    info: &vk::DescriptorSetAllocateInfo<'_>,
    out: *mut vk::DescriptorSet,
) -> Result {
    let counts = find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo<'_>>(info.p_next)
        .map_or(&[][..], |counts| slice(counts.p_descriptor_counts, counts.descriptor_set_count));
    let layouts = slice(info.p_set_layouts, info.descriptor_set_count);
    let handles = null_handles(out, info.descriptor_set_count);
    let create = |(index, layout): (usize, &vk::DescriptorSetLayout)| {
        DescriptorSet::new(layout.object().share(), counts.get(index).copied().unwrap_or(0))
    };
    let sets: Vec<_> = layouts.iter().enumerate().map(create).collect::<Result<_>>()?;
    for (handle, set) in handles.iter_mut().zip(sets) {
        *handle = RawHandle::pooled(&info.descriptor_pool.object(), set);
    }
    Ok(())
}

/// Reads the structure of type `kind` that describes one element of `binding`. Null handles give
/// null descriptors.
#[inline(always)]
unsafe fn read_descriptor(source: *const u8, kind: Type, binding: &Binding) -> Descriptor {
    let view =
        |view: Handle<'_, View>| view.get().map(|view| view.0.description()).unwrap_or_default();
    if Form::of(kind) != Form::Image {
        let info = source.cast::<vk::DescriptorBufferInfo>().read_unaligned();
        let buffer =
            info.buffer.object().get().map(|buffer| buffer.descriptor(info.offset, info.range));
        let (descriptor, beyond) = buffer.unwrap_or_default();
        return Descriptor::Buffer(descriptor, beyond);
    }
    if matches!(kind, Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER) {
        let handle = source.cast::<vk::BufferView>().read_unaligned();
        return Descriptor::Image { view: view(handle.object()), sampler: Description::default() };
    }
    // A handle that the binding does not use may hold anything.
    let info = source.cast::<vk::DescriptorImageInfo>().read_unaligned();
    let takes_sampler = has_sampler(kind) && binding.immutable_samplers.is_empty();
    let sampler = if takes_sampler { info.sampler } else { vk::Sampler::null() };
    let image = if kind == Type::SAMPLER { vk::ImageView::null() } else { info.image_view };
    Descriptor::Image { view: view(image.object()), sampler: describe_sampler(sampler) }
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
    info: &vk::DescriptorUpdateTemplateCreateInfo<'_>,
    out: Out<'_, vk::DescriptorUpdateTemplate>,
) -> vk::Result {
    let entries = slice(info.p_descriptor_update_entries, info.descriptor_update_entry_count);
    out.create(Template { entries: entries.to_vec(), bind_point: info.pipeline_bind_point })
}

unsafe fn update_with_template(set: &DescriptorSet, template: &Template, data: *const c_void) {
    template.entries.iter().for_each(|entry| apply_entry(set, entry, data.cast()));
}

unsafe fn bind_sets(
    commands: &CommandBuffer,
    bind_point: vk::PipelineBindPoint,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) -> Result {
    let mut offsets = slice(offsets, offset_count);
    record_at(commands, bind_point, |recorder| {
        let mut sets = (first..)
            .zip(slice(sets, count).iter().map(|set| set.object()))
            .filter(|(_, set)| set.get().is_some());
        sets.try_for_each(|(index, set)| {
            recorder.bind_set(index, &set, || set.share(), &mut offsets)
        })
    })
}

unsafe fn push(
    commands: &CommandBuffer,
    bind_point: vk::PipelineBindPoint,
    layout: &PipelineLayout,
    index: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet<'_>,
) -> Result {
    record_at(commands, bind_point, |recorder| {
        let set = recorder.pushed_set(index, layout.set(index)?)?;
        slice(writes, count).iter().for_each(|write| apply_write(set, write));
        Ok(())
    })
}

unsafe fn push_with_template(
    commands: &CommandBuffer,
    template: &Template,
    layout: &PipelineLayout,
    index: u32,
    data: *const c_void,
) -> Result {
    record_at(commands, template.bind_point, |recorder| {
        let set = recorder.pushed_set(index, layout.set(index)?)?;
        update_with_template(set, template, data);
        Ok(())
    })
}

unsafe fn bind_sets2(commands: &CommandBuffer, info: &vk::BindDescriptorSetsInfoKHR<'_>) -> Result {
    bind_sets(
        commands,
        bind_point_of(info.stage_flags),
        info.first_set,
        info.descriptor_set_count,
        info.p_descriptor_sets,
        info.dynamic_offset_count,
        info.p_dynamic_offsets,
    )
}

unsafe fn push2(commands: &CommandBuffer, info: &vk::PushDescriptorSetInfoKHR<'_>) -> Result {
    let (count, writes) = (info.descriptor_write_count, info.p_descriptor_writes);
    push(commands, bind_point_of(info.stage_flags), &info.layout.object(), info.set, count, writes)
}

unsafe fn push_with_template2(
    commands: &CommandBuffer,
    info: &vk::PushDescriptorSetWithTemplateInfoKHR<'_>,
) -> Result {
    let template = info.descriptor_update_template.object();
    push_with_template(commands, &template, &info.layout.object(), info.set, info.p_data)
}
