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
  %bc = bitcast <2 x float> %position to <2 x i32>
  %.i0 = extractelement <2 x i32> %bc, i64 0
  %bc7 = bitcast <2 x float> %position to <2 x i32>
  %.i1 = extractelement <2 x i32> %bc7, i64 1
  %.mask = and i32 %bytes, -4
  %.is.1 = icmp eq i32 %.mask, 4
  %.upto1 = select i1 %.is.1, i32 %.i1, i32 %.i0
  %1 = bitcast i32 %.upto1 to float
  ret float %1
}
