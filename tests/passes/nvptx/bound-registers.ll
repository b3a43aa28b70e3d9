; The kernel gets an attribute. `tests/compiler/nvptx.rs` checks its value.
; reflection: {"workgroup_size":[64,1,1]}
define ptx_kernel void @main_64x1x1x1() {
  ret void
}
; ---- becomes ----
define ptx_kernel void @main_64x1x1x1() #0 {
  ret void
}
