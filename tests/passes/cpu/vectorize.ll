; A masked store, a barrier that ends the first segment, and one scalar load.
; after: retarget
; reflection: {"workgroup_size":[32,1,1],"resources":[{"name":"out","set":0,"binding":0,"kind":"StorageBuffer","count":1,"block":null,"qualifiers":{}}]}
target datalayout = "p3:32:32-p5:32:32-A5"
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.local.index.i32()
declare void @llpc.barrier() convergent
define void @llpc.main() {
  %l = call i32 @llpc.local.index.i32()
  %odd = trunc i32 %l to i1
  br i1 %odd, label %write, label %read
write:
  %offset = shl i32 %l, 2
  %slot = inttoptr i32 %offset to ptr addrspace(3)
  store i32 %l, ptr addrspace(3) %slot
  br label %read
read:
  call void @llpc.barrier()
  %first = load i32, ptr addrspace(3) null
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %first)
  ret void
}
; ---- becomes ----
@data = internal unnamed_addr constant [8 x i8] zeroinitializer, align 8
@llpc_scratch = dso_local unnamed_addr constant [40 x i8] c"\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00@\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00", align 8
define void @llpc_run(ptr %0, ptr %1, ptr noalias %2, ptr noalias %3, ptr noalias %4, ptr %5, i32 %6, i32 %7, i32 %8, i32 %9, i32 %10) #1 {
  %12 = alloca i64, align 8
  %13 = alloca <32 x i32>, align 1
  %14 = load ptr, ptr %0, align 1, !invariant.load !0
  %15 = load ptr, ptr %14, align 1, !invariant.load !0
  %16 = load i64, ptr %15, align 1, !invariant.load !0
  %17 = load ptr, ptr %0, align 1, !invariant.load !0
  %18 = load ptr, ptr %17, align 1, !invariant.load !0
  %19 = getelementptr i8, ptr %18, i64 8
  %20 = load i32, ptr %19, align 1, !invariant.load !0
  br label %21
21:
  %22 = phi i32 [ %8, %11 ], [ %57, %56 ]
  br label %23
23:
  %24 = phi i32 [ %6, %21 ], [ %53, %52 ]
  br label %25
25:
  br label %26
26:
  br label %27
27:
  store <32 x i32> zeroinitializer, ptr %13, align 1
  %28 = load <32 x i32>, ptr %13, align 1
  %29 = or <32 x i32> %28, <i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1, i32 0, i32 -1>
  store <32 x i32> %29, ptr %13, align 1
  %30 = load <32 x i32>, ptr %13, align 1
  %31 = shufflevector <32 x i32> %30, <32 x i32> poison, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %32 = shufflevector <32 x i32> %30, <32 x i32> poison, <16 x i32> <i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>
  %33 = or <16 x i32> %31, %32
  %34 = shufflevector <16 x i32> %33, <16 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %35 = shufflevector <16 x i32> %33, <16 x i32> poison, <8 x i32> <i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %36 = or <8 x i32> %34, %35
  %37 = icmp slt <8 x i32> %36, zeroinitializer
  %38 = bitcast <8 x i1> %37 to i8
  %39 = icmp ne i8 %38, 0
  br i1 %39, label %40, label %45
40:
  %41 = load <32 x i32>, ptr %13, align 1
  %42 = load volatile <32 x i32>, ptr %2, align 1
  %43 = icmp slt <32 x i32> %41, zeroinitializer
  %44 = select <32 x i1> %43, <32 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>, <32 x i32> %42
  store <32 x i32> %44, ptr %2, align 1
  br label %45
45:
  %46 = load i32, ptr %2, align 1
  %47 = inttoptr i64 %16 to ptr
  %48 = call i32 @llvm.usub.sat.i32(i32 %20, i32 3)
  %49 = zext i32 %48 to i64
  %50 = icmp ult i64 0, %49
  %51 = select i1 %50, ptr %47, ptr %12
  store i32 %46, ptr %51, align 1
  br label %52
52:
  %53 = add i32 %24, 1
  %54 = sub i32 %7, %24
  %55 = icmp ugt i32 %54, 1
  br i1 %55, label %23, label %56
56:
  %57 = add i32 %22, 1
  %58 = sub i32 %9, %22
  %59 = icmp ugt i32 %58, 1
  br i1 %59, label %21, label %60
60:
  ret void
}
!0 = !{}
