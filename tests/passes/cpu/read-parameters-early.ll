; The push constant at a constant offset moves to the start, and the other stays.
declare i32 @llpc.push.load.i32(i32)
define i32 @llpc.main(i1 %c, i32 %at) {
start:
  br i1 %c, label %arm, label %end
arm:
  %fixed = call i32 @llpc.push.load.i32(i32 4)
  %indexed = call i32 @llpc.push.load.i32(i32 %at)
  %sum = add i32 %fixed, %indexed
  br label %end
end:
  %result = phi i32 [ 0, %start ], [ %sum, %arm ]
  ret i32 %result
}
; ---- becomes ----
define i32 @llpc.main(i1 %c, i32 %at) {
start:
  %0 = call i32 @llpc.push.load.i32(i32 4)
  br i1 %c, label %arm, label %end
arm:
  %indexed = call i32 @llpc.push.load.i32(i32 %at)
  %sum = add i32 %0, %indexed
  br label %end
end:
  %result = phi i32 [ 0, %start ], [ %sum, %arm ]
  ret i32 %result
}
