; Two choices of zeros become one predicate.
@zeros = internal addrspace(1) constant [16 x i8] zeroinitializer, align 16
define <4 x half> @llpc.main(ptr addrspace(1) %texel, i1 %has_line, i1 %lacks_x) {
  %in_line = select i1 %lacks_x, ptr addrspace(1) @zeros, ptr addrspace(1) %texel
  %pointer = select i1 %has_line, ptr addrspace(1) %in_line, ptr addrspace(1) @zeros
  %channels = load <4 x half>, ptr addrspace(1) %pointer, align 8
  ret <4 x half> %channels
}
; ---- becomes ----
@zeros = internal addrspace(1) constant [16 x i8] zeroinitializer, align 16
define <4 x half> @llpc.main(ptr addrspace(1) %texel, i1 %has_line, i1 %lacks_x) {
  %1 = xor i1 %lacks_x, true
  %2 = and i1 %has_line, %1
  %3 = call { i32, i32 } asm sideeffect "@$2 ld.global.v2.b32 {$0, $1}, [$3];", "=r,=r,b,l,0,1"(i1 %2, ptr addrspace(1) %texel, i32 0, i32 0)
  %4 = extractvalue { i32, i32 } %3, 0
  %5 = extractvalue { i32, i32 } %3, 1
  %6 = insertelement <2 x i32> poison, i32 %4, i32 0
  %7 = insertelement <2 x i32> %6, i32 %5, i32 1
  %8 = bitcast <2 x i32> %7 to <4 x half>
  ret <4 x half> %8
}
