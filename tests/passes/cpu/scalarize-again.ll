; A choice of pointers becomes one of offsets.
define i32 @llpc.main(i1 %c, i32 %one, i32 %other) {
  %first = inttoptr i32 %one to ptr addrspace(3)
  %second = inttoptr i32 %other to ptr addrspace(3)
  %either = select i1 %c, ptr addrspace(3) %first, ptr addrspace(3) %second
  %word = load i32, ptr addrspace(3) %either
  ret i32 %word
}
; ---- becomes ----
define i32 @llpc.main(i1 %c, i32 %one, i32 %other) {
  %1 = select i1 %c, i32 %one, i32 %other
  %2 = inttoptr i32 %1 to ptr addrspace(3)
  %3 = load i32, ptr addrspace(3) %2, align 1
  ret i32 %3
}
