; A sum goes round the loop while it runs. It is waited for where it meets one that does not.
define float @llpc.main(i64 %factor, i1 %enters, i1 %repeats) {
start:
  br i1 %enters, label %round, label %end
round:
  %sum = phi float [ 0.0, %start ], [ %next, %round ]
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %both = call { float, float } asm sideeffect "wgmma.mma_async {$0, $1}, $2, $2;", "=f,=f,l,0,1"(i64 %factor, float %sum, float %sum)
  %next = extractvalue { float, float } %both, 0
  br i1 %repeats, label %round, label %left
left:
  br label %end
end:
  %result = phi float [ 0.0, %start ], [ %next, %left ]
  ret float %result
}
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)
; ---- becomes ----
define float @llpc.main(i64 %factor, i1 %enters, i1 %repeats) {
start:
  br i1 %enters, label %round, label %end
round:
  %sum = phi float [ 0.000000e+00, %start ], [ %next, %round ]
  call void asm sideeffect "wgmma.wait_group.sync.aligned 0;", ""()
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %both = call { float, float } asm sideeffect "wgmma.mma_async {$0, $1}, $2, $2;", "=f,=f,l,0,1"(i64 %factor, float %sum, float %sum)
  %next = extractvalue { float, float } %both, 0
  br i1 %repeats, label %round, label %left
left:
  call void asm sideeffect "wgmma.wait_group.sync.aligned 0;", ""()
  %0 = bitcast float %next to i32
  %1 = call i32 asm sideeffect "", "=r,0"(i32 %0)
  %2 = bitcast i32 %1 to float
  br label %end
end:
  %result = phi float [ 0.000000e+00, %start ], [ %2, %left ]
  call void asm sideeffect "wgmma.wait_group.sync.aligned 0;", ""()
  ret float %result
}
