; Two components whose positions differ only outside a field read one word.
define i32 @llpc.main(ptr addrspace(1) %block, i32 %lane) {
  %own = and i32 %lane, 6
  %low = or i32 %own, 8
  %high = or i32 %own, 25
  %first = and i32 %low, 14
  %second = and i32 %high, 14
  %to.first = getelementptr i8, ptr addrspace(1) %block, i32 %first
  %to.second = getelementptr i8, ptr addrspace(1) %block, i32 %second
  %x = load i32, ptr addrspace(1) %to.first
  %y = load i32, ptr addrspace(1) %to.second
  %x.shifted = shl i32 %x, %low
  %y.shifted = shl i32 %y, %high
  %sum = add i32 %x.shifted, %y.shifted
  ret i32 %sum
}
; ---- becomes ----
define i32 @llpc.main(ptr addrspace(1) %block, i32 %lane) {
  %own = and i32 %lane, 6
  %low = or disjoint i32 %own, 8
  %high = or disjoint i32 %own, 25
  %1 = zext nneg i32 %low to i64
  %to.first = getelementptr i8, ptr addrspace(1) %block, i64 %1
  %x = load i32, ptr addrspace(1) %to.first, align 4
  %x.shifted = shl i32 %x, %low
  %y.shifted = shl i32 %x, %high
  %sum = add i32 %x.shifted, %y.shifted
  ret i32 %sum
}
