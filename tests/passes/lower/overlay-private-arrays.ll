; The first two arrays take turns. The third outlives both.
target datalayout = "p3:32:32-p5:32:32-A5"
define void @llpc.main() {
  %first = alloca [1024 x i32], addrspace(5)
  %second = alloca [1024 x i32], addrspace(5)
  %third = alloca [1024 x i32], addrspace(5)
  store i32 0, ptr addrspace(5) %third
  store i32 1, ptr addrspace(5) %first
  store i32 2, ptr addrspace(5) %second
  store i32 3, ptr addrspace(5) %third
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %first = alloca [1024 x i32], align 4, addrspace(5)
  %third = alloca [1024 x i32], align 4, addrspace(5)
  store i32 0, ptr addrspace(5) %third, align 4
  store i32 1, ptr addrspace(5) %first, align 4
  store i32 2, ptr addrspace(5) %first, align 4
  store i32 3, ptr addrspace(5) %third, align 4
  ret void
}
