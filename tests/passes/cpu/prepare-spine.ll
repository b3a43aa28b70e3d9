; Only some lanes reach the ballot.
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
  %l.reg2mem = alloca i32, align 4, addrspace(5)
  %"reg2mem alloca point" = bitcast i32 0 to i32
  %l = call i32 @llpc.local.index.i32()
  store i32 %l, ptr addrspace(5) %l.reg2mem, align 4
  %l.reload1 = load i32, ptr addrspace(5) %l.reg2mem, align 4
  %odd = trunc i32 %l.reload1 to i1
  br i1 %odd, label %some, label %.all_crit_edge
.all_crit_edge:
  br label %all
some:
  %lanes = call i64 @llpc.ballot.i64(i1 true), !llpc.partial !0
  %low = trunc i64 %lanes to i32
  %l.reload = load i32, ptr addrspace(5) %l.reg2mem, align 4
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %l.reload, i32 4, i32 %low)
  br label %all
all:
  ret void
}
!0 = !{i32 1}
