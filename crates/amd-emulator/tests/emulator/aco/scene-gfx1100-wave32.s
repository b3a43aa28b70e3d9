; scene.vert and scene.frag for gfx1100 in wave32, from ACO in Mesa 25.0.7.
vertex:
    s_setprio 3 ; bfb50003
    s_bfm_b64 s[6:7], s3, 0 ; 95868003
    s_delay_alu instid0(SALU_CYCLE_1) ; bf870009
    s_mov_b32 exec_lo, s6 ; befe0006
    s_cbranch_execz 33 ; bfa50021
    s_mov_b32 s2, s9 ; be820009
    s_movk_i32 s9, 0x8000 ; b0098000
    s_clause 0x1 ; bf850001
    s_load_b128 s[12:15], s[8:9], null ; f4080304 f8000000
    s_load_b128 s[16:19], s[8:9], 0x10 ; f4080404 f8000010
    v_add_nc_u32_e32 v4, s2, v5 ; 4a080a02
    s_waitcnt lgkmcnt(0) ; bf89fc07
    buffer_load_b128 v[12:15], v4, s[12:15], 0 idxen ; e05c0000 80830c04
    v_add3_u32 v1, s10, -1, v8 ; d6550001 0421820a
    v_add_nc_u32_e32 v8, s10, v8 ; 4a10100a
    s_clause 0x3 ; bf850003
    tbuffer_load_format_x v16, v8, s[16:19], 0 idxen ; e8080000 80841008
    tbuffer_load_format_x v17, v8, s[16:19], 0 idxen offset:1 ; e8080001 80841108
    tbuffer_load_format_x v18, v8, s[16:19], 0 idxen offset:2 ; e8080002 80841208
    tbuffer_load_format_x v19, v8, s[16:19], 0 idxen offset:3 ; e8080003 80841308
    v_cvt_f32_i32_e32 v1, v1 ; 7e020b01
    s_waitcnt vmcnt(4) ; bf8913f7
    v_fma_f32 v2, 0x3f400000, v15, -v12 ; d6130002 84321eff 3f400000
    s_delay_alu instid0(VALU_DEP_2) ; bf870002
    v_fmac_f32_e32 v13, v1, v15 ; 561a1f01
    v_rcp_f32_e32 v3, v15 ; 7e06550f
    s_waitcnt_depctr 0xfff ; bf880fff
    v_mul_f32_e32 v9, v12, v3 ; 1012070c
    s_lshl_b32 s2, s3, 8 ; 84028803
    s_delay_alu instid0(SALU_CYCLE_1) ; bf870009
    s_bfe_u32 exec_lo, -1, s2 ; 937e02c1
    s_cbranch_execz 2 ; bfa50002
    exp prim v0, off, off, off done ; f8000941 80808000
    s_load_b128 s[8:11], s[0:1], 0xa0 ; f4080200 f80000a0
    s_add_u32 s0, s3, 7 ; 80008703
    s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1) ; bf870499
    s_and_b32 s0, s0, -8 ; 8b00c800
    s_bfm_b64 s[0:1], s0, 0 ; 95808000
    s_waitcnt expcnt(0) ; bf89fff0
    s_delay_alu instid0(SALU_CYCLE_1) ; bf870009
    s_mov_b32 exec_lo, s0 ; befe0000
    s_cbranch_execz 22 ; bfa50016
    v_mov_b32_e32 v8, v12 ; 7e10030c
    s_bfe_u32 s3, s3, 0x40018 ; 9303ff03 00040018
    s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1) ; bf870499
    s_lshl_b32 s3, s3, 5 ; 84038503
    v_mbcnt_lo_u32_b32 v0, -1, s3 ; d71f0000 000006c1
    s_waitcnt lgkmcnt(0) ; bf89fc07
    s_or_b32 s9, s9, 0x300000 ; 8c09ff09 00300000
    s_and_b32 s5, s5, 0x7fff ; 8b05ff05 00007fff
    s_delay_alu instid0(SALU_CYCLE_1) ; bf870009
    s_lshl_b32 s5, s5, 9 ; 84058905
    s_waitcnt vmcnt(0) ; bf8903f7
    s_clause 0x2 ; bf850002
    buffer_store_b128 v[8:11], v0, s[8:11], s5 idxen ; e0740000 05820800
    buffer_store_b128 v[16:19], v0, s[8:11], s5 idxen offset:16 ; e0740010 05821000
    buffer_store_b128 v[4:7], v0, s[8:11], s5 idxen offset:32 ; e0740020 05820400
    s_waitcnt_vscnt null, 0x0 ; bc7c0000
    s_mov_b32 exec_lo, s6 ; befe0006
    s_cbranch_execz 4 ; bfa50004
    exp pos0 v12, v13, v14, v15 ; f80000cf 0f0e0d0c
    exp pos1 v2, off, off, off done ; f80008d1 80808002
    s_nop 0 ; bf800000
    s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) ; bfb60003
    s_endpgm ; bfb00000
fragment:
    s_mov_b32 s0, exec_lo ; be80007e
    s_wqm_b32 exec_lo, exec_lo ; befe1c7e
    v_cvt_i32_f32_e32 v9, v5 ; 7e121105
    v_cvt_i32_f32_e32 v10, v4 ; 7e141104
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_add_nc_u32_e32 v10, v10, v9 ; 4a14130a
    v_mul_hi_i32 v11, v10, 0x66666667 ; d72e000b 0001ff0a 66666667
    v_cmp_le_i32_e32 vcc_lo, 0, v10 ; 7c861480
    s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870092
    v_ashrrev_i32_e32 v11, 1, v11 ; 34161681
    v_lshrrev_b32_e32 v12, 31, v11 ; 3218169f
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_add_nc_u32_e32 v11, v11, v12 ; 4a16190b
    v_lshl_add_u32 v11, v11, 2, v11 ; d646000b 042d050b
    s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870091
    v_sub_nc_u32_e32 v11, v10, v11 ; 4c16170a
    v_add_nc_u32_e32 v13, 5, v11 ; 4a1a1685
    v_cmp_eq_i32_e64 s1, 0, v11 ; d4420001 00021680
    s_or_b32 vcc_lo, s1, vcc_lo ; 8c6a6a01
    s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870099
    v_cndmask_b32_e32 v13, v13, v11, vcc_lo ; 021a170d
    v_cmp_eq_i32_e32 vcc_lo, 0, v13 ; 7c841a80
    s_and_not1_b32 s0, s0, vcc_lo ; 91006a00
    s_delay_alu instid0(SALU_CYCLE_1) ; bf870009
    s_wqm_b32 exec_lo, s0 ; befe1c00
    s_cbranch_execz 106 ; bfa5006a
    s_mov_b32 s1, s3 ; be810003
    s_movk_i32 s3, 0x8000 ; b0038000
    s_clause 0x1 ; bf850001
    s_load_b256 s[8:15], s[2:3], null ; f40c0201 f8000000
    s_load_b128 s[4:7], s[2:3], 0x50 ; f4080101 f8000050
    v_mul_f32_e32 v16, 0x3e000000, v5 ; 10200aff 3e000000
    v_dual_mov_b32 v14, -1.0 :: v_dual_mul_f32 v15, 0.5, v4 ; ca0600f3 0e0e08f0
    s_waitcnt lgkmcnt(0) ; bf89fc07
    image_sample_b v14, v[14:16], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D ; f0780104 04020e0e
    s_mov_b32 m0, s1 ; befd0001
    lds_param_load v17, attr0.y wait_vdst:15 ; ce0f0111
    v_subrev_f32_dpp v20, v3, v3 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 0a2806fa ff0c0003
    v_mul_f32_e32 v6, 0.5, v6 ; 100c0cf0
    v_subrev_f32_dpp v19, v2, v2 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 0a2604fa ff0c0002
    s_and_not1_b32 s2, exec_lo, s0 ; 9102007e
    s_delay_alu instid0(VALU_DEP_3) | instskip(SKIP_2) | instid1(VALU_DEP_2) ; bf870133
    v_mov_b32_dpp v20, v20 quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e2802fa ff0c5514
    v_cndmask_b32_e64 v18, 0, 1.0, s2 ; d5010012 0009e480
    v_mov_b32_dpp v19, v19 quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e2602fa ff0c5513
    v_subrev_f32_dpp v18, v18, v18 quad_perm:[0,0,2,2] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 0a2424fa ff0ca012
    v_interp_p10_f32 v21, v17, v2, v17 wait_exp:0 ; cd000015 04460511
    v_dual_fmamk_f32 v20, v20, 0x3e800000, v3 :: v_dual_fmamk_f32 v19, v19, 0x3e800000, v2 ; c8840714 14120513 3e800000
    s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1) ; bf870092
    v_interp_p2_f32 v21, v17, v3, v21 wait_exp:7 ; cd010715 04560711
    v_subrev_f32_dpp v21, v21, v21 quad_perm:[0,0,2,2] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 0a2a2afa ff0ca015
    s_delay_alu instid0(VALU_DEP_1) ; bf870001
    v_mov_b32_dpp v21, v21 quad_perm:[1,1,3,3] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e2a02fa ff0cf515
    s_mov_b32 exec_lo, s0 ; befe0000
    exp mrtz v6, off, off, off ; f8000081 80808006
    s_waitcnt expcnt(0) ; bf89fff0
    s_wqm_b32 exec_lo, s0 ; befe1c00
    lds_param_load v22, attr1.x wait_vdst:15 ; ce0f0416
    lds_param_load v23, attr1.y wait_vdst:15 ; ce0f0517
    lds_param_load v24, attr1.z wait_vdst:15 ; ce0f0618
    lds_param_load v25, attr1.w wait_vdst:15 ; ce0f0719
    s_waitcnt expcnt(2) ; bf89fff2
    v_mov_b32_dpp v23, v23 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e2e02fa ff0c0017
    s_waitcnt expcnt(0) ; bf89fff0
    v_mov_b32_dpp v25, v25 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e3202fa ff0c0019
    s_delay_alu instid0(VALU_DEP_2) ; bf870002
    v_cvt_pk_rtz_f16_f32_dpp v22, v22, v23 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 5e2c2efa ff0c0016
    v_cvt_pk_rtz_f16_f32_dpp v24, v24, v25 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 5e3032fa ff0c0018
    s_mov_b32 exec_lo, s0 ; befe0000
    exp mrt0 v22, v24, off, off ; f8000003 80801816
    s_waitcnt expcnt(0) ; bf89fff0
    s_wqm_b32 exec_lo, s0 ; befe1c00
    lds_param_load v26, attr0.x wait_vdst:15 ; ce0f001a
    v_rcp_f32_e32 v7, v7 ; 7e0e5507
    v_interp_p10_f32 v19, v17, v19, v17 wait_exp:7 ; cd000713 04462711
    s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1) ; bf8700a1
    v_interp_p2_f32 v17, v17, v20, v19 wait_exp:7 ; cd010711 044e2911
    v_interp_p10_f32 v0, v26, v0, v26 wait_exp:0 ; cd000000 046a011a
    v_interp_p2_f32 v26, v26, v1, v0 wait_exp:7 ; cd01071a 0402031a
    s_mov_b32 exec_lo, s0 ; befe0000
    exp mrt1 v26, v21, v17, v7 ; f800001f 0711151a
    s_waitcnt expcnt(0) ; bf89fff0
    s_wqm_b32 exec_lo, s0 ; befe1c00
    lds_param_load v27, attr2.x wait_vdst:15 ; ce0f081b
    v_cvt_i32_f32_dpp v18, v18 quad_perm:[1,1,3,3] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e2410fa ff0cf512
    v_cmp_lt_f32_e32 vcc_lo, 0, v8 ; 7c221080
    v_cndmask_b32_e64 v28, 0, 1, vcc_lo ; d501001c 01a90280
    s_waitcnt expcnt(0) ; bf89fff0
    s_delay_alu instid0(VALU_DEP_3) | instskip(SKIP_2) | instid1(VALU_DEP_1) ; bf8700b3
    v_cvt_pk_i16_i32_e64_dpp v27, v27, v18 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; d724001b 000224fa ff0c001b
    s_waitcnt vmcnt(0) ; bf8903f7
    v_cvt_i32_f32_e32 v14, v14 ; 7e1c110e
    v_cvt_pk_i16_i32 v14, v14, v28 ; d724000e 0002390e
    s_mov_b32 exec_lo, s0 ; befe0000
    exp mrt2 v27, v14, off, off done ; f8000823 80800e1b
    s_nop 0 ; bf800000
    s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) ; bfb60003
    s_endpgm ; bfb00000
    exp mrt0 off, off, off, off done ; f8000800 80808080
    s_nop 0 ; bf800000
    s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) ; bfb60003
    s_endpgm ; bfb00000
