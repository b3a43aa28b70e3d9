; A power of two is a polynomial.
declare float @llpc.exp2.f32(float)
declare void @llpc.buffer.store.f32(i32, i32, i32, i32, float)
define void @llpc.main(float %x) {
  %power = call float @llpc.exp2.f32(float %x)
  call void @llpc.buffer.store.f32(i32 0, i32 0, i32 0, i32 4, float %power)
  ret void
}
; ---- becomes ----
define void @llpc.main(float %x) {
  %1 = fcmp ogt float %x, 1.280000e+02
  %2 = select i1 %1, float 1.280000e+02, float %x
  %3 = fadd float %2, 0x4168000000000000
  %4 = fsub float %3, 0x4168000000000000
  %5 = fsub float %2, %4
  %6 = fmul float %5, %5
  %7 = call float @llvm.fma.f32(float 0x3F2414ED20000000, float %5, float 0x3F55F03DA0000000)
  %8 = call float @llvm.fma.f32(float 0x3F83B2E0C0000000, float %5, float 0x3FAC6AF880000000)
  %9 = call float @llvm.fma.f32(float %7, float %6, float %8)
  %10 = call float @llvm.fma.f32(float 0x3FCEBFBDC0000000, float %5, float 0x3FE62E4300000000)
  %11 = call float @llvm.fma.f32(float %9, float %6, float %10)
  %12 = call float @llvm.fma.f32(float %11, float %5, float 1.000000e+00)
  %13 = bitcast float %3 to i32
  %14 = bitcast float %12 to i32
  %15 = shl i32 %13, 23
  %16 = add i32 %14, %15
  %17 = bitcast i32 %16 to float
  %18 = fcmp olt float %2, -1.260000e+02
  %19 = select i1 %18, float 0.000000e+00, float %17
  call void @llpc.buffer.store.f32(i32 0, i32 0, i32 0, i32 4, float %19)
  ret void
}
