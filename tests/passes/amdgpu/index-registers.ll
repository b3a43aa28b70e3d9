; A short array becomes a vector.
target datalayout = "p3:32:32-p5:32:32-A5"
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main(i32 %bytes) {
  %array = alloca [4 x i32], addrspace(5)
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %bytes
  %value = load i32, ptr addrspace(5) %element
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %value)
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %bytes) {
  %1 = alloca <4 x i32>, align 4, addrspace(5)
  store <4 x i32> zeroinitializer, ptr addrspace(5) %1, align 4
  %array = alloca [4 x i32], align 4, addrspace(5)
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %bytes
  %2 = lshr i32 %bytes, 2
  %3 = load <4 x i32>, ptr addrspace(5) %1, align 4
  %4 = extractelement <4 x i32> %3, i32 %2
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %4)
  ret void
}
