; Each call names a routine. A is read where its load has left it, the constant B is copied, and the
; sum stays in its array, whose halves become floats.
target datalayout = "e-p:64:64-p3:32:32-p5:32:32-i64:64-n32:64-A5"
@tile = internal addrspace(3) global [1024 x i8] poison, align 16
declare <2 x half> @llpc.matrix.access.v2f16(...)
declare <2 x half> @llpc.matrix.product.v2f16(...)
declare void @llpc.matrix.access(...)
declare i32 @llpc.push.load.i32(i32)
define void @llpc.main() {
  %sums = alloca [4 x half], addrspace(5)
  %offset = call i32 @llpc.push.load.i32(i32 0)
  %first = getelementptr i8, ptr addrspace(5) %sums, i32 %offset
  %second = getelementptr i8, ptr addrspace(5) %first, i32 2
  %a = call <2 x half> (...) @llpc.matrix.access.v2f16(i1 false, i1 false, ptr addrspace(3) @tile, i32 48, i32 771, i1 true, i1 false)
  %c0 = load half, ptr addrspace(5) %first
  %c1 = load half, ptr addrspace(5) %second
  %part = insertelement <2 x half> poison, half %c0, i32 0
  %c = insertelement <2 x half> %part, half %c1, i32 1
  %d = call <2 x half> (...) @llpc.matrix.product.v2f16(i32 771, <2 x half> %a, i32 66307, <2 x half> splat (half 1.0), i32 131843, <2 x half> %c)
  %d0 = extractelement <2 x half> %d, i32 0
  store half %d0, ptr addrspace(5) %first
  %d1 = extractelement <2 x half> %d, i32 1
  store half %d1, ptr addrspace(5) %second
  call void (...) @llpc.matrix.access(i32 0, i32 0, i32 64, i32 32, i32 771, i1 false, i1 false, <2 x half> %a)
  ret void
}
; ---- becomes ----
@tile = internal addrspace(3) global [1024 x i8] poison, align 16
define void @llpc.main() {
  %1 = alloca [16 x i8], align 4, addrspace(5)
  %2 = alloca [2 x float], align 4, addrspace(5)
  %3 = alloca [2 x float], align 4, addrspace(5)
  %offset = call i32 @llpc.push.load.i32(i32 0)
  %4 = mul i32 %offset, 2
  %first = getelementptr i8, ptr addrspace(5) %1, i32 %4
  call void (...) @llpc.matrix.routine(i32 0, ptr addrspace(5) %3, ptr addrspace(3) @tile, i64 48, i64 0)
  store float 1.000000e+00, ptr addrspace(5) %2, align 4
  %5 = getelementptr i8, ptr addrspace(5) %2, i32 4
  store float 1.000000e+00, ptr addrspace(5) %5, align 4
  call void (...) @llpc.matrix.routine(i32 1, ptr addrspace(5) %3, ptr addrspace(5) %2, ptr addrspace(5) %first, ptr addrspace(5) %first)
  %6 = call i64 @llpc.descriptor.load.i64(i32 0, i32 0, i32 0)
  %7 = add i64 %6, 64
  %8 = call i32 @llpc.buffer.range.i32(i32 0, i32 0)
  %9 = zext i32 %8 to i64
  %10 = sub i64 %9, 64
  call void (...) @llpc.matrix.routine(i32 2, ptr addrspace(5) %3, i64 %7, i64 32, i64 %10)
  ret void
}
