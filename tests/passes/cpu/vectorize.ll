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
@llpc_scratch = dso_local unnamed_addr constant [32 x i8] c"\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00@\00\00\00\00\00\00\00", align 8
define void @llpc_run(ptr %0, ptr %1, ptr noalias %2, ptr noalias %3, ptr noalias %4, i32 %5, i32 %6, i32 %7, i32 %8) #1 {
  %10 = alloca i64, align 8
  %11 = alloca <16 x i32>, align 1
  %12 = load ptr, ptr %0, align 1, !invariant.load !0
  %13 = load ptr, ptr %12, align 1, !invariant.load !0
  %14 = load i64, ptr %13, align 1, !invariant.load !0
  %15 = load ptr, ptr %0, align 1, !invariant.load !0
  %16 = load ptr, ptr %15, align 1, !invariant.load !0
  %17 = getelementptr i8, ptr %16, i64 8
  %18 = load i32, ptr %17, align 1, !invariant.load !0
  br label %19
19:
  %20 = phi i32 [ %5, %9 ], [ %71, %70 ]
  br label %21
21:
  %22 = phi i32 [ 0, %19 ], [ %54, %53 ]
  br label %23
23:
  br label %24
24:
  %25 = insertelement <16 x i32> poison, i32 %22, i32 0
  %26 = shufflevector <16 x i32> %25, <16 x i32> poison, <16 x i32> zeroinitializer
  %27 = add <16 x i32> %26, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %28 = trunc <16 x i32> %27 to <16 x i1>
  %29 = sext <16 x i1> %28 to <16 x i32>
  store <16 x i32> zeroinitializer, ptr %11, align 1
  %30 = xor <16 x i32> %29, splat (i32 -1)
  %31 = load <16 x i32>, ptr %11, align 1
  %32 = or <16 x i32> %31, %29
  store <16 x i32> %32, ptr %11, align 1
  %33 = load <16 x i32>, ptr %11, align 1
  %34 = shufflevector <16 x i32> %33, <16 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %35 = shufflevector <16 x i32> %33, <16 x i32> poison, <8 x i32> <i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %36 = or <8 x i32> %34, %35
  %37 = icmp slt <8 x i32> %36, zeroinitializer
  %38 = bitcast <8 x i1> %37 to i8
  %39 = icmp ne i8 %38, 0
  br i1 %39, label %40, label %52
40:
  %41 = load <16 x i32>, ptr %11, align 1
  %42 = shl i32 %22, 2
  %43 = insertelement <16 x i32> poison, i32 %22, i32 0
  %44 = shufflevector <16 x i32> %43, <16 x i32> poison, <16 x i32> zeroinitializer
  %45 = add <16 x i32> %44, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %46 = trunc i32 %42 to i16
  %47 = sext i16 %46 to i64
  %48 = getelementptr i8, ptr %2, i64 %47
  %49 = load volatile <16 x i32>, ptr %48, align 1
  %50 = icmp slt <16 x i32> %41, zeroinitializer
  %51 = select <16 x i1> %50, <16 x i32> %45, <16 x i32> %49
  store <16 x i32> %51, ptr %48, align 1
  br label %52
52:
  br label %53
53:
  %54 = add i32 %22, 16
  %55 = icmp uge i32 %54, 32
  br i1 %55, label %56, label %21
56:
  %57 = load i32, ptr %2, align 1
  br label %58
58:
  %59 = phi i32 [ 0, %56 ], [ %68, %67 ]
  br label %60
60:
  br label %61
61:
  %62 = inttoptr i64 %14 to ptr
  %63 = call i32 @llvm.usub.sat.i32(i32 %18, i32 3)
  %64 = zext i32 %63 to i64
  %65 = icmp ult i64 0, %64
  %66 = select i1 %65, ptr %62, ptr %10
  store i32 %57, ptr %66, align 1
  br label %67
67:
  %68 = add i32 %59, 16
  %69 = icmp uge i32 %68, 32
  br i1 %69, label %70, label %58
70:
  %71 = add i32 %20, 1
  %72 = sub i32 %6, %20
  %73 = icmp ugt i32 %72, 1
  br i1 %73, label %19, label %74
74:
  ret void
}
!0 = !{}
