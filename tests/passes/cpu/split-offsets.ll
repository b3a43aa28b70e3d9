; The constant leaves the index, which is noted for the range test.
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.buffer.offset.i32(i32, i32, i32, i32)
define void @llpc.main(i32 %i) {
  %next = add i32 %i, 3
  %offset = call i32 @llpc.buffer.offset.i32(i32 0, i32 %next, i32 4, i32 0)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %offset, i32 4, i32 1)
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %i) {
  %next = add i32 %i, 3
  %offset = call i32 @llpc.buffer.offset.i32(i32 0, i32 %next, i32 4, i32 0)
  %1 = mul i32 %i, 4
  %2 = call i32 (i32, i32, i32, ...) @llpc.cpu.indices(i32 %1, i32 12, i32 0, i32 %i, i32 4)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %2, i32 4, i32 1)
  ret void
}
