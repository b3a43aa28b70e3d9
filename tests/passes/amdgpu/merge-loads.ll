; A byte and a half of one dword are read together, but not with the dword after the store.
declare i8 @llpc.buffer.load.i8(i32, i32, i32, i32)
declare i16 @llpc.buffer.load.i16(i32, i32, i32, i32)
declare i32 @llpc.buffer.load.i32(i32, i32, i32, i32)
declare void @llpc.buffer.store.i8(i32, i32, i32, i32, i8)
declare void @llpc.buffer.store.i16(i32, i32, i32, i32, i16)
define void @llpc.main(i32 %start) {
  %second = add i32 %start, 2
  %half = call i16 @llpc.buffer.load.i16(i32 0, i32 0, i32 %second, i32 2)
  %byte = call i8 @llpc.buffer.load.i8(i32 0, i32 0, i32 %start, i32 4)
  call void @llpc.buffer.store.i8(i32 1, i32 0, i32 0, i32 4, i8 %byte)
  %third = add i32 %start, 4
  %dword = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %third, i32 4)
  call void @llpc.buffer.store.i16(i32 1, i32 0, i32 %dword, i32 2, i16 %half)
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %start) {
  %second = add i32 %start, 2
  %1 = add i32 %second, -2
  %2 = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %1, i32 4)
  %3 = lshr i32 %2, 16
  %4 = trunc i32 %3 to i16
  %5 = trunc i32 %2 to i8
  call void @llpc.buffer.store.i8(i32 1, i32 0, i32 0, i32 4, i8 %5)
  %third = add i32 %start, 4
  %dword = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 %third, i32 4)
  call void @llpc.buffer.store.i16(i32 1, i32 0, i32 %dword, i32 2, i16 %4)
  ret void
}
