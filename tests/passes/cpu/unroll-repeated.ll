; The loop has three rounds, and is short.
declare void @use(i32)
define void @llpc.main() {
start:
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  call void @use(i32 %k)
  %next = add i32 %k, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %end
end:
  ret void
}
; ---- becomes ----
define void @llpc.main() {
start:
  call void @use(i32 0)
  call void @use(i32 1)
  call void @use(i32 2)
  ret void
}
