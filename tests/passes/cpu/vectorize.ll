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
define void @llpc_run(ptr %0, ptr %1, ptr noalias %2, ptr noalias %3, ptr noalias %4, i32 %5, i32 %6, i32 %7, i32 %8, i32 %9) #1 {
  %11 = alloca i64, align 8
  %12 = alloca <16 x i32>, align 1
  %13 = load ptr, ptr %0, align 1, !invariant.load !0
  %14 = load ptr, ptr %13, align 1, !invariant.load !0
  %15 = load i64, ptr %14, align 1, !invariant.load !0
  %16 = load ptr, ptr %0, align 1, !invariant.load !0
  %17 = load ptr, ptr %16, align 1, !invariant.load !0
  %18 = getelementptr i8, ptr %17, i64 8
  %19 = load i32, ptr %18, align 1, !invariant.load !0
  br label %20
20:
  %21 = phi i32 [ %7, %10 ], [ %78, %77 ]
  br label %22
22:
  %23 = phi i32 [ %5, %20 ], [ %74, %73 ]
  br label %24
24:
  %25 = phi i32 [ 0, %22 ], [ %57, %56 ]
  br label %26
26:
  br label %27
27:
  %28 = insertelement <16 x i32> poison, i32 %25, i32 0
  %29 = shufflevector <16 x i32> %28, <16 x i32> poison, <16 x i32> zeroinitializer
  %30 = add <16 x i32> %29, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %31 = trunc <16 x i32> %30 to <16 x i1>
  %32 = sext <16 x i1> %31 to <16 x i32>
  store <16 x i32> zeroinitializer, ptr %12, align 1
  %33 = xor <16 x i32> %32, splat (i32 -1)
  %34 = load <16 x i32>, ptr %12, align 1
  %35 = or <16 x i32> %34, %32
  store <16 x i32> %35, ptr %12, align 1
  %36 = load <16 x i32>, ptr %12, align 1
  %37 = shufflevector <16 x i32> %36, <16 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %38 = shufflevector <16 x i32> %36, <16 x i32> poison, <8 x i32> <i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %39 = or <8 x i32> %37, %38
  %40 = icmp slt <8 x i32> %39, zeroinitializer
  %41 = bitcast <8 x i1> %40 to i8
  %42 = icmp ne i8 %41, 0
  br i1 %42, label %43, label %55
43:
  %44 = load <16 x i32>, ptr %12, align 1
  %45 = shl i32 %25, 2
  %46 = insertelement <16 x i32> poison, i32 %25, i32 0
  %47 = shufflevector <16 x i32> %46, <16 x i32> poison, <16 x i32> zeroinitializer
  %48 = add <16 x i32> %47, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %49 = trunc i32 %45 to i16
  %50 = sext i16 %49 to i64
  %51 = getelementptr i8, ptr %2, i64 %50
  %52 = load volatile <16 x i32>, ptr %51, align 1
  %53 = icmp slt <16 x i32> %44, zeroinitializer
  %54 = select <16 x i1> %53, <16 x i32> %48, <16 x i32> %52
  store <16 x i32> %54, ptr %51, align 1
  br label %55
55:
  br label %56
56:
  %57 = add i32 %25, 16
  %58 = icmp uge i32 %57, 32
  br i1 %58, label %59, label %24
59:
  %60 = load i32, ptr %2, align 1
  br label %61
61:
  %62 = phi i32 [ 0, %59 ], [ %71, %70 ]
  br label %63
63:
  br label %64
64:
  %65 = inttoptr i64 %15 to ptr
  %66 = call i32 @llvm.usub.sat.i32(i32 %19, i32 3)
  %67 = zext i32 %66 to i64
  %68 = icmp ult i64 0, %67
  %69 = select i1 %68, ptr %65, ptr %11
  store i32 %60, ptr %69, align 1
  br label %70
70:
  %71 = add i32 %62, 16
  %72 = icmp uge i32 %71, 32
  br i1 %72, label %73, label %61
73:
  %74 = add i32 %23, 1
  %75 = sub i32 %6, %23
  %76 = icmp ugt i32 %75, 1
  br i1 %76, label %22, label %77
77:
  %78 = add i32 %21, 1
  %79 = sub i32 %8, %21
  %80 = icmp ugt i32 %79, 1
  br i1 %80, label %20, label %81
81:
  ret void
}
!0 = !{}
