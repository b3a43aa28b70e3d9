; A division by a variable becomes a product with a reciprocal.
define i32 @llpc.main(i32 %x, i32 %y) {
  %quotient = udiv i32 %x, %y
  ret i32 %quotient
}
; ---- becomes ----
define i32 @llpc.main(i32 %x, i32 %y) {
  %1 = uitofp i32 %y to float
  %2 = call float @llvm.nvvm.rcp.approx.ftz.f(float %1)
  %3 = fmul float %2, 0x41EFFFFF80000000
  %4 = fptoui float %3 to i32
  %5 = sub i32 0, %y
  %6 = mul i32 %5, %4
  %7 = call i32 @llvm.nvvm.mulhi.ui(i32 %4, i32 %6)
  %8 = add i32 %4, %7
  %9 = call i32 @llvm.nvvm.mulhi.ui(i32 %x, i32 %8)
  %10 = mul i32 %9, %y
  %11 = sub i32 %x, %10
  %12 = icmp uge i32 %11, %y
  %13 = zext i1 %12 to i32
  %14 = add i32 %9, %13
  %15 = sub i32 %11, %y
  %16 = call i32 @llvm.umin.i32(i32 %11, i32 %15)
  %17 = icmp uge i32 %16, %y
  %18 = zext i1 %17 to i32
  %19 = add i32 %14, %18
  %20 = sub i32 %16, %y
  %21 = call i32 @llvm.umin.i32(i32 %16, i32 %20)
  ret i32 %19
}
