; Workgroup memory is aligned for the widest access.
@tile = internal addrspace(3) global [20 x i8] poison, align 4
define void @llpc.main() {
  store i32 1, ptr addrspace(3) @tile
  ret void
}
; ---- becomes ----
@tile = internal addrspace(3) global [20 x i8] poison, align 16
define void @llpc.main() {
  store i32 1, ptr addrspace(3) @tile, align 4
  ret void
}
