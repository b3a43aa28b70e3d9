; The loop has one round or two.
define void @llpc.main(i32 %x, ptr addrspace(1) %target) {
entry:
  %start = and i32 %x, 1
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %target
  %next = add nuw i32 %i, 2
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %end
end:
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %x, ptr addrspace(1) %target) {
entry:
  %start = and i32 %x, 1
  store volatile i32 %start, ptr addrspace(1) %target, align 4
  %more.not.not = icmp eq i32 %start, 0
  br i1 %more.not.not, label %loop.1, label %end
loop.1:
  %next = or disjoint i32 %start, 2
  store volatile i32 %next, ptr addrspace(1) %target, align 4
  br label %end
end:
  ret void
}
