; Only the slow forms need the product. A quick form needs the sum too.
define void @llpc.main(i1 %a, i1 %b, <8 x i32> %x, ptr %out) {
start:
  %sum = add <8 x i32> %x, %x
  %product = mul <8 x i32> %sum, %x
  br i1 %a, label %between, label %slow1, !prof !0
slow1:
  store <8 x i32> %product, ptr %out
  br label %between
between:
  br i1 %b, label %quick2, label %slow2, !prof !0
quick2:
  store <8 x i32> %sum, ptr %out
  ret void
slow2:
  store <8 x i32> %product, ptr %out
  ret void
}
!0 = !{!"branch_weights", i32 30, i32 1}
; ---- becomes ----
define void @llpc.main(i1 %a, i1 %b, <8 x i32> %x, ptr %out) {
start:
  %sum = add <8 x i32> %x, %x
  br i1 %a, label %between, label %slow1, !prof !0
slow1:
  %0 = mul <8 x i32> %sum, %x
  store <8 x i32> %0, ptr %out, align 32
  br label %between
between:
  br i1 %b, label %quick2, label %slow2, !prof !0
quick2:
  store <8 x i32> %sum, ptr %out, align 32
  ret void
slow2:
  %1 = mul <8 x i32> %sum, %x
  store <8 x i32> %1, ptr %out, align 32
  ret void
}
!0 = !{!"branch_weights", i32 30, i32 1}
