; Two arrays share the rows of a block, and an index from memory is clamped.
; reflection: {"workgroup_size":[32,1,1]}
target datalayout = "p3:32:32-p5:32:32-A5"
define <2 x i32> @llpc.main(ptr addrspace(1) %source) {
  %first = alloca [3 x i32], align 4, addrspace(5)
  %second = alloca [8 x i32], align 4, addrspace(5)
  %offset = load i32, ptr addrspace(1) %source
  %element = getelementptr i8, ptr addrspace(5) %first, i32 %offset
  store i32 7, ptr addrspace(5) %element, align 4
  %pair = load <2 x i32>, ptr addrspace(5) %second, align 4
  ret <2 x i32> %pair
}
; ---- becomes ----
@arrays = internal unnamed_addr addrspace(3) global [1408 x i8] undef, align 4
define <2 x i32> @llpc.main(ptr addrspace(1) %source) {
  %1 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !range !0
  %2 = shl nuw nsw i32 %1, 2
  %3 = getelementptr i8, ptr addrspace(3) @arrays, i32 %2
  %offset = load i32, ptr addrspace(1) %source, align 4
  %4 = call i32 @llvm.umin.i32(i32 %offset, i32 40)
  %5 = shl nuw nsw i32 %4, 5
  %6 = getelementptr i8, ptr addrspace(3) %3, i32 %5
  store i32 7, ptr addrspace(3) %6, align 4
  %7 = getelementptr i8, ptr addrspace(3) %3, i32 384
  %8 = load i32, ptr addrspace(3) %7, align 4
  %9 = getelementptr i8, ptr addrspace(3) %3, i32 512
  %10 = load i32, ptr addrspace(3) %9, align 4
  %11 = insertelement <2 x i32> poison, i32 %8, i64 0
  %12 = insertelement <2 x i32> %11, i32 %10, i64 1
  ret <2 x i32> %12
}
!0 = !{i32 0, i32 32}
