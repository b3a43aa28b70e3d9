; A ballot before a break stays in its loop.
declare void @spirv.loop(i32)
declare void @spirv.join(i32)
declare i64 @llpc.ballot.i64(i1) convergent
define void @llpc.main(i1 %leaves) {
  br label %header
header:
  call void @spirv.loop(i32 7)
  br i1 %leaves, label %break, label %header
break:
  %b = call i64 @llpc.ballot.i64(i1 true)
  br label %merge
merge:
  call void @spirv.join(i32 7)
  ret void
}
; ---- becomes ----
define void @llpc.main(i1 %leaves) {
  br label %header
header:
  %1 = call i1 @llpc.opaque.i1(i1 true)
  br i1 %leaves, label %5, label %2
2:
  br label %3
3:
  %4 = call i1 @llpc.opaque.i1(i1 true)
  br label %header
5:
  %6 = call i64 @llpc.ballot.i64(i1 true)
  %7 = call i1 @llpc.opaque.i1(i1 true)
  br i1 %7, label %break, label %3
break:
  br label %merge
merge:
  ret void
}
