; What was never written is zero.
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main() {
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 undef)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 0)
  ret void
}
