; An index stays below the number of descriptors bound.
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main(i32 %element) {
  call void @llpc.buffer.store.i32(i32 0, i32 %element, i32 0, i32 4, i32 1)
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %element) {
  %1 = call i32 @llpc.descriptor.count.i32(i32 0)
  %2 = sub i32 %1, 1
  %3 = call i32 @llvm.umin.i32(i32 %element, i32 %2)
  call void @llpc.buffer.store.i32(i32 0, i32 %3, i32 0, i32 4, i32 1)
  ret void
}
