//! Descriptors that break Vulkan's rules, on a device with no features enabled. None reaches
//! memory that it was not given.

use crate::harness::{
    ADD, Buffer, COMPUTE, Gpu, Program, STORAGE, binding, choose_cpu, glsl, write,
};
use crate::textures::describe;
use ash::vk::{self, DescriptorType as Type};

/// Copies eight words from binding 1 to binding 0, and overwrites them.
const TAKE: &str = "
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Out { uint taken[]; };
    layout(binding = 1) buffer Words { uint words[]; };
    void main() { uint i = gl_LocalInvocationIndex; taken[i] = words[i]; words[i] = 1; }";

const CANARY: u32 = 0xdead_beef;

/// Only the CPU device promises this. On a GPU, a fault would fail all later tests too.
fn cpu_device() -> Gpu {
    choose_cpu();
    Gpu::new()
}

/// A buffer of `words`, whose memory is only the first four of `host`.
fn fenced(gpu: &Gpu, host: &mut [u32; 64], words: usize) -> Buffer {
    host[..4].fill(0);
    gpu.buffer_in(gpu.import(&mut host[..4]), words)
}

#[track_caller]
fn assert_inside(host: &[u32; 64], expected: [u32; 4]) {
    assert_eq!((&host[..4], &host[4..]), (&expected[..], &[CANARY; 60][..]));
}

/// What [`TAKE`], or a shader like it, finds once `prepare` has had its set.
fn take(gpu: &Gpu, program: &Program, prepare: impl FnOnce(vk::DescriptorSet)) -> Vec<u32> {
    let out = gpu.buffer(&[9; 8]);
    let set = gpu.set(program, &[&out]);
    prepare(set);
    gpu.dispatch(program, set, &[], 1);
    out.read()
}

#[test]
fn a_range_ends_with_its_buffer_and_a_buffer_with_its_memory() {
    let gpu = cpu_device();
    let program = gpu.adder();
    for (words, offset, range, expected) in [
        (4, 0, vk::WHOLE_SIZE, [1; 4]),
        (4, 0, 256, [1; 4]),
        (4, 32, 16, [0; 4]),
        (4, u64::MAX - 15, 32, [0; 4]),
        (64, 0, 256, [1; 4]),
    ] {
        let (mut host, set) = ([CANARY; 64], gpu.set(&program, &[]));
        let buffer = fenced(&gpu, &mut host, words).handle;
        gpu.update(write(set, 0, STORAGE).buffer_info(&[vk::DescriptorBufferInfo {
            buffer,
            offset,
            range,
        }]));
        gpu.dispatch(&program, set, &[1], 1000);
        assert_inside(&host, expected);
    }
}

#[test]
fn a_dynamic_offset_shortens_the_range() {
    let (gpu, kind) = (cpu_device(), Type::STORAGE_BUFFER_DYNAMIC);
    let (program, mut host) = (gpu.program(&glsl(ADD), &[binding(0, kind, 1)]), [CANARY; 64]);
    let set = gpu.set(&program, &[]);
    gpu.update(write(set, 0, kind).buffer_info(&[fenced(&gpu, &mut host, 4).info()[0].range(12)]));
    gpu.run(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands, COMPUTE, program.pipeline);
        gpu.cmd_push_constants(commands, program.layout, crate::harness::STAGE, 0, &[1, 0, 0, 0]);
        for offset in [4, 8, 16, 64, u32::MAX - 15] {
            gpu.cmd_bind_descriptor_sets(commands, COMPUTE, program.layout, 0, &[set], &[offset]);
            gpu.cmd_dispatch(commands, 4, 1, 1);
        }
    });
    assert_inside(&host, [0, 1, 2, 2]);
}

#[test]
fn what_is_unwritten_unbound_or_without_memory_is_empty() {
    let gpu = cpu_device();
    let program = gpu.program(&glsl(TAKE), &[binding(0, STORAGE, 1), binding(1, STORAGE, 1)]);
    assert_eq!(take(&gpu, &program, |_| ()), [0; 8]);
    let buffer =
        unsafe { gpu.create_buffer(&vk::BufferCreateInfo::default().size(4096), None) }.unwrap();
    let infos = [vk::DescriptorBufferInfo { buffer, offset: 64, range: 64 }];
    assert_eq!(
        take(&gpu, &program, |set| gpu.update(write(set, 1, STORAGE).buffer_info(&infos))),
        [0; 8]
    );
    for shader in [TAKE.to_owned(), TAKE.replace("binding = 1", "set = 3, binding = 0")] {
        let program = gpu.program(&glsl(&shader), &[binding(0, STORAGE, 1)]);
        assert_eq!(take(&gpu, &program, |_| ()), [0; 8]);
    }
}

#[test]
fn freed_memory_and_freed_sets_are_not_handed_to_the_program() {
    const BYTES: usize = 1 << 20;
    let gpu = cpu_device();
    let (program, memory) = (gpu.adder(), gpu.memory(BYTES as u64));
    let stale = gpu.buffer_in(memory, BYTES / 4);
    let (pool, set) = gpu.allocate_set(&program, &[]);
    gpu.update(write(set, 0, STORAGE).buffer_info(&stale.info()));
    let commands = gpu.record(|commands| unsafe {
        gpu.bind(commands, &program, set, &[1]);
        gpu.cmd_dispatch(commands, BYTES as u32 / 16, 1, 1);
    });
    unsafe {
        gpu.free_memory(memory, None);
        gpu.destroy_descriptor_pool(pool, None);
    }
    let small: Vec<_> = (1..200).map(|bytes| vec![0xffu8; bytes]).collect();
    let large: Vec<_> = (0..8).map(|_| memmap2::MmapMut::map_anon(BYTES + 4096).unwrap()).collect();
    gpu.finish(gpu.submit(commands));
    assert!(large.iter().all(|mapping| mapping[..] == [0; BYTES + 4096]));
    assert!(small.iter().flatten().all(|&byte| byte == 0xff));
}

#[test]
fn no_update_of_another_type_forges_a_descriptor() {
    const INLINE: Type = Type::INLINE_UNIFORM_BLOCK;
    let (gpu, host) = (cpu_device(), [CANARY; 8]);
    let forged = [host.as_ptr() as u64, 32];
    let put_inline = |set, number| {
        let mut block =
            vk::WriteDescriptorSetInlineUniformBlock::default().data(bytemuck::bytes_of(&forged));
        gpu.update(write(set, number, INLINE).descriptor_count(16).push_next(&mut block));
    };
    let bindings = [binding(0, STORAGE, 1), binding(1, STORAGE, 16), binding(2, INLINE, 16)];
    let program = gpu.program(&glsl(TAKE), &bindings);
    assert_eq!(take(&gpu, &program, |set| put_inline(set, 1)), [0; 8]);
    let copied = take(&gpu, &program, |set| {
        put_inline(set, 2);
        let copy = vk::CopyDescriptorSet::default().src_set(set).src_binding(2).dst_set(set);
        unsafe { gpu.update_descriptor_sets(&[], &[copy.dst_binding(1).descriptor_count(1)]) };
    });
    assert_eq!(copied, [0; 8]);
    let sampler = unsafe { gpu.create_sampler(&Default::default(), None) }.unwrap();
    let samplers = [vk::DescriptorImageInfo::default().sampler(sampler)];
    assert_eq!(
        take(&gpu, &program, |set| gpu.update(write(set, 1, Type::SAMPLER).image_info(&samplers))),
        [0; 8]
    );

    // The shader, too, may disagree with the layout.
    let program = gpu.program(&glsl(TAKE), &[bindings[0], binding(1, Type::SAMPLER, 1)]);
    assert_eq!(
        take(&gpu, &program, |set| gpu.update(write(set, 1, Type::SAMPLER).image_info(&samplers))),
        [0; 8]
    );
    let program = gpu.program(&glsl(TAKE), &[bindings[0], binding(1, INLINE, 16), bindings[2]]);
    let seen =
        take(&gpu, &program, |set| [1, 2].into_iter().for_each(|number| put_inline(set, number)));
    assert_eq!(seen, bytemuck::cast::<_, [u32; 8]>([forged, [0; 2]]));
    assert_eq!(std::hint::black_box(host), [CANARY; 8]);
}

#[test]
fn an_array_that_is_shorter_than_the_shader_says_ends_in_null_descriptors() {
    let gpu = cpu_device();
    let shader = glsl(
        "layout(binding = 0) buffer Out { uint taken[]; };
        layout(binding = 1) buffer Part { uint word; } parts[5000];
        void main() { taken[0] = parts[0].word; taken[1] = parts[1].word; taken[2] = parts[4999].word; }",
    );
    let program = gpu.program(
        &shader,
        &[binding(0, STORAGE, 1), binding(1, STORAGE, 1), binding(2, STORAGE, 1)],
    );
    let infos = [5, 6].map(|word| gpu.buffer(&[word]).info()[0]);
    let seen = take(&gpu, &program, |set| gpu.update(write(set, 1, STORAGE).buffer_info(&infos)));
    assert_eq!(seen[..3], [5, 0, 0]);
}

#[test]
fn no_index_leaves_its_array_of_descriptors() {
    let gpu = cpu_device();
    let infos = [5, 6, 7].map(|word| gpu.buffer(&[word]).info()[0]);
    let flags = [Default::default(), vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT];
    let bindings = [binding(0, STORAGE, 1), binding(1, STORAGE, 1000)];
    // The set has fewer descriptors than the layout allows, and than the write names.
    for (declared, allocated, expected) in
        [("", 2, [5, 6, 6]), ("", 0, [0; 3]), ("4", 2, [5, 6, 0])]
    {
        let shader = glsl(&format!(
            "#extension GL_EXT_nonuniform_qualifier : require
            layout(local_size_x = 8) in;
            layout(binding = 0) buffer Out {{ uint taken[]; }};
            layout(binding = 1) buffer Part {{ uint word; }} parts[{declared}];
            void main() {{
                uint i = gl_LocalInvocationIndex;
                taken[i] = parts[nonuniformEXT(taken[i])].word;
            }}"
        ));
        let program = gpu.flagged_program(&shader, &bindings, &flags);
        let (_, set) = gpu.allocate_set(&program, &[allocated]);
        let indices = gpu.buffer(&[0, 1, 2, 999, 1 << 20, 1 << 28, 1 << 31, u32::MAX]);
        gpu.update(write(set, 0, STORAGE).buffer_info(&indices.info()));
        gpu.update(write(set, 1, STORAGE).buffer_info(&infos));
        gpu.dispatch(&program, set, &[], 1);
        assert_eq!(indices.read(), [&expected[..2], &[expected[2]; 6]].concat());
    }
}

#[test]
fn texel_buffers_and_images_end_with_their_memory() {
    let (gpu, kind) = (cpu_device(), Type::STORAGE_TEXEL_BUFFER);
    let shader = glsl(
        "layout(binding = 0, r32ui) uniform uimageBuffer texels;
        void main() { imageStore(texels, int(gl_WorkGroupID.x), uvec4(1)); }",
    );
    let (program, mut host) = (gpu.program(&shader, &[binding(0, kind, 1)]), [CANARY; 64]);
    let (buffer, set) = (fenced(&gpu, &mut host, 64).handle, gpu.set(&program, &[]));
    let info = vk::BufferViewCreateInfo::default().buffer(buffer).format(vk::Format::R32_UINT);
    unsafe {
        let views = [gpu.create_buffer_view(&info.offset(8).range(200), None).unwrap()];
        gpu.update(write(set, 0, kind).texel_buffer_view(&views));
        gpu.dispatch(&program, set, &[], 64);
        assert_inside(&host, [0, 0, 1, 1]);

        let image =
            gpu.create_image(&describe(vk::Format::R32_UINT, [8, 8, 1], 1, 1), None).unwrap();
        assert_eq!(
            gpu.bind_image_memory(image, gpu.memory(256), 64),
            Err(vk::Result::ERROR_UNKNOWN)
        );
    }
}
