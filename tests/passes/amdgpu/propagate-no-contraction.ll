; A sum of an exact product may no longer fuse.
declare void @llpc.buffer.store.f32(i32, i32, i32, i32, float)
define void @llpc.main(float %x) {
  %exact = fmul float %x, %x
  %sum = fadd contract float %exact, %x
  call void @llpc.buffer.store.f32(i32 0, i32 0, i32 0, i32 4, float %sum)
  ret void
}
; ---- becomes ----
define void @llpc.main(float %x) {
  %exact = fmul float %x, %x
  %1 = fadd float %exact, %x
  call void @llpc.buffer.store.f32(i32 0, i32 0, i32 0, i32 4, float %1)
  ret void
}
