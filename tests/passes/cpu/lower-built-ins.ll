; Workgroups of two run side by side.
; reflection: {"workgroup_size":[2,1,1]}
declare i32 @llpc.workgroup.id.i32(i32)
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.local.id.i32(i32)
define void @llpc.main() {
  %x = call i32 @llpc.local.id.i32(i32 0)
  %group = call i32 @llpc.workgroup.id.i32(i32 0)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %group, i32 4, i32 %x)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %1 = call i32 @llpc.local.index.i32(), !range !0
  %2 = urem i32 %1, 2
  %3 = udiv i32 %2, 1
  %4 = call i32 @llpc.workgroup.id.i32(i32 0)
  %5 = call i32 @llpc.local.index.i32(), !range !0
  %6 = udiv i32 %5, 2
  %7 = add i32 %4, %6
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %7, i32 4, i32 %3)
  ret void
}
!0 = !{i32 0, i32 8}
