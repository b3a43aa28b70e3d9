; A column-major load from workgroup memory is one transposing instruction, and a store moves pairs.
@tile = internal addrspace(3) global [1024 x i8] poison, align 16
declare <4 x half> @llpc.matrix.access.v4f16(...)
declare void @llpc.matrix.access(...)
define void @llpc.main() {
  %matrix = call <4 x half> (...) @llpc.matrix.access.v4f16(i1 false, i1 false, ptr addrspace(3) @tile, i32 48, i32 772, i1 true, i1 false)
  call void (...) @llpc.matrix.access(i32 0, i32 0, i32 64, i32 32, i32 772, i1 false, i1 false, <4 x half> %matrix)
  ret void
}
; ---- becomes ----
@tile = internal addrspace(3) global [1024 x i8] poison, align 16
define void @llpc.main() {
  %1 = call i32 @llpc.lane.i32()
  %2 = and i32 %1, 7
  %3 = and i32 %1, 8
  %4 = shl i32 %3, 1
  %5 = mul i32 %2, 48
  %6 = add i32 %5, %4
  %7 = getelementptr i8, ptr addrspace(3) @tile, i32 %6
  %8 = call { i32, i32 } @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.trans.b16.p3(ptr addrspace(3) %7)
  %9 = extractvalue { i32, i32 } %8, 0
  %10 = extractvalue { i32, i32 } %8, 1
  %11 = bitcast i32 %9 to <2 x half>
  %12 = extractelement <2 x half> %11, i32 0
  %13 = extractelement <2 x half> %11, i32 1
  %14 = bitcast i32 %10 to <2 x half>
  %15 = extractelement <2 x half> %14, i32 0
  %16 = extractelement <2 x half> %14, i32 1
  %17 = call i32 @llpc.lane.i32()
  %18 = and i32 %17, 28
  %19 = lshr i32 %18, 2
  %20 = and i32 %17, 3
  %21 = shl i32 %20, 1
  %22 = mul i32 %21, 2
  %23 = mul i32 %19, 32
  %24 = add i32 %23, %22
  %25 = add i32 64, %24
  %26 = insertelement <2 x half> poison, half %12, i32 0
  %27 = insertelement <2 x half> %26, half %13, i32 1
  call void @llpc.buffer.store.v2f16(i32 0, i32 0, i32 %25, i32 4, <2 x half> %27)
  %28 = add i32 %19, 8
  %29 = mul i32 %21, 2
  %30 = mul i32 %28, 32
  %31 = add i32 %30, %29
  %32 = add i32 64, %31
  %33 = insertelement <2 x half> poison, half %15, i32 0
  %34 = insertelement <2 x half> %33, half %16, i32 1
  call void @llpc.buffer.store.v2f16(i32 0, i32 0, i32 %32, i32 4, <2 x half> %34)
  ret void
}
