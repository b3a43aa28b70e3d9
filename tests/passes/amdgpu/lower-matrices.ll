; Each lane moves its own components of a matrix.
@tile = internal addrspace(3) global [1024 x i8] poison, align 16
declare <2 x half> @llpc.matrix.access.v2f16(...)
declare void @llpc.matrix.access(...)
define void @llpc.main() {
  %matrix = call <2 x half> (...) @llpc.matrix.access.v2f16(i1 false, i1 false, ptr addrspace(3) @tile, i32 48, i32 771, i1 true, i1 false)
  call void (...) @llpc.matrix.access(i32 0, i32 0, i32 64, i32 32, i32 771, i1 false, i1 false, <2 x half> %matrix)
  ret void
}
; ---- becomes ----
@tile = internal addrspace(3) global [1024 x i8] poison, align 16
define void @llpc.main() {
  %1 = call i32 @llpc.lane.i32()
  %2 = and i32 %1, 7
  %3 = and i32 %1, 24
  %4 = lshr i32 %3, 3
  %5 = mul i32 %4, 2
  %6 = mul i32 %2, 48
  %7 = add i32 %6, %5
  %8 = getelementptr i8, ptr addrspace(3) @tile, i32 %7
  %9 = load half, ptr addrspace(3) %8, align 2
  %10 = add i32 %4, 4
  %11 = mul i32 %10, 2
  %12 = mul i32 %2, 48
  %13 = add i32 %12, %11
  %14 = getelementptr i8, ptr addrspace(3) @tile, i32 %13
  %15 = load half, ptr addrspace(3) %14, align 2
  %16 = call i32 @llpc.lane.i32()
  %17 = and i32 %16, 24
  %18 = lshr i32 %17, 3
  %19 = and i32 %16, 7
  %20 = mul i32 %19, 2
  %21 = mul i32 %18, 32
  %22 = add i32 %21, %20
  %23 = add i32 64, %22
  call void @llpc.buffer.store.f16(i32 0, i32 0, i32 %23, i32 2, half %9)
  %24 = add i32 %18, 4
  %25 = mul i32 %19, 2
  %26 = mul i32 %24, 32
  %27 = add i32 %26, %25
  %28 = add i32 64, %27
  call void @llpc.buffer.store.f16(i32 0, i32 0, i32 %28, i32 2, half %15)
  ret void
}
