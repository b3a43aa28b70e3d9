; The loop's load is made a round ahead. The guarded load after the loop moves before it, and the
; one that follows a store and a barrier stays.
@tile = internal addrspace(3) global [4 x i8] poison
declare i32 @llpc.buffer.load.i32(i32, i32, i32, i32)
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare void @llpc.barrier()
define void @llpc.main(i32 %end, i1 %is_wanted) {
entry:
  br label %round
round:
  %offset = phi i32 [ 0, %entry ], [ %next, %round ]
  %staged = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %offset, i32 4)
  store i32 %staged, ptr addrspace(3) @tile
  call void @llpc.barrier()
  %next = add i32 %offset, 4
  %again = icmp ult i32 %next, %end
  br i1 %again, label %round, label %after
after:
  br i1 %is_wanted, label %guarded, label %last
guarded:
  %bias = call i32 @llpc.buffer.load.i32(i32 1, i32 0, i32 %end, i32 4)
  call void @llpc.buffer.store.i32(i32 2, i32 0, i32 0, i32 4, i32 %bias)
  br label %last
last:
  call void @llpc.barrier()
  %written = call i32 @llpc.buffer.load.i32(i32 2, i32 0, i32 0, i32 4)
  store i32 %written, ptr addrspace(3) @tile
  ret void
}
; ---- becomes ----
@tile = internal addrspace(3) global [4 x i8] poison
define void @llpc.main(i32 %end, i1 %is_wanted) {
  %1 = select i1 true, i1 %is_wanted, i1 false
  br i1 %1, label %2, label %4
2:
  %3 = call i32 @llpc.buffer.load.i32(i32 1, i32 0, i32 %end, i32 4)
  br label %5
4:
  br label %5
5:
  %6 = phi i32 [ %3, %2 ], [ undef, %4 ]
  br label %7
7:
  %8 = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 0, i32 4)
  br label %entry
entry:
  br label %9
9:
  %10 = phi i32 [ 0, %entry ], [ %next, %round ]
  %11 = phi i32 [ %8, %entry ], [ %18, %round ]
  store i32 %11, ptr addrspace(3) @tile, align 4
  call void @llpc.barrier()
  %12 = add i32 %10, 4
  %13 = icmp ult i32 %12, %end
  br i1 %13, label %14, label %16
14:
  %15 = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %12, i32 4)
  br label %17
16:
  br label %17
17:
  %18 = phi i32 [ %15, %14 ], [ undef, %16 ]
  br label %round
round:
  %next = add i32 %10, 4
  %again = icmp ult i32 %next, %end
  br i1 %again, label %9, label %after
after:
  br i1 %is_wanted, label %guarded, label %last
guarded:
  call void @llpc.buffer.store.i32(i32 2, i32 0, i32 0, i32 4, i32 %6)
  br label %last
last:
  call void @llpc.barrier()
  %written = call i32 @llpc.buffer.load.i32(i32 2, i32 0, i32 0, i32 4)
  store i32 %written, ptr addrspace(3) @tile, align 4
  ret void
}
