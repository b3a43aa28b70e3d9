; Two nested branches become selects. The one around a store stays.
define void @llpc.main(ptr addrspace(1) %out, i32 %x, i1 %first, i1 %second) {
start:
  br i1 %first, label %outer, label %join
outer:
  %doubled = shl i32 %x, 1
  br i1 %second, label %inner, label %join
inner:
  %next = add i32 %doubled, 1
  br label %join
join:
  %value = phi i32 [ %x, %start ], [ %doubled, %outer ], [ %next, %inner ]
  br i1 %second, label %write, label %end
write:
  store i32 %value, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
; ---- becomes ----
define void @llpc.main(ptr addrspace(1) %out, i32 %x, i1 %first, i1 %second) {
start:
  %0 = shl i32 %x, 1
  %1 = add i32 %0, 1
  %2 = select i1 %second, i32 %1, i32 %0
  %3 = select i1 %first, i32 %2, i32 %x
  br label %join
outer:
  br label %outer
inner:
  br label %inner
join:
  br i1 %second, label %write, label %end
write:
  store i32 %3, ptr addrspace(1) %out, align 4
  br label %end
end:
  ret void
}
