; A division becomes a reciprocal, a product is fused, and no flag is left.
declare float @llpc.exp2.f32(float)
define float @llpc.main(float %x, float %y) {
  %quotient = fdiv afn arcp contract float %x, %y
  %sum = fadd contract float %quotient, %x
  %power = call float @llpc.exp2.f32(float %sum)
  %scaled = fmul contract float %power, %y
  ret float %scaled
}
; ---- becomes ----
define float @llpc.main(float %x, float %y) {
  %1 = call float @llvm.nvvm.rcp.approx.ftz.f(float %y)
  %2 = call float @llvm.fma.f32(float %x, float %1, float %x)
  %3 = call float @llvm.nvvm.ex2.approx.ftz.f32(float %2)
  %4 = fmul float %3, %y
  ret float %4
}
