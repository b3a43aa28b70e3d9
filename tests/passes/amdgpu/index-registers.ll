; An index with a stride of 8 chooses between the second members of two pairs.
target datalayout = "p3:32:32-p5:32:32-A5"
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main(i32 %index, <4 x i32> %pairs) {
  %array = alloca [4 x i32], addrspace(5)
  store <4 x i32> %pairs, ptr addrspace(5) %array
  %skipped = mul i32 %index, 8
  %bytes = add i32 %skipped, 4
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %bytes
  %value = load i32, ptr addrspace(5) %element
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %value)
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %index, <4 x i32> %pairs) {
  %array = alloca [4 x i32], align 4, addrspace(5)
  %1 = extractelement <4 x i32> %pairs, i32 0
  %2 = extractelement <4 x i32> %pairs, i32 1
  %3 = extractelement <4 x i32> %pairs, i32 2
  %4 = extractelement <4 x i32> %pairs, i32 3
  %skipped = mul i32 %index, 8
  %bytes = add i32 %skipped, 4
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %bytes
  %5 = icmp eq i32 %index, 1
  %6 = select i1 %5, i32 %4, i32 %2
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %6)
  ret void
}
