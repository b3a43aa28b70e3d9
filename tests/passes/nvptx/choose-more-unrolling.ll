; A short loop over a private array is worth unrolling.
target datalayout = "p3:32:32-p5:32:32-A5"
define void @llpc.main() {
entry:
  %array = alloca [8 x i32], addrspace(5)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %i
  store i32 %i, ptr addrspace(5) %element
  %next = add i32 %i, 4
  %more = icmp ult i32 %next, 32
  br i1 %more, label %loop, label %end
end:
  ret void
}
; ---- becomes ----
define void @llpc.main() {
entry:
  %array = alloca [8 x i32], align 4, addrspace(5)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %i
  store i32 %i, ptr addrspace(5) %element, align 4
  %next = add i32 %i, 4
  %more = icmp ult i32 %next, 32
  br i1 %more, label %loop, label %end, !llvm.loop !0
end:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.enable"}
