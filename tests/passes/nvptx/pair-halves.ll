; The high nibbles of two bytes, less 8 and scaled, are decoded in one register.
define <2 x half> @llpc.main(i16 %bytes, half %scale) {
  %shifted = lshr i16 %bytes, 4
  %low = and i16 %shifted, 15
  %high = lshr i16 %bytes, 12
  %low.centred = add i16 %low, -8
  %high.centred = add i16 %high, -8
  %x = sitofp i16 %low.centred to half
  %y = sitofp i16 %high.centred to half
  %x.scaled = fmul half %x, %scale
  %y.scaled = fmul half %y, %scale
  %first = insertelement <2 x half> poison, half %x.scaled, i32 0
  %pair = insertelement <2 x half> %first, half %y.scaled, i32 1
  ret <2 x half> %pair
}
; ---- becomes ----
define <2 x half> @llpc.main(i16 %bytes, half %scale) {
  %1 = zext i16 %bytes to i32
  %2 = call i32 @llvm.nvvm.prmt(i32 %1, i32 %1, i32 25872)
  %3 = call i32 asm sideeffect "lop3.b32 $0, $1, $2, $3, 0x6a;", "=r,r,n,n"(i32 %2, i32 15728880, i32 1409307648)
  %4 = bitcast i32 %3 to <2 x half>
  %5 = fadd <2 x half> %4, splat (half 0xHD480)
  %6 = insertelement <2 x half> poison, half %scale, i32 0
  %7 = insertelement <2 x half> %6, half %scale, i32 1
  %8 = fmul <2 x half> %5, %7
  ret <2 x half> %8
}
