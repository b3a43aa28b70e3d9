; Two loads fill more registers than may leave a loop. The third changes anyway.
define <64 x i32> @llpc.main(ptr addrspace(3) %table) {
entry:
  br label %loop
loop:
  %sum = phi <64 x i32> [ zeroinitializer, %entry ], [ %total, %loop ]
  %first = load <128 x i32>, ptr addrspace(3) %table, align 16
  %second = load <64 x i32>, ptr addrspace(3) %table, align 16
  %offset = extractelement <64 x i32> %sum, i32 0
  %place = getelementptr i8, ptr addrspace(3) %table, i32 %offset
  %again = load i1, ptr addrspace(3) %place, align 1
  %total = add <64 x i32> %sum, %second
  br i1 %again, label %loop, label %end
end:
  ret <64 x i32> %total
}
; ---- becomes ----
define <64 x i32> @llpc.main(ptr addrspace(3) %table) {
entry:
  br label %loop
loop:
  %sum = phi <64 x i32> [ zeroinitializer, %entry ], [ %total, %loop ]
  %0 = call i32 asm sideeffect "mov.u32 $0, 0;", "=r"()
  %1 = shl i32 %0, 4
  %2 = getelementptr i8, ptr addrspace(3) %table, i32 %1
  %first = load <128 x i32>, ptr addrspace(3) %2, align 16
  %3 = getelementptr i8, ptr addrspace(3) %table, i32 %1
  %second = load <64 x i32>, ptr addrspace(3) %3, align 16
  %offset = extractelement <64 x i32> %sum, i32 0
  %place = getelementptr i8, ptr addrspace(3) %table, i32 %offset
  %again = load i1, ptr addrspace(3) %place, align 1
  %total = add <64 x i32> %sum, %second
  br i1 %again, label %loop, label %end
end:
  ret <64 x i32> %total
}
