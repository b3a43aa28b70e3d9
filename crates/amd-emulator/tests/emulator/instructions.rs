//! Corners of the instruction set, with values worked out from AMD's reference guide.

use crate::assembly::lanes;

#[test]
fn arithmetic() {
    const ONE_PLUS_ULP: &str = "v_mov_b32 v2, 0x3f800001";
    let cases = [
        ("v_add_nc_u32 v1, -1, 5 clamp", u32::MAX),
        ("v_sub_nc_i32 v1, 0x80000000, 1 clamp", 0x8000_0000),
        ("v_add_co_u32 v1, s4, -1, 1; v_add_co_ci_u32 v1, null, 2, 3, s4", 6),
        ("v_mul_i32_i24 v1, 0x1ffffff, 3", -3_i32 as u32),
        ("v_bfe_i32 v1, 0xf0, 4, 4", u32::MAX),
        ("v_mov_b32 v2, 0x80334455; v_perm_b32 v1, 0, v2, 0x0d0c0901", 0xff00_ff44),
        ("v_cls_i32 v1, 0xffff0000", 16),
        ("s_add_i32 s4, 0x7fffffff, 1; s_cselect_b32 s4, 7, 9; v_mov_b32 v1, s4", 7),
        ("s_bfe_i32 s4, -16, 0x40002; v_mov_b32 v1, s4", -4_i32 as u32),
        ("v_cvt_u32_f32 v1, -2.0", 0),
        ("v_max_f32 v1, 0x7fc00000, -1.0", 0xbf80_0000),
        ("v_mul_f32 v1, 0x00800000, 0.5", 0),
        ("s_denorm_mode 15; v_mul_f32 v1, 0x00800000, 0.5", 0x0040_0000),
        ("s_round_mode 3; v_sub_f32 v1, 1.0, 0x20000000", 0x3f7f_ffff),
        (&format!("{ONE_PLUS_ULP}; v_fma_f32 v1, v2, v2, 0xbf800002"), 0x2880_0000),
        ("v_cvt_pk_rtz_f16_f32 v1, 0x7f000000, -1.0", 0xbc00_7bff),
        ("v_mov_b32 v1, 0x1234; v_add_f16 v1.h, 1.0, 2.0", 0x4200_1234),
        ("v_mov_b32 v1, 0x40003c00; v_pk_add_f16 v1, v1, 1.0", 0x4000_4000),
        // `v_pk_fmac_f16 v1, 2.0, v2` with an inline constant, which LLVM does not assemble.
        ("v_mov_b32 v2, 0x40003c00; v_mov_b32 v1, 0; .long 0x780204f4", 0x4400_4000),
        ("v_mov_b32 v2, 2; v_dual_mov_b32 v2, 9 :: v_dual_add_nc_u32 v1, v2, v2", 4),
    ];
    for (code, expected) in cases {
        assert_eq!(lanes(code, 32).unwrap(), [expected; 32], "{code}");
    }
}

#[test]
fn values_move_between_lanes() {
    type Source = fn(u32) -> u32;
    let cases: [(&str, Source); 7] = [
        ("v_mov_b32 v1, 99; v_mov_b32 v1, v0 row_shr:1", |lane| {
            if lane % 16 == 0 { 99 } else { lane - 1 }
        }),
        ("v_mov_b32 v1, 99; v_mov_b32 v1, v0 row_xmask:5 row_mask:2", |lane| {
            if lane / 16 == 1 { lane ^ 5 } else { 99 }
        }),
        ("v_permlanex16_b32 v1, v0, -1, -1", |lane| (lane ^ 16) | 15),
        ("v_permlane64_b32 v1, v0", |lane| lane ^ 32),
        ("ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", |lane| lane ^ 4),
        ("v_mov_b32 v2, 4 * 35; ds_bpermute_b32 v1, v2, v0", |lane| lane & 32 | 3),
        ("v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, 1, v1", |lane| lane.min(33)),
    ];
    for (code, source) in cases {
        assert_eq!(lanes(code, 64).unwrap(), (0..64).map(source).collect::<Vec<_>>(), "{code}");
    }
}

#[test]
fn a_wave_multiplies_matrices() {
    // Each row of A has its number in four terms, and B has -1 times its column there.
    let factors = "v_and_b32 v1, 15, v0; v_mul_lo_u32 v4, v1, 0x01010101; v_sub_nc_u32 v1, 0, v1; \
        v_perm_b32 v8, v1, v1, 0; v_mov_b32 v5, 0; v_mov_b32 v6, 0; v_mov_b32 v7, 0; \
        v_mov_b32 v9, 0; v_mov_b32 v10, 0; v_mov_b32 v11, 0";
    for (wave_size, last) in [(32, 19), (64, 15)] {
        let product =
            format!("v_wmma_i32_16x16x16_iu8 v[12:{last}], v[4:7], v[8:11], 5 neg_lo:[0,1,0]");
        let second_sums =
            (wave_size..2 * wave_size).map(|at| 5_u32.wrapping_sub(4 * (at / 16) * (at % 16)));
        let code = format!("{factors}; {product}; v_mov_b32 v1, v13");
        assert_eq!(lanes(&code, wave_size).unwrap(), second_sums.collect::<Vec<_>>());
        for (change, fault) in
            [("v_mov_b32 v5, v0", "different factors"), ("s_mov_b32 exec_lo, 1", "lanes are off")]
        {
            let error = lanes(&format!("{factors}; {change}; {product}"), wave_size).unwrap_err();
            assert!(error.to_string().ends_with(fault), "{error}");
        }
    }
}

#[test]
fn each_lane_has_its_own_scratch() {
    let code = "scratch_store_b32 off, v0, off offset:12; scratch_load_u8 v1, off, off offset:12";
    assert_eq!(lanes(code, 64).unwrap(), (0..64).collect::<Vec<_>>());
}

#[test]
fn faults_name_the_instruction_and_the_cause() {
    let cases = [
        (
            "v_mullit_f32 v1, v0, v0, v0",
            "at code offset 0x0, `v_mullit_f32 v1, v0, v0, v0`: unknown instruction",
        ),
        ("ds_load_b32 v1, v0 gds", "unknown instruction"),
        ("v_mov_b32 v24, 0", "v24 is beyond the allocated registers"),
        ("ds_load_b32 v1, v0 offset:509", "stray access of 4 bytes at 0x1fd in LDS"),
        ("scratch_load_b32 v1, off, off offset:16", "stray access of 4 bytes at 0x10 in scratch"),
        ("global_load_b32 v1, v0, s[0:1] offset:-4", "in memory"),
        ("s_branch -2", "in code"),
    ];
    for (code, message) in cases {
        let error = lanes(code, 32).unwrap_err().to_string();
        assert!(error.ends_with(message), "{code}: {error}");
    }
}
