; An access in another block gets its own pointer.
define void @llpc.main(i64 %address) {
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  br label %later
later:
  store i32 1, ptr addrspace(1) %pointer
  ret void
}
; ---- becomes ----
define void @llpc.main(i64 %address) {
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  br label %later
later:
  %1 = inttoptr i64 %address to ptr addrspace(1)
  store i32 1, ptr addrspace(1) %1, align 4
  ret void
}
