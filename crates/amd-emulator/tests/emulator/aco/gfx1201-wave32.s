; collatz.comp for gfx1201 in wave32, from ACO in Mesa 25.0.7. s2 is the low half of the address of set 0.
    s_movk_i32 s3, 0x8000 ; b0038000
    s_load_b128 s[0:3], s[2:3], 0x0 ; f4004001 f8000000
    v_lshlrev_b32_e32 v1, 2, v0 ; 30020082
    s_wait_kmcnt 0x0 ; bfc70000
    buffer_load_b32 v2, v1, s[0:3], null offen ; c405007c 40800002 00000001
    s_mov_b32 s4, 0 ; be840080
    s_mov_b32 s5, exec_lo ; be85007e
    s_wait_loadcnt 0x0 ; bfc00000
    v_cmpx_ge_u32_e32 1, v2 ; 7d9c0481
    s_wait_alu 0xfffe ; bf88fffe
    v_mov_b32_e32 v2, s4 ; 7e040204
    s_and_not1_b32 s5, s5, exec_lo ; 91057e05
    s_cbranch_scc0 14 ; bfa1000e
    s_wait_alu 0xfffe ; bf88fffe
    s_mov_b32 exec_lo, s5 ; befe0005
    v_lshl_add_u32 v3, v2, 1, v2 ; d6460003 04090302
    v_lshrrev_b32_e32 v4, 1, v2 ; 32080481
    v_cmp_class_f16_e32 vcc_lo, 0x7c01, v2 ; 7cfa04ff 00007c01
    s_delay_alu instid0(VALU_DEP_3) ; bf870003
    v_add_nc_u32_e32 v3, 1, v3 ; 4a060681
    s_not_b32 vcc_lo, vcc_lo ; beea1e6a
    s_add_co_u32 s4, s4, 1 ; 80048104
    s_wait_alu 0xfffe ; bf88fffe
    v_cndmask_b32_e32 v2, v3, v4, vcc_lo ; 02040903
    s_branch 65516 ; bfa0ffec
    s_mov_b32 exec_lo, -1 ; befe00c1
    ds_store_b32 v1, v2 ; d8340000 00000201
    s_wait_dscnt 0x0 ; bfc60000
    s_barrier_signal -1 ; be804ec1
    s_barrier_wait 0xffff ; bf94ffff
    v_sub_nc_u32_e32 v3, 0, v0 ; 4c060080
    s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_4) | instid1(VALU_DEP_1) ; bf8700d1
    v_lshlrev_b32_e32 v3, 2, v3 ; 30060682
    ds_load_b32 v3, v3 offset:508 ; d8d801fc 03000003
    v_add_nc_u32_e32 v0, 1, v0 ; 4a000081
    v_mul_lo_u32 v6, v2, v2 ; d72c0006 00020502
    v_cvt_f32_u32_e32 v4, v0 ; 7e080d00
    v_rcp_f32_e32 v4, v4 ; 7e085504
    v_cvt_f32_u32_e32 v6, v6 ; 7e0c0d06
    s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1) ; bf8700a1
    v_sqrt_f32_e32 v6, v6 ; 7e0c6706
    v_mul_f32_e32 v4, 0x4f7ffffe, v4 ; 100808ff 4f7ffffe
    v_cvt_u32_f32_e32 v4, v4 ; 7e080f04
    v_cvt_u32_f32_e32 v6, v6 ; 7e0c0f06
    s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870092
    v_mul_lo_u32 v5, v0, v4 ; d72c0005 00020900
    v_sub_nc_u32_e32 v5, 0, v5 ; 4c0a0a80
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_mul_hi_u32 v5, v4, v5 ; d72d0005 00020b04
    v_add_nc_u32_e32 v4, v4, v5 ; 4a080b04
    s_or_saveexec_b32 s4, -1 ; be8422c1
    s_wait_dscnt 0x0 ; bfc60000
    s_wait_alu 0xfffe ; bf88fffe
    v_cndmask_b32_e64 v95, 0, v3, s4 ; d501005f 00120680
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_add_nc_u32_dpp v95, v95, v95 row_shr:1 row_mask:0xf bank_mask:0xf fi:1 ; 4abebefa ff05115f
    v_add_nc_u32_dpp v95, v95, v95 row_shr:2 row_mask:0xf bank_mask:0xf fi:1 ; 4abebefa ff05125f
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_add_nc_u32_dpp v95, v95, v95 row_shr:4 row_mask:0xf bank_mask:0xf fi:1 ; 4abebefa ff05145f
    v_add_nc_u32_dpp v95, v95, v95 row_shr:8 row_mask:0xf bank_mask:0xf fi:1 ; 4abebefa ff05185f
    s_bfm_b32 exec_lo, 16, 16 ; 957e9090
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_permlanex16_b32 v94, v95, -1, -1 op_sel:[1,0] ; d65c085e 0305835f
    v_add_nc_u32_e32 v95, v95, v94 ; 4abebd5f
    s_mov_b32 exec_lo, s4 ; befe0004
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_mov_b32_e32 v3, v95 ; 7e06035f
    v_mul_hi_u32 v4, v3, v4 ; d72d0004 00020903
    s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1) ; bf8700a1
    v_add_nc_u32_e32 v8, 1, v4 ; 4a100881
    v_mul_lo_u32 v7, v4, v0 ; d72c0007 00020104
    v_sub_nc_u32_e32 v3, v3, v7 ; 4c060f03
    s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_3) | instid1(VALU_DEP_1) ; bf8700c1
    v_cmp_ge_u32_e32 vcc_lo, v3, v0 ; 7c9c0103
    v_sub_nc_u32_e32 v9, v3, v0 ; 4c120103
    s_wait_alu 0xfffd ; bf88fffd
    v_cndmask_b32_e32 v4, v4, v8, vcc_lo ; 02081104
    v_dual_cndmask_b32 v3, v3, v9 :: v_dual_add_nc_u32 v10, 1, v4 ; ca601303 030a0881
    s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_2) | instid1(VALU_DEP_1) ; bf8700b1
    v_cmp_ge_u32_e32 vcc_lo, v3, v0 ; 7c9c0103
    s_wait_alu 0xfffd ; bf88fffd
    v_cndmask_b32_e32 v4, v4, v10, vcc_lo ; 02081504
    v_add_nc_u32_e32 v4, v4, v6 ; 4a080d04
    buffer_store_b32 v4, v1, s[0:3], null offen ; c406807c 40800004 00000001
    s_or_saveexec_b32 s7, -1 ; be8722c1
    v_cndmask_b32_e64 v95, 0, v2, s7 ; d501005f 001e0480
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_add_nc_u32_dpp v95, v95, v95 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf fi:1 ; 4abebefa ff04b15f
    v_add_nc_u32_dpp v95, v95, v95 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf fi:1 ; 4abebefa ff044e5f
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_add_nc_u32_dpp v95, v95, v95 row_half_mirror row_mask:0xf bank_mask:0xf fi:1 ; 4abebefa ff05415f
    v_add_nc_u32_dpp v95, v95, v95 row_mirror row_mask:0xf bank_mask:0xf fi:1 ; 4abebefa ff05405f
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_permlanex16_b32 v94, v95, 0, 0 ; d65c005e 0201015f
    v_add_nc_u32_e32 v95, v94, v95 ; 4abebf5e
    s_mov_b32 exec_lo, 1 ; befe0081
    s_delay_alu instid0(VALU_DEP_1) ; bf870001
    v_readlane_b32 s6, v95, 31 ; d7600006 00013f5f
    s_wait_alu 0xf1ff ; bf88f1ff
    v_mov_b32_e32 v0, s6 ; 7e000206
    buffer_atomic_add_u32 v0, off, s[0:3], null offset:512 ; c40d407c 00800000 00020000
    s_nop 0 ; bf800000
    s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) ; bfb60003
    s_endpgm ; bfb00000
