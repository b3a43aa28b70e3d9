; Two sums share their shuffles.
declare float @llpc.reduce.f32(float, i32, i32) convergent
define float @llpc.main(float %a, float %b) {
  %one = call float @llpc.reduce.f32(float %a, i32 9, i32 0)
  %other = call float @llpc.reduce.f32(float %b, i32 9, i32 0)
  %ratio = fdiv float %one, %other
  ret float %ratio
}
; ---- becomes ----
define float @llpc.main(float %a, float %b) {
  %1 = call i32 @llpc.lane.i32()
  %2 = and i32 %1, 1
  %3 = icmp ne i32 %2, 0
  %4 = select i1 %3, float %b, float %a
  %5 = select i1 %3, float %a, float %b
  %6 = bitcast float %5 to i32
  %7 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %6, i32 1, i32 31)
  %8 = bitcast i32 %7 to float
  %9 = fadd float %8, %4
  %10 = and i32 %1, 2
  %11 = icmp ne i32 %10, 0
  %12 = bitcast float %9 to i32
  %13 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %12, i32 2, i32 31)
  %14 = bitcast i32 %13 to float
  %15 = fadd float %14, %9
  %16 = and i32 %1, 4
  %17 = icmp ne i32 %16, 0
  %18 = bitcast float %15 to i32
  %19 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %18, i32 4, i32 31)
  %20 = bitcast i32 %19 to float
  %21 = fadd float %20, %15
  %22 = and i32 %1, 8
  %23 = icmp ne i32 %22, 0
  %24 = bitcast float %21 to i32
  %25 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %24, i32 8, i32 31)
  %26 = bitcast i32 %25 to float
  %27 = fadd float %26, %21
  %28 = and i32 %1, 16
  %29 = icmp ne i32 %28, 0
  %30 = bitcast float %27 to i32
  %31 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %30, i32 16, i32 31)
  %32 = bitcast i32 %31 to float
  %33 = fadd float %32, %27
  %34 = bitcast float %33 to i32
  %35 = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %34, i32 0, i32 31)
  %36 = bitcast i32 %35 to float
  %37 = bitcast float %33 to i32
  %38 = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %37, i32 1, i32 31)
  %39 = bitcast i32 %38 to float
  %ratio = fdiv float %36, %39
  ret float %ratio
}
