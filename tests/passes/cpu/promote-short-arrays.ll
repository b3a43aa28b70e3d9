; A vector with a run-time index becomes a value. A longer array stays in memory.
target datalayout = "p3:32:32-p5:32:32-A5"
define float @llpc.main(<2 x float> %position, i32 %bytes) {
  %short = alloca <2 x float>, addrspace(5)
  %long = alloca [5 x float], addrspace(5)
  store <2 x float> %position, ptr addrspace(5) %short
  %component = getelementptr i8, ptr addrspace(5) %short, i32 %bytes
  %picked = load float, ptr addrspace(5) %component
  %element = getelementptr i8, ptr addrspace(5) %long, i32 %bytes
  store float %picked, ptr addrspace(5) %element
  ret float %picked
}
; ---- becomes ----
define float @llpc.main(<2 x float> %position, i32 %bytes) {
  %long = alloca [5 x float], align 4, addrspace(5)
  %1 = bitcast <2 x float> %position to <2 x i32>
  %2 = extractelement <2 x i32> %1, i32 0
  %3 = extractelement <2 x i32> %1, i32 1
  %4 = insertelement <2 x i32> zeroinitializer, i32 %2, i32 0
  %5 = insertelement <2 x i32> %4, i32 %3, i32 1
  %6 = add i32 0, %bytes
  %7 = lshr i32 %6, 2
  %8 = extractelement <2 x i32> %5, i32 %7
  %9 = bitcast i32 %8 to float
  %element = getelementptr i8, ptr addrspace(5) %long, i32 %bytes
  store float %9, ptr addrspace(5) %element, align 4
  ret float %9
}
