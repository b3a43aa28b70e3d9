; The lanes of a row of an `r32f` image are one masked load.
declare <32 x float> @llpc.cpu.images.v32f32(...)
define <32 x float> @llpc_run(ptr %views, i32 %x, i32 %y) {
  %texels = call <32 x float> (...) @llpc.cpu.images.v32f32(i32 1, i1 true, <8 x i1> splat (i1 true), ptr %views, ptr %views, i32 0, i32 0, i32 0, i32 50331649, i32 0, i1 false, i1 false, i32 %x, i32 %y, i1 false)
  ret <32 x float> %texels
}
; ---- becomes ----
define <32 x float> @llpc_run(ptr %views, i32 %x, i32 %y) {
  %1 = insertelement <8 x i32> poison, i32 %x, i32 0
  %2 = shufflevector <8 x i32> %1, <8 x i32> poison, <8 x i32> zeroinitializer
  %3 = add <8 x i32> %2, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %4 = getelementptr i8, ptr %views, i64 44
  %5 = load i32, ptr %4, align 1, !invariant.load !0
  %6 = getelementptr i8, ptr %views, i64 36
  %7 = load i32, ptr %6, align 1, !invariant.load !0
  %8 = getelementptr i8, ptr %views, i64 8
  %9 = load i32, ptr %8, align 1, !invariant.load !0
  %10 = getelementptr i8, ptr %views, i64 12
  %11 = load i32, ptr %10, align 1, !invariant.load !0
  %12 = getelementptr i8, ptr %views, i64 20
  %13 = load i32, ptr %12, align 1, !invariant.load !0
  %14 = getelementptr i8, ptr %views, i64 28
  %15 = load i32, ptr %14, align 1, !invariant.load !0
  %16 = getelementptr i8, ptr %views, i64 32
  %17 = load i32, ptr %16, align 1, !invariant.load !0
  %18 = load i64, ptr %views, align 1, !invariant.load !0
  %19 = getelementptr i8, ptr %views, i64 24
  %20 = load i32, ptr %19, align 1, !invariant.load !0
  %21 = icmp eq i32 %7, 4
  %22 = icmp eq i32 %9, 0
  %23 = xor i1 %22, true
  %24 = and i1 %21, %23
  %25 = icmp ult i32 %y, %11
  %26 = and i1 %24, %25
  %27 = insertelement <8 x i32> poison, i32 %9, i32 0
  %28 = shufflevector <8 x i32> %27, <8 x i32> poison, <8 x i32> zeroinitializer
  %29 = icmp ult <8 x i32> %3, %28
  %30 = insertelement <8 x i1> poison, i1 %26, i32 0
  %31 = shufflevector <8 x i1> %30, <8 x i1> poison, <8 x i32> zeroinitializer
  %32 = and <8 x i1> %31, %29
  %33 = mul i32 %y, %9
  %34 = mul i32 %9, %11
  %35 = select i1 %24, i32 %34, i32 0
  %36 = add i32 %33, %x
  %37 = mul i32 %36, 4
  %38 = sext i32 %37 to i64
  %39 = inttoptr i64 %18 to ptr addrspace(1)
  %40 = getelementptr i8, ptr addrspace(1) %39, i64 %38
  %41 = call <8 x i32> @llvm.masked.load.v8i32.p1(ptr addrspace(1) %40, <8 x i1> %32, <8 x i32> zeroinitializer)
  %42 = shl <8 x i32> %41, zeroinitializer
  %43 = shl <8 x i32> %41, zeroinitializer
  %44 = shl <8 x i32> %41, zeroinitializer
  %45 = shl <8 x i32> %41, zeroinitializer
  %46 = lshr <8 x i32> %41, splat (i32 27)
  %47 = add <8 x i32> %46, splat (i32 103)
  %48 = shl <8 x i32> %47, splat (i32 23)
  %49 = bitcast <8 x i32> %48 to <8 x float>
  %50 = bitcast <8 x i32> %42 to <8 x float>
  %51 = bitcast <8 x i32> %43 to <8 x float>
  %52 = bitcast <8 x i32> %44 to <8 x float>
  %53 = bitcast <8 x i32> %45 to <8 x float>
  %54 = shufflevector <8 x float> %50, <8 x float> poison, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %55 = shufflevector <16 x float> %54, <16 x float> poison, <32 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>
  br label %56
56:
  ret <32 x float> %55
}
!0 = !{}
