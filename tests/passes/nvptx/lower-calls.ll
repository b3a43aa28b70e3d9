; A checked store through the kernel's parameter.
; reflection: {"workgroup_size":[64,1,1],"resources":[{"name":"data","set":0,"binding":0,"kind":"StorageBuffer","count":1,"block":null,"qualifiers":{}}]}
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.local.id.i32(i32)
define void @llpc.main() {
  %x = call i32 @llpc.local.id.i32(i32 0)
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %x, i32 4, i32 1)
  ret void
}
; ---- becomes ----
define ptx_kernel void @main_64x1x1x1(ptr byval([32 x i8]) align 16 %0) #0 {
  %2 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !range !0
  %3 = load ptr addrspace(1), ptr %0, align 8, !invariant.load !1, !align !2
  %4 = sext i32 %2 to i64
  %5 = getelementptr i8, ptr addrspace(1) %3, i64 %4
  %6 = getelementptr i8, ptr %0, i32 8
  %7 = load i32, ptr %6, align 4, !invariant.load !1
  %8 = call i32 @llvm.usub.sat.i32(i32 %7, i32 3)
  %9 = icmp ult i32 %2, %8
  br i1 %9, label %10, label %11
10:
  store i32 1, ptr addrspace(1) %5, align 4
  br label %12
11:
  br label %12
12:
  br label %13
13:
  ret void
}
!0 = !{i32 0, i32 64}
!1 = !{}
!2 = !{i64 16}
