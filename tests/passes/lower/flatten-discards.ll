; The first kill leaves a helper for the derivative. The one in the loop stays as it is.
declare void @llpc.discard.i32(i1, i32)
declare float @llpc.derivative.f32(float, i32, i32)
declare void @llpc.output.f32(i32, i32, i32, float)
define void @llpc.main(i1 %keep, i1 %again, float %x) {
  br i1 %keep, label %rest, label %kill
kill:
  call void @llpc.discard.i32(i1 true, i32 1)
  br label %end
rest:
  %slope = call float @llpc.derivative.f32(float %x, i32 0, i32 1)
  br label %round
round:
  br i1 %again, label %latch, label %late
latch:
  br i1 %keep, label %round, label %end
late:
  call void @llpc.discard.i32(i1 true, i32 1)
  br label %end
end:
  %color = phi float [ 0.0, %kill ], [ %slope, %latch ], [ %slope, %late ]
  call void @llpc.output.f32(i32 0, i32 0, i32 0, float %color)
  ret void
}
; ---- becomes ----
define void @llpc.main(i1 %keep, i1 %again, float %x) {
rest:
  %0 = xor i1 %keep, true
  call void @llpc.discard.i32(i1 %0, i32 2)
  %slope = call float @llpc.derivative.f32(float %x, i32 0, i32 1)
  br label %round
round:
  br i1 %again, label %latch, label %late
latch:
  br i1 %keep, label %round, label %end
late:
  call void @llpc.discard.i32(i1 true, i32 1)
  br label %end
end:
  call void @llpc.output.f32(i32 0, i32 0, i32 0, float %slope)
  ret void
}
