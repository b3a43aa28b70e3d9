; Four products of bytes, added in order, are one instruction.
define i32 @llpc.main(<4 x i8> %x) {
  %x0 = extractelement <4 x i8> %x, i32 0
  %w0 = zext i8 %x0 to i32
  %p0 = mul i32 %w0, %w0
  %x1 = extractelement <4 x i8> %x, i32 1
  %w1 = zext i8 %x1 to i32
  %p1 = mul i32 %w1, %w1
  %x2 = extractelement <4 x i8> %x, i32 2
  %w2 = zext i8 %x2 to i32
  %p2 = mul i32 %w2, %w2
  %x3 = extractelement <4 x i8> %x, i32 3
  %w3 = zext i8 %x3 to i32
  %p3 = mul i32 %w3, %w3
  %two = add i32 %p0, %p1
  %three = add i32 %two, %p2
  %four = add i32 %three, %p3
  ret i32 %four
}
; ---- becomes ----
define i32 @llpc.main(<4 x i8> %x) {
  %x0 = extractelement <4 x i8> %x, i32 0
  %w0 = zext i8 %x0 to i32
  %p0 = mul i32 %w0, %w0
  %x1 = extractelement <4 x i8> %x, i32 1
  %w1 = zext i8 %x1 to i32
  %p1 = mul i32 %w1, %w1
  %x2 = extractelement <4 x i8> %x, i32 2
  %w2 = zext i8 %x2 to i32
  %p2 = mul i32 %w2, %w2
  %x3 = extractelement <4 x i8> %x, i32 3
  %w3 = zext i8 %x3 to i32
  %p3 = mul i32 %w3, %w3
  %two = add i32 %p0, %p1
  %three = add i32 %two, %p2
  %1 = bitcast <4 x i8> %x to i32
  %2 = bitcast <4 x i8> %x to i32
  %3 = call i32 @llvm.nvvm.idp4a.u.u(i32 %1, i32 %2, i32 0)
  ret i32 %3
}
