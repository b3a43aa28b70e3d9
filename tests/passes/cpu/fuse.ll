; Only the product that may contract is fused.
declare void @llpc.buffer.store.f32(i32, i32, i32, i32, float)
define void @llpc.main(float %x) {
  %loose = fmul contract float %x, %x
  %exact = fmul float %x, %x
  %sum = fadd contract float %loose, %exact
  call void @llpc.buffer.store.f32(i32 0, i32 0, i32 0, i32 4, float %sum)
  ret void
}
; ---- becomes ----
define void @llpc.main(float %x) {
  %loose = fmul contract float %x, %x
  %exact = fmul float %x, %x
  %1 = call float @llvm.fma.f32(float %x, float %x, float %exact)
  call void @llpc.buffer.store.f32(i32 0, i32 0, i32 0, i32 4, float %1)
  ret void
}
