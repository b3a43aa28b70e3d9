; Halves stay in pairs, and floats become scalars.
define void @llpc.main(ptr addrspace(1) %out, <4 x half> %halves, <2 x float> %floats) {
  %squares = fmul <4 x half> %halves, %halves
  store <4 x half> %squares, ptr addrspace(1) %out
  %sums = fadd <2 x float> %floats, %floats
  store volatile <2 x float> %sums, ptr addrspace(1) %out
  ret void
}
; ---- becomes ----
define void @llpc.main(ptr addrspace(1) %out, <4 x half> %halves, <2 x float> %floats) {
  %floats.i0 = extractelement <2 x float> %floats, i64 0
  %floats.i1 = extractelement <2 x float> %floats, i64 1
  %halves.i0 = shufflevector <4 x half> %halves, <4 x half> poison, <2 x i32> <i32 0, i32 1>
  %squares.i0 = fmul <2 x half> %halves.i0, %halves.i0
  %halves.i1 = shufflevector <4 x half> %halves, <4 x half> poison, <2 x i32> <i32 2, i32 3>
  %squares.i1 = fmul <2 x half> %halves.i1, %halves.i1
  %1 = shufflevector <2 x half> %squares.i0, <2 x half> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %2 = shufflevector <2 x half> %squares.i1, <2 x half> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %squares = shufflevector <4 x half> %1, <4 x half> %2, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  store <4 x half> %squares, ptr addrspace(1) %out, align 8
  %sums.i0 = fadd float %floats.i0, %floats.i0
  %sums.i1 = fadd float %floats.i1, %floats.i1
  %sums.upto0 = insertelement <2 x float> poison, float %sums.i0, i64 0
  %sums = insertelement <2 x float> %sums.upto0, float %sums.i1, i64 1
  store volatile <2 x float> %sums, ptr addrspace(1) %out, align 8
  ret void
}
