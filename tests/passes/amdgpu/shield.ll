; LLVM must not see that a dividend has 24 bits.
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main(i32 %x, i32 %y) {
  %short = and i32 %x, 16777215
  %quotient = udiv i32 %short, %y
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %quotient)
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %x, i32 %y) {
  %short = and i32 %x, 16777215
  %1 = call i32 @llvm.amdgcn.softwqm.i32(i32 %short), !llpc.lasting !0
  %quotient = udiv i32 %1, %y
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %quotient)
  ret void
}
!0 = !{}
