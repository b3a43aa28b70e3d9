; A store through a descriptor, in PAL's entry point.
; reflection: {"workgroup_size":[64,1,1],"resources":[{"name":"data","set":0,"binding":0,"kind":"StorageBuffer","count":1,"block":null,"qualifiers":{}}]}
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.local.id.i32(i32)
define void @llpc.main() {
  %x = call i32 @llpc.local.id.i32(i32 0)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %x, i32 4, i32 %x)
  ret void
}
; ---- becomes ----
define amdgpu_cs void @_amdgpu_cs_main(i32 inreg noundef %0, i32 inreg noundef %1, i32 noundef range(i32 0, 64) %2) #2 {
  %4 = call i64 @llvm.amdgcn.s.getpc()
  %5 = bitcast i64 %4 to <2 x i32>
  %6 = insertelement <2 x i32> %5, i32 %1, i32 0
  %7 = bitcast <2 x i32> %6 to i64
  %8 = inttoptr i64 %7 to ptr addrspace(4)
  %9 = load <4 x i32>, ptr addrspace(4) %8, align 4, !invariant.load !1
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %2, <4 x i32> %9, i32 %2, i32 0, i32 0)
  ret void
}
!amdgpu.pal.metadata.msgpack = !{!0}
!0 = !{!"\82\AEamdpal.version\92\03\00\B0amdpal.pipelines\91\89\A4.api\A6Vulkan\A5.type\A2Cs\B7.internal_pipeline_hash\92\CF \E0\E7\C2\BD\D7W\E9\CF\1C\94\A5\9B\F1\B1y\E3\AF.xgl_cache_info\81\B3.128_bit_cache_hash\92\CF \E0\E7\C2\BD\D7W\E9\CF\1C\94\A5\9B\F1\B1y\E3\B0.user_data_limit\01\B0.spill_threshold\CD\FF\FF\B2.compute_registers\85\AA.tgid_x_en\C2\AA.tgid_y_en\C2\AA.tgid_z_en\C2\AB.tg_size_en\C2\AF.tidig_comp_cnt\00\A8.shaders\81\A8.compute\82\B0.api_shader_hash\92\CF\8B)\B2\86\8A\DA<\12\CF\E7U\8Fi\AC\FC\CF\8A\B1.hardware_mapping\91\A3.cs\B0.hardware_stages\81\A3.cs\88\AF.wavefront_size@\AB.float_mode\CC\C0\AB.user_sgprs\02\B2.user_data_reg_map\DC\00 \CE\10\00\00\00\00\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\CE\FF\FF\FF\FF\AB.sgpr_limitj\AB.vgpr_limit\CD\01\00\AF.checksum_value\CE\8A\DA<\12\B7.threadgroup_dimensions\93@\01\01"}
!1 = !{}
