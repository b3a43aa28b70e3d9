; Two instances share a load, and each makes its own store.
; reflection: {"workgroup_size":[64,1,1]}
target datalayout = "p3:32:32-p5:32:32-A5"
declare i32 @llpc.buffer.load.i32(i32, i32, i32, i32) nounwind willreturn memory(inaccessiblemem: read)
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.local.id.i32(i32)
define void @llpc.main() {
  %x = call i32 @llpc.local.id.i32(i32 0)
  %offset = shl i32 %x, 2
  %common = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 0, i32 4)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 %offset, i32 4, i32 %common)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %x = call i32 @llpc.local.id.i32(i32 0)
  %offset = shl i32 %x, 2
  %common = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 0, i32 4)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 %offset, i32 4, i32 %common)
  ret void
}
define void @llpc.main_32x1x1x1() #1 {
  %1 = call i32 @llpc.local.id.i32(i32 0), !range !0
  %2 = add i32 %1, 0
  %3 = call i32 @llpc.local.id.i32(i32 0), !range !0
  %4 = add i32 %3, 32
  %5 = shl i32 %2, 2
  %6 = shl i32 %4, 2
  %7 = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 0, i32 4)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 %5, i32 4, i32 %7)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 %6, i32 4, i32 %7)
  ret void
}
!0 = !{i32 0, i32 32}
