; A load becomes a call for each channel, whose operands are scalars.
declare <4 x float> @llpc.image.read.v4f32(i32, ...)
declare void @llpc.buffer.store.v4f32(i32, i32, i32, i32, <4 x float>)
define void @llpc.main() {
  %texel = call <4 x float> (i32, ...) @llpc.image.read.v4f32(i32 0, i32 0, i32 0, i32 1, i32 0, i1 false, i1 false, <2 x i32> <i32 3, i32 5>, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false)
  call void @llpc.buffer.store.v4f32(i32 1, i32 0, i32 0, i32 16, <4 x float> %texel)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %1 = call float (...) @llpc.cpu.image.f32(i32 0, i32 0, i32 0, i32 0, i32 1, i32 0, i1 false, i1 false, i32 3, i32 5, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false)
  %2 = call float (...) @llpc.cpu.image.f32(i32 1, i32 0, i32 0, i32 0, i32 1, i32 0, i1 false, i1 false, i32 3, i32 5, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false)
  %3 = call float (...) @llpc.cpu.image.f32(i32 2, i32 0, i32 0, i32 0, i32 1, i32 0, i1 false, i1 false, i32 3, i32 5, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false)
  %4 = call float (...) @llpc.cpu.image.f32(i32 3, i32 0, i32 0, i32 0, i32 1, i32 0, i1 false, i1 false, i32 3, i32 5, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false)
  %5 = insertelement <4 x float> poison, float %1, i32 0
  %6 = insertelement <4 x float> %5, float %2, i32 1
  %7 = insertelement <4 x float> %6, float %3, i32 2
  %8 = insertelement <4 x float> %7, float %4, i32 3
  call void @llpc.buffer.store.v4f32(i32 1, i32 0, i32 0, i32 16, <4 x float> %8)
  ret void
}
