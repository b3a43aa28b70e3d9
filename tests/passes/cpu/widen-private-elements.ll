; A half that is only copied gets a word, and keeps its bits.
target datalayout = "p3:32:32-p5:32:32-A5"
define void @llpc.main(i32 %bytes, half %copied) {
  %array = alloca [4 x half], addrspace(5)
  %element = getelementptr i8, ptr addrspace(5) %array, i32 %bytes
  store half %copied, ptr addrspace(5) %element
  %back = load half, ptr addrspace(5) %array
  %bits = bitcast half %back to i16
  ret void
}
; ---- becomes ----
define void @llpc.main(i32 %bytes, half %copied) {
  %1 = alloca [16 x i8], align 4, addrspace(5)
  %2 = mul i32 %bytes, 2
  %element = getelementptr i8, ptr addrspace(5) %1, i32 %2
  %3 = bitcast half %copied to i16
  %4 = zext i16 %3 to i32
  store i32 %4, ptr addrspace(5) %element, align 2
  %5 = load i32, ptr addrspace(5) %1, align 4
  %6 = trunc i32 %5 to i16
  %7 = bitcast i16 %6 to half
  %bits = bitcast half %7 to i16
  ret void
}
