; A ballot that all lanes pass finds the members of the next.
; after: prepare-spine
; reflection: {"workgroup_size":[64,1,1],"resources":[{"name":"data","set":0,"binding":0,"kind":"StorageBuffer","count":1,"block":null,"qualifiers":{}}]}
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
  %1 = alloca i32, align 4, addrspace(5)
  store i32 0, ptr addrspace(5) %1, align 4
  %l.reg2mem = alloca i32, align 4, addrspace(5)
  %"reg2mem alloca point" = bitcast i32 0 to i32
  %l = call i32 @llpc.local.index.i32()
  store i32 %l, ptr addrspace(5) %l.reg2mem, align 4
  %l.reload1 = load i32, ptr addrspace(5) %l.reg2mem, align 4
  %odd = trunc i32 %l.reload1 to i1
  br i1 %odd, label %2, label %.all_crit_edge
2:
  store i32 1, ptr addrspace(5) %1, align 4
  br label %5
.all_crit_edge:
  br label %all
some:
  %3 = call i32 @llvm.nvvm.vote.ballot.sync(i32 %9, i1 true)
  %4 = zext i32 %3 to i64
  %low = trunc i64 %4 to i32
  %l.reload = load i32, ptr addrspace(5) %l.reg2mem, align 4
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 %l.reload, i32 4, i32 %low)
  br label %all
all:
  ret void
5:
  br label %6
6:
  %7 = load i32, ptr addrspace(5) %1, align 4
  %8 = icmp eq i32 %7, 1
  %9 = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %8)
  br i1 %8, label %some, label %10
10:
  ret void
}
