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
define void @llpc.main_16x1x1x1_sharing() #1 {
  %1 = call i32 @llpc.local.id.i32(i32 0), !range !0
  %2 = add i32 %1, 0
  %3 = call i32 @llpc.local.id.i32(i32 0), !range !0
  %4 = add i32 %3, 16
  %5 = call i32 @llpc.local.id.i32(i32 0), !range !0
  %6 = add i32 %5, 32
  %7 = call i32 @llpc.local.id.i32(i32 0), !range !0
  %8 = add i32 %7, 48
  %9 = shl i32 %2, 2
  %10 = shl i32 %4, 2
  %11 = shl i32 %6, 2
  %12 = shl i32 %8, 2
  %13 = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 0, i32 4)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 %9, i32 4, i32 %13)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 %10, i32 4, i32 %13)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 %11, i32 4, i32 %13)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 %12, i32 4, i32 %13)
  ret void
}
!0 = !{i32 0, i32 16}
