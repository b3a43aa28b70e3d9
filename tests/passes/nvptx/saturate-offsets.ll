; Neither index can wrap the offset.
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.buffer.offset.i32(i32, i32, i32, i32)
define void @llpc.main(i32 %i, i32 %j) {
  %row = call i32 @llpc.buffer.offset.i32(i32 0, i32 %i, i32 64, i32 16)
  %cell = call i32 @llpc.buffer.offset.i32(i32 %row, i32 %j, i32 4, i32 16)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %cell, i32 4, i32 1)
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %i, i32 %j) {
  %1 = call i32 @llvm.umin.i32(i32 %i, i32 67108859)
  %2 = mul i32 %1, 64
  %3 = call i32 @llvm.umin.i32(i32 %j, i32 1073741756)
  %4 = mul i32 %3, 4
  %5 = call i32 @llvm.uadd.sat.i32(i32 %2, i32 %4)
  %6 = call i32 @llvm.umin.i32(i32 %5, i32 -272)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %6, i32 4, i32 1)
  ret void
}
