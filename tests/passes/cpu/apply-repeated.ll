; The first word of the push constants is known and the second is not. The grid is 8 by 1 by 1.
; after: survey-writes
declare i32 @llpc.push.load.i32(i32)
declare i32 @llpc.workgroup.id.i32(i32)
declare i32 @llpc.num.workgroups.i32(i32)
declare void @use(i32, i32, i32, i32, i32)
define void @llpc.main() {
  %known = call i32 @llpc.push.load.i32(i32 0)
  %varying = call i32 @llpc.push.load.i32(i32 4)
  %x = call i32 @llpc.workgroup.id.i32(i32 0)
  %y = call i32 @llpc.workgroup.id.i32(i32 1)
  %width = call i32 @llpc.num.workgroups.i32(i32 0)
  call void @use(i32 %known, i32 %varying, i32 %x, i32 %y, i32 %width)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %varying = call i32 @llpc.push.load.i32(i32 4)
  %x = call i32 @llpc.workgroup.id.i32(i32 0), !range !0
  call void @use(i32 7, i32 %varying, i32 %x, i32 0, i32 8)
  ret void
}
!0 = !{i32 0, i32 8}
