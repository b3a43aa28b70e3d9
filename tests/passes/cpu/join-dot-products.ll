; The first two are joined. The third has other signs.
declare i32 @llpc.cpu.dot(i1, i1, ...)
define i32 @llpc.main(i32 %start, i32 %a, i32 %b, i32 %c, i32 %d) {
  %first = call i32 (i1, i1, ...) @llpc.cpu.dot(i1 true, i1 true, i32 %a, i32 %b)
  %one = add i32 %start, %first
  %second = call i32 (i1, i1, ...) @llpc.cpu.dot(i1 true, i1 true, i32 %c, i32 %d)
  %two = add i32 %one, %second
  %third = call i32 (i1, i1, ...) @llpc.cpu.dot(i1 false, i1 true, i32 %a, i32 %d)
  %three = add i32 %two, %third
  ret i32 %three
}
; ---- becomes ----
define i32 @llpc.main(i32 %start, i32 %a, i32 %b, i32 %c, i32 %d) {
  %1 = call i32 (i1, i1, ...) @llpc.cpu.dot(i1 true, i1 true, i32 %c, i32 %d, i32 %a, i32 %b)
  %2 = add i32 %start, %1
  %third = call i32 (i1, i1, ...) @llpc.cpu.dot(i1 false, i1 true, i32 %a, i32 %d)
  %three = add i32 %2, %third
  ret i32 %three
}
