; scene.vert and scene.frag for gfx1030 in wave64, from ACO in Mesa 25.0.7.
vertex:
    s_setprio 3 ; bf8f0003
    s_and_b32 s0, s3, 0xf000000 ; 8700ff03 0f000000
    s_cbranch_scc1 7 ; bf850007
    s_bfe_u32 s0, s2, 0x90016 ; 9380ff02 00090016
    s_lshl_b32 s0, s0, 12 ; 8f008c00
    s_bfe_u32 s2, s2, 0x9000c ; 9382ff02 0009000c
    s_or_b32 m0, s0, s2 ; 887c0200
    s_sendmsg sendmsg(MSG_GS_ALLOC_REQ) ; bf900009
    s_lshl_b32 s0, s3, 8 ; 8f008803
    s_bfe_u64 exec, -1, s0 ; 94fe00c1
    s_cbranch_execz 2 ; bf880002
    exp prim v0, off, off, off done ; f8000941 80808000
    s_pack_ll_b32_b16 s3, 0, s3 ; 99030380
    s_waitcnt expcnt(0) ; bf8cff0f
    s_bfe_u64 exec, -1, s3 ; 94fe03c1
    s_cbranch_execz 42 ; bf88002a
    s_mov_b32 s0, s9 ; be800309
    s_movk_i32 s9, 0x8000 ; b0098000
    s_clause 0x1 ; bfa10001
    s_load_dwordx4 s[4:7], s[8:9], null ; f4080104 fa000000
    s_load_dwordx4 s[12:15], s[8:9], 0x10 ; f4080304 fa000010
    v_add_nc_u32_e32 v5, s0, v5 ; 4a0a0a00
    s_waitcnt lgkmcnt(0) ; bf8cc07f
    buffer_load_dwordx4 v[0:3], v5, s[4:7], 0 idxen ; e0382000 80010005
    v_add3_u32 v4, s10, -1, v8 ; d76d0004 0421820a
    v_add_nc_u32_e32 v8, s10, v8 ; 4a10100a
    s_clause 0x3 ; bfa10003
    tbuffer_load_format_x v6, v8, s[12:15], 0 idxen ; e8082000 80030608
    tbuffer_load_format_x v7, v8, s[12:15], 0 idxen offset:1 ; e8082001 80030708
    tbuffer_load_format_x v9, v8, s[12:15], 0 idxen offset:2 ; e8082002 80030908
    tbuffer_load_format_x v8, v8, s[12:15], 0 idxen offset:3 ; e8082003 80030808
    v_cvt_f32_i32_e32 v4, v4 ; 7e080b04
    s_waitcnt vmcnt(4) ; bf8c3f74
    v_fmac_f32_e32 v1, v4, v3 ; 56020704
    v_fma_f32 v10, 0x3f400000, v3, -v0 ; d54b000a 840206ff 3f400000
    v_rcp_f32_e32 v11, v3 ; 7e165503
    v_mul_f32_e32 v11, v0, v11 ; 10161700
    s_waitcnt vmcnt(0) ; bf8c3f70
    exp pos0 v0, v1, v2, v3 ; f80000cf 03020100
    exp pos1 v10, off, off, off done ; f80008d1 8080800a
    exp param0 v0, v11, off, off ; f8000203 80800b00
    exp param1 v6, v7, v9, v8 ; f800021f 08090706
    exp param2 v5, off, off, off ; f8000221 80808005
    s_endpgm ; bf810000
fragment:
    s_mov_b64 s[0:1], exec ; be80047e
    s_wqm_b64 exec, exec ; befe0a7e
    v_cvt_i32_f32_e32 v9, v5 ; 7e121105
    v_cvt_i32_f32_e32 v10, v4 ; 7e141104
    v_add_nc_u32_e32 v10, v10, v9 ; 4a14130a
    v_mul_hi_i32 v11, v10, 0x66666667 ; d56c000b 0001ff0a 66666667
    v_cmp_le_i32_e32 vcc, 0, v10 ; 7d061480
    v_ashrrev_i32_e32 v11, 1, v11 ; 30161681
    v_lshrrev_b32_e32 v12, 31, v11 ; 2c18169f
    v_add_nc_u32_e32 v11, v11, v12 ; 4a16190b
    v_lshl_add_u32 v11, v11, 2, v11 ; d746000b 042d050b
    v_sub_nc_u32_e32 v11, v10, v11 ; 4c16170a
    v_cmp_eq_i32_e64 s[4:5], 0, v11 ; d4820004 00021680
    v_add_nc_u32_e32 v13, 5, v11 ; 4a1a1685
    s_or_b64 vcc, s[4:5], vcc ; 88ea6a04
    v_cndmask_b32_e32 v13, v13, v11, vcc ; 021a170d
    v_cmp_eq_i32_e32 vcc, 0, v13 ; 7d041a80
    s_andn2_b64 s[0:1], s[0:1], vcc ; 8a806a00
    s_wqm_b64 exec, s[0:1] ; befe0a00
    s_cbranch_execz 72 ; bf880048
    s_mov_b32 s4, s3 ; be840303
    s_movk_i32 s3, 0x8000 ; b0038000
    s_clause 0x1 ; bfa10001
    s_load_dwordx8 s[8:15], s[2:3], null ; f40c0201 fa000000
    s_load_dwordx4 s[16:19], s[2:3], 0x50 ; f4080401 fa000050
    v_mul_f32_e32 v15, 0.5, v4 ; 101e08f0
    v_mul_f32_e32 v16, 0x3e000000, v5 ; 10200aff 3e000000
    v_mov_b32_e32 v14, -1.0 ; 7e1c02f3
    s_waitcnt lgkmcnt(0) ; bf8cc07f
    image_sample_b v14, v[14:16], s[8:15], s[16:19] dmask:0x1 dim:SQ_RSRC_IMG_2D ; f0940108 00820e0e
    s_andn2_b64 s[2:3], exec, s[0:1] ; 8a82007e
    v_subrev_f32_dpp v19, v2, v2 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 0a2604fa ff0c0002
    v_subrev_f32_dpp v20, v3, v3 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 0a2806fa ff0c0003
    s_mov_b32 m0, s4 ; befc0304
    v_mul_f32_e32 v6, 0.5, v6 ; 100c0cf0
    v_cndmask_b32_e64 v17, 0, 1.0, s[2:3] ; d5010011 0009e480
    v_interp_p1_f32_e32 v18, v2, attr0.y ; c8480102
    v_interp_p2_f32_e32 v18, v3, attr0.y ; c8490103
    v_mov_b32_dpp v19, v19 quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e2602fa ff0c5513
    v_mov_b32_dpp v20, v20 quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e2802fa ff0c5514
    v_subrev_f32_dpp v17, v17, v17 quad_perm:[0,0,2,2] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 0a2222fa ff0ca011
    v_subrev_f32_dpp v18, v18, v18 quad_perm:[0,0,2,2] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 0a2424fa ff0ca012
    v_fmamk_f32 v19, v19, 0x3e800000, v2 ; 58260513 3e800000
    v_fmamk_f32 v20, v20, 0x3e800000, v3 ; 58280714 3e800000
    v_mov_b32_dpp v18, v18 quad_perm:[1,1,3,3] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e2402fa ff0cf512
    s_mov_b64 exec, s[0:1] ; befe0400
    v_interp_p1_f32_e32 v19, v19, attr0.y ; c84c0113
    v_interp_mov_f32_e32 v21, p0, attr1.x ; c8560402
    v_interp_p1_f32_e32 v0, v0, attr0.x ; c8000000
    v_interp_mov_f32_e32 v23, p0, attr1.z ; c85e0602
    v_interp_mov_f32_e32 v22, p0, attr1.y ; c85a0502
    v_interp_mov_f32_e32 v24, p0, attr1.w ; c8620702
    v_interp_mov_f32_e32 v26, p0, attr2.x ; c86a0802
    v_interp_p2_f32_e32 v19, v20, attr0.y ; c84d0114
    v_interp_p2_f32_e32 v0, v1, attr0.x ; c8010001
    v_cmp_lt_f32_e32 vcc, 0, v8 ; 7c021080
    v_rcp_f32_e32 v7, v7 ; 7e0e5507
    v_cvt_i32_f32_dpp v17, v17 quad_perm:[1,1,3,3] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1 ; 7e2210fa ff0cf511
    v_cvt_pkrtz_f16_f32_e32 v21, v21, v22 ; 5e2a2d15
    v_cvt_pkrtz_f16_f32_e32 v23, v23, v24 ; 5e2e3117
    v_cndmask_b32_e64 v25, 0, 1, vcc ; d5010019 01a90280
    v_cvt_pk_i16_i32 v26, v26, v17 ; d76b001a 0002231a
    s_waitcnt vmcnt(0) ; bf8c3f70
    v_cvt_i32_f32_e32 v14, v14 ; 7e1c110e
    v_cvt_pk_i16_i32 v14, v14, v25 ; d76b000e 0002330e
    exp mrtz v6, off, off, off ; f8000081 80808006
    exp mrt0 v21, v21, v23, v23 compr ; f800040f 80801715
    exp mrt1 v0, v18, v19, v7 ; f800001f 07131200
    exp mrt2 v26, v26, v14, v14 done compr vm ; f8001c2f 80800e1a
    s_endpgm ; bf810000
    exp null off, off, off, off done vm ; f8001890 80808080
    s_endpgm ; bf810000
