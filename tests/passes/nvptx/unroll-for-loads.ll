; Two rounds' loads fill the registers that they may take.
declare <4 x i32> @llpc.buffer.load.v4i32(i32, i32, i32, i32)
define <4 x i32> @llpc.main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x i32> [ zeroinitializer, %entry ], [ %total, %loop ]
  %first = call <4 x i32> @llpc.buffer.load.v4i32(i32 0, i32 0, i32 %i, i32 16)
  %second = call <4 x i32> @llpc.buffer.load.v4i32(i32 1, i32 0, i32 %i, i32 16)
  %product = mul <4 x i32> %first, %second
  %total = add <4 x i32> %sum, %product
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 1000
  br i1 %more, label %loop, label %end
end:
  ret <4 x i32> %total
}
; ---- becomes ----
define <4 x i32> @llpc.main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next.1, %loop ]
  %sum = phi <4 x i32> [ zeroinitializer, %entry ], [ %total.1, %loop ]
  %first = call <4 x i32> @llpc.buffer.load.v4i32(i32 0, i32 0, i32 %i, i32 16)
  %second = call <4 x i32> @llpc.buffer.load.v4i32(i32 1, i32 0, i32 %i, i32 16)
  %product = mul <4 x i32> %first, %second
  %total = add <4 x i32> %sum, %product
  %next = or disjoint i32 %i, 1
  %first.1 = call <4 x i32> @llpc.buffer.load.v4i32(i32 0, i32 0, i32 %next, i32 16)
  %second.1 = call <4 x i32> @llpc.buffer.load.v4i32(i32 1, i32 0, i32 %next, i32 16)
  %product.1 = mul <4 x i32> %first.1, %second.1
  %total.1 = add <4 x i32> %total, %product.1
  %next.1 = add nuw nsw i32 %i, 2
  %more.1 = icmp samesign ult i32 %i, 998
  br i1 %more.1, label %loop, label %end, !llvm.loop !0
end:
  ret <4 x i32> %total.1
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
