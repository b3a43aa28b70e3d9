; collatz.comp for gfx1030 in wave64, from ACO in Mesa 25.0.7. s2 is the low half of the address of set 0.
    s_movk_i32 s3, 0x8000 ; b0038000
    s_load_dwordx4 s[0:3], s[2:3], null ; f4080001 fa000000
    v_lshlrev_b32_e32 v1, 2, v0 ; 34020082
    s_waitcnt lgkmcnt(0) ; bf8cc07f
    buffer_load_dword v2, v1, s[0:3], 0 offen ; e0301000 80000201
    s_mov_b32 s4, 0 ; be840380
    s_mov_b64 s[6:7], exec ; be86047e
    s_nop 0 ; bf800000
    s_nop 0 ; bf800000
    s_nop 0 ; bf800000
    s_nop 0 ; bf800000
    s_nop 0 ; bf800000
    s_nop 0 ; bf800000
    s_nop 0 ; bf800000
    s_waitcnt vmcnt(0) ; bf8c3f70
    v_cmpx_ge_u32_e32 1, v2 ; 7dac0481
    v_mov_b32_e32 v2, s4 ; 7e040204
    s_andn2_b64 s[6:7], s[6:7], exec ; 8a867e06
    s_cbranch_scc0 11 ; bf84000b
    s_mov_b64 exec, s[6:7] ; befe0406
    v_lshl_add_u32 v3, v2, 1, v2 ; d7460003 04090302
    v_lshrrev_b32_e32 v4, 1, v2 ; 2c080481
    v_cmp_class_f16_e32 vcc, 0x7c01, v2 ; 7d1e04ff 00007c01
    v_add_nc_u32_e32 v3, 1, v3 ; 4a060681
    s_not_b64 vcc, vcc ; beea086a
    s_add_u32 s4, s4, 1 ; 80048104
    v_cndmask_b32_e32 v2, v3, v4, vcc ; 02040903
    s_branch 65520 ; bf82fff0
    s_mov_b64 exec, -1 ; befe04c1
    ds_write_b32 v1, v2 ; d8340000 00000201
    s_waitcnt lgkmcnt(0) ; bf8cc07f
    s_barrier ; bf8a0000
    v_sub_nc_u32_e32 v3, 0, v0 ; 4c060080
    v_lshlrev_b32_e32 v3, 2, v3 ; 34060682
    ds_read_b32 v3, v3 offset:508 ; d8d801fc 03000003
    v_mul_lo_u32 v6, v2, v2 ; d5690006 00020502
    v_add_nc_u32_e32 v0, 1, v0 ; 4a000081
    v_cvt_f32_u32_e32 v4, v0 ; 7e080d00
    v_cvt_f32_u32_e32 v6, v6 ; 7e0c0d06
    v_rcp_f32_e32 v4, v4 ; 7e085504
    v_sqrt_f32_e32 v6, v6 ; 7e0c6706
    v_mul_f32_e32 v4, 0x4f7ffffe, v4 ; 100808ff 4f7ffffe
    v_cvt_u32_f32_e32 v6, v6 ; 7e0c0f06
    v_cvt_u32_f32_e32 v4, v4 ; 7e080f04
    v_mul_lo_u32 v5, v0, v4 ; d5690005 00020900
    v_sub_nc_u32_e32 v5, 0, v5 ; 4c0a0a80
    v_mul_hi_u32 v5, v4, v5 ; d56a0005 00020b04
    v_add_nc_u32_e32 v4, v4, v5 ; 4a080b04
    s_or_saveexec_b64 s[4:5], -1 ; be8425c1
    s_waitcnt lgkmcnt(0) ; bf8cc07f
    v_cndmask_b32_e64 v31, 0, v3, s[4:5] ; d501001f 00120680
    v_add_nc_u32_dpp v31, v31, v31 row_shr:1 row_mask:0xf bank_mask:0xf fi:1 ; 4a3e3efa ff05111f
    v_add_nc_u32_dpp v31, v31, v31 row_shr:2 row_mask:0xf bank_mask:0xf fi:1 ; 4a3e3efa ff05121f
    v_add_nc_u32_dpp v31, v31, v31 row_shr:4 row_mask:0xf bank_mask:0xf fi:1 ; 4a3e3efa ff05141f
    v_add_nc_u32_dpp v31, v31, v31 row_shr:8 row_mask:0xf bank_mask:0xf fi:1 ; 4a3e3efa ff05181f
    s_bitreplicate_b64_b32 exec, 0xff00ff00 ; befe3bff ff00ff00
    v_permlanex16_b32 v30, v31, -1, -1 op_sel:[1,0] ; d778081e 0305831f
    v_add_nc_u32_e32 v31, v31, v30 ; 4a3e3d1f
    s_bfm_b64 exec, 32, 32 ; 92fea0a0
    v_readlane_b32 s6, v31, 31 ; d7600006 00013f1f
    v_add_nc_u32_e32 v31, s6, v31 ; 4a3e3e06
    s_mov_b64 exec, s[4:5] ; befe0404
    v_mov_b32_e32 v3, v31 ; 7e06031f
    v_mul_hi_u32 v4, v3, v4 ; d56a0004 00020903
    v_add_nc_u32_e32 v8, 1, v4 ; 4a100881
    v_mul_lo_u32 v7, v4, v0 ; d5690007 00020104
    v_sub_nc_u32_e32 v3, v3, v7 ; 4c060f03
    v_cmp_ge_u32_e32 vcc, v3, v0 ; 7d8c0103
    v_sub_nc_u32_e32 v9, v3, v0 ; 4c120103
    v_cndmask_b32_e32 v4, v4, v8, vcc ; 02081104
    v_cndmask_b32_e32 v3, v3, v9, vcc ; 02061303
    v_add_nc_u32_e32 v10, 1, v4 ; 4a140881
    v_cmp_ge_u32_e32 vcc, v3, v0 ; 7d8c0103
    v_cndmask_b32_e32 v4, v4, v10, vcc ; 02081504
    v_add_nc_u32_e32 v4, v4, v6 ; 4a080d04
    buffer_store_dword v4, v1, s[0:3], 0 offen ; e0701000 80000401
    s_or_saveexec_b64 s[4:5], -1 ; be8425c1
    v_cndmask_b32_e64 v31, 0, v2, s[4:5] ; d501001f 00120480
    v_add_nc_u32_dpp v31, v31, v31 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf fi:1 ; 4a3e3efa ff04b11f
    v_add_nc_u32_dpp v31, v31, v31 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf fi:1 ; 4a3e3efa ff044e1f
    v_add_nc_u32_dpp v31, v31, v31 row_half_mirror row_mask:0xf bank_mask:0xf fi:1 ; 4a3e3efa ff05411f
    v_add_nc_u32_dpp v31, v31, v31 row_mirror row_mask:0xf bank_mask:0xf fi:1 ; 4a3e3efa ff05401f
    v_permlanex16_b32 v30, v31, 0, 0 ; d778001e 0201011f
    v_add_nc_u32_e32 v31, v31, v30 ; 4a3e3d1f
    v_readlane_b32 s7, v31, 0 ; d7600007 0001011f
    v_add_nc_u32_e32 v31, s7, v31 ; 4a3e3e07
    s_mov_b64 exec, 1 ; befe0481
    v_readlane_b32 s7, v31, 63 ; d7600007 00017f1f
    v_mov_b32_e32 v0, s7 ; 7e000207
    buffer_atomic_add v0, off, s[0:3], 0 offset:512 ; e0c80200 80000080
    s_endpgm ; bf810000
