; The number of levels is a field of the descriptor.
declare i32 @llpc.image.query.i32(i32, ...)
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main() {
  %levels = call i32 (i32, ...) @llpc.image.query.i32(i32 0, i32 0, i32 5, i32 1, i32 0, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false)
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 0, i32 4, i32 %levels)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %1 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 40)
  %2 = and i32 %1, 65535
  %3 = lshr i32 %1, 16
  %4 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 48)
  %5 = lshr i32 %4, 0
  %6 = and i32 %5, 255
  %7 = lshr i32 %4, 8
  %8 = and i32 %7, 255
  %9 = lshr i32 %4, 16
  %10 = and i32 %9, 255
  %11 = lshr i32 %4, 24
  %12 = and i32 %11, 255
  %13 = icmp eq i32 %12, 1
  %14 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 52)
  %15 = lshr i32 %14, 0
  %16 = and i32 %15, 255
  %17 = lshr i32 %14, 8
  %18 = and i32 %17, 255
  %19 = lshr i32 %14, 16
  %20 = and i32 %19, 255
  %21 = lshr i32 %14, 24
  %22 = and i32 %21, 255
  %23 = icmp eq i32 %22, 1
  %24 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 56)
  %25 = lshr i32 %24, 0
  %26 = and i32 %25, 255
  %27 = lshr i32 %24, 8
  %28 = and i32 %27, 255
  %29 = lshr i32 %24, 16
  %30 = and i32 %29, 255
  %31 = lshr i32 %24, 24
  %32 = and i32 %31, 255
  %33 = icmp eq i32 %32, 1
  %34 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 60)
  %35 = lshr i32 %34, 0
  %36 = and i32 %35, 255
  %37 = lshr i32 %34, 8
  %38 = and i32 %37, 255
  %39 = lshr i32 %34, 16
  %40 = and i32 %39, 255
  %41 = lshr i32 %34, 24
  %42 = and i32 %41, 255
  %43 = icmp eq i32 %42, 1
  %44 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 8)
  %45 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 12)
  %46 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 20)
  %47 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 28)
  %48 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 32)
  %49 = call i64 @llpc.descriptor.load.i64(i32 0, i32 0, i32 0)
  %50 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 24)
  %51 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 36)
  %52 = icmp eq i32 %44, 0
  %53 = xor i1 %52, true
  br label %54
54:
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 0, i32 4, i32 %47)
  ret void
}
