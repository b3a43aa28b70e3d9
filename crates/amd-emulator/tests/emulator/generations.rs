//! What gfx10.3 and gfx12 do otherwise than gfx11, with values worked out from AMD's guides.

use crate::assembly::{Program, lanes_on};
use amd_emulator::descriptor::{self, Image, ImageKind, Texels};
use amd_emulator::{Format, Generation, Gpu, Numeric};

const GPUS: [&str; 3] = ["gfx1030", "gfx1100", "gfx1201"];

#[test]
fn gfx10_selects_bytes_and_words() {
    let cases = [
        (
            "v_add_nc_u32_sdwa v1, v2, sext(v2) dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:BYTE_3",
            0x44_u32.wrapping_sub(0x7f),
        ),
        (
            "v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1",
            0x5555_2255,
        ),
        (
            "v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3",
            0xffff_8100,
        ),
        (
            "v_mul_f16_sdwa v1, 2.0, -v3 dst_sel:WORD_1 dst_unused:UNUSED_PAD src1_sel:WORD_1",
            0xc200_0000,
        ),
        ("v_cmp_gt_u32_sdwa s4, v2, v2 src0_sel:BYTE_1 src1_sel:BYTE_2; v_mov_b32 v1, s4", !0),
        ("v_add_nc_u16 v1, v2, 1", 0x5555_3345),
        // `v_pk_fmac_f16 v1, 2.0, v3`, whose constant is only in the low half.
        ("v_mov_b32 v1, 0; v_mov_b32 v3, 0x40003c00; .long 0x780206f4", 0x4000),
        // The value to compare with comes first.
        (
            "v_mov_b32 v4, 0; ds_write_b32 v4, v1; ds_cmpst_b32 v4, v1, v2; ds_read_b32 v1, v4",
            0x8122_3344,
        ),
    ];
    let start = "v_mov_b32 v1, 0x55555555; v_mov_b32 v2, 0x81223344; v_mov_b32 v3, 0x3e000000";
    for (code, expected) in cases {
        let lanes = lanes_on("gfx1030", &format!("{start}; {code}"), 32);
        assert_eq!(lanes.unwrap(), [expected; 32], "{code}");
    }
}

#[test]
fn gfx12_has_more_scalar_arithmetic() {
    let cases = [
        ("s_mov_b32 s4, 1.0; s_fmac_f32 s4, 2.0, 4.0", 0x4110_0000),
        ("s_cvt_hi_f32_f16 s4, 0x40003c00", 0x4000_0000),
        ("s_cvt_pk_rtz_f16_f32 s4, 0x3f801fff, -2.0", 0xc000_3c00),
        ("v_s_rcp_f32 s4, -4.0 mul:2", 0xbf00_0000),
        ("s_mul_u64 s[4:5], -1, -3", 3),
        (
            "s_cmp_eq_u32 0, 0; s_add_f32 s4, 0, 0; s_add_nc_u64 s[4:5], 0, 0; s_cselect_b32 s4, 7, 9",
            7,
        ),
        ("s_minimum_f32 s4, 0x7fc00000, 1.0; s_cmp_u_f32 s4, 0; s_cselect_b32 s4, 7, 9", 7),
        (
            "v_mov_b32 v2, 0; v_mov_b32 v3, 0x8000; global_store_b32 v2, v3, s[0:1]; s_load_i8 s4, s[0:1], 1",
            !0x7f,
        ),
    ];
    for (code, expected) in cases {
        let lanes = lanes_on("gfx1201", &format!("{code}; v_mov_b32 v1, s4"), 32);
        assert_eq!(lanes.unwrap(), [expected; 32], "{code}");
    }
}

#[test]
fn only_gfx12_permutes_across_the_halves_of_a_wave() {
    let last =
        |gpu| lanes_on(gpu, "v_mov_b32 v2, 4 * 3; ds_bpermute_b32 v1, v2, v0", 64).unwrap()[63];
    assert_eq!(GPUS.map(last), [35, 35, 3]);
}

#[test]
fn gfx12_shares_matrices_out_among_rows_of_lanes() {
    // In each lane, a row of A has its number once and B has a one, so a sum is a multiple of its row.
    let factors = "v_and_b32 v4, 15, v0; v_mov_b32 v5, 0; v_mov_b32 v8, 1; v_mov_b32 v9, 0";
    let cases: [(_, _, &[u32]); 2] =
        [(32, "v[12:19], v[4:5], v[8:9]", &[1, 9]), (64, "v[12:15], v4, v8", &[1, 9, 5, 13])];
    for (wave_size, operands, rows) in cases {
        let code = format!("{factors}; v_wmma_i32_16x16x16_iu8 {operands}, 0; v_mov_b32 v1, v13");
        let sums = rows.iter().flat_map(|row| [row * wave_size / 16; 16]);
        assert_eq!(lanes_on("gfx1201", &code, wave_size).unwrap(), sums.collect::<Vec<_>>());
    }
}

#[test]
fn a_step_that_is_left_out_is_a_fault() {
    let cases = [
        ("gfx1030", "scratch_load_dword v1, v0, off", "set the address of its scratch"),
        ("gfx1201", "s_barrier_wait -1", "signalled the barrier"),
    ];
    for (gpu, code, step) in cases {
        let error = lanes_on(gpu, code, 32).unwrap_err().to_string();
        assert!(error.ends_with(&format!("the wave has not {step}")), "{error}");
    }
}

#[test]
fn formats_have_the_numbers_of_their_generation() {
    let texels = Texels::rgba(Format::new(&[8; 4], Numeric::Unorm).unwrap());
    let number =
        |generation| descriptor::texel_buffer(generation, 0, 1, texels).unwrap()[3] >> 12 & 0x7f;
    assert_eq!([Generation::Rdna2, Generation::Rdna3, Generation::Rdna4].map(number), [56, 42, 42]);
}

/// Runs `code` with a texel of four floats in `s[4:11]`, and zero in `v0`. Gives it, and `v[2:3]`.
fn on_texel(gpu: &'static str, code: &str) -> ([f32; 4], [u32; 2]) {
    let texels = Texels::rgba(Format::new(&[32; 4], Numeric::Float).unwrap());
    let image =
        Image { address: 0, kind: ImageKind::D1, texels, extent: [1; 3], levels: 1, samples: 1 };
    let descriptor = image.descriptor(gpu.parse::<Gpu>().unwrap().generation());
    let fill = (4..).zip(descriptor).map(|(at, dword)| format!("s_mov_b32 s{at}, {dword}\n"));
    let pair = if gpu == "gfx1030" { "dwordx2" } else { "b64" };
    let code = format!(
        "{} s_lshr_b64 s[2:3], s[0:1], 8
        s_or_b64 s[4:5], s[4:5], s[2:3]
        v_mov_b32 v0, 0
        {code}
        global_store_{pair} v0, v[2:3], s[0:1] offset:16",
        fill.collect::<String>()
    );
    let output = Program { gpu, ..Program::new(&code, 32) }.run(&[], [1; 3], 6).unwrap();
    (std::array::from_fn(|at| f32::from_bits(output[at])), [output[4], output[5]])
}

#[test]
fn image_data_may_be_halves() {
    let code = "v_mov_b32 v2, 0x40003c00
        v_mov_b32 v3, 0xc4004200
        image_store v[2:3], v0, s[4:11] dmask:0xf dim:SQ_RSRC_IMG_1D d16
        image_load v[2:3], v0, s[4:11] dmask:0xe dim:SQ_RSRC_IMG_1D d16";
    for (texel, [low, high]) in GPUS.map(|gpu| on_texel(gpu, code)) {
        assert_eq!((texel, low, high & 0xffff), ([1.0, 2.0, 3.0, -4.0], 0x4200_4000, 0xc400));
    }
}

#[test]
fn only_gfx12_repeats_the_first_component_of_a_short_store() {
    let code = "v_mov_b32 v2, 2.0\n image_store v2, v0, s[4:11] dmask:0x1 dim:SQ_RSRC_IMG_1D";
    let alone = [2.0, 0.0, 0.0, 0.0];
    assert_eq!(GPUS.map(|gpu| on_texel(gpu, code).0), [alone, alone, [2.0; 4]]);
}
