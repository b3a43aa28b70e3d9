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
  br i1 %17, label %18, label %34
18:
  %19 = getelementptr i8, ptr %0, i32 28
  %20 = load i32, ptr %19, align 4, !invariant.load !0
  %21 = and i32 %20, 1
  %22 = icmp ne i32 %21, 0
  br i1 %22, label %23, label %24
23:
  br label %25
24:
  call void @llvm.nvvm.griddepcontrol.wait()
  br label %25
25:
  %26 = getelementptr i8, ptr %0, i32 28
  %27 = load i32, ptr %26, align 4, !invariant.load !0
  %28 = and i32 %27, 2
  %29 = icmp ne i32 %28, 0
  br i1 %29, label %30, label %31
30:
  call void @llvm.nvvm.griddepcontrol.launch.dependents()
  br label %32
31:
  br label %32
32:
  br label %33
33:
  store i32 1, ptr addrspace(1) %13, align 4
  br label %35
34:
  br label %35
35:
  br label %36
36:
  %37 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %38 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %39 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %40 = or i32 %37, %38
  %41 = or i32 %40, %39
  %42 = icmp eq i32 %41, 0
  br i1 %42, label %43, label %44
43:
  call void @llvm.nvvm.griddepcontrol.wait()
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
