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
  br label %2
.all_crit_edge:
  br label %all
some:
  %lanes = call i64 @llpc.ballot.i64(i1 true), !llpc.partial !0
  %low = trunc i64 %lanes to i32
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %l, i32 4, i32 %low)
  br label %all
all:
  ret void
2:
  br label %3
3:
  %4 = icmp eq i32 1, 1
  %5 = call i64 @llpc.ballot.i64(i1 %4)
  br i1 %4, label %some, label %6
6:
  ret void
}
!0 = !{i32 1}
