; The texture gives the channels in the order of memory, which is BGRA here.
declare <4 x float> @llpc.image.read.v4f32(i32, ...)
define <4 x float> @llpc.main(<2 x float> %at) {
  %texel = call <4 x float> (i32, ...) @llpc.image.read.v4f32(i32 0, i32 0, i32 3, i32 1, i32 0, i32 0, i32 0, <2 x float> %at, float 0.0, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false)
  ret <4 x float> %texel
}
; ---- becomes ----
define <4 x float> @llpc.main(<2 x float> %at) {
  %1 = extractelement <2 x float> %at, i32 0
  %2 = extractelement <2 x float> %at, i32 1
  %3 = call i64 @llpc.texture.i64(i32 0)
  %4 = call { float, float, float, float } @llvm.nvvm.tex.unified.2d.level.v4f32.f32(i64 %3, float %1, float %2, float 0.000000e+00)
  %5 = extractvalue { float, float, float, float } %4, 0
  %6 = extractvalue { float, float, float, float } %4, 1
  %7 = extractvalue { float, float, float, float } %4, 2
  %8 = extractvalue { float, float, float, float } %4, 3
  %9 = insertelement <4 x float> poison, float %7, i32 0
  %10 = insertelement <4 x float> %9, float %6, i32 1
  %11 = insertelement <4 x float> %10, float %5, i32 2
  %12 = insertelement <4 x float> %11, float %8, i32 3
  ret <4 x float> %12
}
