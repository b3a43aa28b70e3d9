; Only a restrict buffer is constant beside one that is written.
; reflection: {"resources":[{"name":"plain","set":0,"binding":0,"kind":"StorageBuffer","count":1,"block":null,"qualifiers":{"read_only":true}},{"name":"apart","set":0,"binding":1,"kind":"StorageBuffer","count":1,"block":null,"qualifiers":{"restrict":true}},{"name":"out","set":0,"binding":2,"kind":"StorageBuffer","count":1,"block":null,"qualifiers":{"coherent":true}}]}
declare i32 @llpc.buffer.load.i32(i32, i32, i32, i32) nounwind willreturn memory(inaccessiblemem: read)
declare void @llpc.buffer.store.i32(i32, i32, i32, i32, i32)
define void @llpc.main() {
  %plain = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 0, i32 4)
  %apart = call i32 @llpc.buffer.load.i32(i32 1, i32 0, i32 0, i32 4)
  call void @llpc.buffer.store.i32(i32 2, i32 0, i32 0, i32 4, i32 %apart)
  ret void
}
; ---- becomes ----
define void @llpc.main() {
  %plain = call i32 @llpc.buffer.load.i32(i32 0, i32 0, i32 0, i32 4)
  %1 = call i32 @llpc.buffer.load.invariant.i32(i32 1, i32 0, i32 0, i32 4)
  call void @llpc.buffer.store.coherent.i32(i32 2, i32 0, i32 0, i32 4, i32 %1)
  ret void
}
