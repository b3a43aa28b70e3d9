; One attribute is interpolated before a branch, and with other weights inside it.
define float @llpc.main(i32 %mask, float %i, float %j) {
entry:
  %attribute = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 %mask)
  %partial = call float @llvm.amdgcn.interp.inreg.p10(float %attribute, float %i, float %attribute)
  %value = call float @llvm.amdgcn.interp.inreg.p2(float %attribute, float %j, float %partial)
  %is.large = fcmp ogt float %i, 0.5
  br i1 %is.large, label %inside, label %other
inside:
  %again = call float @llvm.amdgcn.interp.inreg.p10(float %attribute, float %j, float %attribute)
  %moved = call float @llvm.amdgcn.interp.inreg.p2(float %attribute, float %i, float %again)
  ret float %moved
other:
  ret float %value
}
; ---- becomes ----
define float @llpc.main(i32 %mask, float %i, float %j) {
entry:
  %attribute = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 %mask)
  %partial = call float @llvm.amdgcn.interp.inreg.p10(float %attribute, float %i, float %attribute)
  %value = call float @llvm.amdgcn.interp.inreg.p2(float %attribute, float %j, float %partial)
  call void asm sideeffect "", "v"(float %value)
  %is.large = fcmp ogt float %i, 5.000000e-01
  br i1 %is.large, label %inside, label %other
inside:
  %0 = call i32 asm sideeffect "", "=s,0"(i32 %mask)
  %1 = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 %0)
  %again = call float @llvm.amdgcn.interp.inreg.p10(float %1, float %j, float %1)
  %moved = call float @llvm.amdgcn.interp.inreg.p2(float %1, float %i, float %again)
  ret float %moved
other:
  ret float %value
}
