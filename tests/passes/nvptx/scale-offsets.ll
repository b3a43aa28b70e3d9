; An offset counts elements.
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main(i32 %i) {
  %bytes = mul i32 %i, 12
  %offset = add i32 %bytes, 8
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %offset, i32 4, i32 1)
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %i) {
  %bytes = mul i32 %i, 12
  %offset = add i32 %bytes, 8
  %1 = mul i32 %i, 3
  %2 = add i32 %1, 2
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %2, i32 4, i32 1)
  ret void
}
