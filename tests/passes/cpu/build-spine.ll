; All lanes walk past the block that only some run.
; after: prepare-spine
target datalayout = "p3:32:32-p5:32:32-A5"
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.local.index.i32()
declare i64 @llpc.ballot.i64(i1) convergent
define void @llpc.main() {
  %l = call i32 @llpc.local.index.i32()
  %odd = trunc i32 %l to i1
  br i1 %odd, label %some, label %all
some:
  %lanes = call i64 @llpc.ballot.i64(i1 true)
  %low = trunc i64 %lanes to i32
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %l, i32 4, i32 %low)
  br label %all
all:
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %"reg2mem alloca point" = bitcast i32 0 to i32
  %l = call i32 @llpc.local.index.i32()
  %odd = trunc i32 %l to i1
  br i1 %odd, label %1, label %.all_crit_edge
1:
  br label %4
.all_crit_edge:
  br label %2
2:
  br label %4
some:
  %lanes = call i64 @llpc.ballot.i64(i1 true), !llpc.partial !0
  %low = trunc i64 %lanes to i32
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %l, i32 4, i32 %low)
  br label %3
3:
  br label %8
all:
  ret void
4:
  %.0 = phi i32 [ 1, %1 ], [ 3, %2 ]
  br label %5
5:
  %6 = icmp eq i32 %.0, 1
  %7 = call i64 @llpc.ballot.i64(i1 %6)
  br i1 %6, label %some, label %8
8:
  %.1 = phi i32 [ 3, %3 ], [ %.0, %5 ]
  br label %9
9:
  %10 = icmp eq i32 %.1, 3
  br i1 %10, label %all, label %11
11:
  ret void
}
!0 = !{}
