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
  %4 = icmp eq i32 %3, 1
  br i1 %4, label %5, label %6
5:
  br label %7
6:
  call void @llvm.nvvm.griddepcontrol.launch.dependents()
  br label %7
7:
  br label %8
8:
  %9 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !range !1
  %10 = load ptr addrspace(1), ptr %0, align 8, !invariant.load !0, !align !2
  %11 = sext i32 %9 to i64
  %12 = getelementptr i8, ptr addrspace(1) %10, i64 %11
  %13 = getelementptr i8, ptr %0, i32 8
  %14 = load i32, ptr %13, align 4, !invariant.load !0
  %15 = call i32 @llvm.uadd.sat.i32(i32 %9, i32 4)
  %16 = icmp ule i32 %15, %14
  br i1 %16, label %17, label %25
17:
  %18 = getelementptr i8, ptr %0, i32 28
  %19 = load i32, ptr %18, align 4, !invariant.load !0
  %20 = icmp eq i32 %19, 2
  br i1 %20, label %21, label %22
21:
  fence syncscope("device") acquire
  br label %23
22:
  call void @llvm.nvvm.griddepcontrol.wait()
  br label %23
23:
  call void @llvm.nvvm.griddepcontrol.launch.dependents()
  br label %24
24:
  store i32 1, ptr addrspace(1) %12, align 4
  br label %26
25:
  br label %26
26:
  br label %27
27:
  %28 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %29 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %30 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %31 = or i32 %28, %29
  %32 = or i32 %31, %30
  %33 = icmp eq i32 %32, 0
  br i1 %33, label %34, label %35
34:
  call void @llvm.nvvm.griddepcontrol.wait()
  br label %36
35:
  br label %36
36:
  br label %37
37:
  ret void
}
!0 = !{}
!1 = !{i32 0, i32 64}
!2 = !{i64 16}
