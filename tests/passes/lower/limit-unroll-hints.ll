; An inner loop with no constant count loses its hint.
!0 = distinct !{!0, !{!"llvm.loop.unroll.enable"}}
define void @llpc.main(i1 %again) {
  br label %outer
outer:
  br label %inner
inner:
  br i1 %again, label %inner, label %latch, !llvm.loop !0
latch:
  br i1 %again, label %outer, label %end
end:
  ret void
}
; ---- becomes ----
define void @llpc.main(i1 %again) {
  br label %outer
outer:
  br label %inner
inner:
  br i1 %again, label %inner, label %latch, !llvm.loop !0
latch:
  br i1 %again, label %outer, label %end
end:
  ret void
}
!0 = distinct !{!0}
