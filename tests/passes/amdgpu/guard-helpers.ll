; Helpers may load through an address, but not store.
define void @llpc.main(ptr addrspace(1) %place) {
  %old = load i32, ptr addrspace(1) %place
  store i32 7, ptr addrspace(1) %place
  %sum = atomicrmw add ptr addrspace(1) %place, i32 %old monotonic
  %again = add i32 %sum, 1
  ret void
}
; ---- becomes ----
define void @llpc.main(ptr addrspace(1) %place) {
  %1 = load i32, ptr addrspace(1) %place, align 4
  %2 = call i1 @llpc.is.helper.i1()
  br i1 %2, label %3, label %4
3:
  br label %5
4:
  store i32 7, ptr addrspace(1) %place, align 4
  br label %5
5:
  br label %6
6:
  %7 = call i1 @llpc.is.helper.i1()
  br i1 %7, label %8, label %9
8:
  br label %11
9:
  %10 = atomicrmw add ptr addrspace(1) %place, i32 %1 monotonic, align 4
  br label %11
11:
  %12 = phi i32 [ 0, %8 ], [ %10, %9 ]
  br label %13
13:
  %again = add i32 %12, 1
  ret void
}
