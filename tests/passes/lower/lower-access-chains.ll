; A variable pointer becomes a branch over its resources.
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main(i1 %first) {
  %resource = select i1 %first, i32 0, i32 1
  call void @llpc.buffer.store.i32(i32 %resource, i32 0, i32 0, i32 4, i32 9)
  ret void
}
; ---- becomes ----
define void @llpc.main(i1 %first) {
  %1 = select i1 %first, i32 0, i32 1
  switch i32 %1, label %2 [
    i32 0, label %3
  ]
2:
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 0, i32 4, i32 9)
  br label %4
3:
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 9)
  br label %4
4:
  br label %5
5:
  ret void
}
