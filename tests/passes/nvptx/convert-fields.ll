; A nibble less 8 and a signed byte each take one logical operation and one addition. An
; unsigned byte is scaled in that addition.
define float @llpc.main(i32 %word) {
  %shifted = lshr i32 %word, 4
  %nibble = and i32 %shifted, 15
  %centred = add i32 %nibble, -8
  %first = sitofp i32 %centred to float
  %top = lshr i32 %word, 24
  %byte = trunc i32 %top to i8
  %second = sitofp i8 %byte to float
  %sum = fadd float %first, %second
  %alpha = uitofp i32 %top to float
  %scaled = fmul float %alpha, 0x3F70101020000000
  %blend = fmul float %sum, %scaled
  ret float %blend
}
; ---- becomes ----
define float @llpc.main(i32 %word) {
  %1 = call float asm sideeffect "lop3.b32 $0, $1, $2, $3, 0x6a;", "=f,r,n,n"(i32 %word, i32 240, i32 1224736768)
  %2 = fadd float %1, -5.242960e+05
  %3 = lshr i32 %word, 16
  %4 = call float asm sideeffect "lop3.b32 $0, $1, $2, $3, 0x6a;", "=f,r,n,n"(i32 %3, i32 65280, i32 1191215104)
  %5 = fadd float %4, -3.289600e+04
  %sum = fadd float %2, %5
  %6 = call float asm sideeffect "prmt.b32 $0, $1, $2, $3;", "=f,r,n,n"(i32 %word, i32 1258291200, i32 29763)
  %7 = call float @llvm.fma.f32(float %6, float 0x3F70101020000000, float 0xC0E0101020000000)
  %blend = fmul float %sum, %7
  ret float %blend
}
