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
  %2 = getelementptr i8, ptr %0, i32 28
  %3 = load i32, ptr %2, align 4, !invariant.load !0
  %4 = and i32 %3, 4
  %5 = icmp ne i32 %4, 0
  br i1 %5, label %6, label %7
6:
  call void @llvm.nvvm.griddepcontrol.launch.dependents()
  br label %8
7:
  br label %8
8:
  br label %9
9:
  %10 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !range !1
  %11 = load ptr addrspace(1), ptr %0, align 8, !invariant.load !0, !align !2
  %12 = sext i32 %10 to i64
  %13 = getelementptr i8, ptr addrspace(1) %11, i64 %12
  %14 = getelementptr i8, ptr %0, i32 8
  %15 = load i32, ptr %14, align 4, !invariant.load !0
  %16 = call i32 @llvm.usub.sat.i32(i32 %15, i32 3)
  %17 = icmp ult i32 %10, %16
  %18 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %19 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %20 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %21 = or i32 %18, %19
  %22 = or i32 %21, %20
  %23 = icmp eq i32 %22, 0
  br i1 %23, label %24, label %25
24:
  call void @llvm.nvvm.griddepcontrol.wait()
  br label %26
25:
  br label %26
26:
  br label %27
27:
  br i1 %17, label %28, label %44
28:
  %29 = getelementptr i8, ptr %0, i32 28
  %30 = load i32, ptr %29, align 4, !invariant.load !0
  %31 = and i32 %30, 1
  %32 = icmp ne i32 %31, 0
  br i1 %32, label %33, label %34
33:
  br label %35
34:
  call void @llvm.nvvm.griddepcontrol.wait()
  br label %35
35:
  %36 = getelementptr i8, ptr %0, i32 28
  %37 = load i32, ptr %36, align 4, !invariant.load !0
  %38 = and i32 %37, 2
  %39 = icmp ne i32 %38, 0
  br i1 %39, label %40, label %41
40:
  call void @llvm.nvvm.griddepcontrol.launch.dependents()
  br label %42
41:
  br label %42
42:
  br label %43
43:
  store i32 1, ptr addrspace(1) %13, align 4
  br label %45
44:
  br label %45
45:
  br label %46
46:
  ret void
}
!0 = !{}
!1 = !{i32 0, i32 64}
!2 = !{i64 16}
