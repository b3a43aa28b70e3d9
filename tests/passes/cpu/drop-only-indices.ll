; An array of one element has only one index.
target datalayout = "p3:32:32-p5:32:32-A5"
define void @llpc.main(i32 %bytes) {
  %array = alloca [1 x i32], addrspace(5)
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %bytes
  store i32 1, ptr addrspace(5) %element
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %bytes) {
  %array = alloca [1 x i32], align 4, addrspace(5)
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %bytes
  store i32 1, ptr addrspace(5) %array, align 4
  ret void
}
