; An inlined callee uses the variable itself.
target datalayout = "p3:32:32-p5:32:32-A5"
@spirv.private = internal addrspace(1) global ptr addrspace(5) poison
define void @llpc.main() {
  %variable = alloca i32, addrspace(5)
  store ptr addrspace(5) %variable, ptr addrspace(1) @spirv.private
  %found = load ptr addrspace(5), ptr addrspace(1) @spirv.private
  store i32 1, ptr addrspace(5) %found
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %variable = alloca i32, align 4, addrspace(5)
  store i32 1, ptr addrspace(5) %variable, align 4
  ret void
}
