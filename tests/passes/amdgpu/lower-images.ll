; The number of levels is a field of the descriptor.
declare i32 @llpc.image.query.i32(i32, ...)
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main() {
  %levels = call i32 (i32, ...) @llpc.image.query.i32(i32 0, i32 0, i32 5, i32 1, i32 0, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 0, i32 4, i32 %levels)
  ret void
}
; ---- becomes ----
@data = internal unnamed_addr addrspace(1) constant [16 x i8] zeroinitializer, align 16
define void @llpc.main() {
  br label %1
1:
  %2 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 28)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 0, i32 4, i32 %2)
  ret void
}
