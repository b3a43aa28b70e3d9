; The address is worked out before the wait, and the store comes after it.
; after: lower-calls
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
  br i1 %9, label %10, label %26
10:
  %11 = getelementptr i8, ptr %0, i32 28
  %12 = load i32, ptr %11, align 4, !invariant.load !1
  %13 = and i32 %12, 1
  %14 = icmp ne i32 %13, 0
  br i1 %14, label %15, label %16
15:
  br label %17
16:
  call void @llvm.nvvm.griddepcontrol.wait()
  br label %17
17:
  %18 = getelementptr i8, ptr %0, i32 28
  %19 = load i32, ptr %18, align 4, !invariant.load !1
  %20 = and i32 %19, 2
  %21 = icmp ne i32 %20, 0
  br i1 %21, label %22, label %23
22:
  call void @llvm.nvvm.griddepcontrol.launch.dependents()
  br label %24
23:
  br label %24
24:
  br label %25
25:
  store i32 1, ptr addrspace(1) %5, align 4
  br label %27
26:
  br label %27
27:
  br label %28
28:
  %29 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %30 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %31 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %32 = or i32 %29, %30
  %33 = or i32 %32, %31
  %34 = icmp eq i32 %33, 0
  br i1 %34, label %35, label %36
35:
  call void @llvm.nvvm.griddepcontrol.wait()
  br label %37
36:
  br label %37
37:
  br label %38
38:
  ret void
}
!0 = !{i32 0, i32 64}
!1 = !{}
!2 = !{i64 16}
