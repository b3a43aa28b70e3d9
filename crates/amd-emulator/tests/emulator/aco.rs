//! Runs the code of another compiler, Mesa's ACO, which uses other instructions than LLVM does.

use crate::assembly::dwords;
use crate::drawing::{self, Canvas, HEIGHT, WIDTH, pixels};
use amd_emulator::descriptor::{self, Image, Texels};
use amd_emulator::graphics::Draw;
use amd_emulator::{Allocation, Format, Gpu, Heap, Kernel, Memory, Numeric, Sampler, Setup, Wrap};
use ash::vk;

const INVOCATIONS: usize = 128;

/// The encodings that end each line of ACO's listing.
fn machine_code(listing: &str) -> Vec<u8> {
    let encodings = listing.lines().filter_map(|line| Some(line.split_once(" ; ")?.1));
    let dwords = encodings.flat_map(str::split_whitespace);
    dwords.flat_map(|dword| u32::from_str_radix(dword, 16).unwrap().to_le_bytes()).collect()
}

fn collatz_steps(start: u32) -> u32 {
    let next = |&n: &u32| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    std::iter::successors(Some(start), next).count() as u32 - 1
}

/// What `collatz.comp` leaves in its buffer.
fn expected(inputs: &[u32], wave_size: usize) -> Vec<u32> {
    let steps: Vec<_> = inputs.iter().copied().map(collatz_steps).collect();
    let value = |i: usize| {
        let scan: u32 = (i - i % wave_size..=i).map(|lane| steps[INVOCATIONS - 1 - lane]).sum();
        scan / (i as u32 + 1) + steps[i]
    };
    (0..INVOCATIONS).map(value).chain([steps.iter().sum()]).collect()
}

#[test]
fn a_divergent_loop_a_scan_and_a_barrier() {
    let inputs: Vec<u32> = (0..INVOCATIONS as u32).map(|index| index * 37 % 1000).collect();
    let listings = [
        ("gfx1030", 32, include_str!("aco/gfx1030-wave32.s")),
        ("gfx1030", 64, include_str!("aco/gfx1030-wave64.s")),
        ("gfx1100", 32, include_str!("aco/gfx1100-wave32.s")),
        ("gfx1100", 64, include_str!("aco/gfx1100-wave64.s")),
        ("gfx1201", 32, include_str!("aco/gfx1201-wave32.s")),
        ("gfx1201", 64, include_str!("aco/gfx1201-wave64.s")),
    ];
    for (gpu, wave_size, listing) in listings {
        let gpu: Gpu = gpu.parse().unwrap();
        let (mut memory, code) = (Memory::default(), machine_code(listing));
        let bytes: Vec<_> =
            inputs.iter().chain(&[0]).flat_map(|value| value.to_le_bytes()).collect();
        let (size, length) = (bytes.len(), code.len() as u64);
        let (data, start) =
            (memory.allocate(Heap::Data, bytes), memory.allocate(Heap::Tables, code));
        let set = memory.allocate_table(&descriptor::buffer(gpu.generation(), data, size as u32));
        let kernel = |instruction_limit| {
            let allocation = Allocation {
                gpu,
                wave_size,
                vgprs: 256,
                lds_bytes: 512,
                scratch_bytes: None,
                float_mode: 0xc0,
                instruction_limit,
            };
            let setup = Setup {
                allocation,
                workgroup_size: [INVOCATIONS as u32, 1, 1],
                workgroup_ids: [false; 3],
                group_info: false,
                local_ids: 1,
            };
            Kernel::new(start..start + length, setup).unwrap()
        };
        kernel(100_000).dispatch(&mut memory, &[0, 0, set as u32], [1; 3]).unwrap();
        assert_eq!(dwords(&mut memory, data, INVOCATIONS + 1), expected(&inputs, wave_size));

        let error = kernel(10).dispatch(&mut memory, &[0, 0, set as u32], [1; 3]).unwrap_err();
        assert_eq!(error.to_string(), "a workgroup was still running after 10 instructions");
    }
}

/// What RADV would write to the registers for `scene.vert` and `scene.frag`.
const SCENE_REGISTERS: &str = ".es_vgpr_comp_cnt: 3, .spi_shader_pos_format: [4, 4], \
    .pa_cl_vs_out_cntl: { .vs_out_cc_dist0_vec_ena: true, .clip_dist_ena_0: true }, \
    .spi_vs_out_config: { .vs_export_count: 2 }, .spi_shader_z_format: 1, \
    .spi_ps_input_cntl: [{ .offset: 0 }, { .offset: 1, .flat_shade: true }, \
    { .offset: 2, .flat_shade: true }], \
    .db_shader_control: { .kill_enable: true, .z_export_enable: true, .z_order: 1 }, \
    .cb_shader_mask: { .output0_enable: 15, .output2_enable: 15, .output3_enable: 15 }, \
    .spi_shader_col_format: { .col_0_export_format: 4, .col_1_export_format: 9, \
    .col_2_export_format: 8 }";
const SCENE_INPUTS: &str = "persp_center linear_center pos_x_float pos_y_float pos_z_float \
    pos_w_float front_face";
const TINTS: [u32; 3] = [0, 0xff80_4001, 0x1020_30fe];

fn scene_elf(gpu: &'static str, wave_size: u32, listing: &str) -> Vec<u8> {
    let (vertex, fragment) = listing.split_once("fragment:").unwrap();
    let [vertex, fragment] = [vertex, fragment].map(|listing| {
        machine_code(listing).iter().map(|byte| format!(".byte {byte}\n")).collect::<String>()
    });
    // RADV's table of rings is in `s[0:1]`, and has the attribute ring 16 bytes sooner than PAL's.
    let vertex = format!("s_getpc_b64 s[0:1]\ns_add_u32 s0, s11, 16\n{vertex}");
    let shaders = drawing::Shaders {
        gpu,
        wave_size,
        code: [&vertex, &fragment],
        user_data: ["0x1000000f, 0x10000003, 0x10000004, 0x10000000", "0xffffffff, 0xffffffff, 0"],
        registers: SCENE_REGISTERS,
        attributes: 3,
        preloads: SCENE_INPUTS,
    };
    shaders.elf(|text| text)
}

/// The descriptors of an image of 16 by 16 texels, in which each level holds its own number.
fn numbered_levels(canvas: &mut Canvas) -> u32 {
    let texels = (0..5).flat_map(|level| vec![level as f32; 256 >> (2 * level)]);
    let bytes: Vec<_> = texels.flat_map(f32::to_le_bytes).collect();
    let (address, flat) =
        (canvas.memory.allocate(Heap::Data, bytes), canvas.image(&[32], Numeric::Float, 0));
    let texels = Texels::rgba(Format::new(&[32], Numeric::Float).unwrap());
    let image = Image { address, texels, extent: [16, 16, 1], levels: 5, ..flat };
    let sampler = Sampler {
        wraps: [Wrap::Repeat; 3],
        comparison: 0,
        unnormalized: false,
        truncate: true,
        lod_range: [0.0, 15.0],
        lod_bias: 0.0,
        magnify_linearly: false,
        minify_linearly: false,
        blend_levels: false,
        border: 0,
    };
    let generation = canvas.gpu.generation();
    let set = [&image.descriptor(generation)[..], &[0; 12], &sampler.descriptor(generation)];
    canvas.memory.allocate_table(&set.concat()) as u32
}

/// Two instances of a band across the screen, whose w goes from 1 to 2. Its depth is a half.
fn draw_scene(gpu: &'static str, elf: &[u8]) -> [Vec<u32>; 4] {
    let mut canvas = Canvas::new(gpu);
    let targets = [
        canvas.target(0, &[8; 4], Numeric::Unorm),
        canvas.target(2, &[32; 4], Numeric::Float),
        canvas.target(3, &[16; 4], Numeric::Sint),
        canvas.image(&[32], Numeric::Float, 1_f32.to_bits()),
    ];
    canvas.state.depth = Some(targets[3]);
    canvas.state.tests = (canvas.state.tests.depth_test_enable(true).depth_write_enable(true))
        .depth_compare_op(vk::CompareOp::LESS);
    // With a vertex to each two columns, the strip takes more than one wave and group.
    let vertex = |index: u32| {
        let x = (index / 2) as f32 / 16.0 - 1.0;
        let w = 4.0 / (3.0 - x);
        [x * w, (index % 2) as f32 * w - w, w / 2.0, w].map(f32::to_bits)
    };
    let positions: Vec<_> = [[0; 4]; 7].into_iter().chain((0..66).map(vertex)).flatten().collect();
    let buffers = [canvas.vertex_buffer(&positions, 16), canvas.vertex_buffer(&TINTS, 4)];
    let (root, state) = ([numbered_levels(&mut canvas)], canvas.state.clone());
    let strip = drawing::draw(&state, &buffers, vk::PrimitiveTopology::TRIANGLE_STRIP, 66);
    let draw = Draw { root: &root, base_vertex: 7, instances: 2, base_instance: 1, ..strip };
    canvas.draw(elf, &draw).unwrap();
    targets.map(|target| canvas.read(&target))
}

fn check_scene([tinted, values, numbers, depths]: &[Vec<u32>; 4]) {
    let is_demoted = |x: usize, y: usize| (x + y).is_multiple_of(5);
    for (at, [x, y]) in pixels().enumerate() {
        let found = (tinted[at], &numbers[2 * at..][..2], f32::from_bits(depths[at]));
        if is_demoted(x, y) || x >= WIDTH * 7 / 8 {
            assert_eq!(found, (0, &[0, 0][..], 1.0), "at {x}, {y}");
            continue;
        }
        let (band, row) = (y / (HEIGHT / 2), y % (HEIGHT / 2));
        let triangle = |x: usize| x / 2 * 2 + usize::from(8 * (x % 2) + 2 * row + 5 > HEIGHT);
        let is_helper = |other| is_demoted(other, y) || triangle(other) != triangle(x);
        let helpers = i16::from(is_helper(x | 1)) - i16::from(is_helper(x & !1));
        let first = 7 + triangle(x) as u32;
        let integers = [first | u32::from(helpers as u16) << 16, 2 | 1 << 16];
        assert_eq!(found, (TINTS[1 + band], &integers[..], 0.25), "at {x}, {y}");

        let step = 2.0 / WIDTH as f32;
        let ramp = (x as f32 + 0.5) * step - 1.0;
        let inverse_w = (3.0 - ramp) / 4.0;
        let expected = [ramp / inverse_w, step, ramp + step / 4.0, inverse_w];
        for (&found, expected) in values[4 * at..].iter().zip(expected) {
            assert!((f32::from_bits(found) - expected).abs() < 1e-5, "at {x}, {y}");
        }
    }
}

#[test]
fn a_scene_with_instances_helpers_levels_and_four_targets() {
    let listings = [
        ("gfx1030", 32, include_str!("aco/scene-gfx1030-wave32.s")),
        ("gfx1030", 64, include_str!("aco/scene-gfx1030-wave64.s")),
        ("gfx1100", 32, include_str!("aco/scene-gfx1100-wave32.s")),
        ("gfx1100", 64, include_str!("aco/scene-gfx1100-wave64.s")),
        ("gfx1201", 32, include_str!("aco/scene-gfx1201-wave32.s")),
        ("gfx1201", 64, include_str!("aco/scene-gfx1201-wave64.s")),
    ];
    for (gpu, wave_size, listing) in listings {
        println!("{gpu} in wave{wave_size}");
        check_scene(&draw_scene(gpu, &scene_elf(gpu, wave_size, listing)));
    }
}
