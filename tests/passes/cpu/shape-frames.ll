; The kernel and its routines get the attributes, and what is only declared does not.
declare void @outside()
define internal void @routine() {
  call void @outside()
  ret void
}
define void @llpc.main() {
  call void @routine()
  ret void
}
; ---- becomes ----
define internal void @routine() #0 {
  call void @outside()
  ret void
}
define void @llpc.main() #0 {
  call void @routine()
  ret void
}
