; A loop over a private array whose length has become known is unrolled, which leaves no array.
target datalayout = "p3:32:32-p5:32:32-A5"
define i32 @llpc.main(i32 %x) {
entry:
  %array = alloca [8 x i32], addrspace(5)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %i
  %value = add i32 %x, %i
  store i32 %value, ptr addrspace(5) %element
  %next = add i32 %i, 4
  %more = icmp ult i32 %next, 32
  br i1 %more, label %loop, label %end
end:
  %last = getelementptr i8, ptr addrspace(5) %array, i32 28
  %result = load i32, ptr addrspace(5) %last
  ret i32 %result
}
; ---- becomes ----
define i32 @llpc.main(i32 %x) {
entry:
  %value.7 = add i32 %x, 28
  ret i32 %value.7
}
