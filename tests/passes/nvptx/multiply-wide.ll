; Only the product of two narrow numbers whose halves are both used is one instruction.
define i64 @llpc.main(i32 %x, i64 %y) {
  %narrow = zext i32 %x to i64
  %upper = lshr i64 %y, 32
  %mixed = xor i64 %upper, %narrow
  %both = mul i64 %mixed, 3528531795
  %high = lshr i64 %both, 32
  %wide = mul i64 %both, %high
  %top = lshr i64 %wide, 32
  %sum = add i64 %wide, %top
  ret i64 %sum
}
; ---- becomes ----
define i64 @llpc.main(i32 %x, i64 %y) {
  %narrow = zext i32 %x to i64
  %upper = lshr i64 %y, 32
  %mixed = xor i64 %upper, %narrow
  %1 = trunc i64 %mixed to i32
  %2 = call i64 asm sideeffect "mul.wide.u32 $0, $1, $2;", "=l,r,r"(i32 %1, i32 -766435501)
  %high = lshr i64 %2, 32
  %wide = mul i64 %2, %high
  %top = lshr i64 %wide, 32
  %sum = add i64 %wide, %top
  ret i64 %sum
}
