; Up to four workgroups share a block, each with its own id and its own memory.
; reflection: {"workgroup_size":[32,1,2]}
@data = internal addrspace(3) global [8 x i8] poison, align 4
declare i32 @llpc.local.id.i32(i32)
declare i32 @llpc.workgroup.id.i32(i32)
define i32 @llpc.main() {
  %z = call i32 @llpc.local.id.i32(i32 2)
  %group = call i32 @llpc.workgroup.id.i32(i32 0)
  store i32 %z, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @data, i32 4)
  ret i32 %group
}
; ---- becomes ----
@data = internal addrspace(3) global [8 x i8] poison, align 4
@data.1 = internal unnamed_addr addrspace(3) global [32 x i8] undef, align 4
define i32 @llpc.main() {
  %1 = call i32 @llvm.nvvm.read.ptx.sreg.tid.z(), !range !0
  %2 = lshr i32 %1, 1
  %3 = and i32 %1, 1
  %4 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %5 = lshr i32 %4, 1
  %6 = call i32 @llpc.workgroup.id.i32(i32 0)
  %7 = mul i32 %6, %5
  %8 = add i32 %7, %2
  %9 = shl nuw nsw i32 %2, 3
  %10 = zext nneg i32 %9 to i64
  %11 = getelementptr i8, ptr addrspace(3) @data.1, i64 %10
  %12 = getelementptr i8, ptr addrspace(3) %11, i64 4
  %z = call i32 @llpc.local.id.i32(i32 2)
  %group = call i32 @llpc.workgroup.id.i32(i32 0)
  store i32 %3, ptr addrspace(3) %12, align 4
  ret i32 %8
}
!0 = !{i32 0, i32 8}
