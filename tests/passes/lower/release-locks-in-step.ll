; The way to the release becomes part of the loop.
declare i32 @llpc.buffer.compare.exchange.i32(i32, i32, i32, i32, i32, i32)
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main() {
  br label %spin
spin:
  %old = call i32 @llpc.buffer.compare.exchange.i32(i32 0, i32 0, i32 0, i32 4, i32 0, i32 1)
  %taken = icmp eq i32 %old, 0
  br i1 %taken, label %owner, label %spin
owner:
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 4, i32 4, i32 7)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 0)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 8, i32 4, i32 8)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  br label %spin
spin:
  %old = call i32 @llpc.buffer.compare.exchange.i32(i32 0, i32 0, i32 0, i32 4, i32 0, i32 1)
  %taken = icmp eq i32 %old, 0
  br i1 %taken, label %4, label %1
1:
  br label %2
2:
  %3 = call i1 @llpc.opaque.i1(i1 true)
  br label %spin
4:
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 4, i32 4, i32 7)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 0)
  %5 = call i1 @llpc.opaque.i1(i1 true)
  br i1 %5, label %owner, label %2
owner:
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 8, i32 4, i32 8)
  ret void
}
