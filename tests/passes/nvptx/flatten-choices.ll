; Lanes disagree about the switch, so its short arms become selects. The last branch divides, and stays.
declare i32 @llpc.local.index.i32()
define i32 @llpc.main(i32 %x) {
entry:
  %lane = call i32 @llpc.local.index.i32()
  %kind = and i32 %lane, 1
  switch i32 %kind, label %never [ i32 0, label %even
                                   i32 1, label %odd ]
never:
  unreachable
even:
  %half = lshr i32 %x, 1
  br label %join
odd:
  %triple = mul i32 %x, 3
  br label %join
join:
  %next = phi i32 [ %half, %even ], [ %triple, %odd ]
  %divides = icmp ne i32 %next, 0
  br i1 %divides, label %divide, label %end
divide:
  %quotient = udiv i32 %x, %next
  br label %end
end:
  %result = phi i32 [ %quotient, %divide ], [ 0, %join ]
  ret i32 %result
}
; ---- becomes ----
define i32 @llpc.main(i32 %x) {
entry:
  %lane = call i32 @llpc.local.index.i32()
  %kind = and i32 %lane, 1
  %0 = lshr i32 %x, 1
  %1 = mul i32 %x, 3
  %2 = icmp eq i32 %kind, 0
  %3 = select i1 %2, i32 %0, i32 %1
  %4 = icmp eq i32 %kind, 1
  %5 = select i1 %4, i32 %1, i32 %3
  %divides = icmp ne i32 %5, 0
  br i1 %divides, label %divide, label %end
divide:
  %quotient = udiv i32 %x, %5
  br label %end
end:
  %result = phi i32 [ %quotient, %divide ], [ 0, %entry ]
  ret i32 %result
}
