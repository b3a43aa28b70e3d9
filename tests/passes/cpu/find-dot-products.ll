; The first sum has each byte once. The second repeats one, and stays.
define i32 @llpc.main(<4 x i8> %a, <4 x i8> %b) {
  %a0 = extractelement <4 x i8> %a, i32 0
  %b0 = extractelement <4 x i8> %b, i32 0
  %x0 = sext i8 %a0 to i32
  %y0 = zext i8 %b0 to i32
  %p0 = mul i32 %x0, %y0
  %a1 = extractelement <4 x i8> %a, i32 1
  %b1 = extractelement <4 x i8> %b, i32 1
  %x1 = sext i8 %a1 to i32
  %y1 = zext i8 %b1 to i32
  %p1 = mul i32 %x1, %y1
  %a2 = extractelement <4 x i8> %a, i32 2
  %b2 = extractelement <4 x i8> %b, i32 2
  %x2 = sext i8 %a2 to i32
  %y2 = zext i8 %b2 to i32
  %p2 = mul i32 %x2, %y2
  %a3 = extractelement <4 x i8> %a, i32 3
  %b3 = extractelement <4 x i8> %b, i32 3
  %x3 = sext i8 %a3 to i32
  %y3 = zext i8 %b3 to i32
  %p3 = mul i32 %x3, %y3
  %two = add i32 %p0, %p1
  %three = add i32 %two, %p2
  %dot = add i32 %three, %p3
  %other = add i32 %three, %p2
  %both = xor i32 %dot, %other
  ret i32 %both
}
; ---- becomes ----
define i32 @llpc.main(<4 x i8> %a, <4 x i8> %b) {
  %a0 = extractelement <4 x i8> %a, i32 0
  %b0 = extractelement <4 x i8> %b, i32 0
  %x0 = sext i8 %a0 to i32
  %y0 = zext i8 %b0 to i32
  %p0 = mul i32 %x0, %y0
  %a1 = extractelement <4 x i8> %a, i32 1
  %b1 = extractelement <4 x i8> %b, i32 1
  %x1 = sext i8 %a1 to i32
  %y1 = zext i8 %b1 to i32
  %p1 = mul i32 %x1, %y1
  %a2 = extractelement <4 x i8> %a, i32 2
  %b2 = extractelement <4 x i8> %b, i32 2
  %x2 = sext i8 %a2 to i32
  %y2 = zext i8 %b2 to i32
  %p2 = mul i32 %x2, %y2
  %two = add i32 %p0, %p1
  %three = add i32 %two, %p2
  %1 = bitcast <4 x i8> %a to i32
  %2 = bitcast <4 x i8> %b to i32
  %3 = call i32 (i1, i1, ...) @llpc.cpu.dot(i1 true, i1 false, i32 %1, i32 %2)
  %other = add i32 %three, %p2
  %both = xor i32 %3, %other
  ret i32 %both
}
