; Only the slow forms need the product. A quick form needs the sum too.
; One gather gets its addresses beside it. Those of the other are a constant, and in no block.
@table = global [8 x i32] zeroinitializer
define void @llpc.main(i1 %a, i1 %b, <8 x i32> %x, ptr %out) {
start:
  %sum = add <8 x i32> %x, %x
  %product = mul <8 x i32> %sum, %x
  %places = getelementptr i8, ptr %out, <8 x i32> %x
  br i1 %a, label %between, label %slow1, !prof !0
slow1:
  store <8 x i32> %product, ptr %out
  br label %between
between:
  br i1 %b, label %quick2, label %slow2, !prof !0
quick2:
  %some = call <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr> %places, <8 x i1> splat (i1 true), <8 x i32> %x)
  %fixed = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> getelementptr (i8, ptr @table, <2 x i64> <i64 4, i64 0>), <2 x i1> splat (i1 true), <2 x i32> zeroinitializer)
  store <8 x i32> %sum, ptr %out
  ret void
slow2:
  store <8 x i32> %product, ptr %out
  ret void
}
!0 = !{!"branch_weights", i32 30, i32 1}
; ---- becomes ----
@table = global [8 x i32] zeroinitializer
define void @llpc.main(i1 %a, i1 %b, <8 x i32> %x, ptr %out) {
start:
  %sum = add <8 x i32> %x, %x
  %places = getelementptr i8, ptr %out, <8 x i32> %x
  br i1 %a, label %between, label %slow1, !prof !0
slow1:
  %0 = mul <8 x i32> %sum, %x
  store <8 x i32> %0, ptr %out, align 32
  br label %between
between:
  br i1 %b, label %quick2, label %slow2, !prof !0
quick2:
  %1 = getelementptr i8, ptr %out, <8 x i32> %x
  %some = call <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr> %1, <8 x i1> splat (i1 true), <8 x i32> %x)
  %fixed = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> getelementptr (i8, ptr @table, <2 x i64> <i64 4, i64 0>), <2 x i1> splat (i1 true), <2 x i32> zeroinitializer)
  store <8 x i32> %sum, ptr %out, align 32
  ret void
slow2:
  %2 = mul <8 x i32> %sum, %x
  store <8 x i32> %2, ptr %out, align 32
  ret void
}
!0 = !{!"branch_weights", i32 30, i32 1}
