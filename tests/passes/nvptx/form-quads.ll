; Each four lanes have two columns of two rows.
; reflection: {"workgroup_size":[8,8,1]}
declare i32 @llpc.local.id.i32(i32)
define i32 @llpc.main() {
  %x = call i32 @llpc.local.id.i32(i32 0)
  %y = call i32 @llpc.local.id.i32(i32 1)
  %difference = sub i32 %x, %y
  ret i32 %difference
}
; ---- becomes ----
define i32 @llpc.main() {
  %1 = call i32 @llpc.local.id.i32(i32 0), !range !0
  %2 = call i32 @llpc.local.id.i32(i32 1), !range !0
  %3 = and i32 %2, 1
  %4 = mul i32 %3, 8
  %5 = add i32 %1, %4
  %6 = lshr i32 %5, 2
  %7 = shl i32 %6, 1
  %8 = and i32 %5, 1
  %9 = or i32 %7, %8
  %10 = and i32 %2, -2
  %11 = lshr i32 %5, 1
  %12 = and i32 %11, 1
  %13 = or i32 %10, %12
  %difference = sub i32 %9, %13
  ret i32 %difference
}
!0 = !{i32 0, i32 8}
