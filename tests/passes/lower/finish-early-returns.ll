; The arms meet after the store and before the barrier.
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.local.index.i32()
declare void @llpc.barrier() convergent
define void @llpc.main() {
  %l = call i32 @llpc.local.index.i32()
  %past = icmp ugt i32 %l, 40
  br i1 %past, label %pad, label %work
pad:
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %l, i32 4, i32 0)
  ret void
work:
  call void @llpc.barrier()
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %l = call i32 @llpc.local.index.i32()
  %past = icmp ugt i32 %l, 40
  br i1 %past, label %pad, label %1
1:
  br label %2
2:
  %3 = phi i1 [ true, %1 ], [ false, %5 ]
  %4 = call i1 @llpc.opaque.i1(i1 true)
  br i1 %3, label %work, label %6
pad:
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %l, i32 4, i32 0)
  br label %5
5:
  br label %2
6:
  ret void
work:
  call void @llpc.barrier()
  ret void
}
