; A sum of six components is six sums, of which one is used.
declare i32 @llpc.local.index.i32()
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main() {
  %index = call i32 @llpc.local.index.i32()
  %long = insertelement <6 x i32> zeroinitializer, i32 %index, i32 5
  %sum = add <6 x i32> %long, <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6>
  %last = extractelement <6 x i32> %sum, i32 5
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %last)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %index = call i32 @llpc.local.index.i32()
  %sum.i5 = add i32 %index, 6
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %sum.i5)
  ret void
}
