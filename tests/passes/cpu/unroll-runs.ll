; Each invocation walks a row of its own, whose length is not known.
declare i32 @llpc.buffer.load.i32(i32, i32, i32, i32)
declare i32 @llpc.buffer.atomic.i32(i32, i32, i32, i32, i32, i32)
define i32 @llpc.main(i32 %length) {
start:
  %row = call i32 @llpc.buffer.atomic.i32(i32 0, i32 0, i32 0, i32 4, i32 0, i32 1024)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %sum = phi i32 [ 0, %start ], [ %more, %loop ]
  %column = mul i32 %k, 4
  %offset = add i32 %row, %column
  %element = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %offset, i32 4)
  %more = add i32 %sum, %element
  %next = add i32 %k, 1
  %again = icmp ult i32 %next, %length
  br i1 %again, label %loop, label %end
end:
  ret i32 %more
}
; ---- becomes ----
define i32 @llpc.main(i32 %length) {
start:
  %row = call i32 @llpc.buffer.atomic.i32(i32 0, i32 0, i32 0, i32 4, i32 0, i32 1024)
  %umax = call i32 @llvm.umax.i32(i32 %length, i32 1)
  %0 = freeze i32 %umax
  %1 = add i32 %0, -1
  %xtraiter = and i32 %0, 3
  %2 = icmp ult i32 %1, 3
  br i1 %2, label %loop.epil.preheader, label %start.new
start.new:
  %unroll_iter = sub i32 %0, %xtraiter
  br label %loop
loop:
  %k = phi i32 [ 0, %start.new ], [ %next.3, %loop ]
  %sum = phi i32 [ 0, %start.new ], [ %more.3, %loop ]
  %niter = phi i32 [ 0, %start.new ], [ %niter.next.3, %loop ]
  %column = mul i32 %k, 4
  %offset = add i32 %row, %column
  %element = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %offset, i32 4)
  %more = add i32 %sum, %element
  %next = add nuw nsw i32 %k, 1
  %column.1 = mul i32 %next, 4
  %offset.1 = add i32 %row, %column.1
  %element.1 = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %offset.1, i32 4)
  %more.1 = add i32 %more, %element.1
  %next.1 = add nuw nsw i32 %k, 2
  %column.2 = mul i32 %next.1, 4
  %offset.2 = add i32 %row, %column.2
  %element.2 = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %offset.2, i32 4)
  %more.2 = add i32 %more.1, %element.2
  %next.2 = add nuw nsw i32 %k, 3
  %column.3 = mul i32 %next.2, 4
  %offset.3 = add i32 %row, %column.3
  %element.3 = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %offset.3, i32 4)
  %more.3 = add i32 %more.2, %element.3
  %next.3 = add i32 %k, 4
  %niter.next.3 = add i32 %niter, 4
  %niter.ncmp.3 = icmp ne i32 %niter.next.3, %unroll_iter
  br i1 %niter.ncmp.3, label %loop, label %end.unr-lcssa, !llvm.loop !0
end.unr-lcssa:
  %more.lcssa.ph = phi i32 [ %more.3, %loop ]
  %k.unr = phi i32 [ %next.3, %loop ]
  %sum.unr = phi i32 [ %more.3, %loop ]
  %lcmp.mod = icmp ne i32 %xtraiter, 0
  br i1 %lcmp.mod, label %loop.epil.preheader, label %end
loop.epil.preheader:
  %k.epil.init = phi i32 [ 0, %start ], [ %k.unr, %end.unr-lcssa ]
  %sum.epil.init = phi i32 [ 0, %start ], [ %sum.unr, %end.unr-lcssa ]
  %lcmp.mod2 = icmp ne i32 %xtraiter, 0
  call void @llvm.assume(i1 %lcmp.mod2)
  br label %loop.epil
loop.epil:
  %k.epil = phi i32 [ %k.epil.init, %loop.epil.preheader ], [ %next.epil, %loop.epil ]
  %sum.epil = phi i32 [ %sum.epil.init, %loop.epil.preheader ], [ %more.epil, %loop.epil ]
  %epil.iter = phi i32 [ 0, %loop.epil.preheader ], [ %epil.iter.next, %loop.epil ]
  %column.epil = mul i32 %k.epil, 4
  %offset.epil = add i32 %row, %column.epil
  %element.epil = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %offset.epil, i32 4)
  %more.epil = add i32 %sum.epil, %element.epil
  %next.epil = add i32 %k.epil, 1
  %again.epil = icmp ult i32 %next.epil, %length
  %epil.iter.next = add i32 %epil.iter, 1
  %epil.iter.cmp = icmp ne i32 %epil.iter.next, %xtraiter
  br i1 %epil.iter.cmp, label %loop.epil, label %end.epilog-lcssa, !llvm.loop !2
end.epilog-lcssa:
  %more.lcssa.ph1 = phi i32 [ %more.epil, %loop.epil ]
  br label %end
end:
  %more.lcssa = phi i32 [ %more.lcssa.ph, %end.unr-lcssa ], [ %more.lcssa.ph1, %end.epilog-lcssa ]
  ret i32 %more.lcssa
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = distinct !{!2, !1}
