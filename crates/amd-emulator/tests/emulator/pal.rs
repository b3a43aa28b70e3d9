//! The start state comes from the metadata alone.

use crate::assembly::{Program, lanes};
use amd_emulator::{Memory, Shader};

#[test]
fn only_the_enabled_ids_follow_the_user_sgprs() {
    let code = "v_bfe_u32 v1, v0, 10, 10
        v_lshl_add_u32 v1, s2, 1, v1
        v_lshlrev_b32 v1, 3, v1
        v_mov_b32 v2, v0
        v_mov_b32 v3, s3
        global_store_b64 v1, v[2:3], s[0:1]";
    let program = Program {
        registers: ".tgid_y_en: true, .tg_size_en: true, .tidig_comp_cnt: 1",
        stage: ".threadgroup_dimensions: [32, 2, 1], .user_sgprs: 2, .user_data_reg_map: [0, 1]",
        ..Program::new(code, 32)
    };
    let group = [31, 1 << 31 | 2, 1 << 10 | 31, 1 << 20 | 2];
    assert_eq!(program.run(&[], [1, 2, 1], 8).unwrap(), [group, group].concat());
}

#[test]
fn the_spill_table_holds_only_what_the_metadata_spills() {
    let code = "s_getpc_b64 s[6:7]
        s_mov_b32 s6, s4
        s_load_b64 s[8:9], s[6:7], 8
        s_load_b32 s10, s[2:3], 4
        v_mov_b32 v0, 0
        v_mov_b32 v1, s8
        v_mov_b32 v2, s9
        v_mov_b32 v3, s10
        global_store_b96 v0, v[1:3], s[0:1]";
    let program = Program {
        pipeline: ".user_data_limit: 4, .spill_threshold: 3",
        stage: ".threadgroup_dimensions: [1, 1, 1], .user_sgprs: 5, \
            .user_data_reg_map: [0, 1, 0x10000006, 0xffffffff, 0x10000002]",
        ..Program::new(code, 32)
    };
    assert_eq!(program.run(&[11, 22], [1, 5, 1], 3).unwrap(), [0xcdcd_cdcd, 22, 5]);
}

#[test]
fn constants_are_relocated() {
    let code = ".section .rodata; .long 1; table: .long 2, 3; .text; \
        s_mov_b32 s4, table@abs32@lo; s_mov_b32 s5, table@abs32@hi; \
        s_load_b32 s4, s[4:5], 4; v_mov_b32 v1, s4";
    assert_eq!(lanes(code, 32).unwrap(), [3; 32]);
}

#[test]
fn a_broken_abi_is_refused() {
    let short = Program { pipeline: ".user_data_limit: 1", ..Program::new("", 32) };
    let error = short.run(&[], [1; 3], 0).unwrap_err().to_string();
    assert_eq!(error, "cannot load the shader: user data 0x1 is past .user_data_limit");

    let error = lanes("s_mov_b32 s4, absent@abs32@lo", 32).unwrap_err().to_string();
    assert_eq!(error, "cannot load the shader: the symbol `absent` is undefined");

    let elf = Program::new("", 32).elf();
    assert!(
        (0..elf.len() - 1).all(|cut| Shader::load(&elf[..cut], &mut Memory::default()).is_err())
    );
}

#[test]
fn a_workgroup_can_wait_for_later_ones() {
    let code = "v_mov_b32 v0, 0
        v_mov_b32 v1, 1
        global_atomic_add_u32 v0, v1, s[0:1]
        wait: global_load_b32 v1, v0, s[0:1] glc
        v_cmp_gt_u32 vcc_lo, 20, v1
        s_cbranch_vccnz wait";
    let stage = ".threadgroup_dimensions: [1, 1, 1], .user_sgprs: 2, .user_data_reg_map: [0, 1]";
    let program = Program { stage, ..Program::new(code, 32) };
    assert_eq!(program.run(&[], [5, 2, 3], 1).unwrap(), [30]);
}
