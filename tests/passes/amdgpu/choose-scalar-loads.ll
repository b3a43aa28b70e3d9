; The first load feeds the store, the second is held before it, and the third follows it.
define void @llpc.main(<4 x i32> %buffer) {
  %feeds = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 0, i32 0, i32 0), !llpc.uniform !{}, !llpc.constant.address !{}
  %crosses = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 4, i32 0, i32 0), !llpc.uniform !{}, !llpc.constant.address !{}
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %feeds, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  %follows = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 8, i32 0, i32 0), !llpc.uniform !{}, !llpc.constant.address !{}
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %crosses, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %follows, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  ret void
}
; ---- becomes ----
define void @llpc.main(<4 x i32> %buffer) {
  %1 = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 0, i32 0)
  %2 = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 4, i32 0)
  %3 = call i32 asm sideeffect "", "=s,0"(i32 %2)
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %1, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  %follows = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 8, i32 0, i32 0), !llpc.uniform !0, !llpc.constant.address !0
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %3, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %follows, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  ret void
}
!0 = !{}
