//! Code for the formats and samplers that are bound, and the ways in which its lanes move texels.

use crate::harness::{
    Gpu, Program, STORAGE, binding, choose_cpu, glsl, is_child, run_child, write,
};
use crate::textures::{GENERAL, Image, describe};
use ash::vk::{self, DescriptorType as Kind, Filter, Format, SamplerAddressMode as Mode};
use llpc::cpu::Isa;

const FORMATS: [(Format, usize); 6] = [
    (Format::R8_UNORM, 1),
    (Format::R8G8_SNORM, 2),
    (Format::B8G8R8A8_SRGB, 4),
    (Format::R8G8B8A8_UNORM, 4),
    (Format::R16G16B16A16_SFLOAT, 8),
    (Format::R32G32B32A32_SFLOAT, 16),
];

/// Each row of workgroups reads in a pattern of its own, from outside one edge to outside the other.
const PATTERNS: &str = "
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Results { vec4 results[][3]; };
    layout(binding = 1) uniform sampler2D images[5];
    void main() {
        ivec2 at = ivec2(gl_GlobalInvocationID.xy);
        uint index = at.y * 72 + at.x;
        float step = float[](1, 0.4, 1.9, -1, 5, 1, 1, 0)[at.y];
        vec2 position = vec2(step * (at.x - 36) + 29.3, 0.9 * at.y - 1);
        results[index][0] = textureLod(images[0], position / vec2(61, 5), 0);
        position += at.y == 7 ? 40 * sin(at.x * vec2(1.7, 2.9)) : vec2(0, at.x / 8 * (at.y - 4) / 3.0);
        results[index][1] = textureLod(images[0], position / vec2(61, 5), 0);
        results[index][2] = texelFetch(images[nonuniformEXT(at.x & 1)], ivec2(floor(position)), 0);
    }";

/// Each result is read twice: with a y that all lanes share, and with the same y where the compiler
/// cannot see that. The taps lie near and far, and the last one's line wants the first one's strip.
const LONG_ROWS: &str = "
    layout(local_size_x = 16, local_size_y = 2) in;
    layout(binding = 0) buffer Results { int zero, taps; uint right; };
    layout(binding = 1) uniform sampler2D images[2];
    #define CHECK(read) { vec2 p = uv; vec4 a = read; p.y += hidden; vec4 b = read; \
        same = same && mix(floatBitsToUint(a), uvec4(1), isnan(a)) == mix(floatBitsToUint(b), uvec4(1), isnan(b)); }
    void main() {
        ivec2 at = ivec2(gl_GlobalInvocationID.xy);
        float step = float[](1, 0.4, 1.9, 1, 3, -1)[at.y], hidden = zero * at.x;
        bool same = true;
        for (int i = 0; i < taps; i++) {
            vec2 away = vec2[](vec2(0), vec2(1.25, 0), vec2(-40, 0), vec2(300, 0), vec2(0, 7.75))[i];
            vec2 uv = (vec2(step * at.x - 9.5, at.y * 0.75 - 0.25) + away) / vec2(601, 12);
            CHECK(textureLod(images[0], p, 0))
            CHECK(textureLod(images[1], p, 0))
            CHECK(textureLodOffset(images[0], p, 0, ivec2(1, -1)))
            CHECK(textureGather(images[0], p, 0))
            CHECK(texelFetch(images[1], ivec2(clamp(at.x - i, 0, 610), int(p.y * 12)), 0))
        }
        if (same) atomicAdd(right, 1);
    }";

/// Runs the test's body once for each instruction set of the device and for quick code, each in a process.
fn is_one_of_each_isa() -> bool {
    if is_child() {
        return true;
    }
    if !Gpu::new().is_cpu() {
        run_child(&[]);
        return false;
    }
    run_child(&[("LLPC_OPTIMIZE", "never")]);
    for isa in [Isa::Sse42, Isa::Avx2, Isa::Avx512].into_iter().filter(|&isa| isa <= Isa::host()) {
        run_child(&[("LLPC_CPU", isa.name())]);
    }
    false
}

fn random_image(gpu: &Gpu, format: (Format, usize), extent: [u32; 2]) -> Image<'_> {
    seeded_image(gpu, format, extent, extent[0].into())
}

fn seeded_image(
    gpu: &Gpu,
    (format, bytes): (Format, usize),
    [x, y]: [u32; 2],
    seed: u64,
) -> Image<'_> {
    let image = Image::new(gpu, describe(format, [x, y, 1], 1, 1));
    let mut rng = fastrand::Rng::with_seed(seed);
    let words = (x * y) as usize * bytes / 4 + 1;
    image.upload(image.level(0), &Vec::from_iter((0..words).map(|_| rng.u32(..))));
    image
}

fn descriptor(gpu: &Gpu, image: &Image<'_>, filter: Filter, mode: Mode) -> vk::DescriptorImageInfo {
    let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
    let info = info.address_mode_u(mode).address_mode_v(mode);
    let info = info.border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE);
    let sampler = unsafe { gpu.create_sampler(&info, None) }.unwrap();
    vk::DescriptorImageInfo { sampler, image_view: image.view(), image_layout: GENERAL }
}

/// The bits of every result, with all NaNs alike.
fn sample(gpu: &Gpu, program: &Program, images: &[vk::DescriptorImageInfo]) -> Vec<u32> {
    let results = gpu.buffer(&[0; 72 * 8 * 12]);
    let set = gpu.set(program, &[&results]);
    let update = write(set, 1, Kind::COMBINED_IMAGE_SAMPLER).image_info(images);
    gpu.run(|commands| unsafe {
        gpu.update_descriptor_sets(&[update], &[]);
        gpu.bind(commands, program, set, &[]);
        gpu.cmd_dispatch(commands, 9, 8, 1);
    });
    let canonical = |bits| if f32::from_bits(bits).is_nan() { u32::MAX } else { bits };
    results.read().into_iter().map(canonical).collect()
}

#[test]
fn code_for_what_is_bound_gives_the_bits_of_code_for_anything() {
    if !is_one_of_each_isa() {
        return;
    }
    let gpu = Gpu::new();
    let bindings = [binding(0, STORAGE, 1), binding(1, Kind::COMBINED_IMAGE_SAMPLER, 5)];
    let spirv = glsl(PATTERNS);
    let general = gpu.program(&spirv, &bindings);
    let samplers = [
        (Filter::LINEAR, Mode::CLAMP_TO_EDGE),
        (Filter::LINEAR, Mode::CLAMP_TO_BORDER),
        (Filter::LINEAR, Mode::REPEAT),
        (Filter::NEAREST, Mode::CLAMP_TO_EDGE),
        (Filter::NEAREST, Mode::MIRRORED_REPEAT),
    ];
    let others = FORMATS.map(|format| random_image(&gpu, format, [2, 2]));
    for (index, format) in FORMATS.into_iter().enumerate() {
        // One pipeline would run out of variants.
        let program = gpu.program(&spirv, &bindings);
        for (filter, mode) in [samplers[0], samplers[1 + index % 4]] {
            for extent in [[61, 5], [1, 1]] {
                let own = descriptor(&gpu, &random_image(&gpu, format, extent), filter, mode);
                // Five formats and samplers are too many to compile for.
                let other = |step: usize| {
                    let place = samplers.iter().position(|&it| it == (filter, mode)).unwrap();
                    let (filter, mode) = samplers[(place + step) % 5];
                    descriptor(&gpu, &others[(index + step) % 6], filter, mode)
                };
                let mut mixed = [own, other(1), other(2), other(3), other(4)];
                let expected = sample(&gpu, &general, &mixed);
                assert!(expected.iter().any(|&bits| bits != 0));
                if (index, mode, extent[0]) == (3, Mode::CLAMP_TO_EDGE, 61) {
                    mixed[2..].fill(own);
                    assert!(sample(&gpu, &program, &mixed) == expected, "two formats");
                }
                let alone = sample(&gpu, &program, &[own; 5]);
                let is_of_other = |word: usize| word / 12 % 2 == 1 && word % 12 >= 8;
                let differs = |&word: &usize| alone[word] != expected[word] && !is_of_other(word);
                assert_eq!((0..alone.len()).find(differs), None, "{format:?} {filter:?} {mode:?}");
            }
        }
    }
}

#[test]
fn lanes_that_share_a_line_read_the_bits_of_those_that_do_not() {
    if !is_one_of_each_isa() {
        return;
    }
    choose_cpu();
    let gpu = Gpu::new();
    let bindings = [binding(0, STORAGE, 1), binding(1, Kind::COMBINED_IMAGE_SAMPLER, 2)];
    let program = gpu.program(&glsl(LONG_ROWS), &bindings);
    let modes = [Mode::REPEAT, Mode::MIRRORED_REPEAT, Mode::CLAMP_TO_EDGE];
    let cases = FORMATS.into_iter().zip(modes.into_iter().chain([Mode::CLAMP_TO_EDGE; 3]));
    // The second dispatch has other texels, and must find nothing of the first.
    for ((format, mode), seeds) in cases.flat_map(|case| [(case, [1, 2]), (case, [3, 4])]) {
        let images = seeds.map(|seed| seeded_image(&gpu, format, [601, 12], seed));
        let infos = images.each_ref().map(|image| descriptor(&gpu, image, Filter::LINEAR, mode));
        let results = gpu.buffer(&[0, 5, 0]);
        let set = gpu.set(&program, &[&results]);
        gpu.run(|commands| unsafe {
            let update = write(set, 1, Kind::COMBINED_IMAGE_SAMPLER).image_info(&infos);
            gpu.update_descriptor_sets(&[update], &[]);
            gpu.bind(commands, &program, set, &[]);
            gpu.cmd_dispatch(commands, 40, 3, 1);
        });
        assert_eq!(results.read()[2], 640 * 6, "{format:?} {mode:?}");
    }
}

#[test]
fn workgroups_of_any_shape_copy_their_own_texels_and_no_others() {
    if !is_one_of_each_isa() {
        return;
    }
    let (gpu, [width, height]) = (Gpu::new(), [52, 9]);
    // The workgroup's size, what it does first, and the column that an invocation writes.
    let shapes = [
        ([1, 2], "", "at.x"),
        ([32, 1], "", "at.x"),
        ([8, 8], "barrier();", "at.x"),
        ([5, 3], "", "at.x"),
        ([4, 2], "", "48 - at.x"),
    ];
    let formats = [(Format::R8_UINT, 1), (Format::R32_UINT, 4), (Format::R32G32B32A32_UINT, 16)];
    for (index, ([x, y], first, column)) in shapes.into_iter().enumerate() {
        let source = format!(
            "#extension GL_EXT_shader_image_load_formatted : require
            layout(local_size_x = {x}, local_size_y = {y}) in;
            layout(binding = 0) uniform uimage2D images[2];
            void main() {{
                ivec2 at = ivec2(gl_GlobalInvocationID.xy);
                {first}
                if (at.x != 20) imageStore(images[1], ivec2({column}, at.y), imageLoad(images[0], at));
            }}"
        );
        let program = gpu.program(&glsl(&source), &[binding(0, Kind::STORAGE_IMAGE, 2)]);
        for format @ (_, bytes) in [formats[index % 3], formats[(index + 1) % 3]] {
            let from = random_image(&gpu, format, [width, height]);
            let into = Image::new(&gpu, describe(format.0, [width, height, 1], 1, 1)).zeroed();
            let info =
                |image: &Image<'_>| vk::DescriptorImageInfo::default().image_view(image.view());
            let (set, infos) = (gpu.set(&program, &[]), [info(&from), info(&into)]);
            let groups = [47_u32.div_ceil(x), 8_u32.div_ceil(y)];
            gpu.run(|commands| unsafe {
                let update = write(set, 0, Kind::STORAGE_IMAGE).image_info(&infos);
                gpu.update_descriptor_sets(&[update], &[]);
                gpu.bind(commands, &program, set, &[]);
                gpu.cmd_dispatch(commands, groups[0], groups[1], 1);
            });
            let [before, after] = [from, into].map(|image| -> Vec<u8> {
                let words = (width * height) as usize * bytes / 4;
                bytemuck::pod_collect_to_vec(&image.download(image.level(0), words))
            });
            let mut expected = vec![0; after.len()];
            let texel = |x, y| (y * width + x) as usize * bytes;
            for row in 0..groups[1] * y {
                for at in (0..width.min(groups[0] * x)).filter(|&at| at != 20) {
                    let to = if column == "at.x" { at } else { 48 - at };
                    expected[texel(to, row)..][..bytes]
                        .copy_from_slice(&before[texel(at, row)..][..bytes]);
                }
            }
            assert!(after == expected, "{x} by {y}, {format:?}");
        }
    }
}
