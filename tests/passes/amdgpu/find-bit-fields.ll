; What the reader makes of `bitfieldExtract` with a variable width.
define void @llpc.main(ptr addrspace(1) %out, i32 %base, i32 %offset, i32 %count) {
  %amount = and i32 %offset, 31
  %shifted = lshr i32 %base, %amount
  %is.partial = icmp ult i32 %count, 32
  %width = and i32 %count, 31
  %high = shl i32 -1, %width
  %low = xor i32 %high, -1
  %mask = select i1 %is.partial, i32 %low, i32 -1
  %field = and i32 %shifted, %mask
  store i32 %field, ptr addrspace(1) %out
  ret void
}
; ---- becomes ----
define void @llpc.main(ptr addrspace(1) %out, i32 %base, i32 %offset, i32 %count) {
  %amount = and i32 %offset, 31
  %shifted = lshr i32 %base, %amount
  %is.partial = icmp ult i32 %count, 32
  %width = and i32 %count, 31
  %high = shl i32 -1, %width
  %low = xor i32 %high, -1
  %mask = select i1 %is.partial, i32 %low, i32 -1
  %1 = icmp ult i32 %count, 32
  %2 = call i32 @llvm.amdgcn.ubfe.i32(i32 %base, i32 %offset, i32 %count)
  %3 = select i1 %1, i32 %2, i32 %shifted
  store i32 %3, ptr addrspace(1) %out, align 4
  ret void
}
