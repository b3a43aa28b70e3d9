; A chain of halves is rounded once.
define void @llpc.main(half %x) {
  %product = fmul contract half %x, %x
  %sum = fadd contract half %product, %x
  %bits = bitcast half %sum to i16
  ret void
}
; ---- becomes ----
define void @llpc.main(half %x) {
  %1 = fpext half %x to float
  %2 = fpext half %x to float
  %3 = fmul contract float %1, %2
  %4 = fptrunc float %3 to half
  %5 = fpext half %x to float
  %6 = fadd contract float %3, %5
  %7 = fptrunc float %6 to half
  %bits = bitcast half %7 to i16
  ret void
}
