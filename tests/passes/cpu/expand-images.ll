; The lanes of a row of an `r32f` image are one masked load.
declare <32 x float> @llpc.cpu.images.v32f32(...)
define <32 x float> @llpc_run(ptr %views, i32 %x, i32 %y) {
  %texels = call <32 x float> (...) @llpc.cpu.images.v32f32(i32 1, i32 2, <8 x i1> splat (i1 true), ptr %views, ptr %views, i32 0, i32 0, i32 0, i32 50331649, i32 0, i1 false, i1 false, i32 %x, i32 %y, i1 false)
  ret <32 x float> %texels
}
; ---- becomes ----
define <32 x float> @llpc_run(ptr %views, i32 %x, i32 %y) {
  %1 = insertelement <8 x i32> poison, i32 %x, i32 0
  %2 = shufflevector <8 x i32> %1, <8 x i32> poison, <8 x i32> zeroinitializer
  %3 = add <8 x i32> %2, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %4 = getelementptr i8, ptr %views, i64 44
  %5 = load i32, ptr %4, align 1, !invariant.load !0
  %6 = getelementptr i8, ptr %views, i64 40
  %7 = load i32, ptr %6, align 1, !invariant.load !0
  %8 = and i32 %7, 65535
  %9 = getelementptr i8, ptr %views, i64 8
  %10 = load i32, ptr %9, align 1, !invariant.load !0
  %11 = getelementptr i8, ptr %views, i64 12
  %12 = load i32, ptr %11, align 1, !invariant.load !0
  %13 = getelementptr i8, ptr %views, i64 20
  %14 = load i32, ptr %13, align 1, !invariant.load !0
  %15 = getelementptr i8, ptr %views, i64 28
  %16 = load i32, ptr %15, align 1, !invariant.load !0
  %17 = getelementptr i8, ptr %views, i64 32
  %18 = load i32, ptr %17, align 1, !invariant.load !0
  %19 = load i64, ptr %views, align 1, !invariant.load !0
  %20 = getelementptr i8, ptr %views, i64 24
  %21 = load i32, ptr %20, align 1, !invariant.load !0
  %22 = getelementptr i8, ptr %views, i64 36
  %23 = load i32, ptr %22, align 1, !invariant.load !0
  %24 = icmp eq i32 %8, 4
  %25 = icmp eq i32 %10, 0
  %26 = xor i1 %25, true
  %27 = and i1 %24, %26
  %28 = icmp ult i32 %y, %12
  %29 = mul i32 %y, %10
  %30 = insertelement <8 x i32> poison, i32 %10, i32 0
  %31 = shufflevector <8 x i32> %30, <8 x i32> poison, <8 x i32> zeroinitializer
  %32 = icmp ult <8 x i32> %3, %31
  %33 = lshr i32 %23, 2
  %34 = add i32 %29, %x
  %35 = sext i32 %34 to i64
  %36 = mul i64 %35, 4
  %37 = inttoptr i64 %19 to ptr addrspace(1)
  %38 = getelementptr i8, ptr addrspace(1) %37, i64 %36
  %39 = add i32 %34, 256
  %40 = sext i32 %39 to i64
  %41 = mul i64 %40, 4
  %42 = inttoptr i64 %19 to ptr addrspace(1)
  %43 = getelementptr i8, ptr addrspace(1) %42, i64 %41
  call void @llvm.prefetch.p1(ptr addrspace(1) %43, i32 0, i32 2, i32 1)
  %44 = and i1 %27, %28
  %45 = insertelement <8 x i1> poison, i1 %44, i32 0
  %46 = shufflevector <8 x i1> %45, <8 x i1> poison, <8 x i32> zeroinitializer
  %47 = and <8 x i1> %46, %32
  %48 = call <8 x i32> @llvm.masked.load.v8i32.p1(ptr addrspace(1) %38, <8 x i1> %47, <8 x i32> zeroinitializer)
  %49 = shl <8 x i32> %48, zeroinitializer
  %50 = shl <8 x i32> %48, zeroinitializer
  %51 = shl <8 x i32> %48, zeroinitializer
  %52 = shl <8 x i32> %48, zeroinitializer
  %53 = lshr <8 x i32> %48, splat (i32 27)
  %54 = add <8 x i32> %53, splat (i32 103)
  %55 = shl <8 x i32> %54, splat (i32 23)
  %56 = bitcast <8 x i32> %55 to <8 x float>
  %57 = bitcast <8 x i32> %49 to <8 x float>
  %58 = bitcast <8 x i32> %50 to <8 x float>
  %59 = bitcast <8 x i32> %51 to <8 x float>
  %60 = bitcast <8 x i32> %52 to <8 x float>
  %61 = shufflevector <8 x float> %57, <8 x float> poison, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %62 = shufflevector <16 x float> %61, <16 x float> poison, <32 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>
  br label %63
63:
  ret <32 x float> %62
}
!0 = !{}
