//! Each way to put a buffer in front of a shader.

use crate::harness::{ADD, Buffer, COMPUTE, Gpu, Program, STAGE, STORAGE, binding, glsl, write};
use ash::vk::{self, DescriptorType as Type};

/// Copies the first word of each of three buffers.
const GATHER: &str = "
    layout(binding = 0) buffer Out { uint words[3]; };
    layout(binding = 1) buffer Pair { uint word; } pair[2];
    layout(binding = 4) buffer Last { uint last; };
    void main() { words = uint[](pair[0].word, pair[1].word, last); }";

fn gather_bindings(kind: Type) -> [vk::DescriptorSetLayoutBinding<'static>; 4] {
    [binding(4, kind, 1), binding(0, STORAGE, 1), binding(2, kind, 0), binding(1, kind, 2)]
}

fn three_parts(gpu: &Gpu) -> [vk::DescriptorBufferInfo; 3] {
    let buffer = gpu.buffer(&(0..64).collect::<Vec<_>>()).handle;
    [16, 32, 48].map(|offset| vk::DescriptorBufferInfo { buffer, offset, range: 4 })
}

#[test]
fn writes_and_copies_run_on_into_the_next_binding() {
    let gpu = Gpu::new();
    let (program, out) =
        (gpu.program(&glsl(GATHER), &gather_bindings(STORAGE)), gpu.buffer(&[0; 3]));
    let (set, parts) = (gpu.set(&program, &[&out]), three_parts(&gpu));
    let written = gpu.set(&program, &[]);
    let copy = vk::CopyDescriptorSet::default()
        .src_set(written)
        .src_binding(1)
        .dst_set(set)
        .dst_binding(1);
    unsafe {
        gpu.update_descriptor_sets(
            &[write(written, 1, STORAGE).buffer_info(&parts)],
            &[copy.descriptor_count(3)],
        )
    };
    gpu.dispatch(&program, set, &[], 1);
    assert_eq!(out.read(), [4, 8, 12]);
}

#[test]
fn templates_follow_their_offset_and_stride() {
    let gpu = Gpu::new();
    let (program, out) =
        (gpu.program(&glsl(GATHER), &gather_bindings(STORAGE)), gpu.buffer(&[0; 3]));
    let (set, parts) = (gpu.set(&program, &[&out]), three_parts(&gpu));
    let size = size_of::<vk::DescriptorBufferInfo>();
    let entry = vk::DescriptorUpdateTemplateEntry::default().descriptor_type(STORAGE);
    let entries = [
        entry.dst_binding(1).descriptor_count(2).stride(2 * size),
        entry.dst_binding(4).descriptor_count(1).offset(size),
    ];
    let info =
        vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
    unsafe {
        let template = gpu.create_descriptor_update_template(&info, None).unwrap();
        gpu.update_descriptor_set_with_template(set, template, parts.as_ptr().cast());
    }
    gpu.dispatch(&program, set, &[], 1);
    assert_eq!(out.read(), [4, 12, 8]);
}

#[test]
fn dynamic_offsets_go_in_the_order_of_bindings() {
    let (gpu, kind) = (Gpu::new(), Type::STORAGE_BUFFER_DYNAMIC);
    let (program, out) = (gpu.program(&glsl(GATHER), &gather_bindings(kind)), gpu.buffer(&[0; 3]));
    let set = gpu.set(&program, &[&out]);
    gpu.run(|commands| unsafe {
        gpu.update_descriptor_sets(&[write(set, 1, kind).buffer_info(&three_parts(&gpu))], &[]);
        gpu.cmd_bind_pipeline(commands, COMPUTE, program.pipeline);
        gpu.cmd_bind_descriptor_sets(commands, COMPUTE, program.layout, 0, &[set], &[64, 0, 160]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
        gpu.cmd_bind_descriptor_sets(commands, COMPUTE, program.layout, 0, &[set], &[0, 0, 0]);
    });
    assert_eq!(out.read(), [20, 8, 52]);
}

fn with_pushed_set(
    gpu: &Gpu,
    shader: &str,
    bindings: &[vk::DescriptorSetLayoutBinding<'_>],
) -> Program {
    let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
    gpu.program_with(
        &glsl(shader),
        set.flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR),
    )
}

#[test]
fn only_what_is_pushed_for_compute_reaches_a_dispatch() {
    use ash::khr::{maintenance6, push_descriptor};
    let gpu = Gpu::with_extensions(&[push_descriptor::NAME, maintenance6::NAME]);
    let older = push_descriptor::Device::new(&gpu.instance, &gpu);
    let newer = maintenance6::Device::new(&gpu.instance, &gpu).fp().clone();
    let program @ Program { layout, .. } = with_pushed_set(&gpu, ADD, &[binding(0, STORAGE, 1)]);
    let entries =
        [vk::DescriptorUpdateTemplateEntry::default().descriptor_type(STORAGE).descriptor_count(1)];
    let template = vk::DescriptorUpdateTemplateCreateInfo::default()
        .descriptor_update_entries(&entries)
        .template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR)
        .pipeline_layout(layout);
    for form in ["writes", "writes in a structure", "a template", "a template in a structure"] {
        let push = |commands, (point, stage), buffer: &Buffer| unsafe {
            let (infos, template) = (buffer.info(), template.pipeline_bind_point(point));
            let template = gpu.create_descriptor_update_template(&template, None).unwrap();
            let writes = [write(vk::DescriptorSet::null(), 0, STORAGE).buffer_info(&infos)];
            let p_data = infos.as_ptr().cast();
            match form {
                "writes" => older.cmd_push_descriptor_set(commands, point, layout, 0, &writes),
                "writes in a structure" => {
                    let info = vk::PushDescriptorSetInfoKHR::default().descriptor_writes(&writes);
                    (newer.cmd_push_descriptor_set2_khr)(
                        commands,
                        &info.layout(layout).stage_flags(stage),
                    )
                }
                "a template" => older
                    .cmd_push_descriptor_set_with_template(commands, template, layout, 0, p_data),
                _ => {
                    let info = vk::PushDescriptorSetWithTemplateInfoKHR {
                        p_data,
                        layout,
                        ..Default::default()
                    };
                    (newer.cmd_push_descriptor_set_with_template2_khr)(
                        commands,
                        &info.descriptor_update_template(template),
                    )
                }
            }
        };
        let graphics = (vk::PipelineBindPoint::GRAPHICS, vk::ShaderStageFlags::FRAGMENT);
        let buffers = [gpu.buffer(&[0; 4]), gpu.buffer(&[0; 4])];
        gpu.run(|commands| unsafe {
            gpu.cmd_bind_pipeline(commands, COMPUTE, program.pipeline);
            gpu.cmd_bind_pipeline(commands, graphics.0, vk::Pipeline::null());
            gpu.cmd_push_constants(commands, layout, STAGE, 0, &[1, 0, 0, 0]);
            gpu.cmd_push_constants(commands, layout, graphics.1, 0, &[2, 0, 0, 0]);
            push(commands, (COMPUTE, STAGE), &buffers[0]);
            push(commands, graphics, &buffers[1]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
        assert_eq!(buffers.map(|buffer| buffer.read()), [[1; 4], [0; 4]], "{form}");
    }
}

#[test]
fn each_dispatch_keeps_the_descriptors_pushed_before_it() {
    let gpu = Gpu::with_extensions(&[ash::khr::push_descriptor::NAME]);
    let pusher = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu);
    let program = with_pushed_set(&gpu, GATHER, &gather_bindings(STORAGE));
    let (outs, parts) = ([gpu.buffer(&[0; 3]), gpu.buffer(&[0; 3])], three_parts(&gpu));
    gpu.run(|commands| unsafe {
        let push = |number, buffers: &[_]| {
            let writes = [write(vk::DescriptorSet::null(), number, STORAGE).buffer_info(buffers)];
            pusher.cmd_push_descriptor_set(commands, COMPUTE, program.layout, 0, &writes);
        };
        gpu.cmd_bind_pipeline(commands, COMPUTE, program.pipeline);
        push(1, &parts);
        for (out, last) in outs.iter().zip(parts) {
            push(0, &out.info());
            push(4, &[last]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        }
    });
    assert_eq!(outs.map(|out| out.read()), [[4, 8, 4], [4, 8, 8]]);
}

#[test]
fn inline_blocks_are_written_and_copied_by_the_byte() {
    let (gpu, kind) = (Gpu::new(), Type::INLINE_UNIFORM_BLOCK);
    let shader = glsl(
        "
        layout(binding = 0) buffer Out { uvec4 words; };
        layout(binding = 1) uniform Inline { uvec4 block; };
        void main() { words = block; }",
    );
    let program = gpu.program(&shader, &[binding(0, STORAGE, 1), binding(1, kind, 16)]);
    let out = gpu.buffer(&[0; 4]);
    let (set, other) = (gpu.set(&program, &[&out]), gpu.set(&program, &[]));
    let fill = |set, words: [u32; 4]| unsafe {
        let mut block =
            vk::WriteDescriptorSetInlineUniformBlock::default().data(bytemuck::bytes_of(&words));
        gpu.update_descriptor_sets(
            &[write(set, 1, kind).descriptor_count(16).push_next(&mut block)],
            &[],
        );
    };
    fill(set, [1, 2, 3, 4]);
    fill(other, [5, 6, 7, 8]);
    let copy = vk::CopyDescriptorSet::default().src_set(other).src_binding(1).src_array_element(8);
    let copy = copy.dst_set(set).dst_binding(1).dst_array_element(4).descriptor_count(8);
    unsafe { gpu.update_descriptor_sets(&[], &[copy]) };
    gpu.dispatch(&program, set, &[], 1);
    assert_eq!(out.read(), [1, 7, 8, 4]);
}

#[test]
fn a_variable_array_is_indexed_by_lane_and_updated_after_binding() {
    let gpu = Gpu::new();
    let shader = glsl("
        #extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 3) in;
        layout(binding = 0) buffer Part { uint word; } parts[];
        void main() { parts[nonuniformEXT(gl_LocalInvocationIndex)].word += gl_LocalInvocationIndex + 1; }");
    let flags = [vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT
        | vk::DescriptorBindingFlags::UPDATE_AFTER_BIND];
    let program = gpu.flagged_program(&shader, &[binding(0, STORAGE, 1 << 20)], &flags);
    let parts = [10, 20, 30].map(|word| gpu.buffer(&[word]));
    let (_, set) = gpu.allocate_set(&program, &[3]);
    let commands = gpu.record(|commands| unsafe {
        gpu.bind(commands, &program, set, &[]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    gpu.update(write(set, 0, STORAGE).buffer_info(&parts.each_ref().map(|part| part.info()[0])));
    gpu.finish(gpu.submit(commands));
    assert_eq!(parts.map(|part| part.read()[0]), [11, 22, 33]);
}

#[test]
fn robust_access_stops_at_the_range_and_allows_null_buffers() {
    let gpu = Gpu::robust();
    let (program, words) =
        (gpu.program(&glsl(ADD), &[binding(0, STORAGE, 1)]), gpu.buffer(&[0; 8]));
    let set = gpu.set(&program, &[]);
    for buffer in [words.handle, vk::Buffer::null()] {
        let infos = [vk::DescriptorBufferInfo { buffer, offset: 0, range: 20 }];
        gpu.update(write(set, 0, STORAGE).buffer_info(&infos));
        gpu.dispatch(&program, set, &[1], 1000);
    }
    assert_eq!(words.read(), [1, 1, 1, 1, 1, 0, 0, 0]);
}
