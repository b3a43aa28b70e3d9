; A vector in workgroup memory becomes two scalars at offsets of an arena.
target datalayout = "p3:32:32-p5:32:32-A5"
@tile = internal addrspace(3) global [8 x i8] poison
define void @llpc.main() {
  %pair = load <2 x i32>, ptr addrspace(3) @tile
  %twice = add <2 x i32> %pair, %pair
  store <2 x i32> %twice, ptr addrspace(3) @tile
  ret void
}
; ---- becomes ----
@tile = internal addrspace(3) global [8 x i8] poison
define void @llpc.main() {
  %1 = load i32, ptr addrspace(3) inttoptr (i32 64 to ptr addrspace(3)), align 1
  %2 = load i32, ptr addrspace(3) inttoptr (i32 68 to ptr addrspace(3)), align 1
  %3 = add i32 %1, %1
  %4 = add i32 %2, %2
  store i32 %3, ptr addrspace(3) inttoptr (i32 64 to ptr addrspace(3)), align 1
  store i32 %4, ptr addrspace(3) inttoptr (i32 68 to ptr addrspace(3)), align 1
  ret void
}
