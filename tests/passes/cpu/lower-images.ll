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
  %1 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 36)
  %2 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 40)
  %3 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 48)
  %4 = lshr i32 %3, 0
  %5 = and i32 %4, 255
  %6 = lshr i32 %3, 8
  %7 = and i32 %6, 255
  %8 = lshr i32 %3, 16
  %9 = and i32 %8, 255
  %10 = lshr i32 %3, 24
  %11 = and i32 %10, 255
  %12 = icmp eq i32 %11, 1
  %13 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 52)
  %14 = lshr i32 %13, 0
  %15 = and i32 %14, 255
  %16 = lshr i32 %13, 8
  %17 = and i32 %16, 255
  %18 = lshr i32 %13, 16
  %19 = and i32 %18, 255
  %20 = lshr i32 %13, 24
  %21 = and i32 %20, 255
  %22 = icmp eq i32 %21, 1
  %23 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 56)
  %24 = lshr i32 %23, 0
  %25 = and i32 %24, 255
  %26 = lshr i32 %23, 8
  %27 = and i32 %26, 255
  %28 = lshr i32 %23, 16
  %29 = and i32 %28, 255
  %30 = lshr i32 %23, 24
  %31 = and i32 %30, 255
  %32 = icmp eq i32 %31, 1
  %33 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 60)
  %34 = lshr i32 %33, 0
  %35 = and i32 %34, 255
  %36 = lshr i32 %33, 8
  %37 = and i32 %36, 255
  %38 = lshr i32 %33, 16
  %39 = and i32 %38, 255
  %40 = lshr i32 %33, 24
  %41 = and i32 %40, 255
  %42 = icmp eq i32 %41, 1
  %43 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 8)
  %44 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 12)
  %45 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 20)
  %46 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 28)
  %47 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 32)
  %48 = call i64 @llpc.descriptor.load.i64(i32 0, i32 0, i32 0)
  %49 = call i32 @llpc.descriptor.load.i32(i32 0, i32 0, i32 24)
  %50 = icmp eq i32 %1, %1
  %51 = icmp eq i32 %43, 0
  %52 = xor i1 %51, true
  %53 = and i1 %50, %52
  br label %54
54:
  call void @llpc.buffer.store.i32(i32 1, i32 0, i32 0, i32 4, i32 %46)
  ret void
}
