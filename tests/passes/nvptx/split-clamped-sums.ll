; The row after an even one is the next instance's own.
declare i32 @llvm.smin.i32(i32, i32)
define i32 @llpc.main(i32 %pair, i32 %top, i32 %last) {
  %even = shl i32 %pair, 1
  %odd = or disjoint i32 %even, 1
  %first = add i32 %top, %even
  %second = add i32 %top, %odd
  %below = add i32 %first, 1
  %one = call i32 @llvm.smin.i32(i32 %below, i32 %last)
  %other = call i32 @llvm.smin.i32(i32 %second, i32 %last)
  %product = mul i32 %one, %other
  ret i32 %product
}
; ---- becomes ----
define i32 @llpc.main(i32 %pair, i32 %top, i32 %last) {
  %even = shl i32 %pair, 1
  %first = add i32 %top, %even
  %1 = add i32 %first, 1
  %one = call i32 @llvm.smin.i32(i32 %1, i32 %last)
  %product = mul i32 %one, %one
  ret i32 %product
}
