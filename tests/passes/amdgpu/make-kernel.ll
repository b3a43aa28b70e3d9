; after: retarget lower-calls
; reflection: {"workgroup_size":[8,4,1]}
@tile = internal addrspace(3) global i32 undef
declare i32 @llpc.local.id(i32)
declare i32 @llpc.num.workgroups(i32)
define void @llpc.main() {
  %row = call i32 @llpc.local.id(i32 1)
  %count = call i32 @llpc.num.workgroups(i32 2)
  %sum = add i32 %row, %count
  store i32 %sum, ptr addrspace(3) @tile
  ret void
}
; ---- becomes ----
@tile = internal addrspace(3) global i32 undef
define amdgpu_kernel void @main_8x4x1x1(ptr addrspace(4) byref([16 x i8]) align 16 %0) #0 {
  %2 = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %3 = ptrtoint ptr addrspace(4) %2 to i64
  %4 = bitcast i64 %3 to <2 x i32>
  %5 = extractelement <2 x i32> %4, i32 0
  %6 = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %7 = ptrtoint ptr addrspace(4) %6 to i64
  %8 = bitcast i64 %7 to <2 x i32>
  %9 = extractelement <2 x i32> %8, i32 1
  %10 = call i32 @llvm.amdgcn.workitem.id.y(), !range !1
  %11 = insertelement <2 x i32> poison, i32 %5, i32 0
  %12 = insertelement <2 x i32> %11, i32 %9, i32 1
  %13 = bitcast <2 x i32> %12 to i64
  %14 = inttoptr i64 %13 to ptr addrspace(4)
  %15 = getelementptr i8, ptr addrspace(4) %14, i32 8
  %16 = load i32, ptr addrspace(4) %15, align 4, !invariant.load !2
  %sum = add i32 %10, %16
  store i32 %sum, ptr addrspace(3) @tile, align 4
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 0, i32 4}
!2 = !{}
