; The GPU computes a special function even of a constant.
declare float @llvm.nvvm.rcp.approx.ftz.f(float)
define float @llpc.main() {
  %third = call float @llvm.nvvm.rcp.approx.ftz.f(float 3.0)
  ret float %third
}
; ---- becomes ----
define float @llpc.main() {
  %1 = call i32 asm sideeffect "mov.u32 $0, %dynamic_smem_size;", "=r"()
  %2 = or i32 %1, 1077936128
  %3 = bitcast i32 %2 to float
  %third = call float @llvm.nvvm.rcp.approx.ftz.f(float %3)
  ret float %third
}
