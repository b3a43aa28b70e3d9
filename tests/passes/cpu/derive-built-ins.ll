; The index comes from the local ids.
; reflection: {"workgroup_size":[8,4,1]}
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.local.index.i32()
define void @llpc.main() {
  %l = call i32 @llpc.local.index.i32()
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %l)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %1 = call i32 @llpc.local.id.i32(i32 1), !range !0
  %2 = add i32 0, %1
  %3 = mul i32 %2, 8
  %4 = call i32 @llpc.local.id.i32(i32 0), !range !1
  %5 = add i32 %3, %4
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %5)
  ret void
}
!0 = !{i32 0, i32 4}
!1 = !{i32 0, i32 8}
