; The module holds its own text.
define void @llpc.main() {
  ret void
}
; ---- becomes ----
@data = internal unnamed_addr addrspace(4) constant [90 x i8] c"; ModuleID = 'shader'\0Asource_filename = \22shader\22\0A\0Adefine void @llpc.main() {\0A  ret void\0A}\0A", section ".AMDGPU.comment.llvmir", align 1
define void @llpc.main() {
  ret void
}
