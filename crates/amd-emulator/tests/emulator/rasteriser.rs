//! The fixed stages, between two plain shaders for gfx11 that pass the position on as a colour.

use crate::drawing::{Canvas, HEIGHT, Shaders, WIDTH, draw, pixels};
use amd_emulator::{Error, Numeric};
use ash::vk::{self, PrimitiveTopology as Topology};

const VERTEX: &str = "s_getpc_b64 s[0:1]
    s_mov_b32 s0, s8
    s_load_b128 s[12:15], s[0:1], 176
    s_mov_b32 s0, s9
    s_load_b128 s[16:19], s[0:1], 0
    s_lshl_b32 s4, s3, 8
    s_bfe_u64 exec, -1, s4
    exp prim v0, off, off, off done
    s_lshl_b32 s4, s3, 16
    s_bfe_u64 exec, -1, s4
    buffer_load_b128 v[0:3], v5, s[16:19], 0 idxen
    s_bfe_u32 s4, s3, 0x40018
    s_lshl_b32 s4, s4, 5
    v_mbcnt_lo_u32_b32 v4, -1, s4
    s_and_b32 s5, s5, 0x7fff
    s_lshl_b32 s5, s5, 9
    buffer_store_b128 v[0:3], v4, s[12:15], s5 idxen
    exp pos0 v0, v1, v2, v3 done";

const REGISTERS: &str = ".spi_shader_pos_format: [4], .spi_ps_input_cntl: [{ .offset: 0 }], \
    .cb_shader_mask: { .output0_enable: 15 }, .spi_shader_col_format: { .col_0_export_format: 9 }";

fn fragment_code() -> String {
    let channels = "xyzw".chars().zip(4..).map(|(channel, to)| {
        format!(
            "lds_param_load v8, attr0.{channel}
            v_interp_p10_f32 v{to}, v8, v0, v8
            v_interp_p2_f32 v{to}, v8, v1, v{to}\n"
        )
    });
    format!("s_mov_b32 m0, s1\n{}exp mrt0 v4, v5, v6, v7 done", channels.collect::<String>())
}

struct Sketch {
    canvas: Canvas,
    topology: Topology,
    /// Texts in the shaders or their metadata, each with what replaces it.
    changes: Vec<(&'static str, &'static str)>,
}

impl Sketch {
    fn new(topology: Topology) -> Self {
        Self { canvas: Canvas::new("gfx1100"), topology, changes: Vec::new() }
    }

    /// For each sample, the sum of the positions of all fragments there.
    fn draw(mut self, positions: &[[f32; 4]]) -> Result<Vec<[f32; 4]>, Error> {
        let shaders = Shaders {
            gpu: "gfx1100",
            wave_size: 32,
            code: [VERTEX, &fragment_code()],
            user_data: ["0x10000000, 0x1000000f", "0x10000000"],
            registers: REGISTERS,
            attributes: 1,
            preloads: "persp_center",
        };
        let elf = shaders
            .elf(|text| self.changes.iter().fold(text, |text, (old, new)| text.replace(old, new)));
        let (canvas, one) = (&mut self.canvas, vk::BlendFactor::ONE);
        let target = canvas.target(0, &[32; 4], Numeric::Float);
        let blend = &mut canvas.state.colours[0].blend;
        *blend = (blend.blend_enable(true).src_color_blend_factor(one).dst_color_blend_factor(one))
            .src_alpha_blend_factor(one)
            .dst_alpha_blend_factor(one);
        let dwords: Vec<_> = positions.as_flattened().iter().map(|it| it.to_bits()).collect();
        let (buffers, state) = ([canvas.vertex_buffer(&dwords, 16)], canvas.state.clone());
        canvas.draw(&elf, &draw(&state, &buffers, self.topology, positions.len() as u32))?;
        Ok(canvas.read(&target).as_chunks().0.iter().map(|it| it.map(f32::from_bits)).collect())
    }
}

/// The position of a point on the screen, with a w of 1.
fn at(x: f32, y: f32) -> [f32; 4] {
    [2.0 * x / WIDTH as f32 - 1.0, 2.0 * y / HEIGHT as f32 - 1.0, 0.0, 1.0]
}

fn covered(sums: &[[f32; 4]]) -> Vec<[usize; 2]> {
    pixels().zip(sums).filter(|(_, sum)| sum[3] != 0.0).map(|(pixel, _)| pixel).collect()
}

#[test]
fn a_fan_covers_each_sample_once() {
    // The spokes run through the centres of pixels, and some end far beyond the guard band.
    let directions = [(1, 0), (3, 1), (1, 1), (0, 1), (-2, 1), (-1, 0), (-1, -1), (0, -1), (1, -3)];
    let rim = directions.into_iter().chain([(1, 0)]).zip([128.0, 16384.0].into_iter().cycle());
    let rim = rim.map(|((x, y), far)| at(20.5 + far * x as f32, 7.5 + far * y as f32));
    let fan: Vec<_> = [at(20.5, 7.5)].into_iter().chain(rim).collect();
    for samples in [1, 2, 4, 8] {
        let mut sketch = Sketch::new(Topology::TRIANGLE_FAN);
        sketch.canvas.state.samples = samples;
        assert!(sketch.draw(&fan).unwrap().iter().all(|sum| sum[3] == 1.0), "{samples} samples");
    }
}

#[test]
fn only_top_and_left_edges_count() {
    let square = [at(1.5, 2.5), at(1.5, 4.5), at(3.5, 2.5), at(3.5, 4.5)];
    let sums = Sketch::new(Topology::TRIANGLE_STRIP).draw(&square).unwrap();
    assert_eq!(covered(&sums), [[1, 2], [2, 2], [1, 3], [2, 3]]);

    for (face, count) in [(vk::CullModeFlags::BACK, 4), (vk::CullModeFlags::FRONT, 0)] {
        let mut sketch = Sketch::new(Topology::TRIANGLE_STRIP);
        sketch.canvas.state.rasterization.cull_mode = face;
        assert_eq!(covered(&sketch.draw(&square).unwrap()).len(), count);
    }
}

#[test]
fn a_floor_that_goes_behind_the_eye_is_clipped_and_in_perspective() {
    let corner = |x: f32, w: f32| [x, 1.0, (w - 2.0) / 2.0, w];
    let floor = [corner(-400.0, -4.0), corner(400.0, -4.0), corner(0.0, 100.0)];
    let sums = Sketch::new(Topology::TRIANGLE_LIST).draw(&floor).unwrap();
    for ([column, row], [x, y, _, w]) in pixels().zip(sums) {
        let [across, down, ..] = at(column as f32 + 0.5, row as f32 + 0.5);
        let is_seen = down > 0.0 && down < 0.5;
        assert_eq!(w != 0.0, is_seen, "at {column}, {row}");
        assert!(
            !is_seen || (x / w - across).abs() + (y / w - down).abs() < 1e-3,
            "at {column}, {row}"
        );
    }
}

#[test]
fn points_and_lines() {
    let mut points = Sketch::new(Topology::POINT_LIST);
    points.changes.push(("TriStrip", "PointList"));
    let sums = points.draw(&[at(3.25, 4.75), at(-0.25, 1.5), at(9.0, 9.0)]).unwrap();
    assert_eq!(covered(&sums), [[3, 4], [8, 8]]);

    let mut lines = Sketch::new(Topology::LINE_STRIP);
    lines.changes.push(("TriStrip", "LineStrip"));
    let sums = lines.draw(&[at(-9.0, 0.5), at(2.0, 0.5), at(3.0, 4.0)]).unwrap();
    assert_eq!(covered(&sums), [[0, 0], [1, 0], [2, 1], [2, 2], [2, 3]]);
}

#[test]
fn what_hardware_leaves_undefined_is_a_fault() {
    let cases = [
        ("v3 done", "v3", "has a wrong `done` on Position(0)"),
        ("v7 done", "v7", "does not mark just its last export `done`"),
        ("exp prim v0, off, off, off done", "", "does not export Primitive"),
        ("s_bfe_u64 exec, -1, s4\n    exp prim", "exp prim", "exports Primitive from the lanes"),
        ("exp prim", "v_mov_b32 v0, 3\nexp prim", "exports a primitive with a vertex"),
        ("exp pos0", "s_sendmsg 9\nexp pos0", "it comes after an export"),
        ("no_msg: true", "no_msg: false", "sends GS_ALLOC_REQ with [] in wave 0, where [1003]"),
        ("s_and_b32 s5, s5, 0x7fff", "", "stray access"),
        ("buffer_store", "exp pos0 v0, v1, v2, v3 done\nbuffer_store", "after the last position"),
        ("exp pos0", ".long 0xf800020f, 0\nexp pos0", "unknown instruction"),
        ("s_mov_b32 m0, s1", "", "has not put the primitive mask in m0"),
        ("attr0.w", "attr1.w", "there is no attribute 1"),
        ("exp mrt0", "exp mrt1", "exports Colour(1) otherwise than its format"),
        ("exp mrt0", "s_mov_b32 exec_lo, 0\nexp mrt0", "kills fragments without `.kill_enable`"),
        ("export_format: 9", "export_format: 7", "the export format Uint16 does not suit target 0"),
        ("export_format: 9", "export_format: 4", "the export format Float16 does not suit"),
        ("pos_format: [4]", "pos_format: [4, 4]", "count other positions"),
        ("persp_center", "pos_x_float", "lacks the barycentrics"),
        ("ps_w32_en: true", "ps_w32_en: false", "`.wavefront_size` and `_w32_en` differ"),
        ("TriStrip", "LineStrip", "`.outprim_type` is not TriStrip"),
    ];
    for (old, new, complaint) in cases {
        let mut sketch = Sketch::new(Topology::TRIANGLE_LIST);
        sketch.changes.push((old, new));
        let error = sketch.draw(&[at(0.0, 0.0), at(9.0, 0.0), at(0.0, 9.0)]).unwrap_err();
        assert!(error.to_string().contains(complaint), "`{new}` gives: {error}");
    }
}

#[test]
fn registers_that_are_not_enabled_hold_garbage() {
    let mut sketch = Sketch::new(Topology::TRIANGLE_LIST);
    sketch.changes.extend([
        ("input_addr: {", "input_addr: { .pos_x_float_ena: true, .pos_y_float_ena: true,"),
        ("input_ena: {", "input_ena: { .pos_y_float_ena: true,"),
        ("exp mrt0 v4, v5, v6", "exp mrt0 v2, v3, off"),
    ]);
    let sums = sketch.draw(&[at(0.0, 0.0), at(9.0, 0.0), at(0.0, 9.0)]).unwrap();
    let garbage = f32::from_bits(0xcdcd_cdcd);
    assert_eq!(sums[WIDTH], [garbage, 1.5, garbage, 1.0]);
}

#[test]
fn state_that_is_left_out_is_named() {
    let patches = Sketch::new(Topology::PATCH_LIST).draw(&[]).unwrap_err();
    assert_eq!(patches.to_string(), "the rasteriser lacks the topology PATCH_LIST");

    let mut sketch = Sketch::new(Topology::TRIANGLE_LIST);
    sketch.canvas.state.samples = 16;
    assert_eq!(sketch.draw(&[]).unwrap_err().to_string(), "the rasteriser lacks 16 samples");
}

#[test]
fn extreme_numbers_are_drawn_or_dropped() {
    let numbers = [0.0, 1.0, -1.0, 0.5, 3.0, 1e-40, 1e30, -3e38, f32::INFINITY, f32::NAN];
    let mut random = fastrand::Rng::with_seed(1);
    let mut number = || numbers[random.usize(..numbers.len())];
    let modes = [vk::PolygonMode::FILL, vk::PolygonMode::LINE, vk::PolygonMode::POINT];
    for mode in modes.into_iter().cycle().take(30) {
        let mut sketch = Sketch::new(Topology::TRIANGLE_STRIP);
        let state = &mut sketch.canvas.state;
        state.viewport = state.viewport.x(number()).width(9.0 * number()).min_depth(number());
        state.rasterization = state.rasterization.polygon_mode(mode).line_width(number());
        let positions: Vec<_> = (0..40).map(|_| [(); 4].map(|()| number())).collect();
        sketch.draw(&positions).unwrap();
    }
}
