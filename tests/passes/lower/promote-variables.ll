; A variable that one arm writes becomes a phi, which starts as zero.
target datalayout = "p3:32:32-p5:32:32-A5"
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main(i1 %sets) {
  %variable = alloca i32, addrspace(5)
  br i1 %sets, label %set, label %join
set:
  store i32 5, ptr addrspace(5) %variable
  br label %join
join:
  %value = load i32, ptr addrspace(5) %variable
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %value)
  ret void
}
; ---- becomes ----
define void @llpc.main(i1 %sets) {
  br i1 %sets, label %set, label %join
set:
  br label %join
join:
  %1 = phi i32 [ 5, %set ], [ 0, %0 ]
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %1)
  ret void
}
