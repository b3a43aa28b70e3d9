; A table that lanes read at different places leaves the constant bank.
@table = internal addrspace(4) constant [8 x i8] c"abcdefgh"
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
declare i32 @llpc.local.index.i32()
define void @llpc.main() {
  %l = call i32 @llpc.local.index.i32()
  %entry = getelementptr i8, ptr addrspace(4) @table, i32 %l
  %value = load i32, ptr addrspace(4) %entry
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %value)
  ret void
}
; ---- becomes ----
@table = internal addrspace(4) constant [8 x i8] c"abcdefgh"
@data = internal unnamed_addr addrspace(1) constant [8 x i8] c"abcdefgh", align 16
define void @llpc.main() {
  %l = call i32 @llpc.local.index.i32()
  %1 = getelementptr i8, ptr addrspace(1) @data, i32 %l
  %entry = getelementptr i8, ptr addrspace(4) @table, i32 %l
  %value = load i32, ptr addrspace(1) %1, align 4
  call void @llpc.buffer.store.i32(i32 0, i32 0, i32 0, i32 4, i32 %value)
  ret void
}
