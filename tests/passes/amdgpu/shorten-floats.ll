; Zeros fold unless contraction is forbidden. A division that must be exact takes a second step.
define void @llpc.main(ptr addrspace(1) %out, float %x, float %y) {
  %nothing = fmul contract float %x, 0.0
  %sum = fadd contract float %y, %nothing
  %precise = fadd float %sum, 0.0
  %rough = fdiv arcp afn float %precise, %x
  %exact = fdiv float %rough, %y
  store float %exact, ptr addrspace(1) %out
  ret void
}
; ---- becomes ----
define void @llpc.main(ptr addrspace(1) %out, float %x, float %y) {
  %precise = fadd float %y, 0.000000e+00
  %1 = call float @llvm.amdgcn.rcp.f32(float %x)
  %2 = fmul float %precise, %1
  %3 = call float @llvm.amdgcn.rcp.f32(float %y)
  %4 = fmul float %2, %3
  %5 = fneg float %4
  %6 = call float @llvm.fma.f32(float %5, float %y, float %2)
  %7 = call float @llvm.fma.f32(float %6, float %3, float %4)
  %8 = call float @llvm.amdgcn.div.fixup.f32(float %7, float %y, float %2)
  store float %8, ptr addrspace(1) %out, align 4
  ret void
}
